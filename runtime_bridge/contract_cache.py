"""Remembers contracts, so that a second turn for the same target and tools is cheap.

A cache key covers every input of a contract, so no entry goes stale. Neither keys nor entries hold
a tool's function, which may have a request's database connection bound to it.
"""

import inspect
import json
import weakref
from collections.abc import Hashable, Iterable, Mapping
from copy import deepcopy
from functools import lru_cache, partial
from typing import Any

from attrs import define, evolve, field
from pydantic import BaseModel

from lndl_compiler.internal import Tool, read_tools

from .contract import Contract
from .policy import Policy, as_policy
from .prompting.guidance import write_guidance


@define(unsafe_hash=True)
class _Request:
    key: Hashable
    policy: Policy
    #: The target and tools to build from. Cleared afterwards, so the cache doesn't keep them alive.
    given: tuple[Any, list[Any]] | None = field(eq=False)


def contract_for(target: Any, tools: Iterable[Any] | None, policy: Policy | str) -> Contract:
    """Returns the contract with its system prompt written, from the cache if possible."""
    policy = as_policy(policy)
    if isinstance(tools, Mapping | BaseModel | str) or not isinstance(tools, Iterable | None):
        tools = read_tools(tools).values()  # such as MCP's `{"tools": […]}`
    listed = [] if tools is None else list(tools)
    try:
        request = _Request((_target_key(target), *map(_tool_key, listed)), policy, (target, listed))
        hash(request)
    except (TypeError, ValueError, RecursionError):  # such as a schema that is not JSON data
        return _with_guidance(Contract(target, listed, policy))
    try:
        contract = _remembered(request)
    finally:
        request.given = None
    # Cached tools have no functions, so put this caller's back. Both lists are in the same order.
    return contract.with_functions(filter(callable, map(_given, listed)))


@lru_cache(maxsize=64)
def _remembered(request: _Request) -> Contract:
    assert request.given
    target, listed = request.given
    tools = [
        evolve(
            tool, given=None, parameters=deepcopy(tool.parameters), returns=deepcopy(tool.returns)
        )
        for tool in read_tools(listed).values()
    ]
    target = deepcopy(target) if isinstance(target, dict) else target
    return _with_guidance(Contract(target, tools, request.policy))


def _with_guidance(contract: Contract) -> Contract:
    contract.guidance = write_guidance(contract)
    return contract


def _target_key(target: Any) -> Hashable:
    # The repr is in the key since `int | str` equals `str | int`, but their prompts differ.
    return json.dumps(target) if isinstance(target, dict) else (target, repr(target))


def _given(tool: Any) -> Any:
    return tool.given if isinstance(tool, Tool) else tool


def _tool_key(tool: Any) -> Hashable:
    if isinstance(tool, Tool) and not tool.caller:
        return json.dumps(
            [tool.name, tool.description, tool.parameters, tool.returns, tool.read_only]
        )
    if callable(given := _given(tool)):
        return _function_key(given)
    if isinstance(given, BaseModel):
        return type(given), given.model_dump_json()
    return json.dumps(given)


def _function_key(function: Any) -> Hashable:
    """Returns a cache key for a function's signature, ignoring values that `partial` binds."""
    words = tuple(getattr(function, name, None) for name in ("__name__", "__doc__"))
    if isinstance(function, partial):
        return _function_key(function.func), len(function.args), tuple(function.keywords), words
    if inspect.ismethod(function):
        return _function_key(function.__func__), "bound"
    parts = ("__annotations__", "__defaults__", "__kwdefaults__", "__signature__")
    signature = repr([getattr(function, name, None) for name in parts])
    return weakref.ref(function), id(function), words, signature
