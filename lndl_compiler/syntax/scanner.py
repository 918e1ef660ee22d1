"""Finds landmarks (tags, OUTs, fences, comments, markers like `<think>`) and where each ends.

Fence finding, repair and error reporting all have to step over bodies and strings. They do it
here, with the grammar's terminals. Nothing in this module builds a value.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from attrs import define

from .grammar import MAX_DEPTH, pattern

_LNDL_MARKS = (
    "(?P<tag>$TAG_START|$CURLY_START)|(?P<out>$OUT_START)|(?P<fence>$FENCE)"
    "|(?P<closer>$CLOSING_TAG\\s*+>?|$CURLY_CLOSER)|(?P<comment>$COMMENT_OPEN)"
)
_MODELS_MARKERS = (
    "(?=$MARKER_START)(?:(?P<reasoning>$REASONING_OPEN)|(?P<reasoning_end>$REASONING_CLOSE)"
    "|(?P<maybe_reasoning>$MAYBE_REASONING)|(?P<foreign>$FOREIGN_START))"
)

#: A tag's, OUT's or comment's (end offset, is closed, has an unterminated string or CDATA).
Extent = tuple[int, bool, bool]


class Landmarks(NamedTuple):
    """Regex templates that skip to the next landmark: a tag, OUT, fence, comment or marker.

    The patterns for markers such as `<think>` are slow to compile. So `usual` only stops where
    one could start, and `with_markers` is used from there.
    """

    usual: str
    with_markers: str = ""


def _up_to(marks: str, skipped: str, tags: str = "") -> str:
    unnamed = re.sub(r"\?P<\w+>", "?:", marks)
    return f"(?:{skipped}$QUIET_TEXT|\\n|(?!{unnamed})[\\s\\S])*+(?:{tags}{marks})"


def landmarks(skipped: str = "", tags: str = "") -> Landmarks:
    """Builds the scan regexes. `skipped` adds text to skip, `tags` to stop at. Both end in `|`."""
    return Landmarks(
        _up_to(f"{_LNDL_MARKS}|(?P<marker>$MARKER_START)", skipped, tags),
        _up_to(f"{_LNDL_MARKS}|{_MODELS_MARKERS}", skipped, tags),
    )


#: Outside a block, `#` starts a heading, not a comment. `plain` matches a row of simple tags.
IN_PROSE = landmarks(tags="(?P<plain>(?:$PLAIN_DECLARATION\\s*+)++)|")
IN_BLOCK = landmarks(skipped="$PLAIN_DECLARATION|$LINE_COMMENT|")
EVERY_TAG = Landmarks(_up_to(_LNDL_MARKS, "$LINE_COMMENT|"))
ONLY_FENCES = Landmarks("(?:[^`~]++|(?!$FENCE)[`~])*+(?P<fence>$FENCE)")


def reasoning_closer(opener: str) -> str:
    """Returns the template for the closer of `opener`, such as `</think>` for `<think>`."""
    if pattern("$TOKEN_OPEN").fullmatch(opener):
        return "$TOKEN_END"
    name = pattern("$REASONING_NAME").findall(opener)[0].casefold()
    return f"(?=$MARKER_START/$NAME_PREFIX?(?i:{name})(?![a-z]))$REASONING_CLOSE"


def has_open_string(text: str, start: int, end: int) -> bool:
    """Whether a string starts in the span and has not ended by the end of the text."""
    marks = pattern("$DELIMITED_STRING|$CURLY_STRING|$COMMENT|\\\\.|(?P<quote>$OPENING_QUOTE)")
    may_be_mark = pattern("$OPENING_QUOTE|[#/\\\\]")
    while first := may_be_mark.search(text, start, end):
        if (found := marks.match(text, first.start())) is None:
            start = first.end()
            continue
        if found.lastgroup and not pattern("$QUOTED|$CURLY_QUOTED").match(text, found.end() - 1):
            return True
        start = found.end()
        if found[0][-1] in "\"'" and pattern("\\s*+\\Z").match(text, start):
            return True  # a quote at the very end may not close the string: more text must show it
    return False


@define
class Tag:
    """The offsets of a declaration's parts. If unclosed, `body_end` is where the search stopped."""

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
    """Searches one text. It remembers each search for a closer, so the total time stays linear."""

    __slots__ = ("_searched", "strings_unsafe_until", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._searched: dict[str, tuple[int, int]] = {}
        #: Before this offset quotes may be unpaired, so a call ends at any tag, even a quoted one.
        self.strings_unsafe_until = 0

    def landmark(self, templates: Landmarks, position: int) -> tuple[str, int, int]:
        """The kind and span of the next tag, OUT, fence or other mark. With none, kind is empty."""
        found = pattern(templates.usual).match(self.text, position)
        if found and found.lastgroup == "marker":
            found = pattern(templates.with_markers).match(self.text, found.start("marker"))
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
        """Returns the end of the next match of the regex `template`, or None if there is none."""
        return self.end_of(template, self.find(template, position))

    def end_of(self, template: str, position: int) -> int | None:
        """Where `template` ends if it matches right at `position`."""
        found = pattern(template).match(self.text, position)
        return found.end() if found else None

    def extent(self, kind: str, start: int, opener_end: int, in_prose: bool) -> Extent:
        """Finds the end of the tag, OUT, comment or other `kind` of section opened at `start`."""
        if kind == "out":
            out = self.out(start, opener_end)
            return out.end, out.closed, False
        if kind == "tag":
            return self.tag_extent(self.tag(start, opener_end), in_prose)
        end: int | None = opener_end
        if kind == "foreign":
            end = self.end_of("$FOREIGN_CALL", start)
        elif kind == "comment":
            end = self.past("$COMMENT_CLOSE", opener_end)
        elif kind == "maybe_reasoning":
            end = self.past(reasoning_closer(self.text[start:opener_end]), opener_end)
        return end or opener_end, end is not None, False

    def tag_extent(self, tag: Tag, in_prose: bool) -> Extent:
        return tag.end, tag.closed and not (in_prose and self._is_mention(tag)), tag.left_open

    def body_start(self, name_end: int) -> int:
        return self.end_of("$HEADER_BEFORE_CALL|$LOOSE_HEADER", name_end) or name_end

    def tag(self, start: int, name_end: int) -> Tag:
        kind = self.text[start + 1 : name_end].lower()
        position = body_start = self.body_start(name_end)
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
        if position >= self.strings_unsafe_until:
            stop = self.end_of("$CALL_TEXT", position) or position
            if self.end_of("$ANY_TAG", stop):
                if self.end_of("$TAG_START|$CURLY_START", stop):
                    self.strings_unsafe_until = stop
                return stop, False
            self.strings_unsafe_until = stop
            if stop == len(self.text):
                return stop, True
        # The quotes don't pair up, so end the call at the next tag, even one that seems quoted.
        return self.find("$ANY_TAG", position), True

    def _is_mention(self, tag: Tag) -> bool:
        """Whether the tag is only mentioned in prose, and the closer found is a later tag's."""
        if self.end_of("$CDATA_OPEN|\\s*+$CALL_START", tag.body_start):
            return False
        if self.find("$TAG_START", tag.body_start) >= tag.body_end:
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
