"""The texts that Python code builds: strings, f-strings, and sums and joins of them."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate

from .passages import UNKNOWN, Passage, aligned, has_example

#: A part of a text, and the expression that gives it.
Piece = tuple[str, ast.expr]


def python_strings(code: str) -> Iterator[Passage]:
    with warnings.catch_warnings(action="ignore"):  # of odd escapes
        pending: list[ast.AST] = [ast.parse(code, "Python")]
    lines = re.findall(r"[^\r\n]*+(?:\r\n?|\n|\Z)", code)
    starts = [0, *accumulate(map(len, lines))]

    def offset(line: int | None, byte: int | None) -> int:
        assert line
        return starts[line - 1] + len(lines[line - 1].encode()[:byte].decode())

    def placed(text: str, node: ast.expr) -> Passage:
        start = offset(node.lineno, node.col_offset)
        return aligned(text, code, start, offset(node.end_lineno, node.end_col_offset))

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
            yield Passage(text, [*(at for part in parts for at in part[:-1]), parts[-1][-1]])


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
