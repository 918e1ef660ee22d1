"""One form for a tool, whether it was defined for OpenAI, Anthropic or MCP, or as a function."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import frozen
from pydantic import BaseModel

from ..syntax.grammar import pattern

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


@frozen
class Tool:
    name: str
    description: str
    #: A JSON Schema of an object, whose properties are in the order of the parameters.
    parameters: dict[str, Any]
    #: The definition or function that the user gave.
    given: Any
    #: Runs a Python function on checked arguments; returns an awaitable if the function does.
    invoke: Callable[[Mapping[str, Any]], Any] | None = None


def read_tools(definitions: Iterable[Any] | Mapping[str, Any]) -> dict[str, Tool]:
    """Tools by name. A mapping is one definition, or a listing like MCP's `{"tools": [...]}`."""
    if isinstance(definitions, BaseModel):
        definitions = definitions.model_dump(by_alias=True)
    if isinstance(definitions, Mapping):
        definitions = definitions.get("tools", [definitions])
    if isinstance(definitions, str) or not isinstance(definitions, Iterable):
        raise ValueError("tools are given as a list of definitions or functions")
    tools: dict[str, Tool] = {}
    for number, definition in enumerate(definitions, 1):
        tool = _read_tool(definition, number)
        if not pattern("$TOOL_NAME").fullmatch(tool.name):
            raise ValueError(f"tool {number} is named {tool.name!r}, which no call can spell")
        if tools.setdefault(tool.name, tool) is not tool:
            raise ValueError(f"two tools are named {tool.name!r}")
    return tools


def _read_tool(given: Any, number: int) -> Tool:
    if isinstance(given, Tool):
        return given
    if callable(given):
        from .functions import describe

        name, parameters, invoke = describe(given)
        return Tool(
            name, inspect.getdoc(getattr(given, "func", given)) or "", parameters, given, invoke
        )
    fields = given.model_dump(by_alias=True) if isinstance(given, BaseModel) else given
    if isinstance(fields, Mapping) and isinstance(fields.get("function"), Mapping):
        fields = fields["function"]
    if not isinstance(fields, Mapping) or not isinstance(fields.get("name"), str):
        raise ValueError(f"tool {number} is neither a function nor a definition with a name")
    schema: Any = next((fields[key] for key in _SCHEMA_KEYS if fields.get(key)), {})
    if not isinstance(schema, Mapping) or schema.get("type", "object") != "object":
        raise ValueError(f"the parameters of tool {fields['name']!r} are not an object's schema")
    parameters = {"type": "object", "properties": {}, **schema}
    return Tool(fields["name"], str(fields.get("description") or ""), parameters, given)
