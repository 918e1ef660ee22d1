"""Keeps a prose answer that was cut off, and joins the model's continuation to it.

The continuation must start with the last words that were kept. That distinguishes it from a new
answer, so the end of a text is never mistaken for the whole.
"""

import re
from itertools import islice

from lndl_compiler import Code
from lndl_compiler.internal import ParsedReply, pattern, printable, without_reasoning

_WORDS, _LONGEST_QUOTE = 6, 60
#: The last word of cut text is dropped, unless it is longer than this, as in Chinese or Thai.
_LONGEST_WORD = 30
#: A reply has started over if this many of its first characters match the kept text.
_OPENING = 30
_MOST_TRIES = 20


def text_to_keep(parsed: ParsedReply) -> str:
    """Returns a cut reply's prose without its last word, or "" if the reply may hold calls."""
    text = without_reasoning(parsed.reply) or ""
    has_foreign_call = any(each.code is Code.FOREIGN_CALL for each in parsed.problems)
    if has_foreign_call or pattern("$CALL_TAG_START").search(text) or not re.search(r"\w", text):
        return ""
    cut_word = re.search(r"\s\S*\w\Z", text[-_LONGEST_WORD:])
    return text[: -len(cut_word[0])].rstrip() if cut_word else text.rstrip()


def request(kept: str) -> str:
    """Returns the message that asks the model to continue from the end of `kept`."""
    words = printable(" ".join(_last_words(kept)))
    words = f"“{words}”" if "`" in words else f"`{words}`"
    return (
        f"Your text is kept up to {words}. Start your reply with exactly those words, and go on "
        "from there. To replace the text, write the whole answer in `OUT`."
    )


def joined(kept: str, reply: str) -> str | None:
    """Joins `reply` to `kept` if it starts by repeating the end of `kept`, or else returns None."""
    text, ending = without_reasoning(reply) or "", _squeezed(kept)
    words = r"\s+".join(map(re.escape, _last_words(kept)))
    for found in islice(re.finditer(words, text), _MOST_TRIES) if kept else ():
        overlap = _squeezed(text[: found.end()])
        # A reply that matches both the start and the end of `kept` counts as a fresh start.
        if ending.endswith(overlap.lstrip(".…")) and not starts_anew(kept, reply):
            return kept + text[found.end() :]
    return None


def starts_anew(kept: str, reply: str) -> bool:
    """Whether `reply` starts the same way as the `kept` text, and so replaces it."""
    return _squeezed(without_reasoning(reply) or "").startswith(_squeezed(kept)[:_OPENING])


def _last_words(kept: str) -> list[str]:
    words = kept[-_LONGEST_QUOTE:].split()
    return words[1:][-_WORDS:] if len(kept) > _LONGEST_QUOTE and words[2:] else words[-_WORDS:]


def _squeezed(text: str) -> str:
    return "".join(text.split())
