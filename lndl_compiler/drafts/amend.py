"""The step between resolve and bind, in which a reply amends or replaces the draft."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from attrs import evolve

from ..assembly.resolve import Resolved
from ..assembly.value_tree import CALL, GROUP, RESULT
from ..assembly.wrapper import has_wrapper
from ..diagnostics import Code, Message, Path, Problem, Severity, Span, path_text, quote
from ..parsed_reply import ParsedReply
from ..syntax.nodes import EditBlock, Entry, Expression, Group, Object, Run, Slice, expand_runs
from ..syntax.source import Source
from ..syntax.tables import rows_as_objects
from ..targets.target import Target
from . import edits
from . import tree as trees
from .cuts import UNREACHED, Cut
from .draft import Draft, repeat_messages
from .edits import Change, Changes, EditError
from .losses import Kept
from .next_draft import draft_after
from .tree import Entries, Tree, Writer

_EMPTY = Draft({})


class Amended(NamedTuple):
    #: The tree to bind. It has no OUT if the reply is refused or the answer is unfinished.
    resolved: Resolved
    #: The new draft, before binding has found its faults. None if the reply changes nothing.
    draft: Draft | None = None
    #: The key that wraps the whole answer, if any. Draft paths include it, and value paths don't.
    wrapper: Path = ()
    #: The path of each parse or resolve error, keyed by the error's start offset and message.
    paths: dict[tuple[int, Message], Path] = {}  # noqa: RUF012
    #: Whether OUT holds a call or a tool result. A draft can't store a call or a non-JSON result.
    has_calls: bool = False


def amend(
    resolved: Resolved,
    written: Resolved,
    draft: Draft | None,
    target: Target,
    problems_of: Callable[[Resolved], Sequence[Problem]],
) -> Amended:
    """Applies a reply to the draft.

    `written` is the finished part of a reply that was cut off, or else the same as `resolved`.
    `problems_of` binds and validates. It is called only when a cut draft's faults matter.
    """
    parsed, earlier = written.scope.parsed, draft or _EMPTY
    is_edit, is_cut = parsed.is_edit, written is not resolved
    unchanged = Amended(resolved._replace(out=None) if is_edit else resolved)
    if written.out is None or (is_edit and not draft):
        return unchanged
    writer = Writer(parsed.reply, [*parsed.problems, *written.problems])
    entries, span = writer.entries(written.out), written.out.node.span
    if writer.others:
        return unchanged
    wrapper = wrapper_of(target, earlier._tree if is_edit else trees.keyed(entries))
    cut = Cut(writer.open, target.shape, wrapper)
    has_keys = all(key for key, _ in entries)
    try:
        if is_edit:
            entries = _finished_entries(earlier._tree, entries, cut)
            tree = edits.assigned(earlier._tree, entries)
            changes = Changes([edits.change_of(earlier._tree, *entry) for entry in entries])
        else:
            tree = trees.keyed(cut.trimmed(entries))
            earlier = _under_wrapper(earlier, wrapper_of(target, earlier._tree), wrapper)
            changes = Changes([Change((), tree)])
    except EditError as failure:
        return _refused(resolved, Problem(Code.INVALID_EDIT, failure.args[0], *span))

    for change in () if is_cut else changes:
        if change.is_open and change.path in earlier._begun and not trees.items_of(change.value):
            cause = f"The cut fell inside one more item of {quote(path_text(change.path))}."
            message = Message(cause, "Write that item, and any after it.")
            return _refused(resolved, Problem(Code.INVALID_EDIT, message, *span))

    def find_faults() -> list[Path]:
        found = _faults(problems_of(_as_a_whole(written, earlier._tree, wrapper, span)), wrapper)
        unfinished = trees.prefixes([*earlier._open, *(earlier._to_come or ()), wrapper])
        return [path for path, _ in found if path not in unfinished]

    kept, objection = _judged(earlier, changes, find_faults)
    if objection:
        return _refused(resolved, Problem(*objection, *span))
    if not (has_keys and tree):
        return unchanged
    after = draft_after(earlier, tree, changes, kept, cut if is_cut else None, bool(writer.paths))
    if is_edit and not (entries or is_cut):  # `EDIT{}` says that the repeats are intended
        after = evolve(after, repeats=(), has_grown=bool(after._repeats))
    found = [Problem(Code.REPEATED_ITEMS, each, *span) for each in repeat_messages(after._repeats)]
    if after._open and not is_cut:
        cause = f"{quote(path_text(after._open[0]))} was cut off earlier, and is still open."
        message = Message(cause, "Give it a slice that runs to its end, `[]` if none is left.")
        found.append(Problem(Code.TRUNCATED, message, *span))
    if after.is_cut:
        resolved = resolved._replace(out=None)
    elif is_edit:
        resolved = _as_a_whole(resolved, tree, wrapper, span)
    resolved = resolved._replace(problems=[*resolved.problems, *found])
    has_calls = any(leaf.form in (CALL, RESULT) for leaf in written.out.leaves())
    return Amended(resolved, after, wrapper, {} if is_edit else writer.paths, has_calls)


def with_faults(amended: Amended, problems: Sequence[Problem], data: Any) -> Draft | None:
    """Returns the draft that a reply with errors leaves, with `problems` as its faults."""
    if (draft := amended.draft) is None:
        return None
    tree, faults = draft._tree, list(draft._faults)
    if not draft.is_cut:
        faults = _faults(problems, amended.wrapper)
        is_edit, skipped = amended.resolved.scope.parsed.is_edit, len(amended.wrapper)
        if not (is_edit or all(_counts_alike(tree, data, path, skipped) for path, _ in faults)):
            return None
    if amended.has_calls:
        tree, known = trees.storable(tree), {path for path, _ in faults}
        faults += [(p, str(message)) for p, _, message in trees.marks_in(tree) if p not in known]
    return evolve(draft, tree=tree, faults=tuple(faults))


def with_paths(problems: Sequence[Problem], amended: Amended) -> list[Problem]:
    """Adds paths to the errors of the parser and the resolver, which know only offsets."""
    paths, skipped = amended.paths, len(amended.wrapper)
    return [
        evolve(each, path=paths[key][skipped:])
        if (key := (each.start, each.message)) in paths
        else each
        for each in problems
    ]


def with_columns(parsed: ParsedReply, draft: Draft | None) -> ParsedReply:
    """Applies the column names of the draft's table to any EDIT rows written without a header."""
    out = parsed.program.out_block
    if not (draft and type(out) is EditBlock):
        return parsed
    source, body = Source(parsed.reply), out.as_object()
    entries = [_with_columns(entry, draft._tree, source) for entry in body.entries]
    program = evolve(parsed.program, out_block=out.of(evolve(body, entries=entries), out.declared))
    return parsed._replace(program=program, problems=[*parsed.problems, *source.problems])


