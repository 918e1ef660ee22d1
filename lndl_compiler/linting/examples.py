"""Checks each `lndl` example in a passage, ignoring problems that a placeholder may cause."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..codes import Trait, codes_with
from ..compiler import Compiler, passes_of
from ..diagnostics import Code, Problem
from ..parsed_reply import NO_DRAFT
from ..result import Result
from ..syntax.grammar import pattern
from ..syntax.nodes import Program
from .passages import UNKNOWN, Passage, whole
from .prompts import examples_in

# Matches a placeholder that may be several entries, cells or arguments: f(ℵ), OUT{a: 1, ℵ}.
_AS_MEMBERS = f"[(\\[{{,]\\s*+{UNKNOWN}"


class Checked(NamedTuple):
    """A checked reply, which starts at `offset` in `passage`. Problems have offsets in `reply`."""

    passage: Passage
    offset: int
    reply: str
    problems: Sequence[Problem]
    result: Result[Any]

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.passage.span(self.offset + start, self.offset + end)


def checked_reply(text: str, compiler: Compiler[Any]) -> Checked:
    passes = passes_of(compiler)
    compiled = passes.assemble(passes.read(text), {})
    # An example of an EDIT comes with no draft, so only its syntax can be checked.
    problems = [each for each in compiled.problems if each.message is not NO_DRAFT]
    return Checked(whole(text), 0, text, problems, compiled.result)


#: Cache the results: an editor rechecks a file on each keystroke, and only one example has changed.
_remembered = lru_cache(maxsize=1024)(checked_reply)
_LONGEST_REMEMBERED = 10_000


def checked_examples(passage: Passage, compiler: Compiler[Any]) -> Iterator[Checked]:
    for reply, offset in examples_in(passage.text):
        if passage.is_template and pattern("$WORDLESS_EXAMPLE").fullmatch(
            reply.replace(UNKNOWN, "")
        ):
            continue
        check = _remembered if len(reply) <= _LONGEST_REMEMBERED else checked_reply
        checked = check(reply, compiler)._replace(passage=passage, offset=offset)
        problems = checked.problems
        listed = pattern("$IGNORED_CODES").search(reply.partition("\n")[0])
        ignored = {*passage.excused, *(listed[0].split(",") if listed else ())}
        if passage.is_template and UNKNOWN in reply:
            if _has_loose_placeholder(reply, checked.result.program):
                ignored |= codes_with(Trait.OF_THE_WHOLE)
            problems = [each for each in problems if not _may_be_filled(each, reply)]
        yield checked._replace(problems=[each for each in problems if each.code not in ignored])


def _has_loose_placeholder(reply: str, program: Program) -> bool:
    nodes = filter(None, (*program.lvars, *program.lacts, program.out_block))
    return reply.count(UNKNOWN) > sum(reply.count(UNKNOWN, node.start, node.end) for node in nodes)


def _may_be_filled(problem: Problem, reply: str) -> bool:
    if problem.fix:
        return False
    written = reply[problem.start : problem.end]
    if problem.code in (Code.MISSING_FIELD, Code.MISSING_ARGUMENT):
        return bool(pattern(_AS_MEMBERS).search(written))
    if problem.code is Code.ROW_LENGTH:
        return written.strip("[ ]") == UNKNOWN
    return UNKNOWN in problem.message.cause or (
        UNKNOWN in written and Trait.OF_A_VALUE in problem.code.traits
    )
