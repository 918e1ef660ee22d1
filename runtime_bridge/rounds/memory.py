"""The notes and results that last across rounds and turns, and where a reply may name each."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

from pydantic import ValidationError

from lndl_compiler.internal import NOTE_PREFIX, HostValue, Message, quote

from ..policy import Policy, is_batched
from .results import store
from .state import BatchCall, Record, State, Stored

#: For each `Policy.form`, the words in an error that tell the model where to write a value.
_OWN_VALUE = {"compact": "in `OUT`, or in an `<lvar>` if it is long", "tags": "in an `<lvar>`"}


class HostValues(Mapping[str, HostValue]):
    """The notes and results that a reply can name, by alias or `note.key`, decoded on demand.

    `are_earlier` is true while a reply is being checked, as all values are from earlier rounds.
    Once the reply is accepted, its calls' results are added, and replace any of the same name.
    """

    def __init__(self, state: State, policy: Policy, *, are_earlier: bool) -> None:
        self._policy, self._are_earlier = policy, are_earlier
        results = _values(batch_results(state))
        self._kept, self._called = _values(state.kept) | results, {*state.called, *results}
        self._read: dict[str, HostValue] = {}

    def add(self, batched: BatchCall) -> None:
        if batched.result:
            self._kept |= dict.fromkeys(batched.names, batched.result)
            self._called.update(batched.names)
        self._read.clear()

    def __iter__(self) -> Iterator[str]:
        return iter({**self._kept, **dict.fromkeys(sorted(self._called))})

    def __len__(self) -> int:
        return len(self._kept.keys() | self._called)

    def __getitem__(self, name: str) -> HostValue:
        if name not in self._read:
            self._read[name] = self._given(name)
        return self._read[name]

    def _given(self, name: str) -> HostValue:
        if name not in self._called:
            return HostValue(self._kept[name].value, self._are_earlier)
        stored, in_answer, in_argument = self._kept.get(name), None, None
        if not (stored and stored.has_data):
            in_answer = in_argument = no_longer_held(name) if stored else not_held(name)
        if is_batched(self._policy):
            in_answer = Message(
                f"`OUT` names the result of {quote(name)}, and a result can't be the answer.",
                f"Read the result, and write the answer yourself {_OWN_VALUE[self._policy.form]}.",
                "bound-result",
            )
        if not self._policy.chains:
            cause = f"An argument names {quote(name)}, but a call can't take a result."
            in_argument = Message(cause, "Write the value itself.", "no-result")
        value = stored.value if stored and not (in_answer and in_argument) else None
        return HostValue(value, self._are_earlier, in_answer, in_argument)


def not_held(name: str) -> Message:
    cause = f"The reply names {quote(name)}, but no result is held under that name."
    return Message(cause, "Make the call again, or write the value yourself.", "no-result")


def no_longer_held(name: str) -> Message:
    cause = f"The result of {quote(name)} is no longer held, though the call ran."
    return Message(cause, "Write the value yourself.", "no-result")


def notes_in(state: State) -> dict[str, Any]:
    notes = (name for name in state.kept if name.startswith(NOTE_PREFIX))
    return {name.removeprefix(NOTE_PREFIX): state.kept[name].value for name in notes}


def batch_results(state: State) -> dict[str, Stored]:
    """Returns the batch's results by name, and its long failures, which the model can page."""
    failures = {call.alias: call.failure for call in state.batch if call.failure}
    results = {name: call.result for call in state.batch if call.result for name in call.names}
    return failures | results


def _values(kept: dict[str, Stored]) -> dict[str, Stored]:
    return {name: stored for name, stored in kept.items() if not stored.is_failure}


def keep_notes(state: State, notes: dict[str, str]) -> None:
    for key, note in notes.items():
        stored = state.kept[NOTE_PREFIX + key] = store(str(note))
        stored.body = getattr(note, "exact", None)


def forget(state: State, names: Collection[str]) -> None:
    state.kept = {name: stored for name, stored in state.kept.items() if name not in names}
    state.called = [name for name in state.called if name not in names]


def trim(state: State, limit: int) -> list[str]:
    """Drops values larger than `limit`, then the oldest until the rest fit. Returns their names."""
    sizes = {name: len(name) + _size(stored) for name, stored in state.kept.items()}
    total, dropped = sum(sizes.values()), []
    for name in sorted(sizes, key=lambda name: sizes[name] <= limit):
        if total <= limit:
            break
        total -= sizes[name]
        dropped.append(name)
        del state.kept[name]
    return dropped


def _size(stored: Stored) -> int:
    return max(len(stored.encoded or ""), sum(len(part.text) for part in stored.parts))


class _Named(Record):
    name: str
    is_result: bool
    stored: Stored


class _Kept(Record):
    #: The format's version. Version 1 needs no migration, as the fields added in 2 have defaults.
    version: Literal[1, 2]
    #: Oldest first. It is a list because a database may reorder the keys of a JSON object.
    values: list[_Named]


def handed_on(state: State, policy: Policy) -> dict[str, Any]:
    """Returns the notes and results to pass to the next turn (`Outcome.kept`), as JSON data."""
    results = batch_results(state)
    state = state.model_copy(update={"kept": state.kept | results})
    trim(state, policy.max_kept_chars)
    called = {*state.called, *results}
    values = [_Named(name=n, is_result=n in called, stored=s) for n, s in state.kept.items()]
    return _Kept(version=2, values=values).model_dump()


def take_over(state: State, kept: Any, shown: list[str], policy: Policy) -> None:
    """Loads an earlier turn's `kept`. `shown` has the aliases of the results in the history."""
    try:
        values = [] if kept is None else _Kept.model_validate(kept).values
    except ValidationError as failure:
        first = failure.errors()[0]
        reason = ": ".join([*map(str, first["loc"][-1:]), first["msg"]])
        raise ValueError(f"`kept` is not an earlier `Outcome.kept` ({reason})") from None
    state.kept = {each.name: each.stored for each in values}
    state.called = list(dict.fromkeys([*shown, *(each.name for each in values if each.is_result)]))
    trim(state, policy.max_kept_chars)
