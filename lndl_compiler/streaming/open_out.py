"""Tracks an `OUT` that is still streaming, and closes its open brackets so that it can be parsed.

It checks nothing and builds nothing: it only finds where the last whole value ends. At the first
text that is not a token of the grammar, it stops.
"""

from functools import cache
from io import StringIO
from re import Pattern
from typing import NamedTuple

from attrs import Factory, define

from ..syntax.grammar import MAX_DEPTH, bare_scalars, pattern

_BETWEEN = "(?:[\\s,]++|$FULL_WIDTH_COMMA|$COMMENT(?=[\\r\\n]))*+"
_BRACKET = "(?P<open>[\\[{])|(?P<close>[\\]}])"
# A bare scalar is complete only once something follows it: `12` may become `125` or `12 kg`.
_BARE = f"(?P<bare>{bare_scalars()})(?=[^\\S\\n]*+[\\S\\n])"
_COLON = "\\s*+(?::|$EQUALS|$FULL_WIDTH_COLON)"
_HEADER = "(?P<header>$COLUMNS_OPEN(?:$QUOTED|[^\"':=\\[\\]{}])*+)"
_QUOTE = "(?P<quote>[rR]?+(?:\"{3}|'{3}|\"(?=\"?[^\"])|'(?='?[^'])))"
_AT_KEY = f"{_BETWEEN}(?:{_BRACKET}|(?:(?P<key>$KEY_TEXT)|{_HEADER}){_COLON}|{_BARE})"
_AT_VALUE = f"{_BETWEEN}(?:{_BRACKET}|{_QUOTE}|{_BARE})"
_MAY_END = frozenset("{}<`~")
_LONGEST_WORD = 4000
#: A list with more items than this is long: they are bound once, and then set aside.
SHORT_LIST = 4
_CLOSERS = {"{": "}", "[": "]"}


@cache
def _inside(quote: str) -> Pattern[str]:
    """Matches as much of a string as can be decoded by itself, then its closing quote if any."""
    mark = quote[0]
    lone_mark = f"|{mark}(?={mark}?[^{mark}])" if len(quote) == 3 else ""
    escape = "(?!$UNFINISHED_ESCAPE)\\\\[\\s\\S]"
    return pattern(f"((?:[^{mark}\\\\\\r]++|{escape}|\\r(?!\\Z){lone_mark})*+)({quote})?")


@define(eq=False)
class Bracket:
    """A list or an object in a streamed OUT, held as its opening bracket and finished members."""

    opener: str
    #: The text that comes before this bracket in the enclosing one: any comma, and any key.
    lead: str = ""
    #: Whether this list holds a table's rows. `is_in_row` is set for a row, and anything in one.
    is_table: bool = False
    is_in_row: bool = False
    #: Each member that has ended, with the comma and key before it.
    parts: "list[str | Bracket]" = Factory(list)
    #: The data of the items that were taken out of `parts`, so that they are parsed only once.
    settled: list[object] = Factory(list)
    #: This bracket is, or contains, a list long enough to have items moved to `settled`.
    is_long: bool = False

    def settle(self, items: list[object]) -> None:
        """Moves a long list's parts, except the last, to `settled`. `items` is their data."""
        # Keep the last part, so that the next item is not parsed as the list's only item.
        count = len(self.parts) - 1
        if len(items) > count and isinstance(first := self.parts[count], str):
            self.settled += items[:count]
            self.parts[: count + 1] = [_less_separator(first)]


class LongList(NamedTuple):
    bracket: Bracket
    #: Where it starts in the text of OUT, and the index of each member that leads to it.
    offset: int
    indexes: tuple[int, ...]


class EndedItem(NamedTuple):
    """An item of an outermost list."""

    #: The text from OUT's `{` to the list's `[`, like `a:{b:`. `level` counts the open braces.
    opening: str
    level: int
    number: int
    text: str


