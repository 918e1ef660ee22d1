"""Numbers that keep the digits that were written, where a float would drop some."""

import json
import os
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

_CONTAINERS = frozenset({dict, list, tuple})


class ExactFloat(float):
    """A float whose `str` keeps the source's digits, so pydantic can make an exact `Decimal`."""

    def __init__(self, digits: str) -> None:
        # Normalize to JSON's spelling: `+.5` becomes `0.5`.
        sign, rest = "-" * digits.startswith("-"), digits.replace("_", "").lstrip("+-0")
        self.digits = sign + re.sub(r"^(?!\d)|(?<=\.)(?!\d)", "0", rest)

    def __repr__(self) -> str:
        return self.digits


JSON_SCALARS = (str, int, float, ExactFloat, bool, type(None))


def exact_number(digits: str) -> float:
    """Parses a float, as an `ExactFloat` if a plain one would print differently, like `19.90`."""
    number = float(digits)
    return number if repr(number) == digits else ExactFloat(digits)


def is_rounded(digits: str) -> bool:
    """Whether converting `digits` to a float and back would change the number.

    >>> is_rounded("19.90"), is_rounded("12345678901234567.89"), is_rounded("1e-400")
    (False, True, True)
    """
    if len(digits) < 16 and "e" not in digits and "E" not in digits:
        return False
    try:
        return Decimal(repr(float(digits))) != Decimal(digits)
    except ArithmeticError:  # an exponent that not even a Decimal holds
        return False


def unrounded(digits: str) -> float:
    """Parses `digits` as a float, or as an `ExactFloat` if a float would round the number."""
    return ExactFloat(digits) if is_rounded(digits) else float(digits)


def as_literal(value: Any, written: str | None) -> Any:
    """Returns a literal's value, as an `ExactFloat` if a plain float would round `written`."""
    return unrounded(written) if type(value) is float and written else value


def holds_exact(data: Any) -> bool:
    """Whether `data`, which must have no cycle, holds an `ExactFloat` at any depth."""
    values = [data]
    for each in values:  # the loop appends to this queue
        if type(each) in _CONTAINERS:
            values += each.values() if type(each) is dict else each
    return ExactFloat in map(type, values)


def replace_exact(data: Any, replacement: Callable[[ExactFloat], Any]) -> Any:
    if type(data) is dict:
        return {key: replace_exact(member, replacement) for key, member in data.items()}
    if type(data) in (list, tuple):
        return type(data)(replace_exact(member, replacement) for member in data)
    return replacement(data) if isinstance(data, ExactFloat) else data


def exact_json(data: Any, encode: Callable[[Any], str] = json.dumps) -> str:
    """Writes JSON with `encode`, but with every digit of each `ExactFloat`."""
    text = encode(data)
    if not holds_exact(data):
        return text
    # `json` has no hook for floats, so they pass through it as strings that nothing else matches.
    mark = os.urandom(16).hex()
    text = encode(replace_exact(data, lambda number: mark + number.digits))
    return re.sub(f'"{mark}([^"]*)"', r"\1", text)


def from_exact_json(text: str | bytes) -> Any:
    return json.loads(text, parse_float=exact_number)


def is_json(value: Any) -> bool:
    """Whether `value` keeps its types through a JSON round trip. A tuple or a date does not."""
    if type(value) is dict:
        return all(type(key) is str and is_json(member) for key, member in value.items())
    return all(map(is_json, value)) if type(value) is list else type(value) in JSON_SCALARS
