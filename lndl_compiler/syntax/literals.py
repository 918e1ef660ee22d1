"""The values of strings, numbers, keywords and names that the grammar has matched."""

import math
import re
import unicodedata
from itertools import pairwise

from ..diagnostics import quote
from .grammar import pattern

KEYWORDS = {"true": True, "false": False, "null": None, "none": None}
MAX_DIGITS = 4000

_ESCAPES = dict(zip("\\/'\"abfnrtv", "\\/'\"\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}
_SUSPICIOUS = "abfv01234567"


class LiteralError(ValueError):
    """Says why a token has no value, and what to write instead."""


def read_number(text: str) -> int | float:
    if len(text) > MAX_DIGITS:
        raise LiteralError(
            f"This number is longer than {MAX_DIGITS} characters. Write it as a quoted string."
        )
    if "." not in text and "e" not in text and "E" not in text:
        return int(text)
    number = float(text)
    if not math.isfinite(number):
        raise LiteralError(f"{quote(text)} is too large to be a number. Write a finite number.")
    return number


def has_leading_zero(text: str) -> bool:
    """Whether reading `text` as a number would lose a digit, as in a postal code."""
    digits = text.lstrip("+-")
    return digits[:1] == "0" and digits[1:2].isdigit()


def read_string(text: str) -> tuple[str, str | None]:
    """A string's value, and a warning if it has an escape that was probably meant as text."""
    raw = text[0] in "rR"
    quotes = 3 if text.startswith(('"""', "'''"), raw) else 1
    content = text[raw + quotes : -quotes]
    if raw or "\\" not in content:
        return content, None
    suspicious = []

    def decode(found: re.Match[str]) -> str:
        if found[0][1] in _SUSPICIOUS:
            suspicious.append(found[0])
        return _decode_escape(found[0])

    decoded = pattern("$ESCAPE").sub(decode, content)
    try:
        decoded = decoded.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
    except UnicodeDecodeError:
        raise LiteralError(
            "This string holds half of a surrogate pair. Write the character itself."
        ) from None
    if not suspicious:
        return decoded, None
    return decoded, (
        f"{quote(suspicious[0])} was read as a control character. "
        'For a backslash, write `\\\\` or a raw string: `r"…"`.'
    )


def _decode_escape(escape: str) -> str:
    letter = escape[1]
    if letter in _ESCAPES:
        return _ESCAPES[letter]
    try:
        if letter == "N":
            return unicodedata.lookup(escape[3:-1])
        return chr(int(escape[1:], 8) if letter.isdigit() else int(escape[2:], 16))
    except (KeyError, ValueError, OverflowError):
        return escape


def is_name(path: str, digit_first: bool = False) -> bool:
    """Whether a dotted path that the grammar admitted is made of Unicode identifiers."""
    if path.isascii():
        return True
    return ("_" * digit_first + path.replace("-", "_").replace(".", "_")).isidentifier()


def split_number(written: list[tuple[int, int]], text: str) -> tuple[int, int] | None:
    """The span of neighbours in a list that read just as well as one number, like `1,249.50`.

    `[100,200,300]` is three numbers. It is in doubt where the writer spaces other commas, where a
    part starts with a zero, or where the only comma is followed by cents.
    """
    pairs = list(pairwise(written))
    spaced = any(right[0] - left[1] > 1 for left, right in pairs)
    for (start, comma), (after, end) in pairs:
        if after - comma == 1 and (found := pattern("$THOUSANDS").fullmatch(text, start, end)):
            cents = len(pairs) == 1 and found[0][-3] == "."
            if spaced or cents or text[after] == "0":
                return start, end
    return None
