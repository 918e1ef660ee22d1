"""Releases the text of an `<lvar>` as it arrives, holding back what may be its end."""

from collections.abc import Callable

from ..syntax.fences import unindent
from .window import Waiting, Window

_ENDS = "$LVAR_CLOSE|$FORGOTTEN_CLOSER(?=[\\s\\S])"
_LOOSE_ENDS = f"{_ENDS}|$LOOSE_VALUE_END"


class GrowingValue:
    def __init__(self, window: Window, indent: int, release: Callable[[str], None] | None) -> None:
        self.window, self.indent, self.release = window, indent, release
        self._margin: str | None = None

    def read(self, position: int, curly: bool) -> Waiting[None]:
        """Wait until the value that starts at `position` has ended, one way or another."""
        window = self.window
        while window.match("$UNFINISHED_CDATA", position):
            yield from window.more()
        if opened := window.match("$CDATA_OPEN", position):
            self._margin = ""
            position = yield from self._release_until("$CDATA_CLOSE", window.base + opened.end())
        else:
            position = yield from self._release_until(_LOOSE_ENDS, position)
        # Past here, only the value's end can tell what is text.
        yield from window.until(_LOOSE_ENDS if curly else _ENDS, position)

    def _release_until(self, template: str, position: int) -> Waiting[int]:
        window = self.window
        while True:
            found = window.search(template, position)
            undecided = found or window.search("$UNFINISHED_MARK", position)
            stop = undecided.start() if undecided else None
            if piece := window.text[position - window.base : stop].rstrip():
                position += len(piece)
                if self.release:
                    self.release(self._cleaned(piece))
            if found:
                return window.base + found.start()
            window.forget_before(position)
            yield from window.more()

    def _cleaned(self, piece: str) -> str:
        """A piece holds whole runs of white space, so it can be cleaned alone."""
        if "\n" in piece:
            piece = unindent(piece, self.indent)
        if self._margin is None:
            # The common indent isn't known until the end; the first line's stands in for it.
            lead = piece[: len(piece) - len(piece.lstrip())]
            self._margin = lead.rpartition("\n")[2] if "\n" in lead else ""
            piece = piece[len(lead) :]
        return piece.replace("\n" + self._margin, "\n") if self._margin else piece
