"""Runs the block finder on a growing reply, pausing each look-up until enough text has come.

Some look-ups could wait for ever: `<!--` hides the next block only if a `-->` follows. There the
follower guesses from the text so far, and records the guess so that it can be checked later.
"""

from collections.abc import Callable
from string import ascii_uppercase
from typing import NamedTuple, Protocol

from ..diagnostics import Span
from ..reply.blocks import Waiting, Walker
from ..reply.fences import LONGEST_PREFIX
from ..reply.layout import Block
from ..syntax.grammar import pattern
from ..syntax.scanner import Extent, Landmarks, Scanner, landmarks
from . import endings
from .allowance import Allowance
from .open_out import OpenOut
from .open_value import OpenValue

# Unlike the scanner's patterns for a whole reply, these stop at every tag, as each gives an event.
_IN_PROSE, _IN_BLOCK = landmarks(), landmarks(skipped="$LINE_COMMENT|")
# The longest closer or marker that a search can wait for, not counting trailing white space.
_LONGEST_MARK = 100
# Past this length, stop waiting for the end of a fence's line or of a tag's header.
_LONGEST_WAIT = 1000


class Listener(Protocol):
    """Receives each tag and OUT. `sure` means that it is surely LNDL, not prose or reasoning."""

    has_draft: bool

    def tag_opened(self, opener: str) -> Callable[[str], None] | None: ...
    def out_opened(self, out: OpenOut | None, indent: int) -> None: ...
    def tag(self, text: str, start: int, indent: int, sure: bool) -> None: ...
    def out(self, text: str, start: int, indent: int, sure: bool) -> None: ...
    def reset(self) -> None: ...


class _Guess(NamedTuple):
    kind: str
    start: int
    opener_end: int
    in_prose: bool
    #: The offset where the tag or OUT is guessed to end, or None if it is guessed never to close.
    end: int | None


