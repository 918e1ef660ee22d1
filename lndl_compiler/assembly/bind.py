"""The binder: fills a shape with a tree's values. OUT, arguments and partial values all use it.

Throughout, `items` are the values given for one field or item, and `trail` is the path to it.
"""

import json
from collections.abc import Collection, Set
from collections.abc import Mapping as AnyMapping
from copy import copy
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

from attrs import evolve

from ..diagnostics import Code, Message, Report
from ..syntax.exact_numbers import as_literal
from ..syntax.grammar import pattern
from ..syntax.literals import LiteralError, has_leading_zero
from ..syntax.messages import leading_zero
from ..syntax.nodes import Node, Run
from ..targets.shapes import (
    ANYTHING,
    Kind,
    Mapping,
    Model,
    Option,
    Scalar,
    Sequence,
    Shape,
    Union,
    is_container,
    members_to_name,
    takes_text,
    without_null,
)
from ..targets.target import Hole, Target
from . import bodies, grouping, short_cuts, unions
from .actions import ActionCall
from .errors import BindingErrors, Trail
from .placement import FieldSorter, field_named, sort_keys
from .results import fitted
from .routing import Router, models_in
from .scalars import (
    NO_READING,
    choice,
    converts_as_argument,
    doubt_in,
    from_literal,
    from_result,
    from_text,
    is_kept,
)
from .scope import Scope
from .validate import Origin, Places
from .value_tree import (
    BODY,
    BROKEN,
    CALL,
    GROUP,
    LITERAL,
    OBJECT,
    RESULT,
    RUN,
    WORD,
    Pending,
    Value,
    sole,
)

# Limits the characters of JSON decoded per reply, since each use of an lvar decodes its body again.
_DECODING_PER_CHARACTER = 16
_FREE_DECODING = 1 << 20
_WORDS_FOR_NOTHING = frozenset({"", "-", "n/a", "none", "null", "unknown"})
_NEVER_FILLER = (int, dict, list)
_ANY_MAPPING = Mapping(ANYTHING, ANYTHING)
_ANY_LIST = Sequence(ANYTHING)


class Settings(NamedTuple):
    #: The data will be validated next. If False, a value that doesn't fit is kept unconverted.
    validates: bool = True
    #: Use the stricter rules for tool arguments: `"yes"` is no boolean, and `[a]` is always a list.
    is_argument: bool = False
    #: While streaming, the placeholder text that stands in for the unfinished string or body.
    growing: str | None = None


