"""`dumps` writes a value as a reply, and compiles it to check that the value comes back."""

import dataclasses
import operator
from collections.abc import Mapping
from functools import reduce
from types import GenericAlias
from typing import Any

from pydantic import BaseModel

from ..assembly.actions import ActionCall
from ..compiler import Compiler, passes_of
from ..diagnostics import Severity, printable
from ..result import Result
from ..targets.shapes import ANYTHING, Sequence, reachable
from ..targets.target import Target
from . import parts
from .compact_form import CallingRound, CompactForm
from .spelling import fenced, jsonable
from .tag_form import TagForm


def dumps(value: Any, target: Any = None, *, compact: bool = False, context: Any = None) -> str:
    """Write a model instance or plain data as a fenced reply that `loads` reads back.

    `target` gives the types where `value` doesn't carry them, as for a `TypedDict` or JSON Schema.
    A value that doesn't fit it, or that would not read back the same, is a `ValueError`. `context`
    is passed to pydantic's validators. A list of `ActionCall`s is written as `<lact>` tags.

    >>> print(dumps({"city": "Lyon", "days": 3}))
    ```lndl
    <lvar city>Lyon</lvar>
    OUT{city: [city], days: 3}
    ```
    >>> print(dumps({"city": "Lyon", "days": 3}, compact=True))
    ```lndl
    OUT{city:"Lyon",days:3}
    ```
    """
    if target is None and isinstance(value, list | tuple) and value:
        if all(isinstance(call, ActionCall) for call in value):
            return _calling_round(list(value), compact)
    target = _implied_target(value) if target is None else target
    return Writer(target, compact=compact).write(value, context)


class Writer:
    """`dumps` for many values of one target, which it analyses once."""

    def __init__(self, target: Any, *, compact: bool = False) -> None:
        self._compiler: Compiler[Any] = Compiler(target)
        self._target = passes_of(self._compiler).target
        self._form = CompactForm if compact else TagForm
        self._untyped = isinstance(target, dict) or ANYTHING in reachable(self._target.shape)

    def write(self, value: Any, context: Any = None) -> str:
        # A tag or a table may read back as another value. Plain literals are the fallback.
        for literals_only in (False, True):
            reply = _reply(self._form(self._target, literals_only).block(value))
            result = self._compiler.compile(reply, context=context)
            if result.ok and self._is_given_back(value, result, context):
                return reply
        self._validated(value, context)
        raise _not_read_back("the value", result)

    def _is_given_back(self, value: Any, result: Result[Any], context: Any) -> bool:
        if same(value, result.value, self._untyped) or same(value, result.data, False):
            return True
        # `value` may be plain data, such as "2026-01-31" for a date, so validate it and compare.
        return same(self._validated(value, context), result.value, self._untyped)

    def _validated(self, value: Any, context: Any) -> Any:
        checked, failures = self._target.validate_in(context, value)
        if not failures:
            return checked
        first = failures[0]
        place = f" at {printable('.'.join(map(str, first.path)))}" if first.path else ""
        reason = "it is missing" if first.missing else printable(first.message)
        raise ValueError(
            f"the value doesn't fit its target{place}: {reason}"
        ) from first.host_failure


def _implied_target(value: Any) -> Any:
    """Infers a target from `value`: its type, `list[Cat | Dog]` for instances, None for a dict."""
    if isinstance(value, Mapping):
        return None
    if not isinstance(value, parts.LISTS):
        return type(value)
    if value and all(map(parts.is_instance, value)):
        return GenericAlias(list, reduce(operator.or_, dict.fromkeys(map(type, value))))
    return list


def _calling_round(calls: list[ActionCall], compact: bool) -> str:
    given = [(call.function, call.arguments) for call in calls]
    for literals_only in (False, True) if compact else (True,):
        reply = _reply(CallingRound(calls, literals_only).written())
        result = Compiler().compile(reply)
        read = [(call.function, call.arguments) for call in result.calls]
        # The compact form turns tuples into lists, so accept it only if it reads back equal.
        is_same = same(given, read, True) if literals_only else given == read
        if is_same:
            return reply
    raise _not_read_back("the calls", result)


def _reply(block: str) -> str:
    block.encode()  # raises for a lone surrogate, which no reply can carry
    return fenced(block)


def _not_read_back(what: str, result: Result[Any]) -> ValueError:
    errors = [found.message for found in result.diagnostics if found.severity is Severity.ERROR]
    return ValueError(
        f"{what} would not read back the same" + "".join(f": {e}" for e in errors[:1])
    )


def same(given: Any, read: Any, untyped: bool) -> bool:
    """Whether `read` equals `given`. With `untyped`, a date may have been read back as text."""
    if type(given) is type(read) and parts.is_instance(given):
        names = _settable(given) | _settable(read)
        return all(same(_field(given, name), _field(read, name), untyped) for name in names)
    if isinstance(given, Mapping) and isinstance(read, Mapping) and given.keys() == read.keys():
        return all(same(member, read[key], untyped) for key, member in given.items())
    if isinstance(given, list | tuple) and isinstance(read, list | tuple):
        pairs = zip(given, read, strict=False)
        return len(given) == len(read) and all(same(*pair, untyped) for pair in pairs)
    if given == read:
        return isinstance(given, bool) == isinstance(read, bool)
    return untyped and _same_as_json(parts.unwrapped(given), read)


def _settable(instance: Any) -> set[str]:
    """The fields to compare: those a caller sets. A default, such as a new UUID, may vary."""
    if isinstance(instance, BaseModel):
        return instance.model_fields_set
    return {field.name for field in dataclasses.fields(instance) if field.init}


def _field(instance: Any, name: str) -> Any:
    extra = getattr(instance, "model_extra", None) or {}
    return extra[name] if name in extra else getattr(instance, name, None)


def _same_as_json(given: Any, read: Any) -> bool:
    shape = parts.container(Target(), ANYTHING, given, 0)
    if shape is None:
        return bool(jsonable(given) == read)
    if isinstance(shape, Sequence):
        items = [item for _, item in parts.items(shape, given)]
        return isinstance(read, list) and same(items, read, True)
    plain = {entry.key: entry.value for entry in parts.entries(shape, given)}
    return isinstance(read, dict) and plain.keys() == read.keys() and same(plain, read, True)
