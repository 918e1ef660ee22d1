"""What the fillers of scalars, models, lists, mappings and unions share while they bind a reply.

Throughout, `items` are those that have reached one slot, and `trail` is the way to that slot.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping as AnyMapping
from collections.abc import Set
from typing import Any

from ..diagnostics import Code, Message
from ..syntax.grammar import pattern
from ..syntax.literals import LiteralError
from ..targets.shapes import Mapping, Model, Scalar, Sequence, Shape
from ..targets.target import Hole, Target
from . import bodies
from .binding_errors import BindingErrors
from .items import BODY, BROKEN, CALL, GROUP, LITERAL, OBJECT, RESULT, Item, Resolver, sole
from .routing import Router, Trail
from .scalars import NO_READING
from .validation import Validation

# One body named many times could otherwise cost its size for each mention.
_DECODING_PER_CHARACTER = 16
_FREE_DECODING = 1 << 20
_WORDS_FOR_NOTHING = frozenset({"", "-", "n/a", "none", "null", "unknown"})


class Binding(ABC):
    def __init__(
        self, target: Target, resolver: Resolver, validates: bool = True, context: Any = None
    ) -> None:
        self.target, self.validates, self.report = target, validates, resolver.report
        self.errors = BindingErrors(resolver)
        self.router = Router(target.class_names)
        self.validation = Validation(target, self.report, context)
        self.origins = self.validation.origins
        #: How many values were not valid as written, like `"5"` for a number or `5` for a list.
        self.coerced = 0
        #: How many bodies were read as something other than text.
        self.converted = 0
        #: What each member of a union made of the items that it was tried on.
        self.attempts: dict[Any, Any] = {}
        #: The containers that are being built round a value written without one. A recursive
        #: type could wrap it for ever: `5` for `Tree = list[Tree]`.
        self.wrapping: set[Any] = set()
        self._decoding_left = (
            resolver.reading.program.end * _DECODING_PER_CHARACTER + _FREE_DECODING
        )

    @abstractmethod
    def fill(self, shape: Shape, items: list[Item], trail: Trail) -> Any:
        """The data that `items` give for `shape`."""

    def whole(self, shape: Shape, items: list[Item], trail: Trail) -> Item | None:
        """The one item that stands for all of a container, with any JSON in it decoded."""
        item = sole(items)
        if item is None or item.form is GROUP or self.router.names_part(shape, item, trail):
            return None
        holds_text = isinstance(shape, Sequence) and isinstance(shape.item, Scalar)
        if item.form is LITERAL and item is items[0] and not shape.preprocessed:
            return self._string_for_container(item, holds_text)
        if item.form is not BODY:
            return item
        return item if holds_text and item.value[:1] == "{" else self.decoded(item) or item

    def _string_for_container(self, item: Item, holds_text: bool) -> Item:
        """`'["a"]'` is a list that was encoded twice, and `"N/A"` may be no item at all."""
        text = item.value.value
        if type(text) is not str or (holds_text and text[:1] == "{"):
            return item
        if text.strip().casefold() in _WORDS_FOR_NOTHING:
            self.errors.nothing_or_content(item)
            return Item(BROKEN, None, item.node)
        is_data = text in ("[]", "{}") or pattern("$OPENS_DATA").match(text)
        self.coerced += bool(is_data)
        return (is_data and self.decoded(Item(BODY, text, item.node))) or item

    def decoded(self, item: Item) -> Item | None:
        """The list or object that a body spells, if it spells one."""
        self._decoding_left -= len(item.value)
        if self._decoding_left < 0:
            message = Message("This value is used too many times.", "Write each item once.")
            self.errors.add(Code.TOO_LARGE, message, item.node)
            return Item(BROKEN, None, item.node)
        try:
            decoded = bodies.decode(item)
        except LiteralError as failure:
            return self.errors.unreadable(item, failure)
        if decoded and item.hint in self.target.class_names:
            decoded.hint = item.hint
        return decoded

    def spread(self, shape: Model | Mapping, items: list[Item], trail: Trail) -> list[Item]:
        """What is inside the groups, objects and JSON bodies that fill a model or a mapping."""
        members: list[Item] = []
        for item in items:
            opens = not item.key and (item.form is GROUP or item.form is OBJECT)
            for member in item.value if opens else [item]:
                names_whole = member.label and not self.router.names_part(shape, member, trail)
                inner = self.decoded(member) if names_whole and member.form is BODY else None
                members += inner.value if inner and inner.form is OBJECT else [inner or member]
        return members


def finished_value(shape: Model | Mapping | Sequence, item: Item, is_bare: bool) -> Any:
    """The value of an item that is all of a container and needs no binding, or NO_READING.

    `is_bare` says that it was not written in brackets.
    """
    if item.form is BROKEN:
        return Hole()
    if item.form is CALL:
        return item.value
    if item.form is LITERAL:
        if item.value.value is None:  # for a list, `[null]` is an item
            return None if is_bare or not isinstance(shape, Sequence) else NO_READING
        # The user's validator may be there to turn "a, b" into a list.
        return item.value.value if is_bare and shape.preprocessed else NO_READING
    if item.form is not RESULT:
        return NO_READING
    result = item.value
    if isinstance(shape, Sequence):
        fits = isinstance(result, list | tuple | Set)
    else:
        marks = ("_fields", "__pydantic_validator__", "__dataclass_fields__")
        fits = isinstance(result, AnyMapping) or any(hasattr(result, mark) for mark in marks)
    return result if fits or result is None else NO_READING
