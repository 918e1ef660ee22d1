"""Merges two schemas into one that requires both, as `allOf` does."""

from typing import Any

from jsonschema_rs import is_valid

from .keywords import ANNOTATIONS, Schema, choices_of

#: This key holds the constraints that could not be merged, such as a second pattern.
UNMERGED = "$unmerged"
#: This key holds the name of the definition that a schema was inlined from.
NAME = "$name"

_SIZES = ("Length", "Items", "Properties")
_TIGHTEST = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", *(f"min{size}" for size in _SIZES)), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", *(f"max{size}" for size in _SIZES)), min),
}
_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames")
_CONDITION = ("if", "then", "else")


def merged(first: Schema, second: Schema) -> Schema:
    """Merges two schemas that have no `$ref` or `allOf`. The annotations of `second` win."""
    whole, unmerged = first | second, [*first.get(UNMERGED, ()), *second.get(UNMERGED, ())]
    for keyword in (k for k in first if k in second and first[k] != second[k]):
        one, other = first[keyword], second[keyword]
        if keyword in _TIGHTEST:
            whole[keyword] = _TIGHTEST[keyword](one, other)
        elif keyword == "required":
            whole[keyword] = list(dict.fromkeys([*one, *other]))
        elif keyword in _ONE_SCHEMA and list not in (type(one), type(other)):
            whole[keyword] = _all_of(one, other)
        elif keyword == "patternProperties":
            whole[keyword] = one | other
        elif keyword not in {"type", "enum", "const", "properties", NAME, UNMERGED, *ANNOTATIONS}:
            unmerged += [] if keyword in _CONDITION else [{keyword: one}]
    if "if" in first and "if" in second:
        whole = {k: v for k, v in whole.items() if k in second or k not in _CONDITION}
        unmerged.append({keyword: first[keyword] for keyword in _CONDITION if keyword in first})
    if "properties" in whole:
        names = first.get("properties", {}) | second.get("properties", {})
        whole["properties"] = {n: _all_of(member_of(first, n), member_of(second, n)) for n in names}
    if (ours := choices_of(first)) is not None and (theirs := choices_of(second)) is not None:
        whole.pop("const", None)
        whole["enum"] = [each for each in ours if each in theirs]
    if "type" in first and "type" in second:
        kinds = _common_types(first["type"], second["type"])
        if not kinds:
            return {"enum": []}
        whole["type"] = kinds[0] if len(kinds) == 1 else kinds
    return whole | {UNMERGED: unmerged} if unmerged else whole


def member_of(schema: Schema, name: str) -> Any:
    """The combined schema that an object's schema applies to the property `name`."""
    patterns = schema.get("patternProperties", {}).items()
    asked = [each for pattern, each in patterns if is_valid({"pattern": pattern}, name)]
    if name in schema.get("properties", ()):
        asked.insert(0, schema["properties"][name])
    return _all_of(*asked) if asked else schema.get("additionalProperties", True)


def _all_of(*schemas: Any) -> Any:
    """Builds a flat `allOf` without duplicates, so that merging recursive schemas terminates."""
    parts: list[Any] = []
    for schema in schemas:
        is_list = isinstance(schema, dict) and schema.keys() == {"allOf"}
        listed = schema["allOf"] if is_list else [schema]
        parts += [part for part in listed if part is not True and part not in parts]
    return {"allOf": parts} if len(parts) > 1 else parts[0] if parts else True


def _common_types(first: Any, second: Any) -> list[str]:
    ours, theirs = ([each] if isinstance(each, str) else each for each in (first, second))
    kinds = [kind for kind in ours if kind in theirs]
    if not {"integer", "number"} & {*kinds} and all(
        {"integer", "number"} & {*side} for side in (ours, theirs)
    ):
        kinds.append("integer")
    return kinds
