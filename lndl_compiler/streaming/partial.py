"""The value so far, built from typed tags before OUT says where they go."""

from contextlib import suppress
from typing import Any, TypeVar

from ..assembly.binder import Binder
from ..assembly.items import BODY, Item, Resolver
from ..assembly.routing import Router, Trail
from ..diagnostics import Report
from ..syntax.nodes import Lvar, Program, RLvar, note_key
from ..syntax.reader import Reading
from ..targets.shapes import ANYTHING, Mapping, Model, Scalar, Sequence, Shape, Union, without_null
from ..targets.target import Target

_EMPTY = object()
_Members = TypeVar("_Members", list[Any], dict[str, Any])


class _NoPlaceError(Exception):
    pass


class _TakenError(_NoPlaceError):
    pass


class PartialBuilder:
    """Copies only the way to what changed, so a value once given out never changes."""

    def __init__(self, target: Target) -> None:
        self.target, self.router = target, Router(target.class_names)
        self._growing = False
        self._copies: dict[int, Any] = {}

    def empty(self) -> Any:
        return [] if isinstance(without_null(self.target.shape), Sequence) else {}

    def add(self, data: Any, nodes: list[Lvar | RLvar], growing: bool = False) -> tuple[Any, int]:
        """`data` with each tag that says where it goes and fits there, and the members copied."""
        self._growing, self._copies = growing, {}
        for node in nodes:
            data = self._with_tag(data, node)
        return data, sum(map(len, self._copies.values()))

    def _own(self, members: _Members) -> _Members:
        """A list or dict that may be changed. Each is copied once, however many tags it gains."""
        if id(members) not in self._copies:
            members = members.copy()
            self._copies[id(members)] = members
        return members

    def _with_tag(self, data: Any, node: Lvar | RLvar) -> Any:
        if note_key(node):
            return data
        if isinstance(node, Lvar):
            item = Item(BODY, node.content, node, (node.model, *node.field.split(".")))
        else:
            item = Item(BODY, node.content, node, (), node.extra_id or node.alias)
        shape = without_null(self.target.shape)
        if not self.router.names_part(shape, item, ()):
            return data
        try:
            return self._placed(shape, data, item, ())
        except (_NoPlaceError, RecursionError):
            return data

    def _placed(self, shape: Shape, old: Any, item: Item, trail: Trail) -> Any:
        inner = without_null(shape)
        is_part = self.router.names_part(inner, item, trail)
        if isinstance(inner, Sequence):
            return self._in_list(inner, old if type(old) is list else [], item, trail, is_part)
        if not is_part and not (isinstance(inner, Mapping) and not trail):
            if old is not _EMPTY:
                raise _TakenError
            return self._value(shape, item, trail)
        members = old if type(old) is dict else {}
        if isinstance(inner, Union):
            inner = _member(inner, item)
            if any(key not in inner.by_name for key in members):
                raise _TakenError
        if isinstance(inner, Model):
            key, shape, item, trail = self._field(inner, item, trail)
        elif isinstance(inner, Mapping) and (
            path := self.router.key_in_mapping(item, inner.value, trail)
        ):
            path = (".".join(path),) if isinstance(inner.value, Scalar) else path
            key, shape, item = path[0], inner.value, item.under(path[1:])
            trail = (*trail, ((), path[:1]))
        else:
            raise _NoPlaceError
        value = self._placed(shape, members.get(key, _EMPTY), item, trail)
        members = self._own(members)
        members[key] = value
        return members

    def _field(self, model: Model, item: Item, trail: Trail) -> tuple[str, Shape, Item, Trail]:
        fields = self.router.fields_for(model, item, trail)
        if len(fields) != 1:
            raise _NoPlaceError
        field, path = fields[0], self.router.path_in(model, item, trail)
        below = item if path is None else item.under(path[1:])
        return field.key, field.shape, below, (*trail, (model.names, (field.key, *field.names)))

    def _in_list(
        self, shape: Sequence, old: list[Any], item: Item, trail: Trail, is_part: bool
    ) -> list[Any]:
        inner = shape.prefix[len(old)] if len(old) < len(shape.prefix) else shape.item
        if inner is None:
            raise _TakenError
        if is_part and old:
            with suppress(_TakenError):
                return self._put(old, len(old) - 1, self._placed(inner, old[-1], item, trail))
        if not (is_part or old) and item.value.startswith("["):
            return list(self._value(shape, item, trail))
        return self._put(old, len(old), self._placed(inner, _EMPTY, item, trail))

    def _put(self, old: list[Any], index: int, value: Any) -> list[Any]:
        items = self._own(old)
        items[index:] = [value]
        return items

    def _value(self, shape: Shape, item: Item, trail: Trail) -> Any:
        if not item.key and (
            shape is ANYTHING or (isinstance(shape, Scalar) and shape.is_plain_text)
        ):
            return item.value
        if self._growing:  # half a number, a choice or a date would be another value
            raise _NoPlaceError
        report = Report()
        binder = Binder(
            self.target, Resolver(Reading(Program(end=len(item.value))), report, {}, {})
        )
        value = binder.fill(shape, [item], trail)
        if report.has_errors():
            raise _NoPlaceError
        return value


def _member(union: Union, item: Item) -> Model:
    for option in union.options:
        if isinstance(option.shape, Model) and item.label and item.label[0] in option.shape.names:
            return option.shape
    raise _NoPlaceError
