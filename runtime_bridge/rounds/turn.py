"""`Turn`, the API through which a host steps through the rounds itself. It does no I/O."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack, overload

from attrs import evolve

from lndl_compiler import ActionCall, Diagnostic, Failed, LndlRoundRecord, LndlTrace
from lndl_compiler.internal import as_cut

from ..contract_cache import contract_for
from ..host_types import Answer, Outcome, Reply, Step, ToolError, TurnError, as_reply
from ..policy import DEFAULT, Policy
from ..spend import Spend
from . import review, saving
from .conversation import Instruction, opening_state, outcome_messages, request_messages
from .engine import Engine
from .memory import handed_on
from .state import Phase
from .verdicts import Refused

T = TypeVar("T")
V = TypeVar("V")


class TurnOptions(TypedDict, total=False):
    tools: Iterable[Any]
    system: str | None
    history: Iterable[Mapping[str, Any]] | None
    kept: Mapping[str, Any] | None
    context: Any


class Turn(Generic[T]):
    """One instruction and the rounds that answer it. The host sends requests and runs calls.

    `instruction` is text or a list of content parts. The one system message holds `system`, then
    the LNDL prompt. `history` comes before the instruction, `kept` holds the results that earlier
    turns left, and `context` is passed to the validators.

    Each `receive_…`, `deny` and `stop` returns the next step: `RunCalls`; `Continue` or `Retry`
    (ask again); or `Success`, `Exhausted` or `Failed` (the end). Calling a method out of order
    raises `RuntimeError`. A bad reply never raises.

    >>> turn = Turn("How many?", tools=[{"name": "count"}])
    >>> turn.next_instruction()
    'How many?'
    >>> turn.receive_reply("<lact n>count()</lact>").calls[0].function
    'count'
    >>> turn.receive_results({"n": 7})
    Continue(notes_committed=())
    >>> _ = turn.next_instruction()
    >>> turn.receive_reply("Seven.")
    Success(output=Answer(answer='Seven.'))
    """

    @overload
    def __init__(
        self: "Turn[Answer]",
        instruction: Instruction,
        *,
        target: None = None,
        policy: Policy | str = DEFAULT,
        **options: Unpack[TurnOptions],
    ) -> None: ...

    @overload
    def __init__(
        self,
        instruction: Instruction,
        *,
        target: type[T],
        policy: Policy | str = DEFAULT,
        **options: Unpack[TurnOptions],
    ) -> None: ...

    @overload
    def __init__(
        self: "Turn[Any]",
        instruction: Instruction,
        *,
        target: Any,
        policy: Policy | str = DEFAULT,
        **options: Unpack[TurnOptions],
    ) -> None: ...

    def __init__(
        self,
        instruction: Instruction,
        *,
        tools: Iterable[Any] = (),
        target: Any = None,
        policy: Policy | str = DEFAULT,
        system: str | None = None,
        history: Iterable[Mapping[str, Any]] | None = None,
        kept: Mapping[str, Any] | None = None,
        context: Any = None,
    ) -> None:
        contract = contract_for(target, tools, policy)
        state = opening_state(contract, instruction, system, history, kept)
        self._engine = Engine(contract, state, context)

    def save(self) -> str:
        """Serializes the turn, in any state, as JSON with its policy, tools and schema."""
        return saving.dump(self._engine.contract, self._engine.state)

    @overload
    @classmethod
    def restore(
        cls,
        saved: str | bytes,
        *,
        tools: Iterable[Any] | None = None,
        target: type[V],
        context: Any = None,
    ) -> "Turn[V]": ...

    @overload
    @classmethod
    def restore(
        cls,
        saved: str | bytes,
        *,
        tools: Iterable[Any] | None = None,
        target: Any = None,
        context: Any = None,
    ) -> "Turn[Any]": ...

    @classmethod
    def restore(
        cls,
        saved: str | bytes,
        *,
        tools: Iterable[Any] | None = None,
        target: Any = None,
        context: Any = None,
    ) -> "Turn[Any]":
        """Restore a turn from `save()`. Pass Python tools, a Python target and the context again:
        JSON can't hold them. Damaged data, or an unknown version or policy, is a `ValueError`."""
        turn = cls._as_saved(saved, tools, target, context)
        turn._engine.give_up_begun()
        return turn

    @property
    def state(self) -> Phase | Literal["approval"]:
        """What the turn awaits ("instruction", "reply", "approval" or "results"), or "ended"."""
        return "approval" if self._engine.held() else self._engine.state.phase

    @property
    def policy(self) -> Policy:
        return self._engine.contract.policy

    @property
    def guidance(self) -> str:
        """Our part of the system prompt. It depends only on the target, tools and policy."""
        return self._engine.contract.guidance

    @property
    def tool_schemas(self) -> list[dict[str, Any]]:
        """The tool definitions to send with each request, as {name, description, parameters}.
        Empty except under the `lndl` policy, whose system prompt does not list the tools."""
        return self._engine.contract.definitions() if self.policy.name == "lndl" else []

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The system message, the history, the rounds, and any instruction that awaits a reply."""
        return request_messages(self.guidance, self._engine.state)

    @property
    def pending(self) -> tuple[ActionCall, ...]:
        """The calls to run now or, in the "approval" state, to approve or deny.

        More calls may become pending once these finish. A call awaiting approval has its default
        arguments filled in and, for a Python tool, its arguments validated.
        """
        if held := self._engine.held():
            return tuple(map(review.as_reviewed, held))
        return tuple(map(review.as_it_runs, self._engine.pending()))

    @property
    def interrupted(self) -> tuple[ActionCall, ...]:
        """The calls that began and gave no result, and so may or may not have taken effect."""
        state = self._engine.state
        lost = [batched for played in state.rounds for batched in played.interrupted]
        aborted = [each for each in state.batch if each.was_aborted and each.status == "waiting"]
        return tuple(batched.call for batched in [*lost, *aborted])

    @property
    def spend(self) -> Spend:
        return self._engine.meter.read()

    @property
    def trace(self) -> LndlTrace:
        title = self._engine.contract.schema.get("title")
        return LndlTrace(
            [
                LndlRoundRecord(r.reply, r.outcome, r.error, r.calls_run, title, tuple(r.repairs))
                for r in self._engine.state.rounds
            ]
        )

    def next_instruction(self) -> Any:
        """Returns the next user message's content, and counts a request. Call again to resend.

        The content is a str, except for a first instruction that was given as a list of parts.
        """
        self._engine.ask()
        return deepcopy(self._engine.state.instruction)

    def receive_reply(self, reply: Reply | str | None, *, truncated: bool | str = False) -> Step:
        self._engine.expect("reply")
        reply = as_reply(reply)
        if as_cut(truncated):
            reply = evolve(reply, truncated=truncated)
        return self._step(self._engine.take_reply(reply))

    def begin(self, *aliases: str) -> None:
        """Mark pending calls (by default, all) as started. You then save the turn and run them.

        A turn restored from that save does not run them again, unless they are read-only.
        """
        self._engine.begin(aliases or [call.name for call in self.pending])

    def receive_results(self, results: Mapping[str, Any]) -> Step:
        """Take results of some or all pending calls, by alias. An exception is a failed call.

        An `AbortTurn` or a `SystemExit` is raised again, and its call stays pending.
        """
        return self._step(self._engine.take_results(results))

    def hold(self, *aliases: str) -> None:
        """Keep these pending calls from running until each is approved or denied."""
        self._engine.hold(aliases)

    def approve(self, name: str, arguments: Mapping[str, Any] | None = None) -> Step:
        """Let a pending call run. If `arguments` is given, it replaces all the call's arguments.

        The model is told of such a change. Arguments that don't fit the tool are a `ValueError`.
        An argument left as it was shown in `pending` is not validated again.
        """
        return self._step(self._engine.approve(name, arguments))

    def deny(self, alias: str, reason: str = "The host does not allow this call.") -> Step:
        """Decline a pending call. The "agent" policy then skips later calls with side effects."""
        return self._step(self._engine.deny(alias, str(reason)))

    def stop(self, reason: str = "The host stopped the batch.") -> Step:
        """Skip the rest of this round's calls. The model is told which were skipped, and why."""
        return self._step(self._engine.stop(str(reason)))

    def outcome(self) -> Outcome[T]:
        """The answer of a turn that has ended. Raises `TurnError` if it ended with none."""
        engine = self._engine
        engine.expect("ended")
        if engine.answer is None:
            raise self._failure()
        sent, kept = outcome_messages(engine.state), handed_on(engine.state, self.policy)
        return Outcome(engine.answer.output, self.spend, self.trace, sent, kept)

    def _step(self, step: Step) -> Step:
        return Failed(self._failure()) if isinstance(step, Failed) else step

    def _failure(self) -> TurnError:
        played = self._engine.state.rounds[-1]
        blame = "refusal" if played.outcome == "failed" else "exhausted"
        error = self._error("host" if played.host_failed else blame, self._engine.failure_message())
        error.__cause__ = self._engine.cause
        return error

    def _error(self, reason: str, message: str) -> TurnError:
        """Builds the `TurnError`. Its trace marks any unfinished round as failed."""
        trace = self.trace
        if self.state in ("results", "approval"):
            trace.rounds[-1] = evolve(trace.rounds[-1], outcome="failed", error=message)
        elif self.state == "reply":
            trace.append(LndlRoundRecord("", "failed", message))
        state = self._engine.state
        return TurnError(
            message,
            reason=reason,
            spend=self.spend,
            trace=trace,
            saved=self.save(),
            messages=outcome_messages(state),
            kept=handed_on(state, self.policy),
            draft=state.draft,
        )

    # The methods below are for `run`'s driver and the JSON-RPC server, and are not public API.

    @classmethod
    def _as_saved(
        cls, saved: str | bytes, tools: Any = None, target: Any = None, context: Any = None
    ) -> "Turn[Any]":
        """Like `restore`, but begun calls stay pending, as the host is still running them."""
        turn = cls.__new__(cls)
        turn._engine = Engine(*saving.load(saved, tools, target), context)
        turn._engine.resume()
        return turn

    @property
    def _is_conversation(self) -> bool:
        return self._engine.state.history is not None

    def _receive_abandoned(self, reply: Reply, error: Diagnostic) -> Step:
        """Takes a partial reply, whose stream was stopped early because of `error`."""
        return self._step(self._engine.take_reply(reply, Refused.of([error])))

    def _latest_result(self) -> tuple[ActionCall, Any] | None:
        """The last call to have run in an unfinished sequential batch, and what it gave."""
        ran = [slot for slot in self._engine.state.batch if slot.status in ("ok", "failed")]
        ran = [slot for slot in ran if not slot.is_page]
        if not ran or self.state != "results":
            return None
        last = ran[-1]
        call = review.as_reviewed(last)
        if last.result is None:
            return call, ToolError(last.shown)
        return call, last.result.value if last.result.has_data else last.shown
