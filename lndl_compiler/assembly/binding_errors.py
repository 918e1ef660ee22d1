"""Reports what the binder can't place, in the writer's terms."""

from ..diagnostics import Code, Report, quote, quote_all
from ..syntax.nodes import Node
from .items import BODY, BROKEN, GROUP, LITERAL, OBJECT, WORD, Item, Resolver
from .routing import Trail
from .scalars import expected
from .shapes import Field, Model, Scalar


def slot_name(trail: Trail) -> str:
    return ".".join(next(iter(names)) for _, names in trail)


def _slot(trail: Trail) -> str:
    return quote(slot_name(trail)) if trail else "`OUT`"


def _written(item: Item) -> str:
    if item.alias:
        return quote(item.alias)
    if item.form is LITERAL:
        return quote(item.value.text or str(item.value.value))
    return "This group" if item.form is GROUP else "This value"


class Faults:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self.report: Report = resolver.report

    def error(self, code: Code, message: str, node: Node) -> None:
        self.report.error(code, message, node.start, node.end)

    def discard(self, item: Item) -> None:
        """An item that goes nowhere may still hold mistyped aliases."""
        for leaf in item.leaves():
            if leaf.form is WORD:
                self.resolver.report_undeclared(leaf)

    def _has_own_error(self, item: Item) -> bool:
        self.discard(item)
        return item.form is WORD or item.form is BROKEN

    def surplus(self, items: list[Item], room: str, trail: Trail) -> None:
        """`items` are all that a slot got, or all that it had no room for."""
        explained = [item for item in items if self._has_own_error(item)]
        if not explained:
            message = (
                f"{_written(items[-1])} is one value too many: {_slot(trail)} takes {room}. "
                "Remove it, or put it where it belongs."
            )
            self.error(Code.TOO_MANY_VALUES, message, items[-1].node)

    def unkeyed(self, item: Item, trail: Trail) -> bool:
        """Whether the value was dropped with only a warning."""
        if self._has_own_error(item):
            return False
        form = f"`<lvar {next(iter(trail[-1][1]))}.key alias>` or " if trail else ""
        message = f"{_written(item)} has no key in {_slot(trail)}. Write {form}`key: value`."
        self.report.error_unless_allowed(Code.UNKEYED_VALUE, message, *item.node.span)
        return Code.UNKEYED_VALUE in self.report.allow

    def unknown_field(
        self, model: Model | None, name: str, item: Item, trail: Trail
    ) -> Field | None:
        """Returns the field that was probably meant."""
        nearest = self.report.nearest(name, model.by_name) if model else None
        if nearest:
            advice = f"Did you mean {quote(nearest)}?"
        elif model:
            advice = f"Its fields are {quote_all(field.key for field in model.fields)}."
        else:
            advice = "Give its value directly."
        owner = quote(model.names[0]) if model and model.names else _slot(trail)
        message = f"{owner} has no field {quote(name)}. {advice}"
        node = item.entry or item.node
        add = self.report.error if trail else self.report.error_unless_allowed
        add(Code.UNKNOWN_FIELD, message, node.start, node.end)
        return model.by_name[nearest] if model and nearest else None

    def wrong_class(self, model: Model, item: Item, trail: Trail) -> None:
        wanted = model.names[0] if model.names else slot_name(trail)
        message = (
            f"{_written(item)} is declared for {quote(item.label[0])}, but {_slot(trail)} takes "
            f"{quote(wanted)}. Declare it as {quote(f'{wanted}.field')}, with one of "
            f"{quote_all(field.key for field in model.fields)}."
        )
        self.error(Code.TYPE_MISMATCH, message, item.node)

    def several_places(self, item: Item, fields: list[Field]) -> None:
        self.discard(item)
        message = (
            f"{_written(item)} fits more than one of {quote_all(field.key for field in fields)}. "
            f"Name its place, as in {quote(f'{fields[0].key}: [alias]')}."
        )
        self.error(Code.AMBIGUOUS_VALUE, message, item.node)

    def not_a_scalar(self, shape: Scalar, item: Item, trail: Trail) -> None:
        if self._has_own_error(item):
            return
        if item.form in (GROUP, OBJECT):
            given = "an object" if item.form is OBJECT else "empty"
        elif item.form is BODY:
            given = quote(item.value) if item.value else "empty"
        else:
            given = _written(item)
        message = f"The value for {_slot(trail)} is {given}. Write {expected(shape)}."
        self.error(Code.INVALID_VALUE, message, item.node)
