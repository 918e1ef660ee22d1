"""Numbers that keep the digits that were written, on their way to a `Decimal` parameter."""

import json
from typing import Any


class ExactFloat(float):
    """A float to any host. pydantic makes a `Decimal` from its `str`, which has every digit."""

    def __init__(self, digits: str) -> None:
        self.digits = digits

    def __repr__(self) -> str:
        return self.digits


def exact_number(digits: str) -> float:
    """`19.99` is a plain float, and `19.90` one that remembers its zero."""
    number = float(digits)
    return number if repr(number) == digits else ExactFloat(digits)


def exact_json(data: Any) -> str:
    """As `json.dumps`, which would write only a float's own digits."""
    if isinstance(data, dict):
        names = (key if isinstance(key, str) else json.dumps(key) for key in data)
        pairs = map("{}: {}".format, map(json.dumps, names), map(exact_json, data.values()))
        return f"{{{', '.join(pairs)}}}"
    if isinstance(data, list | tuple):
        return f"[{', '.join(map(exact_json, data))}]"
    return data.digits if isinstance(data, ExactFloat) else json.dumps(data)


def from_exact_json(text: str) -> Any:
    return json.loads(text, parse_float=exact_number)
