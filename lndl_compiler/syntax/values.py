"""Builds the nodes of a value from Lark's tree: what OUT and a call's arguments have in common."""

from collections.abc import Callable, Iterable
from typing import Any

from lark import Tree

from ..diagnostics import Code, Message, Severity
from ..reply.blocks import unindent
from . import messages
from .grammar import pattern
from .literals import (
    KEYWORDS,
    LiteralError,
    is_name,
    read_number,
    read_string,
    refusal_under_key,
    split_number,
)
from .nodes import Entry, Group, Literal, Mistake, Node, Object, Reference, Value, walk
from .source import Source
from .tables import Column, rows_as_objects

Key = tuple[Any, ...]


class ValueBuilder(Source):
    """Lark's positions count from the start of `text`, and a node's from the start of the reply."""

    __slots__ = ()
    mistake_code = Code.SYNTAX
    duplicate_code = Code.DUPLICATE_KEY

    def value(self, node: Any) -> Value:
        if type(node) is not Tree:
            return self.scalar(node.type, node.value, node.start_pos)
        children: list[Any] = node.children
        start, end = self.offset + children[0].start_pos, self.offset + children[-1].end_pos
        if node.data == "object":
            return Object(self.entries(children[1:-1]), start, end)
        items = [self.value(child) for child in children[1:-1]]
        if node.data == "parenthesized":
            items[0].start, items[0].end = start, end
            return items[0]
        return Group(items, start, end, node.data == "tuple")

    def entries(self, children: list[Any]) -> list[Entry]:
        entries: list[Entry] = []
        keys: set[Key] = set()
        for child in children:
            if type(child) is not Tree or child.data not in ("pair", "table"):
                self.add_unkeyed(entries, child)
            elif child.children[-1] != "":  # an OUT left open may end on a key
                entry = self.keyed_entry(child)
                if not self._is_new(entry.key, keys, entry, messages.duplicate_key):
                    entry.key, entry.value = (), Mistake(*entry.span)
                entries.append(entry)
        return entries

    def add_unkeyed(self, entries: list[Entry], child: Any) -> None:
        value = self.value(child)
        entries.append(Entry((), value, value.start, value.end))

    def keyed_entry(self, tree: Any) -> Entry:
        """A `pair` or a `table`."""
        head, value = tree.children[0], self.value(tree.children[-1])
        if tree.data == "table":
            header = self.column(head)
            key, start, value = header.key, header.start, rows_as_objects(self, header, value)
        else:
            key, start = self._key(head)[0], self.offset + head.start_pos
        return Entry(key, value if key else Mistake(*value.span), start, value.end)

    def column(self, node: Any) -> Column:
        """A `header`, or one of its columns."""
        parts: list[Any] = node.children[:-1] if type(node) is Tree else [node]
        token, *inner = parts
        key, length = self._key(token)
        start = self.offset + token.start_pos
        columns = [self.column(child) for child in inner]
        keys: set[Key] = set()
        for column in columns:
            if not self._is_new(column.key, keys, column, messages.duplicate_column):
                column.key = ()
        return Column(key, columns or None, start, start + length)

    def _is_new(
        self, key: Key, keys: set[Key], node: Node, word_error: Callable[[str], Message]
    ) -> bool:
        if key and key in keys:
            self.report_at(self.duplicate_code, word_error(".".join(map(str, key))), node)
            return False
        keys.add(key)
        return True

    def _key(self, token: Any) -> tuple[Key, int]:
        """The key that a token starts with, which is empty if it is a mistake, and its length."""
        found = pattern("(?P<STRING>$STRING)|(?P<WORD>$PATH)|(?P<NUMBER>$NUMERAL)").match(token)
        assert found and found.lastgroup
        kind, written, start = found.lastgroup, found[0], token.start_pos
        if kind == "WORD" and not is_name(written):
            self.mistake(messages.bad_entry(written), start, start + len(written))
            return (), len(written)
        if kind != "STRING":
            return self.bare_key(kind, written, start), len(written)
        string = self.scalar(kind, written, start)
        return (string.value,) if isinstance(string, Literal) else (), len(written)

    def bare_key(self, kind: str, written: str, start: int) -> Key:
        return tuple(written.split(".")) if kind == "WORD" else (written,)

    def scalar(self, kind: str, written: str, start: int) -> Value:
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
            return self.mistake(failure.message, start, end)
        if kind != "MISTAKE":
            if written.lower() in KEYWORDS:
                return Literal(KEYWORDS[written.lower()], written, first, last)
            if is_name(written.partition("[")[0]):
                return Reference(written, first, last)
        return self.mistake(messages.bad_value(written), start, end)

    def mistake(self, message: Message, start: int, end: int) -> Mistake:
        self.report(self.mistake_code, message, start, end)
        return Mistake(self.offset + start, self.offset + end)

    def refuse_two_readings(self, entries: list[Entry], start: int, end: int) -> None:
        """Check the entries of `text[start:end]`, once its tables' rows have become objects."""
        if not pattern(",[0-9]{3}|\\\\").search(self.text, start, end):
            return
        for entry in entries:
            for node in walk(entry):
                if type(node) is Group and (mistake := self.split_number_in(node.items)):
                    node.items = [mistake]
                elif type(node) is Entry and node.key:
                    node.value = self._unless_a_path(str(node.key[-1]), node.value)

    def split_number_in(self, nodes: Iterable[Node]) -> Mistake | None:
        """Refuses neighbours that may be one number, as in `[1,249.50]`."""
        spans = [(node.start - self.offset, node.end - self.offset) for node in nodes]
        if span := split_number(spans, self.text):
            return self.mistake(messages.thousands(self.text[span[0] : span[1]]), *span)
        return None

    def _unless_a_path(self, key: str, value: Value) -> Value:
        if type(value) is Group:
            value.items = [self._unless_a_path(key, item) for item in value.items]
        elif type(value) is Literal and value.text is None:
            start, end = value.start - self.offset, value.end - self.offset
            if message := refusal_under_key(key, self.text[start:end]):
                return self.mistake(message, start, end)
        return value
