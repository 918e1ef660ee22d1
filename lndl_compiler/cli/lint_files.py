"""Chooses the files that `lndl lint` checks, and how to read each one."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from ..linting.host_files import HOST_SUFFIXES, Reader, as_markdown, as_template, reader_for
from ..linting.passages import has_example, lndl_in_source
from ..linting.prompts import is_guidance
from ..providers.responses import decoded_json
from ..providers.table import REASON_KEYS
from ..syntax.grammar import pattern
from .inputs import MAX_BYTES, STDIN
from .options import LogReading
from .settings import Settings, settings_for

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_TEXT_SUFFIXES = (".lndl", ".txt", *_MARKDOWN_SUFFIXES)
# Most `.json` and `.csv` files are not logs, so a folder is not searched for them.
_SUFFIXES = (*_TEXT_SUFFIXES, ".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
_NEVER_REPLIES = (
    *(".*", "node_modules", "site-packages", "venv", "__pycache__", "*.egg-info"),
    *("requirements*.txt", "constraints*.txt", "license*.txt", "cmakelists.txt", "robots.txt"),
)
_FINISH_REASON = re.compile(
    rf"""
    "(?:{"|".join(set(REASON_KEYS) - {"status"})}|truncated) \\*" \s*+
    (?: : \s*+ [^{{]                 # a plain value: a schema's property has an object
      | : \s*+ \{{ \s*+ \\*"(?:reason|type)\\*" \s*+ : \s*+ \\*"  # or an object that names a reason
        (?!string|boolean|integer|number|object|array|null)
      | , \s*+ "value" \s*+ :        # or an OpenTelemetry attribute
    )""",
    re.VERBOSE,
)


def discover(
    paths: Iterable[str],
    force_exclude: bool,
    embedded: bool | None,
    on_error: Callable[[OSError], None],
) -> Iterator[tuple[str, bool]]:
    """Yields each file and whether to lint it. A skipped file is yielded only if it holds LNDL.

    A file named in `paths` is linted whatever its suffix. Folders are searched in sorted order.
    """
    for path in paths:
        if path == STDIN or not Path(path).is_dir():
            if not (force_exclude and is_excluded(path)):
                yield path, True
            continue
        for folder, folders, names in os.walk(path, onerror=on_error):
            folders[:] = _wanted(folder, folders)
            setting = settings_for(Path(os.path.abspath(folder))).embedded
            suffixes = _SUFFIXES + HOST_SUFFIXES * (setting if embedded is None else embedded)
            for name in _wanted(folder, names):
                file, is_read = str(Path(folder, name)), name.lower().endswith(suffixes)
                if is_read and not name.lower().endswith(".json"):
                    if os.path.isfile(file) or not os.path.exists(file):  # a FIFO would block
                        yield file, True
                elif lndl_in_source(peek(file)):
                    yield file, is_read


def _wanted(folder: str, names: list[str]) -> list[str]:
    return [
        name
        for name in sorted(names)
        if (name == ".github" or not any(fnmatch(name.lower(), each) for each in _NEVER_REPLIES))
        and not is_excluded(os.path.join(folder, name))
    ]


def is_prompt_or_reply(path: Path, text: str, settings: Settings) -> bool:
    """Whether a file open in an editor should be linted: its type is supported and not a log."""
    name = path.name.lower()
    if name.endswith(".json") and (not settings.embedded or _has_finish_reason(text)):
        return False
    if name.endswith(".txt") and not lndl_in_source(text):
        return False
    is_known = name.endswith((*_TEXT_SUFFIXES, *HOST_SUFFIXES))
    return is_known and not any(fnmatch(name, each) for each in _NEVER_REPLIES)


def _has_finish_reason(text: str) -> bool:
    """Whether JSON gives a finish reason. A JSON Schema gives none, even in its examples."""
    if not _FINISH_REASON.search(text):
        return False
    data = decoded_json(text)
    return not (isinstance(data, dict) and ("$schema" in data or {"type", "properties"} <= {*data}))


def is_excluded(path: str) -> bool:
    absolute = Path(os.path.abspath(path))
    return settings_for(absolute.parent).excludes(absolute)


def rough_text(data: bytes) -> str:
    """Decodes well enough to search for LNDL. Dropping NULs makes UTF-16 read as ASCII."""
    return data.replace(b"\0", b"").decode("utf-8-sig", "replace")


def peek(path: str) -> str:
    """Reads a file with `rough_text`. Returns "" if it is binary or can't be opened."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            if b"\0\0" not in (head := file.read(1024)):
                return rough_text(head + file.read(MAX_BYTES))
    return ""


def is_log(path: str, name: str, reading: LogReading, embedded: bool) -> bool:
    """Whether a file is a log. With `--embedded`, `.json` counts only if it has a finish reason."""
    if embedded and name.lower().endswith(".json") and reading._replace(jobs=1) == LogReading():
        return _has_finish_reason(peek(path))
    return reading.is_log(name)


def reader_of(name: str, text: str, embedded: bool) -> Reader | None:
    """The function that finds this file's examples, or None if the file is one reply."""
    name, as_prompt = name.lower(), as_template if embedded else as_markdown
    if name.endswith(_MARKDOWN_SUFFIXES):
        return as_prompt
    if embedded and name.endswith(".txt"):
        if has_example(text) or not pattern("$REPLY_LINE").search(text):
            return as_template
    reader = reader_for(name) if embedded or not name.endswith(".json") else None
    return reader or (as_prompt if is_guidance(text) else None)
