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


@frozen
class Reply:
    """What `chat` returns when it knows more than the text."""

    text: str | None = attrs.field(default=None, validator=optional(instance_of(str)))
    #: The provider cut the reply short.
    truncated: bool = False
    input_tokens: int | None = attrs.field(default=None, validator=optional(instance_of(int)))
    output_tokens: int | None = attrs.field(default=None, validator=optional(instance_of(int)))
    #: The provider's native tool calls, each as (name, arguments), with the arguments as a dict or
    #: as the JSON text that was sent. The policy's `foreign_calls` says what becomes of them.
    tool_calls: Sequence[tuple[str, Mapping[str, Any] | str]] = ()
    #: The provider's reason for refusing to answer. It ends the turn.
    refusal: str | None = attrs.field(default=None, validator=optional(instance_of(str)))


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
