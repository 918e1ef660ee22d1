"""Finds an attempt at a call in text that has no `<lact>`, whatever notation it is in."""

import re
from collections.abc import Collection, Mapping

from ..diagnostics import Span
from ..syntax.grammar import pattern
from .unread import call_lines

#: The names of each tool's parameters, by the tool's name.
Parameters = Mapping[str, Collection[str]]
#: How many characters on each side of a tool's name are examined.
_NEAR = 80


def first_call(reply: str, text: Span, tools: Parameters) -> tuple[str, tuple[int, int]] | None:
    """The tool's name and the span of the first thing in `text` that looks like a call."""
    if not tools:
        return None
    names = "|".join(map(re.escape, sorted(tools, key=len, reverse=True)))
    for found in re.compile(f"(?a)(?<![\\w-])(?:{names})(?![\\w-])").finditer(reply, *text):
        before = reply[max(found.start() - _NEAR, text.start) : found.start()]
        after = reply[found.end() : min(found.end() + _NEAR, text.end)]
        if _names_a_tool(before, after) or _sets_a_parameter(after, tools[found[0]]):
            return found[0], found.span()
    return next(call_lines(reply, [text], tools), None)


def _names_a_tool(before: str, after: str) -> bool:
    return bool(
        pattern("$AFTER_JSON_KEY|$LITERAL_ARGUMENT").match(after)
        or (pattern("$AFTER_TAG_NAME").match(after) and pattern("$BEFORE_TAG_NAME").search(before))
        or (
            pattern("$AFTER_CHOSEN_TOOL").match(after)
            and pattern("$BEFORE_CHOSEN_TOOL").search(before)
        )
    )


def _sets_a_parameter(after: str, parameters: Collection[str]) -> bool:
    return any(
        found[0] in parameters and pattern("$BEFORE_PARAMETER").fullmatch(after, 0, found.start())
        for found in pattern("$PARAMETER_BEING_SET").finditer(after)
    )


def has_other_words(reply: str, text: Span, tools: Collection[str]) -> bool:
    """Whether `text` has two or more words besides tool names, strings and bracketed data.

    >>> [has_other_words(t, Span(0, len(t)), ["f"]) for t in ("f json{id: 7}", "You can f(id=7)")]
    [False, True]
    """
    parts = "(?P<open>$DATA_OPEN)|(?P<close>$DATA_CLOSE)|$JSON_STRING|$DATA_OUTSIDE_BRACKETS"
    depth = words = 0
    for found in pattern(f"{parts}|(?P<word>$PROSE_WORD)").finditer(reply, *text):
        depth = max(depth + (found.lastgroup == "open") - (found.lastgroup == "close"), 0)
        words += found.lastgroup == "word" and not depth and found[0] not in tools
        if words > 1:
            return True
    return False
