"""What a reply shows while it is still being written."""

from typing import Any

from lndl_compiler import Diagnostic
from lndl_compiler.internal import preview_stream

from ..contract import Contract
from ..policy import is_batched
from .reply_scope import for_an_answer
from .reply_verdicts import LEFT_TO_THE_POLICY
from .state import State


class Preview:
    def __init__(self, contract: Contract, state: State) -> None:
        self._stream = preview_stream(contract.compiler, *for_an_answer(state, contract.policy))
        # The stream gives a redeclared alias its old result, so it may find fault with a good OUT.
        self._may_misjudge_out = bool(state.called) and not is_batched(contract.policy)
        self._has_out = False
        # The error may be in reasoning that the template opened, and then it will come again.
        is_last = len(state.rounds) + 1 == contract.policy.round_budget
        self._may_abandon = not (is_last or any(played.abandoned for played in state.rounds))
        #: Why no more text can make the reply valid.
        self.error: Diagnostic | None = None

    @property
    def partial(self) -> Any:
        return self._stream.partial

    def feed(self, text: str) -> None:
        for event in self._stream.feed(text):
            if event.kind in ("out", "reset"):
                self._has_out, self.error = event.kind == "out", None
            elif event.diagnostic and event.diagnostic.code not in LEFT_TO_THE_POLICY:
                if self._may_abandon and not (self._has_out and self._may_misjudge_out):
                    self.error = event.diagnostic
