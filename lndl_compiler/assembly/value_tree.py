"""The tree that OUT, a call's arguments and JSON in a body all become, once names are looked up."""

import json
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Final

from attrs import define, frozen

from ..syntax.nodes import (
    Declaration,
    Entry,
    Expression,
    Group,
    Literal,
    Node,
    Object,
    Reference,
    Run,
)

# A value's form says what its content is. Plain strings, since enum members are slow to look up.
BODY: Final = "body"  # a declaration's text
LITERAL: Final = "literal"  # a Literal node
WORD: Final = "word"  # a bare word that is not a known alias or note
CALL: Final = "call"  # a call that has not run: a Pending, or an ActionCall kept in a note
RESULT: Final = "result"  # whatever a tool returned
GROUP: Final = "group"  # a list of values
OBJECT: Final = "object"  # a list of values, each with a key
RUN: Final = "run"  # a Run node: several of a group's members, or a whole OUT or call
BROKEN: Final = "broken"  # no content: the value's error has already been reported


@frozen
class Pending:
    """Stands for the result of a call that has not run."""

    name: str


@define
class Value:
    form: str
    content: Any
    #: The declaration or literal that errors about the value point at.
    node: Node
    #: The path in its tag, such as `("Line", "qty")`.
    label: tuple[str, ...] = ()
    hint: str | None = None
    #: The steps of its key that binding has not used yet: `a.b: 1` has `("b",)` inside `a`.
    key: tuple[Any, ...] = ()
    #: Where the key was written, when that is not `node`.
    entry: Entry | None = None

    def under(self, key: tuple[str, ...]) -> "Value":
        """Returns a copy with `key` set. If `self` has no key, `key` replaces its tag's path."""
        if self.key:
            return Value(self.form, self.content, self.node, self.label, self.hint, key, self.entry)
        return Value(self.form, self.content, self.node, (), None, key)

    def keyed(self, key: tuple[str, ...], entry: Entry | None = None) -> "Value":
        return Value(self.form, self.content, self.node, self.label, self.hint, key, entry)

    @property
    def members(self) -> "list[Value]":
        """The values inside, with runs expanded. That is slow, so prefer `content`."""
        opened: list[Value] = []
        for member in tree(self.content.opener()).content if self.form is RUN else self.content:
            if member.form is RUN:
                opened += member.members
            else:
                opened.append(member)
        return opened

    @property
    def alias(self) -> str | None:
        return self.node.alias if isinstance(self.node, Declaration) else None

    @property
    def identity(self) -> Hashable:
        """A cache key. Copies of a value share it if their `key`, `label` and `hint` are equal."""
        return id(self.node), id(self.content), self.key, self.label, self.hint

    @property
    def names(self) -> list[str]:
        """The names in `<lvar hint alias>`, either of which may name the field that this fills."""
        node = self.node
        alias = node.name if self.form is RESULT and type(node) is Reference else self.alias
        return [name for name in (self.hint, alias) if name]

    @property
    def is_null(self) -> bool:
        return self.form is LITERAL and self.content.value is None

    @property
    def is_exact(self) -> bool:
        """Whether it is a raw string, CDATA or a result, which is never refused as ambiguous."""
        written = self.content if self.form is LITERAL else self.node
        return self.form is RESULT or getattr(written, "is_exact", False)

    @property
    def is_cell(self) -> bool:
        return self.entry is not None and self.entry.is_cell

    @property
    def is_null_cell(self) -> bool:
        return self.is_null and self.is_cell

    def leaves(self) -> "Iterator[Value]":
        if self.form is GROUP or self.form is OBJECT:
            for member in self.content:
                yield from member.leaves()
        else:
            yield self


def sole(items: list[Value]) -> Value | None:
    """Returns `a` if `items` is just `a` or `[a]`, with no key. Otherwise returns None."""
    if len(items) == 1 and items[0].form is GROUP and not items[0].key:
        items = items[0].content
    is_one = len(items) == 1 and not items[0].key and items[0].form is not RUN
    return items[0] if is_one else None


def _as_written(node: Reference | Literal | Run) -> list[Value]:
    return [Value(RUN if type(node) is Run else LITERAL, node, node)]


def tree(
    node: Expression, leaf: Callable[[Reference | Literal | Run], list[Value]] = _as_written
) -> Value:
    """Converts an AST node to a `Value`. `leaf` converts each name, literal or run to a list."""
    if type(node) is Group:
        members = []
        for item in node.items:
            is_leaf = isinstance(item, _LEAVES)
            members += leaf(item) if is_leaf else [tree(item, leaf)]  # type: ignore[arg-type]
        return Value(GROUP, members, node)
    if type(node) is Object:
        return Value(OBJECT, [tree(e.value, leaf).keyed(e.key, e) for e in node.entries], node)
    if isinstance(node, _LEAVES):
        return (leaf(node) or [Value(GROUP, [], node)])[0]
    return Value(BROKEN, None, node)


_LEAVES = (Reference, Literal, Run)


def from_data(data: Any, place: Node) -> Value:
    """Converts JSON data, which may hold `Literal` nodes, to a `Value`. Errors point at `place`."""
    if isinstance(data, dict):
        members = [from_data(each, place).keyed((str(key),)) for key, each in data.items()]
        return Value(OBJECT, members, place)
    if isinstance(data, list | tuple):
        return Value(GROUP, [from_data(each, place) for each in data], place)
    return Value(LITERAL, data if isinstance(data, Literal) else literal_of(data), place)


def literal_of(scalar: Any) -> Literal:
    if isinstance(scalar, float):
        return Literal(float(scalar), repr(scalar))
    return Literal(scalar, None if isinstance(scalar, str) else json.dumps(scalar))
