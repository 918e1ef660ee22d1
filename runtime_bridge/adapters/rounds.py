"""Rounds for a framework that owns the loop, the history and the running of tools.

Each round's state is stored in its message's metadata, so it is saved along with the history.
"""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, Literal, NamedTuple, TypedDict

from attrs import evolve

from lndl_compiler import ActionCall, Draft, Failed, Retry, Success
from lndl_compiler.internal import exact_numbers, note_text, quote, round_report

from ..contract_cache import contract_for
from ..host_types import Reply, RunCalls, ToolError
from ..policy import DEFAULT, FrameworkPolicy, Policy
from ..prompting.sending import joined, sendable
from ..rounds import batch, memory
from ..rounds.conversation import batch_text
from ..rounds.engine import Engine
from ..rounds.repeats import PastRound
from ..rounds.state import BatchCall, State

__all__ = ["Rounds"]

KEY = "lndl"
_VERSION = 4
_SETTINGS = (
    "max_calls_per_round",
    "max_identical_rounds",
    "max_result_chars",
    "max_kept_chars",
    "foreign_calls",
    "form",
    "policy",
)
Status = Literal["ok", "failed", "denied", "skipped"]


class Played(TypedDict):
    version: int
    #: The policy's name, so that an unfinished turn resumes under the same policy.
    policy: str
    reply: str
    error: str | None
    #: Each call's alias, keyed by the framework's id for the call.
    aliases: dict[str, str]
    #: All the notes that are kept after this round.
    notes: dict[str, str]
    notices: list[str]
    #: The aliases and `note.key`s of the turn's calls so far, which an answer can't name.
    called: list[str]
    #: Each note's untrimmed text, for use as an argument, if trimming changed it.
    bodies: dict[str, str]
    #: The serialized draft after this round, and whether the round added to a cut answer.
    draft: str | None
    is_progress: bool
    #: The text of a prose answer that was cut off, which the next reply must continue.
    cut_prose: str
    #: A hash of the round's calls, to detect a model that keeps repeating them.
    calls_digest: str
    was_questioned: bool


class Verdict(NamedTuple):
    #: The round's record, to store. If it has an `error`, send that as the next user message.
    played: Played
    #: The calls to run, keyed by newly generated tool call ids.
    calls: dict[str, ActionCall]
    #: The answer, if there is neither an error nor a call.
    value: Any


def played_in(metadata: Mapping[str, Any] | None) -> Played | None:
    played = (metadata or {}).get(KEY)
    return _upgraded(played) if played else None


def _upgraded(played: Played) -> Played:
    if played["version"] == 1:
        called = list(played["aliases"].values())
        played = {**played, "version": 2, "called": called, "bodies": {}}
    if played["version"] == 2:
        played = {
            **played,
            "version": 3,
            "policy": "lndl-calls",
            "draft": None,
            "is_progress": False,
        }
    if played["version"] == 3:
        played = {
            **played,
            "version": _VERSION,
            "cut_prose": "",
            "calls_digest": "",
            "was_questioned": False,
        }
    if played["version"] != _VERSION:
        raise ValueError(f"the history has an LNDL round of version {played['version']!r}")
    return played


def with_plain_floats(arguments: dict[str, Any]) -> Any:
    """Converts exact numbers to floats. Raises `ToolError` for one that would lose digits."""

    def plain(number: exact_numbers.ExactFloat) -> float:
        if exact_numbers.is_rounded(number.digits):
            raise ToolError(
                f"The call did not run: {quote(number.digits)} would be rounded on its way to the "
                "tool. Put it in quotes if the tool takes text there, or write fewer digits."
            )
        return float(number)

    return exact_numbers.replace_exact(arguments, plain)


def _policy_from(settings: Mapping[str, Any]) -> Policy:
    if settings.get("chains"):
        raise ValueError("chains need `run` or `Turn`: this framework runs a round's calls at once")
    for name in settings:
        if name not in (*_SETTINGS, "chains"):
            raise ValueError(f"there is no setting {name!r} here; there are {', '.join(_SETTINGS)}")
    name = settings.get("policy", DEFAULT)
    if name not in (DEFAULT, "lndl-calls"):
        raise ValueError(f"the policy here is {DEFAULT!r} or 'lndl-calls', not {name!r}")
    return FrameworkPolicy.named(name, **{k: v for k, v in settings.items() if k != "policy"})


