"""What is fixed for a whole turn: its target, tools and policy."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from attrs import evolve
from pydantic import PydanticUserError

from lndl_compiler import ActionCall, Code
from lndl_compiler.internal import Passes, Prepared, read_tools

from .policy import Policy, as_policy
from .values import Answer


class Contract:
    #: Written by `contract_for`.
    guidance: str

    def __init__(self, target: Any, tools: Iterable[Any] | None, policy: Policy | str) -> None:
        self.policy = as_policy(policy)
        self.target = Answer if target is None else target
        self.tools = read_tools(() if tools is None else tools)
        named = {"terminal": self.policy.terminal_tools, "read-only": self.policy.read_only_tools}
        for kind, names in named.items():
            if unknown := [name for name in names if name not in self.tools]:
                raise ValueError(f"the {kind} tool {unknown[0]!r} is not one of the tools")
        allow = frozenset({Code.BARE_JSON})
        self.passes = Passes(self.target, self.tools.values(), allow, chains=self.policy.chains)
        try:
            self.schema = self.passes.target.json_schema() or {}
        except PydanticUserError as failure:
            reason = str(failure).partition("\n")[0]
            raise TypeError(f"the target can't be described to a model: {reason}") from None

    def with_functions(self, functions: Iterator[Any]) -> "Contract":
        """A twin that shares the passes, and whose function tools call these, in order."""
        twin = Contract.__new__(Contract)
        vars(twin).update(vars(self))
        twin.tools = {
            name: evolve(tool, given=next(functions)) if tool.caller else tool
            for name, tool in self.tools.items()
        }
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        # Shared passes hold no functions, so a copy's are made anew.
        tools = [tool.given if tool.caller else tool for tool in self.tools.values()]
        return Contract, (self.target, tools, self.policy), {"guidance": self.guidance}

    def is_read_only(self, function: str) -> bool:
        return function in self.policy.read_only_tools or self.tools[function].read_only

    def prepared(self, call: ActionCall) -> Prepared:
        """For a tool that was given as a function. This runs its validators."""
        tool = self.tools[call.function]
        assert tool.caller
        return tool.caller(tool.given, call.arguments)

    def definitions(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "description": tool.description, "parameters": deepcopy(tool.parameters)}
            for name, tool in self.tools.items()
        ]
