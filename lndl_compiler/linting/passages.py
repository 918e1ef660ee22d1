"""A passage is a text inside a file, such as a string's value, with each character's offset."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..diagnostics import Code
from ..syntax.grammar import pattern

#: Replaces a template's placeholders. As a letter, it parses wherever a name or text does.
UNKNOWN = "ℵ"
# The escapes of Python, YAML, TOML and JSON that write a character other than the one after `\`.
_ESCAPE = re.compile(
    r"\\(?:u(?i:d[89ab])..\\u....|u.{4}|U.{8}|x..|N\{[^}]*\}|[0-7]{1,3}|[abefnrtv_NLP])", re.ASCII
)
_LETTERS = dict(zip("\a\b\x1b\f\n\r\t\v\xa0\x85\u2028\u2029", "abefnrtv_NLP", strict=True))
_ENDS_A_WORD = re.compile(r"""\\[nrt]|[\\"']""")
_ANY_LNDL = "$LNDL_FENCE|$LNDL_MENTION"


class Passage(NamedTuple):
    text: str
    #: The offset in the file of each character, and then of the passage's end.
    places: Sequence[int]
    #: Whether the text is a template, whose placeholders have been replaced by `UNKNOWN`.
    is_template: bool = False
    #: Codes not to report, since they would be false alarms in this kind of text.
    excused: frozenset[Code] = frozenset()

    def inner(self, passage: "Passage") -> "Passage":
        """Maps the offsets of `passage`, which was found in this one's text, to the file."""
        return passage._replace(places=list(map(self.places.__getitem__, passage.places)))

    def span(self, start: int, end: int) -> tuple[int, int]:
        first = self.places[start]
        return first, self.places[end - 1] + 1 if end > start else first

    def replaced(self, parts: re.Pattern[str], new: Callable[[str], str]) -> "Passage":
        """A copy with each match of `parts` replaced. New text gets the match's start offset."""
        if not parts.search(self.text):
            return self
        places: list[int] = []
        copied = 0
        for found in parts.finditer(self.text):
            places += self.places[copied : found.start()]
            places += [self.places[found.start()]] * len(new(found[0]))
            copied = found.end()
        text = parts.sub(lambda found: new(found[0]), self.text)
        return self._replace(text=text, places=[*places, *self.places[copied:]])


def whole(text: str) -> Passage:
    return Passage(text, range(len(text) + 1))


def has_example(text: str) -> bool:
    return bool(pattern("$LNDL_FENCE").search(text))


def holds_lndl(text: str) -> bool:
    return bool(pattern(_ANY_LNDL).search(text))


def lndl_in_source(source: str, wanted: str = _ANY_LNDL) -> re.Match[str] | None:
    r"""Searches a file's raw text for LNDL, which may be next to a quote or an escape like `\n`."""
    source = source.replace(r"\u003c", "<".rjust(6)).replace(r"\u003e", ">".ljust(6))
    return pattern(wanted).search(_ENDS_A_WORD.sub(lambda found: " " * len(found[0]), source))


def aligned(value: str, source: str, start: int, end: int) -> Passage:
    r"""Finds the offset of each character of `value`, a string parsed from `source[start:end]`.

    Each character is matched to its next occurrence, which skips quotes and indents. Other text in
    that range, such as a comment, could be matched by mistake, so the caller must leave it out.

    >>> aligned("a\nb", r'x = "a\nb"', 4, 10).places
    [5, 6, 8, 10]
    """
    places: list[int] = []
    position = start
    for line in value.splitlines(keepends=True):
        for index, char in enumerate(line):
            while position < end and not (width := _width(char, source, position)):
                position += 1
            if index == 0 and source.startswith(line, position, end):  # most lines have no escape
                places += range(position, position := position + len(line))
                break
            places.append(position)
            position += width if position < end else 0
    return Passage(value, [*places, end])


def _width(char: str, source: str, position: int) -> int:
    """How many characters of `source` encode `char` at `position`, or 0 if none do."""
    here = source[position]
    if here == char or (char, here) == (" ", "\n"):  # YAML may turn a line break into a space
        return 1
    escape = _ESCAPE.match(source, position) if here == "\\" else None
    if not escape or escape[0][1] == char:  # in `\\u00e9`, the second `\` starts no escape
        return 0
    is_number = len(escape[0]) > 2 or escape[0][1].isdigit()
    return len(escape[0]) if is_number or escape[0][1] == _LETTERS.get(char) else 0
