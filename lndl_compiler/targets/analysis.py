"""Builds the `Target` for a type or JSON Schema. Its slow imports are deferred until first use."""

import json
from functools import lru_cache
from typing import Any

from ..schema.dialects import schema_text
from .target import Target

_NO_TARGET = Target()


def analyse(target: Any) -> Target:
    if target is None:
        return _NO_TARGET
    if isinstance(target, dict):
        # The cache key is the schema's text, so a dict that has since changed is analysed again.
        return _analyse_schema(schema_text(target))
    # Cache only classes: `int | str` and `str | int` would share a key, and some types don't hash.
    return (_analyse_type if isinstance(target, type) else _analyse_type.__wrapped__)(target)


@lru_cache(maxsize=256)
def _analyse_type(target: Any) -> Target:
    from .python_types import PythonTarget

    return PythonTarget(target)


@lru_cache(maxsize=256)
def _analyse_schema(text: str) -> Target:
    from .json_schema import SchemaTarget

    return SchemaTarget(json.loads(text))
