"""What a stream reports."""

from typing import Any, Literal

from attrs import frozen

from ..diagnostics import Diagnostic, Path


@frozen(slots=False)  # a frozen class is far quicker to make without slots
class StreamEvent:
    """An event that a streamed reply gives as its chunks arrive.

    | `kind`  | Meaning |
    | `open`  | A declaration began. It has `tag`, `alias`, and the `path` or hint in its header. |
    | `text`  | `text` was added to the value named `alias`. |
    | `close` | The declaration ended. `text` is its whole value, or its call. |
    | `item`  | An item of a list ended, and is valid. It has `value` and `value_path`. |
    | `out`   | `OUT{…}` ended. |
    | `error` | `diagnostic` is an error that no more LNDL can cure. No event follows. |
    | `reset` | Forget the earlier events. They were reasoning or prose, or an item has changed. |
    """

    kind: Literal["open", "text", "close", "item", "out", "error", "reset"]
    alias: str = ""
    text: str = ""
    tag: str = ""
    path: str = ""
    diagnostic: Diagnostic | None = None
    value: Any = None
    value_path: Path = ()
