"""Validates assembled data, and places each failure at the text that it came from."""

from collections.abc import Iterator
from typing import Any

from attrs import define

from ..actions import ActionCall
from ..diagnostics import Code, Message, Report, printable, quote
from ..syntax.nodes import Entry, Node
from ..targets.shapes import Model
from ..targets.target import Choice, Failure, Hole, Target
from .items import BODY, GROUP, OBJECT, Item, sole


@define
class Origin:
    """Where a list or dict came from. Holding `container` keeps its id from being reused."""

    container: Any
    #: The items behind each key or index.
    slots: Any
    node: Node
    #: Some of its items were lost to errors, so a missing field is no new error.
    incomplete: bool = False
    model: Model | None = None


class Validation:
    def __init__(self, target: Target, report: Report, context: Any = None) -> None:
        self.target, self.report, self.context = target, report, context
        self.origins: dict[int, Origin] = {}
        self.choices: dict[int, Choice] = {}

    def check(self, data: Any, node: Node, name: str = "", schema: Any = None) -> Any:
        """The validated value, or a Hole. Calls that are yet to run are taken on trust."""
        choices = list(self._choices_in(data, schema is None)) if self.choices else ()
        value, failures = self.target.validate_in(self.context, data, schema, choices)
        return self.place_all(failures, data, node, name) if failures else value

    def place_all(self, failures: list[Failure], data: Any, node: Node, name: str = "") -> Hole:
        placed = set()
        for failure in failures:
            if (place := self._place(failure, data, node, name)) and place[0] not in placed:
                placed.add(place[0])
                self.report.error(*place[1:])
                self.report.host_failure = failure.host_failure or self.report.host_failure
        return Hole()

    def _choices_in(self, data: Any, with_own: bool = True) -> Iterator[Choice]:
        """The choices of union members in `data`, in the order that validation meets them."""
        choice, origin = self.choices.get(id(data)), self.origins.get(id(data))
        if choice and with_own:
            yield choice
        if origin:
            members = data
            if isinstance(data, dict):
                fields = origin.model.fields if origin.model else ()
                members = ({field.key: None for field in fields} | data).values()
            for member in members:
                yield from self._choices_in(member)

    def _place(
        self, failure: Failure, data: Any, node: Node, name: str
    ) -> tuple[str, Code, Message, int, int] | None:
        """The error for a failure, led by the name of its slot. None if it is no news."""
        items: list[Item] = []
        for step in failure.path[:-1] if failure.missing else failure.path:
            if self._is_unknown(data):
                return None
            origin = self.origins.get(id(data))
            if isinstance(data, dict) and step in data:
                name = f"{name}.{step}" if name else str(step)
            elif isinstance(data, list) and isinstance(step, int) and 0 <= step < len(data):
                name = f"{name}[{step}]"
            else:
                continue  # the name of a union's member, or of a validator
            data, items = data[step], _behind(origin, step)
            node = (sole(items) or items[0]).node if items else node
        origin = self.origins.get(id(data))
        if failure.missing:
            if self._is_unknown(data) or (origin and origin.incomplete):
                return None
            key = failure.path[-1]
            if columns := _columns(items, key):
                cause = f"The table has no column for the required field {quote(str(key))}."
                message = Message(cause, "Add the column, with a cell in each row.")
                return f"{columns.start} {key}", Code.MISSING_FIELD, message, *columns.span
            name = f"{name}[{key}]" if isinstance(key, int) else f"{name}.{key}".lstrip(".")
            message = Message(f"The required field {quote(name)} has no value.", "Add it to `OUT`.")
            return name, Code.MISSING_FIELD, message, *self._span(node, items, origin)
        if self._holds_unknown(data):
            return None
        only = sole(items)
        written = f" {quote(only.value)}" if only and only.form is BODY else ""
        subject = f"The value{written} for {quote(name)}" if name else "The answer"
        message = Message(f"{subject} is not valid.", f"{printable(failure.message).rstrip('.')}.")
        return name, Code.INVALID_VALUE, message, *self._span(node, items, origin)

    def _span(self, node: Node, items: list[Item], origin: Origin | None) -> tuple[int, int]:
        if origin and items and items[0].form is GROUP:
            node = origin.node
        return node.start, node.end

    def _is_unknown(self, value: Any) -> bool:
        """Whether a value is yet to come, or has had its error."""
        choice = self.choices.get(id(value))
        return isinstance(choice.value if choice else value, Hole | ActionCall)

    def _holds_unknown(self, value: Any) -> bool:
        origin = self.origins.get(id(value))
        if origin is None or self._is_unknown(value):
            return self._is_unknown(value)
        members = value.values() if isinstance(value, dict) else value
        return origin.incomplete or any(map(self._holds_unknown, members))


def _behind(origin: Origin | None, step: Any) -> list[Item]:
    """The items behind a key or an index. There are none if a validator added it."""
    try:
        return origin.slots[step] if origin else []
    except LookupError:
        return []


def _columns(row: list[Item], key: Any) -> Entry | None:
    """The first column of the table that `row` is from, if it is a row and lacks that column."""
    cells = row[0].value if len(row) == 1 and row[0].form is OBJECT else []
    entry = cells[0].entry if cells and all(cell.key[:1] != (key,) for cell in cells) else None
    return entry if isinstance(entry, Entry) and entry.is_cell else None
