"""Reads each tool, whether a Python function or a provider's definition, into a `Tool`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from attrs import frozen
from pydantic import BaseModel

from ..schema.dialects import normalized
from ..syntax.grammar import pattern
from .target import Prepared

if TYPE_CHECKING:
    from .functions import PydanticRules

# Keys are compared in lower case without underscores, since SDKs use snake_case and camelCase.
#: These keys hold a list of tools: the first in MCP and Bedrock, the second in Gemini.
_LISTS = ("tools", "functiondeclarations")
#: These keys wrap one definition, in OpenAI's chat API and in Bedrock.
_WRAPPERS = ("function", "toolspec")
_PARAMETERS = ("parameters", "inputschema", "parametersjsonschema")
_RETURNS = ("returns", "outputschema", "responsejsonschema", "response")
#: These keys are known to say nothing about a tool's parameters.
_BESIDE = (
    *("name", "description", "title", "annotations", "meta", "metadata", "icons", "execution"),
    *("cachecontrol", "allowedcallers", "inputexamples", "tags", *_RETURNS),
)
_SCHEMA_KEYWORDS = (
    *("type", "properties", "required", "additionalProperties", "patternProperties"),
    *("$ref", "$schema", "allOf", "anyOf", "oneOf"),
)


@frozen
class Tool:
    name: str
    description: str
    #: A JSON Schema of an object, whose properties are in the order of the parameters.
    parameters: dict[str, Any]
    #: The definition or function that the user gave.
    given: Any
    #: A JSON Schema of the result, if the tool says what it returns.
    returns: dict[str, Any] | None = None
    #: For a function: validates a call's arguments. It holds no reference to the function.
    caller: Callable[..., Prepared] | None = None
    #: For a function: pydantic checks the arguments by these rules, and not by `parameters`.
    rules: "PydanticRules | None" = None
    #: The arguments that `functools.partial` has bound, which the model may not set.
    bound: frozenset[str] = frozenset()
    #: Whether the tool's definition sets MCP's `readOnlyHint`.
    read_only: bool = False


def read_tools(definitions: Iterable[Any] | Mapping[str, Any]) -> dict[str, Tool]:
    """Tools by name. A mapping is one definition, or a listing like MCP's `{"tools": [...]}`."""
    if isinstance(definitions, Mapping | BaseModel):
        definitions = [definitions]
    if isinstance(definitions, str) or not isinstance(definitions, Iterable):
        raise ValueError("tools are given as a list of definitions or functions")
    tools: dict[str, Tool] = {}
    for number, definition in enumerate(_unlisted(definitions), 1):
        tool = _read_tool(definition, number)
        if not pattern("$TOOL_NAME").fullmatch(tool.name):
            raise ValueError(f"tool {number} is named {tool.name!r}, which no call can spell")
        if tools.setdefault(tool.name, tool) is not tool:
            raise ValueError(f"two tools are named {tool.name!r}")
    return tools


def _fields(given: Any) -> dict[str, Any]:
    if isinstance(given, BaseModel):
        given = given.model_dump(by_alias=True, mode="json")
    members = given.items() if isinstance(given, Mapping) else ()
    return {str(key).replace("_", "").lower(): v for key, v in members if v is not None}


def _unlisted(definitions: Iterable[Any]) -> Iterator[Any]:
    for definition in definitions:
        fields = _fields(definition)
        listed = next((fields[key] for key in _LISTS if key in fields), None)
        if isinstance(listed, list | tuple):
            yield from _unlisted(listed)
        elif set(fields) != {"cachepoint"}:  # Bedrock's prompt cache marker is not a tool
            yield definition


def _read_tool(given: Any, number: int) -> Tool:
    if isinstance(given, Tool):
        return given
    if callable(given):
        from .functions import described

        return Tool(given=given, **described(given))
    fields = _fields(given)
    fields = next((inner for key in _WRAPPERS if (inner := _fields(fields.get(key)))), fields)
    if not isinstance(name := fields.get("name"), str):
        raise ValueError(f"tool {number} is neither a function nor a definition with a name")
    returns = next((fields[key] for key in _RETURNS if isinstance(fields.get(key), Mapping)), None)
    description = str(fields.get("description") or "")
    returns = _schema(returns) if returns else None
    read_only = _fields(fields.get("annotations")).get("readonlyhint") is True
    return Tool(name, description, _parameters(name, fields), given, returns, read_only=read_only)


def _parameters(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    if not any(key in fields for key in _PARAMETERS):
        _check_has_none(name, fields)
    given: Any = next((fields[key] for key in _PARAMETERS if fields.get(key)), {})
    schema = _schema(given) if isinstance(given, Mapping) else {"type": None}
    # Reject a bare {"city": {"type": "string"}}: as a schema it is valid, but accepts anything.
    is_bare_listing = not any(key in schema for key in _SCHEMA_KEYWORDS) and any(
        isinstance(value, Mapping) for value in schema.values()
    )
    if schema.get("type", "object") != "object" or is_bare_listing:
        raise ValueError(f"the parameters of tool {name!r} are not an object's schema")
    return {"type": "object", "properties": {}, **schema}


def _schema(given: Mapping[str, Any]) -> dict[str, Any]:
    # Bedrock wraps a tool's schema as {"json": schema}.
    return normalized(given["json"] if set(given) == {"json"} else given)


def _check_has_none(name: str, fields: dict[str, Any]) -> None:
    """Raises if a tool with no known parameters key may define parameters in some other way."""
    unknown = [
        key
        for key, value in fields.items()
        if key not in _BESIDE
        and value
        and (isinstance(value, Mapping | list) or str(value)[0] in "{[")
    ]
    # A provider's built-in tool, such as bash_20250124, has parameters that only its type implies.
    if unknown or fields.get("type", "function") not in ("function", "custom"):
        cause = f"has {unknown[0]!r}" if unknown else f"is of the type {fields['type']!r}"
        raise ValueError(
            f"tool {name!r} {cause}, a shape that isn't known; "
            "give its JSON Schema under 'parameters'"
        )
