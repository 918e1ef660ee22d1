"""Read-only tools that can't leave the folder `files`."""

from pathlib import Path

ROOT = Path(__file__).with_name("files").resolve()


def list_files() -> list[str]:
    """The path of every file."""
    inside = (file for file in ROOT.rglob("*") if file.resolve().is_relative_to(ROOT))
    return sorted(file.relative_to(ROOT).as_posix() for file in inside if file.is_file())


def read_file(path: str) -> str:
    """The text of one file."""
    if path.removeprefix("./") not in list_files():
        raise FileNotFoundError(f"There is no file {path}. There are: {', '.join(list_files())}")
    return (ROOT / path).read_text(encoding="utf-8")


def search(text: str) -> list[str]:
    """The lines that hold `text`, in all the files, ignoring case."""
    return [
        f"{path}:{number}: {line}"
        for path in list_files()
        for number, line in enumerate(read_file(path).splitlines(), 1)
        if text.casefold() in line.casefold()
    ]


TOOLS = [list_files, read_file, search]
