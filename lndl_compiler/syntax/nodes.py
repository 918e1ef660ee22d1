"""The AST. Every node knows its span in the original reply; spans don't count in comparisons."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, final

import attrs
from attrs import Factory, define

from ..diagnostics import Problem, Span
from .grammar import pattern

NOTE = "note"


def _offset() -> Any:
    return attrs.field(default=0, eq=False, repr=False)


def _flag(default: bool | None = False) -> Any:
    return attrs.field(default=default, eq=False, repr=False)


def _exact_body() -> Any:
    """Defines `exact`: the body as passed to a tool, with its indent and last line break kept."""
    content = Factory(lambda node: node.content, takes_self=True)
    return attrs.field(default=content, eq=False, repr=False)


class Node:
    __slots__ = ()
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@define
class Reference(Node):
    """A bare word: an alias, `note.key`, an enum member or, in a call, a path like `user.id`."""

    name: str
    start: int = _offset()
    end: int = _offset()

    @property
    def path(self) -> tuple[str | int, ...]:
        """The name split into keys and indexes.

        >>> Reference('rows[0].user["first name"]').path
        ('rows', 0, 'user', 'first name')
        """
        steps = pattern("\\[($INDEX)\\]|($PLAIN_STRING)|($SEGMENT)").findall(self.name)
        return tuple(int(index) if index else word or key[1:-1] for index, key, word in steps)


@define
class Literal(Node):
    """A string, number, boolean or null. `text` is its source text, or None for a string."""

    value: str | int | float | bool | None
    text: str | None = None
    start: int = _offset()
    end: int = _offset()
    #: Whether it is a raw string, which is taken as written and never refused as ambiguous.
    is_exact: bool = _flag()


@define
class Mistake(Node):
    """Stands where a value could not be read."""

    start: int = _offset()
    end: int = _offset()
    #: Whether the reply was cut off inside this value.
    is_open: bool = _flag()


@define
class Group(Node):
    """`[a, b]`, the rows of a table or, in a call, a tuple."""

    items: "list[Expression]"
    start: int = _offset()
    end: int = _offset()
    is_tuple: bool = False
    #: If the items are a table's rows, the table's header, as a `Column`.
    header: Any = _flag(None)
    #: The reply was cut off inside this group, so it holds only the finished items.
    is_open: bool = _flag()


class Slice(NamedTuple):
    """The `[start:stop]` that may end a key in an EDIT, as in `lines[2:]`."""

    start: int | None
    stop: int | None

    def __str__(self) -> str:
        return ":".join("" if edge is None else str(edge) for edge in self)


@define
class Entry(Node):
    """`key: value`, where the key is a dotted path. A bare alias or group has an empty key.

    In a call a key is never split at its dots, and may be a number or a constant, as in Python.
    """

    key: tuple[Any, ...]
    value: "Expression"
    start: int = _offset()
    end: int = _offset()
    #: Whether the entry is a table cell. If so, its span points at the column in the header.
    is_cell: bool = _flag()


def unreadable_entry(start: int, end: int) -> Entry:
    """Stands for entries that could not be parsed, so that no field is also reported missing."""
    return Entry((), Mistake(start, end), start, end)


@define
class Object(Node):
    entries: list[Entry]
    start: int = _offset()
    end: int = _offset()
    #: Whether the reply was cut off inside this value.
    is_open: bool = _flag()


@define
class Run(Node):
    """Plain literals, read as one token: some items of a list, or all of an OUT or of a call."""

    #: A list of the items, or a dict of the entries. A float such as `2.50` remembers its digits.
    data: Any
    written: str
    #: Parses the run's text into ordinary nodes, which is far slower than using `data`.
    opener: Callable[[], Group | Object] = attrs.field(eq=False, repr=False)
    start: int = _offset()
    end: int = _offset()


Expression = Reference | Literal | Group | Object | Run | Mistake


def expand_runs(items: list[Expression]) -> list[Expression]:
    """Returns a list's items, with each run replaced by a node for each of its literals."""
    nodes: list[Expression] = []
    for item in items:
        group = item.opener() if type(item) is Run else None
        nodes += group.items if type(group) is Group else [item]
    return nodes


@define
class Call(Node):
    """The body of a `<lact>`. Its `problems` count only if the call is to run."""

    function: str
    #: The arguments, keyed by name. Positional ones are named `_pos_0`, `_pos_1` and so on.
    arguments: Object | Run
    problems: list[Problem]
    start: int = _offset()
    end: int = _offset()


@define
class Lvar(Node):
    """`<lvar Model.field alias>`. In `<lvar Order.buyer.name n>`, `field` is "buyer.name"."""

    model: str
    field: str
    alias: str
    content: str
    start: int = _offset()
    end: int = _offset()
    exact: str = _exact_body()
    #: Whether the body is CDATA, which is taken as written and never refused as ambiguous.
    is_exact: bool = _flag()
    #: Whether the line break before the closing tag was dropped from `exact`. None unless the body
    #: is on lines of its own.
    lost_last_break: bool | None = _flag(None)


