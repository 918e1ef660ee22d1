"""Reads pydantic's core schemas into shapes, and makes changed copies of them."""

from collections.abc import Callable
from enum import Enum
from typing import Any

from pydantic_core import SchemaValidator, core_schema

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
    flattened,
    is_container,
)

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
_RUN_FIRST = ("function-before", "function-wrap")
_MAPPINGS = ("dict", "ordered-dict", "frozendict", "counter")


class ShapeReader:
    def __init__(self) -> None:
        self.definitions: dict[str, Any] = {}
        #: True if some field has only a nested `AliasPath`. pydantic must then accept field names.
        self.by_name: bool | None = None
        self.is_recursive = False
        self._references: dict[str, Union] = {}
        self._unions: list[tuple[Any, int, Option]] = []

    def members(self, union: Any) -> dict[Shape, int]:
        """Maps each container shape in a union to the index of the choice that holds it."""
        found: dict[Shape, int] = {}
        # Use `==`, not `is`: pydantic copies the union in `Sequence[A | B]`, and `read` sees only
        # one of the copies.
        for index, option in (each[1:] for each in self._unions if each[0] == union):
            flat = flattened(Union([option]))
            for member in flat.options if isinstance(flat, Union) else [Option(flat)]:
                if is_container(member.shape):
                    found.setdefault(member.shape, index)
        return found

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
            return Sequence(self.read(item := schema.get("items_schema")), item_schema=item)
        elif kind == "tuple":
            items = [self.read(item) for item in schema["items_schema"]]
            rest = schema.get("variadic_item_index")
            if rest is None:
                return Sequence(None, items)
            return Sequence(items[rest], items[:rest], schema["items_schema"][rest])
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
        if kind not in _RUN_FIRST:
            return shape
        options = [Option(shape), *([Option(Scalar(Kind.UNTOUCHED))] if _is_flat(shape) else ())]
        return Union(options, preprocessed=_is_users(schema))

    def _reference(self, name: str) -> Shape:
        if name not in self._references:
            self._references[name] = stand_in = Union([])
            stand_in.options.append(Option(self.read(self.definitions[name])))
        self.is_recursive |= not self._references[name].options  # empty while it is being read
        return self._references[name]

    def _union(self, schema: Any) -> Shape:
        if schema["type"] == "nullable":
            return Union([Option(self.read(schema["schema"]), schema["schema"])], Scalar(Kind.NULL))
        options: dict[Any, tuple[int, Option]] = {}
        for index, member in enumerate(choices_of(schema)):
            if (identity := member.get("ref") or id(member)) not in options:
                options[identity] = index, Option(self.read(member), member)
        self._unions += [(schema, index, option) for index, option in options.values()]
        has_chooser = callable(schema.get("discriminator"))
        return Union([option for _, option in options.values()], has_chooser=has_chooser)

    def _model(self, schema: Any) -> Model:
        owner = schema.get("cls") or schema.get("function")
        config = schema.get("config", {})
        written = (getattr(owner, "__name__", ""), config.get("title") or "")
        names = tuple(dict.fromkeys(name.partition("[")[0] for name in written if name))
        inner = schema.get("arguments_schema", schema)
        preprocessed = False
        while "schema" in inner:
            preprocessed |= inner["type"] in _RUN_FIRST and _is_users(inner)
            inner = inner["schema"]
        listed = inner.get("fields", inner.get("arguments_schema", ()))
        pairs = listed.items() if isinstance(listed, dict) else ((f["name"], f) for f in listed)
        fields = [self._field(name, f, config) for name, f in pairs if f.get("init") is not False]
        allows = "allow" in (inner.get("extra_behavior"), config.get("extra_fields_behavior"))
        extra = self.read(inner.get("extras_schema")) if allows else None
        is_class = schema["type"] != "typed-dict"
        return Model(names, fields, extra, is_class, preprocessed=preprocessed)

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


def choices_of(union: Any) -> list[Any]:
    choices = union["choices"]
    listed = choices.values() if isinstance(choices, dict) else choices
    return [choice[0] if isinstance(choice, tuple) else choice for choice in listed]


def _is_users(validator: Any) -> bool:
    """Whether the user wrote this validator. pydantic adds its own to URLs, deques and others."""
    module = getattr(validator["function"]["function"], "__module__", None) or ""
    return module.partition(".")[0] != "pydantic"


def _is_flat(shape: Shape) -> bool:
    if isinstance(shape, Union):
        return bool(shape.options) and all(isinstance(o.shape, Scalar) for o in shape.options)
    return isinstance(shape, Scalar)


def _choices(schema: Any) -> Scalar:
    members = schema.get("members") or schema["expected"]
    choices = tuple((m.value if isinstance(m, Enum) else m, m) for m in members if m is not None)
    kinds = Kind.NULL if None in members else Kind.NONE
    return Scalar(kinds | Kind.FORMATTED if "missing" in schema else kinds, choices)


#: These keys hold data or settings, which may look like a schema but must not be rewritten.
_NO_SCHEMA_INSIDE = ("default", "expected", "members", "metadata", "serialization", "config")


def rewritten(node: Any, change: Callable[[Any, Any], Any]) -> Any:
    """Copies `node`, replacing each schema with `change(original, copy)`, innermost first.

    A schema's `ref` moves to whatever takes its place.
    """
    if type(node) in (list, tuple):
        return type(node)(rewritten(each, change) for each in node)
    if type(node) is not dict:
        return node
    if not isinstance(node.get("type"), str):  # not a schema, but a dict of fields by name
        return {key: rewritten(member, change) for key, member in node.items()}
    copy = {k: v if k in _NO_SCHEMA_INSIDE else rewritten(v, change) for k, v in node.items()}
    reference = {"ref": copy.pop("ref")} if "ref" in copy else {}
    return change(node, copy) | reference


def schemas_in(schema: Any) -> list[Any]:
    found = []

    def note(node: Any, copy: Any) -> Any:
        found.append(node)
        return copy

    rewritten(schema, note)
    return found


def validator_of(schema: Any, definitions: list[Any] | None = None) -> SchemaValidator:
    whole = core_schema.definitions_schema(schema, definitions) if definitions else schema
    # By default pydantic reuses each model class's validator, ignoring our changes to its schema.
    options: dict[str, Any] = {"_use_prebuilt": False}
    return SchemaValidator(whole, **options)
