"""Binds a call's arguments to its tool's parameters, and checks them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from attrs import evolve

from ..checks.surroundings import has_question_beside
from ..diagnostics import (
    Code,
    Message,
    Problem,
    Report,
    Span,
    has_errors,
    printable,
    quote,
    quote_all,
)
from ..reply.blocks import find_blocks
from ..reply.foreign import (
    ForeignCall,
    call_text,
    foreign_call_message,
    json_object,
    read_foreign_calls,
)
from ..syntax.calls import POSITIONAL, RESERVED_ARGUMENTS
from ..syntax.exact_numbers import exact_json
from ..syntax.grammar import pattern
from ..syntax.nodes import Mistake, Node
from ..targets.analysis import analyse
from ..targets.shapes import Mapping, Model, reachable
from ..targets.target import Failure, Hole
from ..targets.tools import Tool, read_tools
from .actions import ActionCall
from .bind import Binder, Settings
from .resolve import ResolvedCall
from .scalars import NO_READING
from .scope import Scope
from .value_tree import BODY, OBJECT, RUN, Pending, Value, from_data

_ARGUMENT = Settings(validates=False, is_argument=True)
_FENCE_IN_BODY = Message(
    "This value is one code fence, whose marks the tool would get too.",
    "Remove the fence. If it is meant, write the value as `<![CDATA[…]]>`.",
)
_UNLIKE_ENDINGS = Message(
    "This value of one line would lose its last line break, while another of the call keeps it.",
    "Start its text straight after the opening tag. For no line break, write `<lvar a>…</lvar>`. "
    "For one, put `</lvar>` on the next line.",
)


class Foreign(NamedTuple):
    """A call that was made in a provider's own format, and not in LNDL."""

    start: int
    #: The reply only quotes the call or asks about it, so it may not be meant to run.
    quoted: bool
    #: The call as read, or None if it is malformed.
    call: ActionCall | None
    #: What is wrong with its tool or its arguments.
    problems: Sequence[Problem]
    #: The error for the model, which says that the call did not run and shows it as a `<lact>`.
    message: str


