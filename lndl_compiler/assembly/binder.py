"""Fills a target's shape with the items in OUT."""

from collections.abc import Mapping as AnyMapping
from collections.abc import Set
from typing import Any

from ..diagnostics import Code, Problem, Severity, quote, quote_all
from ..syntax.literals import LiteralError, has_leading_zero
from ..syntax.messages import leading_zero
from ..syntax.nodes import Node
from . import bodies
from .binding_errors import Faults, slot_name
from .fields import FieldSorter
from .items import BODY, BROKEN, CALL, GROUP, LITERAL, OBJECT, RESULT, WORD, Item, Resolver, sole
from .list_grouping import numbered_runs, split_runs
from .routing import Router, Trail
from .scalars import NO_READING, choice, from_literal, from_result, from_text
from .shapes import (
    ANYTHING,
    Anything,
    Kind,
    Mapping,
    Model,
    Option,
    Scalar,
    Sequence,
    Shape,
    Union,
    is_container,
    without_null,
)
from .target import Target
from .unions import candidates
from .validation import Hole, Origin, Validation

# One body named many times could otherwise cost its size for each mention.
_DECODING_PER_CHARACTER = 16
_FREE_DECODING = 1 << 20
_ANY_MAPPING = Mapping(ANYTHING, ANYTHING)
_LONGEST_QUICK_INTEGER = 18


