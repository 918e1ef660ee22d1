"""Targets that are Python types, read through pydantic's core schema."""

import sys
from enum import Enum
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import SchemaValidator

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
from .typed_dicts import portable

_KINDS = {
    "str": Kind.TEXT,
    "bytes": Kind.TEXT,
    "json": Kind.TEXT,
    "int": Kind.INTEGER,
    "float": Kind.FLOAT,
    "decimal": Kind.DECIMAL,
    "bool": Kind.BOOLEAN,
    "none": Kind.NULL,
    "date": Kind.DATE,
    "time": Kind.DATE,
    "datetime": Kind.DATETIME,
    "timedelta": Kind.FORMATTED | Kind.FLOAT,
    "missing-sentinel": Kind.NONE,
    **dict.fromkeys(("url", "multi-host-url", "uuid", "complex", "fraction"), Kind.FORMATTED),
}
_SEQUENCES = ("list", "set", "frozenset", "deque", "generator")
_MAPPINGS = ("dict", "ordered-dict", "frozendict", "counter")
# What a validator raises on data that it didn't foresee, such as `5.strip()` or `RATES["XYZ"]`.
_CAUSED_BY_DATA = (TypeError, AttributeError, LookupError, ArithmeticError, RecursionError)


class PythonTarget(Target):
    def __init__(self, annotation: Any) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(
                portable(annotation) if sys.version_info < (3, 12) else annotation
            )
            self._adapter.rebuild(raise_errors=True)
        except (PydanticUserError, NameError, SyntaxError) as failure:
            reason = str(failure).partition("\n")[0]
            raise TypeError(f"{annotation!r} can't be a target: {reason}") from failure
        self._reader = _Reader()
        self.shape = simplified(self._reader.read(self._adapter.core_schema))
        self.is_wrapper = getattr(annotation, "__pydantic_root_model__", False)
        self._validators: dict[int, SchemaValidator] = {}

    def json_schema(self, **options: Any) -> dict[str, Any]:
        return self._adapter.json_schema(**options)

    def validate(self, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        return self.validate_in(None, data, schema)

    def validate_in(self, context: Any, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        validator = self._adapter.validator if schema is None else self._validator(schema)
        try:
            # Never strict: a reply has only text to write a date or a set with.
            by_name = self._reader.by_name
            return validator.validate_python(
                data, strict=False, by_name=by_name, context=context
            ), []
        except ValidationError as error:
            details = error.errors(include_url=False, include_context=False, include_input=False)
            return None, [Failure(d["loc"], d["msg"], d["type"] == "missing") for d in details]
        except Exception as error:  # the target's own validators can raise anything
            cause = None if isinstance(error, _CAUSED_BY_DATA) else error
            return None, [Failure((), f"The target's validator raised {error!r}", False, cause)]

    def _validator(self, schema: Any) -> SchemaValidator:
        if id(schema) not in self._validators:
            definitions = list(self._reader.definitions.values())
            whole: Any = {"type": "definitions", "schema": schema, "definitions": definitions}
            self._validators[id(schema)] = SchemaValidator(whole)
        return self._validators[id(schema)]


class _Reader:
    def __init__(self) -> None:
        self.definitions: dict[str, Any] = {}
        #: Some field's only alias is a path, so it has to be given by name.
        self.by_name: bool | None = None
        self._references: dict[str, Union] = {}

    def read(self, schema: Any) -> Shape:
        kind = schema["type"] if schema else "any"
        if kind == "definitions":
            self.definitions |= {each["ref"]: each for each in schema["definitions"]}
        elif kind == "definition-ref":
            return self._reference(schema["schema_ref"])
        elif kind in _KINDS:
            return Scalar(_KINDS[kind])
        elif kind in ("literal", "enum"):
            return _choices(schema)
        elif kind in _SEQUENCES:
            return Sequence(self.read(schema.get("items_schema")))
        elif kind == "tuple":
            items = [self.read(item) for item in schema["items_schema"]]
            rest = schema.get("variadic_item_index")
            return Sequence(None, items) if rest is None else Sequence(items[rest], items[:rest])
        elif kind in _MAPPINGS:
            return Mapping(
                *(self.read(schema.get(f"{part}_schema")) for part in ("keys", "values"))
            )
        elif kind in ("nullable", "union", "tagged-union"):
            return self._union(schema)
        elif kind in ("dataclass", "typed-dict", "named-tuple", "call") or (
            kind == "model" and not schema.get("root_model")
        ):
            return self._model(schema)
        return self._wrapped(kind, schema)

    def _wrapped(self, kind: str, schema: Any) -> Shape:
        if kind == "any":
            return ANYTHING
        if kind == "chain":
            return self.read(schema["steps"][0])
        inner = schema.get("schema") or schema.get("lax_schema") or schema.get("json_schema")
        shape = self.read(inner)
        if kind in ("function-before", "function-wrap"):
            return (
                Union([Option(shape), Option(Scalar(Kind.UNTOUCHED))]) if _is_flat(shape) else shape
            )
        return shape

    def _reference(self, name: str) -> Shape:
        if name not in self._references:
            self._references[name] = stand_in = Union([])
            stand_in.options.append(Option(self.read(self.definitions[name])))
        return self._references[name]

    def _union(self, schema: Any) -> Shape:
        if schema["type"] == "nullable":
            return Union([Option(self.read(schema["schema"]), schema["schema"])], Scalar(Kind.NULL))
        choices = schema["choices"]
        listed = choices.values() if isinstance(choices, dict) else choices
        members = [choice[0] if isinstance(choice, tuple) else choice for choice in listed]
        unique = {member.get("ref") or id(member): member for member in members}
        return Union([Option(self.read(member), member) for member in unique.values()])

    def _model(self, schema: Any) -> Model:
        owner = schema.get("cls") or schema.get("function")
        config = schema.get("config", {})
        written = (getattr(owner, "__name__", ""), config.get("title") or "")
        names = tuple(dict.fromkeys(name.partition("[")[0] for name in written if name))
        inner = schema.get("arguments_schema", schema)
        while "schema" in inner:
            inner = inner["schema"]
        listed = inner.get("fields", inner.get("arguments_schema", ()))
        pairs = listed.items() if isinstance(listed, dict) else ((f["name"], f) for f in listed)
        fields = [self._field(name, f, config) for name, f in pairs if f.get("init") is not False]
        allows = "allow" in (inner.get("extra_behavior"), config.get("extra_fields_behavior"))
        extra = self.read(inner.get("extras_schema")) if allows else None
        return Model(names, fields, extra, is_class=schema["type"] != "typed-dict")

    def _field(self, name: str, field: Any, config: Any) -> Field:
        alias = field.get("validation_alias") or []
        paths = [[alias]] if isinstance(alias, str) else alias
        paths = [paths] if paths and not isinstance(paths[0], list) else paths
        aliases = [path[0] for path in paths if len(path) == 1]
        if paths and not aliases:
            self.by_name = True
        key = aliases[0] if aliases and config.get("validate_by_alias", True) else name
        required = field["schema"]["type"] != "default" and field.get("required", True)
        unset = field["schema"].get("default", ...) is None
        return Field(key, self.read(field["schema"]), required, (name, *aliases), unset)


def _is_flat(shape: Shape) -> bool:
    if isinstance(shape, Union):
        return bool(shape.options) and all(isinstance(o.shape, Scalar) for o in shape.options)
    return isinstance(shape, Scalar)


def _choices(schema: Any) -> Scalar:
    members = schema.get("members") or schema["expected"]
    choices = tuple((m.value if isinstance(m, Enum) else m, m) for m in members if m is not None)
    kinds = Kind.NULL if None in members else Kind.NONE
    return Scalar(kinds | Kind.FORMATTED if "missing" in schema else kinds, choices)
