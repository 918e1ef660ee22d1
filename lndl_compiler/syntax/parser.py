"""Parses one block into its declarations and OUTs. If that fails, it looks for each error."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from attrs import evolve
from lark import Token, UnexpectedInput

from ..diagnostics import Code, Message, Problem, Severity, has_errors, quote
from . import messages
from .calls import parse_call
from .grammar import MAX_DEPTH, TooDeepError, lark_parser, parse_tree, pattern
from .literals import indent_in, is_name, unindent
from .node_builder import ValueBuilder, read_header
from .nodes import (
    Call,
    Declaration,
    EditBlock,
    Group,
    Lact,
    Lvar,
    Node,
    Object,
    OutBlock,
    RLvar,
    Run,
    unreadable_entry,
    walk,
)
from .runs import decode_run
from .scanner import Out, Scanner, Tag
from .source import expected_terminals, failure_position, span_of

#: Converts a span of the parsed text to a span of the original reply.
Place = Callable[[int, int], tuple[int, int]]

_LVAR = "<lvar($HEADER)($PLAIN_TEXT|$LVAR_BODY)($LVAR_CLOSE)$TRAILING_SPACE"
_LACT = "<lact($HEADER)($PLAIN_CALL|$LACT_BODY)($LACT_CLOSE)$TRAILING_SPACE"
_INDENTS = re.compile(r"\n([ \t]*+)(?=\S)")


class ParsedBlock(NamedTuple):
    declarations: list[Declaration]
    outs: list[OutBlock]
    #: The text outside the declarations and OUTs, as spans of the reply.
    prose: list[tuple[int, int]]
    #: The words in the headers of tags that could not be read.
    broken_aliases: set[str]
    problems: list[Problem]


def parse(
    text: str, offset: int = 0, indent: int = 0, place: Place | None = None, is_cut: bool = False
) -> ParsedBlock:
    """Parses `text`, found at `offset` in the reply. `place` maps spans back to before any repair.

    With `is_cut`, `text` is the finished part of a cut OUT, so its open brackets are no error.
    """
    block = _Block(text, offset, indent, is_cut)
    try:
        block.add_program()
        is_clean = not (block.problems and has_errors(block.problems))
    except (UnexpectedInput, TooDeepError):
        is_clean = False
    if not is_clean:
        block = _Block(text, offset, indent, is_cut)
        block.add_pieces()
    if place:
        for node in (*block.declarations, *block.outs):
            _move(node, place)
        block.prose = [place(*span) for span in block.prose]
        block.problems = _moved(block.problems, place)
    return ParsedBlock(block.declarations, block.outs, block.prose, block.broken, block.problems)


class _Block(ValueBuilder):
    def __init__(self, text: str, offset: int = 0, indent: int = 0, is_cut: bool = False) -> None:
        super().__init__(text, offset, indent)
        self.is_cut = is_cut
        self.declarations: list[Declaration] = []
        self.outs: list[OutBlock] = []
        self.prose: list[tuple[int, int]] = []
        self.broken: set[str] = set()

    def add_program(self) -> None:
        text = self.text.rstrip()
        # Starting Lark is slow, so leading tags and an OUT of plain literals are matched directly.
        position = self._add_tags(0)
        if pattern("$LITERAL_OUT").fullmatch(text, position):
            self._add_literal_out(text[position:], position)
        elif position < len(text):
            for child in parse_tree(text, "program", position).children:
                if type(child) is not Token:
                    self.outs.append(self.out(child))
                elif child.type == "TAGS":
                    self._add_tags(span_of(child)[0])
                elif child.type == "PROSE":
                    start, end = span_of(child)
                    self.prose.append((self.offset + start, self.offset + end))
                else:
                    self._add_literal_out(child.value, span_of(child)[0])

    def _add_tags(self, position: int) -> int:
        """Declares the consecutive tags that start at `position`, and returns where they end."""
        text, lvar, lact = self.text, pattern(_LVAR).match, pattern(_LACT).match
        while tag := lvar(text, position) or lact(text, position):
            self.declarations.append(self._declaration(position, tag[1], tag[2], tag.end(3)))
            position = tag.end()
        return position

    def out(self, tree: Any) -> OutBlock:
        opener, *children, closer = tree.children
        start, end = opener.start_pos, closer.end_pos
        brace, is_edit = start + opener.value.index("{"), tree.data == "edit"
        if not (closer or self.is_cut):
            self.report(Code.UNCLOSED_OUT, messages.UNCLOSED_OUT, start, brace + 1)
        entries = self.entries(children, is_edit)
        if self.has_dotted_key and _levels(Object(entries)) > MAX_DEPTH + 1:
            self.report(Code.TOO_DEEP, messages.TOO_DEEP, start, end)
            entries = [unreadable_entry(self.offset + start, self.offset + end)]
        self.refuse_two_readings(entries, start, end, brace)
        body = Object(entries, self.offset + start, self.offset + end)
        return (EditBlock if is_edit else OutBlock).of(body)

    def _add_literal_out(self, written: str, start: int) -> None:
        first = self.offset + start
        if (data := decode_run(written[len("OUT") :], read_header)) is None:
            self._add_out(written, start)
        else:
            opener = partial(_open_out, written, first)
            self.outs.append(OutBlock.of(Run(data, written, opener, first, first + len(written))))

    def add_pieces(self) -> None:
        """Parse each tag and OUT separately, so that one error hides no other."""
        text, offset = self.text, self.offset
        position = left_open = 0
        for construct in Scanner(text).constructs():
            if isinstance(construct, Tag):
                start, end = construct.start, construct.end
                left_open += not construct.closed
                self._add_tag(construct)
            elif isinstance(construct, Out):
                start, end = construct.start, construct.end
                self._add_out(text[start:end].rstrip(), start)
            else:
                kind, start, end = construct
                if kind == "comment":
                    self.report(Code.SYNTAX, messages.OPEN_COMMENT, start, end)
                elif left_open:
                    left_open -= 1  # closes an outer tag that was ended early by a nested tag
                else:
                    message = messages.stray_closer(text[start:end])
                    self.report(Code.STRAY_CLOSING_TAG, message, start, end)
            self.prose.append((offset + position, offset + start))
            position = end
        self.prose.append((offset + position, offset + len(text)))

    def _add_out(self, written: str, start: int) -> None:
        piece = _Block(written, self.offset + start, self.indent, self.is_cut)
        span = piece.offset, piece.offset + len(written)
        is_edit = pattern("$EDIT_OPEN").match(written)
        kind, rule = (EditBlock, "edit") if is_edit else (OutBlock, "out")
        out = kind.of(Object([unreadable_entry(*span)], *span))
        try:
            out = piece.out(parse_tree(written, rule))
        except TooDeepError as failure:
            piece.report(Code.TOO_DEEP, messages.TOO_DEEP, failure.position, failure.position + 1)
        except UnexpectedInput as failure:
            position = failure_position(failure, written)
            message = messages.bad_out(written, position, expected_terminals(failure))
            piece.report(Code.SYNTAX, message, position, min(position + 1, len(written)))
        self.outs.append(out)
        self.problems += piece.problems

    def _add_tag(self, tag: Tag) -> None:
        text, header = self.text, self.text[tag.name_end : tag.body_start]
        opener = pattern(f"<{tag.kind}$HEADER").fullmatch(text, tag.start, tag.body_start)
        if opener and pattern("$LVAR_CLOSE|$LACT_CLOSE").fullmatch(text, tag.body_end, tag.end):
            body = text[tag.body_start : tag.body_end]
            self.declarations.append(self._declaration(tag.start, header, body, tag.end))
            return
        if not tag.closed and pattern("$HEADER").fullmatch(header.replace("}", ">")):
            code, message = Code.UNCLOSED_TAG, messages.unclosed_tag(text, tag)
        else:
            code, message = Code.SYNTAX, messages.bad_tag(text, tag)
        self.report(code, message, tag.start, tag.body_start)
        self.broken.update(
            pattern("$SEGMENT").findall((header or text[tag.name_end : tag.end])[:200])
        )
        self.broken.add("")

    def _declaration(self, start: int, header: str, body: str, end: int) -> Declaration:
        """Builds a tag's node. `header` is the opening tag after its name, like ` Line.qty q>`."""
        words = header[:-1].split()
        model, dot, field = words[0].partition(".")
        if "." in field or not header.isascii():
            field = self._checked_field(field, words, start, start + len("<lvar" + header))
        if len(words) == 2:
            alias, hint = words[1], None if dot else model
        else:
            alias, hint = words[0].rpartition(".")[2], None
        first, last = self.offset + start, self.offset + end
        is_call, is_cdata = self.text[start + 2] == "a", False
        if is_call or "<" in body:
            body_start = start + len("<lvar" + header)
            if cdata := "<" in body and _cdata(body):
                body, body_start, is_cdata = body[cdata[0] : cdata[1]], body_start + cdata[0], True
            elif pattern("$CDATA_OPEN").match(body):
                self.report(Code.AMBIGUOUS_VALUE, messages.TEXT_AFTER_CDATA, start, body_start)
            if is_call:
                call = body.strip()
                call_start = self.offset + body_start + body.find(call[:1])
                parsed = parse_call(call, call_start, self.indent)
                call, owner = unindent(call, indent_in(call, self.indent)), model if dot else None
                return Lact(owner, field or None, alias, call, hint, first, last, parsed)
            if not is_cdata:
                self._warn_of_tag(body, body_start)
        if "\n" in body:
            content, body, lost = self._lines(body, is_cdata)
        else:
            content, lost = body if is_cdata else body.strip(), None
        if dot:
            return Lvar(model, field, alias, content, first, last, body, is_cdata, lost)
        return RLvar(alias, content, hint, first, last, body, is_cdata, lost)

    def _checked_field(self, field: str, words: list[str], start: int, end: int) -> str:
        """Reports a header with a bad name, or a `field` that is too deep, which it shortens."""
        if not all(map(is_name, words)):
            cause = f"{quote(' '.join(words))} is not a name."
            message = Message(cause, "Use letters, digits, `_` and `-`.")
            self.report(Code.SYNTAX, message, start, end)
        if field.count(".") <= MAX_DEPTH:
            return field
        self.report(Code.TOO_DEEP, messages.TOO_DEEP, start, end)
        return field.partition(".")[0]

    def _lines(self, body: str, is_cdata: bool) -> tuple[str, str, bool | None]:
        """Returns a multi-line body's `content`, `exact` and `lost_last_break` (see `Lvar`)."""
        indent = indent_in(body, self.indent)
        lines = unindent(body, indent)
        content = lines if is_cdata else _dedent(lines).strip()
        # Keep a CRLF in the body as content, unless every line of the block ends in CRLF.
        if "\r\n" in body and not self.uses_crlf:
            lines = "\r".join(unindent(part, indent) for part in body.split("\r"))
        return (content, lines, None) if is_cdata else (content, *_without_layout(lines))

    def _warn_of_tag(self, body: str, start: int) -> None:
        if found := pattern("$TAG_START").search(body):
            message = Message(
                "This tag is inside a value, so it could be text, or follow a forgotten closer.",
                "Close the value before it, or write the value as `<![CDATA[…]]>`.",
            )
            span = start + found.start(), start + found.end()
            self.report(Code.TAG_IN_VALUE, message, *span, Severity.WARNING)


