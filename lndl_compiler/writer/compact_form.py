"""The compact form: literals with no spaces, tables, and a tag only for text with many escapes."""

import json
import re
from collections.abc import Iterator
from collections.abc import Sequence as AnySequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from ..assembly.actions import ActionCall
from ..syntax.calls import POSITIONAL
from ..syntax.grammar import MAX_DEPTH, pattern
from ..syntax.literals import KEYWORDS
from ..targets.shapes import ANYTHING, Kind, Model, Scalar, Sequence, Shape, takes_null
from ..targets.target import Target
from . import parts
from .headers import Column, header
from .spelling import Tags, argument_body, argument_name, body_text, is_word, key_text, literal_text


class Leaf(NamedTuple):
    shape: Shape
    value: Any


class Object(NamedTuple):
    entries: "dict[str, Node]"
    model: Model | None = None
    #: Whether this object is the wrapper that names a union's member: `{Reject: {…}}`.
    is_named: bool = False


Node: TypeAlias = "Leaf | Object | list[Node]"


def columns_of(rows: list[Any]) -> list[Column]:
    """The columns, or none if `rows` can't be a table or would be no shorter as one."""
    if not all(isinstance(row, Object) and not row.is_named for row in rows):
        return []
    keys = dict.fromkeys(key for row in rows for key in row.entries)
    filled = sum(len(row.entries) for row in rows)
    keys_saved, nulls_added = filled - len(keys), len(rows) * len(keys) - filled
    if keys_saved <= nulls_added or not all(_fills(row, key) for row in rows for key in keys):
        return []
    return [column for key in keys for column in _columns_under(key, rows)]


def _fills(row: Object, key: str) -> bool:
    """Whether `row` can fill the column `key`: it has the key, or a `null` cell means omitted."""
    if key in row.entries:
        return True
    field = row.model.by_name.get(key) if row.model else None
    return bool(field and (field.defaults_to_none or not takes_null(field.shape)))


def _columns_under(key: str, rows: list[Object]) -> list[Column]:
    cells: list[Any] = [row.entries.get(key) for row in rows]
    given = [c for c in cells if not (c is None or (isinstance(c, Leaf) and c.value is None))]
    if all(isinstance(cell, list) for cell in given):
        return [Column((key,), columns_of([item for cell in given for item in cell]))]
    # Use dotted columns only for models: in a dict, `address.city` could be read as a single key.
    if is_word(key) and all(isinstance(cell, Object) and cell.model for cell in cells):
        inner = columns_of(cells) if all(row.model for row in rows) else []
        if inner and all(is_word(column.path[0]) for column in inner):
            return [Column((key, *column.path), column.columns) for column in inner]
    return [Column((key,), [])]


# A tag and its alias cost about as many tokens as this many escapes.
_ESCAPES_FOR_A_TAG = 8
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_OTHER_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")


class CompactForm:
    """Writes a value in the compact form. With `literals_only` it uses neither tags nor tables."""

    def __init__(self, target: Target, literals_only: bool) -> None:
        self._target, self._literals_only = target, literals_only
        self._tags = Tags()

    def block(self, value: Any) -> str:
        out = self._text(self._object(*parts.out_entries(self._target, value), 0), "")
        return "\n".join([*self._tags.lines, f"OUT{out}"])

    def _node(self, shape: Shape, value: Any, depth: int) -> Node:
        value = parts.unwrapped(value)
        inner = parts.container(self._target, shape, value, depth)
        if inner is None:
            return Leaf(shape, value)
        if isinstance(inner, Sequence):
            return [self._node(*item, depth + 1) for item in parts.items(inner, value)]
        model = inner if isinstance(inner, Model) else None
        node = self._object(model, parts.entries(inner, value), depth + 1)
        name = parts.member_name(shape, inner)
        return Object({name: node}, is_named=True) if name else node

    def _object(self, model: Model | None, entries: list[parts.Entry], depth: int) -> Object:
        return Object({e.key: self._node(e.shape, e.value, depth) for e in entries}, model)

    def _text(self, node: Node, key: str) -> str:
        if isinstance(node, Leaf):
            return self._leaf(node, key)
        if isinstance(node, Object):
            return f"{{{','.join(self._pair(*entry) for entry in node.entries.items())}}}"
        if len(node) == 1 and isinstance(node[0], Leaf):
            return f"[{self._literal(node[0], key)}]"  # `[alias]` would mean the alias is the list
        written = [self._text(item, key) for item in node]
        return f"[{(', ' if any(map(_read_as_one, written, written[1:])) else ',').join(written)}]"

    def _pair(self, key: str, node: Node) -> str:
        return key_text(key) + self._after_key(key, ":", node)

    def _after_key(self, key: str, sign: str, node: Node) -> str:
        """Writes what follows a key: `:value`, or `(a,b):rows` for a table."""
        if isinstance(node, list) and not self._literals_only and (columns := columns_of(node)):
            return header(columns) + sign + self._rows(node, columns)
        return sign + self._text(node, key)

    def _rows(self, rows: Any, columns: list[Column]) -> str:
        written = (",".join(self._cell(row, column) for column in columns) for row in rows)
        return f"[{','.join(f'[{cells}]' for cells in written)}]"

    def _cell(self, row: Object, column: Column) -> str:
        node: Any = row
        for key in column.path:
            node = node.entries.get(key)
        if node is None:
            return "null"
        if column.columns and isinstance(node, list):
            return self._rows(node, column.columns)
        return self._text(node, column.path[-1])

    def _leaf(self, leaf: Leaf, key: str) -> str:
        shape, text = leaf
        takes_text = shape is ANYTHING or (isinstance(shape, Scalar) and shape.is_plain_text)
        if type(text) is str and takes_text and not self._literals_only and _is_worth_a_tag(text):
            if body := self._body(text):
                return self._tags.declare(key if is_word(key) else "text", body)
        return self._literal(leaf, key)

    def _body(self, text: str) -> str | None:
        return body_text(text)

    def _literal(self, leaf: Leaf, key: str) -> str:
        written = literal_text(leaf.value, key)
        if isinstance(leaf.value, Decimal) and isinstance(leaf.shape, Scalar):
            if leaf.shape.kinds & ~Kind.NULL is Kind.DECIMAL:  # a Decimal needs no quotes
                return written.strip('"')
        return written


