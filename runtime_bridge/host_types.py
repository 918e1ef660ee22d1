"""The plain values that pass between a host and a turn."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

import attrs
from attrs import frozen
from attrs.validators import instance_of, optional
from pydantic import BaseModel

from lndl_compiler import (
    ActionCall,
    Continue,
    Draft,
    Exhausted,
    Failed,
    LNDLError,
    LndlTrace,
    Retry,
    Success,
)
from lndl_compiler.internal import as_cut

from .spend import Spend

T_co = TypeVar("T_co", covariant=True)


# A turn's default target. It has no docstring, since that would be shown to the model.
class Answer(BaseModel):
    answer: str


_COUNT = optional(instance_of(int))


@frozen
class Reply:
    """A model's text with metadata, such as usage. `chat` may return it, or yield it as a chunk."""

    text: str | None = attrs.field(default=None, validator=optional(instance_of(str)))
    #: Whether the reply was cut off. The provider's finish reason, even "stop", is accepted too.
    truncated: bool | str = False
    input_tokens: int | None = attrs.field(default=None, validator=_COUNT)
    output_tokens: int | None = attrs.field(default=None, validator=_COUNT)
    #: The provider's native tool calls, each as (name, arguments), with the arguments as a dict or
    #: as the JSON text that was sent. The policy's `foreign_calls` says what becomes of them.
    tool_calls: Sequence[tuple[str, Mapping[str, Any] | str]] = ()
    #: The provider's reason for refusing to answer. It ends the turn.
    refusal: str | None = attrs.field(default=None, validator=optional(instance_of(str)))
    #: The parts of `input_tokens` that were read from the provider's cache, and written to it.
    cached_tokens: int | None = attrs.field(default=None, validator=_COUNT)
    cache_write_tokens: int | None = attrs.field(default=None, validator=_COUNT)
    #: The part of `output_tokens` that was reasoning.
    reasoning_tokens: int | None = attrs.field(default=None, validator=_COUNT)
    #: The provider's reason for `truncated`, if it was given.
    cut_reason: str | None = attrs.field(default=None, eq=False)
    #: The label that OpenAI's Responses API gave the text, and wants back in later requests.
    phase: str | None = attrs.field(default=None, validator=optional(instance_of(str)))

    def __attrs_post_init__(self) -> None:
        """Makes `truncated` a bool, and moves a reason such as "length" to `cut_reason`."""
        cut = as_cut(self.truncated)
        reason = as_cut(self.cut_reason) if cut is True else cut
        object.__setattr__(self, "truncated", bool(cut))
        object.__setattr__(self, "cut_reason", reason or None)


def cut_at_cap(reply: Reply, cap: Any) -> Reply:
    """Marks a reply as cut if it used all `cap` output tokens.

    llama-server's Responses API reports such a reply as "completed".
    """
    if isinstance(cap, int) and not reply.truncated and (reply.output_tokens or 0) >= cap:
        return attrs.evolve(reply, truncated="max_output_tokens")
    return reply


def as_reply(given: Any) -> Reply:
    if not isinstance(given, Reply | str | None):
        raise TypeError(f"a reply is a str, a Reply or None, not {type(given).__name__}")
    return given if isinstance(given, Reply) else Reply(given)


@frozen
class RunCalls:
    """The calls to run now, in any order or all at once. Each one's `name` is its alias.

    The reply may have more calls, even if none needs another's result: a call with side effects is
    given alone, and its result brings the next `RunCalls`. `adapters.rounds.Rounds` gives all the
    calls at once.
    """

    calls: tuple[ActionCall, ...]


Step = RunCalls | Continue | Retry | Success | Exhausted | Failed


@frozen
class Outcome(Generic[T_co]):
    """A turn that ended with an answer."""

    value: T_co
    spend: Spend
    trace: LndlTrace
    #: The history and this turn's rounds, with no system message: the next turn's `history`.
    messages: list[dict[str, Any]] = attrs.field(factory=list, repr=False, eq=False)
    #: The results that the next turn can refer to, as JSON data. Pass this as its `kept`.
    kept: dict[str, Any] = attrs.field(factory=dict, repr=False, eq=False)


class ToolError(Exception):
    """Raise it in a tool to tell the model what failed. Other exceptions show only their class."""


class AbortTurn(Exception):
    """Raise it in a tool to end the turn, with the reason "host". The model is not shown it."""


class TurnError(LNDLError):
    """A turn that ended with no answer.

    `reason` is "exhausted", "refusal", "timeout", "approval" (a call awaits approval) or "host".
    "host" means that `chat`, a hook or a validator's own code failed, a tool raised `AbortTurn`, or
    the model's context is full; `__cause__` says which. After "timeout", "approval" or "host",
    `Turn.restore(error.saved)` resumes the turn. `messages` and `kept` are as in `Outcome`, and
    show what became of each call. `draft` holds the model's partial answer, if any.
    """

    def __init__(
        self,
        message: str,
        *,
        reason: str,
        spend: Spend,
        trace: LndlTrace,
        saved: str,
        messages: list[dict[str, Any]],
        kept: dict[str, Any],
        draft: Draft | None,
    ) -> None:
        super().__init__(message)
        self.reason, self.spend, self.trace, self.saved = reason, spend, trace, saved
        self.messages, self.kept, self.draft = messages, kept, draft
        self.last_error = next((error for _, error in reversed(trace.errors())), None)
