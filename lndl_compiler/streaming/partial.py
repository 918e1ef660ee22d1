"""A stream's value so far, found by closing its open brackets and then compiling as usual.

Three things keep the total time linear. An unfinished string is bound once, as a placeholder that
is then swapped for its text so far. A long list's items are bound once, and not parsed again. Other
updates are delayed while they would exceed a fixed work budget for each character received.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from attrs import evolve

from ..assembly.actions import ActionCall
from ..assembly.answer import fill_out
from ..assembly.bind import Binder, Settings
from ..assembly.resolve import resolve, tagged
from ..assembly.routing import Router
from ..assembly.scope import Scope
from ..assembly.value_tree import BODY, GROUP, RUN, Value
from ..diagnostics import Path
from ..normalize import normalize
from ..parsed_reply import ParsedReply
from ..reply.layout import Block
from ..syntax.grammar import pattern
from ..syntax.literals import LiteralError, decode_escapes, unindent
from ..syntax.nodes import Declaration, Lvar, Program, RLvar, note_name
from ..targets.shapes import (
    Model,
    Scalar,
    Sequence,
    Shape,
    Union,
    reachable,
    takes_text,
    without_null,
)
from ..targets.target import Hole, Target
from .allowance import Allowance
from .open_out import SHORT_LIST, OpenOut

_GROWING = f"growing {os.urandom(8).hex()}"
_PARTIAL = Settings(validates=False, growing=_GROWING)
_NOTHING = Hole()
_NO_SCOPE = Scope(ParsedReply("", Program(), {}), {})
# A string that starts like "C:\temp is not shown until it ends, since \t may or may not be a tab.
_PATH_AHEAD = "$PATH_ROOT\\\\(?!\\\\)|\\\\\\\\"
_PIECES_OF_A_ROOT = 16
# The unit of work is the time that Lark takes to parse one character.
_WORK_PER_CHARACTER, _FREE_WORK = 8, 1 << 19
_WORK_PER_BINDING, _WORK_PER_TAG = 100, 8
_ITEMS_PER_WORK, _TEXT_PER_WORK = 64, 2048

#: By the `id` of a list's data: its settled items, and a function that may settle more of it.
_Lists = dict[int, tuple[list[Any], Callable[[list[Any]], None] | None]]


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
        self._value = self._empty()
        self._of_tags: Any = _NOTHING
        self._of_out: Any = _NOTHING
        #: The paths, in `_of_tags` and `_of_out`, of the placeholder for the text still arriving.
        self._tag_path: Path | None = None
        self._out_path: Path | None = None
        #: By key, the first items of each top-level list, whose tags are no longer in `_tags`.
        self._settled: dict[str | None, list[Any]] = {key: [] for key in _lists_of(self._shape)}
        self._keys: list[str] = []
        #: What the last binding of OUT cost, and how many settled items each update copies.
        self._work = self._copied = 0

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
        self._of_out, self._out_path = _NOTHING, None

    def finish(self, data: Any) -> None:
        self._value, self._is_whole = data, True

    def value(self, length: int, is_due: bool) -> Any:
        """Returns the value after `length` characters. `is_due` updates it even over budget."""
        if self._is_whole:
            return self._value
        out = self._out
        is_out_stale = self._version != (out.version if out else 0)
        is_growing = self._tag_path is not None or self._out_path is not None
        pieces = out.pieces if out and out.quote else self._pieces
        is_stale = self._are_tags_stale or is_out_stale
        if not (is_stale or (is_growing and self._pieces_read < len(pieces))):
            return self._value
        work = self._work if is_out_stale else len(self._text) // _TEXT_PER_WORK
        work += (_WORK_PER_BINDING + _WORK_PER_TAG * len(self._tags)) * self._are_tags_stale
        if not (self._allowance.take(work + self._copied // _ITEMS_PER_WORK, length) or is_due):
            return self._value
        if is_stale:
            with suppress(RecursionError):
                if self._are_tags_stale:
                    self._bind_tags()
                if is_out_stale:
                    self._bind_out(out)
            lists = [*self._settled.values(), *(each.settled for each in (out.open if out else ()))]
            self._copied = sum(map(len, lists))
        self._value = self._joined(out)
        return self._value

    def _joined(self, out: OpenOut | None) -> Any:
        of_tags, of_out = self._of_tags, self._of_out
        if self._out_path is not None:
            of_out = _with_text(of_out, self._out_path, self._grown(out))
        if self._tag_path is not None:
            of_tags = _with_text(of_tags, self._tag_path, self._grown(out))
        if of_tags is _NOTHING:
            return self._empty() if of_out is _NOTHING else of_out
        if type(of_tags) is type(of_out) is dict:
            # OUT only refers to tags, so their values override it, unless we guessed a tag's field.
            return of_tags | of_out if self._guessed else of_out | of_tags
        return of_tags

    def _empty(self) -> Any:
        return [] if isinstance(self._shape, Sequence) else {}

    def _with_a_place(self, node: Lvar | RLvar) -> Value | None:
        """Returns the tag's `Value` if its field is known or can be guessed before OUT, or None."""
        value = tagged(BODY, node.content, node)
        value = value if value.label else evolve(value, hint=value.hint or node.alias)
        if note_name(node) or Router(self._target).names_part(self._shape, value, ()):
            return None if note_name(node) else value
        is_alone = self.declared.keys() <= {node.alias} and value.hint == node.alias
        if self._only_text is None or not is_alone:
            return None
        self._guessed = node.alias
        return Value(BODY, node.content, node, key=self._only_text)

    def _bind_tags(self) -> None:
        self._are_tags_stale, self._of_tags, self._tag_path = False, _NOTHING, None
        if not (tags := [*self._tags, self._open] if self._open else self._tags):
            return
        binder = Binder(self._target, _NO_SCOPE, _PARTIAL)
        data = binder.fill(self._shape, [Value(GROUP, tags, tags[0].node)], ())
        if type(data) is dict and any(self._settled.values()):  # keys stay in their first order
            data = {key: data[key] for key in (*self._keys, *data) if key in data}
        self._keys = list(data) if type(data) is dict else []
        lists: _Lists = {}
        for key, settled in self._settled.items():
            items = data.get(key) if type(data) is dict else data
            if origin := binder.places.origins.get(id(items)):
                lists[id(items)] = settled, partial(self._settle_tags, settled, origin.behind)
        shown, self._tag_path = _shown(data, lists)
        self._of_tags = shown or _NOTHING

    def _settle_tags(self, settled: list[Any], behind: list[list[Value]], items: list[Any]) -> None:
        """Moves a long list's `items` to `settled`, and drops the tags that are `behind` them."""
        # Two closed tags stay, since a list's only tag may be read as the whole list.
        count = len(items) - 2 - bool(self._open)
        if count < 1 or len(settled) + len(items) <= SHORT_LIST:
            return
        nodes = [id(value.node) for values in behind[:count] for value in values]
        tags = {id(tag.node): tag for tag in self._tags}
        dropped = [tags.pop(node) for node in nodes if node in tags]
        # Don't settle an item from part of a tag, or one that `lines.0.qty` could add to later.
        if len(dropped) == len(nodes) and not any(s.isdigit() for t in dropped for s in t.label):
            self._tags = list(tags.values())
            settled += items[:count]

    def _bind_out(self, out: OpenOut | None) -> None:
        self._version = out.version if out else 0
        if out is None:
            return
        text, long_lists = out.closed(_GROWING)
        self._work = _WORK_PER_BINDING + len(text)
        block = normalize(text, Block(0, len(text), self._indent), self._target.class_names)
        scope = Scope(ParsedReply(text, Program([], [], block.parsed().outs[0]), self.declared), {})
        binder, tree = Binder(self._target, scope, _PARTIAL), resolve(scope).out
        assert tree
        data, origins = fill_out(binder, tree)[0], binder.places.origins
        lists: _Lists = {}
        if tree.form is RUN and not origins and type(data) in (dict, list):
            # The fast path records no origins, but its data is nested just as the text is.
            for bracket, _, indexes in long_lists:
                items: Any = [data] if type(data) is list else data
                for index in indexes:
                    items = (items if type(items) is list else list(items.values()))[index]
                lists[id(items)] = bracket.settled, bracket.settle
        brackets = {each.offset: each.bracket for each in long_lists}
        for key, origin in origins.items():
            if type(origin.container) is list and not origin.is_positional:
                if found := brackets.get(origin.node.start):
                    is_one_each = all(type(e) is tuple or len(e) == 1 for e in origin.behind)
                    lists[key] = found.settled, found.settle if is_one_each else None
        shown, path = _shown(data, lists)
        if shown:
            self._of_out = shown
        elif self._out_path is not None:  # after a syntax error, what was shown last stays
            self._of_out = _with_text(self._of_out, self._out_path, self._text)
        self._out_path, self._text, self._pieces_read = path, "", 0

    def _grown(self, out: OpenOut | None) -> str:
        """Adds the new pieces to the string or body that is still arriving, and returns it."""
        is_string = out and out.quote and self._out_path is not None
        pieces = out.pieces if out and is_string else self._pieces
        text, self._pieces_read = "".join(pieces[self._pieces_read :]), len(pieces)
        if out and is_string:
            text = unindent(text, self._indent)
            if out.quote[0] not in "rR":
                if pattern(_PATH_AHEAD).match("".join(pieces[:_PIECES_OF_A_ROOT])):
                    return self._text
                if "\\" in text:
                    with suppress(LiteralError):
                        text = decode_escapes(text)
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


