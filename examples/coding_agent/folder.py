"""A coding agent's tools, which can't leave their folder."""

import re
from pathlib import Path

from runtime_bridge import ToolError

BOM = "\ufeff"


class Folder:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()
        self.tools = [self.list_files, self.read_file, self.edit_file, self.write_file]

    def list_files(self) -> list[str]:
        """The path of every file."""
        files = (each for each in self.root.rglob("*") if each.is_file())
        inside = (each for each in files if each.resolve().is_relative_to(self.root))
        return sorted(each.relative_to(self.root).as_posix() for each in inside)

    def read_file(self, path: str) -> str:
        """The text of a file."""
        return _with_lf(self._text(path).removeprefix(BOM))

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace `old`, which must occur exactly once in the file, with `new`."""
        text, shown = self._text(path), self.read_file(path)
        old, new = _with_lf(old), _with_lf(new)
        if old not in shown:
            raise ToolError(f"`old` is not in {path}. Read the file, and copy the text exactly.")
        if shown.find(old) != shown.rfind(old):
            raise ToolError(f"`old` is in {path} more than once. Add the lines round it.")
        either_ending = "\r?\n".join(map(re.escape, old.split("\n")))
        before, after = re.split(either_ending, text, maxsplit=1)
        self._save(path, before + _with_endings_of(text, new) + after)
        return f"Edited {path}."

    def write_file(self, path: str, content: str) -> str:
        """Make a file, or replace all its text."""
        if self._inside(path).exists():
            text = self._text(path)
            mark = BOM if text.startswith(BOM) else ""
            content = mark + _with_endings_of(text, content.removeprefix(mark))
        self._save(path, content)
        return f"Wrote {path}."

    def _save(self, path: str, text: str) -> None:
        file, data = self._inside(path), text.encode()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)

    def _text(self, path: str) -> str:
        if not (file := self._inside(path)).is_file():
            raise ToolError(f"There is no file {path}.")
        return file.read_bytes().decode()

    def _inside(self, path: str) -> Path:
        """Resolved first, so that neither `..` nor a symbolic link leads out."""
        if not (file := (self.root / path).resolve()).is_relative_to(self.root):
            raise ToolError(f"{path} is outside the folder.")
        return file


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _with_endings_of(saved: str, text: str) -> str:
    """The model reads and writes LF, and a file that is mostly CRLF stays so."""
    is_crlf = 2 * saved.count("\r\n") > saved.count("\n")
    return _with_lf(text).replace("\n", "\r\n") if is_crlf else text
