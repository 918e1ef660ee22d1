"""The names that a reply can use, and where each came from."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, final

from ..diagnostics import Message, Report, quote
from ..parsed_reply import ParsedReply
from ..syntax.messages import near_tag
from ..syntax.nodes import NOTE, Declaration, Lact, Reference

NOTE_PREFIX = f"{NOTE}."


class NoteText(str):
    """A note's trimmed text. `exact` is the untrimmed text, used when a tool is passed the note."""

    exact: str


def note_text(content: str, exact: str) -> str:
    if content == exact:
        return content
    text = NoteText(content)
    text.exact = exact
    return text


@final
class HostValue(NamedTuple):
    """A result or a note that the host holds."""

    value: Any
    #: Whether the value is from an earlier round. If so, a `<lact>` of the same name runs anew.
    is_earlier: bool
    #: If set, why OUT can't use the value. `not_in_argument` is the same for a call's argument.
    not_in_answer: Message | None = None
    not_in_argument: Message | None = None


def host_values_from(
    results: Mapping[str, Any] | None, notes: Mapping[str, Any] | None, are_earlier: bool = False
) -> dict[str, HostValue]:
    """Converts the results and notes given to `compile` into a dict by alias or `note.key`."""
    given = (
        {alias: HostValue(each, are_earlier) for alias, each in results.items()} if results else {}
    )
    for key, note in notes.items() if notes else ():
        given[f"{NOTE_PREFIX}{key}"] = HostValue(note, True)
    return given


class Scope(NamedTuple):
    parsed: ParsedReply
    given: Mapping[str, HostValue]
    #: Whether a call's argument may refer to another call's result.
    chains: bool = False

    def find(self, name: str) -> Declaration | HostValue | None:
        return self.parsed.declared.get(name) or self.given.get(name)

    def result_of(self, call: Lact) -> HostValue | None:
        """The result of a call of this reply, if it has run."""
        given = self.given.get(call.alias)
        return None if given is None or given.is_earlier else given

    def is_broken(self, name: str) -> bool:
        broken = self.parsed.broken
        return bool(broken) and (name in broken or name.split(".", 1)[-1] in broken)

    def undeclared(
        self, name: str, is_argument: bool, report: Report, otherwise: str = ""
    ) -> Message:
        """Builds the error for an unknown name. `otherwise` replaces the advice to add quotes."""
        given = self.given.get(name)
        if barred := given and (given.not_in_argument if is_argument else given.not_in_answer):
            return barred
        if report.may_search() and (near := near_tag(self.parsed.reply, name)):
            return near
        if nearest := report.nearest(name, self._usable(is_argument)):
            advice = f"Did you mean {quote(nearest)}?"
        else:
            otherwise = otherwise or "put it in quotes if the word itself is the text"
            tag = quote(f"<lvar {name}>…</lvar>")
            advice = f"Declare it in this reply, as {tag}, or {otherwise}."
        return Message(f"{quote(name)} is not a declared alias.", advice)

    def _usable(self, is_argument: bool) -> Iterable[str]:
        for name, node in self.parsed.declared.items():
            if self.chains or not (is_argument and type(node) is Lact):
                yield name
        yield from self.notes()

    def notes(self) -> Iterable[str]:
        named = (name for names in (self.parsed.declared, self.given) for name in names)
        return (name for name in named if name.startswith(NOTE_PREFIX))


def split_name(reference: Reference) -> tuple[str, tuple[str | int, ...]]:
    """Splits off the alias or note name: `rows[0].id` gives `rows` and the path (0, "id")."""
    head, *path = reference.path
    if head == NOTE and path and isinstance(path[0], str):
        return f"{NOTE_PREFIX}{path[0]}", tuple(path[1:])
    return str(head), tuple(path)
