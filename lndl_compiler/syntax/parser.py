"""Parses one block. Only when that fails does it look for repairs, and then for each error."""

from lark import Lark, UnexpectedInput

from ..diagnostics import Code, Edit, Problem, Severity
from ..normalize import EditedText, edits_of, find_repairs
from . import messages
from .builder import Builder
from .declarations import declaration
from .grammar import TooDeepError, lark_parser, pattern
from .nodes import Call, Node, unreadable_entry, walk
from .scanner import Out, Scanner, Tag
from .trees import expected_terminals, failure_position


def parse_block(
    text: str,
    offset: int,
    indent: int,
    repair: bool = True,
    note_is_class: bool = False,
    parser: Lark | None = None,
) -> Builder:
    """Parse `text`, which starts at `offset` in the reply."""
    parser = parser or lark_parser()
    block = _parse_cleanly(parser, text, offset, indent)
    # `Note.` is the one slip that parses.
    if block and not (repair and "Note." in text and not note_is_class):
        return block
    repairs = find_repairs(text, note_is_class) if repair else []
    if not repairs:
        return block or _parse_in_pieces(parser, text, offset, indent)
    edited = EditedText(text, edits_of(repairs))
    mended = parser, edited.text, 0, indent
    block = _parse_cleanly(*mended) or _parse_in_pieces(*mended)
    _move_to_reply(block, edited, offset)
    for found in repairs:
        found.start, found.end = found.start + offset, found.end + offset
        found.fix = tuple(Edit(a + offset, b + offset, new) for a, b, new in found.fix or ())
    block.problems += repairs
    return block


def _parse_cleanly(parser: Lark, text: str, offset: int, indent: int) -> Builder | None:
    block = Builder(text, offset, indent)
    try:
        block.program(parser.parse(text.rstrip(), start="program"))
    except (UnexpectedInput, TooDeepError):
        return None
    _report_stranded_entries(block)
    if block.problems and any(found.severity is Severity.ERROR for found in block.problems):
        return None
    return block


def _parse_in_pieces(parser: Lark, text: str, offset: int, indent: int) -> Builder:
    """Parse each construct alone, so that one error hides no other."""
    block = Builder(text, offset, indent)
    position = left_open = 0
    for construct in Scanner(text).constructs():
        if isinstance(construct, Tag):
            start, end = construct.start, construct.end
            left_open += not construct.closed
            _add_tag(block, construct)
        elif isinstance(construct, Out):
            start, end = construct.start, construct.end
            _add_out(parser, block, construct)
        else:
            kind, start, end = construct
            if kind == "comment":
                block.report(Code.SYNTAX, messages.OPEN_COMMENT, start, end)
            elif left_open:
                left_open -= 1  # the closer of a tag that was cut off at a tag inside it
            else:
                message = messages.stray_closer(text[start:end])
                block.report(Code.STRAY_CLOSING_TAG, message, start, end)
        block.prose.append((offset + position, offset + start))
        position = end
    block.prose.append((offset + position, offset + len(text)))
    _report_stranded_entries(block)
    return block


def _report_stranded_entries(block: Builder) -> None:
    """In `OUT{a: 1}, b: 2}` the brace came too early, and `b` would be lost as prose."""
    if not (block.outs and block.prose):
        return
    prose = dict(block.prose)
    for out in block.outs:
        start, end = out.end - block.offset, prose.get(out.end, out.end) - block.offset
        found = start < end and pattern("$STRANDED").match(block.text, start, end)
        if found and out.entries:
            written = found[0].lstrip()
            start = found.end() - len(written)
            block.report(Code.SYNTAX, messages.stranded(written), start, found.end())
            out.entries = [*out.entries, unreadable_entry(*out.span)]


def _add_tag(block: Builder, tag: Tag) -> None:
    text = block.text
    opener = pattern(f"<{tag.kind}$HEADER").fullmatch(text, tag.start, tag.body_start)
    if opener and pattern("$LVAR_CLOSE|$LACT_CLOSE").fullmatch(text, tag.body_end, tag.end):
        block.declarations.append(declaration(block, tag.start, tag.end))
        return
    if not tag.closed and pattern("$HEADER").fullmatch(
        text[tag.name_end : tag.body_start].replace("}", ">")
    ):
        block.report(Code.UNCLOSED_TAG, messages.unclosed_tag(text, tag), tag.start, tag.body_start)
    else:
        block.report(Code.SYNTAX, messages.bad_tag(text, tag), tag.start, tag.body_start)
    header_end = tag.body_start if tag.body_start > tag.name_end else tag.end
    header = text[tag.name_end : min(header_end, tag.name_end + 200)]
    block.broken_aliases.update(pattern("$SEGMENT").findall(header), [""])


def _add_out(parser: Lark, block: Builder, out: Out) -> None:
    written = block.text[out.start : out.end].rstrip()
    piece = Builder(written, block.offset + out.start, block.indent)
    try:
        piece.out(parser.parse(written, start="out"))
    except TooDeepError as failure:
        piece.report(Code.TOO_DEEP, messages.TOO_DEEP, failure.position, failure.position + 1)
    except UnexpectedInput as failure:
        position = failure_position(failure, written)
        message = messages.bad_out(written, position, expected_terminals(failure))
        piece.report(Code.SYNTAX, message, position, min(position + 1, len(written)))
    if not piece.outs:
        piece.add_out(
            [unreadable_entry(piece.offset, piece.offset + len(written))], 0, len(written)
        )
    block.outs += piece.outs
    block.problems += piece.problems


def _move_to_reply(block: Builder, edited: EditedText, offset: int) -> None:
    def in_reply(start: int, end: int) -> tuple[int, int]:
        start, end = edited.original_span(start, end)
        return start + offset, end + offset

    placed: list[Node | Problem] = [*block.problems]
    for top in (*block.declarations, *block.outs):
        for node in walk(top):
            placed += [node, *node.problems] if isinstance(node, Call) else [node]
    for each in placed:
        each.start, each.end = in_reply(each.start, each.end)
    block.prose = [in_reply(*span) for span in block.prose]
