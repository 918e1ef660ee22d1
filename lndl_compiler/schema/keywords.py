"""Reads JSON Schema's keywords, in all its versions."""

from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

DEFINITIONS = ("$defs", "definitions")
#: Keywords that describe a value and never reject one.
ANNOTATIONS = frozenset({"title", "description", "default", "examples", "example", "$comment"})

_SCHEMAS_BY_NAME = {"properties", "patternProperties", "dependencies", "dependentSchemas"}
_SCHEMAS_BY_NAME |= {*DEFINITIONS}
_DATA = {"enum", "const", "dependentRequired", "discriminator", *ANNOTATIONS}
_IMPLIED_TYPES = {
    **dict.fromkeys(("properties", "additionalProperties", "patternProperties"), "object"),
    **dict.fromkeys(("items", "prefixItems"), "array"),
}
#: The keywords whose schemas a validator applies.
APPLICATORS = frozenset(
    {*_IMPLIED_TYPES, "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains"}
    | {"dependencies", "dependentSchemas", "propertyNames", "additionalItems"}
    | {"unevaluatedItems", "unevaluatedProperties"}
)


def map_subschemas(schema: Schema, change: Callable[[Schema, tuple[str, ...]], Any]) -> Schema:
    """A copy with `change` applied to each schema directly inside, given with its path.

    An unknown keyword counts too, since a reference may lead there: `#/components/schemas/Pet`.
    """

    def changed(value: Any, *path: str) -> Any:
        if isinstance(value, list):
            return [changed(each, *path, str(index)) for index, each in enumerate(value)]
        if not isinstance(value, dict):
            return value
        if len(path) == 1 and path[0] in _SCHEMAS_BY_NAME:
            return {name: changed(each, *path, name) for name, each in value.items()}
        return change(value, path)

    return {key: value if key in _DATA else changed(value, key) for key, value in schema.items()}


def type_of(schema: Schema) -> Any:
    implied = (kind for keyword, kind in _IMPLIED_TYPES.items() if keyword in schema)
    return schema.get("type") or next(implied, None)


def choices_of(schema: Schema) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def is_object(schema: Schema) -> bool:
    return type_of(schema) == "object" and choices_of(schema) is None


def items_of(schema: Schema) -> tuple[list[Any], Any]:
    """The schemas of an array's first items, and the schema of the rest."""
    rest = schema.get("items", True)
    if isinstance(rest, list):  # a tuple, as JSON Schema versions before 2020 wrote it
        return rest, schema.get("additionalItems", True)
    return schema.get("prefixItems", []), rest
