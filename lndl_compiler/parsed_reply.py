"""Joins the parsed blocks of a reply into one program, and checks the rules between them."""

import keyword
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from attrs import evolve

from .diagnostics import Code, Message, Problem, Report, Severity, quote
from .syntax import messages
from .syntax.grammar import pattern
from .syntax.literals import KEYWORDS
from .syntax.nodes import Declaration, EditBlock, Lact, OutBlock, Program, note_name
from .syntax.parser import ParsedBlock

_RESERVED_FOR_CALLS = frozenset(keyword.kwlist) | {
    *("bool", "dict", "float", "int", "len", "list", "print", "set", "str", "tuple", "type")
}
NO_DRAFT = Message("There is no draft for this `EDIT` to amend.", "Write the whole answer.")


class ParsedReply(NamedTuple):
    """A reply's AST and its problems. It knows no target, and no earlier round."""

    reply: str
    program: Program
    #: Each declaration by its alias, and each note by `note.key` too.
    declared: Mapping[str, Declaration]
    problems: Sequence[Problem] = ()
    #: Names whose declarations already have an error, so references to them are not reported too.
    broken: Set[str] = frozenset()
    #: The text outside declarations, as spans of the reply.
    prose: Sequence[tuple[int, int]] = ()
    #: Some of OUT was lost to an error, so a field that it lacks is no new error.
    out_lacks_entries: bool = False
    out_is_cut: bool = False
    #: For a cut reply, a second parse that has only OUT's finished part and no error for the cut.
    ended: "ParsedReply | None" = None
    #: For each alias that the model may not have meant to declare, the doubt to report if used.
    doubts: Mapping[str, Problem] = {}
    #: Whether the reply has both calls and prose. Reasoning sections don't count as prose.
    has_calls_in_prose: bool = False
    #: Whether the reply has no LNDL, so its text was wrapped in a generated OUT as the answer.
    is_prose: bool = False
    #: Set if a prose answer looks like a failed call. The model is then asked once to confirm it.
    prose_doubt: Problem | None = None

    @property
    def is_edit(self) -> bool:
        return type(self.program.out_block) is EditBlock


def parsed_reply_of(program: Program) -> ParsedReply:
    """Wraps a `Program` that was built in code, and so has no reply text."""
    nodes: list[Declaration] = [*program.lvars, *program.lacts]
    notes = {name: node for node in nodes if (name := note_name(node))}
    return ParsedReply("", program, notes | {node.alias: node for node in nodes})


def join(
    reply: str,
    blocks: Iterable[ParsedBlock],
    allow: Collection[Code],
    repairs: Sequence[Problem] = (),
    has_draft: bool = False,
) -> ParsedReply:
    report = Report(allow)
    declarations: list[Declaration] = []
    outs: list[OutBlock] = []
    prose: list[tuple[int, int]] = []
    broken: set[str] = set()
    for block in blocks:
        declarations += block.declarations
        outs += block.outs
        prose += block.prose
        broken |= block.broken_aliases
        report.problems += block.problems
    out, lacks_entries = _only_out(reply, outs, prose, report) if outs else (None, False)
    program = Program([], [], None, 0, len(reply))
    declared = _declare(program, declarations, out, broken, report)
    program.out_block = out and out.of(out.body, declared)
    if type(out) is EditBlock and not has_draft:
        report.error(Code.INVALID_EDIT, NO_DRAFT, out.start, out.start + len("EDIT{"))
    return ParsedReply(
        reply, program, declared, [*report.problems, *repairs], broken, prose, lacks_entries
    )


def _only_out(
    reply: str, outs: list[OutBlock], prose: list[tuple[int, int]], report: Report
) -> tuple[OutBlock, bool]:
    """Returns the OUT to use, and whether an error may have left it incomplete. Reports others."""
    # Ignore an empty `OUT{}` before another OUT: the model is only mentioning the syntax.
    first, *others = [out for out in outs[:-1] if not out.is_empty] + outs[-1:]
    for out in others:
        message = Message(
            "This is a second `OUT{` or `EDIT{`.", "Write exactly one, with the final answer."
        )
        report.error_unless_allowed(Code.MULTIPLE_OUT, message, out.start, out.start + len("OUT{"))
    lacks_entries = bool(others) and Code.MULTIPLE_OUT not in report.allow
    for index, problem in enumerate(report.problems):
        if problem.code is Code.UNCLOSED_OUT and problem.code in report.allow:
            report.problems[index] = evolve(problem, severity=Severity.WARNING)
        elif problem.code is Code.UNCLOSED_OUT:
            lacks_entries |= problem.start == first.start
    # In `OUT{a: 1}, b: 2}` the brace came too early, and `b` would be lost as prose.
    prose_ends = dict(prose)
    for out in outs if prose else ():
        end = prose_ends.get(out.end, 0)
        found = out.end < end and pattern("$STRANDED").match(reply, out.end, end)
        if found and not out.is_empty:
            written = found[0].lstrip()
            start = found.end() - len(written)
            report.error(Code.SYNTAX, messages.stranded(written), start, found.end())
            lacks_entries |= out is first
    return first, lacks_entries


def _declare(
    program: Program,
    declarations: list[Declaration],
    out: OutBlock | None,
    broken: set[str],
    report: Report,
) -> dict[str, Declaration]:
    declared: dict[str, Declaration] = {}
    for node in declarations:
        alias, note = node.alias, note_name(node)
        if type(node) is Lact:
            program.lacts.append(node)
        else:
            program.lvars.append(node)
        is_taken = declared.setdefault(alias, node) is not node
        if note and declared.setdefault(note, node) is not node:
            cause = f"The note {quote(note.partition('.')[2])} is declared twice."
            message = Message(cause, "Give each note its own key.")
            report.error(Code.DUPLICATE_NOTE, message, *node.span)
        elif is_taken:
            cause = f"The alias {quote(alias)} is already declared."
            message = Message(cause, "Give each tag its own alias.")
            report.error(Code.DUPLICATE_ALIAS, message, *node.span)
            broken.add(alias)
        if out and node.start > out.start:
            message = Message(f"{quote(alias)} is declared after `OUT`.", "Move it before `OUT`.")
            report.warning(Code.DECLARATION_AFTER_OUT, message, *node.span)
        if alias.lower() in KEYWORDS or (type(node) is Lact and alias in _RESERVED_FOR_CALLS):
            message = Message(f"The alias {quote(alias)} is a reserved word.", "Choose another.")
            report.warning(Code.RESERVED_ALIAS, message, *node.span)
    return declared
