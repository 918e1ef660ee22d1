"""Builds AST nodes from Lark's tree."""

import re
from typing import Any

from lark import Token, Tree

from ..diagnostics import Code, Problem, Severity, quote
from . import messages
from .calls import parse_call
from .fences import unindent
from .grammar import pattern
from .literals import KEYWORDS, LiteralError, is_name, read_number, read_string, split_number
from .nodes import (
    Declaration,
    Entry,
    Group,
    Lact,
    Literal,
    Lvar,
    Mistake,
    Object,
    OutBlock,
    Reference,
    RLvar,
    Value,
)
from .trees import span_of

_TAG_NAME_END = len("<lvar")
_INDENTS = re.compile(r"\n([ \t]*+)(?=\S)")


class Builder:
    """Collects the nodes of one block. Offsets into `text` are moved on by `offset`."""

    __slots__ = ("declarations", "indent", "offset", "outs", "problems", "prose", "text")

    def __init__(self, text: str, offset: int, indent: int) -> None:
        self.text, self.offset, self.indent = text, offset, indent
        self.declarations: list[Declaration] = []
        self.outs: list[OutBlock] = []
        self.prose: list[tuple[int, int]] = []
        self.problems: list[Problem] = []

    def report(
        self, code: Code, message: str, start: int, end: int, severity: Severity = Severity.ERROR
    ) -> None:
        span = self.offset + start, self.offset + end
        self.problems.append(Problem(code, message, *span, severity))

    def program(self, tree: Tree[Token]) -> None:
        child: Any
        for child in tree.children:
            if type(child) is Tree:
                self._out(child.children)
            elif child.type == "PROSE":
                self.prose.append((self.offset + child.start_pos, self.offset + child.end_pos))
            else:
                self.declaration(child.value, child.start_pos)

    def declaration(self, written: str, start: int) -> None:
        """Add the node for a whole `<lvar …>…</lvar>` or `<lact …>…</lact>`."""
        body_start = written.index(">") + 1
        body_end = written.rindex("<")
        words = written[_TAG_NAME_END : body_start - 1].split()
        model, dot, field = words[0].partition(".")
        alias = words[1] if len(words) > 1 else words[0].rpartition(".")[2]
        hint = words[0] if len(words) > 1 and not dot else None
        if not written.isascii() and not all(map(is_name, words)):
            message = f"{quote(' '.join(words))} is not a name. Use letters, digits, `_` and `-`."
            self.report(Code.SYNTAX, message, start, start + body_start)
        first = self.offset + start
        last = first + written.index(">", body_end) + 1

        body = written[body_start:body_end]
        exact = _cdata(body) if "<" in body else None
        if exact:
            body, body_start = body[exact[0] : exact[1]], body_start + exact[0]
        node: Declaration
        if written[2] == "a":
            call = body.strip()
            parsed = parse_call(call, first + body_start + body.find(call[:1]), self.indent)
            call = unindent(call, self.indent)
            node = Lact(
                model if dot else None, field or None, alias, call, hint, first, last, parsed
            )
        else:
            if not exact and "<" in body:
                self._warn_of_tag(body, start + body_start)
            if "\n" in body:
                body = unindent(body, self.indent)
                body = body if exact else _dedent(body)
            content = body if exact else body.strip()
            if dot:
                node = Lvar(model, field, alias, content, first, last)
            else:
                node = RLvar(alias, content, hint, first, last)
        self.declarations.append(node)

    def _warn_of_tag(self, body: str, start: int) -> None:
        if found := pattern("$TAG_START").search(body):
            message = (
                "This tag is inside a value, so it is read as text. Close the value before it, "
                "or write the value as `<![CDATA[…]]>`."
            )
            span = start + found.start(), start + found.end()
            self.report(Code.TAG_IN_VALUE, message, *span, Severity.WARNING)

    def _out(self, children: list[Any]) -> None:
        opener, closer = children[0], children[-1]
        if not closer:
            end = opener.start_pos + len("OUT{")
            self.report(Code.UNCLOSED_OUT, messages.UNCLOSED_OUT, opener.start_pos, end)
        self.add_out(self._entries(children[1:-1]), opener.start_pos, closer.end_pos)

    def add_out(self, entries: list[Entry], start: int, end: int) -> None:
        out = OutBlock()
        out.entries, out.start, out.end = entries, self.offset + start, self.offset + end
        self.outs.append(out)

    def _entries(self, children: list[Any]) -> list[Entry]:
        entries: list[Entry] = []
        keys = set()
        for child in children:
            if type(child) is Tree and child.data == "pair":
                token, node = child.children
                entries.append(self._pair(token, node))
                if (key := entries[-1].key) in keys and key:
                    message = messages.duplicate_key(".".join(key))
                    self.report(Code.DUPLICATE_KEY, message, *span_of(child))
                    entries[-1].key, entries[-1].value = (), Mistake(*entries[-1].span)
                keys.add(key)
            elif not (entries and self._continues_mistake(entries[-1], child)):
                value = self._bare_entry(child)
                entries.append(Entry((), value, value.start, value.end))
        return entries

    def _pair(self, token: Any, node: Any) -> Entry:
        found = pattern("($STRING)|($PATH)|$NUMERAL").match(token)
        assert found
        start, written = token.start_pos, found[0]
        value = self._value(node)
        key: tuple[str, ...] = tuple(written.split(".")) if found[2] else (written,)
        if found[1]:
            string = self._literal("STRING", written, start)
            key = (str(string.value),) if isinstance(string, Literal) else ()
        elif not is_name(written):
            self._mistake(messages.bad_entry(written), start, start + len(written))
            key = ()
        end = value.end
        return Entry(key, value if key else Mistake(*value.span), self.offset + start, end)

    def _continues_mistake(self, previous: Entry, child: Any) -> bool:
        """A comma inside a number or unquoted text makes one error, not one for each part."""
        start, end = span_of(child)
        value_start, value_end = (at - self.offset for at in previous.value.span)
        if type(child) is Tree or child.type == "NAMES" or "\n" in self.text[value_end:start]:
            return False
        if isinstance(previous.value, Mistake):
            previous.value.end = previous.end = self.offset + end
            return True
        if child[0].isdigit() and self.text[start - 2].isdigit() and start - value_end == 1:
            digits = pattern("[^\\s}]*[0-9]").match(self.text, value_start, value_start + 100)
            message = messages.thousands(digits[0] if digits else child)
            previous.value = self._mistake(message, value_start, end)
            return True
        return False

    def _bare_entry(self, child: Any) -> Value:
        if type(child) is Token and child.type == "MISTAKE":
            written = child.rstrip()
            start = child.start_pos or 0
            return self._mistake(messages.bad_entry(written), start, start + len(written))
        return self._value(child)

    def _value(self, node: Any) -> Value:
        offset = self.offset
        if type(node) is Tree:
            children: list[Any] = node.children
            start, end = offset + children[0].start_pos, offset + children[-1].end_pos
            if node.data == "object":
                return Object(self._entries(children[1:-1]), start, end)
            return Group(self._items(children[1:-1]), start, end)
        if node.type == "NAMES":
            start, word = node.start_pos, self._word
            names = pattern("$NAME").finditer(node)
            items = [word(found[0], start + found.start()) for found in names]
            return Group(items, offset + start, offset + node.end_pos)
        if node.type == "WORD":
            return self._word(node.value, node.start_pos)
        return self._literal(node.type, node.value, node.start_pos)

    def _items(self, children: list[Any]) -> list[Value]:
        items = [self._value(child) for child in children]
        if any(type(item) is Literal for item in items):
            span = split_number([span_of(child) for child in children], self.text)
            if span:
                return [self._mistake(messages.thousands(self.text[span[0] : span[1]]), *span)]
        return items

    def _word(self, word: str, start: int) -> Value:
        first = self.offset + start
        if 3 < len(word) < 6 and word.lower() in KEYWORDS:
            return Literal(KEYWORDS[word.lower()], word, first, first + len(word))
        if word.isascii() or is_name(word):
            return Reference(word, first, first + len(word))
        return self._mistake(messages.bad_value(word), start, start + len(word))

    def _literal(self, kind: str, written: str, start: int) -> Value:
        written = written.rstrip()
        end = start + len(written)
        first, last = self.offset + start, self.offset + end
        try:
            if kind == "NUMBER":
                return Literal(read_number(written), written, first, last)
            if kind == "STRING":
                value, warning = read_string(unindent(written, self.indent))
                if warning:
                    self.report(Code.SUSPICIOUS_ESCAPE, warning, start, end, Severity.WARNING)
                return Literal(value, None, first, last)
        except LiteralError as failure:
            return self._mistake(str(failure), start, end)
        return self._mistake(messages.bad_value(written), start, end)

    def _mistake(self, message: str, start: int, end: int) -> Mistake:
        self.report(Code.SYNTAX, message, start, end)
        return Mistake(self.offset + start, self.offset + end)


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
    margin, last = min(indents, default=""), max(indents, default="")
    shared = next((i for i, char in enumerate(margin) if char != last[i]), len(margin))
    margin = margin[:shared]
    return body.replace("\n" + margin, "\n") if margin else body
