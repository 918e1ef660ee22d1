"""Validates data with jsonschema-rs."""

from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import jsonschema_rs
from jsonschema_rs import ValidationError

from .document import Document, identity
from .keywords import Schema
from .references import LATEST_VALIDATOR, validator_class_of
from .shallow_errors import folded
from .violations import FORMATS, Path, Violation, shown, worded

_FORMAT_CHECKS = {
    name: lambda _: True
    for name in jsonschema_rs.known_formats(jsonschema_rs.Draft202012)
    if name not in FORMATS
} | {"uuid": jsonschema_rs.validator_for({"format": "uuid"}, validate_formats=True).is_valid}
# The library recurses without a limit, so deeper data could overflow the stack.
_MOST_LEVELS = 200
# jsonschema_rs reads an integer of over 4,300 digits (about this many bits) as null.
_MOST_BITS = 14_280
_TOO_MANY_DIGITS = "It holds a number with too many digits"
_HARMLESS = frozenset({str, float, bool, type(None)})


def check_schema(schema: Schema) -> None:
    if validator_class_of(schema) is LATEST_VALIDATOR:
        # Drop `$schema`, which may name a version that jsonschema-rs doesn't know.
        schema = {key: value for key, value in schema.items() if key != "$schema"}
    try:
        jsonschema_rs.meta.validate(schema)
    except ValidationError as failure:
        place = ".".join(map(str, ["$", *failure.instance_path]))
        raise ValueError(f"invalid JSON Schema at {place}: {failure.message}") from None


class Validator:
    """Validates data against `schema`, which is the root of `document` or a part of it.

    The document resolves each reference once, but a dynamic one depends on the path taken to it.
    So the original schema, `as_given`, decides whether data is valid, if the library can load it.
    """

    def __init__(self, document: Document, schema: Any, as_given: Schema | None = None) -> None:
        self._document = document
        self._whole = {"allOf": [schema], "$defs": document.definitions}
        self._validator = self._built(self._whole)
        self._judge = self._validator
        with suppress(ValueError, jsonschema_rs.ReferencingError):
            self._judge = self._built(as_given) if as_given else self._judge
        self._members: dict[str, Validator] = {}

    def _built(self, schema: Schema) -> Any:
        try:
            return self._document.validator_class(
                schema, formats=_FORMAT_CHECKS, validate_formats=True, mask="It", offline=True
            )
        except ValidationError as failure:
            reason = failure.message.replace("It", shown(failure.instance), 1)
            raise ValueError(f"invalid JSON Schema: {reason}") from None

    @cached_property
    def _lister(self) -> Any:
        return self._built(folded(self._whole)) if self._document.recursive else self._validator

    def accepts(self, data: Any) -> bool:
        try:
            return not _past_limits(data) and self._judge.is_valid(data)
        except ValueError:  # something in it is not JSON
            return not self.violations(data)

    def violations(self, data: Any) -> list[Violation]:
        if reason := _past_limits(data):
            return [Violation((), reason)]
        with suppress(ValueError):  # raised if `data` holds a non-JSON object
            return self._violations(data)
        try:
            return self._violations_around_objects(data)
        except ValueError:  # jsonschema-rs can't convert a huge Decimal, say 5,000 digits, to int
            return [Violation((), _TOO_MANY_DIGITS)]

    def _violations(self, data: Any) -> list[Violation]:
        known: dict[tuple[str, int], list[Violation]] = {}

        def listed(validator: Validator, value: Any) -> list[Violation]:
            errors = validator._lister.iter_errors(value)
            return [found for error in errors for found in worded(error, value, look_into)]

        def look_into(member: Schema, value: Any) -> list[Violation]:
            if (key := identity(member)) not in self._members:
                self._members[key] = Validator(self._document, member)
            if (key, id(value)) not in known:
                known[key, id(value)] = listed(self._members[key], value)
            return known[key, id(value)]

        if self._judge.is_valid(data):
            return []
        if not self._validator.is_valid(data):
            return listed(self, data)
        return [Violation(tuple(e.instance_path), e.message) for e in self._judge.iter_errors(data)]

    def _violations_around_objects(self, data: Any) -> list[Violation]:
        """Validates data that holds non-JSON objects, which pass only where any type is allowed."""
        found: dict[Violation, None] = {}
        for stand_in in (None, False, ""):
            objects: dict[Path, str] = {}
            for each in self._violations(_as_json(data, stand_in, (), objects)):
                kind = objects.get(each.path)
                message = f"It is a Python {kind}, which JSON can't hold"
                found[Violation(each.path, message) if kind else each] = None
            if not objects:
                break
        return list(found)


def _past_limits(data: Any) -> str | None:
    """Returns a message if `data` is too deep or has too large an integer for jsonschema-rs."""
    level = [data]
    for _ in range(_MOST_LEVELS):
        containers = {}
        for each in [value for value in level if type(value) not in _HARMLESS]:
            if isinstance(each, int):
                if each.bit_length() > _MOST_BITS:
                    return _TOO_MANY_DIGITS
            elif isinstance(each, (dict, list, tuple)):
                containers[id(each)] = each
        if not containers:
            return None
        level = []
        for each in containers.values():
            level += each.values() if isinstance(each, dict) else each
    return f"It holds itself, or is nested more than {_MOST_LEVELS} levels deep"


def _as_json(value: Any, stand_in: Any, path: Path, objects: dict[Path, str]) -> Any:
    """Replaces each non-JSON value with `stand_in`, and records its path and type in `objects`."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # a lone surrogate becomes one "?"
    if isinstance(value, dict):
        keyed = ((str(key).encode(errors="replace").decode(), v) for key, v in value.items())
        return {key: _as_json(member, stand_in, (*path, key), objects) for key, member in keyed}
    if isinstance(value, list | tuple):
        return [_as_json(each, stand_in, (*path, i), objects) for i, each in enumerate(value)]
    if value is None or isinstance(value, bool):
        return value
    if number := next((kind for kind in (int, float, Decimal) if isinstance(value, kind)), None):
        return number(value)
    objects[path] = type(value).__name__
    return stand_in