class Toolbox:
    """The tools that a reply may call. If `definitions` is None, every call is accepted."""

    def __init__(self, definitions: Iterable[Any] | None = None) -> None:
        self.is_known = definitions is not None
        self.tools = {} if definitions is None else read_tools(definitions)
        self._signatures: dict[str, _Signature] = {}
        for name, tool in self.tools.items():
            try:
                self._signatures[name] = _Signature(tool)
            except ValueError as failure:
                raise ValueError(f"tool {name!r}: {failure}") from None
        #: The names of each tool's parameters.
        self.parameters = {name: each.names for name, each in self._signatures.items()}

    def bind(
        self, calls: Iterable[ResolvedCall], scope: Scope
    ) -> tuple[dict[str, ActionCall | None], list[Problem]]:
        """Returns the calls by alias, with None for each that has an error, and the problems."""
        made: dict[str, ActionCall | None] = {}
        report, untyped = Report(), Binder(analyse(None), scope, _ARGUMENT)
        for node, syntax, given, _, _, problems in calls:
            before = len(report.problems)
            report.problems += problems
            made[node.alias] = None
            if given:
                arguments = self._arguments(syntax.function, given, untyped, scope, report)
                if given.form is not RUN:
                    _check_bodies(given, arguments, report)
                if len(report.problems) == before or not has_errors(report.problems[before:]):
                    made[node.alias] = ActionCall(node.alias, syntax.function, arguments, node.call)
        return made, report.problems

    def _arguments(
        self, function: str, given: Value, untyped: Binder, scope: Scope, report: Report
    ) -> Any:
        if function in self._signatures:
            return self._signatures[function].bind(given, scope, report)
        if not self.is_known:
            return _filled(untyped, given, report)
        if nearest := report.nearest(function, self.tools):
            advice = f"Did you mean {quote(nearest)}?"
        else:
            advice = f"Call one of {quote_all(self.tools)}." if self.tools else "Make no calls."
        message = Message(f"There is no tool {quote(function)}.", advice)
        start, end = given.node.span
        report.error(Code.UNKNOWN_TOOL, message, start, min(start + len(function), end))
        return {}

    def foreign_calls(
        self, scope: Scope, native: Iterable[tuple[str, Any]], taken: Collection[str]
    ) -> list[Foreign]:
        """Returns the reply's non-LNDL calls, then the `native` ones. Each gets a new alias."""
        reply = scope.parsed.reply
        found = [
            c for markup in find_blocks(reply).foreign for c in read_foreign_calls(reply, markup)
        ]
        found += [_native(name, arguments, len(reply)) for name, arguments in native]
        if found:
            start, end = found[0].span.start, found[-1].span.end
            if has_question_beside(reply, [(0, start), (end, len(reply))], start, end):
                found = [evolve(call, quoted=True) for call in found]
        aliases = (alias for number in count(1) if (alias := f"c{number}") not in taken)
        return [self._checked(c, alias, scope) for c, alias in zip(found, aliases, strict=False)]

    def _checked(self, found: ForeignCall, alias: str, scope: Scope) -> Foreign:
        function, arguments, call, report = found.function, found.arguments, None, Report()
        if function is not None and arguments is not None:
            given = from_data(arguments, place := Mistake(*found.span))
            if found.untyped:
                texts = [Value(BODY, text, place, key=(name,)) for name, text in arguments.items()]
                given = Value(OBJECT, texts, place)
            untyped = Binder(analyse(None), scope, _ARGUMENT)
            bound = self._arguments(function, given, untyped, scope, report)
            arguments = arguments if has_errors(report.problems) else bound
            call = ActionCall(alias, function, arguments, call_text(function, arguments))
        message = foreign_call_message(evolve(found, arguments=arguments), alias)
        errors = [problem for problem in report.problems if has_errors([problem])]
        return Foreign(found.span.start, found.quoted, call, errors, str(message))


def _filled(binder: Binder, given: Value, report: Report) -> Any:
    shape = binder.target.shape
    if given.form is RUN:
        if (data := binder.plain(shape, given.content)) is not NO_READING:
            return data
        given = Value(OBJECT, given.members, given.node)
    before = len(binder.errors.problems)
    try:
        data = binder.fill(shape, [given], ())
    except RecursionError:
        data = binder.errors.too_deep(given.node)
    report.problems += binder.errors.problems[before:]
    return data


def _check_bodies(given: Value, arguments: Any, report: Report) -> None:
    """Reports an lvar used as a string argument if its body is wrapped in a code fence.

    Also reports a one-line body that loses its last line break while another body keeps its own.
    """
    texts = set(_strings(arguments))
    bodies = [leaf for leaf in given.leaves() if leaf.form is BODY and leaf.content in texts]
    for body in bodies:
        if not body.is_exact and pattern("$FENCED_BODY").fullmatch(body.content):
            report.error(Code.AMBIGUOUS_VALUE, _FENCE_IN_BODY, *body.node.span)
    endings = {getattr(body.node, "lost_last_break", None): body.node for body in bodies}
    if True in endings and False in endings:
        report.error(Code.AMBIGUOUS_VALUE, _UNLIKE_ENDINGS, *endings[True].span)


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list | tuple):
        for member in data.values() if isinstance(data, dict) else data:
            yield from _strings(member)
    elif isinstance(data, str):
        yield data


def native_arguments(given: Any) -> dict[str, Any]:
    """Reads a native call's arguments from a dict or JSON text. Empty text means none."""
    text = given if isinstance(given, str) else exact_json(given)
    return json_object(text.strip() or "{}")


