"""The passes that a reply goes through, set up for one target and its tools.

`Compiler.compile` runs them in order. A host that runs tools parses a reply once, and repeats the
later passes as the tools' results arrive.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from attrs import evolve

from .assembly.actions import ActionCall
from .assembly.answer import answer_in_call, fill_out
from .assembly.bind import Binder, Settings
from .assembly.calls import Foreign, Toolbox
from .assembly.quoted_names import quoted_names
from .assembly.resolve import Resolved, resolve, resolve_call, unused_declarations
from .assembly.scalars import NO_READING
from .assembly.scope import NOTE_PREFIX, HostValue, Scope, note_text
from .assembly.validate import Places, excused, validate
from .checks import check
from .checks.calls_in_prose import first_call
from .checks.completeness import is_cut, with_its_ending, with_what_had_ended
from .checks.own_words import without_mentioned_edits
from .checks.prose import as_answer
from .diagnostics import Code, Message, Problem, Severity, Span, first_problems, has_errors, placed
from .drafts.amend import Amended, amend, with_columns, with_faults, with_paths
from .drafts.draft import Draft
from .normalize import bare_json, normalize
from .parsed_reply import ParsedReply, join
from .reply.blocks import find_blocks, readable_blocks
from .reply.layout import Block, Layout
from .result import Result
from .syntax.cuts import what_had_ended
from .syntax.nodes import Lact, Program
from .targets import shapes
from .targets.analysis import analyse
from .targets.target import NOT_VALIDATED

MAX_CHARS = 16 * 1024 * 1024
_VALIDATES, _LEAVES_AS_WRITTEN = Settings(), Settings(validates=False)


class Bound(NamedTuple):
    resolved: Resolved
    #: The answer as plain data, with an `ActionCall` in place of each result still to come.
    data: Any
    #: The calls that can run now.
    calls: list[ActionCall]
    #: By alias, every call that is to run, ready or not. A call with an error maps to None.
    made: Mapping[str, ActionCall | None]
    problems: Sequence[Problem]
    #: Where each part of `data` was written, to locate validation errors. None skips validation.
    places: Places | None = None
    value: Any = None


class Compiled(NamedTuple):
    result: Result[Any]
    resolved: Resolved
    #: Every problem found. `result.diagnostics` has only the first hundred of each severity.
    problems: Sequence[Problem]
    #: What a validator raised for a reason of its own, such as a database that is down.
    host_failure: Exception | None = None

    @property
    def parsed(self) -> ParsedReply:
        return self.resolved.scope.parsed


class Passes:
    def __init__(
        self,
        target: Any = None,
        tools: Iterable[Any] | None = None,
        allow: Collection[Code] = (),
        max_chars: int = MAX_CHARS,
        chains: bool = False,
    ) -> None:
        self.target, self.toolbox = analyse(target), Toolbox(tools)
        self.allow, self.max_chars, self.chains = allow, max_chars, chains

    def read(
        self,
        reply: str | None,
        truncated: bool | str = False,
        prose_key: str | None = None,
        has_draft: bool = False,
    ) -> ParsedReply:
        """Find the blocks, normalize each, parse it, and check the whole.

        With a `prose_key`, a reply that has no LNDL is read as `OUT{<prose_key>: "<the reply>"}`.
        """
        if not isinstance(reply := "" if reply is None else reply, str):
            raise TypeError(f"a reply is a str or None, not {type(reply).__name__}")
        if len(reply) > self.max_chars:
            cause = f"The reply is over {self.max_chars:,} characters long."
            too_large = Problem(Code.TOO_LARGE, Message(cause, "Write a shorter one."), 0, 0)
            return ParsedReply("", Program(), {}, [too_large])
        layout = find_blocks(reply)
        if Code.BARE_JSON in self.allow:
            fits = partial(self._may_be_answer, may_be_prose=bool(prose_key))
            if data := bare_json(reply, layout.blocks, fits):
                parsed = join(reply, [whole := data.parsed()], self.allow, data.repairs)
                if not (truncated or data.is_cut):
                    return parsed
                parsed = with_its_ending(parsed._replace(problems=()), layout, truncated or True)
                return with_what_had_ended(parsed._replace(out_is_cut=True), whole)
        classes = self.target.class_names
        parsed_blocks, repairs = [], []
        for block in readable_blocks(reply, layout):
            normalized = normalize(reply, block, classes)
            parsed_blocks.append(normalized.parsed())
            repairs += normalized.repairs
        if parsed_blocks and layout.blocks[0].fence is None and "EDIT" in reply:
            parsed_blocks = without_mentioned_edits(reply, parsed_blocks, has_draft)
        parsed = join(reply, parsed_blocks, self.allow, repairs, has_draft)
        tools = self.toolbox.parameters
        parsed = check(parsed, layout, truncated, self.allow, tools)
        if parsed.problems and is_cut(parsed.problems):
            parsed = self._with_what_had_ended(parsed, layout)
        return as_answer(parsed, layout, prose_key, tools) if prose_key else parsed

    def _with_what_had_ended(self, parsed: ParsedReply, layout: Layout) -> ParsedReply:
        reply, out = parsed.reply, parsed.program.out_block
        ended = out and what_had_ended(reply, reply.index("{", out.start))
        # If more text follows an unclosed OUT, the reply was not cut off inside that OUT.
        if not (out and ended) or (
            ended.closers and not ended.is_in_string and reply[out.end :].strip()
        ):
            return parsed
        indent = next((b.indent for b in layout.blocks if b.start <= out.start <= b.end), 0)
        start = normalize(reply, Block(out.start, ended.end, indent), self.target.class_names)
        return with_what_had_ended(parsed, start._replace(is_cut=True).parsed())

    def _may_be_answer(self, data: Any, may_be_prose: bool) -> bool:
        """Whether bare JSON is of the target's kind, and is not a call to one of the tools."""
        shape = self.target.shape
        members = [each.shape for each in shape.options] if type(shape) is shapes.Union else [shape]
        if not any(_is_own_data(each, data) for each in members):
            text = json.dumps(data, ensure_ascii=False) if self.toolbox.tools else ""
            if first_call(text, Span(0, len(text)), self.toolbox.parameters):
                return False
        if isinstance(data, list):
            return any(isinstance(each, shapes.Sequence | shapes.Anything) for each in members)
        if not isinstance(data, dict):
            return not all(each and shapes.is_container(each) for each in members) or bool(
                getattr(shape, "scalar", None)
            )
        # Unless the target takes only models, require a known key, or `{"x": 1}` may be read as 1.
        is_all_objects = not (may_be_prose or shapes.takes_text(shape)) and all(
            type(m) is shapes.Model for m in members
        )
        return is_all_objects or any(_knows_a_key(each, data) for each in members)

    def resolve(self, parsed: ParsedReply, given: Mapping[str, HostValue]) -> Resolved:
        """Look up each name, in the reply or among those that the host has `given`."""
        resolved = resolve(Scope(parsed, given, self.chains), self.allow)
        if doubts := quoted_names(resolved, self.toolbox.tools):
            return resolved._replace(problems=[*resolved.problems, *doubts])
        return resolved

    def bind(self, resolved: Resolved, context: Any = None, validates: bool = True) -> Bound:
        """Fill each tool's parameters with its call's arguments, and the target with OUT."""
        scope, out, calls = resolved.scope, resolved.out, resolved.calls
        made, problems = self.toolbox.bind(calls.values(), scope) if calls else ({}, [])
        to_run: Collection[str] = calls
        data: Any = {}
        ready, places, value = [], None, None
        if out:
            settings = _VALIDATES if validates else _LEAVES_AS_WRITTEN
            binder = Binder(self.target, scope, settings, self.allow, made, context)
            try:
                data, value = fill_out(binder, out)
            except RecursionError:
                data, value = {}, binder.errors.too_deep(out.node)
            places = binder.places if validates and value is NOT_VALIDATED else None
            problems, value = problems + binder.errors.problems, value if validates else None
            if to_run := binder.reached:
                # A note from an earlier round may hold a call that is still to run.
                ready = [call for name, call in binder.reached.items() if name not in calls]
                to_run = resolved.with_needs(to_run)
        for node in scope.parsed.program.lacts:
            if node.alias in to_run and not calls[node.alias].is_waiting:
                if (call := made[node.alias]) and calls[node.alias].node is node:
                    ready.append(call)
        return Bound(resolved, data, ready, made, problems, places, value)

    def validate(self, bound: Bound) -> Compiled:
        """Validates the data against the target, and collects the problems from every pass."""
        resolved, value, failure = bound.resolved, bound.value, None
        parsed = resolved.scope.parsed
        problems = [*parsed.problems, *resolved.problems, *bound.problems]
        if bound.places and resolved.out:
            value, failures, failure = validate(bound.places, bound.data, [resolved.out])
            problems = [*excused(problems, failures), *failures] if failures else problems
            failure = failure or bound.places.host_failure
        problems = [evolve(p, severity=Severity.ERROR) if p.refuses else p for p in problems]
        is_ok = not (problems and has_errors(problems))
        if is_ok:  # after an error, declarations may only seem unused, so don't report them
            problems += unused_declarations(resolved)
        diagnostics = placed(first_problems(problems), parsed.reply) if problems else ()
        calls = bound.calls if is_ok else []
        value = value if is_ok and not calls else None
        result = Result(is_ok, value, bound.data, calls, _notes(bound), parsed.program, diagnostics)
        return Compiled(result, resolved, problems, failure)

    def assemble(
        self,
        parsed: ParsedReply,
        given: Mapping[str, HostValue],
        context: Any = None,
        validates: bool = True,
        draft: Draft | None = None,
    ) -> Compiled:
        """Resolve, amend, bind and validate. An unusable reply gets the old `draft` back."""

        def bound(resolved: Resolved) -> Bound:
            return self.bind(resolved, context, validates)

        def amended(resolved: Resolved) -> Amended:
            written = resolved
            if parsed.ended:
                written = self.resolve(with_columns(parsed.ended, draft), given)
            elif is_cut(parsed.problems):
                written = resolved._replace(out=None)
            return amend(
                resolved, written, draft, self.target, lambda r: self.validate(bound(r)).problems
            )

        resolved = self.resolve(with_columns(parsed, draft), given)
        # A first answer is made into a draft only if it turns out to have errors.
        step = amended(resolved) if draft or parsed.is_edit or parsed.ended else None
        binding = bound(step.resolved if step else resolved)
        compiled = self.validate(binding)
        result = compiled.result
        if result.ok or compiled.host_failure or None in binding.made.values():
            result.draft = None if result.ok and resolved.out and not result.calls else draft
            return compiled
        step = step or amended(resolved)
        problems = with_paths(compiled.problems, step)
        result.draft = with_faults(step, problems, result.data) or draft
        if step.paths:
            result.diagnostics = placed(first_problems(problems), parsed.reply)
        return compiled._replace(problems=problems)

    def next_call(
        self, parsed: ParsedReply, given: Mapping[str, HostValue], alias: str
    ) -> ActionCall | str:
        """Binds the call `alias`, now that the results it needs are in. A `str` is its error."""
        node, scope = parsed.declared[alias], Scope(parsed, given, self.chains)
        assert isinstance(node, Lact)
        made, problems = self.toolbox.bind([resolve_call(scope, node)], scope)
        return made[alias] or " ".join(str(p.message) for p in problems if has_errors([p]))

    def foreign_calls(
        self, reply: str, native: Iterable[tuple[str, Any]], taken: Collection[str] = ()
    ) -> list[Foreign]:
        """Returns the calls made in a provider's format, each with a new alias not in `taken`."""
        return self.toolbox.foreign_calls(
            Scope(ParsedReply(reply, Program(), {}), {}), native, taken
        )

    def answer_in_call(self, call: ActionCall, result: Any, context: Any = None) -> list[Any]:
        """Returns `[answer]` if the call's result or arguments fit the target, or else `[]`."""
        value = answer_in_call(self.target, call, result, context)
        return [] if value is NO_READING else [value]


