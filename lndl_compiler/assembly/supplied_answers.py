"""Finds a target's value in a call that ends a turn."""

from collections.abc import Mapping
from typing import Any

from ..actions import ActionCall
from ..targets.shapes import Model, without_null
from ..targets.target import Target
from .scalars import NO_READING


def answer_in_call(target: Target, call: ActionCall, result: Any, context: Any = None) -> Any:
    """The call's result if that fits the target, or else its arguments, or else NO_READING.

    Raises what a validator raised through no fault of the data, such as an `OSError`.
    """
    shape = without_null(target.shape)
    candidates = [result, call.arguments]
    if isinstance(result, str):
        # Text that the call did not carry is a receipt, such as "recorded", and no answer.
        candidates = [call.arguments]
        if result in call.arguments.values():
            fields = shape.fields if isinstance(shape, Model) else []
            candidates.insert(0, {fields[0].key: result} if len(fields) == 1 else result)
    for candidate in candidates:
        if candidate is None or (isinstance(candidate, Mapping) and not candidate):
            continue
        # A model of optional fields would take any receipt, by ignoring its keys.
        if isinstance(candidate, Mapping) and isinstance(shape, Model) and not shape.extra:
            if not all(key in shape.by_name for key in candidate):
                continue
        value, failures = target.validate_in(context, candidate)
        if not failures:
            return value
        if failures[0].host_failure:
            raise failures[0].host_failure
    return NO_READING
