"""The AST. Every node knows its span in the original reply; spans don't count in comparisons."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import attrs
from attrs import Factory, define

from ..diagnostics import Problem, Span
from .grammar import pattern

NOTE = "note"


def _offset() -> Any:
    return attrs.field(default=0, eq=False, repr=False)


def _exact_body() -> Any:
    """The body as an argument gets it: unlike `content`, with its indent and last line break."""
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
    """A bare word: an alias, `note.key`, an enum member or, in a call, a way into a result."""

    name: str
    start: int = _offset()
    end: int = _offset()

    @property
    def path(self) -> tuple[str | int, ...]:
        """The name's steps.

        >>> Reference('rows[0].user["first name"]').path
        ('rows', 0, 'user', 'first name')
        """
        steps = pattern("\\[($INDEX)\\]|($PLAIN_STRING)|($SEGMENT)").findall(self.name)
        return tuple(int(index) if index else word or key[1:-1] for index, key, word in steps)


@define
class Literal(Node):
    """A string, number, boolean or null. `text` is how any but a string was written."""

    value: str | int | float | bool | None
    text: str | None = None
    start: int = _offset()
    end: int = _offset()


@define
class Mistake(Node):
    """Stands where a value could not be read."""

    start: int = _offset()
    end: int = _offset()


@define
class Group(Node):
    """`[a, b]`, the rows of a table or, in a call, a tuple."""

    items: "list[Value]"
    start: int = _offset()
    end: int = _offset()
    is_tuple: bool = False


@define
class Entry(Node):
    """`key: value`, where the key is a dotted path. A bare alias or group has an empty key.

    In a call a key is never split at its dots, and may be a number or a constant, as in Python.
    """

    key: tuple[Any, ...]
    value: "Value"
    start: int = _offset()
    end: int = _offset()
    #: The entry is a cell of a table, and its span is that of its column.
    is_cell: bool = attrs.field(default=False, eq=False, repr=False)


def unreadable_entry(start: int, end: int) -> Entry:
    """An entry that tells assembly that what OUT lacks is no new error."""
    return Entry((), Mistake(start, end), start, end)


@define
class Object(Node):
    entries: list[Entry]
    start: int = _offset()
    end: int = _offset()


Value = Reference | Literal | Group | Object | Mistake


@define
class Argument(Node):
    """A positional argument is named `_pos_0`, `_pos_1` and so on."""

    name: str
    node: Value
    start: int = _offset()
    end: int = _offset()


@define
class Call(Node):
    """The body of a `<lact>`. Its `problems` count only if the call is to run."""

    function: str
    arguments: list[Argument]
    problems: list[Problem]
    start: int = _offset()
    end: int = _offset()


@define
class Lvar(Node):
    """`<lvar Model.field alias>`. For a deeper path, `field` is the dotted rest."""

    model: str
    field: str
    alias: str
    content: str
    start: int = _offset()
    end: int = _offset()
    exact: str = _exact_body()


@define
class RLvar(Node):
    """`<lvar alias>` or `<lvar hint alias>`; the hint is `extra_id`."""

    alias: str
    content: str
    extra_id: str | None = None
    start: int = _offset()
    end: int = _offset()
    exact: str = _exact_body()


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


def shortcut_key(node: Declaration) -> str:
    """The key that a bare alias in OUT stands for when there is no target to consult."""
    if isinstance(node, Lvar):
        return node.field or node.model
    place = (node.field or node.model) if isinstance(node, Lact) else None
    return place or node.extra_id or node.alias


class LiteralData(Protocol):
    """An OUT made only of literals, which can be had as plain data or as nodes."""

    def decode(self, parse_float: Callable[[str], Any]) -> dict[str, Any]: ...
    def entries(self) -> list[Entry]: ...


class OutBlock(Node):
    """`OUT{…}`. `entries` tells references from strings; `fields` is a plain view of them."""

    __slots__ = ("_entries", "_literals", "data", "declared", "end", "start")

    def __init__(self, fields: Mapping[str, Any] | None = None) -> None:
        self._entries: list[Entry] | None = [
            Entry((key,), _from_plain(value)) for key, value in (fields or {}).items()
        ]
        self._literals: LiteralData | None = None
        #: The plain data of an OUT that the parser found to be only JSON-like literals and tables.
        #: Its `entries` are then built when they are first asked for, which takes far longer.
        self.data: dict[str, Any] | None = None
        self.declared: Mapping[str, Declaration] = {}
        self.start = self.end = 0

    @property
    def entries(self) -> list[Entry]:
        if self._entries is None:
            self._entries = self._literals.entries() if self._literals else []
        return self._entries

    @entries.setter
    def entries(self, entries: list[Entry]) -> None:
        self._entries, self._literals, self.data = entries, None, None

    def data_with(self, parse_float: Callable[[str], Any]) -> dict[str, Any] | None:
        """`data` afresh, with `parse_float` reading the text of each number that has a point."""
        return self._literals.decode(parse_float) if self._literals else None

    @property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for entry in self.entries:
            plain = _to_plain(entry.value)
            if entry.key:
                bare = isinstance(entry.value, Reference)
                fields[".".join(entry.key)] = [plain] if bare else plain
            elif key := self._shortcut(entry.value):
                earlier = fields.get(key, [])
                fields[key] = [*earlier, plain] if isinstance(earlier, list) else [earlier, plain]
        return fields

    def _shortcut(self, value: Value) -> str | None:
        for node in walk(value):
            if isinstance(node, Reference):
                declared = self.declared.get(node.name)
                key = shortcut_key(declared) if declared else node.name.removeprefix(f"{NOTE}.")
                if node is value or key != node.name:
                    return key
        return None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OutBlock) and self.fields == other.fields

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"OutBlock(fields={self.fields!r})"


def literal_out(literals: LiteralData, data: dict[str, Any]) -> OutBlock:
    out = OutBlock()
    out._entries, out._literals, out.data = None, literals, data
    return out


def _from_plain(value: Any, in_list: bool = False) -> Value:
    if isinstance(value, list):
        return Group([_from_plain(item, True) for item in value])
    if isinstance(value, dict):
        return Object([Entry((key,), _from_plain(item)) for key, item in value.items()])
    if isinstance(value, str):
        return Reference(value) if in_list else Literal(value)
    return Literal(value, str(value))


def _to_plain(node: Value) -> Any:
    if isinstance(node, Group):
        return [_to_plain(item) for item in node.items]
    if isinstance(node, Object):
        return {".".join(entry.key): _to_plain(entry.value) for entry in node.entries}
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
    """`node` and every node below it."""
    yield node
    children: list[Any] = []
    if isinstance(node, Program):
        children = [*node.lvars, *node.lacts, node.out_block]
    elif isinstance(node, OutBlock | Object):
        children = node.entries
    elif isinstance(node, Group):
        children = node.items
    elif isinstance(node, Entry):
        children = [node.value]
    elif isinstance(node, Argument):
        children = [node.node]
    elif isinstance(node, Lact):
        children = [node.parsed]
    elif isinstance(node, Call):
        children = node.arguments
    for child in children:
        if child is not None:
            yield from walk(child)
