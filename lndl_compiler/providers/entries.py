"""Recognizes which evaluation or tracing tool wrote a log entry, and unpacks its data."""

import json
from contextlib import suppress
from typing import Any

from .responses import lookup, role_of, steps
from .table import PROVIDERS, TOOLS, Tool

_FIRST_MARKS = frozenset(tool.marks[0] for tool in TOOLS.values())
_CHOICES = frozenset(each.choices for each in PROVIDERS.values())


def tool_of(record: Any) -> Tool | None:
    if not isinstance(record, dict) or _FIRST_MARKS.isdisjoint(record):
        return None
    for tool in TOOLS.values():
        if all(mark in record for mark in tool.marks):
            if not tool.others or lookup(record, tool.kind or "") in tool.models + tool.others:
                return tool
    return None


def is_passed_over(record: Any) -> bool:
    """Whether `record` is a tracing tool's entry for something other than a model call."""
    tool = tool_of(record)
    return bool(tool and tool.kind and lookup(record, tool.kind) not in tool.models)


def unpack_entry(record: Any) -> None:
    """Decodes, in place, the fields that a tool exports as JSON text or as key-value pairs."""
    if (tool := tool_of(record)) is None:
        return
    if isinstance(pairs := record.get("attributes"), list):
        record["attributes"] = _plain({"kvlistValue": {"values": pairs}})
    for path in tool.stored:
        *holders, text = steps(record, path)
        if isinstance(text, str):
            with suppress(ValueError, RecursionError):
                data = json.loads(text)
                if path != tool.reply or _holds_a_reply(data):  # a reply may itself be JSON
                    holders[-1][path.split(".", len(holders) - 1)[-1]] = data


def _holds_a_reply(data: Any) -> bool:
    first = data[0] if isinstance(data, list) and data else data
    if isinstance(first, dict):
        return bool(role_of(first) or not _CHOICES.isdisjoint(first))
    return isinstance(data, str)


def _plain(value: Any) -> Any:
    """Converts an OpenTelemetry `AnyValue`, such as {"stringValue": "a"}, to plain data."""
    match value:
        case {"arrayValue": {"values": list(items)}}:
            return list(map(_plain, items))
        case {"kvlistValue": {"values": list(pairs)}}:
            return {str(lookup(each, "key")): _plain(lookup(each, "value")) for each in pairs}
        case dict():
            return next(iter(value.values()), None)
    return value
