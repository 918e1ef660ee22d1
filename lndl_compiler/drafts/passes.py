"""The passes, for a reply that may leave a draft or amend one."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from ..assembly.resolve import Resolved
from ..assembly.scope import Given
from ..assembly.values import CALL, GROUP, OBJECT, RESULT, RUN
from ..diagnostics import (
    Code,
    Message,
    Path,
    Problem,
    Severity,
    first_problems,
    path_text,
    placed,
    quote,
)
from ..passes import Bound, Compiled, Passes
from ..reading import Reading
from ..spelling import is_out_itself
from ..syntax import messages
from ..syntax.nodes import Entry, Expression, Group, Object, OutBlock, Run, Slice, opened
from ..syntax.source import Source
from ..syntax.tables import rows_as_objects
from ..syntax.values import read_header
from ..targets.shapes import Model, without_null
from . import edits, texts
from . import tree as trees
from .draft import Draft
from .tree import Entries, Tree, Writer

_CUT = (Code.TRUNCATED, Code.UNCLOSED_OUT)


class DraftingPasses(Passes):
    def read(
        self,
        reply: str | None,
        truncated: bool | str = False,
        prose_key: str | None = None,
        draft: Draft | None = None,
    ) -> Reading:
        if not (draft and isinstance(reply, str) and len(reply) <= self.max_chars):
            return super().read(reply, truncated, prose_key)
        reading = super().read(texts.edits_as_outs(reply), truncated, prose_key)
        out = reading.program.out_block
        is_edit = out and out.start and reply.startswith("EDIT", out.start - 1)
        return _as_edit(reading, draft) if is_edit else reading

    def assemble(
        self,
        reading: Reading,
        given: Mapping[str, Given],
        context: Any = None,
        validates: bool = True,
        draft: Draft | None = None,
    ) -> Compiled:
        """A reply that can't be kept, or that is refused for what it loses, leaves `draft`."""
        step = _Step(self, reading, given, context, validates, draft)
        compiled, left = step.edit() if reading.is_edit else step.whole()
        if left is None:
            return compiled
        return compiled._replace(result=evolve(compiled.result, draft=left))


def _as_edit(reading: Reading, draft: Draft) -> Reading:
    """Its own keys may hold indexes, and its rows take the columns of the draft's table."""
    assert reading.program.out_block
    body, source = reading.program.out_block.as_object(), Source(reading.reply)
    starts = {entry.start for entry in body.entries}
    problems = [
        p for p in reading.problems if not (p.message is messages.INDEXED_KEY and p.start in starts)
    ]
    changes = (getattr(entry.value, "change", None) or entry for entry in body.entries)
    entries = [_with_columns(entry, draft._tree, source) for entry in changes]
    out = OutBlock.of(Object(entries, *body.span), reading.declared)
    program = evolve(reading.program, out_block=out)
    return reading._replace(program=program, problems=problems + source.problems, is_edit=True)


def _with_columns(entry: Entry, tree: Tree, source: Source) -> Entry:
    key, value = entry.key, entry.value
    table, rest = trees.follow(tree, key[:-1] if key and type(key[-1]) is not str else key)
    if rest or not (columns := trees.columns_of(table)) or type(value) is not Group or value.header:
        return entry
    header = read_header(f"rows{columns}")
    assert header
    rows: list[Expression] = []
    for item in [value] if type(key[-1]) is int else value.items:
        are_rows = type(item) is Run and all(type(each) is list for each in item.data)
        for row in [item] if are_rows else opened([item]):
            made = (
                row
                if type(row) is Object
                else rows_as_objects(source, header, Group([row], *row.span))
            )
            rows += made.items if type(made) is Group else [made]
    return evolve(entry, value=rows[0] if type(key[-1]) is int else Group(rows, *value.span))


