"""Finds the landmarks in a text, and measures tags and OUTs, well-formed or not.

Fence finding, repair and error reporting all have to step over bodies and strings. They do it
here, with the grammar's terminals. Nothing in this module builds a value.
"""

import re
from collections.abc import Iterator

from attrs import define

from .grammar import MAX_DEPTH, pattern

_LANDMARK = (
    "(?P<tag>$TAG_START|$CURLY_START)|(?P<out>$OUT_START)|(?P<fence>$FENCE)"
    "|(?P<closer>$CLOSING_TAG\\s*+>?|$CURLY_CLOSER)|(?P<comment>$COMMENT_OPEN)"
    "|(?P<reasoning>$REASONING_OPEN)|(?P<reasoning_end>$REASONING_CLOSE)|(?P<foreign>$FOREIGN_START)"
)


def next_landmark(skipped: str) -> str:
    unnamed = re.sub(r"\?P<\w+>", "?:", _LANDMARK)
    return f"(?:{skipped}$QUIET_TEXT|\\n|(?!{unnamed})[\\s\\S])*+(?:{_LANDMARK})"


#: What `Scanner.landmark` steps over. Outside a block, a line that starts with # is a heading.
IN_PROSE = next_landmark("$PLAIN_DECLARATION|")
IN_BLOCK = next_landmark("$PLAIN_DECLARATION|$LINE_COMMENT|")
EVERY_TAG = next_landmark("$LINE_COMMENT|")
ONLY_FENCES = "(?:[^`~]++|(?!$FENCE)[`~])*+(?P<fence>$FENCE)"


def reasoning_closer(name: str) -> str:
    return f"(?=</(?i:{name.lower()})\\b)$REASONING_CLOSE"


def has_open_string(text: str, start: int, end: int) -> bool:
    """Whether a string starts in the span and has not ended by the end of the text."""
    marks = pattern("$DELIMITED_STRING|$CURLY_STRING|$COMMENT|\\\\.|(?P<quote>$OPENING_QUOTE)")
    while (found := marks.search(text, start)) and found.start() < end:
        if found.lastgroup and not pattern("$QUOTED|$CURLY_QUOTED").match(text, found.end() - 1):
            return True
        start = found.end()
        if found[0][-1] in "\"'" and pattern("\\s*+\\Z").match(text, start):
            return True  # only what follows a quote shows that it ends the string
    return False


@define
class Tag:
    """A declaration's parts. With no closer, `body_end` is where the search for one stopped."""

    kind: str
    start: int
    name_end: int
    body_start: int
    body_end: int
    end: int
    #: A CDATA section or a string in the body never ends, so the reply may be cut inside it.
    left_open: bool = False

    @property
    def closed(self) -> bool:
        return self.end > self.body_end


@define
class Out:
    start: int
    body_start: int
    end: int
    closed: bool


