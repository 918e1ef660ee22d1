"""Builds the entries of an OUT from Lark's tree."""

from typing import Any

from lark import Token, Tree, UnexpectedInput

from ..diagnostics import Code
from . import messages
from .fast_tokens import name_list, name_rows
from .grammar import TooDeepError, lark_parser, pattern
from .nodes import Entry, Mistake, Value
from .tables import Column
from .trees import span_of
from .values import ValueBuilder


def read_header(text: str) -> Column | None:
    """A table's key and columns, such as `items(name,count)`; None if anything is wrong."""
    builder = OutBuilder(text, 0, 0)
    try:
        tree: Any = lark_parser().parse(f"{text}:[]", start="table")
    except (UnexpectedInput, TooDeepError):
        return None
    header = builder.column(tree.children[0])
    return None if builder.problems else header


class OutBuilder(ValueBuilder):
    __slots__ = ()

    def out_entries(self, tree: Tree[Token]) -> list[Entry]:
        children: list[Any] = tree.children
        opener, closer = children[0], children[-1]
        if not closer:
            end = opener.start_pos + len("OUT{")
            self.report(Code.UNCLOSED_OUT, messages.UNCLOSED_OUT, opener.start_pos, end)
        entries = self.entries(children[1:-1])
        self.refuse_two_readings(entries, opener.start_pos, closer.end_pos)
        return entries

    def value(self, node: Any) -> Value:
        if type(node) is Token and node.type in ("NAMES", "ROWS"):
            build = name_list if node.type == "NAMES" else name_rows
            return build(self, *span_of(node))
        return super().value(node)

    def add_unkeyed(self, entries: list[Entry], child: Any) -> None:
        if entries and self._continues_mistake(entries[-1], child):
            return
        if type(child) is Token and child.type == "MISTAKE":
            written, start = child.rstrip(), span_of(child)[0]
            mistake = self.mistake(messages.bad_entry(written), start, start + len(written))
            entries.append(Entry((), mistake, *mistake.span))
        else:
            super().add_unkeyed(entries, child)

    def _continues_mistake(self, previous: Entry, child: Any) -> bool:
        """`a: 1,249.50` and `a: Hello, you` are one error each, not one for each part."""
        start, end = span_of(child)
        value_start, value_end = (at - self.offset for at in previous.value.span)
        if type(child) is Tree or child[0] == "[" or "\n" in self.text[value_end:start]:
            return False
        if isinstance(previous.value, Mistake):
            previous.value.end = previous.end = self.offset + end
            return True
        if child[0].isdigit() and self.text[start - 2].isdigit() and start - value_end == 1:
            digits = pattern("[^\\s}]*[0-9]").match(self.text, value_start, value_start + 100)
            message = messages.thousands(digits[0] if digits else child)
            previous.value = self.mistake(message, value_start, end)
            return True
        return False