class _Step:
    """One reply. `whole` and `edit` give what it compiles to, and the draft that stands after."""

    def __init__(
        self,
        passes: Passes,
        reading: Reading,
        given: Mapping[str, Given],
        context: Any,
        validates: bool,
        draft: Draft | None,
    ) -> None:
        self.passes, self.reading, self.given = passes, reading, given
        self.context, self.validates, self.draft = context, validates, draft
        self._has_calls = self._has_marks = False

    def whole(self) -> tuple[Compiled, Draft | None]:
        draft, reading = self.draft, self.reading
        resolved = self.passes.resolve(reading, self.given)
        bound = self.passes.bind(resolved, self.context, self.validates)
        compiled = self.passes.validate(bound)
        is_ok = compiled.result.ok
        if not reading.program.out_block or (is_ok and not draft) or compiled.host_failure:
            return compiled, draft
        if not (written := self._written(resolved)):
            return compiled, draft
        entries, writer, cut = written
        if writer.others or None in bound.made.values():
            return compiled, draft
        tree = trees.keyed(entries)
        if draft and (loss := self._loss(draft, (), tree)):
            return self._refused(loss), draft
        if is_ok:
            return compiled, draft if compiled.result.calls else None
        if not entries or not all(key for key, _ in entries):
            return compiled, draft
        if cut is not None:
            is_open = [_open_path(tree, len(cut) - 1)] * cut.endswith("[")
            return compiled, self._cut_draft(tree, is_open) if all(is_open) else draft
        compiled = self._with_paths(compiled, writer, tree)
        return compiled, self._faulty(tree, compiled) or draft

    def edit(self) -> tuple[Compiled, Draft | None]:
        draft = self.draft
        assert draft
        resolved = self.passes.resolve(self.reading, self.given)
        written = self._written(resolved)
        if not written or written[1].others:
            return self._refused(), draft
        entries, _, cut = written
        try:
            entries, opened_now = _finished_entries(draft._tree, entries, cut)
            tree = edits.assigned(draft._tree, entries)
            still_open, seams = self._open_after(draft, entries, cut is not None)
        except edits.EditError as failure:
            return self._refused(self._problem(Code.INVALID_EDIT, failure.args[0])), draft
        for path, value in entries:
            is_replaced = type(path[-1]) is str and not trees.follow(draft._tree, path)[1]
            if is_replaced and (loss := self._loss(draft, path, value)):
                return self._refused(loss), draft
        if cut is not None:
            return self._refused(*seams), self._cut_draft(tree, [*still_open, *opened_now])
        if still_open:
            cause = (
                f"{quote(path_text(still_open[0]))} was cut off, and this does not go on with it."
            )
            message = Message(cause, "Give it a slice that runs to its end, `[]` if none is left.")
            unfinished = self._problem(Code.TRUNCATED, message)
            return self._refused(unfinished, *seams, has_own=False), self._cut_draft(
                tree, still_open
            )
        compiled = self._bound(resolved, tree, seams)
        if compiled.result.ok or compiled.host_failure:
            return compiled, draft if compiled.result.calls or compiled.host_failure else None
        return compiled, self._faulty(tree, compiled, is_sure=True)

    def _written(self, resolved: Resolved) -> tuple[Entries, Writer, str | None] | None:
        """OUT's entries and, if the reply was cut, the brackets that were open where they end."""
        reading, cut = self.reading, None
        if any(p.code in _CUT and p.severity is Severity.ERROR for p in reading.problems):
            if not (ended := texts.what_had_ended(reading)):
                return None
            again, cut = Passes.read(self.passes, ended.reply), ended.open
            is_edit = reading.is_edit and again.program.out_block
            reading = _as_edit(again, self.draft) if is_edit and self.draft else again
            resolved = self.passes.resolve(reading, self.given)
        if (out := resolved.out) is None:
            return None
        if out.form is RUN:  # as data, a table has lost its columns
            out = self.passes.resolve(_opened(reading), self.given).out or out
        writer = Writer(reading.reply, [*reading.problems, *resolved.problems])
        self._has_calls = any(leaf.form in (CALL, RESULT) for leaf in out.leaves())
        entries, self._has_marks = writer.entries(out), bool(writer.paths)
        return entries, writer, cut

    def _bound(self, resolved: Resolved, tree: Tree, found: Sequence[Problem] = ()) -> Compiled:
        """The amended whole, bound and validated as any answer is."""
        reading, span = self.reading, self._problem(Code.SYNTAX, Message("")).span
        marks = [
            Problem(code, _about(path, message), *span, path=path)
            for path, code, message in trees.marks_in(tree)
        ]
        # Each of the reply's own errors is now a mark.
        infos = [p for p in reading.problems if p.severity is Severity.INFO]
        scope = resolved.scope._replace(reading=reading._replace(problems=infos))
        amended = resolved._replace(scope=scope, out=trees.to_value(tree, span), problems=found)
        bound = self.passes.bind(amended, self.context, self.validates)
        prefix = len(_wrapper(tree, bound.data))
        marks = [evolve(mark, path=(mark.path or ())[prefix:]) for mark in marks]
        return self.passes.validate(bound._replace(problems=[*marks, *bound.problems]))

    def _problem(self, code: Code, message: Message) -> Problem:
        out = self.reading.program.out_block
        assert out
        return Problem(code, message, out.start - self.reading.is_edit, out.end)

    def _refused(self, *found: Problem, has_own: bool = True) -> Compiled:
        """Nothing is bound. Without `has_own`, the reply's errors are left to the draft."""
        reading = self.reading if has_own else self.reading._replace(problems=())
        resolved = self.passes.resolve(reading, self.given)
        resolved = resolved if has_own else resolved._replace(problems=())
        return self.passes.validate(Bound(resolved, {}, [], {}, found))

    def _loss(self, draft: Draft, at: Path, new: Tree) -> Problem | None:
        """Whether `new`, in the place of what the draft has `at` a path, lacks any of that."""
        old = trees.follow(draft._tree, at)[0]
        if not (at or is_out_itself(self.passes.target)):  # then OUT's one key may be any word
            pairs = trees.entries_of(old), trees.entries_of(new)
            if all(len(each) == 1 and trees.form_of(each[0][1]) == GROUP for each in pairs):
                (at, old), (_, new) = pairs[0][0], pairs[1][0]
        path = edits.lost(old, new, draft.faults, draft.is_cut, at)
        if path and draft.is_cut:  # only binding shows which of its items had faults
            resolved = self.passes.resolve(self.reading._replace(out_is_cut=True), self.given)
            faults = _faults(draft._tree, self._bound(resolved, draft._tree))
            path = edits.lost(old, new, [p for p, _ in faults if p not in draft._open], True, at)
        if not path:
            return None
        lists = [path[:place] for place, step in enumerate(path) if type(step) is int]
        advice = "Write only the changes, in an `EDIT`."
        if lists:
            advice += f" To replace the list, write `EDIT{{{path_text(lists[-1])}[0:]:[...]}}`."
        cause = f"This would lose {quote(path_text(path))}, which an earlier reply gave."
        return self._problem(Code.LOST_ITEMS, Message(cause, advice))

    def _open_after(
        self, draft: Draft, entries: Entries, is_cut: bool
    ) -> tuple[list[Path], list[Problem]]:
        """The lists that stay open, and a problem for each that is given an item twice."""
        still_open, seams = [], []
        for path in draft._open:
            kept, is_open = trees.items_of(trees.follow(draft._tree, path)[0]), True
            for key, value in entries:
                is_open &= key != path[: len(key)]
                if key[:-1] == path and type(key[-1]) is Slice:
                    start, stop = edits.bounds(key[-1], len(kept), path)
                    is_open &= stop < len(kept)
                    if stop == len(kept) and edits.repeats(
                        kept[:start], trees.items_of(value), is_cut
                    ):
                        seams.append(self._problem(Code.REPEATED_ITEMS, _seam(path, start)))
            still_open += [path] * is_open
        return still_open, seams

    def _cut_draft(self, tree: Tree, is_open: list[Path]) -> Draft:
        tree = trees.lasting(tree) if self._has_calls else tree
        target, given = self.passes.target, {key[0] for key, _ in trees.entries_of(tree)}
        shape = without_null(target.shape)
        fields = shape.fields if isinstance(shape, Model) and given <= shape.by_name.keys() else ()
        to_come = tuple(f.key for f in fields if given.isdisjoint((f.key, *f.names)))
        # To look through all that is kept after each cut would make a long answer quadratic.
        may_have_marks = self._has_marks or self._has_calls or (self.draft and self.draft.faults)
        marks = trees.marks_in(tree) if may_have_marks else ()
        faults = tuple((path, str(message)) for path, _, message in marks)
        return Draft(tree, faults, tuple(dict.fromkeys(is_open)), to_come)

    def _faulty(self, tree: Tree, compiled: Compiled, is_sure: bool = False) -> Draft | None:
        """None if an index may count other things in the bound data than it does as written."""
        faults, data = _faults(tree, compiled), compiled.result.data
        skipped = len(_wrapper(tree, data))
        if not (is_sure or all(_counts_alike(tree, data, path, skipped) for path, _ in faults)):
            return None
        if self._has_calls:
            tree, known = trees.lasting(tree), {path for path, _ in faults}
            faults += [
                (p, str(message)) for p, _, message in trees.marks_in(tree) if p not in known
            ]
        return Draft(tree, tuple(faults))

    def _with_paths(self, compiled: Compiled, writer: Writer, tree: Tree) -> Compiled:
        """The parser and the resolver know no paths."""
        if not (paths := writer.paths):
            return compiled
        skipped = len(_wrapper(tree, compiled.result.data))
        problems = [
            evolve(p, path=paths[p.start, p.message][skipped:])
            if (p.start, p.message) in paths
            else p
            for p in compiled.problems
        ]
        found = placed(first_problems(problems), self.reading.reply)
        return compiled._replace(
            result=evolve(compiled.result, diagnostics=found), problems=problems
        )


