"""Tool calls as values, and the helpers that find and replace them."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import frozen

if TYPE_CHECKING:
    from pydantic import BaseModel

ModelT = TypeVar("ModelT", bound="BaseModel")
_PATHS_SHOWN = 3


@frozen
class ActionCall:
    """A call that has not run. `name` is its alias, and `function` the tool's whole name."""

    name: str
    function: str
    arguments: dict[str, Any]
    raw_call: str


def _calls_in(value: Any, path: str = "") -> Iterator[tuple[str, ActionCall]]:
    if isinstance(value, ActionCall):
        yield path, value
    elif isinstance(value, dict) or hasattr(value, "model_fields_set"):
        for key, member in value.items() if isinstance(value, dict) else value:
            if not isinstance(member, str):
                yield from _calls_in(member, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list | tuple):
        for index, member in enumerate(value):
            if not isinstance(member, str):
                yield from _calls_in(member, f"{path}[{index}]")


def collect_actions(value: Any) -> list[ActionCall]:
    """Every `ActionCall` in nested dicts, lists and models, in order."""
    return [call for _, call in _calls_in(value)]


def replace_actions(value: Any, results_by_name: Mapping[str, Any]) -> Any:
    """A copy of `value` with each call that has a result replaced by it."""
    if isinstance(value, ActionCall):
        return results_by_name.get(value.name, value)
    if isinstance(value, dict):
        return {key: replace_actions(member, results_by_name) for key, member in value.items()}
    if type(value) in (list, tuple):
        return type(value)(replace_actions(member, results_by_name) for member in value)
    return value


def has_action_calls(model: "BaseModel") -> bool:
    return any(_calls_in(model))


def ensure_no_action_calls(model: ModelT) -> ModelT:
    """Return `model`, or raise `ValueError` naming the fields that still hold calls."""
    paths = [path for path, _ in _calls_in(model)]
    if paths:
        more = f" and {len(paths) - _PATHS_SHOWN} more" if len(paths) > _PATHS_SHOWN else ""
        raise ValueError(
            f"{type(model).__name__} holds calls that have not run: "
            f"{', '.join(paths[:_PATHS_SHOWN])}{more}"
        )
    return model
