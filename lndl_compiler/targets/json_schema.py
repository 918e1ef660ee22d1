"""Targets that are JSON Schemas."""

import json
from collections.abc import Iterator
from typing import Any

from ..schema.dialects import normalized
from ..schema.document import Document, identity
from ..schema.keywords import Schema, choices_of, is_object, items_of, type_of
from ..schema.merging import NAME, UNMERGED, member_of
from ..schema.validator import Validator, check_schema
from ..schema.violations import FORMATS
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
_MEMBERS = ("properties", "additionalProperties", "patternProperties")
_DEPENDENCIES = ("dependencies", "dependentSchemas", "dependentRequired")


class SchemaTarget(Target):
    def __init__(self, schema: Schema) -> None:
        schema = normalized(schema)
        check_schema(schema)
        self._text = json.dumps(schema)
        try:
            self._document = document = Document(schema)
            self._validator = Validator(document, document.root, schema)
            self.shape = _Reader(document).shape()
        except RecursionError:
            raise ValueError("invalid JSON Schema: it is nested too deeply") from None
        self._members: dict[int, Validator] = {}

    def json_schema(self, **options: Any) -> Schema:
        return dict(json.loads(self._text))

    def validate(self, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        validator = self._validator if schema is None else self._member(schema)
        return data, [Failure(*violation) for violation in validator.violations(data)]

    def accepts(self, data: Any) -> bool:
        return self._validator.accepts(data)

    def _member(self, schema: Any) -> Validator:
        if id(schema) not in self._members:
            self._members[id(schema)] = Validator(self._document, schema)
        return self._members[id(schema)]


class _Reader:
    """Converts a schema to shapes. It uses a queue, since `$ref`s can form loops or long chains."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._stand_ins: dict[str, Union] = {}
        self._options: dict[tuple[str, ...], Option] = {}
        self._pending: list[tuple[Any, Union]] = []

    def shape(self) -> Shape:
        root = self._read(self._document.root)
        for schema, stand_in in self._pending:  # `_read` appends to this queue
            stand_in.options += map(self._option, _grouped(self._document.forms(schema)))
        return simplified(root)

    def _read(self, schema: Any) -> Shape:
        if (key := identity(schema)) not in self._stand_ins:
            self._stand_ins[key] = Union([])
            self._pending.append((schema, self._stand_ins[key]))
        return self._stand_ins[key]

    def _option(self, forms: list[Schema]) -> Option:
        if (key := tuple(map(identity, forms))) not in self._options:
            self._options[key] = Option(self._shape(forms), {"anyOf": forms})
        return self._options[key]

    def _shape(self, forms: list[Schema]) -> Shape:
        form, kind = forms[0], type_of(forms[0])
        choices = choices_of(form)
        if choices is not None and not any(isinstance(each, dict | list) for each in choices):
            listed = tuple((each, each) for each in choices if each is not None)
            return Scalar(Kind.NULL if None in choices else Kind.NONE, listed)
        if kind is None or choices is not None:
            return ANYTHING
        if kind == "object":
            return self._object(forms)
        if kind == "array":
            prefix, rest = items_of(form)
            closed = rest is False or (prefix and form.get("maxItems") == len(prefix))
            item, alone = (None, None) if closed else (self._read(rest), {"allOf": [rest]})
            return Sequence(item, list(map(self._read, prefix)), alone)
        is_formatted = kind == "string" and form.get("format") in FORMATS
        return Scalar(Kind.FORMATTED if is_formatted else _KINDS[kind])

    def _object(self, forms: list[Schema]) -> Shape:
        form = forms[0]
        extra = form.get("additionalProperties", form.get("unevaluatedProperties"))
        if patterns := form.get("patternProperties"):
            others = [] if extra in (None, False) else [extra]
            extra = {"anyOf": [*patterns.values(), *others]}
        if "properties" not in form and extra is not False:
            return Mapping(Scalar(Kind.TEXT), ANYTHING if extra is None else self._read(extra))
        allows = extra not in (None, False)
        properties = {key: member_of(form, key) for key in form.get("properties", ())}
        for key in (key for each in forms for key in self._mentioned(each, set())):
            properties.setdefault(key, extra if allows else True)
        fields = [
            Field(key, self._read(member), all(key in each.get("required", ()) for each in forms))
            for key, member in properties.items()
        ]
        title = form.get("title", "").partition("[")[0].replace(" ", "")
        name = None if form.get(NAME) == self._document.root_name else form.get(NAME)
        names = tuple(dict.fromkeys(filter(None, (title, name))))
        return Model(names, fields, self._read(extra) if allows else None)

    def _mentioned(self, form: Schema, seen: set[str]) -> Iterator[str]:
        """Yields every key that the schema names, even conditionally, so none counts as a typo."""
        yield from (*form.get("properties", ()), *form.get("required", ()))
        parts = [form[keyword] for keyword in ("if", "then", "else") if keyword in form]
        parts += [*form.get(UNMERGED, ()), *form.get("anyOf", ()), *form.get("oneOf", ())]
        for keyword in _DEPENDENCIES:
            for key, needed in form.get(keyword, {}).items():
                yield key
                parts.append({"required": needed} if isinstance(needed, list) else needed)
        for part in parts:
            if (key := identity(part)) not in seen:
                seen.add(key)
                yield from self._mentioned(self._document.inlined(part), seen)


def _grouped(forms: list[Schema]) -> list[list[Schema]]:
    """Groups alternatives with the same properties, as in `anyOf: [{required: [a]}, …]`."""
    groups: dict[str, list[Schema]] = {}
    for form in forms:
        telling = [form.get(keyword) for keyword in ("title", NAME, *_MEMBERS)]
        groups.setdefault(identity(telling if is_object(form) else form), []).append(form)
    return list(groups.values())
