"""Turns the providers' and OpenAPI's variants of JSON Schema into the plain one."""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from .keywords import Schema, map_subschemas

_WRAPPED = (
    *("response_format", "json_schema", "schema"),
    *("function", "parameters", "input_schema", "inputSchema"),
)
_WRAPPER_KEYS = {"type", "name", "description", "strict", *_WRAPPED}
_COUNTS = [end + noun for end in ("min", "max") for noun in ("Items", "Length", "Properties")]
_GEMINI_NAMES = {
    re.sub("[A-Z]", r"_\g<0>", keyword).lower(): keyword
    for keyword in (*_COUNTS, "anyOf", "additionalProperties", "propertyOrdering")
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_PYTHON_PATTERNS = {r"\Z": "$", "{,": "{0,"}


def normalized(schema: Mapping[str, Any]) -> Schema:
    try:
        plain = _unwrapped(json.loads(schema_text(schema)))
        return _plain(plain, maybe_openapi="$schema" not in plain)
    except RecursionError:
        raise ValueError("invalid JSON Schema: it is nested too deeply") from None


def schema_text(schema: Mapping[str, Any]) -> str:
    try:
        return json.dumps(schema, default=_as_json)
    except (TypeError, ValueError, RecursionError) as failure:
        raise ValueError(f"invalid JSON Schema: {failure}") from None


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Enum):
        return value.value
    return float(value) if isinstance(value, Decimal) else str(value)


def _unwrapped(schema: Schema) -> Schema:
    """Unwraps a provider's `{name, strict, schema}`, which as a schema would accept anything."""
    inner = next((schema[key] for key in _WRAPPED if isinstance(schema.get(key), dict)), None)
    if inner is None or schema.keys() - _WRAPPER_KEYS:
        return schema
    if schema.get("type") not in (None, "json_schema", "function"):
        return schema
    described = {"title": schema.get("name"), "description": schema.get("description")}
    return {key: text for key, text in described.items() if text} | _unwrapped(inner)


def _plain(given: Schema, maybe_openapi: bool) -> Schema:
    """Converts one schema. OpenAPI's `nullable` counts only if the root has no `$schema`."""
    kind = given.get("type")
    is_gemini = kind.isupper() if isinstance(kind, str) else bool(given.get("any_of"))
    schema = _from_gemini(given) if is_gemini or _has_gemini_reference(given) else given
    schema = map_subschemas(schema, lambda inner, _: _plain(inner, maybe_openapi))
    if isinstance(kind, list):
        schema["type"] = [each.lower() if isinstance(each, str) else each for each in kind]
    if isinstance(pattern := schema.get("pattern"), str):
        schema["pattern"] = re.sub(
            r"\\.|\{,(?=\d+\})", lambda found: _PYTHON_PATTERNS.get(found[0], found[0]), pattern
        )
    for keyword in _BOUNDS:
        if schema.get(keyword) in (math.inf, -math.inf):
            del schema[keyword]
    return _from_openapi(schema) if maybe_openapi else schema


def _has_gemini_reference(schema: Schema) -> bool:
    return str(schema.get("ref")).startswith("#/defs/")


def _from_gemini(given: Schema) -> Schema:
    """Converts Gemini's variant, which has null keywords, snake_case names and counts as text."""
    schema = {_GEMINI_NAMES.get(k, k): value for k, value in given.items() if value is not None}
    kind = schema.pop("type", "TYPE_UNSPECIFIED")
    if "defs" in schema:
        schema["$defs"] = schema.pop("defs")
    if _has_gemini_reference(schema):
        schema["$ref"] = schema.pop("ref").replace("#/defs/", "#/$defs/")
    schema |= {key: int(schema[key]) for key in _COUNTS if str(schema.get(key)).isdecimal()}
    if kind == "INTEGER" and isinstance(listed := schema.get("enum"), list):
        schema["enum"] = [int(e) if re.fullmatch(r"-?\d+", str(e)) else e for e in listed]
    return schema if kind == "TYPE_UNSPECIFIED" else {"type": str(kind).lower()} | schema


def _from_openapi(schema: Schema) -> Schema:
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    is_nullable = isinstance(schema.get("nullable"), bool) and schema.pop("nullable")
    return _or_null(schema) if is_nullable else schema


def _or_null(schema: Schema) -> Schema:
    if schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "const"}:
        outer = ("$id", "$defs", "definitions", "description", "default")
        kept = {keyword: schema.pop(keyword) for keyword in outer if keyword in schema}
        return {"anyOf": [schema, {"type": "null"}]} | kept
    for keyword, null in (("type", "null"), ("enum", None)):
        listed = schema.get(keyword, [null])
        listed = listed if isinstance(listed, list) else [listed]
        if null not in listed:
            schema[keyword] = [*listed, null]
    return schema