def _native(name: str, arguments: Any, position: int) -> ForeignCall:
    span = Span(position, position)
    try:
        return ForeignCall(span, False, name, native_arguments(arguments))
    except (ValueError, TypeError, RecursionError):
        return ForeignCall(span, False)


class _Signature:
    def __init__(self, tool: Tool) -> None:
        self.name, self.tool = tool.name, tool
        self.target = analyse(tool.rules.types if tool.rules else tool.parameters)
        self.typed = analyse(tool.rules.formats) if tool.rules else self.target
        # If the schema is a union, the tool takes the parameters of all its members.
        shape = self.target.shape
        tops = [shape] if isinstance(shape, Model | Mapping) else list(reachable(shape))
        models = [top for top in tops if isinstance(top, Model)]
        self.names = list(dict.fromkeys(field.key for model in models for field in model.fields))
        self.takes_any = not models or any(model.extra for model in models)

    def bind(self, given: Value, scope: Scope, report: Report) -> Any:
        meant: set[str | None] = set()
        if given.form is not RUN or not all(name in self.names for name in given.content.data):
            given = self._by_parameter(given, meant, report)
        before = len(report.problems)
        arguments = _filled(Binder(self.typed, scope, _ARGUMENT), given, report)
        at_fault = {
            (problem.path or ())[:1]
            for problem in report.problems[before:]
            if has_errors([problem])
        }
        for failure in self._failures(arguments) if isinstance(arguments, dict) else ():
            is_meant = failure.missing and len(failure.path) == 1 and failure.path[0] in meant
            if not (is_meant or failure.path[:1] in at_fault or () in at_fault):
                self._report_failure(failure, given, report)
        return arguments

    def _by_parameter(self, given: Value, meant: set[str | None], report: Report) -> Value:
        """Groups arguments by parameter. For a misspelled name, adds the likely one to `meant`."""
        named: dict[str, Value] = {}
        for index, argument in enumerate(given.members):
            name, place = self._parameter(argument.key[0], index), argument.entry or argument.node
            if name is None:
                meant.add(self._report_unknown(argument.key[0], place, report))
            elif name in named:
                message = Message(
                    f"{quote(name)} is given by position and by name.", "Give it once."
                )
                report.error(Code.INVALID_CALL, message, *place.span)
            else:
                named[name] = argument.keyed((name,), argument.entry)
        return Value(OBJECT, list(named.values()), given.node)

    def _failures(self, arguments: dict[str, Any]) -> list[Failure]:
        """Validates the arguments, except those that are results of calls yet to run."""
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

    def _report_unknown(self, name: str, place: Node, report: Report) -> str | None:
        """Reports an unknown argument, and returns the parameter that was probably meant."""
        nearest = None
        advice = f"It takes {quote_all(self.names)}." if self.names else "It takes no arguments."
        if name.startswith(POSITIONAL):
            cause = f"This is one argument too many for {quote(self.name)}."
        else:
            if nearest := report.nearest(name, self.names):
                advice = f"Did you mean {quote(nearest)}?"
            cause = f"{quote(self.name)} has no parameter {quote(name)}."
        report.error(Code.UNKNOWN_ARGUMENT, Message(cause, advice), *place.span)
        return nearest

    def _report_failure(self, failure: Failure, given: Value, report: Report) -> None:
        path = quote(".".join(map(str, failure.path)))
        entries = (each.entry for each in given.members if each.key == failure.path[:1])
        place = next(entries, None) or given.node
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
        report.error(code, message, *place.span)


def _as_json(value: Any, path: tuple[Any, ...], awaited: list[tuple[Any, ...]]) -> Any:
    """Converts to JSON data. Adds to `awaited` the paths of pending and failed values."""
    if isinstance(value, dict):
        return {str(key): _as_json(v, (*path, str(key)), awaited) for key, v in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(member, (*path, at), awaited) for at, member in enumerate(value)]
    if isinstance(value, Pending | Hole):
        awaited.append(path)
        return None
    return float(value) if isinstance(value, float) else value
