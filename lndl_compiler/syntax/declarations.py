"""Builds the nodes for the `<lvar>` and `<lact>` tags that the parser has read."""

import re

from ..diagnostics import Code, Message, Severity, quote
from ..reply.blocks import unindent
from .calls import parse_call
from .grammar import pattern
from .literals import is_name
from .nodes import Declaration, Lact, Lvar, RLvar
from .source import Source

_TAG_NAME_END = len("<lvar")
_INDENTS = re.compile(r"\n([ \t]*+)(?=\S)")


def declaration(source: Source, start: int, end: int) -> Declaration:
    """Any one tag, with the white space after it."""
    text = source.text
    body_start, body_end = text.index(">", start) + 1, text.rindex("<", start, end)
    model, field, alias, hint = read_tag_header(
        source, text[start + _TAG_NAME_END : body_start], start
    )
    first, last = source.offset + start, source.offset + text.index(">", body_end) + 1
    body = text[body_start:body_end]
    cdata = _cdata(body) if "<" in body else None
    if cdata:
        body, body_start = body[cdata[0] : cdata[1]], body_start + cdata[0]
    if text.startswith("<lact", start):
        call = body.strip()
        parsed = parse_call(call, source.offset + body_start + body.find(call[:1]), source.indent)
        return Lact(model, field, alias, unindent(call, source.indent), hint, first, last, parsed)
    if not cdata and "<" in body:
        _warn_of_tag(source, body, body_start)
    lines = unindent(body, source.indent)
    content = lines if cdata else _dedent(lines).strip()
    # Where the lines around a body end in LF, a CRLF in it belongs to its text.
    if "\r\n" in body and not source.uses_crlf:
        lines = "\r".join(unindent(part, source.indent) for part in body.split("\r"))
    exact = lines if cdata else _without_layout(lines)
    if model and field:
        return Lvar(model, field, alias, content, first, last, exact)
    return RLvar(alias, content, hint, first, last, exact)


def read_tag_header(
    source: Source, header: str, start: int
) -> tuple[str | None, str | None, str, str | None]:
    """The model, field, alias and hint in ` Line.qty q>`, whose tag is at `start`."""
    words = header[:-1].split()
    if not header.isascii() and not all(map(is_name, words)):
        cause = f"{quote(' '.join(words))} is not a name."
        message = Message(cause, "Use letters, digits, `_` and `-`.")
        source.report(Code.SYNTAX, message, start, start + _TAG_NAME_END + len(header))
    model, dot, field = words[0].partition(".")
    if len(words) == 1:
        return (model, field, field.rpartition(".")[2], None) if dot else (None, None, model, None)
    return (model, field, words[1], None) if dot else (None, None, words[1], model)


def _warn_of_tag(source: Source, body: str, start: int) -> None:
    if found := pattern("$TAG_START").search(body):
        message = Message(
            "This tag is inside a value, so it is read as text.",
            "Close the value before it, or write the value as `<![CDATA[…]]>`.",
        )
        span = start + found.start(), start + found.end()
        source.report(Code.TAG_IN_VALUE, message, *span, Severity.WARNING)


def _cdata(body: str) -> tuple[int, int] | None:
    """The span of the content, when one CDATA section is the whole body."""
    opened = pattern("$CDATA_OPEN").match(body)
    closed = opened and pattern("$CDATA_CLOSE\\s*+\\Z").search(body, opened.end())
    if not (opened and closed):
        return None
    first_end = body.index(closed[0].rstrip(), opened.end())
    return None if opened[0].lstrip() in body[first_end:] else (opened.end(), closed.start())


def _without_layout(body: str) -> str:
    r"""`\nhello\n` is `hello`, but `\none\ntwo\n` is `one\ntwo\n`, and `hello\n` stays."""
    opening = next((mark for mark in ("\n", "\r\n") if body.startswith(mark)), None)
    if opening is None:
        return body
    lines = body[len(opening) :]
    return lines.removesuffix(opening) if lines.count("\n") == 1 else lines


def _dedent(body: str) -> str:
    """Take off the common indent of a body that starts on its own line."""
    if "\n" not in body or body[: body.index("\n")].strip():
        return body
    indents = {found[1] for found in _INDENTS.finditer(body)}
    least, most = min(indents, default=""), max(indents, default="")
    shared = next((index for index, char in enumerate(least) if char != most[index]), len(least))
    return body.replace("\n" + least[:shared], "\n") if shared else body
