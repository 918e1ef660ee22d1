"""Resolves the names in OUT and in the calls that will run, and builds a `Value` tree for each."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ..diagnostics import Code, Message, Problem, Report, Severity, has_errors, quote, quote_all
from ..syntax.calls import parse_call
from ..syntax.literals import KEYWORDS
from ..syntax.nodes import (
    NOTE,
    Call,
    Declaration,
    Expression,
    Lact,
    Literal,
    Lvar,
    Reference,
    RLvar,
    Run,
    note_name,
)
from .actions import ActionCall
from .results import NotPassableError, passed
from .scope import NOTE_PREFIX, HostValue, Scope, split_name
from .value_tree import BODY, BROKEN, CALL, LITERAL, OBJECT, RESULT, RUN, WORD, Pending, Value, tree

_VALUES = (Lvar, RLvar)


class ResolvedCall(NamedTuple):
    node: Lact
    parsed: Call
    #: The arguments with their names looked up, or None if the call is malformed.
    arguments: Value | None
    #: The aliases of this reply's calls that this call depends on. `is_waiting` if one has not run.
    needs: tuple[str, ...]
    is_waiting: bool
    problems: Sequence[Problem]


class Resolved(NamedTuple):
    scope: Scope
    out: Value | None
    #: The calls that are to run, by alias.
    calls: Mapping[str, ResolvedCall]
    #: The aliases of this reply's declarations that OUT or a call uses.
    used: Set[str]
    #: The names of the host's results and notes that OUT uses.
    given_in_out: Set[str]
    problems: Sequence[Problem]

    def with_needs(self, aliases: Iterable[str]) -> set[str]:
        """These calls, and all that must run before them."""
        found, pending = set(), list(aliases)
        while pending:
            if (alias := pending.pop()) in self.calls and alias not in found:
                found.add(alias)
                pending += self.calls[alias].needs
        return found


def resolve(scope: Scope, allow: Collection[Code] = ()) -> Resolved:
    """Looks up every name, and finds the calls to run: those OUT needs or, with no OUT, all."""
    program, report = scope.parsed.program, Report(allow)
    names = _Names(scope, report, is_argument=False)
    out = None
    if program.out_block and not scope.parsed.out_is_cut:
        out = names.tree(program.out_block.body)
        if scope.parsed.out_lacks_entries:
            lost = Value(BROKEN, None, program.out_block)
            out = Value(OBJECT, [*out.members, lost], out.node)
    elif not program.out_block:
        names.calls = {node.alias: node for node in program.lacts}
    calls, used = {}, names.used
    pending = list(names.calls.values())
    seen = set(names.calls)
    for node in pending:  # the loop appends to this queue
        used.add(node.alias)
        call, named = _resolved_call(scope, node)
        if named:
            used |= named.used
            pending += [each for alias, each in named.calls.items() if alias not in seen]
            seen.update(named.calls)
        if not scope.result_of(node):
            calls[node.alias] = call
    if doubts := scope.parsed.doubts:
        report.problems += [
            doubts[n.alias] for n in program.lvars if n.alias in doubts and n.alias in used
        ]
    if scope.chains:
        _refuse_cycle(calls, report)
    return Resolved(scope, out, calls, used, names.given, report.problems)


def resolve_call(scope: Scope, node: Lact) -> ResolvedCall:
    return _resolved_call(scope, node)[0]


def _resolved_call(scope: Scope, node: Lact) -> "tuple[ResolvedCall, _Names | None]":
    syntax = node.parsed or parse_call(node.call)
    problems, arguments = syntax.problems, syntax.arguments
    if doubt := scope.parsed.doubts.get(node.alias):
        problems = [*problems, doubt]
    if problems and has_errors(problems):
        return ResolvedCall(node, syntax, None, (), False, problems), None
    if type(arguments) is Run:
        return ResolvedCall(
            node, syntax, Value(RUN, arguments, arguments), (), False, problems
        ), None
    names = _Names(scope, Report(), is_argument=True)
    value, problems = names.tree(arguments), [*problems, *names.report.problems]
    is_waiting = not all(map(scope.result_of, names.calls.values()))
    return ResolvedCall(node, syntax, value, tuple(names.calls), is_waiting, problems), names


def _refuse_cycle(calls: Mapping[str, ResolvedCall], report: Report) -> None:
    try:
        TopologicalSorter({alias: call.needs for alias, call in calls.items()}).prepare()
    except CycleError as failure:
        aliases = failure.args[1][:-1]
        cause = f"The calls {quote_all(aliases)} need each other's results, so none can run."
        if len(aliases) == 1:
            cause = f"The call {quote(aliases[0])} needs its own result."
        advice = "Give each call a new alias, and name only results that come before it."
        report.error(Code.INVALID_CALL, Message(cause, advice), *calls[aliases[0]].node.span)


def unused_declarations(resolved: Resolved) -> list[Problem]:
    program, problems = resolved.scope.parsed.program, []
    if len(resolved.used) == len(program.lvars) + len(program.lacts):
        return []
    nodes: list[Declaration] = [*program.lvars, *program.lacts]
    for node in nodes:
        alias, advice = node.alias, "Add it to `OUT`, or remove it."
        if alias in resolved.used:
            continue
        if isinstance(node, Lact):
            cause = f"The call {quote(alias)} is not in `OUT`, so it does not run."
        elif note_name(node):
            continue
        elif program.out_block:
            cause = f"The value {quote(alias)} is not in `OUT`, so it is not used."
        else:
            cause = f"No call names the value {quote(alias)}, so it is not used."
            advice = f"Pass it as in {quote(f'tool(text={alias})')}, or remove it."
        message = Message(cause, advice)
        problems.append(Problem(Code.UNUSED_DECLARATION, message, *node.span, Severity.WARNING))
    return problems


class _Names:
    """Resolves the names used in OUT or in one call's arguments, and records which were used."""

    def __init__(self, scope: Scope, report: Report, is_argument: bool) -> None:
        self.scope, self.report, self.is_argument = scope, report, is_argument
        self.used: set[str] = set()
        self.given: set[str] = set()
        self.calls: dict[str, Lact] = {}
        self._declared = scope.parsed.declared

    def tree(self, node: Expression) -> Value:
        if type(node) is Run and self._has_keywords:
            node = node.opener()
        return tree(node, self._leaf)

    @property
    def _has_keywords(self) -> bool:
        """Whether an alias is named like a keyword (`true`). If so, a run may hide a use of it."""
        return not (self.is_argument or self._declared.keys().isdisjoint(KEYWORDS))

    def _literals(self, node: Literal | Run) -> list[Value]:
        if isinstance(node, Run):
            return self.tree(node).members if self._has_keywords else [Value(RUN, node, node)]
        if node.text and node.text in self._declared and not self.is_argument:
            return self._leaf(Reference(node.text, *node.span))
        return [Value(LITERAL, node, node)]

    def _leaf(self, node: Reference | Literal | Run) -> list[Value]:
        if not isinstance(node, Reference):
            return self._literals(node)
        scope, name = self.scope, node.name
        path: tuple[str | int, ...] = ()
        found = self._declared.get(name) or scope.find(name)
        if found is None and self.is_argument:
            name, path = split_name(node)
            found = scope.find(name)
        if type(found) is HostValue:
            return [self._given(node, name, found, path)]
        if found is None:
            if scope.is_broken(name):
                return [Value(BROKEN, None, node)]
            is_note = name.startswith(NOTE_PREFIX) and not self.is_argument
            return self._missing_note(node) if is_note else [Value(WORD, node.name, node)]
        self.used.add(found.alias)
        if scope.given or scope.parsed.broken:
            if scope.is_broken(name):
                return [Value(BROKEN, None, found)]
            if node.start < found.start and self._is_shadowed(name, found):
                cause = f"{quote(name)} is used here, and only then declared again."
                advice = "Give the new one another name, or declare it before it is used."
                return [self._refused(node, Message(cause, advice), Code.AMBIGUOUS_VALUE)]
        if type(found) is Lact:
            return [self._call(node, found, path)]
        if self.is_argument:
            return [self._text(node, found.exact, found, path)]
        return [tagged(BODY, found.content, found)]

    def _is_shadowed(self, name: str, declared: object) -> bool:
        """Whether an earlier round gave the name another value."""
        given = self.scope.given.get(name)
        is_same = given and isinstance(declared, _VALUES) and str(given.value) == declared.content
        return given is not None and given.is_earlier and not is_same

    def _call(self, node: Reference, call: Lact, path: tuple[str | int, ...]) -> Value:
        if self.is_argument and not self.scope.chains:
            return self._refused(node, _result_as_argument(node))
        self.calls[call.alias] = call
        result = self.scope.result_of(call)
        if result and (self.is_argument or result.not_in_answer):
            return self._given(node, call.alias, result, path)
        if result:
            self.given.add(call.alias)
            return tagged(RESULT, result.value, call)
        pending = Pending(call.alias)
        return Value(CALL, pending, node) if self.is_argument else tagged(CALL, pending, call)

    def _given(
        self, node: Reference, name: str, given: HostValue, path: tuple[str | int, ...]
    ) -> Value:
        value, key = given.value, name.removeprefix(NOTE_PREFIX)
        is_note = key != name
        if given.not_in_argument if self.is_argument else given.not_in_answer:
            return Value(WORD, name, node)  # unusable here, but the name may be an enum value
        if not self.is_argument:
            self.given.add(name)
            if not is_note:
                return Value(RESULT, value, node)
            form = BODY if isinstance(value, str) else CALL if type(value) is ActionCall else RESULT
            return Value(form, value, node, (), key)
        if is_note and isinstance(value, str):
            return self._text(node, getattr(value, "exact", value), node, path)
        if not (is_note or self.scope.chains):
            return self._refused(node, _result_as_argument(node))
        if isinstance(value, ActionCall):  # a note whose call has not run
            return Value(WORD, node.name, node)
        try:
            return Value(RESULT, passed(value, path), node)
        except NotPassableError as failure:
            cause = f"{quote(node.name)} has no value: the result of {quote(name)} {failure}."
            message = Message(cause, "Name another part of it, or write the value itself.")
            return self._refused(node, message, Code.INVALID_ARGUMENT)

    def _text(
        self, node: Reference, exact: str, place: Reference | Declaration, path: Sequence[object]
    ) -> Value:
        if not path:
            return Value(BODY, exact, place)
        cause = f"{quote(node.name)} names a part of a value, and a value is only text."
        return self._refused(node, Message(cause, "Write the part itself, or give it its own tag."))

    def _missing_note(self, node: Reference) -> list[Value]:
        keys = (name.removeprefix(NOTE_PREFIX) for name in self.scope.notes())
        key = node.name.removeprefix(NOTE_PREFIX)
        nearest = self.report.nearest(key, keys)
        advice = f"Did you mean {quote(NOTE_PREFIX + nearest)}?" if nearest else "Declare it first."
        message = Message(f"There is no note {quote(key)}.", advice)
        self.report.error_unless_allowed(Code.MISSING_NOTE, message, *node.span)
        return [] if Code.MISSING_NOTE in self.report.allow else [Value(BROKEN, None, node)]

    def _refused(self, node: Reference, message: Message, code: Code = Code.INVALID_CALL) -> Value:
        self.report.error(code, message, *node.span)
        return Value(BROKEN, None, node)


def tagged(form: str, content: object, node: Declaration) -> Value:
    """Makes a `Value` that carries the path or hint from its tag."""
    if type(node) is RLvar or not ((model := node.model) and (field := node.field)):
        return Value(form, content, node, (), getattr(node, "extra_id", None))
    if model == NOTE:
        return Value(form, content, node, (), field)
    return Value(form, content, node, (model, *field.split(".")))


def _result_as_argument(node: Reference) -> Message:
    cause = f"{quote(node.name)} names a call's result, which a call can't take."
    return Message(cause, "Read the result first, and then write the value itself.")
