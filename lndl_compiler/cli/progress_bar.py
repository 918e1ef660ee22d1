"""A progress bar on standard error, if that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..diagnostics import printable

#: Takes how many more items are done, and a way to ask the position if that is not their count.
Advance = Callable[[int, Callable[[], int] | None], None]
_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(
    label: str, total: int | None, unit: str, hidden: bool = False
) -> Iterator[Advance]:
    if hidden or not sys.stderr.isatty():
        yield lambda count, position: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    # Redrawn by hand: a refresh thread is not safe beside forked workers.
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[done]:,} " + unit),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        redirect_stderr=False,
    )
    task, done, due = bar.add_task(printable(label), total=total, done=0), 0, 0.0

    def advance(count: int, position: Callable[[], int] | None) -> None:
        nonlocal done, due
        done += count
        if time.monotonic() > due:
            bar.update(task, completed=position() if position else done, done=done, refresh=True)
            due = time.monotonic() + _REDRAW_SECONDS

    with bar:
        yield advance
