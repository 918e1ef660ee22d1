"""The strings in Python, YAML, TOML and notebook files, each read by its format's own parser."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from .passages import Passage, aligned, has_example, may_have_example, whole
from .placeholders import filled
from .python_strings import python_strings

Reader = Callable[[str], list[Passage]]

# tomllib gives no positions, so each string is cut out by its quotes and handed to it alone.
_TOML_STRING = re.compile(
    r"""#.*|("{3}(?:\\[\s\S]|[^\\])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*+')"""
)
_CELL_SOURCE = re.compile(r'"source"\s*:\s*')
# The first character of `%pip install x`, `!ls`, `files = !ls` or `print?`.
_MAGIC = re.compile(r"^([ \t]*+)(?=[%!]|\w++ *+= *+[%!]|[\w.]++\?++$).", re.MULTILINE)


class HostSyntaxError(ValueError):
    """The file is not valid in its own format."""


def reader_for(path: str) -> Reader | None:
    """What gives the passages that hold examples, if `path` names a file of a known kind."""
    strings = _STRINGS.get(PurePath(path).suffix.lower())
    return strings and (lambda text: _passages(strings, text))


def as_markdown(text: str) -> list[Passage]:
    return [whole(text)]


def as_template(text: str) -> list[Passage]:
    return _passages(_whole_text, text)


def _passages(strings: Callable[[str], Iterator[Passage]], text: str) -> list[Passage]:
    # A file with no example is not ours to judge, so it isn't parsed.
    try:
        passages = strings(text) if may_have_example(text) else ()
        return [each for passage in passages for each in filled(passage)]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as failure:
        raise HostSyntaxError(" ".join(str(failure).split())) from None


def _whole_text(text: str) -> Iterator[Passage]:
    yield whole(text)


def _yaml(text: str) -> Iterator[Passage]:
    import yaml

    try:
        events: list[Any] = list(yaml.parse(text, yaml.SafeLoader))
    except yaml.YAMLError as failure:
        raise ValueError(f"YAML: {failure}") from None
    for event in events:
        if isinstance(event, yaml.ScalarEvent) and has_example(event.value):
            marks: Any = event
            start = marks.start_mark.index
            if event.style in ("|", ">"):  # its first line may have a comment
                start = text.index("\n", start) + 1
            yield aligned(event.value, text, start, marks.end_mark.index)


def _toml(text: str) -> Iterator[Passage]:
    tomllib.loads(text)
    for found in _TOML_STRING.finditer(text):
        if found[1] and has_example(value := tomllib.loads(f"k = {found[1]}")["k"]):
            yield aligned(value, text, *found.span())


def _notebook(text: str) -> Iterator[Passage]:
    notebook = json.loads(text)
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise ValueError("it has no list of cells")
    sources = (
        (json.JSONDecoder().raw_decode(text, at.end()), at) for at in _CELL_SOURCE.finditer(text)
    )
    for cell in (cell for cell in cells if "source" in cell):
        end, at = next(
            ((end, at) for (given, end), at in sources if given == cell["source"]), (0, None)
        )
        value = "".join(map(str, cell["source"] or ()))
        if at and has_example(value):
            passage = aligned(value, text, at.end(), end)
            yield from _code_cell(passage) if cell.get("cell_type") == "code" else [passage]


def _code_cell(cell: Passage) -> list[Passage]:
    """A cell that isn't Python, such as the prompt under `%%writefile`, is read as text."""
    for code in (cell.text, _MAGIC.sub(r"\1#", cell.text)):
        with suppress(SyntaxError):
            return list(map(cell.inner, python_strings(code)))
    return [cell]


_TEMPLATES = (
    *(".j2", ".jinja", ".jinja2", ".mustache", ".hbs"),
    *(".tmpl", ".tpl", ".template", ".prompt", ".prompty"),
)
_STRINGS: dict[str, Callable[[str], Iterator[Passage]]] = {
    ".py": python_strings,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".toml": _toml,
    ".ipynb": _notebook,
    **dict.fromkeys(_TEMPLATES, _whole_text),
}
HOST_SUFFIXES = tuple(_STRINGS)
