"""Compiles a reply with those of the earlier notes and results that it may name."""

from typing import Any, NamedTuple

from lndl_compiler import Result
from lndl_compiler.internal import compile_or_raise, note_key

from ..contract import Contract
from ..policy import Policy, is_batched
from ..values import Reply
from .memory import NOTE_PREFIX, Recalled, recall
from .state import State
from .verdicts import errors_in


class Compiled(NamedTuple):
    result: Result[Any]
    #: The aliases and `note.key`s that the reply declares.
    declared: set[str]


def for_an_answer(state: State, policy: Policy, without: set[str] | None = None) -> Recalled:
    hidden = state.called if is_batched(policy) else ()
    return recall(state.kept, {*hidden, *(without or ())})


def for_calls(state: State, policy: Policy, without: set[str]) -> Recalled:
    hidden = () if policy.chains else state.called
    return recall(state.kept, {*hidden, *without})


def compile_reply(contract: Contract, state: State, reply: Reply, context: Any) -> Compiled:
    """Raises a validator's own failure."""

    def compiled(recalled: Recalled) -> Result[Any]:
        cut = reply.cut_reason or reply.truncated
        return compile_or_raise(
            contract.compiler, reply.text, *recalled, truncated=cut, context=context
        )

    policy = contract.policy
    result = compiled(for_an_answer(state, policy))
    program, declared = result.program, set()
    for node in (*program.lvars, *program.lacts):
        declared.add(node.alias)
        if key := note_key(node):
            declared.add(NOTE_PREFIX + key)
    if not (program.lacts and state.kept):
        return Compiled(result, declared)
    # What it may name depends on what it turned out to be, and a redeclared alias is a new call.
    if program.out_block is None:
        return Compiled(compiled(for_calls(state, policy, declared)), declared)
    if not policy.chains and any(name.startswith(NOTE_PREFIX) for name in state.called):
        # `note.k` may hold a result: OUT can name it, but as an argument it would be a chain.
        unchained = compiled(for_calls(state, policy, declared))
        starts = [found.span.start for found in errors_in(unchained)]
        if any(node.start <= start < node.end for node in program.lacts for start in starts):
            return Compiled(unchained, declared)
    if not declared.isdisjoint(state.kept):
        result = compiled(for_an_answer(state, policy, declared))
    return Compiled(result, declared)
