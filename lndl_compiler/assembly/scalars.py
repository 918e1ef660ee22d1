"""Reads text and literals as the numbers, booleans and choices that a field takes."""

import json
from decimal import Decimal
from enum import Enum
from typing import Any, Final

from ..diagnostics import Message, quote, quote_all
from ..syntax.exact_numbers import as_literal, exact_json, exact_number, unrounded
from ..syntax.grammar import pattern
from ..syntax.literals import MAX_DIGITS, LiteralError, has_leading_zero, read_number
from ..syntax.nodes import Literal
from ..targets.shapes import Kind, Scalar, Shape
from .value_tree import BODY, LITERAL, Value

NO_READING: Final = object()
#: In a tag that fills a `str | None` field, each of these could be literal text or mean None.
_NULL_TEXTS = frozenset({"null", "Null", "NULL", "None"})

_LONGEST_DOUBT = 100
_OPTIONAL_TEXT = Kind.TEXT | Kind.NULL
_NUMERIC = Kind.INTEGER | Kind.FLOAT | Kind.DECIMAL
_DATES = Kind.DATE | Kind.DATETIME
_PASSED_ON = Kind.FORMATTED | Kind.UNTOUCHED | _DATES
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "t", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "f", "off", "0"), False),
}
_AS_TEXT = json.JSONEncoder(sort_keys=True, ensure_ascii=False, default=str)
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
ZEROS = Message("`000` may be the end of a number such as 1,000.", "Write `0`, or `1000`.")


def doubt_in(shape: Scalar, item: Value) -> Message | None:
    """Returns a message if a body or a number is ambiguous for `shape`, or else None."""
    if item.form is LITERAL:
        return _part_of_thousands(shape, str(item.content.text or item.content.value))
    if item.form is not BODY or len(item.content) > _LONGEST_DOUBT:
        return None
    text = item.content.strip()
    if text in _NULL_TEXTS and _OPTIONAL_TEXT in shape.kinds and not item.is_exact:
        return Message(
            f"{quote(text)} could be text, or mean that there is no value.",
            f'In place of the alias, write `null` for no value, or `"{text}"` for the text.',
        )
    return _part_of_thousands(shape, text)


def _part_of_thousands(shape: Scalar, text: str) -> Message | None:
    if text == "000" and shape.kinds & _NUMERIC and Kind.TEXT not in shape.kinds:
        return ZEROS
    return _dotted_thousands(shape, text) if "." in text else None


def _dotted_thousands(shape: Scalar, text: str) -> Message | None:
    takes_only_whole = shape.kinds & (_NUMERIC | Kind.TEXT) is Kind.INTEGER
    if not (takes_only_whole and pattern("$DOTTED_THOUSANDS").fullmatch(text.strip())):
        return None
    whole = text.strip().partition(".")[0]
    advice = "Write a whole number with no point."
    return Message(f"{quote(text)} could be {whole} or {whole}000.", advice)


def is_kept(literal: Any, read: Any) -> bool:
    """Whether `read` is the same value as `literal`, unconverted. `12.0` read as 12 counts."""
    read = read.value if isinstance(read, Enum) else read
    if isinstance(literal, str | bool) or isinstance(read, str | bool) or None in (literal, read):
        return type(read) is type(literal) and bool(read == literal)
    return True


def converts_as_argument(shape: Scalar, literal: Literal, read: Any) -> bool:
    """Whether a call allows this conversion: only `"4"` to a number, or `600123` to text."""
    read = read.value if isinstance(read, Enum) else read
    if literal.text is None:
        return type(read) is not bool and isinstance(read, int | float | Decimal)
    takes_digits = Kind.TEXT in shape.kinds or bool(shape.choices)
    return takes_digits and literal.text.isdigit() and read == literal.text


def from_text(shape: Scalar, text: str) -> Any:
    """Parses a tag's body or a string as the scalar `shape`. Returns NO_READING if it can't."""
    if shape.is_plain_text:
        return text
    if shape.is_integer and len(text) < MAX_DIGITS and text.isascii() and text.isdigit():
        return int(text)
    kinds = shape.kinds
    for written, member in shape.choices:
        if written == text:
            return member
    if Kind.TEXT in kinds:
        return text
    passed_on = bool(kinds & _PASSED_ON)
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
    # Leave text like "$5" for the user's validator to clean. Reject "nan" and "inf" here, since
    # pydantic would accept them as floats.
    passed_on |= shape.preprocessed and folded.lstrip("+-") not in ("nan", "inf", "infinity")
    return text if passed_on else NO_READING


