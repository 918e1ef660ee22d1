"""The notes and results that last from round to round."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from .state import State, Stored

NOTE_PREFIX = "note."


def store(value: Any) -> Stored:
    try:
        plain = value if type(value) is str else to_jsonable_python(value)
        encoded = json.dumps(plain, ensure_ascii=False, allow_nan=False)
        is_plain = type(plain) is type(value) and bool(plain == value)
    except Exception:  # a result's own serializers and comparisons can raise anything
        return Stored(encoded=None, original=value)
    return Stored(encoded=encoded, original=None if is_plain else value)


def drained(result: Any) -> Any:
    """An iterator as a list, since it can be read only once. It may fail as it is read."""
    try:
        return list(result) if isinstance(result, Iterator) else result
    except Exception as failure:
        return failure


def recall(state: State, without: Collection[str] = ()) -> tuple[dict[str, Any], dict[str, Any]]:
    """The results and the notes, as `Compiler.compile` takes them."""
    results, notes = {}, {}
    for name, stored in state.kept.items():
        if name in without or stored.is_lost:
            continue
        if name.startswith(NOTE_PREFIX):
            notes[name.removeprefix(NOTE_PREFIX)] = stored.value
        else:
            results[name] = stored.value
    return results, notes


def keep_notes(state: State, notes: dict[str, str]) -> None:
    state.kept |= {NOTE_PREFIX + key: store(note) for key, note in notes.items()}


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
