"""Gives the text so far of a prose answer that is still being streamed."""

from ..checks.prose import prose_so_far
from ..syntax.grammar import pattern
from .allowance import Allowance


class OpenProse:
    def __init__(self) -> None:
        self._reply = self._text = ""
        self._only_grows = False
        self._rereading = Allowance(64, free=1 << 22)

    @property
    def text(self) -> str:
        return self._text.rstrip()

    def finish(self) -> None:
        """Releases the text that was held back because it might have begun a tag or a marker."""
        self._text = prose_so_far(f"{self._reply}\n.")[0].removesuffix(".")

    def feed(self, chunk: str) -> None:
        self._reply += chunk
        self._only_grows &= not pattern("$START_OF_MARK").search(chunk)
        if self._only_grows:
            self._text += chunk
        elif self._rereading.take(len(self._reply), len(self._reply)):
            self._text, self._only_grows = prose_so_far(self._reply)
