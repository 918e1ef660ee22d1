"""Applies the linter's automatic fixes to a file's text."""

from collections.abc import Container
from itertools import islice
from typing import Any, NamedTuple

from ..assembly.scope import NOTE_PREFIX
from ..compiler import Compiler, passes_of
from ..diagnostics import Code, Edit, Problem, Severity
from ..normalize import EditedText, edits_of
from ..result import Result
from ..targets.target import Target
from .examples import Checked
from .host_files import HostSyntaxError, Reader
from .linter import in_file, replies_in
from .passages import UNKNOWN, Passage

# Limits the groups of repairs that are tried, since each try parses the whole file again.
_MOST_TRIALS = 100


class Repair(NamedTuple):
    """The edits that fix one problem, with offsets both in the file and in each `Passage`."""

    start: int
    in_file: list[Edit]
    #: The same edits for each passage (a text found in the file), keyed by `_key`. A template gives
    #: one passage for each way that it renders, so one repair may apply to several.
    in_passages: dict[tuple[int, str], list[Edit]]


def fixed(
    text: str,
    compiler: Compiler[Any],
    reader: Reader | None = None,
    codes: Container[Code] = tuple(Code),
) -> tuple[str, int]:
    """Returns `text` with the problems of the given `codes` repaired, and the number of repairs."""
    repairs = safe_repairs(text, replies_in(text, compiler, reader), compiler, reader, codes)
    return _repaired(text, repairs), len(repairs)


def safe_repairs(
    text: str,
    replies: list[Checked],
    compiler: Compiler[Any],
    reader: Reader | None,
    codes: Container[Code],
) -> list[Repair]:
    """The repairs that change neither what an example compiles to, nor the rest of the file."""
    distinct: dict[tuple[Edit, ...], Repair] = {}
    for checked in replies:
        for found in _harmless(checked, compiler, codes):
            moved, offset = in_file(found, checked), checked.offset
            edits = edits_of([moved])
            repair = distinct.setdefault(tuple(edits), Repair(moved.start, edits, {}))
            repair.in_passages[_key(checked.passage)] = [
                Edit(start + offset, end + offset, new) for start, end, new in edits_of([found])
            ]
    repairs = list(distinct.values())
    if not (repairs and reader and replies[0].passage.is_template):
        return repairs
    passages = reader(text)
    if _reads_as_meant(text, repairs, reader, passages):
        return repairs
    # Within one string, repairs that write the same text are safe or unsafe together.
    alike: dict[tuple[Any, ...], list[Repair]] = {}
    for repair in repairs:
        kind = *repair.in_passages, *(edit.text for edit in repair.in_file)
        alike.setdefault(kind, []).append(repair)
    safe: list[Repair] = []
    for group in islice(alike.values(), _MOST_TRIALS):
        if _reads_as_meant(text, safe + group, reader, passages):
            safe += group
    return safe


def _harmless(checked: Checked, compiler: Compiler[Any], codes: Container[Code]) -> list[Problem]:
    """Returns the fixable problems, or [] if fixing them changes what the reply compiles to."""
    own = [
        found
        for found in checked.problems
        if found.fix and found.code in codes and all(_is_plain(checked, e) for e in found.fix)
    ]
    if _may_name_a_class(checked, compiler):
        own = [found for found in own if found.code is not Code.NOTE_CASE]
    repaired = EditedText(checked.reply, edits_of(own)).text
    return own if own and meaning(repaired, compiler) == _meaning_of(checked.result) else []


def _may_name_a_class(checked: Checked, compiler: Compiler[Any]) -> bool:
    """Whether `Note.x` may name a class and be no typo of `note.x`: no schema, no note in OUT."""
    out = checked.result.program.out_block
    has_schema = type(passes_of(compiler).target) is not Target
    return bool(
        out and not has_schema and NOTE_PREFIX not in checked.reply[out.start : out.end].lower()
    )


def _is_plain(checked: Checked, edit: Edit) -> bool:
    """Whether the edit involves no placeholder, and covers equal lengths in the file and reply."""
    start, end = checked.span(edit.start, edit.end)
    has_placeholder = UNKNOWN in checked.reply[edit.start : edit.end] + edit.text
    return end - start == edit.end - edit.start and not (
        has_placeholder and checked.passage.is_template
    )


def _key(passage: Passage) -> tuple[int, str]:
    return passage.places[0], passage.text


def _repaired(text: str, repairs: list[Repair]) -> str:
    return EditedText(text, (edit for repair in repairs for edit in repair.in_file)).text


def _reads_as_meant(
    text: str, repairs: list[Repair], reader: Reader, passages: list[Passage]
) -> bool:
    """Whether the examples in the repaired file read back with only the intended changes.

    They may not: a quote mark that a repair adds can end the string literal round an example.
    """
    edits: dict[tuple[int, str], list[Edit]] = {}
    for repair in repairs:
        for key, own in repair.in_passages.items():
            edits.setdefault(key, []).extend(own)
    meant = [EditedText(each.text, edits.get(_key(each), ())).text for each in passages]
    try:
        return [passage.text for passage in reader(_repaired(text, repairs))] == meant
    except HostSyntaxError:
        return False


def meaning(reply: str, compiler: Compiler[Any]) -> tuple[Any, ...]:
    """Returns what a fix must preserve. Omits the value, since a default timestamp would vary."""
    return _meaning_of(compiler.compile(reply))


def _meaning_of(result: Result[Any]) -> tuple[Any, ...]:
    errors = [found.code for found in result.diagnostics if found.severity is Severity.ERROR]
    return result.program, result.calls, result.notes, errors
