"""The end of a growing reply. Methods that wait are generators, which are sent each chunk."""

import re
from collections.abc import Callable, Generator
from typing import TypeVar

from ..syntax.fence_lines import LONGEST_PREFIX
from ..syntax.grammar import pattern
from ..syntax.scanner import Scanner

T = TypeVar("T")
Waiting = Generator[None, str, T]

# No mark that a search waits for is longer than this, bar white space at its end.
_LONGEST_MARK = 64
_REREADS = 8
_FREE_REREADING = 1 << 16


class Window:
    """Positions are offsets into the reply. `text` holds only the part from `base` on."""

    def __init__(self) -> None:
        self.text = ""
        self.base = 0
        self._kept: list[str] | None = None
        self._reread = 0

    @property
    def end(self) -> int:
        return self.base + len(self.text)

    def more(self) -> Waiting[None]:
        self.text += yield

    def match(self, template: str, position: int) -> re.Match[str] | None:
        return pattern(template).match(self.text, position - self.base)

    def search(self, template: str, position: int) -> re.Match[str] | None:
        return pattern(template).search(self.text, position - self.base)

    def forget_before(self, position: int) -> None:
        """Keeps enough of the line to tell what `position` stands after."""
        cut = position - self.base - LONGEST_PREFIX - 1
        if cut > LONGEST_PREFIX:
            if self._kept is not None:
                self._kept.append(self.text[:cut])
            self.text, self.base = self.text[cut:], self.base + cut

    def resume_point(self, position: int) -> int:
        """Where a search that found nothing from `position` should go on from."""
        position = max(position, self.base + len(self.text.rstrip()) - _LONGEST_MARK)
        self.forget_before(position)
        return position

    def until(self, template: str, position: int) -> Waiting[int]:
        """Wait for `template`, and give its end."""
        while not (found := self.search(template, position)):
            position = self.resume_point(position)
            self.text += yield
        return self.base + found.end()

    def keep(self) -> None:
        """From now on, what is forgotten can be had back from `whole`."""
        self._kept = []

    def whole(self) -> Scanner:
        if self._kept:
            earlier = "".join(self._kept)
            self.text, self.base = earlier + self.text, self.base - len(earlier)
        self._kept = None
        return Scanner(self.text)

    def measure(
        self,
        start: int,
        may_end: Callable[[str], object],
        measured: Callable[[Scanner], T | None],
    ) -> Waiting[T]:
        """Wait until the construct at `start` can be measured, trying where it `may_end`.

        Each try reads the construct again, so tries are rationed to keep the whole linear.
        """
        waiting: list[str] = []
        end, chunk, due = self.end, self.text[start - self.base :], False
        while True:
            due = bool(may_end(chunk)) or due
            if due and self._reread + end - start <= end * _REREADS + _FREE_REREADING:
                self._reread += end - start
                self.text += "".join(waiting)
                waiting, due = [], False
                if (result := measured(Scanner(self.text))) is not None:
                    return result
            chunk = yield
            waiting.append(chunk)
            end += len(chunk)
