"""A stream's value so far, found by closing its open brackets and then compiling as usual.

Three things keep the total time linear. An unfinished string is bound once, as a placeholder that
is then swapped for its text so far. A long list's items are bound once, and not parsed again. Other
updates are delayed while they would exceed a fixed work budget for each character received.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from attrs import evolve

from ..assembly.actions import ActionCall
from ..assembly.answer import fill_out
from ..assembly.bind import Binder, Settings
from ..assembly.resolve import resolve, tagged
from ..assembly.scope import Scope
from ..assembly.value_tree import BODY, GROUP, Value
from ..normalize import normalize
from ..parsed_reply import ParsedReply
from ..reply.layout import Block
from ..syntax.grammar import pattern
from ..syntax.literals import LiteralError, decode_escapes, unindent
from ..syntax.nodes import Declaration, Lvar, Program, RLvar, note_name
from ..targets.shapes import Model, Scalar, Sequence, Shape, reachable, takes_text, without_null
from ..targets.target import Hole, Target
from .allowance import Allowance
from .open_out import OpenOut

_GROWING = f"growing {os.urandom(8).hex()}"
_PARTIAL = Settings(validates=False, growing=_GROWING)
_NOTHING = Hole()
# A string that starts like "C:\temp is not shown until it ends, since \t may or may not be a tab.
_PATH_AHEAD = "$PATH_ROOT\\\\(?!\\\\)|\\\\\\\\"
_PIECES_OF_A_ROOT = 16
# The unit of work is the time that Lark takes to parse one character.
_WORK_PER_CHARACTER, _FREE_WORK = 8, 1 << 19
_WORK_PER_BINDING, _WORK_PER_TAG = 100, 8
_ITEMS_PER_WORK, _TEXT_PER_WORK = 64, 2048


class Partial:
    """Builds the value so far. Returned values are never mutated, so they share finished items."""

    def __init__(self, target: Target) -> None:
        self._target, self._shape = target, without_null(target.shape)
        self._only_text = _only_text(target.shape)
        self._allowance = Allowance(_WORK_PER_CHARACTER, _FREE_WORK)
        self.clear()

    def clear(self) -> None:
        self.declared: dict[str, Declaration] = {}
        self._tags: list[Value] = []
        self._open: Value | None = None
        #: The alias of a tag that names no field, and is guessed to fill the only text field.
        self._guessed: str | None = None
        self._out: OpenOut | None = None
        self._indent = 0
        self._is_whole = self._are_tags_stale = False
        self._version = 0
        #: The unfinished string or body so far, and how many of its pieces have been added to it.
        self._text, self._pieces_read = "", 0
        self._pieces: list[str] = []
        self._value: Any = [] if isinstance(self._shape, Sequence) else {}
        self._of_tags: Any = _NOTHING
        self._of_out: Any = _NOTHING
        #: The paths, in `_of_tags` and `_of_out`, of the placeholder for the text still arriving.
        self._ways: list[list[Any] | None] = [None, None]
        self._work = 0

    def tag_opened(self, node: Declaration | None, pieces: list[str]) -> None:
        """Records which tag is open, if any. The caller appends the tag's body to `pieces`."""
        if node and self._guessed and node.alias != self._guessed:
            self._drop_guess()
        marked = evolve(node, content=_GROWING) if isinstance(node, Lvar | RLvar) else None
        was_open, self._open = self._open, self._with_a_place(marked) if marked else None
        self._are_tags_stale |= bool(was_open or self._open)
        self._pieces, self._text, self._pieces_read = pieces, "", 0

    def tag_closed(self, node: Declaration) -> None:
        self.tag_opened(None, [])
        self.declared.update((name, node) for name in (node.alias, note_name(node)) if name)
        if isinstance(node, Lvar | RLvar) and (value := self._with_a_place(node)):
            self._tags.append(value)
            self._are_tags_stale = True

    def _drop_guess(self) -> None:
        """Stops showing the first tag as the answer, since a second tag makes that guess unsafe."""
        self._tags = [tag for tag in self._tags if tag.alias != self._guessed]
        self._guessed, self._are_tags_stale = None, True

    def out_opened(self, out: OpenOut | None, indent: int) -> None:
        self._out, self._indent, self._version = out, indent, -1
        self._of_out, self._ways[1] = _NOTHING, None

    def finish(self, data: Any) -> None:
        self._value, self._is_whole = data, True

    def value(self, length: int, is_due: bool) -> Any:
        """Returns the value after `length` characters. `is_due` updates it even over budget."""
        if self._is_whole:
            return self._value
        out = self._out
        is_out_stale = self._version != (out.version if out else 0)
        pieces = out.pieces if out and out.quote else self._pieces
        has_grown = any(self._ways) and self._pieces_read < len(pieces)
        if not (self._are_tags_stale or is_out_stale or has_grown):
            return self._value
        work = self._work if is_out_stale else len(self._text) // _TEXT_PER_WORK
        work += (_WORK_PER_BINDING + _WORK_PER_TAG * len(self._tags)) * self._are_tags_stale
        if not (self._allowance.take(work + self._copied(), length) or is_due):
            return self._value
        with suppress(RecursionError):
            if self._are_tags_stale:
                self._bind_tags()
            if is_out_stale:
                self._bind_out(out)
        self._value = self._joined(self._grown(out))
        return self._value

    def _copied(self) -> int:
        brackets = self._out.open if self._out else ()
        return sum(len(each.settled) for each in brackets) // _ITEMS_PER_WORK

    def _joined(self, text: str) -> Any:
        of_tags, of_out = (
            _with_text(data, way, text)
            for data, way in zip((self._of_tags, self._of_out), self._ways, strict=True)
        )
        if type(of_tags) is type(of_out) is dict:
            # OUT only refers to tags, so their values override it, unless we guessed a tag's field.
            return of_tags | of_out if self._guessed else of_out | of_tags
        shown = [each for each in (of_tags, of_out) if each is not _NOTHING]
        return shown[0] if shown else [] if isinstance(self._shape, Sequence) else {}

    def _binder(self, parsed: ParsedReply) -> Binder:
        return Binder(self._target, Scope(parsed, {}), _PARTIAL)

    def _with_a_place(self, node: Lvar | RLvar) -> Value | None:
        """Returns the tag's `Value` if its field is known or can be guessed before OUT, or None."""
        value = tagged(BODY, node.content, node)
        value = value if value.label else evolve(value, hint=value.hint or node.alias)
        router = self._binder(ParsedReply("", Program(), {})).router
        if note_name(node) or router.names_part(self._shape, value, ()):
            return None if note_name(node) else value
        is_alone = self.declared.keys() <= {node.alias} and value.hint == node.alias
        if self._only_text is None or not is_alone:
            return None
        self._guessed = node.alias
        return Value(BODY, node.content, node, key=self._only_text)

    def _bind_tags(self) -> None:
        self._are_tags_stale = False
        tags, data = [*self._tags, *filter(None, [self._open])], _NOTHING
        if tags:
            binder = self._binder(ParsedReply("", Program(), {}))
            data = binder.fill(self._shape, [Value(GROUP, tags, tags[0].node)], ())
        self._of_tags = _shown(data) or _NOTHING
        self._ways[0] = _way_to_marker(self._of_tags, set()) if self._open else None

    def _bind_out(self, out: OpenOut | None) -> None:
        self._version = out.version if out else 0
        if out is None:
            return
        text, brackets = out.closed(_GROWING)
        self._work, self._text, self._pieces_read = _WORK_PER_BINDING + len(text), "", 0
        block = normalize(
            text, Block(0, len(text), self._indent), self._target.class_names
        ).parsed()
        parsed = ParsedReply(text, Program([], [], block.outs[0]), self.declared)
        binder, tree = self._binder(parsed), resolve(Scope(parsed, {})).out
        assert tree
        data = fill_out(binder, tree)[0]
        settled: set[int] = set()
        lists = {}
        for key, origin in binder.places.origins.items():
            if type(origin.container) is list and not origin.is_positional:
                if bracket := brackets.get(origin.node.start):
                    lists[key] = bracket, origin.behind

        def spliced(items: list[Any], shown: list[Any]) -> list[Any]:
            if id(items) not in lists:
                return shown
            bracket, behind = lists[id(items)]
            settled.add(id(whole := bracket.settled + shown))
            is_one_each = all(type(each) is tuple or len(each) == 1 for each in behind)
            if is_one_each and len(shown) >= len(bracket.parts):
                out.settle(bracket, shown)
            return whole

        if (shown := _shown(data, spliced)) or self._of_out is _NOTHING:
            self._of_out = shown or _NOTHING
        self._ways[1] = _way_to_marker(self._of_out, settled) if out.quote else None

    def _grown(self, out: OpenOut | None) -> str:
        """The text that is still growing, if any."""
        if not any(self._ways):
            return ""
        is_string = out and out.quote and self._ways[1]
        pieces = out.pieces if out and is_string else self._pieces
        text, self._pieces_read = "".join(pieces[self._pieces_read :]), len(pieces)
        if out and is_string:
            text = unindent(text, self._indent)
            if out.quote[0] not in "rR":
                if pattern(_PATH_AHEAD).match("".join(pieces[:_PIECES_OF_A_ROOT])):
                    return self._text
                with suppress(LiteralError):
                    text = decode_escapes(text) if "\\" in text else text
        self._text += text
        return self._text


