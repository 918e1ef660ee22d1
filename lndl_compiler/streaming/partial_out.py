"""The value so far, built from the words of an `OUT` that is still being written."""

from collections.abc import Mapping as AnyMapping
from contextlib import suppress
from operator import length_hint
from typing import Any, NamedTuple

from attrs import define

from ..assembly.scalars import NO_READING, from_literal, from_text
from ..assembly.shapes import ANYTHING, Mapping, Model, Scalar, Sequence, Shape, Union, without_null
from ..syntax.fences import unindent
from ..syntax.grammar import MAX_DEPTH, pattern
from ..syntax.literals import KEYWORDS, LiteralError, read_number
from ..syntax.nodes import Literal
from ..syntax.out_builder import read_header
from ..syntax.strings import read_string
from ..syntax.tables import Column
from .open_out import OpenOut

NOTHING: Any = NO_READING


class _Slot(NamedTuple):
    """Where the next value goes. With no shape it has no sure place, and is not shown."""

    keys: tuple[str, ...] = ()
    shape: Shape | None = None
    #: It is a table, or a row of one, with these columns.
    columns: list[Column] | None = None


_NOWHERE = _Slot()


@define
class _Bracket:
    """An open list, object or row."""

    shape: Shape | None
    members: Any
    is_list: bool = False
    #: Of a table, the columns of its rows. Of a row, the slots of its cells.
    columns: list[Column] | None = None
    cells: list[_Slot] | None = None
    slot: _Slot = _NOWHERE
    count: int = 0


class PartialOut:
    """A closed list or object never changes, so each snapshot copies only the open ones."""

    def __init__(
        self, out: OpenOut, shape: Shape, indent: int, bodies: AnyMapping[str, str]
    ) -> None:
        self._out, self._indent, self._bodies = out, indent, bodies
        self._open = [_Bracket(shape, {})]
        self._slots: dict[tuple[Shape | None, str], _Slot] = {}
        self._cells: dict[tuple[Shape | None, int], list[_Slot]] = {}
        self._quote = ""
        self._pieces: list[str] = []
        self._decoded = ""
        self._decoded_pieces = self._open_rows = 0
        self._value = NOTHING
        #: What the last call of `value` had to copy.
        self.members_copied = self.text_copied = 0

    def value(self) -> Any:
        self.members_copied = self.text_copied = 0
        words, self._out.words = self._out.words, []
        has_changed = False
        for kind, word in words:
            self._take(kind, word)
            has_changed |= not self._open_rows  # a row appears only as it ends
        if has_changed:
            self._value = self._snapshot()
        return self._value

    def _take(self, kind: str, word: str) -> None:
        bracket = self._open[-1]
        if kind == "piece":
            self._pieces.append(word)
        elif kind == "quote":
            self._quote, self._pieces, self._decoded, self._decoded_pieces = word, [], "", 0
        elif kind == "unquote":
            text = self._decode("".join(self._pieces))
            self._quote = ""
            self._put(NOTHING if text is None else _from_text(bracket.slot.shape, text))
        elif kind == "bare":
            self._put(self._bare(word, bracket))
        elif kind == "open":
            self._enter(word, bracket)
        elif kind != "close":
            if (bracket.shape, word) not in self._slots:
                self._slots[bracket.shape, word] = _slot_of(bracket.shape, word, kind == "header")
            bracket.slot = self._slots[bracket.shape, word]
        elif len(self._open) > 1:
            self._open.pop()
            self._open_rows -= bracket.cells is not None
            is_shown = bracket.shape and (bracket.members or not bracket.count)
            self._put(bracket.members if is_shown else NOTHING)

    def _enter(self, opener: str, outer: _Bracket) -> None:
        _, shape, columns = outer.slot
        if len(self._open) == 1 and outer.slot is _NOWHERE and opener == "[":
            # `OUT{[…]}` is the whole of a target that is a list.
            shape = outer.shape if isinstance(outer.shape, Sequence) else None
        if opener == "{":
            inner = _Bracket(None if isinstance(shape, Scalar | Sequence) else shape, {})
        elif columns and outer.is_list:
            if (shape, id(columns)) not in self._cells:
                self._cells[shape, id(columns)] = [_route(shape, c.key, c.columns) for c in columns]
            inner = _Bracket(shape, {}, cells=self._cells[shape, id(columns)])
            self._open_rows += 1
        else:
            inner = _Bracket(_list_in(shape), [], True, columns)
        inner.slot = _next_slot(inner)
        self._open.append(inner)

    def _put(self, value: Any) -> None:
        bracket = self._open[-1]
        keys = bracket.slot.keys
        if value is NOTHING:
            pass
        elif bracket.is_list:
            bracket.members.append(value)
        elif len(keys) == 1 and type(bracket.members) is dict:
            bracket.members[keys[0]] = value
        else:
            bracket.members = _with(bracket.members, keys, value)
        bracket.count += 1
        if not bracket.is_list or getattr(bracket.shape, "prefix", None):
            bracket.slot = _next_slot(bracket)

    def _bare(self, word: str, bracket: _Bracket) -> Any:
        shape = bracket.slot.shape
        if word[0] in "0123456789+-.":
            try:
                return _from_literal(shape, read_number(word), word)
            except LiteralError:
                return NOTHING
        if word.lower() in KEYWORDS:
            return _from_literal(shape, KEYWORDS[word.lower()], word)
        if word not in self._bodies:
            if isinstance(shape, Scalar) and shape.choices:
                return _from_text(shape, word)
        elif not bracket.is_list:  # `[a]` may be one value, or a list of all the lines in `a`
            return _from_text(shape, self._bodies[word])
        return NOTHING

    def _decode(self, written: str) -> str | None:
        if "\n" in written:
            written = unindent(written, self._indent)
        if "\\" not in written:
            return written
        with suppress(LiteralError):
            return read_string(f"{self._quote}{written}{self._quote.lstrip('rR')}")[0]
        return None

    def _snapshot(self) -> Any:
        value, shape = NOTHING, self._open[-1].slot.shape
        # Half a choice or a date would be another value.
        if self._quote and not self._open_rows and _is_text(shape):
            written = "".join(self._pieces[self._decoded_pieces :])
            self._decoded += self._decode(written) or written.replace("\\\n", "")
            value, self._decoded_pieces = self._decoded or NOTHING, len(self._pieces)
            self.text_copied = len(self._decoded)
        for bracket in reversed(self._open):
            if bracket.shape is None or bracket.cells is not None:
                value = NOTHING
                continue
            self.members_copied += length_hint(bracket.members)
            if value is NOTHING:
                value = _copy(bracket.members) if bracket.members else NOTHING
            elif bracket.is_list:
                value = [*bracket.members, value]
            else:
                value = _with(bracket.members, bracket.slot.keys, value)
        return value


