"""`Turn`: every change of a turn's state is made here, and none of it does I/O."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

from attrs import evolve

from lndl_compiler import (
    ActionCall,
    Continue,
    Exhausted,
    Failed,
    LndlRoundRecord,
    LndlTrace,
    Retry,
    Success,
)
from lndl_compiler.internal import printable, quote_all

from ..contract import Contract
from ..policy import DEFAULT, Policy, is_batched
from ..prompting.guidance import write_guidance
from ..spend import Meter, Spend
from ..values import Outcome, Reply, RunCalls, Step, TurnError
from . import batch, memory, saving
from .answers import conclude
from .messages import conversation, first_instruction, later_instruction
from .reply_verdicts import Accepted, Refused, judge
from .state import Phase, Round, Slot, State

_NEXT_CALL = {
    "instruction": "call next_instruction()",
    "reply": "it is waiting for receive_reply()",
    "results": "it is waiting for the results of its pending calls",
    "ended": "it has ended",
}


class Turn:
    """One instruction and the rounds that answer it. The host sends requests and runs calls.

    Each `receive_…`, `deny` and `stop` returns the next step: `RunCalls`; `Continue` or `Retry`
    (ask again); or `Success`, `Exhausted` or `Failed` (the end). A call out of order raises
    `RuntimeError`. A bad reply never raises.

    >>> turn = Turn("How many?", tools=[{"name": "count"}])
    >>> turn.next_instruction()
    'How many?'
    >>> turn.receive_reply("<lact n>count()</lact>").calls[0].function
    'count'
    >>> turn.receive_results({"n": 7})
    Continue(notes_committed=())
    >>> _ = turn.next_instruction()
    >>> turn.receive_reply('OUT{answer: "Seven."}')
    Success(output=Answer(answer='Seven.'))
    """

    def __init__(
        self,
        instruction: str,
        *,
        tools: Iterable[Any] = (),
        target: Any = None,
        policy: Policy | str = DEFAULT,
    ) -> None:
        if not isinstance(instruction, str):
            raise TypeError(f"an instruction is a str, not {type(instruction).__name__}")
        contract = Contract(target, tools, policy)
        first = first_instruction(contract, instruction)
        self._begin(contract, State(instruction=first, instruction_later=first))

    def _begin(self, contract: Contract, state: State) -> None:
        self._contract, self._state, self._meter = contract, state, Meter()
        self._answer: Success | None = None

    def save(self) -> str:
        """The turn as JSON, with its policy, tool definitions and schema. Any state will do."""
        return saving.dump(self._contract, self._state)

    @classmethod
    def restore(
        cls, saved: str | bytes, *, tools: Iterable[Any] | None = None, target: Any = None
    ) -> Self:
        """Go on from `save()`. Pass Python tools and a Python target again, as JSON can't hold
        them. A damaged record, or an unknown version or policy, is a `ValueError`."""
        turn = cls.__new__(cls)
        turn._begin(*saving.load(saved, tools, target))
        if turn.state == "ended" and turn._state.rounds[-1].outcome == "success":
            answer = conclude(turn._contract, turn._state)
            if not isinstance(answer, Success):
                raise ValueError("the saved turn's answer can't be rebuilt for this target")
            turn._answer = answer
        if turn.state == "ended":
            turn._meter.stop()
        return turn

    @property
    def state(self) -> Phase:
        """What comes next: "instruction", "reply", "results", or nothing once "ended"."""
        return self._state.phase

    @property
    def policy(self) -> Policy:
        return self._contract.policy

    @cached_property
    def guidance(self) -> str:
        """The system prompt. It is the same for every turn with this target, tools and policy."""
        return write_guidance(self._contract)

    @property
    def tool_schemas(self) -> list[dict[str, Any]]:
        """What to send with each request, as {name, description, parameters}: empty, except under
        `lndl`, whose guidance does not list the tools."""
        return self._contract.definitions() if self.policy.name == "lndl" else []

    @property
    def messages(self) -> list[dict[str, str]]:
        """The guidance, the rounds so far, and any instruction that awaits its reply."""
        return conversation(self.guidance, self._state)

    @property
    def pending(self) -> tuple[ActionCall, ...]:
        """The calls to run now. More of the batch may follow them."""
        return tuple(slot.call for slot in batch.runnable(self._state.batch, self.policy))

    @property
    def spend(self) -> Spend:
        return self._meter.read()

    @property
    def trace(self) -> LndlTrace:
        title = self._contract.schema.get("title")
        rounds = self._state.rounds
        return LndlTrace(
            [LndlRoundRecord(r.reply, r.outcome, r.error, r.calls_run, title) for r in rounds]
        )

    def next_instruction(self) -> str:
        """The next user message, which counts as a request. Call it again to resend."""
        self._expect("instruction", "reply")
        self._state.phase = "reply"
        self._meter.requests += 1
        return self._state.instruction

    def receive_reply(self, reply: Reply | str | None, *, truncated: bool = False) -> Step:
        self._expect("reply")
        if reply is None or isinstance(reply, str):
            reply = Reply(reply)
        elif not isinstance(reply, Reply):
            raise TypeError(f"a reply is a str, a Reply or None, not {type(reply).__name__}")
        if truncated:
            reply = evolve(reply, truncated=True)
        state = self._state
        verdict = None if reply.refusal else judge(self._contract, state, reply)
        state.rounds.append(Round(asked=state.instruction_later, reply=reply.text or ""))
        self._meter.add_usage(reply)
        self._meter.add_calls(len(state.rounds), 0)
        if verdict is None:
            state.rounds[-1].outcome, state.rounds[-1].error = "failed", reply.refusal
            self._end()
            return Failed(self._error())
        return self._close(verdict) if isinstance(verdict, Refused) else self._commit(verdict)

    def receive_results(self, results: Mapping[str, Any]) -> Step:
        """Take results of some or all pending calls, by alias. An exception is a failed call."""
        for slot in self._slots(results):
            batch.record(slot, results[slot.alias], self.policy)
            self._state.rounds[-1].calls_run += 1
            self._meter.add_calls(len(self._state.rounds), 1)
        return self._advance()

    def deny(self, alias: str, reason: str = "The host does not allow this call.") -> Step:
        """Decline to run a pending call. In a sequential batch the rest don't run either."""
        batch.withhold(self._slots([alias])[0], str(reason), self.policy, denied=True)
        return self._advance()

    def stop(self, reason: str = "The host stopped the batch.") -> Step:
        """Run no more of this round's calls. The model is told which, and `reason`."""
        self._expect("results")
        for slot in self._state.batch:
            if slot.status == "waiting":
                batch.withhold(slot, str(reason), self.policy)
        return self._advance()

    def outcome(self) -> Outcome:
        """The answer of a turn that has ended. Raises `TurnError` if it ended with none."""
        self._expect("ended")
        if self._answer is None:
            raise self._error()
        return Outcome(self._answer.output, self.spend, self.trace)

    def _expect(self, *phases: Phase) -> None:
        if self.state not in phases:
            raise RuntimeError(f"the turn was called out of order: {_NEXT_CALL[self.state]}")

    def _slots(self, aliases: Iterable[str]) -> list[Slot]:
        self._expect("results")
        slots = {slot.alias: slot for slot in batch.runnable(self._state.batch, self.policy)}
        for alias in aliases:
            if alias not in slots:
                raise RuntimeError(f"{alias!r} is not pending; the turn awaits {quote_all(slots)}")
        return [slots[alias] for alias in aliases]

    def _commit(self, accepted: Accepted) -> Step:
        state, played = self._state, self._state.rounds[-1]
        memory.forget(state, accepted.declared)
        memory.keep_notes(state, accepted.notes)
        played.has_out, played.notices = accepted.has_out, accepted.notices
        played.notes = list(accepted.notes)
        if accepted.has_out and not accepted.batch:
            return self._close(Success(accepted.value))
        state.batch, state.phase = accepted.batch, "results"
        return self._advance()

    def _advance(self) -> Step:
        state = self._state
        batch.skip_the_blocked(state.batch, self.policy)
        if calls := self.pending:
            return RunCalls(calls)
        for slot in state.batch:
            state.called += slot.names
            if slot.result and not is_batched(self.policy):
                state.kept |= dict.fromkeys(slot.names, slot.result)
                if slot.note:
                    state.rounds[-1].notes.append(slot.note.removeprefix(memory.NOTE_PREFIX))
        return self._close(conclude(self._contract, state))

    def _close(self, verdict: Success | Refused | None) -> Step:
        state, played = self._state, self._state.rounds[-1]
        if isinstance(verdict, Success):
            played.outcome, self._answer = "success", verdict
            self._end()
            return verdict
        if verdict:
            played.outcome, played.error = "retry", verdict.error
            self._meter.causes[len(state.rounds)] = verdict.cause
        if len(state.rounds) == self.policy.round_budget:
            played.outcome = "exhausted"
            self._end()
            return Exhausted(played.error)
        if dropped := memory.trim(state, self.policy.max_kept_chars):
            played.notices.append(f"No longer kept, for lack of room: {quote_all(dropped)}.")
        state.instruction, state.instruction_later = later_instruction(self._contract, state)
        state.batch, state.phase = [], "instruction"
        notes = tuple(played.notes)
        return Retry(verdict.error, notes) if verdict else Continue(notes)

    def _end(self) -> None:
        self._state.phase = "ended"
        self._meter.stop()

    def _error(self) -> TurnError:
        rounds = self._state.rounds
        if rounds[-1].outcome == "failed":
            reason, message = "refusal", f"The model refused: {printable(rounds[-1].error or '')}"
        else:
            reason = "exhausted"
            message = f"No answer in {len(rounds)} round(s). The last error: {rounds[-1].error}"
        return TurnError(
            message, reason=reason, spend=self.spend, trace=self.trace, saved=self.save()
        )