def _only_text(shape: Shape) -> tuple[str, ...] | None:
    """The path of the target's one place for free text, if it has just one, outside any list."""
    places = list(islice(_text_places(shape, ()), 2))
    return places[0] if len(places) == 1 else None


def _text_places(shape: Shape, path: tuple[str, ...]) -> Iterator[tuple[str, ...] | None]:
    shape = without_null(shape)
    if isinstance(shape, Model) and not shape.extra and len(path) < 3:
        for field in shape.fields:
            yield from _text_places(field.shape, (*path, field.key))
    elif any(map(takes_text, reachable(shape))):
        yield path if isinstance(shape, Scalar) else None


def _shown(data: Any, spliced: Any = None) -> Any:
    """Drops the parts that have no value yet. A list is cut there, so no index shifts."""
    if type(data) is dict:
        members = ((key, _shown(member, spliced)) for key, member in data.items())
        shown = {key: member for key, member in members if member is not _NOTHING}
        return shown if shown or not data else _NOTHING
    if type(data) is list:
        items = list(_until_nothing(_shown(item, spliced) for item in data))
        items = spliced(data, items) if spliced else items
        return items if items or not data else _NOTHING
    return _NOTHING if isinstance(data, Hole | ActionCall) else data


def _until_nothing(items: Iterator[Any]) -> Iterator[Any]:
    return iter(lambda: next(items, _NOTHING), _NOTHING)


def _way_to_marker(data: Any, long_lists: set[int]) -> list[Any] | None:
    """Returns `[None, *path]` for the `_GROWING` placeholder in `data`, or None if it is absent."""
    if isinstance(data, dict | list):
        last = range(len(data))[-1:] if id(data) in long_lists else range(len(data))
        for step in reversed(data if isinstance(data, dict) else last):
            if way := _way_to_marker(data[step], long_lists):
                return [None, step, *way[1:]]
    return [None] if type(data) is str and data == _GROWING else None


def _with_text(data: Any, way: list[Any] | None, text: str) -> Any:
    """Copies `data` with its placeholder replaced by `text`, or removed if `text` is empty."""
    if way is None or len(way) == 1:
        return data if way is None else text or _NOTHING
    changed = data.copy()
    changed[way[1]] = _with_text(data[way[1]], way[1:], text)
    if changed[way[1]] is _NOTHING:
        del changed[way[1]]
    return changed or _NOTHING
