"""Serializes results to the JSON formats of the commands and the JSON-RPC server."""

import json
import re
from typing import Any

import attrs
from pydantic_core import to_jsonable_python

from ..diagnostics import Diagnostic
from ..result import Result
from ..syntax.exact_numbers import ExactFloat, exact_json, holds_exact

# What to escape: lone surrogates, and control characters that JSON allows but terminals or line
# readers act on.
_UNSAFE = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_NO_ID = attrs.filters.exclude("id")  # a call has an id only within a turn
_ONE_LINE = json.JSONEncoder(ensure_ascii=False)  # `json.dumps` would build one for each record


def json_text(data: Any, indent: int | None = None) -> str:
    encoder = json.JSONEncoder(indent=indent, ensure_ascii=False) if indent else _ONE_LINE
    text = exact_json(data, encoder.encode)
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: f"\\u{ord(found[0]):04x}", text)


def value_json(value: Any) -> Any:
    """Converts `value` to JSON data. Raises `ValueError` if the target's serializer fails."""
    data = to_jsonable_python(value, by_alias=True, inf_nan_mode="strings", fallback=str)
    return _with_digits(data, value) if holds_exact(value) else data


def _with_digits(data: Any, value: Any) -> Any:
    """Restores in `data` the exact numbers of `value`, which pydantic turned into plain floats."""
    if type(value) is dict:
        return dict(zip(data, map(_with_digits, data.values(), value.values()), strict=True))
    if type(value) in (list, tuple):
        return list(map(_with_digits, data, value))
    return value if isinstance(value, ExactFloat) else data


def diagnostic_json(found: Diagnostic) -> dict[str, Any]:
    return {
        "code": found.code.value,
        "severity": found.severity.value,
        "message": found.message,
        "line": found.line,
        "column": found.column,
        **({} if found.value_path is None else {"value_path": list(found.value_path)}),
    }


def result_json(result: Result[Any]) -> dict[str, Any]:
    return {
        "ok": result.ok,
        "value": value_json(result.value),
        "calls": [attrs.asdict(call, filter=_NO_ID) for call in result.calls],
        "diagnostics": [diagnostic_json(found) for found in result.diagnostics],
    }