def _with_columns(entry: Entry, tree: Tree, source: Source) -> Entry:
    key, value = entry.key, entry.value
    if not key or type(value) is not Group or value.header:
        return entry
    if not (header := trees.header_at(tree, key if type(key[-1]) is str else key[:-1])):
        return entry
    rows: list[Expression] = []
    for item in [value] if type(key[-1]) is int else value.items:
        are_rows = type(item) is Run and all(type(each) is list for each in item.data)
        for row in [item] if are_rows else expand_runs([item]):
            is_object = type(row) is Object
            made = row if is_object else rows_as_objects(source, header, Group([row], *row.span))
            rows += made.items if type(made) is Group else [made]
    is_one_row = type(key[-1]) is int
    return evolve(entry, value=rows[0] if is_one_row else evolve(value, items=rows, header=header))


def wrapper_of(target: Target, tree: Tree) -> Path:
    """Returns OUT's only key if it wraps the whole answer, or else the empty path."""

    def outline(tree: Tree) -> Tree:
        if trees.form_of(tree) == GROUP:
            return list(map(outline, trees.items_of(tree)[:2]))
        entries = trees.entries_of(tree)
        return trees.keyed([(key, outline(each)) for key, each in entries]) if entries else tree

    if len(trees.entries_of(tree)) != 1:
        return ()
    entries = trees.to_value(outline(tree), Span(0, 0)).content
    return entries[0].key[:1] if has_wrapper(target, entries) else ()


