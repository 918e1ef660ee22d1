"""Builds value nodes from Lark's tree. OUT and a call's arguments share this code."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any

from lark import Token, Tree, UnexpectedInput

from ..diagnostics import Code, Message, Severity
from . import messages
from .cuts import is_json_so_far
from .grammar import TooDeepError, parse_tree, pattern
from .literals import (
    KEYWORDS,
    LiteralError,
    indent_in,
    is_name,
    may_split_a_number,
    read_number,
    read_string,
    refusal_under_key,
    unindent,
)
from .nodes import (
    Entry,
    Expression,
    Group,
    Literal,
    Mistake,
    Node,
    Object,
    Reference,
    Run,
    Slice,
    expand_runs,
    walk,
)
from .runs import decode_run
from .source import Source, span_of
from .tables import Column, rows_as_objects

Key = tuple[Any, ...]


class ValueBuilder(Source):
    """Builds value nodes. Lark's offsets are into `text`, and a node's are into the reply."""

    duplicate_code = Code.DUPLICATE_KEY
    has_dotted_key = False
    #: The text is the finished part of a cut OUT, so brackets may stay open at its end.
    is_cut = False

    def value(self, node: Any, is_table: bool = False) -> Expression:
        if type(node) is not Tree:
            if node.type in ("NAMES", "ROWS"):
                return self._aliases(node.value, node.start_pos, node.type == "ROWS")
            return self.scalar(node.type, node.value, node.start_pos)
        children: list[Any] = node.children
        start, end = self.offset + children[0].start_pos, self.offset + children[-1].end_pos
        is_open = self.is_cut and not children[-1]
        if node.data == "object":
            return Object(self.entries(children[1:-1]), start, end, is_open)
        if self._has_comments:
            self._refuse_omission(children)
        items: list[Expression] = []
        for child in children[1:-1]:
            if type(child) is Token and child.type == "LITERALS":
                items += self._run(child.value, span_of(child)[0], is_table)
            else:
                items.append(self.value(child))
        if node.data == "parenthesized":
            items[0].start, items[0].end = start, end
            return items[0]
        return Group(items, start, end, node.data == "tuple", is_open=is_open)

    @cached_property
    def _has_comments(self) -> bool:
        return "#" in self.text or "//" in self.text

    def _refuse_omission(self, children: list[Any]) -> None:
        """Reports a comment inside a list that says items were left out, such as `# ...`."""
        edges = [edge for child in children[1:-1] for edge in span_of(child)]
        edges = [children[0].start_pos, *edges, children[-1].end_pos]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            for comment in pattern("$COMMENT").finditer(self.text, start, end):
                if pattern("$OMISSION").search(comment[0]):
                    self.report(Code.AMBIGUOUS_VALUE, messages.ITEMS_LEFT_OUT, *comment.span())

    def _aliases(self, written: str, start: int, has_rows: bool = False) -> Group:
        """Builds the nodes of a NAMES or a ROWS token: `[a, b]` or `[[a, b], [c, d]]`."""
        template, build = ("$NAMES", self._aliases) if has_rows else ("$NAME", self._word)
        items: list[Expression] = []
        for part in pattern(template).finditer(written, 1):
            items.append(build(part[0], start + part.start()))
        return Group(items, self.offset + start, self.offset + start + len(written))

    def _run(self, written: str, start: int, is_table: bool) -> list[Expression]:
        """Returns one `Run` for a LITERALS token, or a node per item if any needs checking."""
        listed, first = f"[{written}]", self.offset + start
        if (data := decode_run(listed, read_header, is_table)) is None:
            piece = type(self)(listed, first - 1, self.indent)
            items = piece.plain_items()
            self.problems += piece.problems
            return items
        opener = partial(_open_items, type(self), listed, first - 1)
        return [Run(data, written, opener, first, first + len(written))]

    def plain_items(self) -> list[Expression]:
        group = self.value(parse_tree(self.text, "plain"))
        assert type(group) is Group
        return group.items

    def entries(self, children: list[Any], is_edit: bool = False) -> list[Entry]:
        entries: list[Entry] = []
        keys: set[Key] = set()
        for child in children:
            if type(child) is not Tree or child.data not in ("pair", "table"):
                self._add_unkeyed(entries, child)
            elif child.children[-1] != "":  # an OUT left open may end on a key
                entry = self.keyed_entry(child, is_edit)
                if not self._is_new(entry.key, keys, entry, messages.duplicate_key):
                    entry.key, entry.value = (), Mistake(*entry.span)
                entries.append(entry)
        return entries

    def _add_unkeyed(self, entries: list[Entry], child: Any) -> None:
        if entries and self._continues_mistake(entries[-1], child):
            return
        value: Expression
        if type(child) is Token and child.type == "MISTAKE":
            written, start = child.rstrip(), span_of(child)[0]
            value = self.mistake(messages.bad_entry(written), start, start + len(written))
        else:
            value = self.value(child)
        entries.append(Entry((), value, value.start, value.end))

    def _continues_mistake(self, previous: Entry, child: Any) -> bool:
        """Whether `child` was merged into `previous`, so `a: Hello, you` gives only one error."""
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
            previous.value = self.mistake(message, value_start, end)
            return True
        return False

    def keyed_entry(self, tree: Any, is_edit: bool = False) -> Entry:
        head, value = tree.children[0], self.value(tree.children[-1], tree.data == "table")
        if tree.data == "table":
            header = self.column(head, is_edit)
            key, start, value = header.key, header.start, rows_as_objects(self, header, value)
        else:
            key, start = self._key(head, is_edit)[0], self.offset + head.start_pos
        return Entry(key, value if key else Mistake(*value.span), start, value.end)

    def column(self, node: Any, is_edit: bool = False) -> Column:
        """Builds the `Column` for a table's whole header, or for one column in it."""
        parts: list[Any] = node.children[:-1] if type(node) is Tree else [node]
        token, *inner = parts
        key, length = self._key(token, is_edit)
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

    def _key(self, token: Any, is_edit: bool) -> tuple[Key, int]:
        """Returns the key that starts `token` (empty if invalid), and its length in the text."""
        found = pattern("(?P<STRING>[rR]?$QUOTED)|(?P<WORD>$PATH)|(?P<NUMBER>$NUMERAL)").match(
            token
        )
        assert found and found.lastgroup
        key, length = self._first_steps(found.lastgroup, found[0], token.start_pos)
        self.has_dotted_key |= len(key) > 1 or token.startswith("[", length)
        if not (key and token.startswith("[", length)):
            return key, length
        steps = pattern("(?P<steps>$STEP*+)(?:\\[($INDEX)?(:)($INDEX)?\\])?").match(token, length)
        assert steps
        if not is_edit:
            self.mistake(messages.INDEXED_KEY, token.start_pos, token.start_pos + steps.end())
            return (), steps.end()
        edges = (int(edge) if edge else None for edge in (steps[2], steps[4]))
        path = *key, *Reference(steps["steps"]).path, *[Slice(*edges)] * bool(steps[3])
        return path, steps.end()

    def _first_steps(self, kind: str, written: str, start: int) -> tuple[Key, int]:
        if kind == "WORD" and not is_name(written):
            self.mistake(messages.bad_entry(written), start, start + len(written))
            return (), len(written)
        if kind != "STRING":
            return self.bare_key(kind, written, start), len(written)
        string = self.scalar(kind, written, start)
        return (string.value,) if isinstance(string, Literal) else (), len(written)

    def bare_key(self, kind: str, written: str, start: int) -> Key:
        return tuple(written.split(".")) if kind == "WORD" else (written,)

    def scalar(self, kind: str, written: str, start: int) -> Expression:
        written = written.rstrip()
        end = start + len(written)
        first, last = self.offset + start, self.offset + end
        try:
            if kind == "NUMBER":
                return Literal(read_number(written), written, first, last)
            if kind == "STRING":
                value, warning = read_string(unindent(written, indent_in(written, self.indent)))
                if warning:
                    self.report(Code.SUSPICIOUS_ESCAPE, warning, start, end, Severity.WARNING)
                return Literal(value, None, first, last, written[0] in "rR")
        except LiteralError as failure:
            return self.mistake(failure.message, start, end)
        if kind == "MISTAKE":
            return self.mistake(messages.bad_value(written), start, end)
        return self._word(written, start)

    def _word(self, written: str, start: int) -> Expression:
        first = self.offset + start
        if written.lower() in KEYWORDS:
            return Literal(KEYWORDS[written.lower()], written, first, first + len(written))
        if written.isascii() or is_name(written.partition("[")[0]):
            return Reference(written, first, first + len(written))
        return self.mistake(messages.bad_value(written), start, start + len(written))

    def refuse_two_readings(
        self, entries: list[Entry], start: int, end: int, brace: int | None = None
    ) -> None:
        """Reports ambiguous numbers (`[1,249.50]`) and Windows paths in `text[start:end]`.

        `brace` is the offset of OUT's `{`. If OUT is valid JSON, `[20,149.99]` is two numbers.
        """
        if not pattern(",[0-9]{3}|\\\\").search(self.text, start, end):
            return
        is_json = brace is not None and is_json_so_far(self.text[brace:end], self.is_cut)
        for entry in entries:
            for node in walk(entry):
                if type(node) is Group and (mistake := self._split_number_among(node, is_json)):
                    node.items = [mistake]
                elif type(node) is Entry and node.key:
                    node.value = self._unless_a_path(str(node.key[-1]), node.value)

    def _split_number_among(self, group: Group, is_json: bool) -> Mistake | None:
        """Looks for a number split by a comma, also between a run and the items next to it."""
        runs = [item for item in group.items if type(item) is Run]
        has_numbers = any(type(each) is int for run in runs for each in run.data)
        if has_numbers and may_split_a_number(self._written(group)):
            return self.split_number_in(expand_runs(group.items), is_json)
        return self.split_number_in(group.items, is_json)

    def _unless_a_path(self, key: str, value: Expression) -> Expression:
        if type(value) is Group:
            value.items = [self._unless_a_path(key, item) for item in value.items]
        elif type(value) is Literal and value.text is None:
            if message := refusal_under_key(key, self._written(value)):
                return self.mistake(message, value.start - self.offset, value.end - self.offset)
        return value

    def _written(self, node: Node) -> str:
        return self.text[node.start - self.offset : node.end - self.offset]


def _open_items(builder: type[ValueBuilder], listed: str, offset: int) -> Group:
    return Group(builder(listed, offset).plain_items(), offset + 1, offset + len(listed) - 1)


@lru_cache(maxsize=256)
def read_header(text: str) -> Column | None:
    """A table's key and columns, such as `items(name,count)`; None if anything is wrong."""
    builder = ValueBuilder(text)
    try:
        tree = parse_tree(f"{text}:[]", "table")
    except (UnexpectedInput, TooDeepError):
        return None
    header = builder.column(tree.children[0])
    return None if builder.problems else header
