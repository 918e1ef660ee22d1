"""Decides what a reply amounts to under a policy. Nothing here changes the turn."""

import json
from typing import Any

from lndl_compiler import ActionCall, Code, Diagnostic, Result, Severity
from lndl_compiler.internal import (
    CALL_DOUBTS,
    Group,
    Literal,
    foreign_calls,
    is_echo,
    quote,
    quote_all,
    walk,
)

from ..contract import Contract
from ..policy import is_batched
from ..values import Reply
from .batch_plan import plan, unrun_text
from .rebuilt import changed_by_restore
from .reply_scope import compile_reply
from .state import State
from .verdicts import Accepted, HostFailure, Refused, errors_in

#: What a reply with these errors means is for the policy to say.
LEFT_TO_THE_POLICY = (Code.NO_LNDL, Code.FOREIGN_CALL)
#: Where the model writes a value of its own, in each form.
_OWN_VALUE = {"compact": "in `OUT`, or in an `<lvar>` if it is long", "tags": "in an `<lvar>`"}


def judge(
    contract: Contract, state: State, reply: Reply, context: Any
) -> tuple[Accepted | Refused | HostFailure, tuple[Diagnostic, ...]]:
    """The verdict, and what the compiler found short of errors."""
    try:
        result, declared = compile_reply(contract, state, reply, context)
    except Exception as failure:
        return HostFailure(failure), ()
    if is_echo(reply.text or "", result.program, contract.guidance):
        advice = "Write the real value in place of each placeholder and type."
        return Refused("echo", f"This only repeats the instructions. {advice}"), ()
    warnings = tuple(each for each in result.diagnostics if each.severity is not Severity.ERROR)
    return _verdict(contract, state, reply, result, declared), warnings


def _verdict(
    contract: Contract, state: State, reply: Reply, result: Result[Any], declared: set[str]
) -> Accepted | Refused:
    for found in errors_in(result):
        if found.code in (Code.TRUNCATED, Code.TOO_LARGE):
            return Refused(found.code.value, found.message)
    foreign = []
    if reply.tool_calls or any(found.code is Code.FOREIGN_CALL for found in result.diagnostics):
        taken = declared | set(state.called)
        foreign = foreign_calls(contract.compiler, reply.text or "", reply.tool_calls, taken)
        # A call written both ways is one call.
        own = set(map(_identity, result.calls))
        foreign = [each for each in foreign if not (each.call and _identity(each.call) in own)]
    verdict = (
        _refusal(contract, state, reply.text or "", result, declared)
        or _doubt(contract, result, bool(foreign))
        or plan(contract, state, result, declared, foreign)
    )
    if isinstance(verdict, Refused) and foreign and verdict.cause != Code.FOREIGN_CALL:
        return Refused(verdict.cause, f"{verdict.error}\n{unrun_text(foreign)}")
    return verdict


def _identity(call: ActionCall) -> str:
    return json.dumps([call.function, sorted(call.arguments.items())])


def _refusal(
    contract: Contract, state: State, text: str, result: Result[Any], declared: set[str]
) -> Refused | None:
    """What is wrong with the reply's own LNDL."""
    program, batched = result.program, is_batched(contract.policy)
    own_value = _OWN_VALUE[contract.policy.form]
    if batched and contract.tools and program.lacts and program.out_block:
        return Refused(
            "call-and-answer",
            "A round either calls or answers, and this one has both `<lact>` and `OUT`. "
            "Write the calls with no `OUT`, and answer once you have read their results.",
        )
    if batched and program.lacts and program.out_block:
        return Refused(Code.UNKNOWN_TOOL.value, "There are no tools. Answer with no `<lact>`.")
    errors = [found for found in errors_in(result) if found.code not in LEFT_TO_THE_POLICY]
    if earlier := _earlier_calls(state, text, errors, Code.UNDECLARED_ALIAS, Code.MISSING_NOTE):
        if batched:
            return Refused(
                "bound-result",
                f"`OUT` names the result of {quote_all(earlier)}, and a result can't be the "
                f"answer. Read the result, and write the answer yourself {own_value}.",
            )
        return Refused(
            "no-result",
            f"`OUT` names {quote_all(earlier)}, but no result is held under that name. "
            "Declare the call again, or write the value yourself.",
        )
    taken = _earlier_calls(state, text, errors, Code.INVALID_CALL)
    if earlier := [name for name in taken if name not in declared]:
        why = "no result is held under that name"
        if not contract.policy.chains:
            why = "a call can't take a result"
        error = f"An argument names {quote_all(earlier)}, but {why}. Write the value itself."
        return Refused("no-result", error)
    if refused := changed_by_restore(state, result, declared):
        return refused
    if errors:
        return Refused.of(errors)
    if alias := _quoted_call(result, state):
        return Refused(
            "bound-result",
            f"The string {quote(alias)} in `OUT` is also the alias of an earlier call. Write the "
            f"value that you mean {own_value}. If it is that very text, use an `<lvar>`.",
        )
    return None


def _earlier_calls(state: State, text: str, errors: list[Diagnostic], *codes: Code) -> list[str]:
    """The calls of earlier rounds that these errors are about: `u`, for one at `u.id`."""
    places = [f"{text[slice(*found.span)]}." for found in errors if found.code in codes]
    return [n for n in state.called if any(p.startswith((f"{n}.", f"{n}[")) for p in places)]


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


def _doubt(contract: Contract, result: Result[Any], has_foreign: bool) -> Refused | None:
    """A warning that leaves a call in doubt. In a plain answer only an unread call does."""
    doubts = [found for found in result.diagnostics if found.code in CALL_DOUBTS]
    if not (result.calls or has_foreign):
        doubts = [found for found in doubts if contract.tools and found.code is Code.UNREAD_CALL]
    return Refused.of(doubts) if doubts else None
