"""Builds the nodes for the `<lvar>` and `<lact>` tags that the parser has read."""

import re

from ..diagnostics import Code, Severity, quote
from .calls import flat_call, parse_call
from .fences import unindent
from .grammar import pattern
from .literals import is_name
from .nodes import Declaration, Lact, Lvar, RLvar
from .source import Source

_TAG_NAME_END = len("<lvar")
_INDENTS = re.compile(r"\n([ \t]*+)(?=\S)")


def lvars(source: Source, start: int, end: int) -> list[Declaration]:
    """The tags in one LVARS token."""
    nodes: list[Declaration] = []
    offset = source.offset
    usual_or_any = "<lvar ($NAME)\\.($SEGMENT) ($NAME)>($PLAIN_TEXT)$LVAR_CLOSE|$LVAR"
    for found in pattern(usual_or_any).finditer(source.text, start, end):
        model, field, alias, body = found.groups()
        first, last = found.span()
        if model and "\n" not in body and (model + field + alias).isascii():
            nodes.append(Lvar(model, field, alias, body.strip(), offset + first, offset + last))
        else:
            nodes.append(declaration(source, first, last))
    return nodes


def flat_lacts(source: Source, start: int, end: int) -> list[Declaration]:
    """The tags in one FLAT_LACTS token."""
    nodes: list[Declaration] = []
    offset = source.offset
    for found in pattern("<lact($HEADER)($FLAT_CALL)$LACT_CLOSE").finditer(source.text, start, end):
        (first, last), (header, call) = found.span(), found.groups()
        model, field, alias, hint = _header(source, header, first)
        parsed = flat_call(call, offset + found.start(2))
        call = unindent(call, source.indent) if "\n" in call else call
        nodes.append(Lact(model, field, alias, call, hint, offset + first, offset + last, parsed))
    return nodes


def declaration(source: Source, start: int, end: int) -> Declaration:
    """Any one tag, with the white space after it."""
    text = source.text
    body_start, body_end = text.index(">", start) + 1, text.rindex("<", start, end)
    model, field, alias, hint = _header(source, text[start + _TAG_NAME_END : body_start], start)
    first, last = source.offset + start, source.offset + text.index(">", body_end) + 1
    body = text[body_start:body_end]
    exact = _cdata(body) if "<" in body else None
    if exact:
        body, body_start = body[exact[0] : exact[1]], body_start + exact[0]
    if text.startswith("<lact", start):
        call = body.strip()
        parsed = parse_call(call, source.offset + body_start + body.find(call[:1]), source.indent)
        return Lact(model, field, alias, unindent(call, source.indent), hint, first, last, parsed)
    if not exact and "<" in body:
        _warn_of_tag(source, body, body_start)
    if "\n" in body:
        body = unindent(body, source.indent)
        body = body if exact else _dedent(body)
    content = body if exact else body.strip()
    if model and field:
        return Lvar(model, field, alias, content, first, last)
    return RLvar(alias, content, hint, first, last)


def _header(
    source: Source, header: str, start: int
) -> tuple[str | None, str | None, str, str | None]:
    """The model, field, alias and hint."""
    words = header[:-1].split()
    if not header.isascii() and not all(map(is_name, words)):
        message = f"{quote(' '.join(words))} is not a name. Use letters, digits, `_` and `-`."
        source.report(Code.SYNTAX, message, start, start + _TAG_NAME_END + len(header))
    model, dot, field = words[0].partition(".")
    if len(words) == 1:
        return (model, field, field.rpartition(".")[2], None) if dot else (None, None, model, None)
    return (model, field, words[1], None) if dot else (None, None, words[1], model)


def _warn_of_tag(source: Source, body: str, start: int) -> None:
    if found := pattern("$TAG_START").search(body):
        message = (
            "This tag is inside a value, so it is read as text. Close the value before it, "
            "or write the value as `<![CDATA[…]]>`."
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


def _dedent(body: str) -> str:
    """Take off the common indent of a body that starts on its own line."""
    if body[: body.index("\n")].strip():
        return body
    indents = {found[1] for found in _INDENTS.finditer(body)}
    least, most = min(indents, default=""), max(indents, default="")
    shared = next((index for index, char in enumerate(least) if char != most[index]), len(least))
    return body.replace("\n" + least[:shared], "\n") if shared else body
