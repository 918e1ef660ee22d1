"""Finds the `lndl` examples in a Markdown document, where each fence stands alone."""

from collections.abc import Iterator
from typing import NamedTuple

from .fence_lines import FenceLines
from .grammar import pattern
from .scanner import EVERY_TAG, ONLY_FENCES, Scanner


class Example(NamedTuple):
    """A reply, and the offset in the document at which it would start."""

    reply: str
    offset: int


def find_examples(text: str) -> Iterator[Example]:
    """A document's prose only talks about LNDL, so nothing in it hides a fence."""
    scanner = Scanner(text)
    lines = FenceLines(scanner, int(text.startswith("\ufeff")))
    position = 0
    while True:
        found, start, position = scanner.landmark(ONLY_FENCES, position)
        if not found:
            return
        marker, wrong = text[start:position], scanner.end_of("$WRONG_EXAMPLE", position)
        kind, position, indent = lines.opening(start, position)
        if kind == "lndl" and not wrong:
            position = _end(lines, marker, position, EVERY_TAG)
            yield Example(" " * indent + text[start:position], start - indent)
        elif kind in ("lndl", "other"):
            position = _end(lines, marker, position, ONLY_FENCES)


def _end(lines: FenceLines, marker: str, position: int, landmarks: str) -> int:
    scanner, measured_until = lines.scanner, 0
    while True:
        kind, start, position = scanner.landmark(landmarks, position)
        if not kind or (kind == "fence" and lines.closes(marker, start, position)):
            return position
        if kind in ("tag", "out") and start >= measured_until:
            construct = (scanner.tag if kind == "tag" else scanner.out)(start, position)
            measured_until = construct.end
            if construct.closed and _holds_whole_fences(
                scanner.text[start : construct.end], marker
            ):
                position = construct.end


def _holds_whole_fences(construct: str, marker: str) -> bool:
    """Whether its fence lines are code that it holds, and not the way out of a broken example."""
    fences = pattern("\\n$INDENT($FENCE)($LNDL_LABEL)?").findall(construct)
    labels = [label for fence, label in fences if fence.startswith(marker)]
    return len(labels) % 2 == 0 and not any(labels[1::2])
