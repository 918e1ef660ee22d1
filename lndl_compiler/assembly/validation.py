"""Validates assembled data, and places each failure at the text that it came from."""

from typing import Any

from attrs import define, frozen

from ..actions import ActionCall
from ..diagnostics import Code, Report, printable, quote
from ..syntax.nodes import Node
from .items import BODY, GROUP, Item, sole
from .target import Failure, Target


@frozen
class Hole:
    """Stands in the data for a value whose error has been reported."""


@define
class Origin:
    """Where a list or dict came from. Holding `container` keeps its id from being reused."""

    container: Any
    #: The items behind each key or index.
    slots: Any
    node: Node
    #: Some of its items were lost to errors, so a missing field is no new error.
    incomplete: bool = False


class Validation:
    def __init__(self, target: Target, report: Report, context: Any = None) -> None:
        self.target, self.report, self.context = target, report, context
        self.origins: dict[int, Origin] = {}
        #: Union members, already validated as the class that was picked for them.
        self.settled: dict[int, Any] = {}

    def check(self, data: Any, node: Node, name: str = "", schema: Any = None) -> Any:
        """The validated value, or a Hole. Calls that are yet to run are taken on trust."""
        given = self._settle(data) if self.settled else data
        value, failures = self.target.validate_in(self.context, given, schema)
        placed = set()
        for failure in failures:
            if failure.host_failure and not self._holds_unknown(data):
                self.report.host_failure = failure.host_failure
            if (place := self._place(failure, data, node, name)) and place[0] not in placed:
                placed.add(place[0])
                self.report.error(*place[1:])
        return Hole() if failures else value

    def _settle(self, data: Any) -> Any:
        if id(data) in self.settled:
            return self.settled[id(data)]
        if id(data) not in self.origins:
            return data
        if isinstance(data, dict):
            return {key: self._settle(value) for key, value in data.items()}
        return [self._settle(value) for value in data]

    def _place(
        self, failure: Failure, data: Any, node: Node, name: str
    ) -> tuple[str, Code, str, int, int] | None:
        items: list[Item] = []
        for step in failure.path[:-1] if failure.missing else failure.path:
            if self._is_unknown(data):
                return None
            origin = self.origins.get(id(data))
            if isinstance(data, dict) and step in data:
                name = f"{name}.{step}" if name else str(step)
            elif isinstance(data, list) and isinstance(step, int) and step < len(data):
                name = f"{name}[{step}]"
            else:
                continue  # the name of a union's member, or of a validator
            data, items = data[step], origin.slots[step] if origin else []
            node = (sole(items) or items[0]).node if items else node
        origin = self.origins.get(id(data))
        if failure.missing:
            if self._is_unknown(data) or (origin and origin.incomplete):
                return None
            key = failure.path[-1]
            name = f"{name}[{key}]" if isinstance(key, int) else f"{name}.{key}".lstrip(".")
            message = f"The required field {quote(name)} has no value. Add it to `OUT`."
            return name, Code.MISSING_FIELD, message, *self._span(node, items, origin)
        if self._holds_unknown(data):
            return None
        only = sole(items)
        written = f" {quote(only.value)}" if only and only.form is BODY else ""
        subject = f"The value{written} for {quote(name)}" if name else "The answer"
        message = f"{subject} is not valid. {printable(failure.message).rstrip('.')}."
        return name, Code.INVALID_VALUE, message, *self._span(node, items, origin)

    def _span(self, node: Node, items: list[Item], origin: Origin | None) -> tuple[int, int]:
        if origin and items and items[0].form is GROUP:
            node = origin.node
        return node.start, node.end

    def _is_unknown(self, value: Any) -> bool:
        return isinstance(self.settled.get(id(value), value), Hole | ActionCall)

    def _holds_unknown(self, value: Any) -> bool:
        origin = self.origins.get(id(value))
        if origin is None or self._is_unknown(value):
            return self._is_unknown(value)
        members = value.values() if isinstance(value, dict) else value
        return origin.incomplete or any(map(self._holds_unknown, members))
