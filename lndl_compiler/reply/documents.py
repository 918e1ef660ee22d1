"""Finds the `lndl` examples in a Markdown document. Each fence is treated as a separate reply."""

from collections.abc import Iterator
from typing import NamedTuple

from ..syntax.grammar import pattern
from ..syntax.scanner import EVERY_TAG, ONLY_FENCES, Extent, Landmarks
from .blocks import Waiting, Walker


class Example(NamedTuple):
    """A fenced example from a document, and its offset there. Both include the fence's indent."""

    reply: str
    offset: int


def find_examples(text: str, only_wrong: bool = False) -> Iterator[Example]:
    """Yields the examples not marked `wrong`, or with `only_wrong` those that are."""
    walker = _DocumentWalker(text)
    walker.only_wrong = only_wrong
    for block in walker.run().blocks:
        assert block.fence is not None
        example = text[block.fence : block.fence_end]
        yield Example(" " * block.indent + example, block.fence - block.indent)


class _DocumentWalker(Walker):
    """Walks Markdown. Unlike in a reply, reasoning doesn't hide a fence, and fences don't nest."""

    only_wrong = False
    _marker = ""
    _measured_until = 0

    def landmark(self, landmarks: Landmarks, position: int) -> Waiting[tuple[str, int, int]]:
        return super().landmark(EVERY_TAG if self.block else ONLY_FENCES, position)

    def opening(self, start: int, end: int) -> Waiting[tuple[str, int, int]]:
        self._marker, self._measured_until = self.written(start, end), 0
        kind, content_start, indent = yield from super().opening(start, end)
        if kind == "lndl" and bool(self.scanner.end_of("$WRONG_EXAMPLE", end)) != self.only_wrong:
            kind = "other"
        return kind, content_start, indent

    def inner_fence(self, marker: str, start: int, end: int) -> Waiting[str]:
        role = yield from super().inner_fence(marker, start, end)
        return role if role == "closes" else ""

    def extent(self, kind: str, start: int, opener_end: int) -> Waiting[Extent]:
        if kind in ("tag", "out") and start >= self._measured_until:
            end, closed, _ = yield from super().extent(kind, start, opener_end)
            self._measured_until = end
            if closed and _holds_whole_fences(self.written(start, end), self._marker):
                return end, True, False
        return opener_end, False, False


def _holds_whole_fences(construct: str, marker: str) -> bool:
    """Whether the fences in a tag or OUT pair up. If not, the tag or OUT overran its example."""
    fences = pattern("\\n$INDENT($FENCE)($LNDL_LABEL)?").findall(construct)
    labels = [label for fence, label in fences if fence.startswith(marker)]
    return len(labels) % 2 == 0 and not any(labels[1::2])
