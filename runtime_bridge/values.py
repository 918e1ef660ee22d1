"""The plain values that pass between a host and a turn."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
from attrs import frozen
from attrs.validators import instance_of, optional
from pydantic import BaseModel

from lndl_compiler import (
    ActionCall,
    Continue,
    Exhausted,
    Failed,
    LNDLError,
    LndlTrace,
    Retry,
    Success,
)

from .spend import Spend


# The target of a turn that was given none. A docstring would be shown to the model.
class Answer(BaseModel):
    answer: str


_COUNT = optional(instance_of(int))


@frozen
class Reply:
    """What `chat` returns, or yields among its chunks, when it knows more than the text."""

    text: str | None = attrs.field(default=None, validator=optional(instance_of(str)))
    #: The reply is unfinished: True, or the provider's name for the reason, such as "length".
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


@frozen
class RunCalls:
    """The calls to run now, in any order or all at once. Each one's `name` is its alias."""

    calls: tuple[ActionCall, ...]


Step = RunCalls | Continue | Retry | Success | Exhausted | Failed


@frozen
class Outcome:
    """A turn that ended with an answer."""

    value: Any
    spend: Spend
    trace: LndlTrace


class AbortTurn(Exception):
    """Raise it in a tool to end the turn as "host". The model sees nothing of it."""


class TurnError(LNDLError):
    """A turn that ended with no answer.

    `reason` is "exhausted", "refusal", "timeout", or "host" when `chat` or a hook raised (that
    exception is the `__cause__`). After the last two, `Turn.restore(error.saved)` can go on.
    """

    def __init__(
        self, message: str, *, reason: str, spend: Spend, trace: LndlTrace, saved: str
    ) -> None:
        super().__init__(message)
        self.reason, self.spend, self.trace, self.saved = reason, spend, trace, saved
        self.last_error = next((error for _, error in reversed(trace.errors())), None)
