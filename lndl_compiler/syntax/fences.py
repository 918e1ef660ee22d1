"""Finds the parts of a reply that are read as LNDL."""

import re

from attrs import Factory, define

from ..diagnostics import Span
from .fence_lines import FenceLines
from .grammar import pattern
from .scanner import IN_BLOCK, IN_PROSE, Scanner, reasoning_closer

_ONLY_FENCES = "(?:\\s++|[`~]++)*+\\Z"


@define
class Block:
    """A stretch of the reply to parse, and the indent that comes off its lines."""

    start: int
    end: int
    indent: int = 0
    #: Where the opening `lndl` fence is; None for text read because the reply has no such fence.
    fence: int | None = None
    closed: bool = True


@define
class ForeignMarkup:
    start: int
    end: int
    #: In a fence, a blockquote or inline code, so more likely an example than a call.
    quoted: bool


@define
class Layout:
    blocks: list[Block] = Factory(list)
    foreign: list[ForeignMarkup] = Factory(list)
    #: The fence or reasoning tag that the reply ends inside.
    left_open: Span | None = None
    #: Nothing but white space and fence marks follows the last closed OUT.
    ends_on_out: bool = False
    #: The last OUT that starts a line after the last `lndl` block, where it is not read.
    stray_out: Span | None = None
    #: An `lndl` fence was passed over as quoted text or as reasoning.
    passed_over: bool = False


def find_blocks(reply: str) -> Layout:
    return _Finder(reply).run()


