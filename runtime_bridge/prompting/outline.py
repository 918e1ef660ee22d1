"""Writes a JSON Schema as a short outline. A keyword with no short form is shown as it is."""

import json
from typing import Any
from urllib.parse import unquote

_DEFINITIONS = ("$defs", "definitions")
_UNSHOWN = ("title", "$schema", "$id", "$comment", "discriminator")


def outline(schema: dict[str, Any]) -> str:
    """A target: its own fields, then each type that they name."""
    rest = dict(schema)
    definitions = _take_definitions(rest)
    return "\n".join(_entry(schema.get("title", "The answer"), rest) + definitions)


def signature(name: str, description: str, parameters: dict[str, Any]) -> str:
    """A tool as a call, with its description and those of its parameters under it."""
    written, notes = [], description.strip().splitlines()
    rest = dict(parameters)
    required, definitions = rest.pop("required", ()), _take_definitions(rest)
    for key, member in rest.pop("properties", {}).items():
        plain, described = _without_description(member)
        written.append(_field(key, plain, key in required))
        if described:
            notes.append(f"{key}: {described}")
    if (extra := rest.pop("additionalProperties", False)) is not False:
        written.append(f"any other name: {_type(extra)}")
    rest.pop("type")
    if more := _keywords(rest):
        notes.append(f"Its arguments have {more}")
    notes += definitions
    return "\n".join([f"{name}({', '.join(written)})", *(f"  {n}".rstrip() for n in notes)])


def _take_definitions(schema: dict[str, Any]) -> list[str]:
    return [
        line
        for keyword in _DEFINITIONS
        for name, member in schema.pop(keyword, {}).items()
        for line in _entry(name, member)
    ]


def _entry(name: str, schema: Any) -> list[str]:
    plain, described = _without_description(schema)
    if not (isinstance(plain, dict) and plain.get("properties")):
        return [_commented(f"{name}: {_type(plain)}", described)]
    properties, required = plain.pop("properties"), plain.pop("required", ())
    if plain.get("type") == "object":
        del plain["type"]
    if plain.get("additionalProperties") is False:
        del plain["additionalProperties"]
    more = _keywords(plain)
    lines = [_commented(f"{name} ({more}):" if more else f"{name}:", described)]
    for key, member in properties.items():
        member, described = _without_description(member)
        lines.append(_commented(f"  {_field(key, member, key in required)}", described))
    return lines


def _without_description(schema: Any) -> tuple[Any, str]:
    if not isinstance(schema, dict):
        return schema, ""
    plain = dict(schema)
    return plain, " ".join(str(plain.pop("description", "")).split())


def _commented(line: str, description: str) -> str:
    return f"{line}  # {description}" if description else line


def _field(key: str, schema: Any, required: bool) -> str:
    if isinstance(schema, dict) and "default" in schema and not required:
        rest = {keyword: value for keyword, value in schema.items() if keyword != "default"}
        return f"{key}: {_type(rest)} = {_json(schema['default'])}"
    return f"{key}: {_type(schema)}{'' if required else ' (optional)'}"


def _type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "nothing" if schema is False else "any"
    rest = dict(schema)
    if "$ref" in rest:
        reference = unquote(rest.pop("$ref"))
        is_named = reference.rpartition("/")[0].removeprefix("#/") in _DEFINITIONS
        text = reference.rpartition("/")[2] if is_named else f"the same as {reference}"
    elif "enum" in rest or "const" in rest:
        choices = rest.pop("enum") if "enum" in rest else [rest.pop("const")]
        text = " | ".join(map(_json, choices))
        rest.pop("type", None)
    elif ("anyOf" in rest or "oneOf" in rest) and "properties" not in rest:
        text = " | ".join(map(_type, rest.pop("anyOf" if "anyOf" in rest else "oneOf")))
    else:
        kinds = rest.pop("type", "object" if "properties" in rest else "any")
        kinds = [kinds] if isinstance(kinds, str) else kinds
        text = " | ".join([_of_kind(kind, rest) for kind in kinds])
    more = _keywords(rest)
    return f"{text} ({more})" if more else text


def _of_kind(kind: str, rest: dict[str, Any]) -> str:
    """Takes out of `rest` the keywords that it shows."""
    if kind == "array" and "prefixItems" in rest:
        return f"[{', '.join(map(_type, rest.pop('prefixItems')))}]"
    if kind == "array" and not isinstance(rest.get("items"), list):
        return f"list[{_type(rest.pop('items', True))}]"
    if kind == "object" and "properties" in rest:
        required, members = rest.pop("required", ()), rest.pop("properties").items()
        return f"{{{', '.join(_field(key, member, key in required) for key, member in members)}}}"
    if kind == "object":
        return f"dict[string, {_type(rest.pop('additionalProperties', True))}]"
    return kind


def _keywords(schema: dict[str, Any]) -> str:
    return ", ".join(f"{k} {_json(v)}" for k, v in schema.items() if k not in _UNSHOWN)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
