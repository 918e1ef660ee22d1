"""The values of numbers, keywords and names that the grammar has matched."""

import math
from itertools import pairwise

from ..diagnostics import Message, quote
from .grammar import pattern

KEYWORDS = {"true": True, "false": False, "null": None, "none": None}
MAX_DIGITS = 4000


class LiteralError(ValueError):
    """Says why a token has no value, and what to write instead."""

    def __init__(self, message: Message) -> None:
        super().__init__(str(message))
        self.message = message


def read_number(text: str) -> int | float:
    if len(text) > MAX_DIGITS:
        cause = f"This number is longer than {MAX_DIGITS} characters."
        raise LiteralError(Message(cause, "Write it as a quoted string."))
    if "." not in text and "e" not in text and "E" not in text:
        return int(text)
    number = float(text)
    if not math.isfinite(number):
        cause = f"{quote(text)} is too large to be a number."
        raise LiteralError(Message(cause, "Write a finite number."))
    return number


def has_leading_zero(text: str) -> bool:
    """Whether reading `text` as a number would lose a digit, as in a postal code."""
    digits = text.lstrip("+-")
    return digits[:1] == "0" and digits[1:2].isdigit()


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
