"""The compact form: literals with no spaces, tables, and a tag only for text with many escapes."""

import re
from decimal import Decimal
from typing import Any

from ..spelling import body_text, is_word, key_text, literal_text
from ..syntax.grammar import pattern
from ..targets.shapes import ANYTHING, Kind, Model, Scalar, Sequence, Shape
from ..targets.target import Target
from . import parts
from .tables import Column, Leaf, Node, Object, columns_of
from .tags import Tags

# A tag and its alias cost about as many tokens as this many escapes.
_ESCAPES_FOR_A_TAG = 8
_OTHER_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")


class CompactForm:
    """With `literals_only` it writes neither tags nor tables."""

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
            return f"[{self._literal(node[0], key)}]"  # a list's only tag would be the whole list
        written = [self._text(item, key) for item in node]
        return f"[{(', ' if any(map(_read_as_one, written, written[1:])) else ',').join(written)}]"

    def _pair(self, key: str, node: Node) -> str:
        return key_text(key) + self._after_key(key, ":", node)

    def _after_key(self, key: str, sign: str, node: Node) -> str:
        """`:value`, or for a table `(a,b):rows`."""
        if isinstance(node, list) and not self._literals_only and (columns := columns_of(node)):
            return _header(columns) + sign + self._rows(node, columns)
        return sign + self._text(node, key)

    def _rows(self, rows: Any, columns: list[Column]) -> str:
        written = (",".join(self._cell(row, column) for column in columns) for row in rows)
        return f"[{','.join(f'[{cells}]' for cells in written)}]"

    def _cell(self, row: Object, column: Column) -> str:
        node = column.cell_in(row)
        if node is None:
            return "null"
        if column.columns:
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
            if leaf.shape.kinds & ~Kind.NULL is Kind.DECIMAL:  # it gets the digits as written
                return written.strip('"')
        return written


def _header(columns: list[Column]) -> str:
    names = (".".join(map(key_text, c.path)) + _header(c.columns) for c in columns)
    return f"({','.join(names)})" if columns else ""


def _read_as_one(left: str, right: str) -> bool:
    """`[1,249.50]` is refused as a price with its comma, and `[1, 249.50]` is two numbers."""
    return right[-3:-2] == "." and bool(pattern("$THOUSANDS").fullmatch(f"{left},{right}"))


def _is_worth_a_tag(text: str) -> bool:
    """Text with other control characters stays in quotes, where they are escaped."""
    escapes = sum(map(text.count, '\n\t"\\'))
    return escapes >= _ESCAPES_FOR_A_TAG and not _OTHER_CONTROLS.search(text)
