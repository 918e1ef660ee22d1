"""Builds AST nodes from Lark's tree."""

from typing import Any

from lark import Token, Tree

from ..diagnostics import Code, Severity
from . import messages
from .declarations import declaration, flat_lacts, lvars
from .fences import unindent
from .grammar import pattern
from .literals import KEYWORDS, LiteralError, is_name, read_number, read_string, split_number
from .nodes import Declaration, Entry, Group, Literal, Mistake, Object, OutBlock, Reference, Value
from .source import Source
from .trees import span_of


class Builder(Source):
    """Collects the nodes of one block."""

    __slots__ = ("broken_aliases", "declarations", "outs", "prose")

    def __init__(self, text: str, offset: int, indent: int) -> None:
        super().__init__(text, offset, indent)
        self.declarations: list[Declaration] = []
        self.outs: list[OutBlock] = []
        self.prose: list[tuple[int, int]] = []
        #: The words in the headers of tags that could not be read.
        self.broken_aliases: set[str] = set()

    def program(self, tree: Tree[Token]) -> None:
        child: Any
        for child in tree.children:
            if type(child) is Tree:
                self._out(child.children)
            elif child.type == "PROSE":
                self.prose.append((self.offset + child.start_pos, self.offset + child.end_pos))
            elif child.type == "LVARS":
                self.declarations += lvars(self, child.start_pos, child.end_pos)
            elif child.type == "FLAT_LACTS":
                self.declarations += flat_lacts(self, child.start_pos, child.end_pos)
            else:
                self.declarations.append(declaration(self, child.start_pos, child.end_pos))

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
                if node == "":  # an open OUT ends on this key
                    continue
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
        if type(child) is Tree or child[0] == "[" or "\n" in self.text[value_end:start]:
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
            return self._names(node.start_pos, node.end_pos)
        if node.type == "ROWS":
            found = pattern("$NAMES").finditer(self.text, node.start_pos + 1, node.end_pos)
            rows: list[Value] = [self._names(*row.span()) for row in found]
            return Group(rows, offset + node.start_pos, offset + node.end_pos)
        if node.type == "WORD":
            return self._word(node.value, node.start_pos)
        return self._literal(node.type, node.value, node.start_pos)

    def _names(self, start: int, end: int) -> Group:
        offset, items = self.offset, []
        for found in pattern("$NAME").finditer(self.text, start, end):
            word, (first, last) = found[0], found.span()
            usual = word.isascii() and word.lower() not in KEYWORDS
            items.append(
                Reference(word, offset + first, offset + last) if usual else self._word(word, first)
            )
        return Group(items, offset + start, offset + end)

    def _items(self, children: list[Any]) -> list[Value]:
        items = [self._value(child) for child in children]
        if any(type(item) is Literal for item in items):
            span = split_number([span_of(child) for child in children], self.text)
            if span:
                return [self._mistake(messages.thousands(self.text[span[0] : span[1]]), *span)]
        return items

    def _word(self, word: str, start: int) -> Value:
        first = self.offset + start
        if word.lower() in KEYWORDS:
            return Literal(KEYWORDS[word.lower()], word, first, first + len(word))
        if is_name(word):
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
