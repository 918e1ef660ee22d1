"""Checks a call against its tool's parameters."""

from collections.abc import Iterable
from typing import Any

from ..assembly.arguments import Awaited, is_null
from ..assembly.calls import CallRules, Evaluate
from ..diagnostics import Code, Message, Report, printable, quote, quote_all
from ..syntax.calls import POSITIONAL, RESERVED_ARGUMENTS
from ..syntax.nodes import Argument, Call
from ..targets.analysis import analyse
from ..targets.shapes import Mapping, Model, reachable
from ..targets.target import Failure
from ..targets.tools import Tool, read_tools
from .parameter_slots import ParameterSlot


class Toolbox:
    def __init__(self, definitions: Iterable[Any]) -> None:
        self.tools = read_tools(definitions)
        self._signatures: dict[str, _Signature] = {}
        for name, tool in self.tools.items():
            try:
                self._signatures[name] = _Signature(tool)
            except ValueError as failure:
                raise ValueError(f"tool {name!r}: {failure}") from None

    def rules(self, chains: bool) -> CallRules:
        keys = {name: (t.returns or {}).get("properties", ()) for name, t in self.tools.items()}
        return CallRules(self.bind, chains, keys)

    def slot(self, function: str) -> ParameterSlot:
        return self._signatures[function].slot

    def bind(self, call: Call, evaluate: Evaluate, report: Report) -> dict[str, Any]:
        """The call's arguments by parameter name. What is wrong goes into `report`."""
        if call.function in self._signatures:
            return self._signatures[call.function].bind(call, evaluate, report)
        if nearest := report.nearest(call.function, self.tools):
            advice = f"Did you mean {quote(nearest)}?"
        else:
            advice = f"Call one of {quote_all(self.tools)}." if self.tools else "Make no calls."
        message = Message(f"There is no tool {quote(call.function)}.", advice)
        end = min(call.start + len(call.function), call.end)
        report.error(Code.UNKNOWN_TOOL, message, call.start, end)
        return {}


class _Signature:
    def __init__(self, tool: Tool) -> None:
        self.name, self.tool = tool.name, tool
        self.target = analyse(tool.rules.types if tool.rules else tool.parameters)
        shape = self.target.shape
        typed = analyse(tool.rules.formats) if tool.rules else self.target
        self.slot = ParameterSlot(typed, typed.shape, bool(tool.rules and tool.rules.has_decimals))
        # A schema with alternatives has the parameters of each.
        tops = [shape] if isinstance(shape, Model | Mapping) else list(reachable(shape))
        models = [top for top in tops if isinstance(top, Model)]
        self.names = list(dict.fromkeys(field.key for model in models for field in model.fields))
        self.takes_any = not models or any(model.extra for model in models)

    def bind(self, call: Call, evaluate: Evaluate, report: Report) -> dict[str, Any]:
        bound: dict[str, Argument] = {}
        meant = set()
        for index, argument in enumerate(call.arguments):
            name = self._parameter(argument.name, index)
            if name is None:
                meant.add(self._report_unknown(argument, report))
            elif bound.setdefault(name, argument) is not argument:
                message = Message(
                    f"{quote(name)} is given by position and by name.", "Give it once."
                )
                report.error(Code.INVALID_CALL, message, argument.start, argument.end)
        arguments = {
            name: evaluate(argument.node, self.slot.member(name))
            for name, argument in bound.items()
            if not (is_null(argument.node) and self.slot.leaves_out_null(name))
        }
        for failure in self._failures(arguments):
            if not (failure.missing and len(failure.path) == 1 and failure.path[0] in meant):
                self._report_failure(failure, call, bound, report)
        return arguments

    def _failures(self, arguments: dict[str, Any]) -> list[Failure]:
        """What is wrong already. A result that is still awaited is taken on trust."""
        awaited: list[tuple[Any, ...]] = []
        data = _as_json(arguments, (), awaited)
        failures = self.target.validate(data)[1]
        if self.tool.rules:
            at_fault = {failure.path[:1] for failure in failures}
            given = (data if awaited else arguments).items()
            own = self.tool.rules.check({k: v for k, v in given if (k,) not in at_fault})
            failures += [failure for failure in own if failure.path[:1] not in at_fault]
        for path in awaited:
            failures = [f for f in failures if f.path[: len(path)] != path[: len(f.path)]]
        return failures

    def _parameter(self, written: str, index: int) -> str | None:
        if written in self.names:
            return written
        if written == f"{POSITIONAL}{index}":
            return self.names[index] if index < len(self.names) else None
        if written[:-1] in RESERVED_ARGUMENTS and written.endswith("_"):
            written = written[:-1]
        is_extra = self.takes_any and written not in self.tool.bound
        return written if written in self.names or is_extra else None

    def _report_unknown(self, argument: Argument, report: Report) -> str | None:
        """Returns the parameter that was probably meant."""
        nearest = None
        advice = f"It takes {quote_all(self.names)}." if self.names else "It takes no arguments."
        if argument.name.startswith(POSITIONAL):
            cause = f"This is one argument too many for {quote(self.name)}."
        else:
            if nearest := report.nearest(argument.name, self.names):
                advice = f"Did you mean {quote(nearest)}?"
            cause = f"{quote(self.name)} has no parameter {quote(argument.name)}."
        report.error(Code.UNKNOWN_ARGUMENT, Message(cause, advice), argument.start, argument.end)
        return nearest

    def _report_failure(
        self, failure: Failure, call: Call, bound: dict[str, Argument], report: Report
    ) -> None:
        path = quote(".".join(map(str, failure.path)))
        place = bound.get(failure.path[0], call) if failure.path else call
        if failure.missing:
            code = Code.MISSING_ARGUMENT
            message = Message(
                f"{quote(self.name)} needs the argument {path}.", "Add it to the call."
            )
        else:
            code = Code.INVALID_ARGUMENT
            subject = f"The argument {path} of" if failure.path else "The call to"
            reason = printable(failure.message).rstrip(".")
            message = Message(f"{subject} {quote(self.name)} is not valid.", f"{reason}.")
        report.error(code, message, place.start, place.end)


def _as_json(value: Any, path: tuple[Any, ...], awaited: list[tuple[Any, ...]]) -> Any:
    """Also lists in `awaited` the places that have no value yet."""
    if isinstance(value, dict):
        return {str(key): _as_json(v, (*path, str(key)), awaited) for key, v in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(member, (*path, at), awaited) for at, member in enumerate(value)]
    if isinstance(value, Awaited):
        awaited.append(path)
        return None
    return float(value) if isinstance(value, float) else value
