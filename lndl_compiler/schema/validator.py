"""Validates data with jsonschema-rs, and words each failure for the model that must mend it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import jsonschema_rs
from jsonschema_rs import ValidationError

from .document import Document
from .keywords import Schema
from .references import draft_of

Path = tuple[Any, ...]

#: The formats that are checked, in every draft.
FORMATS = {
    "date": "a date such as 2026-01-31",
    "time": "a time with its offset, such as 09:30:00Z or 09:30:00+01:00",
    "date-time": "a date-time with its offset, such as 2026-01-31T09:30:00Z",
    "email": "an email address",
    "ipv4": "an IPv4 address",
    "ipv6": "an IPv6 address",
    "uuid": "a UUID",
}
_FORMAT_CHECKS = {
    name: lambda _: True
    for name in jsonschema_rs.known_formats(jsonschema_rs.Draft202012)
    if name not in FORMATS
} | {"uuid": jsonschema_rs.validator_for({"format": "uuid"}, validate_formats=True).is_valid}
_LONGEST_MESSAGE = 300
# The library recurses without a limit, so deeper data could overflow the stack.
_MOST_LEVELS = 200
# It reads an integer that Python won't print, of more than 4,300 digits, as null.
_MOST_BITS = 14_280
_TOO_MANY_DIGITS = "It holds a number with too many digits"
_HARMLESS = frozenset({str, float, bool, type(None)})


class Violation(NamedTuple):
    path: Path
    message: str
    missing: bool = False


def check_schema(schema: Schema) -> None:
    draft = jsonschema_rs.validator_cls_for(draft_of(schema))
    # A `$schema` that the library doesn't know is read as the latest draft.
    if draft is jsonschema_rs.Draft202012Validator:
        schema = {key: value for key, value in schema.items() if key != "$schema"}
    try:
        jsonschema_rs.meta.validate(schema)
    except ValidationError as failure:
        place = ".".join(map(str, ["$", *failure.instance_path]))
        raise ValueError(f"invalid JSON Schema at {place}: {failure.message}") from None


class Validator:
    """For `schema`, which is the root of `document` or a part of it."""

    def __init__(self, document: Document, schema: Any) -> None:
        whole = {"allOf": [schema], "$defs": document.definitions}
        try:
            self._validator = jsonschema_rs.validator_cls_for(document.draft)(
                whole, formats=_FORMAT_CHECKS, validate_formats=True, mask="It", offline=True
            )
        except ValidationError as failure:
            reason = failure.message.replace("It", _shown(failure.instance), 1)
            raise ValueError(f"invalid JSON Schema: {reason}") from None

    def accepts(self, data: Any) -> bool:
        try:
            return not _past_limits(data) and self._validator.is_valid(data)
        except ValueError:  # something in it is not JSON
            return not self.violations(data)

    def violations(self, data: Any) -> list[Violation]:
        if reason := _past_limits(data):
            return [Violation((), reason)]
        with suppress(ValueError):  # something in it is not JSON
            return [] if self._validator.is_valid(data) else self._violations(data)
        try:
            return self._violations_around_objects(data)
        except ValueError:  # the library can't make an int of a Decimal of 5,000 digits
            return [Violation((), _TOO_MANY_DIGITS)]

    def _violations(self, data: Any) -> list[Violation]:
        errors = self._validator.iter_errors(data)
        return [found for error in errors for found in _worded(error, data)]

    def _violations_around_objects(self, data: Any) -> list[Violation]:
        """An object such as a pending call fits only where values of different types all would."""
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
    """Why the library can't be given `data`, if it can't."""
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
    """`objects` gathers the place and type of each value that `stand_in` replaced."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # a lone surrogate stays one character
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


def _worded(error: ValidationError, data: Any) -> Iterator[Violation]:
    path, kind = _path(error, data), error.kind
    details = kind.as_dict()
    if kind.name == "required":
        yield Violation((*path, details["property"]), "", True)
        return
    message = error.message
    if "context" in details and not all(branches := details["context"]):
        message = "It fits more than one of the allowed forms, and must fit only one"
    elif "context" in details:
        # Where only one alternative is for such a value, its complaints are the useful ones.
        fitting = [b for b in branches if not any(_is_wrong_type(e, error) for e in b)]
        tagged = [b for b in fitting if not any(_is_wrong_tag(e, error) for e in b)]
        if len(fitting := tagged or fitting) == 1:
            yield from (found for inner in fitting[0] for found in _worded(inner, data))
            return
        firsts = (next(_worded(branch[0], data)) for branch in fitting or branches)
        reasons = dict.fromkeys(_reason(first, len(path)) for first in firsts)
        message = f"It fits none of the allowed forms: {'; '.join(reasons)}"
    elif kind.name == "type":
        message = f"It is not of type {', '.join(map(repr, details['types']))}"
    elif kind.name == "enum":
        message = f"It is not one of {_shown(details['options'])}"
    elif kind.name == "format":
        message = f"It is not {FORMATS[details['format']]}"
    elif kind.name == "falseSchema":
        message = "No value is allowed here"
    elif kind.name == "propertyNames":
        inner = details["error"]
        message = inner.message.replace("It", f"The key {_shown(inner.instance)}", 1)
    yield Violation(path, message[:_LONGEST_MESSAGE])


def _path(error: ValidationError, data: Any) -> Path:
    """The library gives the key "1" as the number 1."""
    path = []
    for step in error.instance_path:
        path.append(str(step) if isinstance(data, dict) else step)
        data = data.get(path[-1]) if isinstance(data, dict) else data and data[step]
    return tuple(path)


def _is_wrong_type(inner: ValidationError, outer: ValidationError) -> bool:
    return inner.kind.name == "type" and inner.instance_path == outer.instance_path


def _is_wrong_tag(inner: ValidationError, outer: ValidationError) -> bool:
    """`{kind: "dog"}` is not meant for the member whose `kind` is "cat"."""
    return inner.kind.name == "const" and len(inner.instance_path) == len(outer.instance_path) + 1


def _reason(violation: Violation, depth: int) -> str:
    below = ".".join(map(str, violation.path[depth:]))
    if violation.missing:
        return f"`{below}` is missing"
    return violation.message.replace("It", f"`{below}`" if below else "it", 1)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
