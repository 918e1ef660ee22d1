"""A restore leaves only an object's data. An answer may bind it if it becomes the same object.

A `User` bound to a field of that type does. A `Reject` that comes back as an `Approve` does not.
"""

import hashlib
from collections.abc import Container, Iterator, Mapping, Set
from typing import Any

from pydantic import BaseModel

from lndl_compiler import Code, Result
from lndl_compiler.internal import Literal, Reference, as_fields, quote_all, walk

from .state import State
from .verdicts import Refused, errors_in


def digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def fingerprint(value: Any) -> str | None:
    """None if a model in it has state that its data leaves out."""
    for each in _within(value):
        if isinstance(each, BaseModel):
            fields = type(each).model_fields.values()
            if each.__pydantic_private__ or any(field.exclude for field in fields):
                return None
    return digest(value)


def changed_by_restore(
    state: State, result: Result[Any], redeclared: Container[str] = ()
) -> Refused | None:
    out = result.program.out_block
    lost = {name for name, kept in state.kept.items() if not (kept.is_exact or name in redeclared)}
    if not lost or out is None or result.calls:
        return None
    # Any other error is the model's to mend. Which member of a union it was, nobody knows.
    if any(found.code is not Code.AMBIGUOUS_VALUE for found in errors_in(result)):
        return None
    names = {node.name for node in walk(out) if isinstance(node, Reference)}
    quoted = (str(node.value) for node in walk(out) if isinstance(node, Literal))
    names.update(name for name in quoted if name in out.declared)  # `["a"]` can mean the alias
    named = sorted(lost & names)
    rebuilt = set(map(digest, _within(result.value))) if named else set()
    changed = [name for name in named if state.kept[name].fingerprint not in rebuilt]
    return no_longer_held(changed) if changed else None


def no_longer_held(names: list[str]) -> Refused:
    return Refused(
        "no-result",
        f"The result of {quote_all(names)} is no longer held, though the call ran. "
        "Write the value yourself.",
    )


def _within(value: Any) -> Iterator[Any]:
    """`value` and everything that it holds."""
    pending, seen = [value], {}
    while pending:
        if id(each := pending.pop()) not in seen:
            seen[id(each)] = each  # held, so that its id is not reused
            yield each
            parts = dict(each) if isinstance(each, BaseModel) else as_fields(each)
            if isinstance(parts, Mapping | list | tuple | Set):
                pending += parts.values() if isinstance(parts, Mapping) else parts
