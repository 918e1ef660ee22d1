"""Everything that a turn remembers. A change to these classes changes the saved format."""

import json
import uuid
from itertools import count, takewhile
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from lndl_compiler import ActionCall, Draft
from lndl_compiler.internal import NamedItems, exact_numbers, note_text

Phase = Literal["instruction", "reply", "results", "ended"]
Ending = Literal["success", "continue", "retry", "exhausted", "failed"]
#: The hooks of `run` that decide whether a call may run.
Hook = Literal["deny", "needs_approval"]
#: Text, or a provider's content parts.
Content = str | list[Any]


#: A `Draft` or None. It is serialized with `Draft.save`.
SavedDraft = Annotated[
    Any,
    BeforeValidator(
        lambda given: given if isinstance(given, Draft | None) else Draft.restore(given)
    ),
    PlainSerializer(lambda draft: draft and draft.save()),
]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Part(Record):
    """One page of a result, which is as much as the model is shown at once."""

    text: str
    #: Which part of the result this is, such as "rows 1-300 of 2000". Empty for a whole result.
    extent: str = ""


class Stored(Record):
    """A note or a result."""

    #: The value as JSON, or None if it holds a secret or something that JSON can't represent.
    encoded: str | None
    #: Whether `encoded` has lost the value's types, as for a pydantic model or a date.
    approximate: bool = False
    #: A hash of the original object, to check that one rebuilt from `encoded` is the same.
    fingerprint: str | None = None
    #: A note's untrimmed text, for use as an argument. None if trimming changed nothing.
    body: str | None = None
    #: What the model can page through, for a result that is too long to show at once.
    parts: list[Part] = Field(default_factory=list)
    #: Whether this is a failed call's error text, which can be paged but not used as a value.
    is_failure: bool = False
    #: Which JSON objects in `encoded` were namedtuples, numbered in order of their closing braces.
    named_tuples: list[int] = Field(default_factory=list)
    #: The original Python object, or None if it is plain JSON. It is not saved.
    original: Any = Field(default=None, exclude=True)

    @property
    def has_data(self) -> bool:
        """Whether the value can be a call's argument, which needs only its data."""
        return self.encoded is not None or self.original is not None

    @property
    def is_exact(self) -> bool:
        """Whether the value still has its original types, as an answer needs."""
        return self.original is not None or (self.has_data and not self.approximate)

    @property
    def value(self) -> Any:
        if self.original is not None or self.encoded is None:
            return self.original
        if marked := set(self.named_tuples):
            numbers = count()
            return json.loads(
                self.encoded,
                parse_float=exact_numbers.exact_number,
                object_hook=lambda fields: (
                    NamedItems(fields) if next(numbers) in marked else fields
                ),
            )
        value = exact_numbers.from_exact_json(self.encoded)
        return value if self.body is None else note_text(value, self.body)


class ReviewedArgument(Record):
    """An argument as a hook or an approver was shown it."""

    #: The argument's data as JSON.
    encoded: str
    #: A hash that identifies a value which JSON can't restore, such as a date or a model.
    fingerprint: str | None = None
    #: Whether the tool's validators have run, so that this is exactly the value that the tool gets.
    is_validated: bool = False
    #: `[value]`, since the Python value may be None. It is not saved, so it is [] after a restore.
    original: list[Any] = Field(default_factory=list, exclude=True)


