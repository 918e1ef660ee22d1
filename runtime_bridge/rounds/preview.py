"""What a reply shows while it is still being written."""

from typing import Any

from lndl_compiler import Diagnostic, Result, Stream
from lndl_compiler.internal import ANSWER_KEY, OpenProse

from ..contract import Contract
from .judge import LEFT_TO_THE_POLICY
from .memory import Known
from .state import State


class Preview:
    def __init__(self, contract: Contract, state: State) -> None:
        passes, known = contract.passes, Known(state, contract.policy, are_earlier=True)

        def compile_text(text: str, truncated: bool | str) -> Result[Any]:
            # The user's validators are left for the finished reply, so that they run once.
            return passes.assemble(passes.read(text, truncated), known, validates=False).result

        self._stream = Stream(compile_text, passes)
        self._prose_key, self._prose = contract.prose_key, OpenProse()
        # The error may be in reasoning that the template opened, and then it will come again.
        is_last = len(state.rounds) + 1 == contract.policy.round_budget
        self._may_abandon = not (is_last or any(played.abandoned for played in state.rounds))
        #: Why no more text can make the reply valid.
        self.error: Diagnostic | None = None

    @property
    def partial(self) -> Any:
        if text := self._prose.text:
            return {ANSWER_KEY: text} if self._prose_key == ANSWER_KEY else text
        return self._stream.partial

    def finish(self) -> None:
        if self._prose_key:
            self._prose.finish()

    def feed(self, text: str) -> None:
        if self._prose_key:
            self._prose.feed(text)
        for event in self._stream.feed(text):
            if event.kind in ("out", "reset"):
                self.error = None
            elif event.diagnostic and event.diagnostic.code not in LEFT_TO_THE_POLICY:
                if self._may_abandon:
                    self.error = event.diagnostic
