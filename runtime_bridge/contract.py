"""What is fixed for a whole turn: its target, tools and policy."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from attrs import evolve
from pydantic import PydanticUserError

from lndl_compiler import ActionCall, Code
from lndl_compiler.internal import Passes, Prepared, prose_key, read_tools, round_report

from .host_types import Answer
from .policy import Policy, as_policy, is_agent, is_ordered

_PAGING = {
    "properties": {"result": {"type": "string"}, "part": {"type": "integer", "minimum": 1}},
    "required": ["result", "part"],
    "additionalProperties": False,
}


class Contract:
    #: Our part of the system prompt, which `contract_for` sets.
    guidance: str

    def __init__(self, target: Any, tools: Iterable[Any], policy: Policy | str) -> None:
        self.policy = as_policy(policy)
        self.target = Answer if target is None else target
        self.tools = read_tools(tools)
        named = {"terminal": self.policy.terminal_tools, "read-only": self.policy.read_only_tools}
        for kind, names in named.items():
            if unknown := [name for name in names if name not in self.tools]:
                raise ValueError(f"the {kind} tool {unknown[0]!r} is not one of the tools")
        allow = frozenset({Code.BARE_JSON})
        #: The built-in tool that pages through a long result. The system prompt doesn't list it.
        self.paging_tool = round_report.PAGING_TOOL if is_ordered(self.policy) else ""
        while self.paging_tool in self.tools:
            self.paging_tool += "_"
        own = [{"name": self.paging_tool, "parameters": _PAGING}] if self.paging_tool else []
        callable_tools = [*self.tools.values(), *own]
        self.passes = Passes(self.target, callable_tools, allow, chains=self.policy.chains)
        #: The key of OUT that a prose reply fills, or None if prose is not accepted as an answer.
        self.prose_key = prose_key(self.passes.target) if is_agent(self.policy) else None
        try:
            self.schema = self.passes.target.json_schema() or {}
        except PydanticUserError as failure:
            reason = str(failure).partition("\n")[0]
            raise TypeError(f"the target can't be described to a model: {reason}") from None

    def with_functions(self, functions: Iterator[Any]) -> "Contract":
        """Returns a copy whose Python tools call `functions`, in order. The compiler is shared."""
        twin = Contract.__new__(Contract)
        vars(twin).update(vars(self))
        twin.tools = {
            name: evolve(tool, given=next(functions)) if tool.caller else tool
            for name, tool in self.tools.items()
        }
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle the tools as given, not `passes`: a cached compiler lacks the tools' functions.
        tools = [tool.given if tool.caller else tool for tool in self.tools.values()]
        return Contract, (self.target, tools, self.policy), {"guidance": self.guidance}

    def is_read_only(self, function: str) -> bool:
        is_listed = function in (*self.policy.read_only_tools, self.paging_tool)
        return is_listed or self.tools[function].read_only

    def with_defaults(self, call: ActionCall) -> dict[str, Any]:
        """The call's arguments, and the defaults that its tool's schema gives for the others."""
        tool = self.tools.get(call.function)
        others = tool.parameters["properties"].items() if tool else ()
        return call.arguments | {
            name: schema["default"]
            for name, schema in others
            if name not in call.arguments and isinstance(schema, dict) and "default" in schema
        }

    def prepared(self, call: ActionCall, validated: Mapping[str, Any] = {}) -> Prepared:
        """Prepares a call to a Python tool, validating the arguments not in `validated`."""
        tool = self.tools[call.function]
        assert tool.caller
        return tool.caller(tool.given, call.arguments, validated)

    def definitions(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "description": tool.description, "parameters": deepcopy(tool.parameters)}
            for name, tool in self.tools.items()
        ]
