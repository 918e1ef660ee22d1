"""Follows a reply through its fences, reasoning and constructs, as `syntax.fences` does whole.

What a fence line is, and where a tag or an OUT ends, are asked of the same code. This module only
decides when enough has arrived to ask.
"""

from collections.abc import Callable
from typing import Protocol

from ..syntax.fence_lines import FenceLines
from ..syntax.grammar import pattern
from ..syntax.scanner import Out, Scanner, Tag, has_open_string, next_landmark, reasoning_closer
from .open_value import GrowingValue
from .window import Waiting, Window

_ANY_LANDMARK = next_landmark("")
_LONGEST_WAIT = 1000
_SHORT_OUT = 2000


class Listener(Protocol):
    """`start` is an offset into the reply. What is `fenced` is sure to be read."""

    def opened(self, opener: str) -> Callable[[str], None] | None: ...
    def tag(self, text: str, start: int, indent: int, fenced: bool) -> None: ...
    def out(self, text: str, start: int, indent: int, fenced: bool) -> None: ...
    def reset(self) -> None: ...


class Follower:
    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.window = Window()
        self._floor = self._tags_from = self._outs_from = 0
        self._indent = 0
        self._fenced = False
        #: Text outside `lndl` fences is read only until the first of them.
        self._reading = True

    def run(self, starts_in_reasoning: bool) -> Waiting[None]:
        window = self.window
        yield from window.more()
        position = self._floor = int(window.text.startswith("\ufeff"))
        if starts_in_reasoning:
            position = self._floor = yield from window.until("$REASONING_CLOSE", position)
        while True:
            kind, start, position = yield from self._landmark(position)
            if kind == "fence":
                position = yield from self._fence(start, position)
            elif kind == "reasoning":
                position = self._floor = yield from self._reasoning(start)
            elif kind == "reasoning_end":
                self._start_again(position)
            else:
                position = yield from self._construct(kind, start, position)

    def _start_again(self, position: int) -> None:
        self.listener.reset()
        self._floor, self._reading = position, True

    def _landmark(self, position: int) -> Waiting[tuple[str, int, int]]:
        window = self.window
        window.forget_before(position)
        while True:
            found = window.match(_ANY_LANDMARK, position)
            kind = found.lastgroup if found else None
            start = found.start(kind) if found and kind else len(window.text)
            if self._reading:
                comments = pattern("$LINE_COMMENT")
                if remark := comments.search(window.text, position - window.base, start):
                    return "remark", window.base + remark.start(), window.base + remark.end()
            if found and kind:
                position = window.base + start
                if found.end() < len(window.text) or kind in ("out", "reasoning_end"):
                    return kind, position, window.base + found.end()
            else:
                position = window.resume_point(position)
            yield from window.more()

    def _reasoning(self, start: int) -> Waiting[int]:
        name = self.window.search("$REASONING_NAME", start)
        assert name
        return (yield from self.window.until(reasoning_closer(name[0]), start))

    def _fence_line(self, end: int) -> Waiting[FenceLines]:
        """Wait for the rest of a fence's line, and for what follows an `lndl` label."""
        window = self.window
        while window.end - end < _LONGEST_WAIT:
            if window.match("$LNDL_LABEL$LNDL_AHEAD[\\s\\S]", end):
                break
            ahead = (
                "[^\\n]*+\\n\\s*+\\S[\\s\\S]{6}" if window.match("$LNDL_LABEL", end) else ".*\\n"
            )
            if window.match(ahead, end):
                break
            yield from window.more()
        return FenceLines(Scanner(window.text), max(self._floor - window.base, 0))

    def _fence(self, start: int, end: int) -> Waiting[int]:
        lines = yield from self._fence_line(end)
        base = self.window.base
        marker = self.window.text[start - base : end - base]
        kind, content_start, self._indent = lines.opening(start - base, end - base)
        if kind == "lndl":
            end = yield from self._block(marker, base + content_start)
        elif kind == "other":
            end = yield from self._other_fence(marker, base + content_start)
        elif kind == "quoted":
            end = yield from self.window.until("$QUOTE_END", end)
        self._indent = 0
        return end

    def _block(self, marker: str, position: int) -> Waiting[int]:
        if self._reading:
            self.listener.reset()
        self._fenced = self._reading = True
        window, after_reasoning = self.window, False
        while True:
            kind, start, position = yield from self._landmark(position)
            if kind == "reasoning_end":
                # The block may turn out to be a draft, so its errors are no longer sure.
                after_reasoning, self._fenced = True, False
            elif kind != "fence":
                position = yield from self._construct(kind, start, position)
            else:
                lines = yield from self._fence_line(position)
                if window.match("$LNDL_LABEL", position):
                    if after_reasoning:
                        self._fenced = False
                        self._start_again(start)
                        return start
                elif lines.closes(marker, start - window.base, position - window.base):
                    self._fenced = self._reading = False
                    return position

    def _other_fence(self, marker: str, position: int) -> Waiting[int]:
        window, depth, was_reading = self.window, 1, self._reading
        # Nothing is reported from here, since the fence may yet turn out to quote a block.
        self._reading = False
        while depth:
            kind, start, position = yield from self._landmark(position)
            if kind == "fence":
                lines = yield from self._fence_line(position)
                if window.match("$LNDL_LABEL", position):
                    depth += lines.nests(marker, start - window.base)
                else:
                    depth -= lines.closes(marker, start - window.base, position - window.base)
            else:
                position = yield from self._construct(kind, start, position)
        self._reading = was_reading
        return position

    def _construct(self, kind: str, start: int, end: int) -> Waiting[int]:
        window = self.window
        if kind == "tag" and start >= self._tags_from:
            return (yield from self._tag(start, end))
        if kind == "out" and start >= self._outs_from:
            return (yield from self._out(start, end))
        if kind == "remark":
            ends = "(?=[\\r\\n])" if self._fenced else "(?=[\\r\\n]|$REASONING_CLOSE)"
            return (yield from window.until(ends, start))
        if kind == "comment":
            return (yield from window.until("$COMMENT_CLOSE", end))
        if kind == "foreign":
            return (yield from self._foreign(start, end))
        if kind == "closer" and self._fenced:
            self._report(start, end)
        return end

    def _report(self, start: int, end: int) -> None:
        if self._reading:
            text = self.window.text[start - self.window.base : end - self.window.base]
            tell = self.listener.out if text[0] == "O" else self.listener.tag
            tell(text, start, self._indent, self._fenced)

    def _tag(self, start: int, name_end: int) -> Waiting[int]:
        window = self.window
        while not (header := window.match("$HEADER_BEFORE_CALL|$LOOSE_HEADER", name_end)):
            if window.search("<[\\s\\S]{8}", name_end) or window.end - start > _LONGEST_WAIT:
                break
            yield from window.more()
        body_start = window.base + header.end() if header else name_end
        opener = window.text[start - window.base : body_start - window.base]
        # A tag in the middle of unfenced prose may be only a mention: it is reported if it closes.
        before = window.text[: start - window.base].rstrip(" \t")
        live = self._reading and (self._fenced or before[-1:] in "\n>\ufeff")
        release = self.listener.opened(opener) if live else None

        def measured(scanner: Scanner) -> Tag | None:
            tag = scanner.tag(start - window.base, name_end - window.base)
            if tag.left_open and (
                scanner.end_of("$CDATA_OPEN", tag.body_start)
                or has_open_string(scanner.text, tag.body_start, len(scanner.text))
            ):
                return None
            return tag if tag.closed or len(scanner.text) - tag.end > len("</lact >") else None

        if opener[1:5].lower() == "lvar":
            window.keep()
            yield from GrowingValue(window, self._indent, release).read(
                body_start, opener[0] == "{"
            )
            scanner = window.whole()
            tag = scanner.tag(start - window.base, name_end - window.base)
        else:
            tag = yield from window.measure(start, pattern("[>}]").search, measured)
            scanner = Scanner(window.text)
        end = window.base + tag.end
        if tag.closed and (self._fenced or not scanner.is_mention(tag)):
            self._report(start, end)
            return end
        if self._fenced:
            self._report(start, end)
        elif live:
            self.listener.reset()
        if tag.kind == "lvar" and not tag.closed:
            self._tags_from = end  # every tag before there would stop at the same place
        return name_end

    def _out(self, start: int, body_start: int) -> Waiting[int]:
        window, unmatched, length = self.window, 0, 0

        def may_end(chunk: str) -> bool:
            nonlocal unmatched, length
            unmatched += chunk.count("{") - chunk.count("}")
            length += len(chunk)
            if "}" in chunk and (unmatched <= 0 or length < _SHORT_OUT):
                return True
            return "`" in chunk or "~" in chunk or ">" in chunk

        def measured(scanner: Scanner) -> Out | None:
            out = scanner.out(start - window.base, body_start - window.base)
            ended = out.closed or len(scanner.text) - out.end > len("\n<lvar")
            if ended and not has_open_string(scanner.text, out.body_start, out.end):
                return out
            return None

        out = yield from window.measure(start, may_end, measured)
        end = window.base + out.end
        if out.closed or self._fenced:
            self._report(start, end)
            return end
        self._outs_from = end
        return body_start

    def _foreign(self, start: int, end: int) -> Waiting[int]:
        window = self.window

        def measured(scanner: Scanner) -> int | None:
            if whole := scanner.end_of("$FOREIGN_CALL", start - window.base):
                return window.base + whole
            # Until another call starts, what has come may still be the start of this one.
            ended = scanner.find("$FOREIGN_START", end - window.base) < len(scanner.text)
            return end if ended else None

        return (yield from window.measure(start, pattern(">").search, measured))