class Follower(Walker):
    """Finds blocks as chunks arrive. Sets older text aside, so appending a chunk is cheap."""

    def __init__(self, text: str, listener: Listener, rereading: Allowance) -> None:
        super().__init__(text)
        self.guesses: list[_Guess] = []
        self._listener, self._rereading = listener, rereading
        self._forgotten: list[str] = []
        self._strings_unsafe_until = self._broken_until = 0
        self._may_be_reasoning = False

    def follow(self, starts_in_reasoning: bool) -> Waiting[None]:
        if starts_in_reasoning and (closer := (yield from self.find("$REASONING_CLOSE", 0))):
            self.forget_all_before(closer.end)
        yield from self.walk()

    def guessed_wrong(self, reply: str) -> bool:
        scanner = Scanner(reply)
        for kind, start, opener_end, in_prose, guess in self.guesses:
            end, closed, _ = scanner.extent(kind, start, opener_end, in_prose)
            if (end if closed else None) != guess:
                return True
        return False

    def enter(self, block: Block) -> None:
        if not self.layout.blocks:  # once there is a fence, the text before it is not read as LNDL
            self._listener.reset()
        self._may_be_reasoning = False
        super().enter(block)

    def forget_all_before(self, position: int) -> None:
        self._listener.reset()
        super().forget_all_before(position)

    def _add(self, chunk: str, needed_from: int) -> None:
        """Appends a chunk. Text well before `needed_from` is moved out of the scanner."""
        text, cut = self.scanner.text, needed_from - self.base - LONGEST_PREFIX - 1
        if cut > LONGEST_PREFIX:
            self._forgotten.append(text[:cut])
            text, self.base = text[cut:], self.base + cut
        self.scanner = Scanner(text + chunk)

    def _recall(self, position: int) -> None:
        """Restores text that `_add` set aside, so that scanning can go back to `position`."""
        pieces = [self.scanner.text]
        while self._forgotten and position - self.base <= LONGEST_PREFIX:
            pieces.append(self._forgotten.pop())
            self.base -= len(pieces[-1])
        if len(pieces) > 1:
            self.scanner = Scanner("".join(reversed(pieces)))

    def _wait_until(self, is_ready: Callable[[], object], start: int) -> Waiting[None]:
        while not is_ready() and self.base + len(self.scanner.text) - start < _LONGEST_WAIT:
            self._add((yield), start)

    def landmark(self, landmarks: Landmarks, position: int) -> Waiting[tuple[str, int, int]]:
        if self.base and position - self.base <= LONGEST_PREFIX:
            self._recall(position)
        landmarks = _IN_BLOCK if self.block else _IN_PROSE
        while True:
            text, base = self.scanner.text, self.base
            kind, start, end = self.scanner.landmark(landmarks, position - base)
            is_whole = end < len(text) or end - start > _LONGEST_WAIT
            if kind and (is_whole or kind in ("out", "reasoning_end")):
                break
            if not kind:
                last = len(text.rstrip())
                line = text.rfind("\n", 0, last) + 1
                if self.block and line >= position - base:
                    if pattern("$LINE_COMMENT").match(text, line):
                        line_end = yield from self.find("[\\r\\n]", base + line)
                        position = line_end.start if line_end else position
                        continue
                start = max(position - base, line, last - _LONGEST_MARK)
            position = base + start
            self._add((yield), position)
        if self.block and kind == "closer":
            self._report(base + start, base + end)
        self._may_be_reasoning |= "reasoning" in kind
        return kind, base + start, base + end

    def find(self, template: str, position: int) -> Waiting[Span | None]:
        while True:
            scanner, base = self.scanner, self.base
            start = scanner.find(template, position - base)
            if start < len(scanner.text):
                return Span(base + start, base + (scanner.end_of(template, start) or start))
            position = max(position, base + len(scanner.text.rstrip()) - _LONGEST_MARK)
            self._add((yield), position)

    def may_be_mention(self, start: int, end: int) -> Waiting[bool]:
        yield from self._wait_until(lambda: self._matches(endings.AFTER_MARKER, end), start)
        return (yield from super().may_be_mention(start, end))

    def opening(self, start: int, end: int) -> Waiting[tuple[str, int, int]]:
        def is_ready() -> bool:
            return endings.opening_is_settled(self.lines(), start - self.base, end - self.base)

        yield from self._wait_until(is_ready, start)
        return (yield from super().opening(start, end))

    def inner_fence(self, marker: str, start: int, end: int) -> Waiting[str]:
        yield from self._wait_until(lambda: self._matches(endings.AFTER_INNER_FENCE, end), start)
        return (yield from super().inner_fence(marker, start, end))

    def _matches(self, template: str, position: int) -> bool:
        return self.scanner.end_of(template, position - self.base) is not None

    def extent(self, kind: str, start: int, opener_end: int) -> Waiting[Extent]:
        if kind == "tag":
            yield from self._wait_until(lambda: self._matches(endings.HEADER, opener_end), start)
        is_read = kind in ("tag", "out") and self._is_read(start)
        ends = endings.marks_that_end(kind, self.written(start, opener_end))
        body, is_shown = None, False
        ending = self._measure(kind, start, opener_end)
        if not ending.is_settled:
            body, is_shown = self._open(kind, start, opener_end, is_read)
        while not ending.is_settled:
            is_in_block = self.block is not None and not self._may_be_reasoning
            missed = endings.worth_a_guess(kind, ending.closed, is_in_block)
            end = self.base + ending.end if ending.closed else None
            if self._has(missed, end or opener_end):
                self.guesses.append(_Guess(kind, start, opener_end, self.block is None, end))
                break
            yield from self._gather(start, f"{ends}|{missed}", body)
            ending = self._measure(kind, start, opener_end)
        # If the scanner ignored quotes to find this call's end, a valid call may look broken.
        is_unsure = start < self._strings_unsafe_until
        self._strings_unsafe_until = self.base + self.scanner.strings_unsafe_until
        if is_read and ending.closed:
            self._report(start, self.base + ending.end)
        elif is_read and self.block:
            # Skip tags nested in a broken tag, since the outer tag's report covers them.
            if start >= self._broken_until and not is_unsure:
                self._broken_until = self.base + ending.end
                self._report(start, self._broken_until)
        elif is_shown and kind == "out":
            self._listener.out_opened(None, 0)
        elif is_shown:
            self._listener.reset()
        end = ending.end
        if kind == "out" and not (ending.closed or ending.is_settled):
            # The last word so far may turn out to start the next `OUT{` or `EDIT{`.
            end = len(self.scanner.text[:end].rstrip().rstrip(ascii_uppercase))
        return self.base + end, ending.closed, ending.left_open

    def _has(self, template: str, position: int) -> bool:
        return self.scanner.find(template, position - self.base) < len(self.scanner.text)

    def _measure(self, kind: str, start: int, opener_end: int) -> endings.Ending:
        scanner, base = self.scanner, self.base
        scanner.strings_unsafe_until = self._strings_unsafe_until - base
        return endings.measure(scanner, kind, start - base, opener_end - base, self.block is None)

    def _gather(self, start: int, marks: str, body: OpenValue | OpenOut | None) -> Waiting[None]:
        """Buffers chunks until the tag or OUT at `start` may have ended, as when `marks` match."""
        search, chunks, searched = pattern(marks).search, [], 0
        recent = self.scanner.text[-_LONGEST_MARK:]
        end, is_due = self.base + len(self.scanner.text), False
        while not (is_due and self._rereading.take(end - start, end)):
            chunks.append(chunk := (yield))
            end += len(chunk)
            if body and body.feed(chunk):
                is_due = True
            elif endings.LAST_OF_CLOSER.search(chunk):
                recent = recent[-_LONGEST_MARK:] + "".join(chunks[searched:])
                is_due, searched = is_due or bool(search(recent)), len(chunks)
        self._add("".join(chunks), start)

    def _is_read(self, start: int) -> bool:
        """Whether the text at `start` is LNDL. Unfenced text is, if no `lndl` fence came before it.

        Text in any other fence is left for `close()`, since that fence may only quote a block.
        """
        if self.block or self.layout.blocks or self.in_other_fence:
            return self.block is not None
        if self._matches("$EDIT_START", start) and not self._listener.has_draft:
            return False  # with no draft, an EDIT is prose or an error, and has no value
        return not pattern("$LINE_COMMENT").match(self.prefix(start))

    def _open(
        self, kind: str, start: int, opener_end: int, is_read: bool
    ) -> tuple[OpenValue | OpenOut | None, bool]:
        """Returns the object that reads the growing body, and whether the listener knows of it."""
        indent = self.block.indent if self.block else 0
        body: OpenValue | OpenOut | None = None
        if kind == "out":
            body = OpenOut()
            if is_read:
                self._listener.out_opened(body, indent)
        # A tag in mid-sentence may be just talk about tags, so it is reported only if it closes.
        elif is_read := is_read and bool(
            self.block or self.prefix(start).rstrip()[-1:] in ("", ">")
        ):
            opener_end = self.base + self.scanner.body_start(opener_end - self.base)
            release = self._listener.tag_opened(self.written(start, opener_end))
            if release and self.written(start + 1, start + 5) == "lvar":
                body = OpenValue(indent, release)
        if body:
            body.feed(self.scanner.text[opener_end - self.base :])
        return body, is_read

    def _report(self, start: int, end: int) -> None:
        text, block = self.written(start, end), self.block
        tell = self._listener.out if pattern("$OUT_START").match(text) else self._listener.tag
        is_sure = block is not None and not (self.guesses or self._may_be_reasoning)
        tell(text, start, block.indent if block else 0, is_sure)