class Rounds:
    """Handles the next round of a conversation, given the `earlier` rounds in its history.

    Each earlier round is the JSON data that `read` returned as `Verdict.played`. Unlike `Turn`,
    this class returns all of a reply's calls at once.
    """

    def __init__(
        self,
        target: Any = None,
        tools: Iterable[Any] = (),
        earlier: Iterable[Played] = (),
        **settings: Any,
    ) -> None:
        policy, earlier = _policy_from(settings), list(map(_upgraded, earlier))
        if turn := _unfinished(earlier):
            policy = evolve(policy, name=turn[0]["policy"])
        self._earlier = earlier
        #: The text that `report` built for each earlier round, keyed by the ids of its calls.
        self._reports: dict[str, str] = {}
        self._contract = contract_for(target, tools, policy)
        self.guidance = self._contract.guidance
        self.takes_prose = bool(self._contract.prose_key)
        self.has_tools = bool(self._contract.tools)

    def read(self, reply: Reply, context: Any = None) -> Verdict:
        """Judges a reply. Raises if the turn must end: the model refused, or host code failed."""
        state = _state_after(self._earlier)
        engine = Engine(self._contract, state, context)
        step, calls = engine.take_reply(reply, past=self._past), {}
        if isinstance(step, Failed):
            raise step.error
        if isinstance(step, RunCalls):
            calls = {f"call_{uuid.uuid4().hex}": call for call in step.calls}
            engine.stop("")  # the framework runs the calls, and `report` shows their results
        notes, has_draft = memory.notes_in(state), bool(state.draft or state.cut_prose)
        played = Played(
            version=_VERSION,
            policy=self._contract.policy.name,
            reply=reply.text or "",
            error=sendable(f"{round_report.refusal(False, has_draft)}\n{step.error}")
            if isinstance(step, Retry)
            else None,
            aliases={identity: call.name for identity, call in calls.items()},
            notes={key: str(note) for key, note in notes.items()},
            notices=state.rounds[-1].notices,
            bodies={key: note.exact for key, note in notes.items() if hasattr(note, "exact")},
            draft=state.draft.save() if state.draft and not isinstance(step, Success) else None,
            is_progress=state.rounds[-1].is_progress,
            cut_prose=state.cut_prose,
            calls_digest=state.rounds[-1].calls_digest,
            was_questioned=state.rounds[-1].was_questioned,
            called=[] if isinstance(step, Success) else state.called,
        )
        return Verdict(played, calls, step.output if isinstance(step, Success) else None)

    def report(self, played: Played, results: Iterable[tuple[str, str, Status, str]]) -> str:
        """The message that shows a round's results, each given as (id, tool, status, text).

        Call it for each earlier round before `read`, so that `read` can detect repeated calls.
        """
        calls = []
        for identity, tool, status, text in results:
            alias = played["aliases"][identity]
            calls.append(BatchCall(alias=alias, function=tool, written="", status=status))
            batch.show(calls[-1], text, self._contract.policy)
        text = joined([batch_text(calls), *played["notices"]])
        self._reports |= dict.fromkeys(played["aliases"], text)
        return text

    def _past(self) -> Iterator[PastRound]:
        unfinished = len(_unfinished(self._earlier))
        for age, played in enumerate(reversed(self._earlier)):
            told = self._reports.get(next(iter(played["aliases"]), ""), "")
            made = played["calls_digest"] if age < unfinished else ""
            report = round_report.read_report(told)
            yield PastRound(played["reply"], report, made, played["was_questioned"])


def _unfinished(earlier: Sequence[Played]) -> list[Played]:
    """The rounds of a turn that has no answer yet, the latest first."""
    return list(takewhile(lambda each: each["aliases"] or each["error"], reversed(earlier)))


def _state_after(earlier: Sequence[Played]) -> State:
    state = State(phase="reply", instruction="", instruction_later="")
    if earlier:
        last = earlier[-1]
        state.draft = Draft.restore(last["draft"]) if last["draft"] else None
        state.cut_prose = last["cut_prose"]
        notes = last["notes"].items()
        memory.keep_notes(state, {k: note_text(n, last["bodies"].get(k, n)) for k, n in notes})
        # Merge the names from all of the turn's rounds: version 1 stored only each round's own.
        turn = _unfinished(earlier)
        state.called = list(dict.fromkeys(name for each in turn for name in each["called"]))
    return state