def _levels(node: Node) -> int:
    """Returns how deeply `node` nests, counting each step of a dotted key as a level."""
    if isinstance(node, Object):
        return max((max(len(e.key), 1) + _levels(e.value) for e in node.entries), default=1)
    return 1 + max(map(_levels, node.items), default=0) if isinstance(node, Group) else 0


def _open_out(written: str, offset: int) -> Group | Object:
    return _Block(written, offset, 0).out(parse_tree(written, "out")).as_object()


def _cdata(body: str) -> tuple[int, int] | None:
    """The span of the content, when one CDATA section is the whole body."""
    opened = pattern("$CDATA_OPEN").match(body)
    closed = opened and pattern("$CDATA_CLOSE\\s*+\\Z").search(body, opened.end())
    if not (opened and closed):
        return None
    first_end = body.index(closed[0].rstrip(), opened.end())
    return None if opened[0].lstrip() in body[first_end:] else (opened.end(), closed.start())


def _without_layout(body: str) -> tuple[str, bool | None]:
    r"""Strips the body's leading line break and, if the body is one line, its trailing one too.

    `\nhi\n` gives `hi`, and `\na\nb\n` gives `a\nb\n`. Also returns `Lvar.lost_last_break`.
    """
    opening = next((mark for mark in ("\n", "\r\n") if body.startswith(mark)), "")
    lines = body[len(opening) :]
    if not (opening and lines.endswith(opening)):
        return lines, None
    return (lines.removesuffix(opening), True) if lines.count("\n") == 1 else (lines, False)