def from_literal(shape: Scalar, literal: Literal) -> Any:
    """Returns a literal's value, converted only if it doesn't fit as it is; or NO_READING."""
    value, written = literal.value, literal.text
    if written is None:
        read = from_text(shape, str(value))
    elif value is None or isinstance(value, bool):
        return _from_constant(shape, value, written)
    else:
        read = _from_number(shape, value, written)
    return value if shape.preprocessed and _is_left_to_validator(shape, value, read) else read


def _is_left_to_validator(shape: Scalar, value: Any, read: Any) -> bool:
    """Whether to skip converting a literal, since the user's validator may expect the raw value."""
    if read is None:
        return Kind.UNTOUCHED in shape.kinds
    if any(read is member for _, member in shape.choices):
        return any(value == spelled for spelled, _ in shape.choices)
    return isinstance(value, str) and read is not NO_READING


def _from_constant(shape: Scalar, value: bool | None, written: str) -> Any:
    kinds = shape.kinds
    for spelled, member in shape.choices:
        if spelled is value:
            return member
    member = choice(shape, written)
    if value is not None:
        if Kind.BOOLEAN in kinds or Kind.UNTOUCHED in kinds:
            return value
        return written if member is NO_READING and Kind.TEXT in kinds else member
    if Kind.NULL not in kinds:
        return None if member is NO_READING and shape.preprocessed else member
    # For `Literal["none", "low"] | None`, the bare word `none` could be either.
    ambiguous = written != "null" and any(written == spelled for spelled, _ in shape.choices)
    return NO_READING if ambiguous else None


def _from_number(shape: Scalar, value: Any, written: str) -> Any:
    kinds = shape.kinds
    if _part_of_thousands(shape, written) is ZEROS:
        return NO_READING
    if has_leading_zero(written):  # `00742` stays text if the field takes text
        if Kind.TEXT in kinds or any(spelled == written for spelled, _ in shape.choices):
            return from_text(shape, written)
    for spelled, member in shape.choices:
        if spelled == value and not isinstance(spelled, bool):
            return member
    if Kind.FLOAT in kinds and Kind.DECIMAL not in kinds:
        # A field that takes a number or text may be a `Decimal`, so keep the digits of `64.90`.
        is_exact = type(value) is float and shape.keeps_digits
        return exact_number(written) if is_exact else as_literal(value, written)
    number = _from_numeral(shape, written) if kinds & _NUMERIC else NO_READING
    if number is not NO_READING:
        return number
    if Kind.UNTOUCHED in kinds and Kind.TEXT not in kinds:
        return NO_READING if _dotted_thousands(shape, written) else value
    return from_text(shape, written)


def mapping_key(shape: Shape, text: Any) -> Any:
    """Converts `text` to the dict's key type. If it can't, returns it for validation to refuse."""
    key = from_text(shape, text) if isinstance(shape, Scalar) and type(text) is str else text
    return text if key is NO_READING else key


def from_result(shape: Scalar, result: Any) -> Any:
    """Converts a tool's result to a scalar field's type, or returns it unchanged if it can't."""
    if isinstance(result, str):
        value = from_text(shape, result)
        return result if value is NO_READING or value is None else value
    if shape.kinds & ~Kind.NULL is Kind.TEXT and not shape.choices:
        if isinstance(result, bool | int | float | dict):
            try:
                return exact_json(result, _AS_TEXT.encode)
            except (TypeError, ValueError, RecursionError):
                pass  # the result has a cycle, or keys that JSON can't represent
    return result


def choice(shape: Scalar, text: str) -> Any:
    """Returns the enum or `Literal` member that `text` names, ignoring case if only one fits."""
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
        return unrounded(text) if abs(number) < 1e308 else number
    if Kind.INTEGER in kinds and exact == exact.to_integral_value():
        return NO_READING if pattern("$DOTTED_THOUSANDS").fullmatch(text) else int(exact)
    if Kind.BOOLEAN in kinds and text in _BOOLEANS:
        return _BOOLEANS[text]
    # Take only 10 or 13 digits as a Unix time, or pydantic would read `2024` as seconds since 1970.
    is_unix_time = Kind.DATETIME in kinds and text.isdigit() and len(text) in _UNIX_TIME_LENGTHS
    return text if is_unix_time or Kind.FORMATTED in kinds else NO_READING


def expected(shape: Scalar) -> str:
    """What the field takes, in words."""
    kinds = shape.kinds & ~Kind.INTEGER if Kind.FLOAT in shape.kinds else shape.kinds
    parts = [words for kind, words in _EXPECTED.items() if kind & kinds]
    if shape.choices:
        parts.insert(0, f"one of {quote_all(str(spelled) for spelled, _ in shape.choices)}")
    return ", or ".join(parts) or "another value"
