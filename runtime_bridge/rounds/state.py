"""Everything that a turn remembers. A change to these classes changes the saved format."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lndl_compiler import ActionCall

Phase = Literal["instruction", "reply", "results", "ended"]
Ending = Literal["success", "continue", "retry", "exhausted", "failed"]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Stored(Record):
    """A note or a result. `encoded` is its JSON, or None if it has no such form."""

    encoded: str | None
    #: The object itself, where JSON only approximates it. It does not outlive the process.
    original: Any = Field(default=None, exclude=True)

    @property
    def is_lost(self) -> bool:
        return self.encoded is None and self.original is None

    @property
    def value(self) -> Any:
        if self.original is None and self.encoded is not None:
            return json.loads(self.encoded)
        return self.original


class Slot(Record):
    """One call of the current round, and what became of it."""

    alias: str
    function: str
    arguments: str  # as JSON, so that a host can't change them through a call that it was handed
    written: str
    #: `note.key`, if the result is also to be kept under that name.
    note: str | None = None
    status: Literal["waiting", "ok", "failed", "denied", "skipped"] = "waiting"
    #: What the model is shown: the result, the failure, or why the call did not run.
    shown: str = ""
    #: The length of `shown` before it was cut.
    length: int = 0
    result: Stored | None = None

    @classmethod
    def of(cls, call: ActionCall) -> "Slot":
        arguments = json.dumps(call.arguments)
        return cls(
            alias=call.name, function=call.function, arguments=arguments, written=call.raw_call
        )

    @property
    def call(self) -> ActionCall:
        return ActionCall(self.alias, self.function, json.loads(self.arguments), self.written)

    @property
    def names(self) -> list[str]:
        return [self.alias, self.note] if self.note else [self.alias]


class Round(Record):
    #: The instruction, as later rounds see it.
    asked: str
    reply: str
    outcome: Ending = "continue"
    error: str | None = None
    calls_run: int = 0
    has_out: bool = False
    notes: list[str] = Field(default_factory=list)
    #: What the next instruction is to say about this round, beside its results.
    notices: list[str] = Field(default_factory=list)


class State(Record):
    phase: Phase = "instruction"
    instruction: str
    #: `instruction` without the repair error, which only one round is shown.
    instruction_later: str
    rounds: list[Round] = Field(default_factory=list)
    batch: list[Slot] = Field(default_factory=list)
    #: What a later OUT can name, by alias or `note.key`, oldest first.
    kept: dict[str, Stored] = Field(default_factory=dict)
    #: The aliases and `note.key`s of earlier calls.
    called: list[str] = Field(default_factory=list)

    @property
    def calls_run(self) -> int:
        return sum(played.calls_run for played in self.rounds)
