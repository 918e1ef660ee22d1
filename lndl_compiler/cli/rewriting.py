"""Writes a fixed file, or shows how it would change."""

import difflib
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path

from ..diagnostics import printable
from .inputs import InputError


def replace_file(path: str, data: bytes) -> None:
    """Keeps the file's mode, its owner and every link to it. A failed write leaves it whole."""
    target = Path(path).resolve()
    try:
        if not os.access(target, os.W_OK):  # a rename would go past the file's own permissions
            raise InputError(f"can't write {path}: it is read-only")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".lndl-") as folder:
            scratch = Path(folder, "fixed")
            scratch.touch()
            _overwrite(scratch, data)
            shutil.copymode(target, scratch)
            old, new = target.stat(), scratch.stat()
            if old.st_nlink == 1 and (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid):
                scratch.replace(target)
            else:  # a rename would part it from its other names or its owner
                scratch.unlink()  # which has shown that there is room
                _overwrite(target, data)
    except OSError as failure:
        raise InputError(f"can't write {path}: {failure.strerror}") from None


def _overwrite(path: Path, data: bytes) -> None:
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def write_exactly(data: bytes) -> None:
    """A pipe gets the very bytes, and a terminal their escapes."""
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