def _opened(reading: Reading) -> Reading:
    assert reading.program.out_block
    out = OutBlock.of(reading.program.out_block.as_object(), reading.declared)
    return reading._replace(program=evolve(reading.program, out_block=out))


def _open_path(tree: Tree, levels: int) -> Path:
    """The keys of the last entry, so many levels down. Empty if one has no key."""
    path: Path = ()
    for _ in range(levels):
        if not (entries := trees.entries_of(tree)) or not entries[-1][0]:
            return ()
        key, tree = entries[-1]
        path += key
    return path if trees.form_of(tree) == GROUP else ()


def _finished_entries(tree: Tree, entries: Entries, cut: str | None) -> tuple[Entries, list[Path]]:
    """An entry that was cut is kept only if it leaves the end of a list open. Also that list."""
    if not all(key for key, _ in entries):
        raise edits.EditError(Message("An entry has no key.", "Write each as `path:value`."))
    if not (cut and cut[1:] and entries):
        return entries, []
    *path, last = entries[-1][0]
    if all(type(step) is str for step in path) and cut[-1] == "[":
        if type(last) is Slice and last.stop is None and len(cut) == 2:
            return entries, [tuple(path)]
        is_new = type(last) is str and trees.follow(tree, entries[-1][0])[1]
        if is_new and (opened_now := _open_path(trees.keyed(entries[-1:]), len(cut) - 1)):
            return entries, [opened_now]
    return entries[:-1], []