class Binder:
    def __init__(
        self,
        target: Target,
        scope: Scope,
        settings: Settings,
        allow: Collection[Code] = (),
        calls: AnyMapping[str, ActionCall | None] = {},
        context: Any = None,
    ) -> None:
        self.target, self.settings, self._calls = target, settings, calls
        self.errors = BindingErrors(scope, Report(allow), settings.is_argument)
        self.router = Router(target)
        self.places = Places(target, context)
        #: The calls whose results the data waits for.
        self.reached: dict[str, ActionCall] = {}
        #: How many values were not valid as written, like `"5"` for a number or `5` for a list.
        self.coerced = 0
        #: How many bodies were read as something other than text.
        self.converted = 0
        self._attempts: dict[Any, unions.Attempt] = {}
        self._wrapping: set[Any] = set()
        self._decoding_left = [len(scope.parsed.reply) * _DECODING_PER_CHARACTER + _FREE_DECODING]

    def fill(self, shape: Shape, items: list[Value], trail: Trail) -> Any:
        """The data that `items` give for `shape`."""
        if len(items) == 1 and items[0].form is RESULT and not items[0].key:
            items = [evolve(items[0], content=fitted(items[0].content, shape))]
        if self.settings.is_argument and len(items) == 1 and not items[0].key:
            if items[0].form is LITERAL and _is_quoted_json(shape, items[0].content.value):
                self.coerced += 1
                text = Value(BODY, items[0].content.value, items[0].node)
                items = [self._decoded(text) or items[0]]
            shape = _of_its_kind(shape, items[0])
            if items[0].form is BODY and not takes_text(shape):
                items = [evolve(items[0], content=items[0].content.strip())]
        if type(shape) is Scalar:
            return self._scalar(shape, items, trail)
        if shape.is_recursive and isinstance(shape, Model | Sequence):
            return self._recursive(shape, items, trail)
        if type(shape) is Model:
            return self._model(shape, items, trail)
        if type(shape) is Sequence:
            return self._list(shape, items, trail)
        if type(shape) is Mapping:
            return self._mapping(shape, items, trail)
        if type(shape) is Union:
            return self._union(shape, items, trail)
        return self._anything(items, trail)

    def _recursive(self, shape: Model | Sequence, items: list[Value], trail: Trail) -> Any:
        """Stops a recursive type from wrapping a value for ever, like `5` for `T = list[T]`."""
        if (wrapped := (shape, items[0].identity, len(items))) in self._wrapping:
            wanted = "an object" if type(shape) is Model else "a list"
            self.errors.not_a_container(items[0], wanted, trail)
            return Hole()
        self._wrapping.add(wrapped)
        data = (self._model if type(shape) is Model else self._list)(shape, items, trail)  # type: ignore[arg-type]
        self._wrapping.remove(wrapped)
        return data

    def _fill_at(self, step: Any, shape: Shape, items: list[Value], trail: Trail) -> Any:
        self.errors.path.append(step)
        data = self.fill(shape, items, trail)
        self.errors.path.pop()
        return data

    def plain(self, shape: Shape, run: Run, key: str | None = None) -> Any:
        """Binds a run, or its entry `key`, by the fast path. NO_READING if that can't be used."""
        if short_cuts.needs_binder(run):
            return NO_READING
        try:
            data = run.data if key is None else run.data[key]
            return short_cuts.PlainBinder(self._read_scalar, self._untyped).read(shape, data)
        except short_cuts.NotPlainError:
            return NO_READING

    # ---- Scalars

    def _scalar(self, shape: Scalar, items: list[Value], trail: Trail) -> Any:
        while len(items) == 1 and items[0].form is GROUP and items[0].content and not items[0].key:
            items = items[0].members
        for item in items:
            if item.key:
                self.errors.unknown_field(None, item.key[0], item, trail)
                return Hole()
        if len(items) > 1:
            self.errors.surplus(items, "one", trail)
            return Hole()
        if (value := self._read_scalar(shape, item := items[0])) is not NO_READING:
            return value
        is_left = not self.settings.validates and item.form in (BODY, LITERAL)
        if is_left and not (self.settings.growing or doubt_in(shape, item)):
            return item.content if item.form is BODY else self._untyped(item)
        self.errors.not_a_scalar(shape, item, trail)
        return Hole()

    def _read_scalar(self, shape: Scalar, item: Value) -> Any:
        """Converts one value, or returns NO_READING. `needs_binder` must detect the same doubts."""
        form, content = item.form, item.content
        if self.settings.growing and not shape.is_plain_text:  # only text is shown while unfinished
            if self.settings.growing == getattr(content, "value", content):
                return NO_READING
        if form is BODY:
            value = NO_READING if doubt_in(shape, item) else from_text(shape, content)
            self.converted += type(value) is not str
            return value
        if form is LITERAL:
            value = from_literal(shape, content)
            if value is NO_READING or is_kept(content.value, value):
                return value
            if self.settings.is_argument and not converts_as_argument(shape, content, value):
                return NO_READING
            is_member = isinstance(value, Enum | Decimal)
            self.coerced += not is_member and isinstance(value, str) != isinstance(
                content.value, str
            )
            return value
        if form is WORD:
            return choice(shape, content)
        if form is RESULT:
            return from_result(shape, content)
        if form is CALL:
            return self._pending(item)
        return None if form is GROUP and not content and Kind.NULL in shape.kinds else NO_READING

    def _untyped(self, item: Value) -> Any:
        """Returns a literal's value. Without a Python target, a float keeps all its digits."""
        literal = item.content
        if has_leading_zero(literal.text or ""):
            self.errors.add(Code.AMBIGUOUS_VALUE, leading_zero(literal.text), item.node)
        return (
            literal.value if self.target.runs_user_code else as_literal(literal.value, literal.text)
        )

    def _pending(self, item: Value) -> Any:
        if self.settings.is_argument:
            return item.content
        call = self._calls.get(item.content.name) if type(item.content) is Pending else item.content
        if call is None:
            return Hole()
        self.reached[call.name] = call
        return call

    # ---- One value given for a whole list or object

    def _whole(self, shape: Shape, items: list[Value], trail: Trail) -> Value | None:
        """If one value gives the whole list or object, returns it with any JSON decoded."""
        item = sole(items)
        if item is None or (self.settings.is_argument and items[0].form is GROUP):
            return None
        if item.form is GROUP or self.router.names_part(shape, item, trail):
            return None
        holds_text = isinstance(shape, Sequence) and isinstance(shape.item, Scalar)
        if item.form is LITERAL and item is items[0] and not shape.preprocessed:
            return self._string_for_container(item, holds_text)
        if item.form is not BODY:
            return item
        return item if holds_text and item.content[:1] == "{" else self._decoded(item) or item

    def _string_for_container(self, item: Value, holds_text: bool) -> Value:
        """Reads a string given for a list or object: decodes `'["a"]'`, and refuses `"N/A"`."""
        text = item.content.value
        if type(text) is not str or (holds_text and text[:1] == "{"):
            return item
        if text.strip().casefold() in _WORDS_FOR_NOTHING:
            return self.errors.nothing_or_content(item)
        is_data = text in ("[]", "{}") or pattern("$OPENS_DATA").match(text)
        self.coerced += bool(is_data)
        return (is_data and self._decoded(Value(BODY, text, item.node))) or item

    def _decoded(self, item: Value) -> Value | None:
        """Parses a body as a list or object. Returns None if it is neither."""
        self._decoding_left[0] -= len(item.content)
        if self._decoding_left[0] < 0:
            message = Message("This value is used too many times.", "Write each item once.")
            return self.errors.refuse(Code.TOO_LARGE, message, item)
        try:
            decoded = bodies.decode(item)
        except LiteralError as failure:
            return self.errors.refuse(Code.INVALID_VALUE, failure.message, item)
        if decoded and item.hint in self.target.class_names:
            return evolve(decoded, hint=item.hint)
        return decoded

    def _finished(self, shape: Shape, whole: Value, items: list[Value]) -> Any:
        """Returns the data for a value that needs no binding (a call, null), else NO_READING."""
        if whole.form is BROKEN:
            return Hole()
        if whole.form is CALL:
            return self._pending(whole)
        is_bare = whole is items[0]  # written as `a`, not `[a]`
        if whole.is_null:  # for a list field, `[null]` is a list of one null, not null itself
            return None if is_bare or not isinstance(shape, Sequence) else NO_READING
        if whole.form is LITERAL:  # keep "a, b" as it is if a user's validator may split it
            return whole.content.value if is_bare and shape.preprocessed else NO_READING
        if whole.form is not RESULT:
            return NO_READING
        result = fitted(whole.content, shape)
        if isinstance(shape, Sequence):
            fits = isinstance(result, list | tuple | Set)
        else:
            marks = ("_fields", "__pydantic_validator__", "__dataclass_fields__")
            fits = isinstance(result, AnyMapping) or any(hasattr(result, mark) for mark in marks)
        return result if fits or result is None else NO_READING

    def _spread(self, shape: Model | Mapping, items: list[Value], trail: Trail) -> list[Value]:
        """Unpacks the groups, objects and JSON bodies in `items` into one list of their members."""
        members: list[Value] = []
        own_labels = shape.by_label if type(shape) is Model else {}
        for item in items:
            opens = not item.key and (item.form is GROUP or item.form is OBJECT)
            for member in item.members if opens else [item]:
                if member.label in own_labels:
                    members.append(member)
                else:
                    members += self._unpacked(shape, member, trail)
        return members

    def _unpacked(self, shape: Model | Mapping, item: Value, trail: Trail) -> list[Value]:
        """Decodes a JSON body whose tag names all of `shape`, and not one of its fields."""
        is_data = item.label and item.form is BODY and bodies.may_be_data(item.content)
        inner = is_data and not self.router.names_part(shape, item, trail) and self._decoded(item)
        return inner.content if inner and inner.form is OBJECT else [inner or item]

    # ---- Models

    def _model(self, shape: Model, items: list[Value], trail: Trail) -> Any:
        whole = self._whole(shape, items, trail)
        if whole and (value := self._finished(shape, whole, items)) is not NO_READING:
            return value
        given = [whole] if whole and whole.form is OBJECT else items
        may_be_named = (whole or items[0].key) and not (shape.extra or self.settings.is_argument)
        named = may_be_named and unions.without_name([shape], given)
        if named and named[1][0].form is OBJECT:
            # Dropping the `Name` of `{Name: {…}}` is a coercion, so a union prefers a dict member.
            self.coerced += 1
            return self._model(shape, named[1], trail)
        members = [whole] if whole and whole.form is GROUP else self._spread(shape, given, trail)
        self.coerced += given[0].form is not OBJECT and not any(m.label or m.key for m in members)
        sorter = FieldSorter(self.router, self.errors, shape, trail)
        sorter.sort(members)
        return self.fields(sorter, items[0].node)

    def fields(self, sorter: FieldSorter, node: Node) -> dict[str, Any]:
        model, data, is_answer = sorter.model, {}, not self.settings.is_argument
        for key, items in sorter.by_field.items():
            field = model.by_name.get(key)
            shape = field.shape if field else model.extra or ANYTHING
            value = NO_READING
            if type(shape) is Scalar and len(items) == 1 and is_answer and not items[0].key:
                value = self._read_scalar(shape, items[0])  # fast path: builds no error location
            if value is NO_READING:
                step = model.names, (key, *field.names) if field else (key,)
                value = self._fill_at(key, shape, items, (*sorter.trail, step))
            data[key] = value
        self.places.origins[id(data)] = Origin(
            data, sorter.by_field, node, sorter.incomplete, model
        )
        self._refuse_filler(data, sorter.by_field, node)
        return data

    def _refuse_filler(
        self, data: dict[Any, Any], behind: dict[Any, list[Value]], node: Node
    ) -> None:
        """Reports a row of only placeholders, such as `["...","..."]` or `["---","---"]`."""
        for key, items in behind.items():
            if type(data[key]) in _NEVER_FILLER:
                return
            if (leaf := items[0]).form is GROUP or leaf.form is OBJECT:
                leaf = next(leaf.leaves(), leaf)
            text = leaf.content.value if leaf.form is LITERAL else leaf.content
            if type(text) is not str or not pattern("$FILLER").fullmatch(text) or leaf.is_exact:
                return
        if behind and (self.errors.path or not self.settings.is_argument):
            self.errors.filler(node)

    # ---- Lists

    def _list(self, shape: Sequence, items: list[Value], trail: Trail) -> Any:
        if shape is _ANY_LIST:
            return self._items(shape, [[each] for each in items[0].content], items[0].node, trail)
        inner, members = without_null(shape.item or ANYTHING), None
        whole = self._whole(shape, items, trail)
        if (
            whole
            and whole.form is RESULT
            and type(whole.content) is list
            and members_to_name(inner)
        ):
            # Bind each item, or pydantic would give each dict the first union member that fits.
            members = [Value(RESULT, each, whole.node, (), whole.hint) for each in whole.content]
        elif whole and (value := self._finished(shape, whole, items)) is not NO_READING:
            return value
        elif whole:
            self.coerced += whole is items[0] and whole.form in (LITERAL, OBJECT)
            members = whole.members if whole.form is GROUP else self._listed_in(whole, inner)
        if members is None:
            members = grouping.members_of(items, shape)
        if self.settings.is_argument:
            parts = [[member] for member in members]
        else:
            parts = grouping.items_of(self.router, self.errors, shape, members, items[0], trail)
        return self._items(shape, parts, items[0].node, trail)

    def _items(self, shape: Sequence, parts: list[list[Value]], node: Node, trail: Trail) -> Any:
        """Binds a list's items. Each of `parts` is one item's values, or a run of items."""
        data: list[Any] = []
        behind: list[Any] = []
        pending, room = parts[::-1], len(shape.prefix)
        while pending:
            part = pending.pop()
            if part[0].form is RUN:
                if (plain := self.plain(shape, part[0].content)) is NO_READING:
                    pending += [[member] for member in reversed(part[0].members)]
                else:
                    data += plain
                    behind += [(part[0], index) for index in range(len(plain))]
            elif inner := shape.prefix[len(data)] if len(data) < room else shape.item:
                # In an untyped list, an inner `[a]` stays a list, and is not unwrapped to `a`.
                is_nested = shape is _ANY_LIST and part[0].form is GROUP
                data.append(self._fill_at(len(data), shape if is_nested else inner, part, trail))
                behind.append(part)
            else:
                rest = [member for each in (part, *reversed(pending)) for member in each]
                self.errors.surplus(rest, str(room), trail)
                break
        self.places.origins[id(data)] = Origin(data, behind, node, is_positional=bool(room))
        return tuple(data) if getattr(node, "is_tuple", False) else data

    def _listed_in(self, item: Value, inner: Shape) -> list[Value]:
        """Splits a list's only value into items: a body may be `[a, b]`, or one item per line."""
        text = item.content.value if item.form is LITERAL else item.content
        if type(text) is str and "\n" in text and not (item.is_exact or takes_text(inner)):
            if (models := models_in(inner)) and not any(field_named(m, item) for m in models):
                return [self.errors.lines_for_objects(item)]
        if item.form is not BODY or not item.content:
            return [] if item.form is BODY else [item]
        if is_container(inner):
            return [item]
        try:
            members = bodies.bracketed(item)
        except LiteralError as failure:
            return [self.errors.refuse(Code.INVALID_VALUE, failure.message, item)]
        if members is None and (members := bodies.lines(item)) and len(members) > 1:
            self.errors.split_lines(item, len(members))
        return [self.errors.one_item_or_lines(item)] if members is None else members

    # ---- Dicts, and places that take anything

    def _mapping(self, shape: Mapping, items: list[Value], trail: Trail) -> Any:
        whole = self._whole(shape, items, trail)
        if whole and (value := self._finished(shape, whole, items)) is not NO_READING:
            return value
        if len(items) == 1 and self.errors.rows_for_mapping(items[0]):
            return Hole()
        if whole and whole.form is OBJECT:
            items = [whole]
        elif whole and (whole.label or (trail and whole.hint in trail[-1][1])):
            # `<lvar rates r>` names the whole mapping, so `rates` is not used as a key.
            items = [whole.under(())]
        members = self._spread(shape, items, trail)
        is_untyped_field = bool(trail) and shape.value is ANYTHING and shape is not _ANY_MAPPING
        by_key, incomplete = sort_keys(
            self.router, self.errors, shape, members, trail, is_untyped_field
        )
        data = {
            key: self._fill_at(key, shape.value, values, (*trail, ((), (str(key),))))
            for key, values in by_key.items()
        }
        self.places.origins[id(data)] = Origin(data, by_key, items[0].node, incomplete)
        self._refuse_filler(data, by_key, items[0].node)
        return data

    def _anything(self, items: list[Value], trail: Trail) -> Any:
        if any(item.key for item in items):
            return self._mapping(_ANY_MAPPING, items, trail)
        # With no type to go by, a lone alias `[a]` is unwrapped; `[1]` and `[a, b]` stay lists.
        item = None if self.settings.is_argument else sole(items)
        if item is None or (item is not items[0] and item.form in (GROUP, OBJECT, LITERAL)):
            item = items[0] if len(items) == 1 else Value(GROUP, items, items[0].node)
        if item.form is GROUP:
            return self._list(_ANY_LIST, [item], trail)
        if item.form is OBJECT:
            return self._mapping(_ANY_MAPPING, [item.under(())], trail)
        if item.form is LITERAL:
            return self._untyped(item)
        if item.form is CALL:
            return self._pending(item)
        self.errors.discard(item)
        return Hole() if item.form in (WORD, BROKEN) else item.content

    # ---- Unions

    def _union(self, shape: Union, items: list[Value], trail: Trail) -> Any:
        item, container = sole(items), without_null(shape)
        if self.settings.is_argument and items[0].form is GROUP:
            item = None
        is_whole = (
            item and item.form is not GROUP and not self.router.names_part(shape, item, trail)
        )
        if item and is_whole:
            if (value := self._single(shape, item, items, trail)) is not NO_READING:
                return value
        elif isinstance(container, Model) and len(items) == 1 and items[0].form is GROUP:
            if not items[0].content and any(field.required for field in container.fields):
                return None  # `[]` means None for an optional model that has required fields
        if container is not shape:
            return self.fill(container, items, trail)
        named = unions.named_by_tags(shape.models, items)
        if item and is_whole and item.form is BODY:
            items = [self._decoded(item) or item]
        if not (offered := unions.offers(shape, named, items, self.errors)):
            return Hole()
        attempts = [self._attempt(option, given, trail) for option, given in offered.items()]
        validates = self.settings.validates
        may_try = validates or not (self.target.runs_user_code or self.settings.growing)
        best, data = unions.choose(shape, attempts, self.places, self.errors, may_try, validates)
        self.coerced += best.coerced
        self.converted += best.converted
        return data

    def _single(self, shape: Union, item: Value, items: list[Value], trail: Trail) -> Any:
        """Binds a lone call, result or scalar to a union. NO_READING if members must be tried."""
        is_plain_union = without_null(shape) is shape
        if item.form is CALL:
            return self._pending(item)
        if item.hint and is_plain_union and unions.named_by_tags(shape.models, [item]):
            return NO_READING
        if item.form is RESULT:
            # A dict could be any of the members that look alike, so it has to be matched to one.
            in_doubt = isinstance(item.content, dict) and members_to_name(shape)
            return item.content if is_plain_union and not in_doubt else NO_READING
        if item.form not in (BODY, LITERAL, WORD) or not shape.scalar:
            return NO_READING
        if item is not items[0] and item.form is LITERAL and unions.takes_list_of(shape, item):
            return NO_READING
        if item.form is BODY and doubt_in(shape.scalar, item):
            return self._scalar(shape.scalar, [item], trail)
        return self._read_scalar(shape.scalar, item)

    def _attempt(self, option: Option, items: list[Value], trail: Trail) -> unions.Attempt:
        # Attempts are cached. Otherwise a recursive union would try every combination of members.
        identity = (option, *(item.identity for item in items))
        if identity not in self._attempts:
            trial = copy(self)
            trial.errors, trial.coerced, trial.converted = self.errors.apart(), 0, 0
            data = trial.fill(option.shape, items, trail)
            if isinstance(data, dict) and id(data) not in self.places.origins:
                data = dict(data)  # copied, since several union members may get this same dict
            self._attempts[identity] = unions.Attempt(
                option, items, data, trial.errors.problems, trial.coerced, trial.converted
            )
        return self._attempts[identity]


