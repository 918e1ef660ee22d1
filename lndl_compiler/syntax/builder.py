"""Builds the AST of one block from Lark's tree."""

from typing import Any

from lark import Token, Tree

from .declarations import declaration
from .fast_tokens import flat_lacts, keyed_names, lvars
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
            if type(child) is Token:
                self._token(child)
            elif child.data == "out":
                self.out(child)
            else:
                self.declarations.append(declaration(self, *span_of(child)))

    def _token(self, token: Any) -> None:
        kind, start, end = token.type, token.start_pos, token.end_pos
        if kind == "PROSE":
            self.prose.append((self.offset + start, self.offset + end))
        elif kind == "LVARS":
            self.declarations += lvars(self, start, end)
        elif kind == "FLAT_LACTS":
            self.declarations += flat_lacts(self, start, end)
        elif kind == "LACT":
            self.declarations.append(declaration(self, start, end))
        elif kind == "NAMES_OUT" and (entries := keyed_names(self, start, end)):
            self.add_out(entries, start, end)
        elif kind == "DATA_OUT" and (out := read_data_out(token.value, self.offset + start)):
            self.outs.append(out)
        else:
            self._out_by_rules(token.value, self.offset + start)

    def out(self, tree: Tree[Token]) -> None:
        self.add_out(self.out_entries(tree), *span_of(tree))

    def add_out(self, entries: list[Entry], start: int, end: int) -> None:
        out = OutBlock()
        out.entries, out.start, out.end = entries, self.offset + start, self.offset + end
        self.outs.append(out)

    def _out_by_rules(self, written: str, offset: int) -> None:
        """For an OUT that came as one token, but has something to report."""
        piece = Builder(written, offset, self.indent)
        piece.out(lark_parser().parse(written, start="out"))
        self.outs += piece.outs
        self.problems += piece.problems
