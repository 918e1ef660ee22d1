"""Decides whether a reply is accepted under a policy. Nothing here changes the turn."""

from itertools import dropwhile
from typing import Any

from attrs import evolve

from lndl_compiler import Code, Diagnostic, Severity
from lndl_compiler.internal import (
    NOTE_PREFIX,
    Compiled,
    Foreign,
    ParsedReply,
    Trait,
    holds_list,
    is_echo,
    quote,
    quote_all,
)

from ..contract import Contract
from ..host_types import Reply
from ..policy import is_batched, is_ordered
from . import cut_prose
from .answers import changed_by_restore
from .batch import in_order_of_need, show_part
from .memory import HostValues, not_held
from .repeats import Past, calls_digest, identity, in_a_loop, recalled
from .state import BatchCall, State, Stored
from .verdicts import Accepted, HostFailure, Refused, cut_cause, errors_in, listed

_BLOCK = "A block opens with a line ```lndl and closes with a line ```."


def judge(
    contract: Contract, state: State, reply: Reply, context: Any, past: Past
) -> tuple[Accepted | Refused | HostFailure, tuple[Diagnostic, ...]]:
    """Returns the verdict on a reply, and the compiler's diagnostics other than errors."""
    prose_key = None if reply.tool_calls else contract.prose_key  # text beside calls is no answer
    whole = cut_prose.joined(state.cut_prose, reply.text or "") if prose_key else None
    parsed = contract.passes.read(
        whole or reply.text, reply.cut_reason or reply.truncated, prose_key, bool(state.draft)
    )
    known = HostValues(state, contract.policy, are_earlier=True)
    compiled = contract.passes.assemble(parsed, known, context, draft=state.draft)
    if compiled.host_failure:
        return HostFailure(compiled.host_failure), ()
    if is_echo(parsed.reply, parsed.program, contract.guidance):
        advice = "Write the real value in place of each placeholder and type."
        return Refused("echo", f"This only repeats the instructions. {advice}"), ()
    found = compiled.result.diagnostics
    warnings = tuple(each for each in found if each.severity is not Severity.ERROR)
    verdict = _verdict(contract, state, reply, compiled)
    if isinstance(verdict, Accepted):
        verdict = (
            _question(parsed, past)
            or recalled(contract, compiled, verdict.batch, known, past)
            or in_a_loop(contract, verdict.batch, verdict.calls_digest, past)
            or verdict
        )
    if reply.tool_calls or (parsed.program.lacts and is_batched(contract.policy)):
        # An answer in the same reply as a call can't have used the result, so it leaves no draft.
        compiled = compiled._replace(result=evolve(compiled.result, draft=state.draft))
    if isinstance(verdict, Refused):
        verdict = verdict.with_draft(compiled, state.draft)
    if prose_key:
        verdict = _with_kept_prose(state, compiled, verdict, is_joined=bool(whole))
    return verdict, warnings


def _with_kept_prose(
    state: State, compiled: Compiled, verdict: Accepted | Refused, is_joined: bool
) -> Accepted | Refused:
    """Keeps the prose of a cut reply, and refuses prose that neither continues nor restarts it."""
    parsed, kept = compiled.parsed, state.cut_prose
    is_cut = isinstance(verdict, Refused) and verdict.cause == Code.TRUNCATED
    text = cut_prose.text_to_keep(parsed) if is_cut and not compiled.result.draft else ""
    is_only_prose = parsed.is_prose or (text and not parsed.program.out_block)
    if kept and is_only_prose and not (is_joined or cut_prose.starts_anew(kept, parsed.reply)):
        cause = "This does not go on from the text that was cut."
        return Refused(Code.LOST_ITEMS.value, f"{cause} {cut_prose.request(kept)}")
    if text:
        error = f"{cut_cause(compiled.result)} {cut_prose.request(text)}"
        return Refused(Code.TRUNCATED.value, error, cut_prose=text)
    return verdict


def _question(parsed: ParsedReply, past: Past) -> Refused | None:
    """Refuses prose that may be a failed attempt at a call, but not twice in a row."""
    if (doubt := parsed.prose_doubt) is None:
        return None
    if (previous := next(past(), None)) and previous.was_questioned:
        return None
    return Refused(doubt.code.value, str(doubt.message), is_question=True)


