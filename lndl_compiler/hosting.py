"""What a loop that plays rounds asks of a `Compiler`, beyond `compile`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .actions import ActionCall, collect_actions
from .assembly.call_needs import calls_needed
from .assembly.calls import Calls
from .compiler import Compiler
from .diagnostics import Report, Severity
from .exact_numbers import ExactFloat
from .result import Result
from .syntax.nodes import Lact
from .syntax.reader import Reading
from .targets.target import Target
from .tools.checking import Toolbox
from .tools.foreign_calls import Foreign, checked_foreign_calls

if TYPE_CHECKING:
    from .streaming.stream import Stream


def target_of(compiler: Compiler[Any]) -> Target:
    return compiler._target


def compile_or_raise(
    compiler: Compiler[Any],
    reply: str | None,
    results: Mapping[str, Any] | None = None,
    notes: Mapping[str, Any] | None = None,
    *,
    truncated: bool | str = False,
    context: Any = None,
) -> Result[Any]:
    """As `compile`, but a validator's own failure is raised, since no new reply can mend it."""
    report = compiler._report_on(reply)
    result = compiler._compile(report, results, notes, truncated, context)
    if report.host_failure:
        raise report.host_failure
    return result


def preview_stream(
    compiler: Compiler[Any], results: Mapping[str, Any], notes: Mapping[str, Any]
) -> "Stream[Any]":
    """A stream that leaves the user's validators for the finished reply, so that they run once."""
    return compiler._stream(results, notes, validates=False)


def waiting_calls(result: Result[Any]) -> dict[str, tuple[str, ...]]:
    """Every call of a new reply that is to run, ready or not, with the calls that it needs."""
    program = result.program
    if not result.ok:
        return {}
    if program.out_block is None:
        return calls_needed(program, (node.alias for node in program.lacts))
    return calls_needed(program, (call.name for call in collect_actions(result.data)))


def reading_of(compiler: Compiler[Any], reply: str) -> Reading:
    return compiler._read(compiler._report_on(reply))


def next_calls(
    compiler: Compiler[Any],
    reading: Reading,
    results: Mapping[str, Any],
    notes: Mapping[str, Any],
    wanted: Collection[str],
) -> dict[str, ActionCall | str]:
    """Each `wanted` call whose inputs are all there, checked, or else why it can't run."""
    report = Report()
    calls = Calls(reading, report, results, notes, set(), compiler._rules)
    found: dict[str, ActionCall | str] = {}
    for alias in wanted:
        node, report.problems = reading.declared[alias], []
        assert isinstance(node, Lact)
        call = calls.call(node)
        errors = (str(p.message) for p in report.problems if p.severity is Severity.ERROR)
        if call is None or alias not in calls.waiting:
            found[alias] = call or " ".join(errors)
    return found


def carried_arguments(
    compiler: Compiler[Any], call: ActionCall, decimal: Callable[[ExactFloat], Any]
) -> Any:
    """A call's arguments for a framework, which would store an exact number as a float or fail.

    `decimal` gives the form of one whose parameter may be a `Decimal`.
    """
    assert compiler._toolbox
    return compiler._toolbox.slot(call.function).carried(call.arguments, decimal)


def foreign_calls(
    compiler: Compiler[Any], text: str, native: Iterable[tuple[str, Any]], taken: Collection[str]
) -> list[Foreign]:
    return checked_foreign_calls(compiler._toolbox or Toolbox(()), text, native, taken)
