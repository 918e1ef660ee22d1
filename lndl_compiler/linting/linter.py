"""`lint`: everything that the compiler has to say about a reply or a document."""

from collections.abc import Container, Iterable
from typing import Any

from attrs import evolve

from ..compiler import Compiler
from ..diagnostics import Code, Diagnostic, Edit, Problem, first_problems, placed
from .examples import Checked, checked_examples, checked_reply
from .host_files import Reader, as_markdown
from .prompts import unchecked_in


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


def diagnose(text: str, compiler: Compiler[Any], reader: Reader | None) -> tuple[Diagnostic, ...]:
    return diagnostics_of(replies_in(text, compiler, reader), text)


def replies_in(text: str, compiler: Compiler[Any], reader: Reader | None) -> list[Checked]:
    """Checks each example that `reader` finds. Without a reader, checks `text` as one reply."""
    if not reader:
        return [checked_reply(text, compiler)]
    return [each for passage in reader(text) for each in checked_examples(passage, compiler)]


def findings_in(
    text: str, replies: list[Checked], reader: Reader | None, codes: Container[Code]
) -> list[Diagnostic]:
    """What `lndl lint` reports for a file, in order. LNDL in Markdown prose gets no warning."""
    may_warn = reader is not as_markdown and Code.UNCHECKED_LNDL in codes
    found = (
        *diagnostics_of(replies, text),
        *(unchecked(text, reader) if reader and may_warn else ()),
    )
    return sorted((each for each in found if each.code in codes), key=lambda each: each.span.start)


def diagnostics_of(replies: list[Checked], text: str) -> tuple[Diagnostic, ...]:
    """The replies' diagnostics in the file, once each even if a template has several renderings."""
    problems = (in_file(p, each) for each in replies for p in first_problems(each.problems))
    distinct = {(problem.start, problem.message): problem for problem in problems}
    return placed(sorted(distinct.values(), key=lambda problem: problem.start), text)


def unchecked(text: str, reader: Reader) -> tuple[Diagnostic, ...]:
    """Returns a warning for each `Passage` of the file that has LNDL outside an example."""
    problems = {}
    for passage in reader(text):
        if found := unchecked_in(passage.text):
            start, end = passage.span(found.start, found.end)
            problems[start] = evolve(found, start=start, end=end)
    return placed([problems[start] for start in sorted(problems)], text)


def in_file(problem: Problem, checked: Checked) -> Problem:
    start, end = checked.span(problem.start, problem.end)
    fix = problem.fix and tuple(Edit(*checked.span(a, b), new) for a, b, new in problem.fix)
    return evolve(problem, start=start, end=end, fix=fix)