class Binder:
    """`items` are always those that have reached one slot, and `trail` the way to that slot."""

    def __init__(
        self, target: Target, resolver: Resolver, validates: bool = True, context: Any = None
    ) -> None:
        self.report = resolver.report
        self.faults = Faults(resolver)
        self.router = Router(target.class_names)
        self.validation = Validation(target, self.report, context)
        self._validates = validates
        self._origins = self.validation.origins
        self._decoding_left = (
            resolver.reading.program.end * _DECODING_PER_CHARACTER + _FREE_DECODING
        )
        self._conversions = 0
        self._attempts: dict[Any, tuple[Any, list[Problem], int, list[Item]]] = {}

    def fill(self, shape: Shape, items: list[Item], trail: Trail) -> Any:
        if type(shape) is Scalar:
            return self._scalar(shape, items, trail)
        if type(shape) is Model:
            return self._model(shape, items, trail)
        if type(shape) is Sequence:
            return self._sequence(shape, items, trail)
        if type(shape) is Mapping:
            return self._mapping(shape, items, trail)
        if type(shape) is Union:
            return self._union(shape, items, trail)
        return self._anything(items, trail)

    def _scalar(self, shape: Scalar, items: list[Item], trail: Trail) -> Any:
        while len(items) == 1 and items[0].form is GROUP and items[0].value and not items[0].key:
            items = items[0].value
        for item in items:
            if item.key:
                self.faults.unknown_field(None, item.key[0], item, trail)
                return Hole()
        if len(items) > 1:
            self.faults.surplus(items, "one", trail)
            return Hole()
        item = items[0]
        value = self._read(shape, item)
        if value is not NO_READING:
            return value
        if not self._validates and item.form in (BODY, LITERAL):
            return item.value if item.form is BODY else item.value.value
        self.faults.not_a_scalar(shape, item, trail)
        return Hole()

    def _read(self, shape: Scalar, item: Item) -> Any:
        form = item.form
        if form is BODY or form is LITERAL:
            given = item.value if form is BODY else item.value.value
            value = from_text(shape, given) if form is BODY else from_literal(shape, item.value)
            self._conversions += type(value) is not type(given)
            return value
        if form is WORD:
            return choice(shape, item.value)
        if form is RESULT:
            return from_result(shape, item.value)
        if form is CALL:
            return item.value
        return None if form is GROUP and not item.value and Kind.NULL in shape.kinds else NO_READING

    def _whole(self, shape: Shape, items: list[Item], trail: Trail) -> Item | None:
        """The one item that stands for all of a container, with any JSON in it decoded."""
        item = sole(items)
        if item is None or item.form is GROUP or self.router.names_part(shape, item, trail):
            return None
        if item.form is not BODY:
            return item
        holds_text = isinstance(shape, Sequence) and isinstance(shape.item, Scalar)
        return item if holds_text and item.value[:1] == "{" else self._decoded(item) or item

    def _decoded(self, item: Item) -> Item | None:
        self._decoding_left -= len(item.value)
        if self._decoding_left < 0:
            message = "This value is used too many times. Write each item once."
            self.faults.error(Code.TOO_LARGE, message, item.node)
            return Item(BROKEN, None, item.node)
        try:
            return bodies.decode(item)
        except LiteralError as failure:
            self.faults.error(Code.INVALID_VALUE, str(failure), item.node)
            return Item(BROKEN, None, item.node)

    def _model(self, shape: Model, items: list[Item], trail: Trail) -> Any:
        node = items[0].node
        slots = self._usual_slots(shape, items)
        incomplete = False
        if slots is None:
            whole = self._whole(shape, items, trail)
            if whole and (value := _given_whole(whole, is_list=False)) is not NO_READING:
                return value
            members = self._spread(
                shape, [whole] if whole and whole.form is OBJECT else items, trail
            )
            sorter = FieldSorter(shape, self.router, self.faults, trail)
            slots = sorter.sort([whole] if whole and whole.form is GROUP else members)
            incomplete = sorter.incomplete
        return self.fill_fields(shape, slots, trail, node, incomplete)

    def _usual_slots(self, shape: Model, items: list[Item]) -> dict[str, list[Item]] | None:
        """The slots, if each item is tagged with its own field and needs no more routing."""
        members = items[0].value if len(items) == 1 and items[0].form is GROUP else items
        slots = {}
        for member in members:
            field = shape.by_label.get(member.label)
            if field is None or member.key or type(field.shape) is not Scalar:
                return None
            slots[field.key] = [member]
        return slots if len(slots) == len(members) and not items[0].key else None

    def fill_fields(
        self, shape: Model, slots: dict[str, list[Item]], trail: Trail, node: Node, incomplete: bool
    ) -> dict[str, Any]:
        data = {}
        for key, items in slots.items():
            field = shape.by_name.get(key)
            inner = field.shape if field else shape.extra or ANYTHING
            item = items[0]
            if type(inner) is Scalar and item.form is BODY and len(items) == 1 and not item.key:
                text = item.value
                if inner.is_plain_text:
                    data[key] = text
                    continue
                quick = inner.is_integer and len(text) <= _LONGEST_QUICK_INTEGER
                if quick and text.isascii() and text.isdigit():
                    data[key] = int(text)
                    self._conversions += 1
                    continue
            step = shape.names, (key, *field.names) if field else (key,)
            data[key] = self.fill(inner, items, (*trail, step))
        self._origins[id(data)] = Origin(data, slots, node, incomplete)
        return data

    def _spread(self, shape: Shape, items: list[Item], trail: Trail) -> list[Item]:
        """What is inside the groups, objects and JSON bodies that fill a model or a mapping."""
        members: list[Item] = []
        for item in items:
            opens = not item.key and (item.form is GROUP or item.form is OBJECT)
            for member in item.value if opens else [item]:
                names_whole = member.label and not self.router.names_part(shape, member, trail)
                inner = self._decoded(member) if names_whole and member.form is BODY else None
                members += inner.value if inner and inner.form is OBJECT else [inner or member]
        return members

    def _mapping(self, shape: Mapping, items: list[Item], trail: Trail) -> Any:
        whole = self._whole(shape, items, trail)
        if whole and (value := _given_whole(whole, is_list=False)) is not NO_READING:
            return value
        if whole and whole.form is OBJECT:
            items = [whole]
        elif whole and (whole.label or (trail and whole.hint in trail[-1][1])):
            items = [whole.under(())]  # its tag names the mapping, and no key in it
        slots: dict[Any, list[Item]] = {}
        incomplete = False
        members = self._spread(shape, items, trail)[::-1]
        while members:
            member = members.pop()
            path = self.router.key_in_mapping(member, shape.value, trail)
            if not path and member.form in (GROUP, OBJECT) and member.value:
                members += self._keyed_members(member, shape, trail)[::-1]
            elif not path:
                incomplete |= not self.faults.unkeyed(member, trail)
            else:
                path = (".".join(path),) if isinstance(shape.value, Scalar) else path
                slots.setdefault(self._key(shape.key, path[0]), []).append(member.under(path[1:]))
        data = {
            key: self.fill(shape.value, values, (*trail, ((), (str(key),))))
            for key, values in slots.items()
        }
        self._origins[id(data)] = Origin(data, slots, items[0].node, incomplete)
        return data

    def _keyed_members(self, group: Item, shape: Mapping, trail: Trail) -> list[Item]:
        """A group in a mapping goes under the key that all of its values name."""
        paths = [self.router.key_in_mapping(leaf, shape.value, trail) for leaf in group.leaves()]
        keys = {path[:1] for path in paths}
        if group.form is GROUP and len(keys) == 1 and keys != {()} and is_container(shape.value):
            return [group.keyed(keys.pop())]
        return list(group.value)

    def _key(self, shape: Shape, text: str) -> Any:
        key = from_text(shape, text) if isinstance(shape, Scalar) else text
        return text if key is NO_READING else key

    def _sequence(self, shape: Sequence, items: list[Item], trail: Trail) -> Any:
        node, inner = items[0].node, without_null(shape.item or ANYTHING)
        members = None
        if whole := self._whole(shape, items, trail):
            bare = whole is items[0] or whole.form is not LITERAL
            if bare and (value := _given_whole(whole, is_list=True)) is not NO_READING:
                return value
            members = whole.value if whole.form is GROUP else self._split(whole, inner)
        if members is None:
            members = [member for item in items for member in _list_members(item, items, inner)]
        runs = None
        if members and (members[0].key or len(members[0].label) > 2):
            runs = numbered_runs(self.router, members, trail)
        if runs is None:
            splits = shape.item and not shape.prefix
            runs = split_runs(self.router, inner if splits else ANYTHING, members, trail)
        if isinstance(inner, Sequence) and len(runs) > 1 and all(map(_is_flat, members)):
            message = "This could be one row or several. Put each row in its own brackets."
            self.faults.error(Code.AMBIGUOUS_VALUE, message, node)
        if shape.item is None and len(runs) > len(shape.prefix):
            extra = [member for run in runs[len(shape.prefix) :] for member in run]
            self.faults.surplus(extra, str(len(shape.prefix)), trail)
            runs = runs[: len(shape.prefix)]
        data = [
            self.fill(fixed, run, trail) for fixed, run in zip(shape.prefix, runs, strict=False)
        ]
        if shape.item:
            data += [self.fill(shape.item, run, trail) for run in runs[len(shape.prefix) :]]
        self._origins[id(data)] = Origin(data, runs, node)
        return data

    def _split(self, item: Item, inner: Shape) -> list[Item]:
        """The items in a body that is not JSON."""
        if item.form is not BODY or not item.value:
            return [] if item.form is BODY else [item]
        if is_container(inner):
            return [item]
        try:
            members = bodies.bracketed(item)
        except LiteralError as failure:
            self.faults.error(Code.INVALID_VALUE, str(failure), item.node)
            return [Item(BROKEN, None, item.node)]
        if members is not None:
            return members
        members = bodies.lines(item)
        if len(members) > 1:
            message = f"Read this value as {len(members)} items, one a line. Give each its own tag."
            self.report.warning(Code.SPLIT_LINES, message, item.node.start, item.node.end)
        return members

    def _anything(self, items: list[Item], trail: Trail) -> Any:
        if any(item.key for item in items):
            return self._mapping(_ANY_MAPPING, items, trail)
        # Brackets around one alias are only how a value is given; elsewhere they make a list.
        item = sole(items)
        if item is None or (item is not items[0] and item.form in (GROUP, OBJECT, LITERAL)):
            item = items[0] if len(items) == 1 else Item(GROUP, items, items[0].node)
        return self._plain(item, trail)

    def _plain(self, item: Item, trail: Trail) -> Any:
        if item.form is GROUP:
            data = [self._plain(member, trail) for member in item.value]
            self._origins[id(data)] = Origin(data, [[member] for member in item.value], item.node)
            return data
        if item.form is OBJECT:
            return self._mapping(_ANY_MAPPING, [item.under(())], trail)
        if item.form is LITERAL:
            if has_leading_zero(item.value.text or ""):
                self.faults.error(Code.AMBIGUOUS_VALUE, leading_zero(item.value.text), item.node)
            return item.value.value
        self.faults.discard(item)
        return Hole() if item.form in (WORD, BROKEN) else item.value

    def _union(self, shape: Union, items: list[Item], trail: Trail) -> Any:
        item, scalar, container = sole(items), shape.scalar, without_null(shape)
        if item and item.form is not GROUP and not self.router.names_part(shape, item, trail):
            if item.form is CALL or (item.form is RESULT and container is shape):
                return item.value
            listed = item is not items[0] and item.form is LITERAL and _takes_list_of(shape, item)
            if scalar and not listed and item.form in (BODY, LITERAL, WORD):
                if (value := self._read(scalar, item)) is not NO_READING:
                    return value
        elif isinstance(container, Model) and items[0].form is GROUP and not items[0].value:
            if len(items) == 1 and any(field.required for field in container.fields):
                return None
        if container is not shape:
            return self.fill(container, items, trail)
        if item and item.form is BODY and not self.router.names_part(shape, item, trail):
            items = [self._decoded(item) or item]
        return self.pick(candidates(shape.options, items), items, trail)

    def pick(self, options: list[Option], items: list[Item], trail: Trail) -> Any:
        """Fill the member that validates with the fewest conversions, or else the nearest miss."""
        attempts = [(option, *self._attempt(option, items, trail)) for option in options]
        scored = [
            (sum(problem.severity is Severity.ERROR for problem in problems), conversions, index)
            for index, (_, _, problems, conversions) in enumerate(attempts)
        ]
        errors, conversions, best = min(scored)
        option, value, problems, _ = attempts[best]
        rivals = [
            other.shape.names[0] if other.shape.names else "object"
            for (count, _, _), (other, data, _, _) in zip(scored, attempts, strict=True)
            if not count and isinstance(other.shape, Model) and isinstance(option.shape, Model)
            if isinstance(data, dict) and isinstance(value, dict)
            if other is option or data.keys() != value.keys()
        ]
        if len(rivals) > 1 and not errors:
            message = (
                f"These values fit {quote_all(rivals)} alike. "
                f"Name the class in their tags, as in {quote(f'<lvar {rivals[0]}.field alias>')}."
            )
            self.faults.error(Code.AMBIGUOUS_VALUE, message, items[0].node)
        ignored = () if self._validates else (Code.INVALID_VALUE, Code.MISSING_FIELD)
        self.report.problems += [problem for problem in problems if problem.code not in ignored]
        self._conversions += conversions
        return value

    def _attempt(
        self, option: Option, items: list[Item], trail: Trail
    ) -> tuple[Any, list[Problem], int]:
        # Remembered, or a recursive union would try every combination of members.
        identity = (option.shape, *((id(i.node), id(i.value), i.key, i.label) for i in items))
        if identity not in self._attempts:
            problems, conversions = self.report.problems, self._conversions
            self.report.problems = []
            value = self.fill(option.shape, items, trail)
            checked = self.validation.check(value, items[0].node, slot_name(trail), option.schema)
            if id(value) in self._origins and (
                isinstance(checked, Hole) or isinstance(option.shape, Model)
            ):
                self.validation.settled[id(value)] = checked
            found = self.report.problems, self._conversions - conversions
            self._attempts[identity] = (value, *found, items)
            self.report.problems, self._conversions = problems, conversions
        return self._attempts[identity][:3]


