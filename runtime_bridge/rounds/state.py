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


#: A `Draft` or None, which is saved as its own text.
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
    """What the model is shown at once of a result."""

    text: str
    #: Which part of the whole it is, such as "rows 1-300 of 2000". Empty if it is all.
    extent: str = ""


class Stored(Record):
    """A note or a result."""

    #: Its JSON, or None if it holds what JSON has no form for, or a secret.
    encoded: str | None
    #: `encoded` has its data but not its types, as for a pydantic model or a date.
    approximate: bool = False
    #: Tells whether a target has made the same object from an approximate one's data.
    fingerprint: str | None = None
    #: A note's text as an argument gets it, where that keeps an indent or a last line break.
    body: str | None = None
    #: What the model can page through, for a result that is too long to show at once.
    parts: list[Part] = Field(default_factory=list)
    #: It is what a failed call said, so it has `parts` and is no value.
    is_failure: bool = False
    #: Which objects of `encoded` were namedtuples, counted in the order in which they close.
    named_tuples: list[int] = Field(default_factory=list)
    #: The object itself, unless it is plain JSON. It does not outlive the process.
    original: Any = Field(default=None, exclude=True)

    @property
    def has_data(self) -> bool:
        """Enough for a call's argument, which is data."""
        return self.encoded is not None or self.original is not None

    @property
    def is_exact(self) -> bool:
        """Enough for the answer, where the types count too."""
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

    #: Its data as JSON.
    encoded: str
    #: Recognizes the value again, if JSON doesn't give it back, as for a date or a model.
    fingerprint: str | None = None
    #: The tool's validators have run, so this is the very value that the tool gets.
    is_validated: bool = False
    #: The value itself, as the only item. It does not outlive the process.
    original: list[Any] = Field(default_factory=list, exclude=True)


class BatchCall(Record):
    """One call of the current round, and what became of it."""

    id: str = Field(default_factory=lambda: f"call_{uuid.uuid4().hex}")
    alias: str
    function: str
    #: As JSON, so that a host can't change them through a call that it was handed. None until the
    #: calls in `needs` have run.
    arguments: str | None = None
    written: str
    #: The aliases of the round's calls whose results it takes.
    needs: list[str] = Field(default_factory=list)
    #: `note.key`, if the result is also to be kept under that name.
    note: str | None = None
    status: Literal["waiting", "ok", "failed", "denied", "skipped", "interrupted"] = "waiting"
    read_only: bool = False
    #: It only shows more of an earlier result, so nothing is kept under its alias.
    is_page: bool = False
    #: A call for which approval has been "asked" does not run until that is "given".
    approval: Literal["asked", "given"] | None = None
    #: Its arguments and defaults, once a hook or an approver has been shown them.
    reviewed: dict[str, ReviewedArgument] | None = None
    #: It was reviewed while earlier calls had yet to run, so its validators may now say otherwise.
    was_reviewed_early: bool = False
    #: This process has compared `reviewed` with what the tool's validators give.
    is_review_current: bool = Field(default=False, exclude=True)
    #: The hooks that were shown `reviewed`, and had no objection.
    cleared_by: list[Hook] = Field(default_factory=list)
    #: It may be running, and is not read-only, so a restored turn must not run it again.
    begun: bool = False
    #: It raised `AbortTurn`. It is to run again, but nobody may be told that it did not run.
    was_aborted: bool = False
    #: What the model is shown: the result, the failure, or why the call did not run.
    shown: str = ""
    #: As a `Part`'s.
    extent: str = ""
    #: The name of the result that `shown` is a part of, and its number, if more follow.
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
    #: The instruction, as later rounds see it.
    asked: Content
    reply: str
    #: As a `Reply`'s.
    reply_phase: str | None = None
    outcome: Ending = "continue"
    error: str | None = None
    calls_run: int = 0
    has_out: bool = False
    notes: list[str] = Field(default_factory=list)
    #: What the next instruction is to say about this round, beside its results.
    notices: list[str] = Field(default_factory=list)
    #: The codes of the slips that the compiler mended.
    repairs: list[str] = Field(default_factory=list)
    #: The turn ended here through no fault of the model's, so a restore goes on.
    host_failed: bool = False
    #: It was cut, and added to the draft.
    is_progress: bool = False
    #: Its prose looked like a call, and the model was asked whether it is the answer.
    was_questioned: bool = False
    #: The same for two rounds that make the same calls. Empty if it made none.
    calls_digest: str = ""
    #: The reply's stream was closed at an error, before its end.
    abandoned: bool = False
    #: The calls that began and never gave a result.
    interrupted: list[BatchCall] = Field(default_factory=list)
    #: The whole text, where the reply went on from one that was cut.
    joined_reply: str | None = None
    #: The parsed reply, so that each wave of a chain need not parse it again. It is not saved.
    parsed: Any = Field(default=None, exclude=True)


class State(Record):
    phase: Phase = "instruction"
    instruction: Content
    #: `instruction` without the repair error, which only one round is shown.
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
    #: What an `EDIT` amends.
    draft: SavedDraft = None
    #: A cut answer in prose, which the next reply is to go on from.
    cut_prose: str = ""
    #: The hooks that the turn has run with. A call that one has not cleared waits for approval.
    hooks: list[Hook] = Field(default_factory=list)
    #: See `answers.answer_digest`.
    answer_digest: str | None = None

    @property
    def calls_run(self) -> int:
        return sum(played.calls_run for played in self.rounds)

    @property
    def repairs_in_a_row(self) -> int:
        is_repair = (each.outcome == "retry" and not each.is_progress for each in self.rounds[::-1])
        return len(list(takewhile(bool, is_repair)))
