"""Restates an OpenInference LLM span, as Phoenix keeps it, in OpenTelemetry's GenAI terms."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .responses import decoded_json, read_response

_MESSAGE_FIELD = re.compile(
    r"llm\.(input_messages|output_messages|choices)\.(\d{1,9})\.(?:message|completion)\.(.+)"
)
_PART_TEXT = re.compile(r"contents\.(\d{1,9})\.message_content\.text")


def add_genai_attributes(span: dict[str, Any]) -> None:
    """If `span` is an OpenInference LLM span, adds the attributes that a GenAI span would have."""
    # Spans exported as a table have one `attributes.<name>` column for each attribute.
    columns = {k.partition(".")[2]: v for k, v in span.items() if k.startswith("attributes.")}
    attributes = decoded_json(span.get("attributes")) or columns
    if not isinstance(attributes, dict) or "gen_ai.output.messages" in attributes:
        return
    flat = dict(_flattened(attributes))
    if span.get("span_kind", flat.get("openinference.span.kind")) != "LLM":
        return
    span["attributes"] = attributes
    attributes["gen_ai.operation.name"] = "chat"
    attributes.setdefault("gen_ai.input.messages", _messages(flat, "input_messages"))
    if replies := _replies(flat):
        attributes["gen_ai.output.messages"] = replies
    if reason := flat.get("llm.finish_reason"):
        attributes["gen_ai.response.finish_reasons"] = [reason]


def _flattened(data: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each value by its dotted path, since exports nest the attributes to any degree."""
    if isinstance(data, dict | list) and path != "output.value":
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _flattened(value, f"{path}.{key}" if path else str(key))
    elif data is not None:
        yield path, data


def _replies(flat: dict[str, Any]) -> list[dict[str, Any]]:
    output = flat.get("output.value")
    body = decoded_json(output)
    # The messages lack a finish reason. Passing an empty set makes `cut` hold it, even "stop".
    response = read_response([[body]], frozenset()) if isinstance(body, dict) else None
    listed = _messages(flat, "output_messages") or _messages(flat, "choices")
    if response and (not listed or any(cut for _, cut in response.choices)):
        return [
            _message("assistant", text)
            | {"truncated" if cut is True else "finish_reason": cut or None}
            for text, cut in response.choices
        ]
    if listed or not output:  # skip messages with no text, which hold only reasoning or tool calls
        return [each for each in listed if each["parts"][0]["content"]] or listed[:1]
    return [_message("assistant", output if isinstance(output, str) else json.dumps(output))]


def _messages(flat: dict[str, Any], side: str) -> list[dict[str, Any]]:
    numbered: dict[int, dict[str, Any]] = {}
    for path, value in flat.items():
        if (found := _MESSAGE_FIELD.fullmatch(path)) and found[1] == side:
            numbered.setdefault(int(found[2]), {})[found[3]] = value
    return [_message(each.get("role"), _text(each)) for _, each in sorted(numbered.items())]


def _text(fields: dict[str, Any]) -> Any:
    parts = sorted(
        (int(found[1]), str(text))
        for path, text in fields.items()
        if (found := _PART_TEXT.fullmatch(path))
        and fields.get(path.removesuffix("text") + "type", "text") == "text"
    )
    return "".join(text for _, text in parts) or fields.get("content") or fields.get("text") or ""


def _message(role: Any, text: Any) -> dict[str, Any]:
    return {"role": role or "assistant", "parts": [{"type": "text", "content": text}]}