def _read_as_one(left: str, right: str) -> bool:
    """Whether two list items would look like one number without a space, as in `[1,249.50]`."""
    return right[-3:-2] == "." and bool(pattern("$THOUSANDS").fullmatch(f"{left},{right}"))


def _is_worth_a_tag(text: str) -> bool:
    """Whether `text` needs enough escapes to justify a tag, and has no rare control characters."""
    escapes = sum(map(text.count, '\n\t"\\'))
    return escapes >= _ESCAPES_FOR_A_TAG and not _OTHER_CONTROLS.search(text)


class DataForm(CompactForm):
    """Writes JSON data for a model to read: no tags, and strings and numbers as JSON has them."""

    def __init__(self) -> None:
        super().__init__(Target(), literals_only=False)

    def text(self, data: Any, key: str = "") -> str:
        """Writes `data`, after `key` if given. A table with no key is `(a,b):[[1,2]]`."""
        written = self._after_key(key, ":", self._node(ANYTHING, data, 0))
        return key + written if key else written.removeprefix(":")

    def rows(self, items: list[Any], key: str = "") -> tuple[str, Iterator[str]]:
        """Returns the key with any table header, and the text of each item."""
        nodes: Any = self._node(ANYTHING, items, 0)
        if columns := columns_of(nodes):
            return f"{key}{header(columns)}:", (self._rows([n], columns)[1:-1] for n in nodes)
        return f"{key}:" * bool(key), (self._text(node, key) for node in nodes)

    def _node(self, shape: Shape, value: Any, depth: int) -> Node:
        if type(value) is dict and depth < MAX_DEPTH:
            return Object({key: self._node(shape, each, depth + 1) for key, each in value.items()})
        if type(value) is list and depth < MAX_DEPTH:
            return [self._node(shape, each, depth + 1) for each in value]
        return Leaf(shape, value)

    def _leaf(self, leaf: Leaf, key: str) -> str:
        return self._literal(leaf, key)

    def _literal(self, leaf: Leaf, key: str) -> str:
        return repr(leaf.value) if isinstance(leaf.value, float) else _encode(leaf.value)


class CallingRound(CompactForm):
    """Writes `ActionCall`s. `literals_only` uses no tables or lvars, and spaces: `f(a=[1, 2])`."""

    def __init__(self, calls: AnySequence[ActionCall], literals_only: bool) -> None:
        super().__init__(Target(), literals_only)
        self._calls = calls
        self._tags = Tags(call.name for call in calls)

    def written(self) -> str:
        lines, used = self._tags.lines, set()
        for number, call in enumerate(self._calls, 1):
            # A provider's id, such as `7f-a1`, may not be a valid alias.
            keeps = is_word(call.name) and call.name.lower() not in KEYWORDS
            fresh = not keeps or call.name in used
            alias = self._tags.new_alias(f"r{number}") if fresh else call.name
            used.add(alias)
            arguments = [self._argument(*each) for each in enumerate(call.arguments.items())]
            listed = (", " if self._literals_only else ",").join(arguments)
            lines.append(f"<lact {alias}>{call.function}({listed})</lact>")
        return "\n".join(lines)

    def _argument(self, index: int, argument: tuple[str, Any]) -> str:
        name, value = argument
        if name == f"{POSITIONAL}{index}":
            return self._spaced(value, "", 0)
        if self._literals_only:
            return f"{argument_name(name)}={self._spaced(value, name, 0)}"
        return argument_name(name) + self._after_key(name, "=", self._node(ANYTHING, value, 0))

    def _body(self, text: str) -> str | None:
        return argument_body(text)

    def _spaced(self, value: Any, key: str, depth: int) -> str:
        value = parts.unwrapped(value)
        shape = parts.container(self._target, ANYTHING, value, depth)
        if shape is None:
            return literal_text(value, key)
        if isinstance(shape, Sequence):
            items = [self._spaced(item, key, depth + 1) for _, item in parts.items(shape, value)]
            if isinstance(value, tuple):
                return f"({', '.join(items)}{',' * (len(items) == 1)})"
            return f"[{', '.join(items)}]"
        pairs = (
            f"{literal_text(entry.key)}: {self._spaced(entry.value, entry.key, depth + 1)}"
            for entry in parts.entries(shape, value)
        )
        return f"{{{', '.join(pairs)}}}"