def _under_wrapper(draft: Draft, old: Path, new: Path) -> Draft:
    """Replaces the draft's wrapper key `old` with `new`. An empty path means no wrapper."""
    if old == new or not draft._tree:
        return draft

    def moved(paths: Sequence[Path]) -> tuple[Path, ...]:
        return tuple((*new, *path[len(old) :]) for path in paths)

    inner = trees.follow(draft._tree, old)[0]
    faults = zip(moved(draft.faults), (message for _, message in draft._faults), strict=False)
    return Draft(
        trees.keyed([(new, inner)]) if new else inner,
        tuple(faults),
        moved(draft._open),
        draft._to_come and moved(draft._to_come),
        moved(draft._repeats),
    )


def _finished_entries(tree: Tree, entries: Entries, cut: Cut) -> Entries:
    """Returns the entries to apply. A cut one is kept only if it extends a list or adds a key."""
    if not all(key for key, _ in entries):
        raise EditError(Message("An entry has no key.", "Write each as `path:value`."))
    for key, _ in entries:
        # Refuse a key that the target lacks, since no later EDIT could remove it from the draft.
        if trees.follow(tree, key)[1] and cut.is_unknown_field(key):
            cause = f"The answer has no field {quote(path_text(key))}."
            raise EditError(Message(cause, "Use the keys of the schema."))
    if entries and cut.is_open(key := entries[-1][0]):
        found, absent = trees.follow(tree, key)
        is_new = type(key[-1]) is str and (absent or found == UNREACHED)
        if not (is_new or (type(key[-1]) is Slice and key[-1].stop is None)):
            return entries[:-1]
    return cut.trimmed(entries)


def _judged(
    draft: Draft, changes: Changes, find_faults: Callable[[], list[Path]]
) -> tuple[Kept, tuple[Code, Message] | None]:
    faults = [path for path, _ in draft._faults]
    told = [*(path for path, _ in draft._told()), *draft._repeats]
    kept = Kept(draft._tree, faults, draft._open, draft._repeats)
    if (objection := kept.objection(changes, told)) and draft.is_cut:
        # Only binding finds a cut draft's faults. It is put off until now, since binding after
        # every cut would take quadratic time.
        kept = Kept(draft._tree, faults + find_faults(), draft._open, draft._repeats)
        objection = kept.objection(changes, told)
    return kept, objection


def _refused(resolved: Resolved, problem: Problem) -> Amended:
    return Amended(resolved._replace(out=None, problems=[*resolved.problems, problem]))


def _as_a_whole(resolved: Resolved, tree: Tree, wrapper: Path, span: Span) -> Resolved:
    """Returns the amended answer, ready to bind. All of its values get the EDIT's `span`."""
    # The reply's own errors are stored in the tree now, and are reported from there.
    marks = [
        Problem(code, _about(path, message), *span, path=path[len(wrapper) :])
        for path, code, message in trees.marks_in(tree)
    ]
    parsed = resolved.scope.parsed
    repairs = [each for each in parsed.problems if each.severity is Severity.INFO]
    scope = resolved.scope._replace(parsed=parsed._replace(problems=repairs))
    return resolved._replace(scope=scope, out=trees.to_value(tree, span), problems=marks)


def _about(path: Path, message: Message) -> Message:
    return message._replace(cause=f"{quote(path_text(path))}: {message.cause}")


def _faults(problems: Sequence[Problem], wrapper: Path) -> list[tuple[Path, str]]:
    faults, said = list[tuple[Path, str]](), set[tuple[int, Message]]()
    for problem in problems:
        if problem.severity is Severity.ERROR and problem.path is not None:
            is_new = (problem.start, problem.message) not in said
            said.add((problem.start, problem.message))
            faults.append(((*wrapper, *problem.path), str(problem.message) * is_new))
    return faults


def _counts_alike(tree: Tree, data: Any, path: Path, skipped: int) -> bool:
    """Whether each index in `path` picks the same item in the draft's `tree` and in bound `data`.

    They don't in a flat list such as `[name, age, name2, age2]`, or in a tag's JSON.
    """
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
