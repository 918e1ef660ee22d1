"""Makes every change to a turn's state, for both `Turn` and the framework adapters."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import Factory, define, field

from lndl_compiler import (
    ActionCall,
    Continue,
    Diagnostic,
    Exhausted,
    Failed,
    LNDLError,
    Retry,
    Success,
)
from lndl_compiler.internal import NOTE_PREFIX, halt_of, printable, quote_all, round_report

from ..contract import Contract
from ..host_types import AbortTurn, Reply, RunCalls, Step
from ..policy import is_batched, is_ordered
from ..spend import Meter
from . import batch, memory, review
from .answers import answer_digest, find_answer, parsed_reply_of, rebuild_answer
from .conversation import later_instruction, past_rounds
from .judge import judge
from .repeats import Past
from .results import describe, failure_text
from .state import BatchCall, Hook, Phase, Round, State
from .verdicts import Accepted, HostFailure, Refused

_NEXT_CALL = {
    "instruction": "call next_instruction()",
    "reply": "it is waiting for receive_reply()",
    "results": "it is waiting for the results of its pending calls",
    "ended": "it has ended",
}


@define
class Engine:
    contract: Contract
    state: State
    #: The validation context that the target's validators receive.
    context: Any = None
    meter: Meter = Factory(Meter)
    answer: Success | None = None
    #: The exception that ended the turn, if it was raised in this process.
    cause: BaseException | None = None
    #: The compiler's diagnostics for the latest reply, other than errors.
    warnings: tuple[Diagnostic, ...] = ()
    #: The interrupted calls that have not yet been reported in an event.
    interrupted: list[ActionCall] = Factory(list)
    #: Whether `run` or `arun` is driving the turn, and not the host's own loop.
    is_driven: bool = False

    _schedule: batch.Schedule = field(init=False)
    #: The notes and results that this round's later calls may use as arguments.
    _known: memory.HostValues = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._plan()

    def _plan(self) -> None:
        self._schedule = batch.Schedule(self.state.batch, self.contract.policy)
        self._known = memory.HostValues(self.state, self.contract.policy, are_earlier=False)

    def resume(self) -> None:
        """Continues a saved turn that had ended: rebuilds its answer, or retries a host failure."""
        state = self.state
        if state.phase != "ended":
            return
        played = state.rounds[-1]
        if played.host_failed and state.batch:  # the calls have run, so only recheck the answer
            played.outcome, played.error, played.host_failed = "continue", None, False
            self._close(find_answer(self.contract, state, self.context))
        elif played.host_failed:
            state.rounds.pop()
            state.phase = "reply"
        else:
            if played.outcome == "success":
                self.answer = rebuild_answer(self.contract, state, self.context)
            self.meter.stop()

    def expect(self, *phases: Phase) -> None:
        if self.state.phase not in phases:
            raise RuntimeError(f"the turn was called out of order: {_NEXT_CALL[self.state.phase]}")

    def pending(self) -> list[BatchCall]:
        return self._schedule.runnable()

    def held(self) -> list[BatchCall]:
        """Returns the pending calls that wait for approval. While there are any, no call runs."""
        pending = self.pending()
        if self.is_driven:  # `run` asks its hooks itself, and marks the calls to hold
            return [batched for batched in pending if batched.approval == "asked"]
        for batched in pending:
            if not batched.begun and (batched.reviewed is not None or self.waits(batched)):
                review.review_once(self.contract, batched, self.waits(batched))
        return list(filter(self.waits, pending))

    def waits(self, batched: BatchCall) -> bool:
        return batched.approval == "asked" or bool(self._missing_hooks(batched))

    def _missing_hooks(self, batched: BatchCall) -> list[Hook]:
        """Returns the hooks yet to allow a call: none once the call began or went for approval."""
        hooks = () if batched.approval or batched.begun else self.state.hooks
        return [hook for hook in hooks if hook not in batched.cleared_by]

    def approval_message(self, held: list[BatchCall]) -> str:
        message = f"The call to {quote_all(each.function for each in held)} waits for approval."
        if hooks := dict.fromkeys(hook for each in held for hook in self._missing_hooks(each)):
            message += (
                f" The turn has run with {quote_all(hooks)}, which has not cleared it. "
                "Pass that to `run` again, or approve the call."
            )
        return message

    def ask(self) -> None:
        self.expect("instruction", "reply")
        self.state.phase = "reply"
        self.meter.requests += 1

    def take_reply(
        self, reply: Reply, verdict: Refused | None = None, past: Past | None = None
    ) -> Step:
        """Judges a reply and returns the next step.

        `verdict` is the refusal of a stream that was stopped early. `past` yields the earlier
        rounds, for a framework that stores them itself.
        """
        self.expect("reply")
        state = self.state
        found: Accepted | Refused | HostFailure | None = verdict
        self.warnings = ()
        if reply.cut_reason and (halt := halt_of(reply.cut_reason)):
            found = HostFailure(LNDLError(f"{halt} ({printable(reply.cut_reason)})."))
        elif not (found or reply.refusal):
            past = past or partial(past_rounds, state)
            found, self.warnings = judge(self.contract, state, reply, self.context, past)
        state.rounds.append(Round(asked=state.instruction_later, reply=reply.text or ""))
        state.rounds[-1].reply_phase = reply.phase
        state.rounds[-1].abandoned = verdict is not None
        self.meter.add_usage(reply)
        self.meter.add_calls(len(state.rounds), 0)
        if reply.refusal:
            state.rounds[-1].outcome, state.rounds[-1].error = "failed", reply.refusal
            self._end()
            return Failed(LNDLError(self.failure_message()))
        return self._commit(found) if isinstance(found, Accepted) else self._close(found)

    def begin(self, aliases: Iterable[str], begun: bool = True) -> bool:
        """Sets `begun` on the calls that have side effects. Returns whether there were any."""
        marked = [s for s in self._free(aliases) if not self.contract.is_read_only(s.function)]
        for batched in marked:
            batched.begun = begun
        return bool(marked)

    def give_up_begun(self) -> None:
        """Marks calls that began and gave no result as interrupted: their effects are unknown."""
        lost = [
            batched for batched in self.state.batch if batched.begun and batched.status == "waiting"
        ]
        for batched in lost:
            batch.interrupt(batched, self.contract.policy)
            self.state.rounds[-1].calls_run += 1
            self.state.rounds[-1].interrupted.append(batched)
            message = "The call %s of %s was interrupted, and may or may not have taken effect."
            batch.LOG.warning(message, batched.id, batched.function)
        if lost:
            self.interrupted += [batched.call for batched in lost]
            self._advance()

    def take_results(self, results: Mapping[str, Any]) -> Step:
        """Records results. Re-raises `AbortTurn`, `SystemExit` etc., leaving that call pending."""
        stop, calls = None, self._free(results)
        for batched in calls:
            self.meter.add_calls(len(self.state.rounds), 1)
            if isinstance(result := results[batched.alias], AbortTurn):
                stop, batched.begun, batched.was_aborted = stop or result, False, True
            elif batch.is_exit(result):
                stop = result
            else:
                batch.record(batched, result, self.contract.policy)
                self.state.rounds[-1].calls_run += 1
        step = self._advance(calls if all(each.status == "ok" for each in calls) else None)
        if stop:
            raise stop
        return step

    def hold(self, aliases: Iterable[str]) -> None:
        for batched in self._calls(aliases):
            batched.approval, batched.begun = "asked", False

    def approve(self, alias: str, arguments: Mapping[str, Any] | None) -> Step:
        (batched,) = self._calls([alias])
        review.review_once(self.contract, batched, is_waiting=True)
        undecided, batched.approval = batched.approval, "given"
        if arguments is None:
            with suppress(Exception):  # a validation error surfaces later, when the call runs
                review.review(self.contract, batched)
            return self._advance()
        try:
            review.edit(self.contract, batched, arguments)
        except BaseException:
            batched.approval = undecided
            raise
        self.state.rounds[-1].notices.append(round_report.edit_notice(alias, batched.written))
        return self._advance()

    def deny(self, alias: str, reason: str) -> Step:
        batch.withhold(self._calls([alias])[0], reason, self.contract.policy, denied=True)
        return self._advance()

    def stop(self, reason: str) -> Step:
        self.expect("results")
        for batched in self.state.batch:
            if batched.status == "waiting":
                batch.withhold(batched, reason, self.contract.policy)
        return self._advance()

    def failure_message(self) -> str:
        rounds = self.state.rounds
        error = rounds[-1].error or ""
        if rounds[-1].host_failed:
            return stopped_by(self.cause) if self.cause else error
        if rounds[-1].outcome == "failed":
            return f"The model refused: {printable(error)}"
        return f"No answer in {len(rounds)} round(s). The last error: {error}"

    def _calls(self, aliases: Iterable[str]) -> list[BatchCall]:
        self.expect("results")
        calls = {batched.alias: batched for batched in self.pending()}
        for alias in aliases:
            if alias not in calls:
                raise RuntimeError(f"{alias!r} is not pending; the turn awaits {quote_all(calls)}")
        return [calls[alias] for alias in aliases]

    def _free(self, aliases: Iterable[str]) -> list[BatchCall]:
        if held := [batched for batched in self.held() if batched.alias in aliases]:
            advice = f"Call approve() or deny() for {held[0].alias!r}."
            raise RuntimeError(f"{self.approval_message(held)} {advice}")
        return self._calls(aliases)

    def _commit(self, accepted: Accepted) -> Step:
        state, played = self.state, self.state.rounds[-1]
        played.parsed, played.calls_digest = accepted.parsed, accepted.calls_digest
        if accepted.parsed.reply != played.reply:
            played.joined_reply = accepted.parsed.reply
        state.cut_prose = ""
        pages = {each.alias for each in accepted.batch if each.is_page}
        memory.forget(state, accepted.parsed.declared.keys() - pages)
        memory.keep_notes(state, accepted.notes)
        played.has_out, played.notices = accepted.has_out, accepted.notices
        played.notes, played.repairs = list(accepted.notes), accepted.repairs
        if accepted.has_out and not accepted.batch:
            return self._close(Success(accepted.value))
        state.batch, state.phase = accepted.batch, "results"
        return self._advance()

    def _advance(self, succeeded: list[BatchCall] | None = None) -> Step:
        """Returns the batch's next step. Pass `succeeded` if only those calls have changed."""
        state, policy = self.state, self.contract.policy
        if succeeded is None:
            self._rule_out()
        for batched in succeeded or ():
            self._schedule.succeeded(batched)
            self._known.add(batched)
        self._prepare_wave()
        if calls := self.pending():
            return RunCalls(() if self.held() else tuple(map(review.as_it_runs, calls)))
        state.called += [name for batched in state.batch for name in batched.names]
        if policy.chains or is_ordered(policy) or not is_batched(policy):
            results = memory.batch_results(state)
            state.kept |= results
            notes = [name for name in results if name.startswith(NOTE_PREFIX)]
            state.rounds[-1].notes += [name.removeprefix(NOTE_PREFIX) for name in notes]
        return self._close(find_answer(self.contract, state, self.context))

    def _rule_out(self) -> None:
        batch.skip_the_blocked(self.state.batch, self.contract.policy)
        self._plan()

    def _prepare_wave(self) -> None:
        """Once no call is pending, fills in the arguments of the calls that waited for results."""
        contract = self.contract
        while (wave := self._schedule.wave) and not self.pending():
            parsed, self._schedule.wave = parsed_reply_of(contract, self.state), []
            for batched in wave:
                call = contract.passes.next_call(parsed, self._known, batched.alias)
                if isinstance(call, str):
                    batch.withhold(batched, call, contract.policy)
                else:
                    batched.prepare(call)
                    self._schedule.prepared(batched)
            if any(batched.status != "waiting" for batched in wave):
                self._rule_out()

    def _close(self, verdict: Success | Refused | HostFailure | None) -> Step:
        state, played, policy = self.state, self.state.rounds[-1], self.contract.policy
        if isinstance(verdict, Success):
            played.outcome, self.answer = "success", verdict
            state.answer_digest = answer_digest(state, verdict)
            self._end()
            return verdict
        if isinstance(verdict, HostFailure):
            played.outcome, played.host_failed, self.cause = "failed", True, verdict.error
            # `error` is saved with the turn, so omit other exceptions' text, which may be secret.
            is_ours = type(verdict.error) is LNDLError
            played.error = stopped_by(verdict.error, describe if is_ours else failure_text)
            self._end()
            return Failed(verdict.error)
        if verdict:
            played.outcome, played.error = "retry", verdict.error
            played.was_questioned = verdict.is_question
            self.meter.causes[len(state.rounds)] = verdict.cause
            if text := verdict.cut_prose:
                played.is_progress, state.cut_prose = len(text) > len(state.cut_prose), text
            if draft := verdict.draft:
                state.cut_prose = ""
                was_cut = draft.is_cut or bool(state.draft and state.draft.is_cut)
                played.is_progress, state.draft = was_cut and draft._has_grown, draft
        is_stuck = policy.max_repairs is not None and state.repairs_in_a_row > policy.max_repairs
        if is_stuck or len(state.rounds) == policy.round_budget:
            played.outcome = "exhausted"
            self._end()
            return Exhausted(played.error)
        if dropped := memory.trim(state, policy.max_kept_chars):
            played.notices.append(f"No longer kept, for lack of room: {quote_all(dropped)}.")
        state.instruction, state.instruction_later = later_instruction(self.contract, state)
        state.batch, state.phase, played.parsed = [], "instruction", None
        notes = tuple(played.notes)
        return Retry(verdict.error, notes) if verdict else Continue(notes)

    def _end(self) -> None:
        self.state.phase = "ended"
        self.meter.stop()


def stopped_by(failure: BaseException, words: Callable[[BaseException], str] = describe) -> str:
    return f"The turn was stopped by {words(failure)}"
