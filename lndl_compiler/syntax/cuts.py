"""Finds the finished part of an `OUT`, `EDIT` or JSON text that was cut off."""

import json
from typing import NamedTuple

from .grammar import pattern

_MARKS = (
    "(?P<string>$QUOTED_VALUE|$CURLY_STRING)|$COMMENT|\\\\.|(?P<cut>$OPENING_QUOTE)"
    "|(?P<open>[\\[{(]|$FULL_WIDTH_OPEN)|(?P<close>[\\]})]|$FULL_WIDTH_CLOSE)"
    "|(?P<comma>,|$FULL_WIDTH_COMMA)|(?P<colon>:|$EQUALS|$FULL_WIDTH_COLON)|(?P<line>\\n)"
)
_CLOSERS = {"{": "}", "[": "]"}
#: On the stack of open brackets, this stands for one inside a key: an index or a table's header.
_IN_KEY = "("


class Ended(NamedTuple):
    #: The offset just after the last finished value, or the last opening bracket.
    end: int
    #: The closing brackets that are missing at `end`, such as `]}`.
    closers: str
    #: Whether the text was cut off inside a string.
    is_in_string: bool = False


def what_had_ended(text: str, start: int) -> Ended | None:
    """Finds the finished part of the brackets at `start`. None if a closer doesn't match.

    >>> what_had_ended('{a:[1,[2,3],45', 0)
    Ended(end=11, closers=']}', is_in_string=False)
    """
    stack, end, open_there = "", start, ""
    is_at_key, value_start, kind = False, 0, None
    for mark in pattern(_MARKS).finditer(text, start):
        kind, inside, at = mark.lastgroup, stack[-1:], mark.end()
        if kind == "cut":
            break
        if kind == "open":
            is_in_key = mark[0] not in _CLOSERS or inside == _IN_KEY or is_at_key
            stack += _IN_KEY if is_in_key else mark[0]
            is_at_key |= stack[-1] == "{"
        elif kind == "close":
            if inside != _IN_KEY and mark[0] != _CLOSERS.get(inside):
                return None
            if not (stack := stack[:-1]):
                return Ended(at, "")
            is_at_key &= inside == _IN_KEY
        elif _IN_KEY in stack:
            continue
        elif kind == "colon":
            gap = pattern("$GAP").match(text, at)
            is_at_key, value_start = False, gap.end() if gap else at
            continue
        elif kind == "comma" or (kind == "line" and at > value_start):
            is_at_key, at = inside == "{", mark.start()
            if is_at_key and pattern("$CUT_THOUSANDS").match(text, at):
                continue
        elif not (kind == "string" and inside == "["):
            continue
        if _IN_KEY not in (inside, stack[-1]):
            end, open_there = at, stack
    closers = "".join(_CLOSERS[opener] for opener in reversed(open_there))
    return Ended(end, closers, kind == "cut") if closers else None


def is_json_so_far(text: str, is_cut: bool) -> bool:
    """Whether `text` is JSON or, if it `is_cut`, lacks only its end."""
    try:
        json.loads(text)
    except json.JSONDecodeError as failure:
        return is_cut and failure.pos >= len(text.rstrip())
    except (ValueError, RecursionError):
        return False
    return True
