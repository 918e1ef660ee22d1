"""Reports what the binder can't place, in the writer's terms."""

from ..diagnostics import Code, Message, Report, quote, quote_all
from ..syntax.literals import LiteralError
from ..syntax.nodes import Node
from ..syntax.out_builder import read_header
from ..targets.shapes import Field, Kind, Model, Scalar
from .items import BODY, BROKEN, GROUP, LITERAL, OBJECT, WORD, Item, Resolver
from .routing import Trail
from .scalars import doubt_in, expected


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


def _keys(fields: list[Field]) -> str:
    return quote_all(field.key for field in fields)


class BindingErrors:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self.report: Report = resolver.report
        # Each row of a table must get the same message for a column, so that it shows once.
        self._nearest: dict[tuple[Model, str], str | None] = {}

    def add(self, code: Code, message: Message, node: Node) -> None:
        self.report.error(code, message, node.start, node.end)

    def discard(self, item: Item) -> None:
        """An item that goes nowhere may still hold mistyped aliases."""
        for leaf in item.leaves():
            if leaf.form is WORD:
                self.resolver.report_undeclared(leaf)

    def _has_own_error(self, item: Item) -> bool:
        self.discard(item)
        return item.form is WORD or item.form is BROKEN

    def unreadable(self, item: Item, failure: LiteralError) -> Item:
        """Returns the item that stands in for the body."""
        self.add(Code.INVALID_VALUE, failure.message, item.node)
        return Item(BROKEN, None, item.node)

    def surplus(self, items: list[Item], room: str, trail: Trail) -> None:
        """`items` are all that a slot got, or all that it had no room for."""
        explained = [item for item in items if self._has_own_error(item)]
        if not explained:
            cause = f"{_written(items[-1])} is one value too many: {_slot(trail)} takes {room}."
            message = Message(cause, "Remove it, or put it where it belongs.")
            self.add(Code.TOO_MANY_VALUES, message, items[-1].node)

    def unkeyed(self, item: Item, trail: Trail) -> bool:
        """Whether the value was dropped with only a warning."""
        if self._has_own_error(item):
            return False
        form = f"`<lvar {next(iter(trail[-1][1]))}.key alias>` or " if trail else ""
        cause = f"{_written(item)} has no key in {_slot(trail)}."
        message = Message(cause, f"Write {form}`key: value`.")
        self.report.error_unless_allowed(Code.UNKEYED_VALUE, message, *item.node.span)
        return Code.UNKEYED_VALUE in self.report.allow

    def unknown_field(
        self, model: Model | None, name: str, item: Item, trail: Trail
    ) -> Field | None:
        """Returns the field that was probably meant."""
        if model and (model, name) not in self._nearest:
            self._nearest[model, name] = self.report.nearest(name, model.by_name)
        nearest = self._nearest[model, name] if model else None
        if nearest:
            advice = f"Did you mean {quote(nearest)}?"
        elif model:
            advice = f"Its fields are {_keys(model.fields)}." if model.fields else "Write `{}`."
        else:
            advice = "Give its value directly."
        owner = quote(model.names[0]) if model and model.names else _slot(trail)
        message = Message(f"{owner} has no field {quote(name)}.", advice)
        add = self.report.error if trail else self.report.error_unless_allowed
        add(Code.UNKNOWN_FIELD, message, *(item.entry or item.node).span)
        return model.by_name[nearest] if model and nearest else None

    def wrong_class(self, model: Model, item: Item, trail: Trail) -> None:
        wanted = model.names[0] if model.names else slot_name(trail)
        message = Message(
            f"{_written(item)} is declared for {quote(item.label[0])}, "
            f"but {_slot(trail)} takes {quote(wanted)}.",
            f"Declare it as {quote(f'{wanted}.field')}, with one of {_keys(model.fields)}.",
        )
        self.add(Code.TYPE_MISMATCH, message, item.node)

    def several_places(self, item: Item, fields: list[Field]) -> None:
        self.discard(item)
        message = Message(
            f"{_written(item)} fits more than one of {_keys(fields)}.",
            f"Name its place, as in {quote(f'{fields[0].key}: [alias]')}.",
        )
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def field_taken(self, item: Item, field: Field) -> None:
        cause = f"{_written(item)} is named like {quote(field.key)}, which has a value already."
        message = Message(cause, "Give each value its key, as in `{field: alias}`.")
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def misplaced(self, item: Item, by_position: Field, meant: Field) -> None:
        message = Message(
            f"{_written(item)} stands in the place of {quote(by_position.key)}, "
            f"but may be meant for {quote(meant.key)}.",
            f"Give each value its key, as in {quote(f'{{{meant.key}: …}}')}.",
        )
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def nothing_or_content(self, item: Item) -> None:
        message = Message(
            f"{_written(item)} could mean that there is nothing, or be the only content.",
            "For nothing write `[]` or `null`, and otherwise put it in `[…]` or `{field: …}`.",
        )
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def names_as_values(self, item: Item, names: list[str]) -> None:
        table = quote(f"key({','.join(names)}):[[…]]", 200)
        message = Message(
            "These strings could be a header, or values.",
            f"Name the columns after the key, as in {table}, or write the values as an object.",
        )
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def quoted_header(self, item: Item) -> bool:
        """Reports a key such as `"rows(a,b)"`. Returns whether the item has one."""
        key = item.key[0]
        header = item.form is GROUP and key.endswith(")") and "(" in key and read_header(key)
        if header:
            message = Message(
                f"{quote(key)} is in quotes, so it is one key and has no columns.",
                "Write a table's key and columns without quotes around them.",
            )
            self.add(Code.UNKNOWN_FIELD, message, item.entry or item.node)
        return bool(header)

    def label_conflict(self, item: Item, label: str, key: str) -> None:
        message = Message(
            f"{_written(item)} is declared as {quote(label)}, but `OUT` gives it to {quote(key)}.",
            "Make the tag and the key agree.",
        )
        self.report.warning(Code.LABEL_CONFLICT, message, *item.node.span)

    def not_a_container(self, item: Item, wanted: str, trail: Trail) -> None:
        if not self._has_own_error(item):
            message = Message(f"{_written(item)} doesn't fit {_slot(trail)}.", f"Write {wanted}.")
            self.add(Code.INVALID_VALUE, message, item.node)

    def not_a_scalar(self, shape: Scalar, item: Item, trail: Trail) -> None:
        if item.form is WORD and not shape.kinds & (Kind.TEXT | Kind.FORMATTED):
            self.resolver.report_undeclared(item, f"write {expected(shape)}")
            return
        if self._has_own_error(item):
            return
        text = item.value if item.form is BODY else None
        if item.form is LITERAL:
            text = item.value.text or item.value.value
        if text and (doubt := doubt_in(shape, text)):
            self.add(Code.AMBIGUOUS_VALUE, doubt, item.node)
            return
        given = quote(text) if text else "an object" if item.form is OBJECT else "empty"
        cause = f"The value for {_slot(trail)} is {given}."
        self.add(Code.INVALID_VALUE, Message(cause, f"Write {expected(shape)}."), item.node)