def _is_own_data(shape: shapes.Shape, data: Any) -> bool:
    """Whether `data` has the target's own keys, which may well be the names of tools too."""
    if isinstance(shape, shapes.Sequence) and shape.item and isinstance(data, list):
        return all(_is_own_data(shape.item, item) for item in data)
    if not (isinstance(shape, shapes.Model) and isinstance(data, dict)):
        return False
    # If extra keys are forbidden, one known key is enough: the binder reports the others.
    return (all if shape.extra else any)(key in shape.by_name for key in data)


def _knows_a_key(shape: shapes.Shape, data: dict[str, Any]) -> bool:
    if isinstance(shape, shapes.Model):
        return bool(shape.extra) or any(key in shape.by_name or key in shape.names for key in data)
    return isinstance(shape, shapes.Mapping | shapes.Anything)


def _notes(bound: Bound) -> dict[str, Any]:
    notes: dict[str, Any] = {}
    scope = bound.resolved.scope
    program, declared = scope.parsed.program, scope.parsed.declared
    has_notes = len(declared) != len(program.lvars) + len(program.lacts) or scope.parsed.problems
    for name, node in declared.items() if has_notes else ():
        if (key := name.removeprefix(NOTE_PREFIX)) == name:
            continue
        if not isinstance(node, Lact):
            notes[key] = note_text(node.content, node.exact)
        elif node.alias in bound.resolved.used:
            result = scope.result_of(node)
            notes[key] = result.value if result else bound.made.get(node.alias)
    return notes
