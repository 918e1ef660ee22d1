"""Keeps a cut answer in prose, and joins the model's continuation to it.

The continuation must start with the last words that were kept. That is what tells it from a new
answer, so the tail of a text is never taken for all of it.
"""

import re
from itertools import islice

from lndl_compiler import Code
from lndl_compiler.internal import ParsedReply, pattern, printable, without_reasoning

_WORDS, _LONGEST_QUOTE = 6, 60
#: A cut word longer than this is no word, but text in a script that has no spaces.
_LONGEST_WORD = 30
#: How much of its start shows that a reply begins as the kept text does.
_OPENING = 30
_MOST_TRIES = 20


def text_to_keep(parsed: ParsedReply) -> str:
    """Of a cut reply, less a last word that may be cut too. Empty if it may have been calls."""
    text = without_reasoning(parsed.reply) or ""
    has_foreign_call = any(each.code is Code.FOREIGN_CALL for each in parsed.problems)
    if has_foreign_call or pattern("$CALL_TAG_START").search(text) or not re.search(r"\w", text):
        return ""
    cut_word = re.search(r"\s\S*\w\Z", text[-_LONGEST_WORD:])
    return text[: -len(cut_word[0])].rstrip() if cut_word else text.rstrip()


def request(kept: str) -> str:
    """What the model is to write next."""
    words = printable(" ".join(_last_words(kept)))
    words = f"“{words}”" if "`" in words else f"`{words}`"
    return (
        f"Your text is kept up to {words}. Start your reply with exactly those words, and go on "
        "from there. To replace the text, write the whole answer in `OUT`."
    )


def joined(kept: str, reply: str) -> str | None:
    """The whole text, if `reply` starts with the last words of `kept`, or with more of its end."""
    text, ending = without_reasoning(reply) or "", _squeezed(kept)
    words = r"\s+".join(map(re.escape, _last_words(kept)))
    for found in islice(re.finditer(words, text), _MOST_TRIES) if kept else ():
        overlap = _squeezed(text[: found.end()])
        # Where a text ends as it starts, a reply may begin with both. Then it is a new whole.
        if ending.endswith(overlap.lstrip(".…")) and not starts_anew(kept, reply):
            return kept + text[found.end() :]
    return None


def starts_anew(kept: str, reply: str) -> bool:
    """Whether `reply` starts as the cut text did, and so is a new whole."""
    return _squeezed(without_reasoning(reply) or "").startswith(_squeezed(kept)[:_OPENING])


def _last_words(kept: str) -> list[str]:
    words = kept[-_LONGEST_QUOTE:].split()
    return words[1:][-_WORDS:] if len(kept) > _LONGEST_QUOTE and words[2:] else words[-_WORDS:]


def _squeezed(text: str) -> str:
    return "".join(text.split())
