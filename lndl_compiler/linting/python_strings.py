"""The texts that Python code builds: strings, f-strings, and sums and joins of them."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from itertools import accumulate

from ..diagnostics import Code
from ..syntax.grammar import pattern
from .passages import UNKNOWN, Passage, aligned, has_example
from .placeholders import formatted

#: A part of a text, and the expression that gives it.
Piece = tuple[str, ast.expr]

# The code may add the rest of an open fence, as to a prefill or a stream's first chunk.
_OF_A_FRAGMENT = frozenset({Code.TRUNCATED})
# `ast` gives one place for several literals side by side, with any comments between them.
_LITERAL = (
    r"""#[^\r\n]*+"""
    r"""|(?i:r?fr?)(?P<f>"{3}|'{3}|["'])(?P<formatted>(?>$FORMAT_PART|\\[^{}]|[\s\S])*?)(?P=f)"""
    r"""|(?P<q>"{3}|'{3}|["'])(?P<plain>(?>\\?[\s\S])*?)(?P=q)"""
)
# In an f-string, \N{BULLET} is an escape and no field.
_FIELD = r"(?<!\\N)$FORMAT_PART"


def python_strings(code: str) -> Iterator[Passage]:
    with warnings.catch_warnings(action="ignore"):  # of odd escapes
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
        if has_example(text):
            parts = [placed(*piece).places for piece in pieces]
            places = [*(at for part in parts for at in part[:-1]), parts[-1][-1]]
            yield Passage(text, places, excused=_OF_A_FRAGMENT)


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
    """What the literals there hold as written, with `UNKNOWN` for each field of an f-string."""
    parts = []
    for found in pattern(_LITERAL).finditer(code, start, end):
        if kind := found.lastgroup:
            part = Passage(found[kind], range(found.start(kind), found.end(kind)))
            parts.append(part.replaced(pattern(_FIELD), _filled) if found["f"] else part)
    places = [place for part in parts for place in part.places]
    return Passage("".join(part.text for part in parts), [*places, end])


def _filled(part: str) -> str:
    """f"{n=}" gives `n=` before the value."""
    named = re.match(r"\{([^{}]*=\s*+)[!:}]", part)
    return (named[1] if named else "") + formatted(part)
