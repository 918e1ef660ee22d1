"""Builds the error messages for values that the binder can't fit to the target or a tool."""

from collections.abc import Collection
from copy import copy
from typing import Any

from ..codes import IN_AN_ARGUMENT
from ..diagnostics import Code, Message, Problem, Report, Severity, path_text, quote, quote_all
from ..syntax.node_builder import read_header
from ..syntax.nodes import Node
from ..targets.shapes import Field, Kind, Model, Scalar
from ..targets.target import Hole
from .scalars import doubt_in, expected
from .scope import Scope
from .value_tree import BODY, BROKEN, GROUP, LITERAL, OBJECT, WORD, Value

#: The path from the target to a field. Each step is (the class's names, the field's names).
Trail = tuple[tuple[Collection[str], Collection[str]], ...]


def _name(trail: Trail) -> str:
    return ".".join(next(iter(names)) for _, names in trail)


def _place(trail: Trail) -> str:
    return quote(_name(trail)) if trail else "`OUT`"


def _written(item: Value) -> str:
    if item.alias:
        return quote(item.alias)
    if item.form is LITERAL:
        return quote(item.content.text or str(item.content.value))
    return "This group" if item.form is GROUP else "This value"


def _keys(fields: list[Field]) -> str:
    return quote_all(field.key for field in fields)


