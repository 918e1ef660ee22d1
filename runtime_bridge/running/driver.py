"""The loop that `run` and `arun` share. It yields futures, which they block on or await."""

import inspect
import json
import math
import threading
import time
from asyncio import CancelledError
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, get_args

from attrs import define, field, frozen

from lndl_compiler import ActionCall, Diagnostic, Retry, StreamEvent
from lndl_compiler.internal import corrected

from ..host_types import AbortTurn, Reply, Step, as_reply
from ..rounds import review
from ..rounds.engine import stopped_by
from ..rounds.preview import Preview
from ..rounds.results import Remarked, adrained, describe, drained
from ..rounds.state import BatchCall, Hook
from ..rounds.turn import Turn
from .chunks import END, ChunkReader, ReplySoFar, is_chunked
from .events import Kind, TurnEvent
from .workers import GRACE_SECONDS, Raised, Workers

Waits = Generator[list[Future[Any]], None, Any]
#: After a failure, the seconds allowed for running calls to finish, and again for the last save.
_FINISH_SECONDS = 2
_CALL: ContextVar[ActionCall] = ContextVar("call")


def current_call() -> ActionCall:
    """Returns the call that the current tool is serving. Its `id` can be an idempotency key."""
    try:
        return _CALL.get()
    except LookupError:
        raise RuntimeError("current_call() works only in a tool that a turn is running") from None


@contextmanager
def _as_current(call: ActionCall) -> Iterator[None]:
    token = _CALL.set(call)
    try:
        yield
    finally:
        _CALL.reset(token)


class _OutOfTime(Exception):
    pass


class _AwaitsApproval(Exception):
    pass


@frozen
class Host:
    chat: Callable[..., Any]
    execute: Callable[[ActionCall], Any] | None
    deny: Callable[[ActionCall], Any] | None
    needs_approval: Callable[[ActionCall], Any] | None
    guard: Callable[[ActionCall, Any], Any] | None
    checkpoint: Callable[[str], Any] | None
    on_event: Callable[[TurnEvent], Any] | None


