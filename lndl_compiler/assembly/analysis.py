"""Picks the reader for a target."""

from functools import lru_cache
from typing import Any

from .python_target import PythonTarget
from .target import Target

_NO_TARGET = Target()


def analyse(target: Any) -> Target:
    if target is None:
        return _NO_TARGET
    if isinstance(target, dict):
        from .schema_target import SchemaTarget  # jsonschema is slow to import

        return SchemaTarget(target)
    # Only classes are remembered: `int | str` equals `str | int`, and some types can't be hashed.
    return _analyse_class(target) if isinstance(target, type) else PythonTarget(target)


@lru_cache(maxsize=256)
def _analyse_class(target: type) -> Target:
    return PythonTarget(target)
