"""Results as JSON data, in the shapes that the commands and the JSON-RPC server promise."""

import json
import re
from typing import Any

import attrs
from pydantic_core import to_jsonable_python

from .diagnostics import Diagnostic
from .result import Result

# Controls that JSON leaves bare but a terminal or a line reader acts on, and lone surrogates.
_UNSAFE = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_ONE_LINE = json.JSONEncoder(ensure_ascii=False)  # `json.dumps` would build one for each record


def json_text(data: Any, indent: int | None = None) -> str:
    text = json.dumps(data, indent=indent, ensure_ascii=False) if indent else _ONE_LINE.encode(data)
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: f"\\u{ord(found[0]):04x}", text)


def value_json(value: Any) -> Any:
    """Raises `ValueError` if the target's own serializer fails."""
    return to_jsonable_python(value, by_alias=True, inf_nan_mode="strings", fallback=str)


def diagnostic_json(found: Diagnostic) -> dict[str, Any]:
    return {
        "code": found.code.value,
        "severity": found.severity.value,
        "message": found.message,
        "line": found.line,
        "column": found.column,
    }


def result_json(result: Result[Any]) -> dict[str, Any]:
    return {
        "ok": result.ok,
        "value": value_json(result.value),
        "calls": [attrs.asdict(call) for call in result.calls],
        "diagnostics": [diagnostic_json(found) for found in result.diagnostics],
    }
