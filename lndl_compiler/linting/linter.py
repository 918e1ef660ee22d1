"""`lint`: everything that the compiler has to say about a reply or a document."""

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve

from ..compiler import Compiler
from ..diagnostics import Diagnostic, Edit, Span
from ..syntax.documents import find_examples


def lint(
    text: str, target: Any = None, *, tools: Iterable[Any] | None = None, markdown: bool = False
) -> tuple[Diagnostic, ...]:
    """The diagnostics of one reply, or with `markdown`, of each `lndl` fence on its own.

    >>> [(found.code.value, found.column) for found in lint("<lvar a>1</lvar> OUT {n: [b]}")]
    [('out-space', 18), ('undeclared-alias', 27)]
    """
    return diagnose(text, Compiler(target, tools=tools), markdown)


def diagnose(text: str, compiler: Compiler[Any], markdown: bool) -> tuple[Diagnostic, ...]:
    return tuple(_in_document(text, compiler)) if markdown else compiler.compile(text).diagnostics


def _in_document(text: str, compiler: Compiler[Any]) -> Iterator[Diagnostic]:
    lines_before, counted = 0, 0
    for reply, offset in find_examples(text):
        lines_before += text.count("\n", counted, offset)
        counted = offset
        for found in compiler.compile(reply).diagnostics:
            start, end = found.span.start + offset, found.span.end + offset
            column = found.column
            if found.line == 1:
                column = start - max(text.rfind("\n", 0, start), text.startswith("\ufeff") - 1)
            fix = found.fix and tuple(Edit(a + offset, b + offset, new) for a, b, new in found.fix)
            line = found.line + lines_before
            yield evolve(found, line=line, column=column, span=Span(start, end), fix=fix)