class Scanner:
    """Linear on any text: no search for a closer is ever repeated over the same stretch."""

    __slots__ = ("_searched", "_strings_unsafe_until", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._searched: dict[str, tuple[int, int]] = {}
        self._strings_unsafe_until = 0

    def landmark(self, template: str, position: int) -> tuple[str, int, int]:
        """The kind and span of the next landmark; the kind is empty at the end of the text."""
        found = pattern(template).match(self.text, position)
        if found is None or found.lastgroup is None:
            return "", len(self.text), len(self.text)
        return found.lastgroup, found.start(found.lastgroup), found.end()

    def find(self, template: str, position: int) -> int:
        """Where `template` next matches, or the length of the text."""
        searched_from, found_at = self._searched.get(template, (0, -1))
        if not searched_from <= position <= found_at:
            found = pattern(template).search(self.text, position)
            found_at = found.start() if found else len(self.text)
            self._searched[template] = (position, found_at)
        return found_at

    def past(self, template: str, position: int) -> int | None:
        """Where the next match of `template` ends."""
        return self.end_of(template, self.find(template, position))

    def end_of(self, template: str, position: int) -> int | None:
        """Where `template` ends if it matches right at `position`."""
        found = pattern(template).match(self.text, position)
        return found.end() if found else None

    def tag(self, start: int, name_end: int) -> Tag:
        kind = self.text[start + 1 : name_end].lower()
        body_start = (
            self.end_of("$HEADER_BEFORE_CALL", name_end)
            or self.end_of("$LOOSE_HEADER", name_end)
            or name_end
        )
        position = body_start
        if opened := self.end_of("$CDATA_OPEN", position):
            closed = self.past("$CDATA_CLOSE", opened)
            if closed is None:
                stop = self.find("$FORGOTTEN_CLOSER", opened)
                return Tag(kind, start, name_end, body_start, stop, stop, left_open=True)
            position = closed
        if kind == "lvar":
            stop, left_open = self._value_end(position, self.text[start] == "{"), False
        else:
            stop, left_open = self._call_end(position)
        closer = pattern("$CLOSING_TAG\\s*+>|$CURLY_CLOSER").match(self.text, stop)
        end = closer.end() if closer and kind in closer[0].lower() else stop
        return Tag(kind, start, name_end, body_start, stop, end, left_open)

    def _value_end(self, position: int, curly: bool) -> int:
        stop = self.find("$LVAR_CLOSE|$FORGOTTEN_CLOSER", position)
        if curly or not self.end_of("$LVAR_CLOSE", stop):
            stop = min(stop, self.find("$LOOSE_VALUE_END", position))
        return stop

    def _call_end(self, position: int) -> tuple[int, bool]:
        if position >= self._strings_unsafe_until:
            stop = self.end_of("$CALL_TEXT", position) or position
            if self.end_of("$ANY_TAG", stop):
                if self.end_of("$TAG_START|$CURLY_START", stop):
                    self._strings_unsafe_until = stop
                return stop, False
            self._strings_unsafe_until = stop
            if stop == len(self.text):
                return stop, True
        # Quotes that don't pair up can't be trusted to hide a tag.
        return self.find("$ANY_TAG", position), True

    def is_mention(self, tag: Tag) -> bool:
        """Whether a tag in prose only seems closed, by a declaration in the block after it."""
        if self.end_of("$CDATA_OPEN|\\s*+$CALL_START", tag.body_start):
            return False
        boundary = self.find("$LNDL_FENCE|$REASONING_CLOSE", tag.body_start)
        return self.find("(?=$TAG_START)", boundary) < tag.body_end

    def out(self, start: int, body_start: int) -> Out:
        depth, position = 1, body_start
        while depth:
            position = self.end_of("$OUT_TEXT", position) or position
            brace = self.text[position : position + 1]
            if brace not in ("{", "}") or self.end_of("$CURLY_START", position):
                return Out(start, body_start, position, closed=False)
            depth += 1 if brace == "{" else -1
            position += 1
            if depth > MAX_DEPTH + 1:  # the parser refuses it here, so the rest needn't be measured
                return Out(start, body_start, self.find("$FENCE_LINE", position), closed=False)
        return Out(start, body_start, position, closed=True)

    def constructs(self) -> Iterator[Tag | Out | tuple[str, int, int]]:
        """Each tag and OUT of a block, and each stray closer or comment left open."""
        position = 0
        while True:
            kind, start, position = self.landmark(EVERY_TAG, position)
            if not kind:
                return
            if kind == "tag":
                tag = self.tag(start, position)
                if not tag.closed:
                    out = self.find("\\n$INDENT$OUT_START", tag.body_start)
                    tag.body_end = tag.end = min(tag.end, out)
                position = tag.end
                yield tag
            elif kind == "out":
                block = self.out(start, position)
                position = block.end
                yield block
            elif kind == "comment" and (end := self.past("$COMMENT_CLOSE", position)):
                position = end
            elif kind in ("closer", "comment"):
                yield kind, start, position
