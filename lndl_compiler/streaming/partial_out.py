"""The value so far, built from the words of an `OUT` that is still being written."""

from collections.abc import Mapping as AnyMapping
from contextlib import suppress
from operator import length_hint
from typing import Any

from attrs import define

from ..reply.blocks import unindent
from ..syntax.grammar import pattern
from ..syntax.literals import KEYWORDS, LiteralError, decode_escapes, read_number, read_string
from ..syntax.tables import Column
from ..targets.shapes import Scalar, Sequence, Shape, without_null
from .open_out import OpenOut
from .slots import NOTHING, NOWHERE, Slot, is_text, list_in, literal_as, route, slot_of, text_as

# In "C:\temp…, only the whole string shows whether \t is a tab, so it does not grow.
_PATH_AHEAD = "$PATH_ROOT\\\\(?!\\\\)|\\\\\\\\"
_PIECES_OF_A_ROOT = 16


@define
class _Bracket:
    """An open list, object or row."""

    shape: Shape | None
    members: Any
    is_list: bool = False
    #: Of a table, the columns of its rows. Of a row, the slots of its cells.
    columns: list[Column] | None = None
    cells: list[Slot] | None = None
    slot: Slot = NOWHERE
    count: int = 0

    def has_gap(self) -> bool:
        """A list stops at an item that can't be shown: in `[a, "y"]`, "y" is not the first."""
        return len(self.members) < self.count


class PartialOut:
    """A closed list or object never changes, so each snapshot copies only the open ones."""

    def __init__(
        self, out: OpenOut, shape: Shape, indent: int, bodies: AnyMapping[str, str]
    ) -> None:
        self._out, self._indent, self._bodies = out, indent, bodies
        self._open = [_Bracket(shape, {})]
        self._slots: dict[tuple[Shape | None, str], Slot] = {}
        self._cells: dict[tuple[Shape | None, int], list[Slot]] = {}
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
            self._put(self._string(bracket))
            self._quote = ""
        elif kind == "bare":
            self._put(self._bare(word, bracket))
        elif kind == "open":
            self._enter(word, bracket)
        elif kind != "close":
            if (bracket.shape, word) not in self._slots:
                self._slots[bracket.shape, word] = slot_of(bracket.shape, word, kind == "header")
            bracket.slot = self._slots[bracket.shape, word]
        elif len(self._open) > 1:
            self._open.pop()
            is_shown = bracket.shape and (bracket.members or not bracket.count)
            if bracket.cells is not None:
                self._open_rows -= 1
                is_shown = is_shown and bracket.count == len(bracket.cells)
            self._put(bracket.members if is_shown else NOTHING)

    def _enter(self, opener: str, outer: _Bracket) -> None:
        shape, columns = outer.slot.shape, outer.slot.columns
        if len(self._open) == 1 and outer.slot is NOWHERE and opener == "[":
            # `OUT{[…]}` is the whole of a target that is a list.
            shape = outer.shape if isinstance(outer.shape, Sequence) else None
        if opener == "{":
            inner = _Bracket(None if isinstance(shape, Scalar | Sequence) else shape, {})
        elif columns and outer.is_list:
            if (shape, id(columns)) not in self._cells:
                self._cells[shape, id(columns)] = [route(shape, c.key, c.columns) for c in columns]
            inner = _Bracket(shape, {}, cells=self._cells[shape, id(columns)])
            self._open_rows += 1
        else:
            inner = _Bracket(list_in(shape), [], True, columns)
        inner.slot = _next_slot(inner)
        self._open.append(inner)

    def _put(self, value: Any) -> None:
        bracket = self._open[-1]
        keys = bracket.slot.keys
        if value is NOTHING or (bracket.is_list and bracket.has_gap()):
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
                return literal_as(shape, read_number(word), word)
            except LiteralError:
                return NOTHING
        if word.lower() in KEYWORDS:
            return literal_as(shape, KEYWORDS[word.lower()], word)
        if word not in self._bodies:
            if isinstance(shape, Scalar) and shape.choices:
                return text_as(shape, word)
        elif not bracket.is_list:  # `[a]` may be one value, or a list of all the lines in `a`
            return text_as(shape, self._bodies[word])
        return NOTHING

    def _string(self, bracket: _Bracket) -> Any:
        text = self._written(0)
        if "\\" in text:
            try:
                text = read_string(f"{self._quote}{text}{self._quote.lstrip('rR')}")[0]
            except LiteralError:
                return NOTHING
        if bracket.is_list and text in self._bodies:  # it may be that alias
            return NOTHING
        return text_as(bracket.slot.shape, text)

    def _written(self, first_piece: int) -> str:
        written = "".join(self._pieces[first_piece:])
        return unindent(written, self._indent) if "\n" in written else written

    def _string_so_far(self, bracket: _Bracket) -> Any:
        # Half a choice or a date would be another value.
        if self._open_rows or bracket.slot.is_disputed or not is_text(bracket.slot.shape):
            return NOTHING
        is_raw = self._quote[0] in "rR"
        if not is_raw and pattern(_PATH_AHEAD).match("".join(self._pieces[:_PIECES_OF_A_ROOT])):
            return self._decoded or NOTHING
        text = self._written(self._decoded_pieces)
        if "\\" in text and not is_raw:
            with suppress(LiteralError):
                text = decode_escapes(text)
        self._decoded, self._decoded_pieces = self._decoded + text, len(self._pieces)
        self.text_copied = len(self._decoded)
        may_be_alias = bracket.is_list and self._bodies and " " not in self._decoded
        return NOTHING if may_be_alias else self._decoded or NOTHING

    def _snapshot(self) -> Any:
        value = self._string_so_far(self._open[-1]) if self._quote else NOTHING
        for bracket in reversed(self._open):
            if bracket.shape is None or bracket.cells is not None:
                value = NOTHING
                continue
            self.members_copied += length_hint(bracket.members)
            if value is NOTHING or (bracket.is_list and bracket.has_gap()):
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


def _next_slot(bracket: _Bracket) -> Slot:
    shape, index = bracket.shape, bracket.count
    if bracket.cells is not None:
        return bracket.cells[index] if index < len(bracket.cells) else NOWHERE
    if not bracket.is_list:
        return NOWHERE
    if isinstance(shape, Sequence):
        shape = shape.prefix[index] if index < len(shape.prefix) else shape.item
    return Slot((), shape and without_null(shape), bracket.columns)
