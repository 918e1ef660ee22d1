"""Decides what a reply amounts to under a policy. Nothing here changes the turn."""

import json
from collections.abc import Iterable
from typing import Any

from attrs import Factory, define, frozen

from lndl_compiler import ActionCall, Code, Diagnostic, Result, Severity
from lndl_compiler.internal import Group, Literal, note_key, quote, quote_all, walk

from ..contract import Contract
from ..policy import is_batched
from ..values import Reply
from .foreign_calls import Foreign, foreign_calls
from .memory import NOTE_PREFIX, recall
from .state import Slot, State

_MOST_ERRORS = 16
_BLOCK = "A block opens with a line ```lndl and closes with a line ```."


@frozen
class Refused:
    cause: str
    error: str


@define
class Accepted:
    batch: list[Slot] = Factory(list)
    has_out: bool = False
    #: The answer, if there is an OUT and no call is waiting.
    value: Any = None
    notes: dict[str, str] = Factory(dict)
    #: The aliases and `note.key`s that the reply declares, whose old values it ends.
    declared: set[str] = Factory(set)
    notices: list[str] = Factory(list)


def judge(contract: Contract, state: State, reply: Reply) -> Accepted | Refused:
    result, declared = _compile(contract, state, reply)
    errors = [found for found in result.diagnostics if found.severity is Severity.ERROR]
    for found in errors:
        if found.code in (Code.TRUNCATED, Code.TOO_LARGE):
            return Refused(found.code.value, found.message)
    # What a reply without LNDL means is for the policy to say.
    errors = [found for found in errors if found.code not in (Code.NO_LNDL, Code.FOREIGN_CALL)]
    foreign = []
    if reply.tool_calls or any(found.code is Code.FOREIGN_CALL for found in result.diagnostics):
        foreign = foreign_calls(contract, reply, declared | set(state.called))
        # A call written both ways is one call.
        own = set(map(_identity, result.calls))
        foreign = [each for each in foreign if not (each.call and _identity(each.call) in own)]
    verdict = _refusal(contract, state, reply.text or "", result, errors) or _plan(
        contract, state, result, declared, foreign
    )
    if isinstance(verdict, Refused) and foreign and verdict.cause != Code.FOREIGN_CALL:
        return Refused(verdict.cause, f"{verdict.error}\n{_listed(_unrun(foreign))}")
    return verdict


def errors_text(diagnostics: Iterable[Diagnostic]) -> str:
    errors = (found for found in diagnostics if found.severity is Severity.ERROR)
    return _listed([f"Line {found.line}: {found.message}" for found in errors])


def _listed(lines: list[str]) -> str:
    more = [f"There are {len(lines) - _MOST_ERRORS} more."] if len(lines) > _MOST_ERRORS else []
    return "\n".join(lines[:_MOST_ERRORS] + more)


def _compile(contract: Contract, state: State, reply: Reply) -> tuple[Result[Any], set[str]]:
    compiler, truncated = contract.compiler, reply.truncated
    result = compiler.compile(reply.text, *recall(state), truncated=truncated)
    declared = set()
    for node in (*result.program.lvars, *result.program.lacts):
        declared.add(node.alias)
        if key := note_key(node):
            declared.add(NOTE_PREFIX + key)
    if any(node.alias in state.kept for node in result.program.lacts):
        # A redeclared alias is a new call, and the compiler has just given it the old result.
        result = compiler.compile(reply.text, *recall(state, declared), truncated=truncated)
    return result, declared


def _identity(call: ActionCall) -> str:
    return json.dumps([call.function, sorted(call.arguments.items())])


def _refusal(
    contract: Contract, state: State, text: str, result: Result[Any], errors: list[Diagnostic]
) -> Refused | None:
    """What is wrong with the reply's own LNDL."""
    program, batched = result.program, is_batched(contract.policy)
    if batched and contract.tools and program.lacts and program.out_block:
        return Refused(
            "call-and-answer",
            "A round either calls or answers, and this one has both `<lact>` and `OUT`. "
            "Write the calls with no `OUT`, and answer once you have read their results.",
        )
    if batched and program.lacts and program.out_block:
        return Refused(Code.UNKNOWN_TOOL.value, "There are no tools. Answer with no `<lact>`.")
    missing = (Code.UNDECLARED_ALIAS, Code.MISSING_NOTE)
    named = [text[slice(*found.span)] for found in errors if found.code in missing]
    if earlier := [name for name in named if name in state.called]:
        if batched:
            return Refused(
                "bound-result",
                f"`OUT` names the result of {quote_all(earlier)}, and a result can't be the "
                "answer. Read the result, and write the answer yourself in an `<lvar>`.",
            )
        return Refused(
            "no-result",
            f"`OUT` names {quote_all(earlier)}, but no result is held under that name. "
            "Declare the call again, or write the value yourself.",
        )
    if errors:
        return Refused(errors[0].code.value, errors_text(errors))
    if alias := _quoted_call(result, state):
        return Refused(
            "bound-result",
            f"The string {quote(alias)} in `OUT` is also the alias of an earlier call. "
            "Write the value that you mean in an `<lvar>`.",
        )
    return None


def _quoted_call(result: Result[Any], state: State) -> str | None:
    """The alias in `["r1"]`, which would otherwise become the answer "r1"."""
    out = result.program.out_block
    if out is None or not state.called:
        return None
    for node in walk(out):
        if isinstance(node, Group) and len(node.items) == 1:
            only = node.items[0]
            if isinstance(only, Literal) and only.value in state.called:
                if only.value not in out.declared:
                    return str(only.value)
    return None


def _unrun(foreign: list[Foreign]) -> list[str]:
    return [
        " ".join([each.message, *(str(problem.message) for problem in each.problems)])
        for each in foreign
    ]


def _plan(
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
        return Refused(Code.FOREIGN_CALL.value, _listed(_unrun(foreign)))
    if problems := [problem for each in adopted for problem in each.problems]:
        return Refused(problems[0].code.value, "A call is not valid.")
    batch = _batch(result, adopted)
    ends = any(slot.function in policy.terminal_tools for slot in batch)
    # With a step missing, neither an ordered batch nor an answer is what the model meant.
    needs_every_call = (policy.sequential and batch) or (is_batched(policy) and has_out) or ends
    if unrun and (needs_every_call or not (batch or has_out)):
        return Refused(Code.FOREIGN_CALL.value, _listed(_unrun(foreign)))
    if refused := _past_bounds(contract, state, len(batch), has_out or ends):
        return refused
    notices = [_listed(_unrun(unrun))] if unrun else []
    for call in filter(None, (each.call for each in adopted)):
        notices.append(f"Your call {quote(call.raw_call, 200)} has the alias `{call.name}`.")
    planned = {slot.alias for slot in batch}
    if unreached := [node.alias for node in result.program.lacts if node.alias not in planned]:
        notices.append(f"`OUT` did not name {quote_all(unreached)}, so that did not run.")
    notes = {key: note for key, note in result.notes.items() if isinstance(note, str)}
    return Accepted(batch, has_out, result.value, notes, declared, notices)


def _batch(result: Result[Any], adopted: list[Foreign]) -> list[Slot]:
    """The calls to run, in the order in which they were written."""
    nodes = {node.alias: node for node in result.program.lacts}
    placed = [(each.start, Slot.of(each.call)) for each in adopted if each.call]
    for call in result.calls:
        slot, node = Slot.of(call), nodes[call.name]
        if key := note_key(node):
            slot.note = NOTE_PREFIX + key
        placed.append((node.start, slot))
    return [slot for _, slot in sorted(placed, key=lambda pair: pair[0])]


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
