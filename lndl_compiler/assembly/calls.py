"""Turns each `<lact>` into an `ActionCall`, and says which of them can run now."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, NamedTuple

from ..actions import ActionCall
from ..diagnostics import Code, Message, Report, quote, quote_all
from ..syntax.calls import parse_call
from ..syntax.nodes import Call, Lact, Literal, Value
from ..syntax.reader import Reading
from .arguments import ANY_SLOT, Arguments, Slot
from .call_needs import calls_needed, cycle_in, named_by
from .quoted_names import refuse_quoted_names

Evaluate = Callable[[Value, Slot], Any]


class CallRules(NamedTuple):
    #: Checks a call against its tool, and gives its arguments by parameter name.
    bind: Callable[[Call, Evaluate, Report], dict[str, Any]] | None = None
    #: An argument may name another call's result.
    chains: bool = False
    #: Each tool that is known, with the keys that it says its result has.
    result_keys: Mapping[str, Container[str]] = {}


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
        self._arguments = Arguments(reading, report, results, notes, used, rules.chains)
        self._report, self._rules = report, rules
        self._made: dict[str, ActionCall | None] = {}
        #: The calls with an argument that is not known yet.
        self.waiting: set[str] = set()

    def call(self, node: Lact) -> ActionCall | None:
        """The call in a `<lact>`. Its problems are reported the first time it is asked for."""
        if (alias := node.alias) in self._made:
            return self._made[alias]
        parsed = node.parsed or parse_call(node.call)
        if not (parsed.problems or self._rules.bind):
            arguments = {}
            for each in parsed.arguments:
                if type(value := each.node) is not Literal:
                    break
                arguments[each.name] = ANY_SLOT.literal(value)
            else:  # only literals, as is usual, so there is nothing to look up or report
                call = self._made[alias] = ActionCall(alias, parsed.function, arguments, node.call)
                return call
        return self._made.setdefault(alias, self._evaluated(node, parsed))

    def _evaluated(self, node: Lact, parsed: Call) -> ActionCall | None:
        report = self._report
        before, unknowns = len(report.problems), self._arguments.unknowns
        report.problems += parsed.problems
        if report.has_errors(before):
            return None
        value = self._arguments.value
        if self._rules.bind:
            arguments = self._rules.bind(parsed, value, report)
        else:
            arguments = {each.name: value(each.node, ANY_SLOT) for each in parsed.arguments}
        if report.has_errors(before):
            return None
        if self._arguments.unknowns > unknowns:
            self.waiting.add(node.alias)
        return ActionCall(node.alias, parsed.function, arguments, node.call)

    def ready(self, wanted: Iterable[str]) -> list[ActionCall]:
        """Those of the `wanted` calls, and of the calls that they need, that can run now."""
        arguments, aliases = self._arguments, set(wanted)
        program = arguments.reading.program
        if self._rules.chains:
            needs = calls_needed(program, aliases)
            arguments.used.update(needs)
            needs = {alias: each for alias, each in needs.items() if alias not in arguments.results}
            self._refuse_cycle(cycle_in(needs))
            aliases = set(needs)
        made = [self.call(node) for node in program.lacts if node.alias in aliases]
        return [call for call in made if call and call.name not in self.waiting]

    def _refuse_cycle(self, aliases: list[str]) -> None:
        if aliases:
            cause = f"The calls {quote_all(aliases)} need each other's results, so none can run."
            if len(aliases) == 1:
                cause = f"The call {quote(aliases[0])} needs its own result."
            advice = "Give each call a new alias, and name only results that come before it."
            node = self._arguments.declared[aliases[0]]
            self._report.error(Code.INVALID_CALL, Message(cause, advice), *node.span)

    def mark_used(self) -> None:
        """A call that has run is not evaluated again, yet what it named was used."""
        arguments = self._arguments
        lacts = arguments.reading.program.lacts
        ran = [node.alias for node in lacts if node.alias in arguments.used]
        for alias in calls_needed(arguments.reading.program, ran) if self._rules.chains else ran:
            node = arguments.declared[alias]
            assert isinstance(node, Lact)
            arguments.used.update(
                [alias, *(each.alias for each in named_by(node, arguments.declared))]
            )

    def refuse_quoted_names(self) -> None:
        lacts = self._arguments.reading.program.lacts
        made = [node for node in lacts if self._made.get(node.alias)]
        refuse_quoted_names(made, self._arguments, self._rules.result_keys)