class BatchCall(Record):
    """One call of the current round, and what became of it."""

    id: str = Field(default_factory=lambda: f"call_{uuid.uuid4().hex}")
    alias: str
    function: str
    #: The arguments, as JSON so that a host can't mutate them through a call that it was handed.
    #: None until the calls in `needs` have run.
    arguments: str | None = None
    written: str
    #: The aliases of the calls in this round whose results this call takes.
    needs: list[str] = Field(default_factory=list)
    #: `note.key`, if the result is also to be kept under that name.
    note: str | None = None
    status: Literal["waiting", "ok", "failed", "denied", "skipped", "interrupted"] = "waiting"
    read_only: bool = False
    #: Whether this call only pages through an earlier result, so nothing is kept under its alias.
    is_page: bool = False
    #: A call for which approval has been "asked" does not run until that is "given".
    approval: Literal["asked", "given"] | None = None
    #: The arguments, with defaults, as shown to a hook or an approver. None if not yet shown.
    reviewed: dict[str, ReviewedArgument] | None = None
    #: Whether `reviewed` was computed before earlier calls ran, and so may be out of date.
    was_reviewed_early: bool = False
    #: Whether this process has compared `reviewed` with what the tool's validators give.
    is_review_current: bool = Field(default=False, exclude=True)
    #: The hooks that were shown `reviewed`, and had no objection.
    cleared_by: list[Hook] = Field(default_factory=list)
    #: Whether the call has side effects and may be running, so a restored turn must not rerun it.
    begun: bool = False
    #: Whether the call raised `AbortTurn`. It will run again, but may already have taken effect.
    was_aborted: bool = False
    #: What the model is shown: the result, the failure, or why the call did not run.
    shown: str = ""
    #: Which part of the result `shown` is, such as "rows 1-300 of 2000". Empty for a whole result.
    extent: str = ""
    #: The result's name, if it has more parts to page through. `part` is the number of `shown`.
    part_of: str | None = None
    part: int = 1
    result: Stored | None = None
    #: The text of a failure that is too long to show at once.
    failure: Stored | None = None

    @classmethod
    def of(cls, call: ActionCall) -> "BatchCall":
        batched = cls(alias=call.name, function=call.function, written=call.raw_call)
        batched.prepare(call)
        return batched

    def prepare(self, call: ActionCall) -> None:
        self.arguments = exact_numbers.exact_json(call.arguments)

    @property
    def is_unprepared(self) -> bool:
        return self.status == "waiting" and self.arguments is None

    @property
    def call(self) -> ActionCall:
        arguments = exact_numbers.from_exact_json(self.arguments or "{}")
        return ActionCall(self.alias, self.function, arguments, self.written, self.id)

    @property
    def names(self) -> list[str]:
        return [] if self.is_page else [self.alias, self.note] if self.note else [self.alias]


class Round(Record):
    #: The user message that this round answered, minus any error text about the previous reply.
    asked: Content
    reply: str
    #: The label that OpenAI's Responses API gave the reply, and wants back in later requests.
    reply_phase: str | None = None
    outcome: Ending = "continue"
    error: str | None = None
    calls_run: int = 0
    has_out: bool = False
    notes: list[str] = Field(default_factory=list)
    #: Remarks on this round for the model, sent with its results in the next message.
    notices: list[str] = Field(default_factory=list)
    #: The diagnostic codes of the small mistakes that the compiler corrected by itself.
    repairs: list[str] = Field(default_factory=list)
    #: Whether a failure in the host ended the turn in this round. Restoring the turn retries it.
    host_failed: bool = False
    #: Whether the reply added to a cut answer, so that the round doesn't count as a repair.
    is_progress: bool = False
    #: Whether the reply's prose looked like a call, so the model was asked to confirm it.
    was_questioned: bool = False
    #: A hash of the round's calls, to detect a model that repeats them. Empty if it made none.
    calls_digest: str = ""
    #: Whether we stopped reading the reply's stream early, because of an error in it.
    abandoned: bool = False
    #: The calls that began and never gave a result.
    interrupted: list[BatchCall] = Field(default_factory=list)
    #: If this reply continues a prose answer that was cut off, the two texts joined together.
    joined_reply: str | None = None
    #: The parsed reply, so that each wave of a chain need not parse it again. It is not saved.
    parsed: Any = Field(default=None, exclude=True)


class State(Record):
    phase: Phase = "instruction"
    instruction: Content
    #: `instruction` as later requests will show it, without the error about the previous reply.
    instruction_later: Content
    system: Content = ""
    #: The messages before this turn. None if the host gave nothing but a text instruction.
    history: list[dict[str, Any]] | None = None
    rounds: list[Round] = Field(default_factory=list)
    batch: list[BatchCall] = Field(default_factory=list)
    #: What a later reply can name, by alias or `note.key`, oldest first.
    kept: dict[str, Stored] = Field(default_factory=dict)
    #: The aliases and `note.key`s of earlier calls.
    called: list[str] = Field(default_factory=list)
    #: The values kept from a cut or faulty answer, for an `EDIT` to amend.
    draft: SavedDraft = None
    #: The text of a prose answer that was cut off, for the next reply to continue.
    cut_prose: str = ""
    #: Every hook passed to `run` in this turn. A call runs only if all allow it, or it is approved.
    hooks: list[Hook] = Field(default_factory=list)
    #: A hash of the answer, so that a restore can check that it rebuilt the same one.
    answer_digest: str | None = None

    @property
    def calls_run(self) -> int:
        return sum(played.calls_run for played in self.rounds)

    @property
    def repairs_in_a_row(self) -> int:
        is_repair = (each.outcome == "retry" and not each.is_progress for each in self.rounds[::-1])
        return len(list(takewhile(bool, is_repair)))