@define
class Driver:
    turn: Turn[Any]
    host: Host
    workers: Workers
    #: Whether the caller's thread may block, as it may under `run` but not under `arun`.
    may_block: bool
    _deadline: float = field(init=False)
    _round: int = field(init=False)
    #: The running calls by their futures, each with its start time.
    _running: dict[Future[Any], tuple[ActionCall, float]] = field(init=False, factory=dict)
    #: For each alias, the call with its final arguments, and the function that runs it.
    _ready: dict[str, tuple[ActionCall, Callable[[], Any]]] = field(init=False, factory=dict)
    #: The list items streamed to the host's `on_event` since the last `reset` event.
    _items: list[StreamEvent] = field(init=False, factory=list)
    #: The latest checkpoint write, and whether it has finished and includes every result.
    _saving: Future[Any] | None = field(init=False, default=None)
    _is_saved: bool = field(init=False, default=True)
    _is_over: bool = field(init=False, default=False)

    def __attrs_post_init__(self) -> None:
        engine = self.turn._engine
        tools = engine.contract.tools
        defined = [name for name, tool in tools.items() if tool.caller is None]
        if defined and self.host.execute is None:
            raise ValueError(f"the tool {defined[0]!r} is only a definition; pass `execute`")
        if tools and not defined and self.host.execute is not None:
            raise ValueError("`execute` runs tools given as definitions, and all are functions")
        if self.host.guard is not None and not self.turn.policy.sequential:
            raise ValueError("a guard needs a policy with sequential=True")
        self._deadline = time.monotonic() + (self.turn.policy.timeout or math.inf)
        self._round = len(self.turn.trace)
        passed = [hook for hook in get_args(Hook) if getattr(self.host, hook) is not None]
        engine.state.hooks = list(dict.fromkeys([*engine.state.hooks, *passed]))
        engine.is_driven = True

    def close(self) -> None:
        self.turn._engine.is_driven = False
        self.workers.close()

    def time_left(self) -> float:
        return min(max(self._deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)

    def steps(self) -> Waits:
        turn, engine = self.turn, self.turn._engine
        engine.give_up_begun()  # a cancelled turn may be resumed here, with calls left unfinished
        while engine.interrupted:
            yield from self._emit("interrupted", time.time(), call=engine.interrupted.pop(0))
        # A turn may have been saved after a result came, but before the host's `guard` hook saw it.
        if latest := turn._latest_result():
            yield from self._guard(*latest)
        while turn.state != "ended":
            if held := engine.held():
                raise _AwaitsApproval(engine.approval_message(held))
            yield from self._run_calls() if turn.state == "results" else self._request()
        if engine.answer:
            yield from self._take_items_back(
                corrected(self._items, engine.answer.output), time.time()
            )

    def wind_down(self, failure: BaseException) -> Waits:
        """Collects late results after `steps` fails, saves the turn, and raises the failure."""
        try:
            if isinstance(failure, Exception):
                self._deadline = min(self._deadline, time.monotonic() + _FINISH_SECONDS)
                yield from self._take_late_results()
            self._is_over, self._deadline = True, time.monotonic() + GRACE_SECONDS
            self.workers.cancel(self._running)
            yield from self._take_late_results()
            yield from self._save_at_the_end()
        finally:
            self._is_over = True
            if self._running:  # calls that never finished still count in `spend`
                engine = self.turn._engine
                engine.meter.add_calls(len(engine.state.rounds), len(self._running))
        if isinstance(failure, _OutOfTime):
            message = f"The turn ran out of time after {self.turn.policy.timeout:g}s."
            raise self.turn._error("timeout", message) from None
        if isinstance(failure, _AwaitsApproval):
            raise self.turn._error("approval", str(failure)) from None
        if isinstance(failure, Exception):
            raise self.turn._error("host", stopped_by(failure)) from failure
        raise failure

    def _take_late_results(self) -> Waits:
        while True:
            for future in [future for future in self._running if future.done()]:
                if not isinstance(_result_of(future), CancelledError):
                    with suppress(AbortTurn):
                        self._record(future)
            if not (busy := [f for f in self._running if not f.done()]) or not self.time_left():
                return
            yield busy

    def _save_at_the_end(self) -> Waits:
        if self._is_saved:
            return
        self._deadline = time.monotonic() + _FINISH_SECONDS
        with suppress(Exception):  # a failed checkpoint write may be what ended the turn
            if self._saving:  # wait for the earlier write, or it could overwrite the newer one
                yield from self._wait(self._saving)
        with suppress(Exception):
            yield from self._save()

    def _check_time(self) -> None:
        if not self.time_left():
            raise _OutOfTime

    @property
    def _runs_here(self) -> bool:
        """Whether a lone call or hook can run on the caller's thread. A timeout rules that out."""
        return self.may_block and self.turn.policy.timeout is None

    def _wait(self, *futures: Future[Any]) -> Waits:
        """Waits for the first of `futures` to finish, and returns its value or raises its error."""
        while not (done := [future for future in futures if future.done()]):
            self._check_time()
            yield list(futures)
        if isinstance(value := done[0].result(), Raised):
            raise value.error
        return value

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Waits:
        self._check_time()
        future = self.workers.start(partial(function, *arguments), here=self._runs_here)
        return (yield from self._wait(future))

    def _emit(self, kind: Kind, started: float, **details: Any) -> Waits:
        if self.host.on_event is not None:
            details |= {"started": started, "seconds": max(time.time() - started, 0)}
            event = TurnEvent(kind=kind, round=self._round, spend=self.turn.spend, **details)
            # The hook runs on the caller's thread, so it may touch a display or an asyncio queue.
            yield from self._wait(self.workers.start(partial(self.host.on_event, event), here=True))

    def _save(self) -> Waits:
        if self.host.checkpoint is not None:
            self._is_saved = False
            self._check_time()
            write = partial(self.host.checkpoint, self.turn.save())
            self._saving = self.workers.start(write, here=self._runs_here)
            yield from self._wait(self._saving)
            self._is_saved = True

    def _emit_item(self, item: StreamEvent, started: float) -> Waits:
        self._items.append(item)
        yield from self._emit("item", started, value=item.value, value_path=item.value_path)

    def _take_items_back(self, standing: list[StreamEvent] | None, started: float) -> Waits:
        """Corrects the list items that were streamed to the host, if they differ from `standing`.

        `standing` is the items that are still valid. They are sent again after a `reset` event.
        """
        if standing is not None and standing != self._items:
            self._items = []
            yield from self._emit("reset", started)
            for item in standing:
                yield from self._emit_item(item, started)

    def _emit_repair(self, step: Step) -> Waits:
        if isinstance(step, Retry):
            cause = self.turn.spend.repair_causes[-1:] or (None,)
            yield from self._emit("repair", time.time(), cause=cause[0], error=step.error)

    def _request(self) -> Waits:
        self._check_time()
        turn, chat, started = self.turn, self.host.chat, time.time()
        turn.next_instruction()
        self._round += 1
        messages = turn.messages
        if schemas := turn.tool_schemas:
            if _takes_tools(chat):
                chat = partial(chat, tools=schemas)
            else:
                text = f"\n\nTools:\n{json.dumps(schemas, ensure_ascii=False)}"
                is_text = isinstance(messages[0]["content"], str)
                messages[0]["content"] += text if is_text else [{"type": "text", "text": text}]
        reply, error = (yield from self._call(chat, messages)), None
        if is_chunked(reply):
            reply, error = yield from self._read_stream(reply, started)
        reply = as_reply(reply)
        step = turn._receive_abandoned(reply, error) if error else turn.receive_reply(reply)
        yield from self._save()
        yield from self._emit("reply", started, reply=reply, warnings=turn._engine.warnings)
        yield from self._emit_repair(step)

    def _read_stream(
        self, chunks: Any, started: float
    ) -> Generator[list[Future[Any]], None, tuple[Reply, Diagnostic | None]]:
        """Reads a streamed reply. Returns it, and any error that stopped the stream early."""
        engine, so_far = self.turn._engine, ReplySoFar()
        with_items = self.host.on_event is not None
        preview = Preview(engine.contract, engine.state, engine.context, with_items)
        shown, chunk, earlier = preview.partial, None, list(self._items)
        try:
            with closing(ChunkReader(chunks, self.workers, here=self._runs_here)) as reader:
                while preview.error is None and chunk is not END:
                    self._check_time()
                    if (chunk := (yield from self._wait(reader.next(), reader.closed))) is END:
                        preview.finish()
                    else:
                        preview.feed(so_far.add(chunk))
                    items, preview.items = preview.items, []
                    for event in items:
                        if event.kind == "reset":
                            yield from self._take_items_back(earlier, started)
                        else:
                            yield from self._emit_item(event, started)
                    if self.host.on_event is not None and preview.partial != shown:
                        shown = preview.partial
                        yield from self._emit("partial", started, partial=shown)
            yield from self._wait(reader.closed)
        except BaseException:
            engine.meter.add_usage(so_far.reply())  # a partly read reply still counts in `spend`
            raise
        return so_far.reply(), preview.error

    def _run_calls(self) -> Waits:
        turn, allowed, held = self.turn, [], []
        is_watched = turn._engine.state.hooks or self.host.guard
        for batched in turn._engine.pending():
            self._ready[batched.alias] = batched.call, self._runner(batched)
            is_reviewed = is_watched or batched.reviewed is not None
            # A call that fails validation is about to fail anyway, so no hook is asked about it.
            is_valid = is_reviewed and (yield from self._review(batched))
            if verdict := is_valid and (yield from self._ask("deny", batched)):
                step = turn.deny(batched.alias, *_reason(verdict))
                yield from self._save()
                yield from self._emit_repair(step)
                continue
            if is_valid and not batched.approval:
                if (yield from self._ask("needs_approval", batched)):
                    turn.hold(batched.alias)
            if is_valid and turn._engine.waits(batched):
                held.append(batched)
            else:
                allowed.append(batched.call)
        if held:
            yield from self._clear_later_calls()
            yield from self._save()
            raise _AwaitsApproval(turn._engine.approval_message(held))
        for call in allowed:
            yield from self._emit("call", time.time(), call=call)
        unlaunched = [call.name for call in allowed]
        try:
            if allowed and turn._engine.begin(unlaunched):
                yield from self._save()
            for call in allowed:
                self._check_time()
                started, is_alone = time.time(), len(allowed) == 1
                unlaunched.remove(call.name)
                future = self.workers.start(
                    partial(self._invoke, call), here=self._runs_here and is_alone, shared=is_alone
                )
                self._running[future] = call, started
        finally:
            if unlaunched and turn._engine.begin(unlaunched, begun=False):
                self._is_saved = False
        while self._running:
            yield from self._next_result()

    def _ask(self, hook: Hook, batched: BatchCall) -> Waits:
        """Shows a call to the `deny` or `needs_approval` hook, and returns any objection."""
        if (function := getattr(self.host, hook)) is None:
            return None
        batched.cleared_by = [each for each in batched.cleared_by if each != hook]
        if not (verdict := (yield from self._call(function, review.as_reviewed(batched)))):
            batched.cleared_by.append(hook)
        return verdict

    def _clear_later_calls(self) -> Waits:
        """Asks `needs_approval` about later calls before pausing: the resumed run may not have it.

        `deny` is never asked early, since its answer may depend on what earlier calls have done.
        """
        engine = self.turn._engine
        decided = {batched.alias for batched in engine.pending()}
        for batched in engine.state.batch if self.host.needs_approval else ():
            is_later = batched.status == "waiting" and batched.alias not in decided
            if is_later and not (batched.approval or batched.is_unprepared):
                if (yield from self._review(batched, is_early=True)):
                    yield from self._ask("needs_approval", batched)

    def _review(self, batched: BatchCall, is_early: bool = False) -> Waits:
        """Computes the arguments that the tool will get. Returns False if validation fails."""
        contract, call = self.turn._engine.contract, batched.call

        def validate() -> bool:
            try:
                with _as_current(call):
                    review.review(contract, batched, is_early=is_early)
                    self._ready[call.name] = review.as_reviewed(batched), self._runner(batched)
            except Exception as failure:
                self._ready[call.name] = call, partial(_raise, failure)
                return False
            return True

        self._check_time()
        # Validate on the tools' thread: a validator may use a connection that works only there.
        future = self.workers.start(validate, here=self._runs_here, shared=True)
        return (yield from self._wait(future))

    def _runner(self, batched: BatchCall) -> Callable[[], Any]:
        """Returns a function that validates any arguments not yet validated, then runs the call."""
        contract = self.turn._engine.contract
        if self.host.execute and not contract.tools[batched.function].caller:
            return partial(self.host.execute, review.as_it_runs(batched))
        return lambda: contract.prepared(batched.call, review.validated_values(batched)).run()

    def _invoke(self, call: ActionCall) -> Any:
        with _as_current(call):
            result = self._ready[call.name][1]()
            if isinstance(result, AsyncIterator | Awaitable):
                return self._settled(call, result)
            return drained(result, self._has_ended)

    async def _settled(self, call: ActionCall, result: Any) -> Any:
        with _as_current(call):
            result = await result if isinstance(result, Awaitable) else result
            if isinstance(result, AsyncIterator):
                return await adrained(result, self._has_ended)
            return drained(result, self._has_ended)

    def _has_ended(self) -> bool:
        return self._is_over or not self.time_left()

    def _next_result(self) -> Waits:
        while not (future := next((f for f in self._running if f.done()), None)):
            self._check_time()
            yield list(self._running)
        self._check_time()
        call, started = self._running[future]
        result, step = self._record(future)
        yield from self._save()
        error = describe(result) if isinstance(result, BaseException) else None
        yield from self._emit("result", started, call=call, result=result, error=error)
        yield from self._emit_repair(step)
        yield from self._guard(self._ready.pop(call.name, (call,))[0], result)

    def _record(self, future: Future[Any]) -> tuple[Any, Step]:
        (call, _), result = self._running.pop(future), _result_of(future)
        self._is_saved = False
        step = self.turn.receive_results({call.name: result})
        return result.value if isinstance(result, Remarked) else result, step

    def _guard(self, call: ActionCall, result: Any) -> Waits:
        guard = self.host.guard
        verdict = guard is not None and (yield from self._call(guard, call, result))
        if verdict and self.turn.state == "results":
            step = self.turn.stop(*_reason(verdict))
            yield from self._save()
            yield from self._emit_repair(step)


def _raise(failure: Exception) -> None:
    raise failure


def _result_of(future: Future[Any]) -> Any:
    result = future.result()
    return result.error if isinstance(result, Raised) else result


def _reason(verdict: Any) -> list[str]:
    return [verdict] if isinstance(verdict, str) else []


def _takes_tools(chat: Callable[..., Any]) -> bool:
    try:
        return "tools" in inspect.signature(chat).parameters
    except (TypeError, ValueError):
        return False
