"""Rewrites jsonschema-rs's errors as messages for the model that must fix them."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from jsonschema_rs import ValidationError

from .keywords import Schema
from .shallow_errors import unfolded

Path = tuple[Any, ...]

#: The formats that are checked in every JSON Schema version, each with its wording in an error.
FORMATS = {
    "date": "a date such as 2026-01-31",
    "time": "a time with its offset, such as 09:30:00Z or 09:30:00+01:00",
    "date-time": "a date-time with its offset, such as 2026-01-31T09:30:00Z",
    "email": "an email address",
    "ipv4": "an IPv4 address",
    "ipv6": "an IPv6 address",
    "uuid": "a UUID",
}
_LONGEST_MESSAGE = 300


class Violation(NamedTuple):
    path: Path
    message: str
    missing: bool = False


def worded(
    error: ValidationError, data: Any, look_into: Callable[[Schema, Any], list[Violation]]
) -> Iterator[Violation]:
    """Yields an error's violations. `look_into` validates a subschema `folded` put in `not`."""
    (path, value), kind = _place(error, data), error.kind
    details = kind.as_dict()
    if kind.name == "required":
        yield Violation((*path, details["property"]), "", True)
        return
    if kind.name == "not" and (member := unfolded(details["schema"])):
        yield from (each._replace(path=(*path, *each.path)) for each in look_into(member, value))
        return
    message = error.message
    if "context" in details and not all(branches := details["context"]):
        message = "It fits more than one of the allowed forms, and must fit only one"
    elif "context" in details:
        # If only one alternative has the value's type and discriminator, report just its errors.
        fitting = [b for b in branches if not any(_is_wrong_type(e, error) for e in b)]
        tagged = [b for b in fitting if not any(_is_wrong_tag(e, error) for e in b)]
        if len(fitting := tagged or fitting) == 1:
            yield from (found for inner in fitting[0] for found in worded(inner, data, look_into))
            return
        firsts = (next(worded(branch[0], data, look_into)) for branch in fitting or branches)
        reasons = dict.fromkeys(_reason(first, len(path)) for first in firsts)
        message = f"It fits none of the allowed forms: {'; '.join(reasons)}"
    elif kind.name == "type":
        message = f"It is not of type {', '.join(map(repr, details['types']))}"
    elif kind.name == "enum":
        message = f"It is not one of {shown(details['options'])}"
    elif kind.name == "format":
        message = f"It is not {FORMATS[details['format']]}"
    elif kind.name == "falseSchema":
        message = "No value is allowed here"
    elif kind.name == "propertyNames":
        inner = details["error"]
        message = inner.message.replace("It", f"The key {shown(inner.instance)}", 1)
    yield Violation(path, message[:_LONGEST_MESSAGE])


def _place(error: ValidationError, data: Any) -> tuple[Path, Any]:
    """The error's path and the value there. The library gives the key "1" as the number 1."""
    path = []
    for step in error.instance_path:
        path.append(str(step) if isinstance(data, dict) else step)
        data = data.get(path[-1]) if isinstance(data, dict) else data and data[step]
    return tuple(path), data


def _is_wrong_type(inner: ValidationError, outer: ValidationError) -> bool:
    return inner.kind.name == "type" and inner.instance_path == outer.instance_path


def _is_wrong_tag(inner: ValidationError, outer: ValidationError) -> bool:
    """Whether `inner` is a wrong discriminator, such as `kind: "dog"` where "cat" is required."""
    return inner.kind.name == "const" and len(inner.instance_path) == len(outer.instance_path) + 1


def _reason(violation: Violation, depth: int) -> str:
    below = ".".join(map(str, violation.path[depth:]))
    if violation.missing:
        return f"`{below}` is missing"
    return violation.message.replace("It", f"`{below}`" if below else "it", 1)


def shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
