"""Saves and loads a turn as versioned JSON."""

import json
import math
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Any, Literal

import attrs
from pydantic import Json, ValidationError

from lndl_compiler.internal import Tool, read_tools

from ..contract import Contract
from ..contract_cache import contract_for
from ..host_types import Answer
from ..policy import Policy
from .answers import parsed_reply_of
from .batch import Schedule
from .review import as_reviewed
from .state import Record, State

_VERSION = 4
#: How pydantic writes a secret.
_MASK = "**********"


class _Saved(Record):
    version: int
    policy: dict[str, Any]
    # The schemas are saved as JSON text to keep their key order, which positional arguments need.
    tools: Json[list[dict[str, Any]]]
    target_kind: Literal["default", "json-schema", "python"]
    target_schema: Json[dict[str, Any]]
    state: State


def dump(contract: Contract, state: State) -> str:
    kind = "json-schema" if isinstance(contract.target, dict) else "python"
    tools = [
        each | {"returns": tool.returns, "annotations": {"readOnlyHint": tool.read_only}}
        for each, tool in zip(contract.definitions(), contract.tools.values(), strict=True)
    ]
    fields = {
        "version": _VERSION,
        "policy": attrs.asdict(contract.policy),
        "tools": json.dumps(tools),
        "target_kind": "default" if contract.target is Answer else kind,
        "target_schema": json.dumps(contract.schema),
        "state": state.model_dump(),
    }
    return json.dumps(fields)


def load(text: str | bytes, tools: Iterable[Any] | None, target: Any) -> tuple[Contract, State]:
    try:
        fields = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as failure:
        raise ValueError(f"the saved turn is not valid JSON: {failure}") from None
    if not isinstance(fields, dict) or "version" not in fields:
        raise ValueError("this is not a saved turn: it has no version")
    if fields["version"] not in range(1, _VERSION + 1):
        raise ValueError(f"the saved turn has version {fields['version']!r}, not 1 to {_VERSION}")
    _migrate_cuts(fields)
    _migrate_hooks(fields)
    try:
        saved = _Saved.model_validate(fields)
    except ValidationError as failure:
        first = failure.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ValueError(f"the saved turn is damaged at {place}: {first['msg']}") from None
    if saved.version == 1:
        _migrate(saved)
    policy = Policy.named(**saved.policy)
    saved_tools = read_tools(saved.tools)
    if not _is_consistent(saved.state, policy, saved_tools):
        raise ValueError("the saved turn is damaged: its rounds, calls and state don't agree")
    if target is None and saved.target_kind == "python":
        raise ValueError("the turn was saved with a Python target; pass the same `target`")
    if target is None and saved.target_kind == "json-schema":
        target = saved.target_schema
    contract = contract_for(target, saved.tools if tools is None else tools, policy)
    if _field_names(contract.schema) != _field_names(saved.target_schema):
        raise ValueError("the target has other fields than the one that the turn was saved with")
    if _signatures(contract.tools) != (expected := _signatures(saved_tools)):
        raise ValueError(f"the turn was saved with other tools: {', '.join(expected) or 'none'}")
    if saved.state.phase == "results" and not _has_its_calls(contract, saved.state):
        raise ValueError("the saved turn is damaged: its reply and its calls don't agree")
    return contract, saved.state


def _has_its_calls(contract: Contract, state: State) -> bool:
    """Whether each saved call is usable. One that awaits a result must be in the saved reply."""
    later = {batched.alias for batched in state.batch if batched.is_unprepared}
    calls = parsed_reply_of(contract, state).program.lacts if later else ()
    are_named = all(isinstance(batched.call.arguments, dict) for batched in state.batch)
    for batched in state.batch:
        as_reviewed(batched)  # raises for an argument that is not JSON
    return are_named and later <= {node.alias for node in calls}


def _migrate_cuts(fields: dict[str, Any]) -> None:
    """Upgrades versions 1 and 2: a truncated result's `length` becomes an `extent`."""
    with suppress(KeyError, TypeError, AttributeError):  # `load` reports malformed data later
        for call in fields["state"]["batch"] if fields["version"] < 3 else ():
            if (length := call.pop("length", 0)) > len(call["shown"]):
                call["extent"] = f"characters 1-{len(call['shown'])} of {length}"


def _migrate_hooks(fields: dict[str, Any]) -> None:
    """Upgrades version 3, which had one hook: `approval="needless"` becomes `cleared_by`."""
    with suppress(KeyError, TypeError, AttributeError):  # `load` reports malformed data later
        if fields["version"] == 3:
            state = fields["state"]
            state["hooks"] = ["needs_approval"] if state.pop("asks_approval", False) else []
            for calls in (state["batch"], *(played["interrupted"] for played in state["rounds"])):
                for call in (each for each in calls if each["approval"] == "needless"):
                    call.update(approval=None, cleared_by=["needs_approval"])


def _migrate(saved: _Saved) -> None:
    """Upgrades a version 1 turn. The fields that were added since then take their defaults."""
    saved.policy.setdefault("form", "tags")  # version 1 always taught the "tags" form
    state = saved.state
    kept = [stored for name, stored in state.kept.items() if name in state.called]
    for stored in [*kept, *(slot.result for slot in state.batch if slot.result)]:
        # Version 1 saved a secret as asterisks. Drop the value, so that they aren't used as data.
        if stored.encoded and f'"{_MASK}"' in stored.encoded:
            stored.encoded = None


def _is_consistent(state: State, policy: Policy, tools: Container[str]) -> bool:
    """Whether a turn can have reached `state`. Resuming an impossible one could rerun a call."""
    played, has_replied = len(state.rounds), state.phase in ("results", "ended")
    waiting = [slot for slot in state.batch if slot.status == "waiting"]
    places = {slot.alias: place for place, slot in enumerate(state.batch)}
    return (
        has_replied <= played <= policy.round_budget - (not has_replied)
        and len(places) == len(state.batch)
        and bool(waiting) == (state.phase == "results")
        and bool(waiting) == bool(Schedule(state.batch, policy).runnable())
        and all(places.get(n, math.inf) < places[s.alias] for s in state.batch for n in s.needs)
        and all(slot.function in tools for slot in waiting)
        and all((slot.result is not None) == (slot.status == "ok") for slot in state.batch)
    )


def _field_names(schema: dict[str, Any]) -> list[str]:
    return sorted(schema.get("properties", ()))


def _signatures(tools: dict[str, Tool]) -> list[str]:
    return sorted(f"{t.name}({', '.join(_field_names(t.parameters))})" for t in tools.values())
