"""Tool calls as values, and the helpers that find them."""

from collections.abc import Iterator
from typing import Any

from attrs import field, frozen


@frozen
class ActionCall:
    """A call that has not run. `name` is its alias; `function` is the tool's (dotted) name."""

    name: str
    function: str
    arguments: dict[str, Any]
    raw_call: str
    #: A unique id, set by the turn. It survives save and restore, so it suits an idempotency key.
    id: str | None = field(default=None, eq=False, repr=False)


def _members(value: Any) -> Iterator[tuple[str, Any]] | None:
    """Returns a dict's, model's, list's or tuple's non-string members, each with its path step."""
    if isinstance(value, dict) or hasattr(value, "model_fields_set"):
        pairs = value.items() if isinstance(value, dict) else value
        return ((f".{key}", member) for key, member in pairs if not isinstance(member, str))
    if isinstance(value, list | tuple):
        return ((f"[{i}]", member) for i, member in enumerate(value) if not isinstance(member, str))
    return None


def calls_in(value: Any) -> Iterator[tuple[str, ActionCall]]:
    """Yields each `ActionCall` in `value` with its path. Safe on cyclic or very deep data."""
    found = 0
    # The containers being visited or known to hold no call, kept alive so that no id is reused.
    skipped: dict[int, Any] = {}
    way: list[tuple[str, Any, Iterator[tuple[str, Any]], int]] = [
        ("", None, iter([("", value)]), 0)
    ]
    while way:
        _, container, members, found_before = way[-1]
        for step, member in members:
            if isinstance(member, ActionCall):
                found += 1
                yield ("".join(each[0] for each in way) + step).removeprefix("."), member
            elif id(member) not in skipped and (inner := _members(member)):
                skipped[id(member)] = member
                way.append((step, member, inner, found))
                break
        else:
            way.pop()
            if found > found_before:
                skipped.pop(id(container), None)


def collect_actions(value: Any) -> list[ActionCall]:
    """Every `ActionCall` in nested dicts, lists and models, in order."""
    return [call for _, call in calls_in(value)]