class BindingErrors:
    def __init__(self, scope: Scope, report: Report, is_argument: bool) -> None:
        self._scope, self.report, self.is_argument = scope, report, is_argument
        self.problems: list[Problem] = []
        #: The keys and indexes that lead to the value that is being bound.
        self.path: list[Any] = []
        # Caches "Did you mean" suggestions, so a misspelled column gives one message, not several.
        self._nearest: dict[tuple[Model, str], str | None] = {}

    def apart(self) -> "BindingErrors":
        """Returns a copy with its own empty `problems`, for trying one member of a union."""
        twin = copy(self)
        twin.problems = []
        return twin

    def add(
        self, code: Code, message: Message, node: Node, severity: Severity = Severity.ERROR
    ) -> None:
        code = IN_AN_ARGUMENT.get(code, code) if self.is_argument else code
        self.problems.append(Problem(code, message, *node.span, severity, path=tuple(self.path)))

    def _add_unless_allowed(self, code: Code, message: Message, node: Node) -> None:
        self.add(
            code, message, node, Severity.WARNING if code in self.report.allow else Severity.ERROR
        )

    def refuse(self, code: Code, message: Message, item: Value) -> Value:
        """Reports an error, and returns a BROKEN value to use in place of `item`."""
        self.add(code, message, item.node)
        return Value(BROKEN, None, item.node)

    def too_deep(self, node: Node) -> Hole:
        self.path.clear()
        message = Message("A value here is nested too deeply to read.", "Write a flatter value.")
        self.add(Code.TOO_DEEP, message, node)
        return Hole()

    def discard(self, item: Value) -> None:
        """Reports any undeclared aliases inside a value that is being dropped."""
        for leaf in item.leaves():
            if leaf.form is WORD:
                self._undeclared(leaf)

    def _undeclared(self, word: Value, otherwise: str = "") -> None:
        message = self._scope.undeclared(word.content, self.is_argument, self.report, otherwise)
        self.add(Code.UNDECLARED_ALIAS, message, word.node)

    def _has_own_error(self, item: Value) -> bool:
        self.discard(item)
        return item.form is WORD or item.form is BROKEN

    def split_lines(self, item: Value, count: int) -> None:
        message = Message(
            f"Read this value as {count} items, one a line.", "Give each its own tag."
        )
        self.add(Code.SPLIT_LINES, message, item.node, Severity.WARNING)

    def one_item_or_lines(self, item: Value) -> Value:
        brackets = "`[a]`" if self.is_argument else "`[[a]]`"
        message = Message(
            "This text could be one item of the list, or an item on each line.",
            f"Write each item as a quoted string, or put a lone alias in brackets: {brackets}.",
        )
        return self.refuse(Code.AMBIGUOUS_VALUE, message, item)

    def lines_for_objects(self, item: Value) -> Value:
        message = Message(
            "These lines would fill one field of one object, where a list of objects belongs.",
            "Write a table, as in `key(a,b):[[…],[…]]`, or for one object `[{field: alias}]`.",
        )
        return self.refuse(Code.AMBIGUOUS_VALUE, message, item)

    def filler(self, node: Node) -> None:
        message = Message(
            "Every value here is an ellipsis or a rule, so it may only stand for data.",
            'Write the real values, or remove it. For these very characters, write `r"..."`.',
        )
        self.add(Code.AMBIGUOUS_VALUE, message, node)

    def rows_for_mapping(self, item: Value) -> bool:
        """Reports a list of rows where a dict is expected, and returns whether it did.

        Objects with distinct keys, such as `[{a:1},{b:2}]`, are not rows, so they are allowed.
        """
        rows = item.members if item.form is GROUP and not item.key else []
        if any(row.form is not OBJECT for row in rows):
            return False
        members = [member for row in rows for member in row.content]
        keys = {member.key for member in members}
        is_table = any(member.is_cell for member in members)
        if are_rows := is_table or len(keys) < len(members) or keys == {("key",), ("value",)}:
            cause = "This is a list of objects, but one object belongs here."
            self.refuse(
                Code.INVALID_VALUE,
                Message(cause, "Write `{key:value,…}`, with the real keys."),
                item,
            )
        return are_rows

    def surplus(self, items: list[Value], room: str, trail: Trail) -> None:
        """Reports the last of `items` as one value too many, unless one has an error of its own."""
        explained = [item for item in items if self._has_own_error(item)]
        if not explained:
            cause = f"{_written(items[-1])} is one value too many: {_place(trail)} takes {room}."
            message = Message(cause, "Remove it, or put it where it belongs.")
            self.add(Code.TOO_MANY_VALUES, message, items[-1].node)

    def unkeyed(self, item: Value, trail: Trail) -> bool:
        """Reports a value that has no key. Returns whether that is only a warning."""
        if self._has_own_error(item):
            return False
        form = f"`<lvar {next(iter(trail[-1][1]))}.key alias>` or " if trail else ""
        cause = f"{_written(item)} has no key in {_place(trail)}."
        message = Message(cause, f"Write {form}`key: value`.")
        self._add_unless_allowed(Code.UNKEYED_VALUE, message, item.node)
        return Code.UNKEYED_VALUE in self.report.allow

    def unknown_field(
        self, model: Model | None, name: str, item: Value, trail: Trail
    ) -> Field | None:
        """Reports an unknown field name, and returns the field that was probably meant."""
        if model and (model, name) not in self._nearest:
            self._nearest[model, name] = self.report.nearest(name, model.by_name)
        nearest = self._nearest[model, name] if model else None
        if nearest:
            advice = f"Did you mean {quote(nearest)}?"
        elif model:
            advice = f"Its fields are {_keys(model.fields)}." if model.fields else "Write `{}`."
        else:
            advice = "Give its value directly."
        owner = quote(model.names[0]) if model and model.names else _place(trail)
        message = Message(f"{owner} has no field {quote(name)}.", advice)
        add = self.add if trail else self._add_unless_allowed
        add(Code.UNKNOWN_FIELD, message, item.entry or item.node)
        return model.by_name[nearest] if model and nearest else None

    def wrong_class(self, model: Model, item: Value, trail: Trail) -> None:
        wanted = model.names[0] if model.names else _name(trail)
        message = Message(
            f"{_written(item)} is declared for {quote(item.label[0])}, "
            f"but {_place(trail)} takes {quote(wanted)}.",
            f"Declare it as {quote(f'{wanted}.field')}, with one of {_keys(model.fields)}.",
        )
        self.add(Code.TYPE_MISMATCH, message, item.node)

    def several_places(self, item: Value, fields: list[Field]) -> None:
        self.discard(item)
        message = Message(
            f"{_written(item)} fits more than one of {_keys(fields)}.",
            f"Name its place, as in {quote(f'{fields[0].key}: [alias]')}.",
        )
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def field_taken(self, item: Value, field: Field) -> None:
        cause = f"{_written(item)} is named like {quote(field.key)}, which has a value already."
        message = Message(cause, "Give each value its key, as in `{field: alias}`.")
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def misplaced(self, item: Value, by_position: Field, meant: Field) -> None:
        message = Message(
            f"{_written(item)} stands in the place of {quote(by_position.key)}, "
            f"but may be meant for {quote(meant.key)}.",
            f"Give each value its key, as in {quote(f'{{{meant.key}: …}}')}.",
        )
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def nothing_or_content(self, item: Value) -> Value:
        message = Message(
            f"{_written(item)} could mean that there is nothing, or be the only content.",
            "For nothing write `[]` or `null`, and otherwise put it in `[…]` or `{field: …}`.",
        )
        return self.refuse(Code.AMBIGUOUS_VALUE, message, item)

    def names_as_values(self, item: Value, names: list[str]) -> None:
        table = quote(f"key({','.join(names)}):[[…]]", 200)
        message = Message(
            "These strings could be a header, or values.",
            f"Name the columns after the key, as in {table}, or write the values as an object.",
        )
        self.add(Code.AMBIGUOUS_VALUE, message, item.node)

    def quoted_header(self, item: Value) -> bool:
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

    def label_conflict(self, item: Value, label: str, key: str) -> None:
        message = Message(
            f"{_written(item)} is declared as {quote(label)}, but `OUT` gives it to {quote(key)}.",
            "Make the tag and the key agree.",
        )
        self.add(Code.LABEL_CONFLICT, message, item.node, Severity.WARNING)

    def not_a_container(self, item: Value, wanted: str, trail: Trail) -> None:
        if not self._has_own_error(item):
            message = Message(f"{_written(item)} doesn't fit {_place(trail)}.", f"Write {wanted}.")
            self.add(Code.INVALID_VALUE, message, item.node)

    def not_a_scalar(self, shape: Scalar, item: Value, trail: Trail) -> None:
        if item.form is WORD and not shape.kinds & (Kind.TEXT | Kind.FORMATTED):
            self._undeclared(item, f"write {expected(shape)}")
            return
        if self._has_own_error(item):
            return
        text = item.content if item.form is BODY else None
        if item.form is LITERAL:
            text = item.content.text or item.content.value
        if doubt := doubt_in(shape, item):
            self.add(Code.AMBIGUOUS_VALUE, doubt, item.node)
            return
        given = quote(text) if text else "an object" if item.form is OBJECT else "empty"
        place = quote(path_text(tuple(self.path))) if int in map(type, self.path) else _place(trail)
        cause = f"The value for {place} is {given}."
        self.add(Code.INVALID_VALUE, Message(cause, f"Write {expected(shape)}."), item.node)
