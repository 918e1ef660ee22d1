"""Finds the examples to check in a prompt, and any LNDL that is outside them."""

import re
from collections.abc import Iterator

from ..diagnostics import Code, Message, Problem, Severity
from ..prompting import prompt
from ..reply.documents import Example, find_examples
from ..syntax.grammar import pattern
from .passages import has_example


def _worded(*sentences: str) -> str:
    """A regex for any of the sentences, whatever their indentation and line breaks."""
    patterns = (r"\s+".join(map(re.escape, each.split())) for each in sentences)
    return "|".join(patterns).replace(r"\{\}", ".{1,20}?")


# These match as few words as they can, so that earlier releases' guidance is recognized too.
_START_CALLS = rf"{_worded(prompt.START_CALLS.partition(', and')[0])}[^:]{{0,200}}+:"
_AGENT_END = rf"{_worded(prompt.FIRST_CALL)}(?:\s+{_worded(prompt.LATER_CALL)})*+(?!`)"
_OTHER_ENDS = f"{_worded(prompt.START_ANSWER, prompt.OR_TEXT)}|{_AGENT_END}"
_GUIDANCE_END = rf"{_START_CALLS}\s+$FENCE[^`]*+$FENCE|{_OTHER_ENDS}"
_OUR_FENCE = rf"(?:{_worded(prompt.SCHEMA)}|{_START_CALLS})\s++$FENCE[^\n]*+"
_ADDED_EXAMPLE = rf"{_OUR_FENCE}|((?<![^\n])[ \t]*+$LNDL_FENCE[\s\S]*?$FENCE)"
_OPENINGS = (prompt.OPENING, prompt.AGENT_OPENING)


def is_guidance(text: str) -> bool:
    return text.strip() == prompt.PLAIN_TEXT or _without_guidance(text) != text


def _without_guidance(text: str) -> str:
    """Blanks the bridge's guidance, whose fences aren't replies. A user's added examples stay."""
    kept, after = [], 0
    for end in pattern(_GUIDANCE_END).finditer(text):
        opening = max(text.rfind(each, after, end.end()) for each in _OPENINGS)
        start = opening if opening >= 0 else text.rfind(prompt.TOOLS, after, end.end())
        if start < 0:
            continue
        kept.append(text[after:start])
        for added in pattern(_ADDED_EXAMPLE).finditer(text, start, end.end()):
            if added[1]:
                kept += [_blank(text[start : added.start()]), added[1]]
                start = added.end()
        kept.append(_blank(text[start : (after := end.end())]))
    return "".join([*kept, text[after:]])


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def examples_in(text: str) -> Iterator[Example]:
    if pattern("$WHOLE_REPLY").fullmatch(text) and not has_example(text):
        return iter([Example(text, 0)])
    return find_examples(_without_guidance(text))


def unchecked_in(text: str) -> Problem | None:
    """Warns of the first LNDL outside all examples, including the examples marked `wrong`."""
    rest = list(_without_guidance(text))
    for reply, offset in (*examples_in(text), *find_examples(text, only_wrong=True)):
        rest[offset : offset + len(reply)] = " " * len(reply)
    words = pattern("$TALK_OF_LNDL").sub(lambda found: " " * len(found[0]), "".join(rest))
    found = pattern("$LNDL_MENTION").search(words)
    message = Message("This LNDL was not checked.", "Put the example in an `lndl` fence.")
    return unchecked_at(found, message) if found else None


def unchecked_at(found: re.Match[str], message: Message) -> Problem:
    return Problem(Code.UNCHECKED_LNDL, message, *found.span(), severity=Severity.WARNING)