@final
@define
class RLvar(Node):
    """`<lvar alias>` or `<lvar hint alias>`; the hint is `extra_id`."""

    alias: str
    content: str
    extra_id: str | None = None
    start: int = _offset()
    end: int = _offset()
    exact: str = _exact_body()
    is_exact: bool = _flag()
    lost_last_break: bool | None = _flag(None)


@final
@define
class Lact(Node):
    """`<lact …>`, with any header that an `lvar` can have."""

    model: str | None
    field: str | None
    alias: str
    call: str
    extra_id: str | None = None
    start: int = _offset()
    end: int = _offset()
    parsed: Call | None = attrs.field(default=None, eq=False, repr=False)


Declaration = Lvar | RLvar | Lact


def note_key(node: Declaration) -> str | None:
    return None if isinstance(node, RLvar) or node.model != NOTE else node.field


def note_name(node: Declaration) -> str | None:
    """Returns `note.key` if the declaration is a note, or else None."""
    return None if type(node) is RLvar or node.model != NOTE else f"{NOTE}.{node.field}"


def shortcut_key(node: Declaration) -> str:
    """The key that `OUT{a}` puts the declaration `a` under, when there is no target."""
    if isinstance(node, Lvar):
        return node.field or node.model
    place = (node.field or node.model) if isinstance(node, Lact) else None
    return place or node.extra_id or node.alias


class OutBlock(Node):
    """`OUT{…}`. `body` is its AST. `fields` is plain data, in which aliases look like strings."""

    __slots__ = ("body", "declared", "end", "start")

    def __init__(self, fields: Mapping[str, Any] | None = None) -> None:
        pairs = fields.items() if fields else ()
        self.body: Object | Run = Object([Entry((key,), _from_plain(each)) for key, each in pairs])
        self.declared: Mapping[str, Declaration] = {}
        self.start = self.end = 0

    @classmethod
    def of(cls, body: Object | Run, declared: Mapping[str, Declaration] = {}) -> "OutBlock":
        out = cls.__new__(cls)
        out.body, out.declared, out.start, out.end = body, declared, body.start, body.end
        return out

    @property
    def is_empty(self) -> bool:
        return not (self.body.data if isinstance(self.body, Run) else self.body.entries)

    def as_object(self) -> Object:
        body = self.body.opener() if isinstance(self.body, Run) else self.body
        assert type(body) is Object
        return body

    @property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for entry in self.as_object().entries:
            plain = _to_plain(entry.value)
            if entry.key:
                bare = isinstance(entry.value, Reference)
                fields[".".join(map(str, entry.key))] = [plain] if bare else plain
            elif key := self._shortcut(entry.value):
                earlier = fields.get(key, [])
                fields[key] = [*earlier, plain] if isinstance(earlier, list) else [earlier, plain]
        return fields

    def _shortcut(self, value: Expression) -> str | None:
        for node in walk(value):
            if isinstance(node, Reference):
                declared = self.declared.get(node.name)
                key = shortcut_key(declared) if declared else node.name.removeprefix(f"{NOTE}.")
                if node is value or key != node.name:
                    return key
        return None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OutBlock) and (type(self), self.fields) == (
            type(other),
            other.fields,
        )

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(fields={self.fields!r})"


class EditBlock(OutBlock):
    """`EDIT{…}`, written instead of OUT. A top-level key may have indexes and a final slice."""

    __slots__ = ()


def _from_plain(value: Any, in_list: bool = False) -> Expression:
    if isinstance(value, list):
        return Group([_from_plain(item, True) for item in value])
    if isinstance(value, dict):
        return Object([Entry((key,), _from_plain(item)) for key, item in value.items()])
    if isinstance(value, str):
        return Reference(value) if in_list else Literal(value)
    return Literal(value, str(value))


def _to_plain(node: Expression) -> Any:
    if isinstance(node, Group):
        return [_to_plain(item) for item in expand_runs(node.items)]
    if isinstance(node, Object):
        return {".".join(map(str, entry.key)): _to_plain(entry.value) for entry in node.entries}
    if isinstance(node, Reference):
        return node.name
    return node.value if isinstance(node, Literal) else None


@define
class Program(Node):
    lvars: list[Lvar | RLvar] = Factory(list)
    lacts: list[Lact] = Factory(list)
    out_block: OutBlock | None = None
    start: int = _offset()
    end: int = _offset()


def walk(node: Node) -> Iterator[Node]:
    """`node` and every node below it. A run is not opened."""
    yield node
    children: list[Any] = []
    if isinstance(node, Program):
        children = [*node.lvars, *node.lacts, node.out_block]
    elif isinstance(node, OutBlock):
        children = [node.body]
    elif isinstance(node, Object):
        children = node.entries
    elif isinstance(node, Group):
        children = node.items
    elif isinstance(node, Entry):
        children = [node.value]
    elif isinstance(node, Lact):
        children = [node.parsed]
    elif isinstance(node, Call):
        children = [node.arguments]
    for child in children:
        if child is not None:
            yield from walk(child)
