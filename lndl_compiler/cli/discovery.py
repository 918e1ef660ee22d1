"""Finds the files to lint."""

import os
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from ..linting.host_files import HOST_SUFFIXES
from .inputs import LOG_SUFFIXES, STDIN
from .settings import settings_for

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_SUFFIXES = (".lndl", ".txt", *MARKDOWN_SUFFIXES, *LOG_SUFFIXES)
_NEVER_REPLIES = (
    *(".*", "node_modules", "site-packages", "venv", "__pycache__", "*.egg-info"),
    *("requirements*.txt", "constraints*.txt", "license*.txt", "cmakelists.txt", "robots.txt"),
)


def discover(
    paths: Iterable[str],
    force_exclude: bool,
    embedded: bool | None,
    on_error: Callable[[OSError], None],
) -> Iterator[str]:
    """A file that is named is linted whatever its name. Folders are searched in sorted order."""
    for path in paths:
        if path == STDIN or not Path(path).is_dir():
            if not (force_exclude and is_excluded(path)):
                yield path
            continue
        for folder, folders, names in os.walk(path, onerror=on_error):
            folders[:] = _wanted(folder, folders)
            setting = settings_for(Path(os.path.abspath(folder))).embedded
            suffixes = _SUFFIXES + HOST_SUFFIXES * (setting if embedded is None else embedded)
            for name in _wanted(folder, [n for n in names if n.lower().endswith(suffixes)]):
                file = Path(folder, name)
                if os.path.isfile(file) or not os.path.exists(file):  # a FIFO would never end
                    yield str(file)


def _wanted(folder: str, names: list[str]) -> list[str]:
    return [
        name
        for name in sorted(names)
        if not any(fnmatch(name.lower(), pattern) for pattern in _NEVER_REPLIES)
        and not is_excluded(os.path.join(folder, name))
    ]


def is_excluded(path: str) -> bool:
    absolute = Path(os.path.abspath(path))
    return settings_for(absolute.parent).excludes(absolute)