def _verdict(
    contract: Contract, state: State, reply: Reply, compiled: Compiled
) -> Accepted | Refused:
    result = compiled.result
    for found in errors_in(result):
        if found.code in (Code.TRUNCATED, Code.TOO_LARGE):
            return Refused(found.code.value, found.message + _after_cut_tags(contract, compiled))
    foreign = []
    if reply.tool_calls or any(found.code is Code.FOREIGN_CALL for found in result.diagnostics):
        taken = {*compiled.parsed.declared, *state.called}
        foreign = contract.passes.foreign_calls(reply.text or "", reply.tool_calls, taken)
        # A call made both in LNDL and in the provider's own format counts once.
        own = {identity(contract, call) for call in result.calls}
        foreign = [
            each for each in foreign if not (each.call and identity(contract, each.call) in own)
        ]
    verdict = _refusal(contract, state, compiled) or _plan(contract, state, compiled, foreign)
    if isinstance(verdict, Refused) and foreign and verdict.cause != Code.FOREIGN_CALL:
        return Refused(verdict.cause, f"{verdict.error}\n{_unrun_text(foreign)}")
    return verdict


def _after_cut_tags(contract: Contract, compiled: Compiled) -> str:
    """Returns advice for a list answer that was cut off in `<lvar>` tags, or else ""."""
    parsed = compiled.parsed
    is_cut_in_tags = (parsed.program.lvars or parsed.broken) and not parsed.program.lacts
    if not (is_cut_in_tags and holds_list(contract.passes.target.shape)):
        return ""
    return " Start with `OUT`, and write each text in it, in quotes. If that is cut, it is kept."


def _refusal(contract: Contract, state: State, compiled: Compiled) -> Refused | None:
    """Returns a refusal if the reply's LNDL has errors, or wrongly both calls and answers."""
    program = compiled.result.program
    if is_batched(contract.policy) and program.lacts and program.out_block:
        if not contract.tools:
            return Refused(Code.UNKNOWN_TOOL.value, "There are no tools. Answer with no `<lact>`.")
        return Refused(
            "call-and-answer",
            "A round either calls or answers, and this one has both `<lact>` and `OUT`. "
            "Write the calls with no `OUT`, and answer once you have read their results.",
        )
    errors = [
        each for each in errors_in(compiled.result) if Trait.UP_TO_THE_HOST not in each.code.traits
    ]
    return changed_by_restore(state, compiled) or (Refused.of(errors, compiled) if errors else None)


def _plan(
    contract: Contract, state: State, compiled: Compiled, foreign: list[Foreign]
) -> Accepted | Refused:
    """Builds the batch of calls for a valid reply, or refuses it if the policy forbids them."""
    policy, result = contract.policy, compiled.result
    has_out = result.program.out_block is not None
    runs_foreign = policy.foreign_calls == "run" and not has_out
    adopted = [each for each in foreign if runs_foreign and not each.quoted]
    unrun = [each for each in foreign if not runs_foreign or each.quoted]
    if any(each.call is None for each in adopted):
        return Refused(Code.FOREIGN_CALL.value, _unrun_text(foreign))
    if problems := [problem for each in adopted for problem in each.problems]:
        return Refused(problems[0].code.value, "A call is not valid.")
    written = _batch(compiled, adopted)
    for batched in written:
        batched.read_only = contract.is_read_only(batched.function)
    batch = in_order_of_need(written)
    ends = any(batched.function in policy.terminal_tools for batched in batch)
    # Refuse the reply if skipping a non-LNDL call could change what later calls or the answer mean.
    is_in_order = policy.sequential or is_ordered(policy)
    needs_every_call = (is_in_order and batch) or (is_batched(policy) and has_out) or ends
    if unrun and (needs_every_call or not (batch or has_out)):
        return Refused(Code.FOREIGN_CALL.value, _unrun_text(foreign))
    if refused := _past_bounds(contract, state, batch, has_out or ends):
        return refused
    if refused := _after_the_end(batch, policy.terminal_tools):
        return refused
    if is_ordered(policy) and (refused := _out_of_order(written) or _page(contract, state, batch)):
        return refused
    notices = [_unrun_text(unrun)] if unrun else []
    for call in filter(None, (each.call for each in adopted)):
        notices.append(f"Your call {quote(call.raw_call, 200)} has the alias `{call.name}`.")
    planned = {batched.alias for batched in batch}
    if unreached := [node.alias for node in result.program.lacts if node.alias not in planned]:
        notices.append(f"`OUT` did not name {quote_all(unreached)}, so that did not run.")
    notes = {key: note for key, note in result.notes.items() if isinstance(note, str)}
    repairs = {found.code.value for found in result.diagnostics if found.severity is Severity.INFO}
    parsed, made = compiled.parsed, calls_digest(contract, batch, compiled.parsed)
    return Accepted(parsed, batch, made, has_out, result.value, notes, notices, sorted(repairs))


