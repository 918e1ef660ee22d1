"""Recognizes which evaluation or tracing tool wrote a log entry, and unpacks its data."""

import json
from contextlib import suppress
from typing import Any

from .openinference import add_genai_attributes
from .responses import lookup, role_of, steps, text_of
from .table import FAILED_STATUSES, PROVIDERS, TOOLS, Tool

_FIRST_MARKS = frozenset(tool.marks[0] for tool in TOOLS.values())
_CHOICES = frozenset(each.choices for each in PROVIDERS.values())
_OUTPUT_ITEMS = ("reasoning", "thinking", "message", "text", "output_text")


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


def failure_of(entry: Any, tool: Tool) -> str | None:
    """Returns the error that the logging tool recorded, if any. A failed entry has no answer."""
    why = next(filter(None, (lookup(entry, path) for path in tool.errors)), None)
    if tool.status:
        return str(why or "ERROR") if lookup(entry, tool.status) in FAILED_STATUSES else None
    if tool is TOOLS["inspect"] and lookup(entry, "messages.-1.role") == "user":
        if limit := lookup(entry, "limit.type"):  # the last question was never answered
            why = why or f"{limit} limit"
    return str(why) if why else None


def used_every_token(sample: Any) -> bool:
    """Whether an Inspect sample's last reply is as long as its request allowed."""
    events = listed if isinstance(listed := lookup(sample, "events"), list) else []
    used = lookup(sample, "output.usage.output_tokens")
    return isinstance(used, int) and any(
        lookup(each, "config.max_tokens") == used
        and lookup(each, "output.choices") == lookup(sample, "output.choices")
        for each in events
    )


def unpack_entry(record: Any) -> None:
    """Decodes, in place, the fields that a logging tool exports as JSON text or key-value pairs."""
    if (tool := tool_of(record)) is None:
        return
    if isinstance(pairs := record.get("attributes"), list):
        record["attributes"] = _plain({"kvlistValue": {"values": pairs}})
    if tool.reply == "attributes":
        with suppress(RecursionError):
            add_genai_attributes(record)
    for path in tool.stored:
        *holders, text = steps(record, path)
        if isinstance(text, str):
            with suppress(ValueError, RecursionError):
                data = json.loads(text)
                # If the model's own reply is JSON, leave it as text.
                if path != tool.reply or holds_a_reply(data):
                    holders[-1][path.split(".", len(holders) - 1)[-1]] = data


def holds_a_reply(data: Any) -> bool:
    """Whether `data` is plainly a provider's wrapper, and not JSON that a model wrote."""
    first = data[0] if isinstance(data, list) and data else data
    if isinstance(first, dict):
        return bool(
            role_of(first)
            or not _CHOICES.isdisjoint(first)
            or (first.get("type") in _OUTPUT_ITEMS and text_of(data) is not None)
            or text_of(lookup(data, PROVIDERS["google-adk"].content)) is not None
        )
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
