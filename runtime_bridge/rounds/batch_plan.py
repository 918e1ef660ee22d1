"""The calls of a valid reply as a batch, if the policy's rules and bounds allow them."""

from itertools import dropwhile
from typing import Any

from lndl_compiler import Code, Result, Severity
from lndl_compiler.internal import Foreign, note_key, quote, quote_all, waiting_calls

from ..contract import Contract
from ..policy import is_batched
from .memory import NOTE_PREFIX
from .state import Slot, State
from .verdicts import Accepted, Refused, listed
from .waves import in_order_of_need

_BLOCK = "A block opens with a line ```lndl and closes with a line ```."


def plan(
    contract: Contract,
    state: State,
    result: Result[Any],
    declared: set[str],
    foreign: list[Foreign],
) -> Accepted | Refused:
    policy, has_out = contract.policy, result.program.out_block is not None
    runs_foreign = policy.foreign_calls == "run" and not has_out
    adopted = [each for each in foreign if runs_foreign and not each.quoted]
    unrun = [each for each in foreign if not runs_foreign or each.quoted]
    if any(each.call is None for each in adopted):
        return Refused(Code.FOREIGN_CALL.value, unrun_text(foreign))
    if problems := [problem for each in adopted for problem in each.problems]:
        return Refused(problems[0].code.value, "A call is not valid.")
    batch = _batch(result, adopted)
    ends = any(slot.function in policy.terminal_tools for slot in batch)
    # With a step missing, neither an ordered batch nor an answer is what the model meant.
    needs_every_call = (policy.sequential and batch) or (is_batched(policy) and has_out) or ends
    if unrun and (needs_every_call or not (batch or has_out)):
        return Refused(Code.FOREIGN_CALL.value, unrun_text(foreign))
    if refused := _past_bounds(contract, state, len(batch), has_out or ends):
        return refused
    if refused := _after_the_end(batch, policy.terminal_tools):
        return refused
    notices = [unrun_text(unrun)] if unrun else []
    for call in filter(None, (each.call for each in adopted)):
        notices.append(f"Your call {quote(call.raw_call, 200)} has the alias `{call.name}`.")
    planned = {slot.alias for slot in batch}
    if unreached := [node.alias for node in result.program.lacts if node.alias not in planned]:
        notices.append(f"`OUT` did not name {quote_all(unreached)}, so that did not run.")
    notes = {key: note for key, note in result.notes.items() if isinstance(note, str)}
    repairs = {found.code.value for found in result.diagnostics if found.severity is Severity.INFO}
    return Accepted(batch, has_out, result.value, notes, declared, notices, sorted(repairs))


def unrun_text(foreign: list[Foreign]) -> str:
    return listed(
        " ".join([each.message, *(str(problem.message) for problem in each.problems)])
        for each in foreign
    )


def _batch(result: Result[Any], adopted: list[Foreign]) -> list[Slot]:
    """The calls to run, in the order in which they were written."""
    nodes = {node.alias: node for node in result.program.lacts}
    ready = {call.name: call for call in result.calls}
    placed = [(each.start, Slot.of(each.call)) for each in adopted if each.call]
    for alias, needs in waiting_calls(result).items():
        node = nodes[alias]
        if alias in ready:
            slot = Slot.of(ready[alias])
        else:
            assert node.parsed
            function = node.parsed.function
            slot = Slot(alias=alias, function=function, written=node.call, needs=list(needs))
        if key := note_key(node):
            slot.note = NOTE_PREFIX + key
        placed.append((node.start, slot))
    return in_order_of_need([slot for _, slot in sorted(placed, key=lambda pair: pair[0])])


def _after_the_end(batch: list[Slot], terminal_tools: tuple[str, ...]) -> Refused | None:
    """A terminal call's answer may speak of the calls after it, which would never run."""
    ending = list(dropwhile(lambda slot: slot.function not in terminal_tools, batch))
    if late := [slot.alias for slot in ending if slot.written != ending[0].written]:
        return Refused(
            "call-after-terminal",
            f"`{ending[0].function}` ends a round, so {quote_all(late)} would not run. "
            "Call it once, as the last call.",
        )
    return None


def _past_bounds(contract: Contract, state: State, calls: int, may_answer: bool) -> Refused | None:
    policy = contract.policy
    if is_batched(policy) and not (calls or may_answer):
        choices = "`<lact>` calls, or the answer with `OUT`," if contract.tools else "the answer"
        error = f"This reply has no call and no `OUT`. Write {choices} in an `lndl` block. {_BLOCK}"
        if contract.tools:
            error += " A call written any other way, such as an `<invoke>` tag, does not run."
        return Refused("no-call-or-answer", error)
    if calls > policy.max_calls_per_round:
        return Refused(
            "too-many-calls",
            f"A round may make at most {policy.max_calls_per_round} call(s), and this one has "
            f"{calls}. Split the work over several rounds.",
        )
    if calls > (left := policy.max_total_calls - state.calls_run):
        advice = f"Make at most {left}, or answer." if left else "Answer from what you have."
        error = f"Only {left} of the {policy.max_total_calls} call(s) allowed are left. {advice}"
        return Refused("call-cap", error)
    if len(state.rounds) + 1 == policy.round_budget and not may_answer:
        unread = " Its calls did not run, since no round could read their results." if calls else ""
        return Refused("no-answer", f"The last round has no `OUT`.{unread}")
    return None
