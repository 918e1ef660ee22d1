"""A coding agent's tools, which can't leave their folder."""

from pathlib import Path


class Folder:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()
        self.tools = [self.list_files, self.read_file, self.edit_file, self.write_file]

    def list_files(self) -> list[str]:
        """The path of every file."""
        inside = (each for each in self.root.rglob("*") if each.resolve().is_relative_to(self.root))
        return sorted(each.relative_to(self.root).as_posix() for each in inside if each.is_file())

    def read_file(self, path: str) -> str:
        """The text of a file."""
        return self._text(path).removeprefix("\ufeff").replace("\r\n", "\n")

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace `old`, which must occur exactly once in the file, with `new`."""
        text = self._text(path)
        if old not in text or text.count("\r\n") == text.count("\n") > 0:
            # The model reads and writes LF, and a CRLF file stays CRLF.
            old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
        if old not in text:
            raise ValueError(f"`old` is not in {path}. Read the file, and copy the text exactly.")
        if text.find(old) != text.rfind(old):
            raise ValueError(f"`old` is in {path} more than once. Add the lines round it.")
        self.write_file(path, text.replace(old, new))
        return f"Edited {path}."

    def write_file(self, path: str, content: str) -> str:
        """Make a file, or replace all its text."""
        file, data = self._inside(path), content.encode()
        if file.exists() and not file.is_file():
            raise ValueError(f"{path} is not a file.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return f"Wrote {path}."

    def _text(self, path: str) -> str:
        if not (file := self._inside(path)).is_file():
            raise FileNotFoundError(f"There is no file {path}.")
        return file.read_bytes().decode()

    def _inside(self, path: str) -> Path:
        """Resolved first, so that neither `..` nor a symbolic link leads out."""
        if not (file := (self.root / path).resolve()).is_relative_to(self.root):
            raise PermissionError(f"{path} is outside the folder.")
        return file
