"""Refuses an old call that the model only quotes, and a batch of calls that it keeps repeating."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lndl_compiler import ActionCall, Code
from lndl_compiler.internal import (
    Compiled,
    ParsedReply,
    exact_numbers,
    pattern,
    quote,
    round_report,
)

from ..contract import Contract
from .memory import HostValues
from .results import digest
from .review import comparable
from .state import BatchCall
from .verdicts import Refused

_HAS_RUN = ("ok", "failed", "interrupted")


class PastRound(NamedTuple):
    reply: str
    #: The results and errors that the model was sent after this reply.
    report: round_report.RoundReport
    #: A hash of the round's calls. It is empty for a round of an earlier turn.
    calls_digest: str = ""
    was_questioned: bool = False


#: A function that lazily yields the conversation's earlier rounds, the latest first.
Past = Callable[[], Iterator[PastRound]]


def identity(contract: Contract, call: ActionCall) -> str:
    """Returns a key that is equal for calls with the same tool and arguments, however written."""
    as_json = exact_numbers.exact_json(contract.with_defaults(call))
    return ascii([call.function, comparable(exact_numbers.from_exact_json(as_json))])


def calls_digest(contract: Contract, batch: list[BatchCall], parsed: ParsedReply) -> str:
    """Hashes a batch's calls, ignoring aliases. A call that awaits a result is hashed as text."""
    names = {batched.alias: f"<{place}>" for place, batched in enumerate(batch)}
    names |= {node.alias: ascii(node.content) for node in parsed.program.lvars}

    def as_text(written: str) -> str:
        return pattern("$QUOTED|$NAME").sub(lambda word: names.get(word[0], word[0]), written)

    calls = [
        as_text(c.written) if c.arguments is None else identity(contract, c.call) for c in batch
    ]
    return digest(calls) if calls else ""


def in_a_loop(contract: Contract, batch: list[BatchCall], made: str, past: Past) -> Refused | None:
    """Refuses a batch that keeps recurring with the same results. `made` is the batch's digest."""
    most = contract.policy.max_identical_rounds
    if most is None or all(batched.read_only for batched in batch):
        return None
    results = []
    for played in islice((each for each in past() if each.report.results), most):
        if played.calls_digest != made:
            return None
        results.append([(each.status, each.text) for each in played.report.results])
    if not results or results.count(results[0]) < most:
        return None
    return Refused(
        "repeated-round",
        f"The last {most} round(s) made exactly these calls, with the same results, so they did "
        "not run again. Do something else, or answer.",
    )


def recalled(
    contract: Contract, compiled: Compiled, batch: list[BatchCall], known: HostValues, past: Past
) -> Refused | None:
    """Refuses a repeat of a call with side effects amid prose, which may only be describing it."""
    changes = {batched.alias: batched for batched in batch if not batched.read_only}
    if not (changes and compiled.parsed.has_calls_in_prose):
        return None
    for played in past():
        ran = (each.alias for each in played.report.results if each.status in _HAS_RUN)
        if aliases := [alias for alias in ran if alias in changes]:
            parsed = contract.passes.read(played.reply)
            earlier = contract.passes.assemble(parsed, known, validates=False)
            for alias in _same_calls(contract, aliases, compiled, earlier, played.report):
                return Refused(
                    Code.AMBIGUOUS_CALL.value,
                    f"The call {quote(alias)} has already run, so this may only be a report of "
                    "it. To run it again, give it a new name. To report it, leave the tag out.",
                )
    return None


def _same_calls(
    contract: Contract,
    aliases: Iterable[str],
    now: Compiled,
    earlier: Compiled,
    report: round_report.RoundReport,
) -> Iterator[str]:
    """Yields the aliases that name the same call in both replies, by arguments or else by text."""
    bound = [
        {call.name: identity(contract, call) for call in c.result.calls} for c in (now, earlier)
    ]
    written = [{node.alias: node.call for node in c.parsed.program.lacts} for c in (now, earlier)]
    for alias in aliases:
        texts = ["".join(each.get(alias, "").split()) for each in written]
        if round_report.was_edited(alias, report):  # an approver changed its arguments
            texts = [text.partition("(")[0] for text in texts]
        elif all(alias in each for each in bound):
            texts = [each[alias] for each in bound]
        if texts[0] and texts[0] == texts[1]:
            yield alias
