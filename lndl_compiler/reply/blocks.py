"""Finds the parts of a reply that are read as LNDL, by walking its prose, reasoning and fences.

The walk is a generator, so that a stream can make it wait for more text. Over a whole text it
never yields. Subclasses override only `Walker.landmark` and the methods below it.
"""

from collections.abc import Generator
from typing import TypeVar

from ..diagnostics import Span
from ..syntax.grammar import pattern
from ..syntax.literals import unindent
from ..syntax.scanner import IN_BLOCK, IN_PROSE, Extent, Landmarks, Scanner, reasoning_closer
from .fences import FenceLines
from .layout import Block, Construct, ForeignMarkup, Layout

T = TypeVar("T")
#: A generator that is sent further chunks of the reply until it can return its result.
Waiting = Generator[None, str, T]

_STEPPED_OVER = frozenset({"plain", "tag", "out", "comment", "foreign"})


class Walker:
    def __init__(self, text: str) -> None:
        #: `scanner` holds the reply from offset `base` on. Other offsets are in the whole reply.
        self.scanner, self.base = Scanner(text), 0
        self.layout = Layout()
        #: The `lndl` block that the walk is in.
        self.block: Block | None = None
        self.in_other_fence = False
        #: `_floor` counts as the start of a line: it is after a BOM, or where reasoning ended.
        self._floor = self._kept_from = int(text.startswith("\ufeff"))
        self._outs_unsafe_until = 0
        self._may_be_cut = False

    def run(self) -> Layout:
        next(self.walk(), None)
        return self.layout

    def walk(self) -> Waiting[None]:
        position = self._kept_from
        while True:
            kind, start, position = yield from self.landmark(IN_PROSE, position)
            if not kind:
                self._keep(position)
                return
            if kind == "reasoning" and (yield from self.may_be_mention(start, position)):
                kind = "maybe_reasoning"
            if kind == "fence":
                position = yield from self._fence(start, position)
            elif kind == "reasoning":
                closer = yield from self.find(self._closer(start, position), position)
                if closer is None:
                    self.layout.left_open = Span(start, position)
                position = self._skip_reasoning(start, closer.end if closer else self._end())
            elif kind == "maybe_reasoning":
                end, closed, _ = yield from self.extent(kind, start, position)
                position = self._skip_reasoning(start, end) if closed else position
            elif kind == "reasoning_end":
                if not self._may_be_cut:
                    self.forget_all_before(position)
            elif kind in _STEPPED_OVER:
                position = yield from self._step_over(kind, start, position)

    def _fence(self, start: int, end: int) -> Waiting[int]:
        kind, content_start, indent = yield from self.opening(start, end)
        if kind == "lndl":
            self._keep(start)
            self.enter(block := Block(content_start, content_start, indent, start))
            end = self._kept_from = yield from self._block(block, Span(start, end))
            self.block = None
        elif kind == "other":
            self.in_other_fence = True
            end = yield from self._other_fence(Span(start, end), content_start, indent)
            self.in_other_fence = False
        elif kind == "quoted":
            after = yield from self.find("$QUOTE_END", end)
            end = self._skip(start, after.start if after else self._end())
        return end

    def _block(self, block: Block, fence: Span) -> Waiting[int]:
        marker, position, reasoning_end = self.written(*fence), block.start, None
        while True:
            kind, start, position = yield from self.landmark(IN_BLOCK, position)
            if not kind:
                block.end, self.layout.left_open = position, fence
                return position
            if kind == "fence":
                role = yield from self.inner_fence(marker, start, position)
                if role == "closes":
                    before = self.prefix(start)
                    block.end = max(block.start, start if before.strip() else start - len(before))
                    block.fence_end = position
                    return position
                if role and reasoning_end and not self._may_be_cut:
                    # The block was an abandoned attempt in reasoning, so discard it.
                    self.forget_all_before(reasoning_end)
                    return reasoning_end
            elif kind == "out":
                position, closed, _ = yield from self.extent(kind, start, position)
                self.layout.out_end = position if closed else 0
            elif kind == "reasoning_end":
                reasoning_end = position
            elif kind in _STEPPED_OVER:
                position = yield from self._step_over(kind, start, position)

    def _other_fence(self, fence: Span, position: int, indent: int) -> Waiting[int]:
        layout, marker = self.layout, self.written(*fence)
        self._keep(fence.start)
        kept, unfenced, foreign = len(layout.outside), len(layout.unfenced), len(layout.foreign)
        depth, quotes_lndl = 1, False
        while depth:
            kind, start, position = yield from self.landmark(IN_PROSE, position)
            if not kind:
                layout.left_open = fence
                break
            if kind == "fence":
                role = yield from self.inner_fence(marker, start, position)
                depth += (role == "nests") - (role == "closes")
                quotes_lndl |= role in ("lndl", "nests")
            elif kind in ("reasoning", "maybe_reasoning"):
                # In a non-LNDL fence, text is reasoning only if it closes before the next fence.
                closer = self._closer(start, position)
                found = yield from self.find(f"{closer}|(?=$FENCE_LINE)", position)
                if found and found.end > found.start:
                    position = self._skip(start, found.end, indent)
            elif kind in _STEPPED_OVER:
                position = yield from self._step_over(kind, start, position)
        if quotes_lndl:
            del layout.outside[kept:], layout.unfenced[unfenced:], layout.foreign[foreign:]
            self._kept_from, layout.out_end = position, 0
        else:
            self._keep(position, indent)
            layout.other_fences.append(Span(fence.start, position))
        return position

    def _step_over(self, kind: str, start: int, opener_end: int) -> Waiting[int]:
        """Records a tag, OUT, comment or non-LNDL call, and returns the offset to continue from.

        One that is never closed may be prose, so the walk continues just after its opener.
        """
        if kind == "out" and start < self._outs_unsafe_until:
            return opener_end
        end, closed, left_open = yield from self.extent(kind, start, opener_end)
        if kind == "foreign":
            quoted = self.in_other_fence or self.lines().is_quoted(start - self.base)
            self.layout.foreign.append(ForeignMarkup(start, end, quoted))
        elif kind == "out" and closed:
            self.layout.out_end = end
        elif kind == "out":
            self._outs_unsafe_until = end
        if self.block:
            self._may_be_cut |= left_open
        elif closed:
            self.layout.unfenced.append(Construct(kind, start, end))
        return end if closed else opener_end

    def enter(self, block: Block) -> None:
        self.block = block
        self.layout.blocks.append(block)

    def forget_all_before(self, position: int) -> None:
        """Treats all text before `position` as reasoning, as after a `</think>` with no opener."""
        self.layout = Layout(reasoning=[Span(0, position)])
        self._kept_from = self._floor = position

    def _keep(self, end: int, indent: int = 0) -> None:
        if end > self._kept_from:
            self.layout.outside.append(Block(self._kept_from, end, indent))
        self._kept_from = end

    def _skip(self, start: int, end: int, indent: int = 0) -> int:
        self._keep(start, indent)
        self._kept_from = self._floor = end
        return end

    def _skip_reasoning(self, start: int, end: int) -> int:
        self.layout.reasoning.append(Span(start, end))
        return self._skip(start, end)

    def written(self, start: int, end: int) -> str:
        return self.scanner.text[start - self.base : end - self.base]

    def _end(self) -> int:
        return self.base + len(self.scanner.text)

    def _closer(self, start: int, opener_end: int) -> str:
        return reasoning_closer(self.written(start, opener_end))

    def lines(self) -> FenceLines:
        return FenceLines(self.scanner, self._floor - self.base)

    def prefix(self, start: int) -> str:
        return self.lines().prefix(start - self.base)

    # A stream overrides these look-ups to wait for more text. With a whole text, none waits.

    def landmark(self, landmarks: Landmarks, position: int) -> Waiting[tuple[str, int, int]]:
        """The kind and span of the next fence, tag, OUT or marker. The kind is "" if none."""
        yield from ()
        return self.scanner.landmark(landmarks, position)

    def extent(self, kind: str, start: int, opener_end: int) -> Waiting[Extent]:
        yield from ()
        return self.scanner.extent(kind, start, opener_end, self.block is None)

    def find(self, template: str, position: int) -> Waiting[Span | None]:
        yield from ()
        start = self.scanner.find(template, position)
        end = self.scanner.end_of(template, start)
        return None if end is None else Span(start, end)

    def may_be_mention(self, start: int, end: int) -> Waiting[bool]:
        yield from ()
        return is_between_words(self.scanner.text, start - self.base, end - self.base)

    def opening(self, start: int, end: int) -> Waiting[tuple[str, int, int]]:
        yield from ()
        kind, content_start, indent = self.lines().opening(start - self.base, end - self.base)
        return kind, content_start + self.base, indent

    def inner_fence(self, marker: str, start: int, end: int) -> Waiting[str]:
        yield from ()
        return self.lines().inner(marker, start - self.base, end - self.base)