def _is_quoted_json(shape: Shape, literal: Any) -> bool:
    """Whether an argument such as `"[4,5]"` stands where a list or object is wanted, not text."""
    if type(literal) is not str or not is_container(shape) or takes_text(shape):
        return False
    try:
        return isinstance(json.loads(literal, strict=False), list | dict)
    except (ValueError, RecursionError):
        return False


def _of_its_kind(shape: Shape, item: Value) -> Shape:
    """Narrows `shape` to the argument's kind: scalar, list or object. A body fits every kind.

    If no part fits, returns ANYTHING, so that the tool's schema reports the error later.
    """
    if item.form is BODY or item.form is BROKEN or shape is ANYTHING:
        return shape
    if item.form is LITERAL or item.form is WORD:
        scalar = shape.scalar if isinstance(shape, Union) else shape
        return scalar if isinstance(scalar, Scalar) else ANYTHING
    kinds: tuple[type, ...] = (Sequence,) if item.form is GROUP else ()
    if item.form is OBJECT:
        has_names = all(isinstance(member.key[0], str) for member in item.content)
        kinds = (Mapping, Model) if has_names else (Mapping,)
    options = shape.options if isinstance(shape, Union) else [Option(shape)]
    # An object schema that lists no properties takes any keys, so it is left to ANYTHING.
    fitting = [
        o for o in options if isinstance(o.shape, kinds) and getattr(o.shape, "fields", True)
    ]
    return Union(fitting) if len(fitting) > 1 else fitting[0].shape if fitting else ANYTHING
