"""Targets that are JSON Schemas."""

from collections.abc import Iterator
from copy import deepcopy
from datetime import datetime, time
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from .shapes import (
    ANYTHING,
    Field,
    Kind,
    Mapping,
    Model,
    Option,
    Scalar,
    Sequence,
    Shape,
    Union,
    simplified,
)
from .target import Failure, Target

_KINDS = {
    "string": Kind.TEXT,
    "integer": Kind.INTEGER,
    "number": Kind.INTEGER | Kind.FLOAT,
    "boolean": Kind.BOOLEAN,
    "null": Kind.NULL,
}
_STRUCTURE = ("type", "properties", "items", "prefixItems", "additionalProperties")
_LONGEST_MESSAGE = 300

# A fixed set, so that what is valid doesn't depend on which optional packages are installed.
_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])
for _name, _type in (("date-time", datetime), ("time", time)):
    _FORMATS.checks(_name, ValueError)(
        lambda text, read=_type.fromisoformat: not isinstance(text, str) or bool(read(text))
    )


class SchemaTarget(Target):
    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema = schema = deepcopy(schema)
        # An empty registry: a `$ref` to another document is refused, never fetched.
        registry: Registry[Any] = Registry()
        try:
            kind = validator_for(schema, default=Draft202012Validator)
            kind.check_schema(schema)
            dialect = specification_with(schema.get("$schema", ""), default=DRAFT202012)
            resolver = registry.resolver_with_root(dialect.create_resource(schema))
            self.shape = simplified(_Reader().read(schema, resolver))
        except SchemaError as failure:
            raise ValueError(
                f"invalid JSON Schema at {failure.json_path}: {failure.message}"
            ) from None
        except Unresolvable as failure:
            raise ValueError(
                f"the JSON Schema refers to {failure.ref!r}, which is not in it"
            ) from None
        except (TypeError, AttributeError, RecursionError) as failure:
            raise ValueError(f"invalid JSON Schema: {failure}") from None
        self._validator = kind(schema, registry=registry, format_checker=_FORMATS)

    def json_schema(self, **options: Any) -> dict[str, Any]:
        return deepcopy(self._schema)

    def validate(self, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        validator = self._validator if schema is None else self._validator.evolve(schema=schema)
        try:
            return data, [f for error in validator.iter_errors(data) for f in _failures(error)]
        except (Unresolvable, ArithmeticError, TypeError, ValueError) as error:
            return None, [Failure((), f"The schema could not be applied: {error!r}")]


def _failures(error: ValidationError) -> Iterator[Failure]:
    path = tuple(error.absolute_path)
    if error.validator == "required":
        required: Any = error.validator_value
        instance: Any = error.instance
        yield from (Failure((*path, key), "", True) for key in required if key not in instance)
        return
    # Where only one alternative has the value's type, its complaints are the useful ones.
    branches: dict[Any, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    fitting = [
        errors
        for errors in branches.values()
        if not any(inner.validator == "type" and not inner.relative_path for inner in errors)
    ]
    if len(fitting) == 1:
        yield from (failure for inner in fitting[0] for failure in _failures(inner))
    else:
        message = error.message.replace(repr(error.instance), "It", 1)
        yield Failure(path, message[:_LONGEST_MESSAGE])


class _Reader:
    def __init__(self) -> None:
        self._references: dict[int, Union] = {}

    def read(self, schema: Any, resolver: Any, names: tuple[str, ...] = ()) -> Shape:
        if not isinstance(schema, dict):
            return ANYTHING
        if isinstance(schema.get("$id"), str):
            resolver = resolver.in_subresource(DRAFT202012.create_resource(schema))
        if "$ref" in schema and "properties" not in schema:
            return self._reference(schema["$ref"], resolver)
        if len(parts := schema.get("allOf", ())) == 1 and "properties" not in schema:
            return self.read({**schema, "allOf": ()} | _as_dict(parts[0]), resolver, names)
        schema = _merged(schema, resolver)
        if "enum" in schema or "const" in schema:
            return _choices(schema["enum"] if "enum" in schema else [schema["const"]])
        if members := schema.get("anyOf") or schema.get("oneOf"):
            shared = {key: schema[key] for key in _STRUCTURE if key in schema}
            if not shared or any(_has_structure(member) for member in members):
                whole = [{"allOf": [shared, m]} if "properties" in shared else m for m in members]
                return Union([Option(self.read(option, resolver), option) for option in whole])
        declared = schema.get("type") or _implied_type(schema)
        types = [declared] if isinstance(declared, str) else declared
        options = [Option(self._typed(name, schema, resolver, names), schema) for name in types]
        return Union(options) if options else ANYTHING

    def _reference(self, reference: str, resolver: Any) -> Shape:
        found = resolver.lookup(reference)
        if id(found.contents) not in self._references:
            self._references[id(found.contents)] = stand_in = Union([])
            names = (reference.rpartition("/")[2],) if "/" in reference else ()
            stand_in.options.append(Option(self.read(found.contents, found.resolver, names)))
        return self._references[id(found.contents)]

    def _typed(self, name: str, schema: Any, resolver: Any, names: tuple[str, ...]) -> Shape:
        if name == "array":
            prefix, rest = schema.get("prefixItems", ()), schema.get("items", True)
            if isinstance(rest, list):  # tuples, as drafts before 2020 wrote them
                prefix, rest = rest, schema.get("additionalItems", True)
            closed = rest is False or (prefix and schema.get("maxItems") == len(prefix))
            items = [self.read(item, resolver) for item in prefix]
            return Sequence(None if closed else self.read(rest, resolver), items)
        if name != "object":
            return Scalar(
                Kind.FORMATTED if name == "string" and "format" in schema else _KINDS[name]
            )
        extra = schema.get("additionalProperties")
        if patterns := schema.get("patternProperties"):
            extra = {"anyOf": [*patterns.values(), *([extra] if extra else [])]}
        if "properties" not in schema and extra is not False:
            return Mapping(Scalar(Kind.TEXT), self.read(extra, resolver))
        required = schema.get("required", ())
        properties = schema.get("properties", {})
        properties = properties | {key: True for key in required if key not in properties}
        fields = [
            Field(key, self.read(v, resolver), key in required) for key, v in properties.items()
        ]
        title = schema.get("title", "").partition("[")[0].replace(" ", "")
        allows = extra is not None and extra is not False
        names = tuple(dict.fromkeys(filter(None, (title, *names))))
        return Model(names, fields, self.read(extra, resolver) if allows else None)


def _as_dict(schema: Any) -> dict[str, Any]:
    return schema if isinstance(schema, dict) else {}


def _has_structure(schema: Any) -> bool:
    return any(key in _as_dict(schema) for key in (*_STRUCTURE, "$ref", "enum", "const"))


def _merged(schema: dict[str, Any], resolver: Any) -> dict[str, Any]:
    """`schema` with the parts that it inherits through `allOf` and `$ref` written in."""
    parts = list(schema.get("allOf", ()))
    if "$ref" in schema:
        parts.append(resolver.lookup(schema["$ref"]).contents)
    merged: dict[str, Any] = {}
    for part in [*(_merged(_as_dict(part), resolver) for part in parts), schema]:
        inherited = merged.get("properties", {})
        required = [*merged.get("required", ()), *part.get("required", ())]
        merged |= {**part, "required": required}
        if "properties" in part:
            merged["properties"] = inherited | {
                key: {"allOf": [inherited[key], value]} if key in inherited else value
                for key, value in part["properties"].items()
            }
    return merged


def _implied_type(schema: dict[str, Any]) -> list[str]:
    if any(key in schema for key in ("properties", "additionalProperties", "patternProperties")):
        return ["object"]
    return ["array"] if "items" in schema or "prefixItems" in schema else []


def _choices(values: list[Any]) -> Shape:
    if any(isinstance(value, dict | list) for value in values):
        return ANYTHING
    choices = tuple((value, value) for value in values if value is not None)
    return Scalar(Kind.NULL if None in values else Kind.NONE, choices)