def _dedent(body: str) -> str:
    """Take off the common indent of a body that starts on its own line."""
    if body[: body.index("\n")].strip():
        return body
    indents = {found[1] for found in _INDENTS.finditer(body)}
    least, most = min(indents, default=""), max(indents, default="")
    shared = next((index for index, char in enumerate(least) if char != most[index]), len(least))
    return body.replace("\n" + least[:shared], "\n") if shared else body


def _move(top: Node, place: Place) -> None:
    """Changes the spans of nodes parsed from a repaired text into spans of the reply."""
    node: Any
    for node in walk(top):
        node.start, node.end = place(node.start, node.end)
        if isinstance(node, Call):
            node.problems = _moved(node.problems, place)
        elif isinstance(node, Run):
            node.opener = partial(_open_and_move, node.opener, place)


def _moved(problems: list[Problem], place: Place) -> list[Problem]:
    spans = (place(problem.start, problem.end) for problem in problems)
    return [
        evolve(p, start=start, end=end) for p, (start, end) in zip(problems, spans, strict=True)
    ]


def _open_and_move(opener: Callable[[], Group | Object], place: Place) -> Group | Object:
    _move(node := opener(), place)
    return node


def readable_tokens(text: str, rule: str = "program") -> Iterator[tuple[str, str]]:
    """Each token's terminal and text, up to the first thing that can't be read.

    A tag is one token, and so is a table's header.
    """
    header = ""
    with suppress(UnexpectedInput, TooDeepError):
        for token in lark_parser().parse_interactive((text, 0), rule).iter_parse():
            if token.type == "LITERAL_OUT":
                yield from readable_tokens(token.value, "out")
            elif token.type == "TAGS":
                tags = pattern("(?P<LVAR>$LVAR)|(?P<LACT>$LACT)").finditer(token)
                yield from ((tag.lastgroup or "", tag[0]) for tag in tags)
            elif token.type == "_COLON":
                yield "KEY", header + token.value
                header = ""
            elif header or token.type == "TABLE_OPEN":
                header += token.value
            elif token.value:
                yield token.type.lstrip("_"), token.value
