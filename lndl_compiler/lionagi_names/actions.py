"""Puts results in the place of calls, and checks that no call is left."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ..assembly.actions import ActionCall, calls_in

if TYPE_CHECKING:
    from pydantic import BaseModel

ModelT = TypeVar("ModelT", bound="BaseModel")
_PATHS_SHOWN = 3


def replace_actions(value: Any, results_by_name: Mapping[str, Any]) -> Any:
    """Returns a copy of `value` in which each call is replaced by its result, if it has one."""
    copies: dict[int, Any] = {}  # by id, so that a cyclic value is copied once

    def replaced(value: Any) -> Any:
        if isinstance(value, ActionCall):
            return results_by_name.get(value.name, value)
        if id(value) in copies:
            return copies[id(value)]
        if isinstance(value, dict):
            copies[id(value)] = {}
            copies[id(value)].update((key, replaced(member)) for key, member in value.items())
        elif type(value) is list:
            copies[id(value)] = []
            copies[id(value)].extend(map(replaced, value))
        elif type(value) is tuple:
            copies[id(value)] = tuple(map(replaced, value))
        return copies.get(id(value), value)

    return replaced(value)


def has_action_calls(model: "BaseModel") -> bool:
    return any(calls_in(model))


def ensure_no_action_calls(model: ModelT) -> ModelT:
    """Return `model`, or raise `ValueError` naming the fields that still hold calls."""
    paths = [path for path, _ in calls_in(model)]
    if paths:
        more = f" and {len(paths) - _PATHS_SHOWN} more" if len(paths) > _PATHS_SHOWN else ""
        raise ValueError(
            f"{type(model).__name__} holds calls that have not run: "
            f"{', '.join(paths[:_PATHS_SHOWN])}{more}"
        )
    return model