def unindent(text: str, indent: int) -> str:
    """Read CRLF as LF, and take a fence's indent off every line but the first."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return re.sub(rf"\n[ \t]{{1,{indent}}}", "\n", text) if indent else text


def block_text(reply: str, block: Block) -> str:
    return unindent("\n" + reply[block.start : block.end], block.indent)[1:]


class _Finder:
    def __init__(self, reply: str) -> None:
        self.reply = reply
        self.scanner = Scanner(reply)
        self.lines = FenceLines(self.scanner)
        self.layout = Layout()
        # What is read if no lndl fence turns up, and the foreign calls in its other fences.
        self.unfenced: list[Block] = []
        self.fenced_foreign: list[ForeignMarkup] = []
        self.kept_from = self.lines.floor = int(reply.startswith("\ufeff"))
        self.out_end = self.outs_unsafe_until = 0
        self.may_be_cut = False

    def run(self) -> Layout:
        layout, position = self.layout, self.kept_from
        while position < len(self.reply):
            kind, start, position = self.scanner.landmark(IN_PROSE, position)
            if kind == "fence":
                position = self._fence(start, position)
            elif kind == "reasoning":
                end = self._reasoning_end(start, position)
                if end is None:
                    layout.left_open = Span(start, position)
                position = self._skip(start, end or len(self.reply))
            elif kind == "reasoning_end":
                if not self.may_be_cut:
                    self._forget_all_before(position)
            elif kind:
                position = self._step_over(kind, start, position, layout.foreign)
                if kind == "out" and layout.blocks and not self.lines.prefix(start).strip():
                    layout.stray_out = Span(start, position)
        if not layout.blocks:
            layout.stray_out = None
            self._keep(len(self.reply))
            layout.blocks = self.unfenced
            layout.foreign += self.fenced_foreign
        if layout.left_open and self.out_end:
            layout.ends_on_out = bool(self.scanner.end_of(_ONLY_FENCES, self.out_end))
        return layout

    def _keep(self, end: int, indent: int = 0) -> None:
        if end > self.kept_from:
            self.unfenced.append(Block(self.kept_from, end, indent))
        self.kept_from = end

    def _skip(self, start: int, end: int, indent: int = 0) -> int:
        self._keep(start, indent)
        self.layout.passed_over |= self.scanner.find("$LNDL_FENCE", start) < end
        self.kept_from = self.lines.floor = end
        return end

    def _forget_all_before(self, position: int) -> None:
        """A reasoning closer with no opener: the model began its reply inside the section."""
        self.layout.passed_over |= bool(self.layout.blocks)
        for found in (self.layout.blocks, self.layout.foreign, self.unfenced, self.fenced_foreign):
            found.clear()
        self.kept_from = self.lines.floor = position
        self.out_end = 0

    def _reasoning_end(self, start: int, opener_end: int) -> int | None:
        name = pattern("$REASONING_NAME").findall(self.reply, start, opener_end)[0]
        return self.scanner.past(reasoning_closer(name), opener_end)

    def _step_over(self, kind: str, start: int, end: int, foreign: list[ForeignMarkup]) -> int:
        """Outside a block, what is not closed may be prose about LNDL, and hides nothing."""
        scanner = self.scanner
        if kind == "tag":
            tag = scanner.tag(start, end)
            return tag.end if tag.closed and not scanner.is_mention(tag) else end
        if kind == "out" and start >= self.outs_unsafe_until:
            out = scanner.out(start, end)
            if out.closed:
                self.out_end = out.end
                return out.end
            self.outs_unsafe_until = out.end
        elif kind == "comment":
            return scanner.past("$COMMENT_CLOSE", end) or end
        elif kind == "foreign":
            end = scanner.end_of("$FOREIGN_CALL", start) or end
            foreign.append(ForeignMarkup(start, end, self._is_quoted(start)))
        return end

    def _is_quoted(self, start: int) -> bool:
        prefix = self.lines.prefix(start)
        return bool(
            prefix.count("`") % 2
            or prefix.endswith(('"', "'", "“"))
            or pattern("$QUOTE_MARKER|$LINE_COMMENT").match(prefix)
        )

    def _fence(self, start: int, end: int) -> int:
        kind, content_start, indent = self.lines.opening(start, end)
        if kind == "lndl":
            return self._block(start, end, content_start, indent)
        if kind == "other":
            return self._other_fence(start, end, content_start, indent)
        if kind == "quoted":
            return self._skip(start, self.scanner.end_of("$QUOTED_LINES", end) or end)
        return end

    def _block(self, fence: int, fence_end: int, position: int, indent: int) -> int:
        scanner, layout, marker = self.scanner, self.layout, self.reply[fence:fence_end]
        block = Block(position, len(self.reply), indent, fence)
        layout.blocks.append(block)
        layout.stray_out = None
        reasoning_end = None
        while True:
            kind, start, position = scanner.landmark(IN_BLOCK, position)
            if kind == "out":
                out = scanner.out(start, position)
                position = out.end
                self.out_end = out.end if out.closed else 0
            elif kind == "fence":
                reopens = scanner.end_of("$LNDL_LABEL", position)
                if not reopens and self.lines.closes(marker, start, position):
                    before = self.lines.prefix(start)
                    block.end = max(block.start, start if before.strip() else start - len(before))
                    return position
                if reopens and reasoning_end and not self.may_be_cut:
                    # The block was a draft, abandoned where the reasoning ended.
                    self._forget_all_before(reasoning_end)
                    return reasoning_end
            elif kind == "tag":
                tag = scanner.tag(start, position)
                self.may_be_cut |= tag.left_open
                position = tag.end if tag.closed else position
            elif kind == "reasoning_end":
                reasoning_end = position
            elif kind:
                position = self._step_over(kind, start, position, layout.foreign)
            else:
                block.closed = False
                layout.left_open = Span(fence, fence_end)
                return position

    def _other_fence(self, fence: int, fence_end: int, position: int, indent: int) -> int:
        scanner, marker = self.scanner, self.reply[fence:fence_end]
        self._keep(fence)
        kept = len(self.unfenced)
        foreign: list[ForeignMarkup] = []
        depth, quotes_lndl = 1, False
        while depth:
            kind, start, position = scanner.landmark(IN_PROSE, position)
            if not kind:
                self.layout.left_open = Span(fence, fence_end)
                break
            if kind == "fence":
                if scanner.end_of("$LNDL_LABEL", position):
                    quotes_lndl = True
                    depth += self.lines.nests(marker, start)
                elif self.lines.closes(marker, start, position):
                    depth -= 1
            elif kind == "reasoning":
                end = self._reasoning_end(start, position)
                if end and end < scanner.find("$FENCE_LINE", position):
                    position = self._skip(start, end, indent)
            else:
                position = self._step_over(kind, start, position, foreign)
        if quotes_lndl:
            del self.unfenced[kept:]
            self.kept_from, self.out_end, self.layout.passed_over = position, 0, True
        else:
            self._keep(position, indent)
            self.fenced_foreign += [ForeignMarkup(f.start, f.end, True) for f in foreign]
        return position
