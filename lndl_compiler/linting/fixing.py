"""Writes the repairs into the text that they were found in."""

from collections.abc import Container
from typing import Any

from ..compiler import Compiler
from ..diagnostics import Code, Edit, Severity
from ..syntax.documents import Example, find_examples
from ..syntax.edits import EditedText
from ..syntax.repairs import edits_of


def fixed(
    text: str, compiler: Compiler[Any], markdown: bool = False, codes: Container[Code] = tuple(Code)
) -> tuple[str, int]:
    """`text` with the repairs among `codes` made, and how many they were."""
    edits, count = [], 0
    for reply, offset in find_examples(text) if markdown else [Example(text, 0)]:
        if len(reply) > compiler._max_chars:
            continue
        # Not from the diagnostics, which stop at a hundred.
        compiler._read(report := compiler._report_on(reply))
        repairs = [found for found in report.problems if found.fix and found.code in codes]
        own = edits_of(repairs)
        if own and meaning(EditedText(reply, own).text, compiler) == meaning(reply, compiler):
            edits += [Edit(start + offset, end + offset, new) for start, end, new in own]
            count += len(repairs)
    return EditedText(text, edits).text, count


def meaning(reply: str, compiler: Compiler[Any]) -> tuple[Any, ...]:
    """What a fix must leave as it is. A target's defaults, such as a timestamp, are no part."""
    result = compiler.compile(reply)
    errors = [found.code for found in result.diagnostics if found.severity is Severity.ERROR]
    return result.program, result.calls, result.notes, errors
