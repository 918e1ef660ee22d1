"""Writes the repairs into the text that they were found in."""

from collections.abc import Container
from typing import Any, NamedTuple

from ..compiler import Compiler
from ..diagnostics import Code, Edit, Severity
from ..syntax.edits import EditedText
from ..syntax.repairs import edits_of
from .host_files import HostSyntaxError, Reader
from .linter import in_file, replies_in
from .passages import Passage

# Each trial parses the whole file again.
_MOST_TRIALS = 100


class Repair(NamedTuple):
    """One slip's edits, as they are made in the file and as they must then show in its passage."""

    start: int
    in_file: list[Edit]
    #: Where the passage starts in the file.
    passage: int
    in_passage: list[Edit]


def fixed(
    text: str,
    compiler: Compiler[Any],
    reader: Reader | None = None,
    codes: Container[Code] = tuple(Code),
) -> tuple[str, int]:
    """`text` with the repairs among `codes` made, and how many they were."""
    repairs = safe_repairs(text, compiler, reader, codes)
    return _repaired(text, repairs), len(repairs)


def safe_repairs(
    text: str, compiler: Compiler[Any], reader: Reader | None, codes: Container[Code]
) -> list[Repair]:
    """Those that change neither what an example compiles to, nor anything else in the file."""
    repairs = []
    for checked in replies_in(text, compiler, reader):
        passage, offset, reply, report = checked
        own = [found for found in report.problems if found.fix and found.code in codes]
        if own and meaning(EditedText(reply, edits_of(own)).text, compiler) == meaning(
            reply, compiler
        ):
            for found in own:
                moved = in_file(found, checked)
                edits = [Edit(a + offset, b + offset, new) for a, b, new in edits_of([found])]
                repairs.append(Repair(moved.start, edits_of([moved]), passage.places[0], edits))
    if reader is None or not repairs:
        return repairs
    passages = reader(text)
    if _reads_as_meant(text, repairs, reader, passages):
        return repairs
    safe: list[Repair] = []
    for repair in repairs[:_MOST_TRIALS]:
        if _reads_as_meant(text, [*safe, repair], reader, passages):
            safe.append(repair)
    return safe


def _repaired(text: str, repairs: list[Repair]) -> str:
    return EditedText(text, (edit for repair in repairs for edit in repair.in_file)).text


def _reads_as_meant(
    text: str, repairs: list[Repair], reader: Reader, passages: list[Passage]
) -> bool:
    """A straight quote may end the host's own string, and a brace may open an f-string's field."""
    edits: dict[int, list[Edit]] = {}
    for repair in repairs:
        edits.setdefault(repair.passage, []).extend(repair.in_passage)
    meant = [EditedText(each.text, edits.get(each.places[0], ())).text for each in passages]
    try:
        return [passage.text for passage in reader(_repaired(text, repairs))] == meant
    except HostSyntaxError:
        return False


def meaning(reply: str, compiler: Compiler[Any]) -> tuple[Any, ...]:
    """What a fix must leave as it is. A target's defaults, such as a timestamp, are no part."""
    result = compiler.compile(reply)
    errors = [found.code for found in result.diagnostics if found.severity is Severity.ERROR]
    return result.program, result.calls, result.notes, errors
