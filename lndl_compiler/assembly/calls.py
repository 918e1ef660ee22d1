"""Turns each `<lact>` into an `ActionCall`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..actions import ActionCall
from ..diagnostics import Report
from ..syntax.calls import parse_call
from ..syntax.nodes import Call, Lact
from ..syntax.reader import Reading


class CallRules(NamedTuple):
    #: Checks a call against its tool, and gives its arguments by parameter name.
    bind: Callable[[Call, Report], dict[str, Any]] | None = None


UNCHECKED = CallRules()


class Calls:
    def __init__(
        self,
        reading: Reading,
        report: Report,
        results: Mapping[str, Any],
        notes: Mapping[str, Any],
        used: set[str],
        rules: CallRules,
    ) -> None:
        self.report, self._bind_call = report, rules.bind
        self.calls: dict[str, ActionCall | None] = {}

    def call(self, node: Lact) -> ActionCall | None:
        """The call in a `<lact>`. Its problems are reported the first time it is asked for."""
        if node.alias not in self.calls:
            parsed = node.parsed or parse_call(node.call)
            before = len(self.report.problems)
            self.report.problems += parsed.problems
            arguments = {argument.name: argument.value for argument in parsed.arguments}
            failed = bool(parsed.problems) and self.report.has_errors(before)
            if self._bind_call and not failed:
                arguments = self._bind_call(parsed, self.report)
                failed = self.report.has_errors(before)
            call = ActionCall(node.alias, parsed.function, arguments, node.call)
            self.calls[node.alias] = None if failed else call
        return self.calls[node.alias]
