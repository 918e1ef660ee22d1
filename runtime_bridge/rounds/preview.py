"""Follows a reply as it streams in, for its partial value and any early error."""

from typing import Any

from lndl_compiler import Diagnostic, Result, Stream, StreamEvent
from lndl_compiler.internal import ANSWER_KEY, Items, OpenProse, Trait

from ..contract import Contract
from . import cut_prose
from .memory import HostValues
from .state import State
from .verdicts import draft_to_keep


class Preview:
    def __init__(self, contract: Contract, state: State, context: Any, with_items: bool) -> None:
        passes, known = contract.passes, HostValues(state, contract.policy, are_earlier=True)
        draft = state.draft

        def compile_text(text: str, truncated: bool | str) -> Result[Any]:
            # The target's validators are left for the finished reply.
            parsed = passes.read(text, truncated, has_draft=bool(draft))
            compiled = passes.assemble(parsed, known, validates=False, draft=draft)
            # Don't stop the stream early if the reply leaves a draft that an EDIT can fix.
            self._may_abandon &= not draft_to_keep(compiled, draft)
            return compiled.result

        items = Items(passes, context, draft) if with_items else None
        self._stream = Stream(compile_text, passes, False, bool(draft), items)
        #: The `item` and `reset` events that have not yet been sent to the host.
        self.items: list[StreamEvent] = []
        self._prose_key, self._prose = contract.prose_key, OpenProse()
        self._cut_prose = state.cut_prose
        # Stop a stream early at most once a turn. The "error" may be in the model's thinking aloud,
        # in which case every retry would be stopped too.
        is_last = len(state.rounds) + 1 == contract.policy.round_budget
        self._may_abandon = not (is_last or any(played.abandoned for played in state.rounds))
        #: The error that no further text can fix, if there is one. The stream is then closed.
        self.error: Diagnostic | None = None

    @property
    def partial(self) -> Any:
        if text := self._prose.text:
            kept = self._cut_prose
            if kept and not cut_prose.starts_anew(kept, text):
                text = cut_prose.joined(kept, text) or kept
            return {ANSWER_KEY: text} if self._prose_key == ANSWER_KEY else text
        return self._stream.partial

    def finish(self) -> None:
        if self._prose_key:
            self._prose.finish()

    def feed(self, text: str) -> None:
        if self._prose_key:
            self._prose.feed(text)
        for event in self._stream.feed(text):
            if event.kind in ("item", "reset"):
                self.items.append(event)
            if event.kind in ("out", "reset"):
                self.error = None
            elif event.diagnostic and Trait.UP_TO_THE_HOST not in event.diagnostic.code.traits:
                if self._may_abandon:
                    self.error = event.diagnostic
