"""The strings in Python, YAML, TOML, JSON and notebook files, each read by its own parser."""

import ast
import json
import re
import sys
import tomllib
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import PurePath
from typing import Any

from ..diagnostics import Code
from ..syntax.grammar import pattern
from .passages import UNKNOWN, Passage, aligned, holds_lndl, lndl_in_source, whole
from .templates import filled, formatted

Reader = Callable[[str], list[Passage]]

# Finds TOML strings. tomllib gives no positions, so we locate each string and parse it alone.
_TOML_STRING = re.compile(
    r"""#.*|("{3}(?:\\[\s\S]|[^\\])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*+')"""
)
_JSON_STRING = re.compile(r'"(?:\\.|[^"\\])*+"')
_CELL_SOURCE = re.compile(r'"source"\s*:\s*')
# Matches the first character of an IPython-only line: `%pip install x`, `files = !ls`, `print?`.
_MAGIC = re.compile(r"^([ \t]*+)(?=[%!]|\w++ *+= *+[%!]|[\w.]++\?++$).", re.MULTILINE)


class HostSyntaxError(ValueError):
    """The file is not valid in its own format."""


def reader_for(path: str) -> Reader | None:
    """The function that finds the examples in this kind of file, or None for an unknown kind."""
    strings = _STRINGS.get(PurePath(path).suffix.lower())
    return strings and (lambda text: _passages(strings, text))


def as_markdown(text: str) -> list[Passage]:
    return [whole(text)]


def as_template(text: str) -> list[Passage]:
    return _passages(as_markdown, text)


@lru_cache(maxsize=1)  # the linter asks for a file's passages several times
def _passages(strings: Callable[[str], Iterable[Passage]], text: str) -> list[Passage]:
    # A file with no LNDL isn't parsed, so its own syntax errors are never reported.
    try:
        passages = strings(text) if lndl_in_source(text) else ()
        return [each for passage in passages for each in filled(passage)]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as failure:
        raise HostSyntaxError(" ".join(str(failure).split())) from None


def _yaml(text: str) -> Iterator[Passage]:
    import yaml

    if re.search(r"\r(?!\n)", text):
        raise ValueError("it ends lines with a bare CR; save it with LF or CRLF")
    try:
        events: list[Any] = list(yaml.parse(text, yaml.SafeLoader))
    except yaml.YAMLError as failure:
        raise ValueError(f"YAML: {failure}") from None
    for event in events:
        if isinstance(event, yaml.ScalarEvent) and holds_lndl(event.value):
            marks: Any = event
            start = marks.start_mark.index
            if event.style in ("|", ">"):  # skip a block scalar's header, which may have a comment
                start = text.find("\n", start) + 1
            yield aligned(event.value, text, start, marks.end_mark.index)


def _toml(text: str) -> Iterator[Passage]:
    tomllib.loads(text)
    for found in _TOML_STRING.finditer(text):
        if found[1] and holds_lndl(value := tomllib.loads(f"k = {found[1]}")["k"]):
            yield aligned(value, text, *found.span())


def _json(text: str) -> Iterator[Passage]:
    json.loads(text)
    for found in _JSON_STRING.finditer(text):
        if holds_lndl(value := json.loads(found[0])):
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
        if at and holds_lndl(value):
            passage = aligned(value, text, at.end(), end)
            yield from _code_cell(passage) if cell.get("cell_type") == "code" else [passage]


def _code_cell(cell: Passage) -> list[Passage]:
    """A code cell's strings, or the whole cell if it isn't Python, as under `%%writefile`."""
    for code in (cell.text, _MAGIC.sub(r"\1#", cell.text)):
        with suppress(SyntaxError):
            return list(map(cell.inner, python_strings(code)))
    return [cell]


#: One piece of a string that Python code builds, and the expression that the piece comes from.
Piece = tuple[str, ast.expr]

