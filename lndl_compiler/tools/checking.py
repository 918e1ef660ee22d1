"""Checks a call against its tool's parameters."""

from collections.abc import Iterable
from typing import Any

from ..assembly.analysis import analyse
from ..assembly.shapes import Mapping, Model, Shape, reachable
from ..assembly.target import Failure, Target
from ..diagnostics import Code, Report, printable, quote, quote_all
from ..syntax.calls import POSITIONAL, RESERVED_ARGUMENTS
from ..syntax.nodes import Argument, Call
from .definitions import read_tools


class Toolbox:
    def __init__(self, definitions: Iterable[Any]) -> None:
        self.tools = read_tools(definitions)
        self._signatures: dict[str, _Signature] = {}
        for name, tool in self.tools.items():
            try:
                self._signatures[name] = _Signature(name, analyse(tool.parameters))
            except ValueError as failure:
                raise ValueError(f"tool {name!r}: {failure}") from None

    def shape_of(self, name: str) -> Shape:
        return self._signatures[name].target.shape

    def bind(self, call: Call, report: Report) -> dict[str, Any]:
        """The call's arguments by parameter name. What is wrong goes into `report`."""
        if call.function in self._signatures:
            return self._signatures[call.function].bind(call, report)
        if nearest := report.nearest(call.function, self.tools):
            advice = f"Did you mean {quote(nearest)}?"
        else:
            advice = f"Call one of {quote_all(self.tools)}." if self.tools else "Make no calls."
        message = f"There is no tool {quote(call.function)}. {advice}"
        end = min(call.start + len(call.function), call.end)
        report.error(Code.UNKNOWN_TOOL, message, call.start, end)
        return {}


class _Signature:
    def __init__(self, name: str, target: Target) -> None:
        self.name, self.target = name, target
        shape = target.shape
        # A schema with alternatives has the parameters of each.
        tops = [shape] if isinstance(shape, Model | Mapping) else list(reachable(shape))
        models = [top for top in tops if isinstance(top, Model)]
        self.names = list(dict.fromkeys(field.key for model in models for field in model.fields))
        self.takes_any = not models or any(model.extra for model in models)

    def bind(self, call: Call, report: Report) -> dict[str, Any]:
        bound: dict[str, Argument] = {}
        meant = set()
        for index, argument in enumerate(call.arguments):
            name = self._parameter(argument.name, index)
            if name is None:
                meant.add(self._report_unknown(argument, report))
            elif bound.setdefault(name, argument) is not argument:
                message = f"{quote(name)} is given by position and by name. Give it once."
                report.error(Code.INVALID_CALL, message, argument.start, argument.end)
        arguments = {name: argument.value for name, argument in bound.items()}
        for failure in self.target.validate(_as_json(arguments))[1]:
            if not (failure.missing and len(failure.path) == 1 and failure.path[0] in meant):
                self._report_failure(failure, call, bound, report)
        return arguments

    def _parameter(self, written: str, index: int) -> str | None:
        if written in self.names:
            return written
        if written == f"{POSITIONAL}{index}":
            return self.names[index] if index < len(self.names) else None
        if written[:-1] in RESERVED_ARGUMENTS and written.endswith("_"):
            written = written[:-1]
        return written if written in self.names or self.takes_any else None

    def _report_unknown(self, argument: Argument, report: Report) -> str | None:
        """Returns the parameter that was probably meant."""
        nearest = None
        advice = f"It takes {quote_all(self.names)}." if self.names else "It takes no arguments."
        if argument.name.startswith(POSITIONAL):
            message = f"This is one argument too many for {quote(self.name)}. {advice}"
        else:
            if nearest := report.nearest(argument.name, self.names):
                advice = f"Did you mean {quote(nearest)}?"
            message = f"{quote(self.name)} has no parameter {quote(argument.name)}. {advice}"
        report.error(Code.UNKNOWN_ARGUMENT, message, argument.start, argument.end)
        return nearest

    def _report_failure(
        self, failure: Failure, call: Call, bound: dict[str, Argument], report: Report
    ) -> None:
        path = quote(".".join(map(str, failure.path)))
        place = bound.get(failure.path[0], call) if failure.path else call
        if failure.missing:
            code = Code.MISSING_ARGUMENT
            message = f"{quote(self.name)} needs the argument {path}. Add it to the call."
        else:
            code = Code.INVALID_ARGUMENT
            subject = f"The argument {path} of" if failure.path else "The call to"
            reason = printable(failure.message).rstrip(".")
            message = f"{subject} {quote(self.name)} is not valid. {reason}."
        report.error(code, message, place.start, place.end)


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(member) for key, member in value.items()}
    return [_as_json(member) for member in value] if isinstance(value, list | tuple) else value
