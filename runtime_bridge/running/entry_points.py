"""`run` and `arun`: a whole turn, from a `chat` function and tools."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent import futures
from contextlib import closing
from typing import Any, Required, TypedDict, TypeVar, Unpack, overload

from lndl_compiler import ActionCall

from ..host_types import Answer, Outcome
from ..policy import Policy
from ..rounds.conversation import Instruction
from ..rounds.turn import Turn, TurnOptions
from .driver import Driver, Host, Waits
from .events import TurnEvent
from .workers import GRACE_SECONDS, Workers

T = TypeVar("T")


class _Hooks(TypedDict, total=False):
    chat: Required[Callable[..., Any]]
    execute: Callable[[ActionCall], Any] | None
    deny: Callable[[ActionCall], Any] | None
    needs_approval: Callable[[ActionCall], Any] | None
    guard: Callable[[ActionCall, Any], Any] | None
    checkpoint: Callable[[str], Any] | None
    on_event: Callable[[TurnEvent], Any] | None


class _Options(_Hooks, TurnOptions, total=False):
    policy: Policy | str | None


@overload
def run(instruction: Turn[T], **options: Unpack[_Hooks]) -> Outcome[T]: ...
@overload
def run(
    instruction: Instruction, *, target: None = None, **options: Unpack[_Options]
) -> Outcome[Answer]: ...
@overload
def run(
    instruction: Instruction, *, target: type[T], **options: Unpack[_Options]
) -> Outcome[T]: ...
@overload
def run(
    instruction: Instruction | Turn[Any], *, target: Any = None, **options: Unpack[_Options]
) -> Outcome[Any]: ...
def run(
    instruction: Instruction | Turn[Any],
    *,
    chat: Callable[..., Any],
    tools: Iterable[Any] = (),
    target: Any = None,
    policy: Policy | str | None = None,
    execute: Callable[[ActionCall], Any] | None = None,
    deny: Callable[[ActionCall], Any] | None = None,
    needs_approval: Callable[[ActionCall], Any] | None = None,
    guard: Callable[[ActionCall, Any], Any] | None = None,
    checkpoint: Callable[[str], Any] | None = None,
    system: str | None = None,
    history: Iterable[Mapping[str, Any]] | None = None,
    kept: Mapping[str, Any] | None = None,
    context: Any = None,
    on_event: Callable[[TurnEvent], Any] | None = None,
) -> Outcome[Any]:
    """Run rounds until there is an answer, or raise `TurnError`. Any function may be async.

    `instruction`, `tools`, `target`, `policy`, `system`, `history`, `kept` and `context` are as for
    `Turn`. Or pass a `Turn`, new or restored, as `instruction`, and omit the others.

    - `chat(messages)` gets role/content dicts, the first with the role "system", and returns text,
      a `Reply`, or an iterable of those as chunks. Under the `lndl` policy, a `chat` with a
      parameter named `tools` also gets `Turn.tool_schemas` there; for any other, they are added
      to the system message.
    - `execute(call)` runs the tools that were given as definitions. To fail a call, raise.
    - `deny(call)` returns a reason not to run the call, or None.
    - `needs_approval(call)` says whether to end the turn before the call, for a person to decide.
    - `guard(call, result)` sees each result (or exception) of a sequential batch, and returns a
      reason to stop the rest, or None.
    - `checkpoint(saved)` gets the saved turn after every reply and result, and before calls begin.
    - `on_event(event)` gets each `TurnEvent`, on the caller's thread.
    """
    conversation = {"system": system, "history": history, "kept": kept}
    turn = _turn(instruction, tools, target=target, policy=policy, **conversation, context=context)
    host = Host(chat, execute, deny, needs_approval, guard, checkpoint, on_event)
    driver = Driver(turn, host, Workers(), may_block=True)

    def follow(steps: Waits) -> None:
        with closing(steps):
            for awaited in steps:
                futures.wait(awaited, driver.time_left(), futures.FIRST_COMPLETED)

    try:
        follow(driver.steps())
    except BaseException as failure:
        follow(driver.wind_down(failure))
    finally:
        driver.close()
    return turn.outcome()


@overload
async def arun(instruction: Turn[T], **options: Unpack[_Hooks]) -> Outcome[T]: ...
@overload
async def arun(
    instruction: Instruction, *, target: None = None, **options: Unpack[_Options]
) -> Outcome[Answer]: ...
@overload
async def arun(
    instruction: Instruction, *, target: type[T], **options: Unpack[_Options]
) -> Outcome[T]: ...
@overload
async def arun(
    instruction: Instruction | Turn[Any], *, target: Any = None, **options: Unpack[_Options]
) -> Outcome[Any]: ...
async def arun(
    instruction: Instruction | Turn[Any],
    *,
    chat: Callable[..., Any],
    tools: Iterable[Any] = (),
    target: Any = None,
    policy: Policy | str | None = None,
    execute: Callable[[ActionCall], Any] | None = None,
    deny: Callable[[ActionCall], Any] | None = None,
    needs_approval: Callable[[ActionCall], Any] | None = None,
    guard: Callable[[ActionCall, Any], Any] | None = None,
    checkpoint: Callable[[str], Any] | None = None,
    system: str | None = None,
    history: Iterable[Mapping[str, Any]] | None = None,
    kept: Mapping[str, Any] | None = None,
    context: Any = None,
    on_event: Callable[[TurnEvent], Any] | None = None,
) -> Outcome[Any]:
    """`run` for async code. Coroutines run on the caller's loop, and other functions on threads."""
    conversation = {"system": system, "history": history, "kept": kept}
    turn = _turn(instruction, tools, target=target, policy=policy, **conversation, context=context)
    host = Host(chat, execute, deny, needs_approval, guard, checkpoint, on_event)
    workers = Workers(asyncio.get_running_loop())
    driver = Driver(turn, host, workers, may_block=False)

    async def follow(steps: Waits) -> None:
        with closing(steps):
            for awaited in steps:
                await _wait(awaited, driver.time_left(), asyncio.FIRST_COMPLETED)

    try:
        await follow(driver.steps())
    except GeneratorExit:  # the loop is gone, so nothing can be awaited
        raise
    except BaseException as failure:
        await follow(driver.wind_down(failure))
    finally:
        driver.close()
        if unfinished := [future for future in workers.coroutines if not future.done()]:
            await _wait(unfinished, GRACE_SECONDS, asyncio.ALL_COMPLETED)
    return turn.outcome()


async def _wait(awaited: list[futures.Future[Any]], timeout: float, until: str) -> None:
    wrappers = [asyncio.wrap_future(future) for future in awaited]
    try:
        await asyncio.wait(wrappers, timeout=timeout, return_when=until)
    finally:
        # Cancel the wrappers so that none calls back into a closed event loop. The work goes on.
        for wrapper in wrappers:
            wrapper.cancel()


def _turn(instruction: Instruction | Turn[Any], tools: Iterable[Any], **options: Any) -> Turn[Any]:
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(instruction, Turn):
        return Turn(instruction, tools=tools, **given)
    if tools or given:
        name = "tools" if tools else next(iter(given))
        raise ValueError(f"a Turn has its own `{name}`; pass that when making or restoring it")
    return instruction