class OpenOut:
    def __init__(self) -> None:
        self.root = Bracket("{", "OUT")
        self.open = [self.root]
        #: The quote that opened the string which is being written, and its text so far.
        self.quote, self.pieces = "", list[str]()
        #: A counter that goes up whenever `closed()` would return a different text.
        self.version = 0
        self._lead = self._held = self._kind = ""
        self._is_lost = False
        #: Collects each finished item of an outermost list. None turns the collecting off.
        self.items: list[EndedItem] | None = None
        self._item: list[str] = []
        self._items_ended = 0

    def feed(self, chunk: str) -> bool:
        """Reads the next chunk, and returns whether the `OUT` may have ended."""
        if self._is_lost:
            return "}" in chunk or "`" in chunk or "~" in chunk or ">" in chunk
        text, position = self._held + chunk, 0
        while position < len(text) and 0 < len(self.open) <= MAX_DEPTH:
            if self.quote:
                found = _inside(self.quote.lstrip("rR")).match(text, position)
                assert found
                position = found.end()
                self._item += [found[0]] if self.items is not None else []
                self.pieces.append(found[1])
                if not found[2]:
                    break
                self._add(f"{self.quote}{''.join(self.pieces)}{found[2]}")
                self.quote, self._kind = "", "string"
            else:
                is_at_key = self._kind not in ("key", "header") and self.open[-1].opener == "{"
                found = pattern(_AT_KEY if is_at_key else _AT_VALUE).match(text, position)
                if not (found and (kind := found.lastgroup)):
                    break
                self._item += [found[0]] if self.items is not None else []
                self._take(
                    kind, text[position : found.start(kind)], text[found.start(kind) : found.end()]
                )
                position, self._kind = found.end(), kind
        held = self._held = text[position:]
        self._is_lost = len(held) > _LONGEST_WORD or not 0 < len(self.open) <= MAX_DEPTH
        return self._is_lost or not _MAY_END.isdisjoint(held)

    def _take(self, kind: str, gap: str, word: str) -> None:
        outer = self.open[-1]
        self._lead += gap
        if kind == "open":
            is_in_row = outer.is_table or outer.is_in_row
            self.open.append(Bracket(word, self._lead, self._kind == "header", is_in_row))
            self._lead = ""
            if self.items is not None and self._is_in_outermost_list():
                self._item, self._items_ended = [], 0
        elif kind == "close":
            self.open.pop()
            self._lead, version = outer.lead, self.version
            if self.open and (outer.is_long or outer.settled):
                self.open[-1].is_long, self._lead = True, ""
                self._add(outer)
            elif self.open:
                self._add("".join([outer.opener, *map(str, outer.parts), word]))
            if outer.parts and not outer.is_in_row:  # the text from `closed()` is unchanged
                self.version = version
        elif kind == "bare":
            self._add(word)
        elif kind == "quote":
            self.quote, self.pieces = word, []
            self.version += not (outer.is_table or outer.is_in_row)
        else:
            self._lead += word

    def _add(self, member: "str | Bracket") -> None:
        bracket = self.open[-1]
        bracket.parts.append(self._lead + member if isinstance(member, str) else member)
        self._lead = ""
        self.version += not bracket.is_in_row  # `closed()` omits a table's row until it is complete
        if self.items is not None and self._is_in_outermost_list():
            keys = (_less_separator(each.lead) + each.opener for each in self.open[1:])
            opening, text = "".join(keys)[:-1], _less_separator("".join(self._item))
            self.items.append(EndedItem(opening, len(self.open) - 1, self._items_ended, text))
            self._item, self._items_ended = [], self._items_ended + 1

    def _is_in_outermost_list(self) -> bool:
        return next((each for each in self.open if each.opener == "["), None) is self.open[-1]

    def closed(self, growing: str) -> tuple[str, list[LongList]]:
        """Returns the `OUT` so far with its brackets closed, and the long lists in it.

        `growing` replaces an unclosed string.
        """
        shown = [bracket for bracket in self.open if not bracket.is_in_row] or [self.root]
        has_string = self.quote and len(shown) == len(self.open) and not shown[-1].is_table
        while len(shown) > 1 and not (shown[-1].parts or has_string):
            shown.pop()
        text, lists = StringIO(), []

        def write(bracket: Bracket, indexes: tuple[int, ...], may_be_in_run: bool) -> None:
            text.write(bracket.lead + bracket.opener)
            has_many = bracket.opener == "[" and len(bracket.parts) > SHORT_LIST
            if has_many or bracket.settled:
                lists.append(LongList(bracket, text.tell() - 1, indexes))
                # A list inside a run has no node to find it by. A comment keeps it out of a run.
                text.write(" #\n" * may_be_in_run)
            unclosed = shown[len(indexes) + 1 :][:1] if bracket in shown else []
            for index, part in enumerate([*bracket.parts, *unclosed]):
                if isinstance(part, Bracket):
                    write(part, (*indexes, index), may_be_in_run or has_many)
                else:
                    text.write(str(part))
            if has_string and bracket is shown[-1]:
                text.write(f'{self._lead}"{growing}"')
            text.write(_CLOSERS[bracket.opener])

        write(self.root, (), False)
        return text.getvalue(), lists


def _less_separator(text: str) -> str:
    between = pattern(_BETWEEN).match(text)
    return text[between.end() if between else 0 :]