def _given_whole(item: Item, is_list: bool) -> Any:
    """The value of an item that is all of a container as it stands, or NO_READING."""
    if item.form is BROKEN:
        return Hole()
    if item.form is CALL or (item.form is LITERAL and item.value.value is None):
        return item.value if item.form is CALL else None
    if item.form is not RESULT:
        return NO_READING
    result = item.value
    listed = isinstance(result, list | tuple | Set)
    keyed = isinstance(result, AnyMapping) or hasattr(result, "_fields") or _is_instance(result)
    return result if result is None or (listed if is_list else keyed) else NO_READING


def _is_instance(result: Any) -> bool:
    return hasattr(result, "__pydantic_validator__") or hasattr(result, "__dataclass_fields__")


def _list_members(item: Item, items: list[Item], inner: Shape) -> list[Item]:
    """A list's own brackets open; among several arrivals, a flat group is one item."""
    if item.form is not GROUP or item.key:
        return [item]
    nested = all(member.form in (GROUP, OBJECT) for member in item.value)
    scalars = isinstance(inner, Scalar | Anything)
    return item.value if len(items) == 1 or nested or scalars else [item]


def _is_flat(item: Item) -> bool:
    if item.form is BODY:
        return not item.value.startswith(("[", "(")) and "\n" not in item.value
    return item.form is LITERAL and item.value.value is not None


def _takes_list_of(shape: Union, item: Item) -> bool:
    """Whether `[literal]` is a list here. `[null]` is one only where an item can be null."""
    for option in shape.options:
        if isinstance(option.shape, Sequence):
            inner = option.shape.item
            scalar = inner.scalar if isinstance(inner, Union) else inner
            nullable = isinstance(scalar, Scalar) and Kind.NULL in scalar.kinds
            if item.value.value is not None or nullable or isinstance(inner, Anything):
                return True
    return False
