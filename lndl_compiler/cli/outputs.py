"""Writes to files and terminals: safe replacement, exact bytes, diffs and a progress bar."""

import difflib
import io
import os
import re
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..diagnostics import printable
from .inputs import STDIN, InputError

_OWN_PAGE = re.compile(rb"<!doctype html>[^\0]*?<title>[^<]*: lndl stats</title>")
_PAGE_HEAD_BYTES = 8192


def check_output(path: str, inputs: Iterable[str], force: bool) -> None:
    """Refuses an output path that is unwritable or is an input.

    Without `force`, it also refuses a file that has data, unless that is an `lndl stats` page.
    """
    target = Path(path)
    if path == STDIN or target.is_dir() or not target.parent.is_dir():
        raise InputError(f"can't write {path}: name a file in a folder that exists")
    _check_writable(path)
    for each in inputs:
        if each != STDIN and not Path(each).exists():
            raise InputError(f"can't read {each}: there is no such file")
        with suppress(OSError):
            if os.path.samestat(_stat_of_input(each), os.stat(path)):
                raise InputError(f"can't write {path}, since it is also the input")
    if not force and _holds_data(target):
        with target.open("rb") as file:
            if not _OWN_PAGE.match(file.read(_PAGE_HEAD_BYTES)):
                raise InputError(f"{path} exists; name a new file, or add --force to replace it")


def check_not_printed_to(path: str) -> None:
    """Refuses an input file that stdout appends to (`>> path`), as reading it would never end."""
    with suppress(OSError):
        read = _stat_of_input(path)
        if stat.S_ISREG(read.st_mode) and read.st_size:
            if os.path.samestat(read, os.fstat(sys.stdout.fileno())):
                raise InputError(f"can't read {path}, since it is also the output")


def _stat_of_input(path: str) -> os.stat_result:
    return os.fstat(sys.stdin.fileno()) if path == STDIN else os.stat(path)


def _check_writable(path: str) -> None:
    if not os.access(path if Path(path).exists() else Path(path).parent, os.W_OK):
        raise InputError(f"can't write {path}: it is read-only")


def _holds_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """Opens `path` to be rewritten, keeping its mode, owner and links.

    If the `with` block raises, the file's old contents are kept.
    """
    try:
        _check_writable(path)  # a rename would replace even a read-only file
        if not _holds_data(Path(path)):  # a new or empty file, or a pipe, is written directly
            with open(path, "wb") as file:
                yield file
            return
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".lndl-") as folder:
            scratch = Path(folder, target.name)
            with _synced(scratch, "wb") as written:
                yield written
            shutil.copymode(target, scratch)
            old, new = target.stat(), scratch.stat()
            if old.st_nlink == 1 and (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid):
                scratch.replace(target)
            else:  # a rename would break its hard links or change its owner
                data = scratch.read_bytes()
                scratch.unlink()  # frees the disk space that the copy needs
                with _synced(target, "r+b") as written:
                    written.write(data)
    except OSError as failure:
        raise InputError(f"can't write {path}: {failure.strerror}") from None


@contextmanager
def _synced(path: Path, mode: str) -> Iterator[IO[bytes]]:
    with path.open(mode) as file:
        yield file
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def write_exactly(data: bytes) -> None:
    """Writes `data` to standard output as is, but escapes control characters on a terminal."""
    if sys.stdout.isatty():
        lines = data.decode().replace("\r\n", "\n").expandtabs().split("\n")
        data = "\n".join(map(printable, lines)).encode()
    sys.stdout.flush()
    sys.stdout.buffer.write(data)


def unified_diff(path: str, before: bytes, after: bytes) -> bytes:
    name = printable(path).encode()
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, name, name)
    )


#: Advances a progress bar. Takes the number of items just done and, for a file, its `tell` method.
Advance = Callable[[int, Callable[[], int] | None], None]
_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(
    label: str, total: int | None, unit: str, hidden: bool = False
) -> Iterator[Advance]:
    """Yields a function that advances a bar, drawn on standard error if that is a terminal."""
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
