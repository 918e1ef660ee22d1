"""Reads text and literals as the numbers, booleans and choices that a field takes."""

import json
from decimal import Decimal
from typing import Any, Final

from ..diagnostics import quote_all
from ..syntax.grammar import pattern
from ..syntax.literals import MAX_DIGITS, LiteralError, read_number
from ..syntax.nodes import Literal
from .shapes import Kind, Scalar

NO_READING: Final = object()

_NUMERIC = Kind.INTEGER | Kind.FLOAT | Kind.DECIMAL
_DATES = Kind.DATE | Kind.DATETIME
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "t", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "f", "off", "0"), False),
}
_UNIX_TIME_LENGTHS = (10, 13)
_EXPECTED = {
    Kind.TEXT: "text",
    Kind.FLOAT | Kind.DECIMAL: "a number in plain digits, such as `1249.50`",
    Kind.INTEGER: "a whole number in plain digits",
    Kind.BOOLEAN: "`true` or `false`",
    _DATES: "a date or time in ISO form, such as `2026-01-31`",
    Kind.FORMATTED: "text in the field's format",
    Kind.NULL: "`null`",
}


def from_text(shape: Scalar, text: str) -> Any:
    """The value that `text` spells, or NO_READING."""
    kinds = shape.kinds
    for written, member in shape.choices:
        if written == text:
            return member
    if Kind.TEXT in kinds:
        return text
    passed_on = bool(kinds & (Kind.FORMATTED | Kind.UNTOUCHED | _DATES))
    if len(text) > MAX_DIGITS:
        return text if passed_on else NO_READING
    if shape.choices and (member := choice(shape, text)) is not NO_READING:
        return member
    folded = text.strip().lower()
    if Kind.NULL in kinds and folded in ("", "null", "none"):
        return None
    if Kind.UNTOUCHED in kinds:
        return text
    if pattern("$NUMERAL").fullmatch(folded):
        return _from_numeral(shape, text.strip())
    if Kind.BOOLEAN in kinds and folded in _BOOLEANS:
        return _BOOLEANS[folded]
    return text if passed_on else NO_READING


def from_literal(shape: Scalar, literal: Literal) -> Any:
    value, written, kinds = literal.value, literal.text, shape.kinds
    if written is None:
        return from_text(shape, str(value))
    if value is None:
        member = choice(shape, written)
        if Kind.NULL not in kinds:
            return None if member is NO_READING and Kind.UNTOUCHED in kinds else member
        # With both a member `none` and no value allowed, the bare word could be either.
        ambiguous = written != "null" and any(written == spelled for spelled, _ in shape.choices)
        return NO_READING if ambiguous else None
    if isinstance(value, bool):
        if Kind.BOOLEAN in kinds or Kind.UNTOUCHED in kinds:
            return value
        member = choice(shape, written)
        return written if member is NO_READING and Kind.TEXT in kinds else member
    for spelled, member in shape.choices:
        if spelled == value and not isinstance(spelled, bool):
            return member
    number = _from_numeral(shape, written) if kinds & _NUMERIC else NO_READING
    if number is NO_READING and Kind.UNTOUCHED in kinds and Kind.TEXT not in kinds:
        return value
    return from_text(shape, written) if number is NO_READING else number


def from_result(shape: Scalar, result: Any) -> Any:
    """A tool's result as a scalar field takes it; unchanged where it has no such reading."""
    if isinstance(result, str):
        value = from_text(shape, result)
        return result if value is NO_READING or value is None else value
    if shape.kinds & ~Kind.NULL is Kind.TEXT and not shape.choices:
        if isinstance(result, bool | int | float | dict):
            try:
                return json.dumps(result, sort_keys=True, ensure_ascii=False, default=str)
            except (TypeError, ValueError):
                pass
    return result


def choice(shape: Scalar, text: str) -> Any:
    """The member that `text` names. Case is ignored where only one member then fits."""
    for spelled, member in shape.choices:
        if spelled == text:
            return member
    folded = text.strip().casefold()
    number = _number(folded)
    fitting = [
        member
        for spelled, member in shape.choices
        if str(spelled).casefold() == folded
        or (type(spelled) in (int, float) and spelled == number)
    ]
    return fitting[0] if fitting and all(m == fitting[0] for m in fitting) else NO_READING


def _number(text: str) -> int | float | None:
    try:
        return read_number(text) if pattern("$NUMERAL").fullmatch(text) else None
    except LiteralError:
        return None


def _from_numeral(shape: Scalar, text: str) -> Any:
    kinds = shape.kinds
    try:
        number = read_number(text)
        exact = Decimal(text)
    except (LiteralError, ArithmeticError):
        return NO_READING
    if isinstance(number, int) and Kind.INTEGER in kinds:
        return number
    if Kind.DECIMAL in kinds:
        return exact
    if Kind.FLOAT in kinds:
        return float(text) if abs(number) < 1e308 else number
    if Kind.INTEGER in kinds and exact == exact.to_integral_value():
        return int(exact)
    if Kind.BOOLEAN in kinds and text in _BOOLEANS:
        return _BOOLEANS[text]
    # pydantic would read a year or a day of the month as seconds since 1970.
    is_unix_time = Kind.DATETIME in kinds and text.isdigit() and len(text) in _UNIX_TIME_LENGTHS
    return text if is_unix_time or Kind.FORMATTED in kinds else NO_READING


def expected(shape: Scalar) -> str:
    """What the field takes, in words."""
    kinds = shape.kinds & ~Kind.INTEGER if Kind.FLOAT in shape.kinds else shape.kinds
    parts = [words for kind, words in _EXPECTED.items() if kind & kinds]
    if shape.choices:
        parts.insert(0, f"one of {quote_all(str(spelled) for spelled, _ in shape.choices)}")
    return ", or ".join(parts) or "another value"