def _lists_of(shape: Shape) -> Iterator[str | None]:
    """The keys of the fields whose items can be settled. None is `shape` itself."""
    fields = {field.key: field.shape for field in shape.fields} if type(shape) is Model else {}
    for key, inner in [(None, shape), *fields.items()]:
        if type(inner := without_null(inner)) is Sequence and inner.item and not inner.prefix:
            if type(without_null(inner.item)) is not Union:  # a tag may take an earlier one's class
                yield key


def _shown(data: Any, lists: _Lists) -> tuple[Any, Path | None]:
    """Returns `data` as users see it, and the path of `_GROWING` in that, if any.

    Parts that have no value yet are dropped. A list is cut there, so that no index shifts.
    """
    found = None
    if type(data) is dict:
        members = {}
        for key, member in data.items():
            member, path = _shown(member, lists)
            found = found if path is None else (key, *path)
            if member is not _NOTHING:
                members[key] = member
        return members if members or not data else _NOTHING, found
    if type(data) is list:
        settled, settle = lists.get(id(data), ([], None))
        items = list(settled)
        for item in data:
            item, path = _shown(item, lists)
            if item is _NOTHING:
                break
            found = found if path is None else (len(items), *path)
            items.append(item)
        if settle:
            settle(items[len(settled) :])
        return items if items or not data else _NOTHING, found
    if type(data) is Hole or type(data) is ActionCall:
        return _NOTHING, None
    return data, () if type(data) is str and data == _GROWING else None


def _with_text(data: Any, path: Path, text: str) -> Any:
    """Copies `data` with its placeholder replaced by `text`, or removed if `text` is empty."""
    if not path:
        return text or _NOTHING
    changed, step = data.copy(), path[0]
    changed[step] = _with_text(data[step], path[1:], text)
    if changed[step] is _NOTHING:
        del changed[step]
    return changed or _NOTHING