def is_between_words(text: str, start: int, end: int) -> bool:
    """Whether a marker is in a sentence, as in "it wraps its reasoning in a <think> tag"."""
    before = pattern("$WORD_BEFORE").search(text, max(start - 10, 0), start)
    return bool(before and pattern("$WORD_AFTER").match(text, end))


def find_blocks(reply: str) -> Layout:
    layout = Walker(reply).run()
    if layout.other_fences:
        _settle_fenced_foreign_calls(reply, layout)
    if layout.foreign and (result := pattern("$RESULT_OPEN").search(reply)):
        for markup in layout.foreign:
            markup.quoted |= markup.start > result.start()
    if not layout.blocks:
        layout.blocks, layout.outside, layout.unfenced = layout.outside, [], []
    return layout


def _settle_fenced_foreign_calls(reply: str, layout: Layout) -> None:
    """Drops non-LNDL calls in other fences if there is an `lndl` fence, except in ```tool_code."""
    markups, foreign = layout.foreign[::-1], []
    for start, end in layout.other_fences:
        while markups and markups[-1].start < end:
            markup = markups.pop()
            if markup.start < start or not layout.blocks:
                foreign.append(markup)
        if reply.startswith("tool_code", start + 3):
            if pattern("$TOOL_CODE_CALL").fullmatch(reply, start, end):
                foreign.append(ForeignMarkup(start, end, quoted=False))
    layout.foreign = foreign + markups[::-1]


def block_text(reply: str, block: Block) -> str:
    return unindent("\n" + reply[block.start : block.end], block.indent)[1:]


def readable_blocks(reply: str, layout: Layout) -> list[Block]:
    """The blocks with non-LNDL calls cut out, since a tag in their arguments is only text."""
    if not layout.foreign:
        return layout.blocks
    blocks = []
    markups = sorted(layout.foreign, key=lambda markup: -markup.start)
    for block in layout.blocks:
        start = block.start
        while markups and markups[-1].start < block.end:
            markup = markups.pop()
            if markup.start >= start:
                blocks.append(Block(start, markup.start, block.indent))
                start = min(markup.end, block.end)
                # Start one character early, or a `#` after the markup would be read as a comment.
                if pattern("$INDENT$COMMENT").match(reply, start, block.end):
                    start -= 1
        blocks.append(Block(start, block.end, block.indent))
    return blocks
