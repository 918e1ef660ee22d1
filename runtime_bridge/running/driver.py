"""The loop behind `run` and `arun`. It yields the futures to wait for, and they do the waiting."""

import inspect
import json
import math
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from functools import partial
from typing import Any

from attrs import define, evolve, field

from lndl_compiler import ActionCall, LndlRoundRecord

from ..rounds.batch import describe
from ..rounds.memory import drained
from ..rounds.turn import Turn
from ..values import TurnError
from .workers import Raised, Workers

Waits = Generator[list[Future[Any]], None, Any]


class _OutOfTime(Exception):
    pass


@define
class Driver:
    turn: Turn
    workers: Workers
    chat: Callable[..., Any]
    execute: Callable[[ActionCall], Any] | None
    deny: Callable[[ActionCall], Any] | None
    guard: Callable[[ActionCall, Any], Any] | None
    checkpoint: Callable[[str], Any] | None
    #: The caller's thread is free to block, as it is under `run`.
    may_block: bool
    _deadline: float = field(init=False)
    _running: dict[Future[Any], ActionCall] = field(init=False, factory=dict)

    def __attrs_post_init__(self) -> None:
        tools = self.turn._contract.tools
        defined = [name for name, tool in tools.items() if tool.invoke is None]
        if defined and self.execute is None:
            raise ValueError(f"the tool {defined[0]!r} is only a definition; pass `execute`")
        if tools and not defined and self.execute is not None:
            raise ValueError("`execute` runs tools given as definitions, and all are functions")
        if self.guard is not None and not self.turn.policy.sequential:
            raise ValueError("a guard needs a policy with sequential=True")
        self._deadline = time.monotonic() + (self.turn.policy.timeout or math.inf)

    def time_left(self) -> float:
        return min(max(self._deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)

    def steps(self) -> Waits:
        turn = self.turn
        try:
            yield from self._guard_again()
            while turn.state != "ended":
                yield from self._run_calls() if turn.state == "results" else self._request()
        except _OutOfTime:
            message = f"The turn ran out of time after {turn.policy.timeout:g}s."
            raise self._error("timeout", message) from None
        except Exception as failure:
            raise self._error("host", f"The turn was stopped by {describe(failure)}") from failure

    def _error(self, reason: str, message: str) -> TurnError:
        turn, trace = self.turn, self.turn.trace
        if turn.state == "results":
            trace.rounds[-1] = evolve(trace.rounds[-1], outcome="failed", error=message)
        elif turn.state == "reply":
            trace.append(LndlRoundRecord("", "failed", message))
        return TurnError(message, reason=reason, spend=turn.spend, trace=trace, saved=turn.save())

    def _check_time(self) -> None:
        if not self.time_left():
            raise _OutOfTime

    def _start(self, function: Callable[[], Any], alone: bool) -> Future[Any]:
        # Where nothing has to overlap it or cut it short, it runs on the caller's own thread.
        here = alone and self.may_block and self.turn.policy.timeout is None
        return self.workers.start(function, here=here)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Waits:
        self._check_time()
        future = self._start(partial(function, *arguments), alone=True)
        while not future.done():
            self._check_time()
            yield [future]
        if isinstance(value := future.result(), Raised):
            raise value.error
        return value

    def _save(self) -> Waits:
        if self.checkpoint is not None:
            yield from self._call(self.checkpoint, self.turn.save())

    def _request(self) -> Waits:
        self._check_time()
        self.turn.next_instruction()
        chat, messages = self.chat, self.turn.messages
        if schemas := self.turn.tool_schemas:
            if _takes_tools(chat):
                chat = partial(chat, tools=schemas)
            else:
                messages[0]["content"] += f"\n\nTools:\n{json.dumps(schemas, ensure_ascii=False)}"
        self.turn.receive_reply((yield from self._call(chat, messages)))
        yield from self._save()

    def _run_calls(self) -> Waits:
        turn, allowed = self.turn, []
        for call in turn.pending:
            verdict = self.deny is not None and (yield from self._call(self.deny, call))
            if verdict:
                turn.deny(call.name, *_reason(verdict))
                yield from self._save()
            else:
                allowed.append(call)
        try:
            for call in allowed:
                self._check_time()
                future = self._start(partial(self._invoke, call), turn.policy.sequential)
                self._running[future] = call
            while self._running:
                if finished := self._collect():
                    yield from self._save()
                    yield from self._guard(*finished[-1])
                else:
                    self._check_time()
                    yield list(self._running)
        finally:
            # However the turn is cut short, what has finished is kept, and what began is counted.
            self._collect()
            if self._running:
                turn._meter.add_calls(len(turn.trace), len(self._running))

    def _invoke(self, call: ActionCall) -> Any:
        contract = self.turn._contract
        if self.execute is None or contract.tools[call.function].invoke:
            return drained(contract.invoke(call))
        return drained(self.execute(call))

    def _collect(self) -> list[tuple[ActionCall, Any]]:
        finished = []
        for future in [future for future in self._running if future.done()]:
            call, result = self._running.pop(future), future.result()
            result = result.error if isinstance(result, Raised) else drained(result)
            if isinstance(result, KeyboardInterrupt):
                raise result
            self.turn.receive_results({call.name: result})
            finished.append((call, result))
        return finished

    def _guard(self, call: ActionCall, result: Any) -> Waits:
        verdict = self.guard is not None and (yield from self._call(self.guard, call, result))
        if verdict and self.turn.state == "results":
            self.turn.stop(*_reason(verdict))
            yield from self._save()

    def _guard_again(self) -> Waits:
        """A turn may have been saved between a result and the guard's word on it."""
        ran = [slot for slot in self.turn._state.batch if slot.status in ("ok", "failed")]
        if ran and self.turn.state == "results":
            last = ran[-1]
            if last.result is None:
                yield from self._guard(last.call, Exception(last.shown))
            else:
                lost = last.result.is_lost
                yield from self._guard(last.call, last.shown if lost else last.result.value)


def _reason(verdict: Any) -> list[str]:
    return [verdict] if isinstance(verdict, str) else []


def _takes_tools(chat: Callable[..., Any]) -> bool:
    try:
        return "tools" in inspect.signature(chat).parameters
    except (TypeError, ValueError):
        return False
