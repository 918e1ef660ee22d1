"""Reads calls written in a provider's own markup, and shows them as `<lact>`s."""

import json
from typing import Any

from attrs import frozen

from ..diagnostics import Span, printable
from .fences import ForeignMarkup
from .grammar import MAX_DEPTH, pattern

_LONGEST_EXAMPLE = 2000
_OPENER = "$INVOKE_OPEN|$FUNCTION_OPEN|$TOOL_CALL_OPEN"
_NAME = "=\\s*+($FOREIGN_NAME)"


@frozen
class ForeignCall:
    """`function` is None where the markup is malformed."""

    span: Span
    quoted: bool
    function: str | None = None
    arguments: dict[str, Any] | None = None
    #: The arguments came from `<parameter>` tags, so each is text whatever its type.
    untyped: bool = False


def read_foreign_call(reply: str, markup: ForeignMarkup) -> ForeignCall:
    span = Span(markup.start, markup.end)
    written = reply[markup.start : markup.end].replace("\r\n", "\n")
    opener = pattern(_OPENER).match(written)
    if opener is None or not pattern("$FOREIGN_CALL").fullmatch(written):
        return ForeignCall(span, markup.quoted)
    body = written[opener.end() : written.rindex("<")]
    untyped = not body.lstrip().startswith("{")
    try:
        arguments = _parameters(body) if untyped else json_object(body)
        function = _name_in(opener[0])
        if function is None:
            function, arguments = _unwrap(arguments)
    except (ValueError, RecursionError):
        return ForeignCall(span, markup.quoted)
    return ForeignCall(span, markup.quoted, function, arguments, untyped)


def _name_in(tag: str) -> str | None:
    found = pattern(_NAME).search(tag)
    return found[1].strip("\"'") if found else None


def _unique(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a name is given twice")
    return members


def _parameters(body: str) -> dict[str, Any]:
    # Models set a value on its own line; only that pair of line breaks is layout.
    return _unique(
        [
            (_name_in(opener), text[1:].removesuffix("\n") if text[:1] == "\n" else text)
            for opener, text in pattern("($PARAMETER_OPEN)($FOREIGN_TEXT)").findall(body)
        ]
    )


def json_object(text: str) -> dict[str, Any]:
    """Raises `ValueError` or `RecursionError` for all but an object that a `<lact>` can hold."""
    value = json.loads(text, object_pairs_hook=_unique, strict=False)
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # no NaN, no lone surrogate
    if not isinstance(value, dict) or _depth(value) > MAX_DEPTH + 2:
        raise ValueError("not an object of arguments")
    return value


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _unwrap(envelope: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    name = envelope.pop("name", None)
    arguments = envelope.pop("arguments" if "arguments" in envelope else "parameters", {})
    if isinstance(arguments, str):
        arguments = json_object(arguments)
    if not (isinstance(name, str) and isinstance(arguments, dict)) or set(envelope) - {
        "id",
        "type",
    }:
        raise ValueError("not a call")
    return name, arguments


def call_text(function: str, arguments: dict[str, Any]) -> str:
    written = (
        f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items()
    )
    return f"{function}({', '.join(written)})"


def as_lact(alias: str, function: str, arguments: dict[str, Any]) -> str:
    return f"<lact {alias}>{call_text(function, arguments)}</lact>"


def foreign_call_message(call: ForeignCall, alias: str) -> str:
    example = as_lact(alias, call.function or "tool", call.arguments or {})
    if call.function is None or len(example) > _LONGEST_EXAMPLE:
        example = as_lact(alias, (call.function or "tool")[:100], {"name": "value"})
    return (
        "This call is not LNDL, so it does not run. "
        f"Write it inside an `lndl` fence as `{printable(example)}`."
    )