# Splits adjacent string literals, which `ast` gives as one node with any comments between them.
_LITERAL = (
    r"""#[^\r\n]*+"""
    r"""|(?i:r?fr?)(?P<f>"{3}|'{3}|["'])(?P<formatted>(?>$FORMAT_PART|\\[^{}]|[\s\S])*?)(?P=f)"""
    r"""|(?P<q>"{3}|'{3}|["'])(?P<plain>(?>\\?[\s\S])*?)(?P=q)"""
)
# In an f-string, the braces of an escape such as \N{BULLET} are not a replacement field.
_FIELD = r"(?<!\\N)$FORMAT_PART"


def python_strings(code: str) -> Iterator[Passage]:
    """Yields each string with LNDL that the code builds from literals, f-strings, `+` or `join`."""
    with warnings.catch_warnings(action="ignore"):  # `ast` warns of escapes such as \d
        pending: list[ast.AST] = [ast.parse(code, "Python {}.{}".format(*sys.version_info))]
    lines = re.findall(r"[^\r\n]*+(?:\r\n?|\n|\Z)", code)
    starts = [0, *accumulate(map(len, lines))]

    def offset(line: int | None, byte: int | None) -> int:
        assert line
        return starts[line - 1] + len(lines[line - 1].encode()[:byte].decode())

    def placed(text: str, node: ast.expr) -> Passage:
        start = offset(node.lineno, node.col_offset)
        end = offset(node.end_lineno, node.end_col_offset)
        if not isinstance(node, ast.Constant | ast.JoinedStr):
            return Passage(text, [start, end])
        written = _inside_quotes(code, start, end)
        return written.inner(aligned(text, written.text, 0, len(written.text)))

    while pending:
        node = pending.pop()
        pieces = _pieces(node) if isinstance(node, ast.expr) else []
        text = "".join(text for text, _ in pieces)
        if text.strip(UNKNOWN):
            pending += [part for text, part in pieces if text == UNKNOWN]
        else:
            pending += ast.iter_child_nodes(node)
        if holds_lndl(text):
            parts = [placed(*piece).places for piece in pieces]
            places = [*chain.from_iterable(part[:-1] for part in parts), parts[-1][-1]]
            # An open fence is no error here: the string may be a prefill or a stream's first chunk.
            yield Passage(text, places, excused=frozenset({Code.TRUNCATED}))


def _pieces(node: ast.expr) -> list[Piece]:
    match node:
        case ast.Constant(str(value)):
            return [(value, node)]
        case ast.JoinedStr(parts):
            return [("".join(text for part in parts for text, _ in _pieces(part)), node)]
        case ast.BinOp(left, ast.Add(), right):
            return _pieces(left) + _pieces(right)
        case ast.Call(
            ast.Attribute(ast.Constant(str()) as glue, "join"), [ast.List(parts) | ast.Tuple(parts)]
        ):
            return [piece for part in parts for piece in _pieces(glue) + _pieces(part)][1:]
    return [(UNKNOWN, node)]


def _inside_quotes(code: str, start: int, end: int) -> Passage:
    """The raw contents of the literals in a span, with `UNKNOWN` for each f-string field."""
    parts = []
    for found in pattern(_LITERAL).finditer(code, start, end):
        if kind := found.lastgroup:
            part = Passage(found[kind], range(found.start(kind), found.end(kind)))
            parts.append(part.replaced(pattern(_FIELD), _filled) if found["f"] else part)
    places = chain.from_iterable(part.places for part in parts)
    return Passage("".join(part.text for part in parts), [*places, end])


def _filled(part: str) -> str:
    """The text for an f-string's field or doubled brace. f"{n=}" gives `n=` before the value."""
    named = re.match(r"\{([^{}]*=\s*+)[!:}]", part)
    return (named[1] if named else "") + formatted(part)


_TEMPLATES = (
    *(".j2", ".jinja", ".jinja2", ".mustache", ".hbs"),
    *(".tmpl", ".tpl", ".template", ".prompt", ".prompty"),
)
_STRINGS: dict[str, Callable[[str], Iterable[Passage]]] = {
    ".py": python_strings,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".toml": _toml,
    ".json": _json,
    ".ipynb": _notebook,
    **dict.fromkeys(_TEMPLATES, as_markdown),
}
HOST_SUFFIXES = tuple(_STRINGS)