def _unrun_text(foreign: list[Foreign]) -> str:
    return listed(
        " ".join([each.message, *(str(problem.message) for problem in each.problems)])
        for each in foreign
    )


def _batch(compiled: Compiled, adopted: list[Foreign]) -> list[BatchCall]:
    """Returns the LNDL calls and the `adopted` non-LNDL ones, in the order written."""
    ready = {call.name: call for call in compiled.result.calls}
    placed = [(each.start, BatchCall.of(each.call)) for each in adopted if each.call]
    declared = compiled.parsed.declared.items()
    notes = {node.alias: name for name, node in declared if name.startswith(NOTE_PREFIX)}
    for alias, call in compiled.resolved.calls.items() if compiled.result.ok else ():
        node, function = call.node, call.parsed.function
        batched = BatchCall(
            alias=alias, function=function, written=node.call, note=notes.get(alias)
        )
        if alias in ready:
            batched.prepare(ready[alias])
        else:
            batched.needs = list(call.needs)
        placed.append((node.start, batched))
    return [batched for _, batched in sorted(placed, key=lambda pair: pair[0])]


def _out_of_order(written: list[BatchCall]) -> Refused | None:
    """Refuses a forward reference to a result, which would reorder side effects."""
    if all(batched.read_only for batched in written):
        return None
    places = {batched.alias: place for place, batched in enumerate(written)}
    for batched in written:
        if later := [name for name in batched.needs if places[name] > places[batched.alias]]:
            cause = f"Calls run in the order written, and `{batched.alias}` takes the result of"
            return Refused("call-order", f"{cause} `{later[0]}`. Write `{later[0]}` first.")
    return None


def _page(contract: Contract, state: State, batch: list[BatchCall]) -> Refused | None:
    """Answers the calls to the built-in paging tool, which the host never sees."""
    for batched in (each for each in batch if each.function == contract.paging_tool):
        name, number = map(batched.call.arguments.get, ("result", "part"))
        if not (name and number):
            return Refused("no-result", f"Give `{batched.function}` a name in quotes and a number.")
        if name not in state.kept:
            return Refused("no-result", str(not_held(name)))
        if number > len(parts := state.kept[name].parts):
            return Refused("no-result", f"{quote(name)} has no part {number}: its end was shown.")
        batched.status, batched.result, batched.is_page = "ok", Stored(encoded=None), True
        show_part(batched, name, parts, number)
    return None


def _after_the_end(batch: list[BatchCall], terminal_tools: tuple[str, ...]) -> Refused | None:
    """Refuses calls after a terminal tool. They won't run, but the answer may assume they did."""
    ending = list(dropwhile(lambda batched: batched.function not in terminal_tools, batch))
    if late := [batched.alias for batched in ending if batched.written != ending[0].written]:
        return Refused(
            "call-after-terminal",
            f"`{ending[0].function}` ends a round, so {quote_all(late)} would not run. "
            "Call it once, as the last call.",
        )
    return None


def _past_bounds(
    contract: Contract, state: State, batch: list[BatchCall], may_answer: bool
) -> Refused | None:
    policy, calls = contract.policy, len(batch)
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
    to_run = sum(batched.function != contract.paging_tool for batched in batch)
    if to_run > (left := policy.max_total_calls - state.calls_run):
        advice = f"Make at most {left}, or answer." if left else "Answer from what you have."
        error = f"Only {left} of the {policy.max_total_calls} call(s) allowed are left. {advice}"
        return Refused("call-cap", error)
    if len(state.rounds) + 1 == policy.round_budget and not may_answer:
        unread = " Its calls did not run, since no round could read their results." if calls else ""
        return Refused("no-answer", f"The last round has no answer.{unread}")
    return None
