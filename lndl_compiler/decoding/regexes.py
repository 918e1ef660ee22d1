"""Turns a schema's `pattern` into an expression. It may match less than the pattern, never more."""

import re
from collections.abc import Callable
from re import _parser
from typing import Any

from .expressions import Characters, Expression, between, choice, one_of, repeat, sequence

_ASCII = between("\x00", "\x7f")
_DIGITS = between("0", "9")
_WORD = _DIGITS | between("a", "z") | between("A", "Z") | one_of("_")
_SPACES = one_of("\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff")
_SPACES |= between("\u2000", "\u200a")
# What a class surely holds, and what it may hold. Engines differ outside ASCII.
_CATEGORIES = {
    "DIGIT": (_DIGITS, _DIGITS | ~_ASCII),
    "WORD": (_WORD, _WORD | ~_ASCII),
    "SPACE": (one_of(" \t\n\r"), _SPACES),
}
_ANY = ~one_of("\n\r\u2028\u2029")


class UnsupportedError(Exception):
    pass


def from_regex(
    pattern: str, spell: Callable[[Characters], Expression] = choice, longest: int | None = None
) -> Expression:
    """`spell` says how a character is written, and `longest` bounds each open-ended repeat."""

    def convert(parsed: Any) -> Expression:
        return sequence(*(step(str(operation), argument) for operation, argument in parsed))

    def step(operation: str, argument: Any) -> Expression:
        if operation == "BRANCH":
            return choice(*map(convert, argument[1]))
        if operation == "SUBPATTERN" and not any(argument[1:3]):
            return convert(argument[3])
        if operation in ("MAX_REPEAT", "MIN_REPEAT"):
            least, most, part = argument
            most = longest and max(longest, least) if str(most) == "MAXREPEAT" else most
            return repeat(convert(part), least, most)
        return spell(_characters(operation, argument))

    try:
        parsed = _parser.parse(pattern)
    except re.error:
        raise UnsupportedError from None
    if parsed.state.flags != re.UNICODE:
        raise UnsupportedError
    steps: list[Any] = list(parsed.data)
    # A pattern is searched for, so any text may stand at an end that has no anchor.
    ends = []
    for index, anchor in ((0, "AT_BEGINNING"), (-1, "AT_END")):
        anchored = steps and str(steps[index][1]).startswith(anchor) and steps.pop(index)
        ends.append("" if anchored else repeat(spell(_ANY), 0, longest))
    return sequence(ends[0], convert(steps), ends[1])


def _characters(operation: str, argument: Any) -> Characters:
    if operation == "ANY":
        return _ANY
    if operation in ("LITERAL", "NOT_LITERAL"):
        return one_of(chr(argument)) if operation == "LITERAL" else ~one_of(chr(argument))
    if operation != "IN":
        raise UnsupportedError
    negated = str(argument[0][0]) == "NEGATE"
    found = Characters(())
    for kind, part in argument[negated:]:
        if str(kind) == "CATEGORY":
            bounds = _CATEGORIES[str(part).rpartition("_")[2]]
            found |= ~bounds[not negated] if "_NOT_" in str(part) else bounds[negated]
        else:
            found |= Characters((part if str(kind) == "RANGE" else (part, part),))
    return ~found if negated else found
