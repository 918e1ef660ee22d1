"""The events that the host's `on_event` hook receives."""

from typing import Any, Literal

from attrs import frozen

from lndl_compiler import ActionCall, Diagnostic

from ..host_types import Reply
from ..spend import Spend

Kind = Literal["partial", "item", "reset", "reply", "repair", "call", "result", "interrupted"]


@frozen(kw_only=True)
class TurnEvent:
    """Something that happened in a turn.

    | `kind`    | Meaning |
    | `partial` | A streamed answer grew. `partial` is the value so far, as unvalidated data. |
    | `item`    | An item of a streamed answer's list is valid. It has `value` and `value_path`. |
    | `reset`   | Discard all `item` events so far. The items that are still valid are sent again. |
    | `reply`   | A request ended. `reply` has its text and usage; `warnings` has any diagnostics. |
    | `repair`  | The model will be asked again. `cause` is a code, and `error` what it is told. |
    | `call`    | `call` is about to run. |
    | `result`  | `call` ended. `result` is what it returned or raised; `error` is the error text. |
    | `interrupted` | `call` began before the turn was resumed, and may or may not have run. |
    """

    kind: Kind
    #: The round's number, from 1.
    round: int
    #: When the request or the call began, as `time.time()`, and how long it has taken.
    started: float
    seconds: float
    #: The turn's usage so far.
    spend: Spend
    partial: Any = None
    value: Any = None
    value_path: tuple[Any, ...] = ()
    reply: Reply | None = None
    warnings: tuple[Diagnostic, ...] = ()
    cause: str | None = None
    error: str | None = None
    call: ActionCall | None = None
    result: Any = None
