"""Finds the invalid values that pydantic silently drops or defaults, as under `OnErrorOmit`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pydantic_core import ValidationError, core_schema

from .target import Failure

_LET_GO: ContextVar[list[tuple[Any, str]]] = ContextVar("let_go")


def is_lenient(schema: Any) -> bool:
    return schema.get("on_error", "raise") in ("omit", "default")


def watched(schema: Any) -> Any:
    """Returns a copy of a lenient schema that records each value that fails validation."""
    return schema | {"schema": core_schema.no_info_wrap_validator_function(_note, schema["schema"])}


def _note(data: Any, validate: Any) -> Any:
    try:
        return validate(data)
    except ValidationError as error:
        first = error.errors(include_url=False, include_context=False, include_input=False)[0]
        reason = ": ".join([*map(str, first["loc"][-1:]), first["msg"]])
        _LET_GO.get([]).append((data, reason))
        raise


@contextmanager
def excused_in(data: Any) -> Iterator[list[Failure]]:
    """Yields a list. On exit, it holds a `Failure` for each value that pydantic dropped."""
    failures: list[Failure] = []
    token = _LET_GO.set(let_go := list[tuple[Any, str]]())
    try:
        yield failures
    finally:
        _LET_GO.reset(token)
    paths = dict(_places(data, ())) if let_go else {}
    # If a validator copied the value, its id is not in `paths`, so the failure gets an empty path.
    failures += [Failure(paths.get(id(each), ()), why, is_excused=True) for each, why in let_go]


def _places(data: Any, path: tuple[Any, ...]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    yield id(data), path
    if type(data) in (dict, list) and len(path) < 40:
        for step, member in data.items() if type(data) is dict else enumerate(data):
            yield from _places(member, (*path, step))
