"""Evaluates a call's arguments: literals, and the values, notes and results that they name."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import frozen

from ..actions import ActionCall
from ..diagnostics import Code, Message, Report, quote
from ..exact_numbers import as_literal
from ..syntax.messages import near_tag
from ..syntax.nodes import NOTE, Declaration, Group, Lact, Literal, Node, Object, Reference, Value
from ..syntax.reader import Reading
from .call_needs import Path, by_name, split_name
from .results import NotPassableError, passed


@frozen
class Awaited:
    """Stands in a call's arguments for a result that has not come yet."""

    name: str


class NoteText(str):
    """A note's text, which also remembers the `exact` body that an argument gets."""

    exact: str


def note_text(content: str, exact: str) -> str:
    if content == exact:
        return content
    text = NoteText(content)
    text.exact = exact
    return text


class Slot:
    """A place in a call's arguments. With no tool to say what it takes, nothing is converted."""

    def member(self, key: Any) -> "Slot":
        return self

    def leaves_out_null(self, key: Any) -> bool:
        return False

    def literal(self, node: Literal) -> Any:
        return as_literal(node.value, node.text)

    def text(self, exact: str, place: Node) -> Any:
        return exact


ANY_SLOT = Slot()


class Arguments:
    def __init__(
        self,
        reading: Reading,
        report: Report,
        results: Mapping[str, Any],
        notes: Mapping[str, Any],
        used: set[str],
        chains: bool,
    ) -> None:
        self.reading, self.report, self.results, self.notes = reading, report, results, notes
        self.used, self.chains = used, chains
        #: How many names have been found to have no value yet, or none at all.
        self.unknowns = 0

    @cached_property
    def declared(self) -> dict[str, Declaration]:
        return by_name(self.reading.program)

    def value(self, node: Value, slot: Slot) -> Any:
        if isinstance(node, Literal):
            return slot.literal(node)
        if isinstance(node, Reference):
            return self._named(node, slot)
        if isinstance(node, Group):
            items = [self.value(item, slot.member(at)) for at, item in enumerate(node.items)]
            return tuple(items) if node.is_tuple else items
        assert isinstance(node, Object)
        return {
            entry.key[0]: self.value(entry.value, slot.member(entry.key[0]))
            for entry in node.entries
            if not (is_null(entry.value) and slot.leaves_out_null(entry.key[0]))
        }

    def _named(self, node: Reference, slot: Slot) -> Any:
        name, path = (node.name, ()) if node.name in self.declared else split_name(node)
        declared, key = self.declared.get(name), name.removeprefix(f"{NOTE}.")
        if key in self.reading.broken:
            return self._unknown(node)
        if isinstance(declared, Lact):
            return self._result(node, declared.alias, path)
        if declared:
            self.used.add(declared.alias)
            return self._text(node, declared.exact, path, slot)
        if key != name and key in self.notes:
            note = self.notes[key]
            if isinstance(note, str):
                return self._text(node, getattr(note, "exact", note), path, slot)
            return self._part(node, name, note, path)
        if name in self.results:
            return self._result(node, name, path)
        return self._unknown(node, self._undeclared(node.name, name))

    def _text(self, node: Reference, exact: str, path: Path, slot: Slot) -> Any:
        if not path:
            return slot.text(exact, node)
        cause = f"{quote(node.name)} names a part of a value, and a value is only text."
        return self._unknown(node, Message(cause, "Write the part itself, or give it its own tag."))

    def _result(self, node: Reference, alias: str, path: Path) -> Any:
        if not self.chains:
            cause = f"{quote(node.name)} names a call's result, which a call can't take."
            advice = "Read the result first, and then write the value itself."
            return self._unknown(node, Message(cause, advice))
        if alias not in self.results:
            return self._unknown(node)
        return self._part(node, alias, self.results[alias], path)

    def _part(self, node: Reference, name: str, result: Any, path: Path) -> Any:
        if isinstance(result, ActionCall):  # a note whose call has not run
            return self._unknown(node, self._undeclared(node.name, name))
        try:
            return passed(result, path)
        except NotPassableError as failure:
            cause = f"{quote(node.name)} has no value: the result of {quote(name)} {failure}."
            message = Message(cause, "Name another part of it, or write the value itself.")
            return self._unknown(node, message, Code.INVALID_ARGUMENT)

    def _undeclared(self, written: str, name: str) -> Message:
        values = (
            each for each, node in self.declared.items() if self.chains or type(node) is not Lact
        )
        nearest = self.report.nearest(name, [*values, *(f"{NOTE}.{key}" for key in self.notes)])
        tag = quote(f"<lvar {name}>text</lvar>")
        advice = f"Declare it in this reply, as {tag}, or quote it if the word itself is the text."
        if self.report.may_search() and (near := near_tag(self.report.reply, name)):
            return near
        return Message(
            f"{quote(written)} is a name, and no value is declared under it.",
            f"Did you mean {quote(nearest)}?" if nearest else advice,
        )

    def _unknown(
        self, node: Reference, message: Message | None = None, code: Code = Code.INVALID_CALL
    ) -> Awaited:
        self.unknowns += 1
        if message:
            self.report.error(code, message, node.start, node.end)
        return Awaited(node.name)


def is_null(node: Value) -> bool:
    return type(node) is Literal and node.value is None
