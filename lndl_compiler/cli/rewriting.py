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
    """The file is whole at every moment, and keeps its mode and any symbolic link to it."""
    target = Path(path).resolve()
    try:
        if not os.access(target, os.W_OK):  # a rename would go past the file's own permissions
            raise InputError(f"can't write {path}: it is read-only")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".lndl-") as folder:
            scratch = Path(folder, "fixed")
            with scratch.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as failure:
        raise InputError(f"can't write {path}: {failure.strerror}") from None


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
