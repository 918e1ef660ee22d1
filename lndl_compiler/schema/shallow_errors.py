"""Stops a recursive schema's errors from multiplying, by listing them one level at a time.

jsonschema-rs lists the errors of every alternative at every level: 3¹¹ for three alternatives 11
levels deep. Under `not` it only checks whether a value fits. So each property or item that holds a
reference is "folded" into `not: {not: …}`, and unfolded only if its errors are wanted.
"""

import json
from typing import Any

from .keywords import Schema, map_subschemas

_MEMBERS = ("properties", "patternProperties", "additionalProperties", "items", "prefixItems")
_MARK = "folded"


def folded(schema: Schema) -> Schema:
    def change(inner: Schema, path: tuple[str, ...]) -> Schema:
        if path[0] in _MEMBERS and '"$ref"' in json.dumps(inner, default=str):
            return {"not": {"not": inner, "$comment": _MARK}}
        return folded(inner)

    return map_subschemas(schema, change)


def unfolded(refused: Any) -> Schema | None:
    """Returns the original schema if `refused` is a `not` that `folded` added, or else None."""
    is_fold = isinstance(refused, dict) and refused.get("$comment") == _MARK
    return refused["not"] if is_fold else None