def _copy(value: Any) -> Any:
    return value.copy() if type(value) is list or type(value) is dict else value


def _with(members: Any, keys: tuple[str, ...], value: Any) -> Any:
    """A copy of `members` with `value` under the path `keys`."""
    if not keys:
        return _copy(value)
    members = members if type(members) is dict else {}
    if len(keys) > 1:
        value = _with(members.get(keys[0]), keys[1:], value)
    return {**members, keys[0]: value}


def _next_slot(bracket: _Bracket) -> _Slot:
    shape, index = bracket.shape, bracket.count
    if bracket.cells is not None:
        return bracket.cells[index] if index < len(bracket.cells) else _NOWHERE
    if not bracket.is_list:
        return _NOWHERE
    if isinstance(shape, Sequence):
        shape = shape.prefix[index] if index < len(shape.prefix) else shape.item
    return _Slot((), shape and without_null(shape), bracket.columns)


def _slot_of(shape: Shape | None, written: str, is_header: bool) -> _Slot:
    if is_header:
        header = read_header(written)
        return _route(shape, header.key, header.columns) if header else _NOWHERE
    if not pattern("$STRING").match(written):
        return _route(shape, tuple(written.split(".")), None)
    with suppress(LiteralError):
        return _route(shape, (read_string(written)[0],), None)
    return _NOWHERE


def _route(shape: Shape | None, path: tuple[str, ...], columns: list[Column] | None) -> _Slot:
    keys: tuple[str, ...] = ()
    for step in path[:MAX_DEPTH]:
        options = (
            [option.shape for option in shape.options] if isinstance(shape, Union) else [shape]
        )
        key, shape = next(filter(None, (_step(option, step) for option in options)), ((), None))
        keys += key
    return _Slot(keys, shape, columns)


def _step(shape: Shape | None, name: str) -> tuple[tuple[str, ...], Shape] | None:
    """The key and shape under `name`. There is no key where the name only wraps the value."""
    if isinstance(shape, Model):
        if field := shape.by_name.get(name):
            return (field.key,), field.shape
        if name.casefold() in shape.folded_names:
            return (), shape
        return ((name,), shape.extra) if shape.extra else None
    if isinstance(shape, Mapping):
        return (name,), shape.value
    if shape is None:
        return None
    return ((name,), ANYTHING) if shape is ANYTHING else ((), shape)


def _list_in(shape: Shape | None) -> Shape | None:
    options = [option.shape for option in shape.options] if isinstance(shape, Union) else [shape]
    lists = [option for option in options if option is ANYTHING or isinstance(option, Sequence)]
    return lists[0] if len(lists) == 1 else None


def _scalar_in(shape: Shape | None) -> Scalar | None:
    scalar = shape.scalar if isinstance(shape, Union) else shape
    return scalar if isinstance(scalar, Scalar) else None


def _is_text(shape: Shape | None) -> bool:
    return shape is ANYTHING or bool((scalar := _scalar_in(shape)) and scalar.is_plain_text)


def _from_text(shape: Shape | None, text: str) -> Any:
    if _is_text(shape):
        return text
    return from_text(scalar, text) if (scalar := _scalar_in(shape)) else NOTHING


def _from_literal(shape: Shape | None, value: Any, written: str) -> Any:
    if shape is ANYTHING or (type(shape) is Scalar and shape.is_integer and type(value) is int):
        return value
    scalar = _scalar_in(shape)
    return from_literal(scalar, Literal(value, written)) if scalar else NOTHING
