"""`run` and `arun`: a whole turn, from a `chat` function and tools."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent import futures
from contextlib import closing
from typing import Any

from lndl_compiler import ActionCall

from ..policy import DEFAULT, Policy
from ..rounds.turn import Turn
from ..values import Outcome
from .driver import Driver
from .workers import GRACE_SECONDS, Workers


def run(
    instruction: str | Turn,
    *,
    chat: Callable[..., Any],
    tools: Iterable[Any] = (),
    target: Any = None,
    policy: Policy | str | None = None,
    execute: Callable[[ActionCall], Any] | None = None,
    deny: Callable[[ActionCall], Any] | None = None,
    guard: Callable[[ActionCall, Any], Any] | None = None,
    checkpoint: Callable[[str], Any] | None = None,
) -> Outcome:
    """Run rounds until there is an answer, or raise `TurnError`. Any function may be async.

    `instruction` may be a `Turn`, new or restored, which brings its own tools, target and policy.

    - `chat(messages)` gets role/content dicts, the first with the role "system", and returns text
      or a `Reply`. Under the `lndl` policy, a `chat` with a parameter named `tools` also gets
      `Turn.tool_schemas` there; for any other, they are added to the system message.
    - `execute(call)` runs the tools that were given as definitions. To fail a call, raise.
    - `deny(call)` returns a reason not to run the call, or None.
    - `guard(call, result)` sees each result (or exception) of a sequential batch, and returns a
      reason to stop the rest, or None.
    - `checkpoint(saved)` gets the saved turn after every reply and result.
    """
    turn, workers = _turn(instruction, tools, target, policy), Workers()
    driver = Driver(turn, workers, chat, execute, deny, guard, checkpoint, may_block=True)
    try:
        with closing(driver.steps()) as steps:
            for awaited in steps:
                futures.wait(awaited, driver.time_left(), futures.FIRST_COMPLETED)
    finally:
        workers.close()
    return turn.outcome()


async def arun(
    instruction: str | Turn,
    *,
    chat: Callable[..., Any],
    tools: Iterable[Any] = (),
    target: Any = None,
    policy: Policy | str | None = None,
    execute: Callable[[ActionCall], Any] | None = None,
    deny: Callable[[ActionCall], Any] | None = None,
    guard: Callable[[ActionCall, Any], Any] | None = None,
    checkpoint: Callable[[str], Any] | None = None,
) -> Outcome:
    """`run` for async code. Coroutines run on the caller's loop, and other functions on threads."""
    turn, workers = _turn(instruction, tools, target, policy), Workers(asyncio.get_running_loop())
    driver = Driver(turn, workers, chat, execute, deny, guard, checkpoint, may_block=False)
    try:
        with closing(driver.steps()) as steps:
            for awaited in steps:
                await _wait(awaited, driver.time_left(), asyncio.FIRST_COMPLETED)
    finally:
        workers.close()
        if unfinished := [future for future in workers.coroutines if not future.done()]:
            await _wait(unfinished, GRACE_SECONDS, asyncio.ALL_COMPLETED)
    return turn.outcome()


async def _wait(awaited: list[futures.Future[Any]], timeout: float, until: str) -> None:
    wrappers = [asyncio.wrap_future(future) for future in awaited]
    try:
        await asyncio.wait(wrappers, timeout=timeout, return_when=until)
    finally:
        # The work goes on. This only keeps it from reporting to a loop that may have closed.
        for wrapper in wrappers:
            wrapper.cancel()


def _turn(
    instruction: str | Turn, tools: Iterable[Any], target: Any, policy: Policy | str | None
) -> Turn:
    if not isinstance(instruction, Turn):
        policy = DEFAULT if policy is None else policy
        return Turn(instruction, tools=tools, target=target, policy=policy)
    if tools or target is not None or policy is not None:
        raise ValueError("a Turn has its own tools, target and policy; pass them when making it")
    return instruction
