"""`lint`: everything that the compiler has to say about a reply or a document."""

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve

from ..compiler import Compiler
from ..diagnostics import Diagnostic, Edit, Problem, placed
from .examples import Checked, checked_examples, checked_reply
from .host_files import Reader
from .passages import Passage, whole


def lint(
    text: str,
    target: Any = None,
    *,
    tools: Iterable[Any] | None = None,
    markdown: bool = False,
    chains: bool = False,
) -> tuple[Diagnostic, ...]:
    """The diagnostics of one reply, or with `markdown`, of each `lndl` fence on its own.

    >>> [(found.code.value, found.column) for found in lint("<lvar a>1</lvar> OUT {n: [b]}")]
    [('out-space', 18), ('undeclared-alias', 27)]
    """
    return diagnose(
        text, Compiler(target, tools=tools, chains=chains), as_markdown if markdown else None
    )


def as_markdown(text: str) -> list[Passage]:
    return [whole(text)]


def replies_in(text: str, compiler: Compiler[Any], reader: Reader | None) -> Iterator[Checked]:
    """With no `reader` to find examples in it, `text` is one reply."""
    if reader is None:
        yield checked_reply(text, compiler)
    for passage in reader(text) if reader else ():
        yield from checked_examples(passage, compiler)


def diagnose(text: str, compiler: Compiler[Any], reader: Reader | None) -> tuple[Diagnostic, ...]:
    problems = [
        in_file(problem, checked)
        for checked in replies_in(text, compiler, reader)
        for problem in checked.report.first_problems()
    ]
    return placed(sorted(problems, key=lambda problem: problem.start), text)


def in_file(problem: Problem, checked: Checked) -> Problem:
    def span(start: int, end: int) -> tuple[int, int]:
        return checked.passage.span(checked.offset + start, checked.offset + end)

    start, end = span(problem.start, problem.end)
    fix = problem.fix and tuple(Edit(*span(a, b), new) for a, b, new in problem.fix)
    return evolve(problem, start=start, end=end, fix=fix)
