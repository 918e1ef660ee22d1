"""Builds the AST of one block from Lark's tree."""

from typing import Any

from lark import Token, Tree

from .declarations import declaration
from .fast_tokens import flat_lacts, lvars
from .grammar import lark_parser
from .literal_data import read_data_out
from .nodes import Declaration, Entry, OutBlock
from .out_builder import OutBuilder
from .trees import span_of


class Builder(OutBuilder):
    """Collects the nodes of one block."""

    __slots__ = ("broken_aliases", "declarations", "outs", "prose")

    def __init__(self, text: str, offset: int, indent: int) -> None:
        super().__init__(text, offset, indent)
        self.declarations: list[Declaration] = []
        self.outs: list[OutBlock] = []
        self.prose: list[tuple[int, int]] = []
        #: The words in the headers of tags that could not be read.
        self.broken_aliases: set[str] = set()

    def program(self, tree: Tree[Token]) -> None:
        child: Any
        for child in tree.children:
            kind = child.data if type(child) is Tree else child.type
            start, end = span_of(child)
            if kind == "out":
                self.out(child)
            elif kind == "PROSE":
                self.prose.append((self.offset + start, self.offset + end))
            elif kind == "LVARS":
                self.declarations += lvars(self, start, end)
            elif kind == "FLAT_LACTS":
                self.declarations += flat_lacts(self, start, end)
            elif kind == "DATA_OUT":
                self._data_out(child.value, self.offset + start)
            else:
                self.declarations.append(declaration(self, start, end))

    def out(self, tree: Tree[Token]) -> None:
        self.add_out(self.out_entries(tree), *span_of(tree))

    def add_out(self, entries: list[Entry], start: int, end: int) -> None:
        out = OutBlock()
        out.entries, out.start, out.end = entries, self.offset + start, self.offset + end
        self.outs.append(out)

    def _data_out(self, written: str, offset: int) -> None:
        if out := read_data_out(written, offset):
            self.outs.append(out)
            return
        piece = Builder(written, offset, self.indent)
        piece.out(lark_parser().parse(written, start="out"))
        self.outs += piece.outs
        self.problems += piece.problems