def _wrapper(tree: Tree, data: Any) -> Path:
    """OUT's only key, where that stands for the whole and is no part of the data."""
    entries = trees.entries_of(tree)
    is_whole = (
        len(entries) == 1
        and entries[0][0]
        and not (type(data) is dict and entries[0][0][0] in data)
    )
    is_field = type(data) is dict and is_whole and trees.form_of(entries[0][1]) != OBJECT
    return entries[0][0][:1] if is_whole and not is_field else ()


def _faults(tree: Tree, compiled: Compiled) -> list[tuple[Path, str]]:
    prefix, faults = _wrapper(tree, compiled.result.data), list[tuple[Path, str]]()
    said: set[tuple[int, Message]] = set()
    for problem in compiled.problems:
        if problem.severity is Severity.ERROR and problem.path is not None:
            is_new = (problem.start, problem.message) not in said
            said.add((problem.start, problem.message))
            faults.append(((*prefix, *problem.path), str(problem.message) * is_new))
    return faults


def _counts_alike(tree: Tree, data: Any, path: Path, skipped: int) -> bool:
    """Not so for `[name, age, name2, age2]`, nor for a list that is JSON in a tag."""
    for place, step in enumerate(path[skipped:], skipped):
        if type(step) is int and isinstance(data, list):
            written, rest = trees.follow(tree, path[:place])
            if rest or len(trees.items_of(written)) != len(data):
                return False
        try:
            data = data[step]
        except (LookupError, TypeError):
            break
    return True


def _about(path: Path, message: Message) -> Message:
    return message._replace(cause=f"{quote(path_text(path))}: {message.cause}")


def _seam(path: Path, start: int) -> Message:
    name = path_text(path)
    return Message(
        f"From {quote(f'{name}[{start}]')} on, items may have been written twice. All are kept.",
        f"Remove any repeats, as in `EDIT{{{name}[{start}:{start + 1}]:[]}}`. If there are none, "
        "go on, or write `EDIT{}` if nothing else is left to do.",
    )
