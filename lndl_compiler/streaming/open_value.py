"""Streams an `<lvar>`'s text as it arrives, holding back what may be part of a closing tag."""

from collections.abc import Callable

from ..syntax.grammar import pattern
from ..syntax.literals import indent_in, unindent

_ENDS = "$LVAR_CLOSE|$FORGOTTEN_CLOSER(?=[\\s\\S])|$LOOSE_VALUE_END"


class OpenValue:
    def __init__(self, indent: int, release: Callable[[str], None]) -> None:
        self._indent, self._release = indent, release
        self._held = ""
        #: The regex for the end of the body. None until it is known whether the body is CDATA.
        self._ends: str | None = None
        self._margin: str | None = None
        self._has_ended = False

    def feed(self, chunk: str) -> bool:
        """Streams a chunk of the body. Never reports the end: the caller finds the closing tag."""
        if self._has_ended:
            return False
        text = self._held + chunk
        if self._ends is None:
            if pattern("$UNFINISHED_CDATA").match(text):
                self._held = text
                return False
            self._ends = _ENDS
            if opened := pattern("$CDATA_OPEN").match(text):
                text, self._ends, self._margin = text[opened.end() :], "$CDATA_CLOSE", ""
        found = pattern(self._ends).search(text)
        undecided = found or pattern("$UNFINISHED_MARK").search(text)
        piece = text[: undecided.start() if undecided else None].rstrip()
        if piece:
            self._release(self._cleaned(piece))
        self._held, self._has_ended = text[len(piece) :], bool(found)
        return False

    def _cleaned(self, piece: str) -> str:
        """Strips and dedents a piece of the body. Pieces never end in white space."""
        if "\n" in piece:
            self._indent = indent_in(piece, self._indent)
            piece = unindent(piece, self._indent)
        if self._margin is None:
            # The common indent isn't known until the end; the first line's stands in for it.
            lead = piece[: len(piece) - len(piece.lstrip())]
            self._margin = lead.rpartition("\n")[2] if "\n" in lead else ""
            piece = piece[len(lead) :]
        return piece.replace("\n" + self._margin, "\n") if self._margin else piece
