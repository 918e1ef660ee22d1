"""The notes and results that last from round to round."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .results import store
from .state import State, Stored

NOTE_PREFIX = "note."


class Recalled(NamedTuple):
    """As `Compiler.compile` takes them."""

    results: dict[str, Any]
    notes: dict[str, Any]


def recall(kept: Mapping[str, Stored], without: Collection[str] = ()) -> Recalled:
    """An object that a restore has lost is given as its JSON data."""
    recalled = Recalled({}, {})
    for name, stored in kept.items():
        if name in without or not stored.has_data:
            continue
        if name.startswith(NOTE_PREFIX):
            recalled.notes[name.removeprefix(NOTE_PREFIX)] = stored.value
        else:
            recalled.results[name] = stored.value
    return recalled


def batch_results(state: State) -> dict[str, Stored]:
    return {name: slot.result for slot in state.batch if slot.result for name in slot.names}


def keep_notes(state: State, notes: dict[str, str]) -> None:
    for key, note in notes.items():
        stored = state.kept[NOTE_PREFIX + key] = store(str(note))
        stored.body = getattr(note, "exact", None)


def forget(state: State, names: Collection[str]) -> None:
    state.kept = {name: stored for name, stored in state.kept.items() if name not in names}
    state.called = [name for name in state.called if name not in names]


def trim(state: State, limit: int) -> list[str]:
    """Drop what alone passes `limit`, then the oldest, until the rest fits. Returns their names."""
    sizes = {name: len(name) + len(stored.encoded or "") for name, stored in state.kept.items()}
    total, dropped = sum(sizes.values()), []
    for name in sorted(sizes, key=lambda name: sizes[name] <= limit):
        if total <= limit:
            break
        total -= sizes[name]
        dropped.append(name)
        del state.kept[name]
    return dropped
