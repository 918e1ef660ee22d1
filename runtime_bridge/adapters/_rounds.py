"""`lndl-calls` rounds for a framework that owns the loop, the history and the running of tools.

What a round leaves behind is kept in its message's metadata, so it lasts as the history does.
"""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from lndl_compiler import ActionCall

from ..contract import Contract
from ..policy import Policy
from ..prompting.guidance import write_guidance
from ..prompting.sending import joined, sendable
from ..rounds import batch, memory
from ..rounds.messages import results_text
from ..rounds.reply_verdicts import Refused, judge
from ..rounds.state import Slot, State
from ..values import Reply

KEY = "lndl"
_VERSION = 1
_SETTINGS = ("max_calls_per_round", "max_result_chars", "max_kept_chars", "foreign_calls", "form")
Status = Literal["ok", "failed", "denied", "skipped"]


class Played(TypedDict):
    version: int
    reply: str
    error: str | None
    #: Each call's alias, by the id that the framework knows it under.
    aliases: dict[str, str]
    #: The notes that stand after this round.
    notes: dict[str, str]
    notices: list[str]


class Verdict(NamedTuple):
    played: Played
    calls: dict[str, ActionCall]
    value: Any


def played_in(metadata: Mapping[str, Any] | None) -> Played | None:
    played: Played | None = (metadata or {}).get(KEY)
    if played and played["version"] != _VERSION:
        raise ValueError(f"the history has an LNDL round of version {played['version']!r}")
    return played


def policy_from(settings: Mapping[str, Any]) -> Policy:
    if settings.get("chains"):
        raise ValueError("chains need `run` or `Turn`: this framework runs a round's calls at once")
    for name in settings:
        if name not in (*_SETTINGS, "chains"):
            raise ValueError(f"there is no setting {name!r} here; there are {', '.join(_SETTINGS)}")
    return Policy.named(**settings)


class Rounds:
    def __init__(self, target: Any, tools: Iterable[Any], policy: Policy) -> None:
        self._contract = Contract(target, tools, policy)
        self.guidance = write_guidance(self._contract)

    def read(self, reply: Reply, earlier: list[Played], context: Any = None) -> Verdict:
        notes = earlier[-1]["notes"] if earlier else {}
        state = State(instruction="", instruction_later="")
        memory.keep_notes(state, notes)
        played = Played(
            version=_VERSION,
            reply=reply.text or "",
            error=None,
            aliases={},
            notes=notes,
            notices=[],
        )
        verdict = judge(self._contract, state, reply)
        if isinstance(verdict, Refused):
            error = sendable(verdict.error)
            played["error"] = f"Your reply was refused, and nothing in it ran.\n{error}"
            return Verdict(played, {}, None)
        memory.keep_notes(state, verdict.notes)
        if not verdict.has_out:
            memory.trim(state, self._contract.policy.max_kept_chars)
        calls = {f"call_{uuid.uuid4().hex}": slot.call for slot in verdict.batch}
        played["aliases"] = {identity: call.name for identity, call in calls.items()}
        played["notes"], played["notices"] = memory.recall(state)[1], verdict.notices
        return Verdict(played, calls, verdict.value)

    def report(self, played: Played, results: Iterable[tuple[str, str, Status, str]]) -> str:
        """The message that shows a round's results, each given as (id, tool, status, text)."""
        slots = []
        for identity, tool, status, text in results:
            alias = played["aliases"][identity]
            slots.append(Slot(alias=alias, function=tool, arguments="", written="", status=status))
            batch.show(slots[-1], text, self._contract.policy)
        return joined([results_text(slots), *played["notices"]])
