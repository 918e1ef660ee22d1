"""The quick way for an OUT in which each alias stands where its typed tag says.

    <lvar Line.desc d>Toner</lvar> <lvar Order.ref r>P1</lvar> OUT{ref: [r], lines: [[d]]}

It gives the data that the binder would, or raises `NeedsBindingError`.
"""

from typing import Any

from ..syntax.nodes import Declaration, Entry, Group, Lvar, Reference, Value
from ..targets.shapes import Model, Scalar, Sequence
from .plain_readers import NeedsBindingError
from .scalars import NO_READING, NULL_TEXTS, from_text

_LONGEST_QUICK_INTEGER = 18


class TaggedRows:
    def __init__(self, declared: dict[str, Declaration]) -> None:
        self._declared = declared
        self.used: set[str] = set()

    def read(self, model: Model, entries: list[Entry]) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for entry in entries:
            field = model.by_name.get(entry.key[0]) if len(entry.key) == 1 else None
            node = entry.value
            if field is None or field.key in data or type(node) is not Group:
                raise NeedsBindingError
            shape = field.shape
            if type(shape) is Model:
                data[field.key] = self._row(shape, node)
            elif type(shape) is Sequence and type(shape.item) is Model and not shape.prefix:
                data[field.key] = [self._row(shape.item, row) for row in node.items]
            elif (row := self._row(model, node)).keys() == {field.key}:
                data |= row
            else:
                raise NeedsBindingError
        return data

    def _row(self, model: Model, group: Value) -> dict[str, Any]:
        if type(group) is not Group or not group.items:
            raise NeedsBindingError
        row: dict[str, Any] = {}
        for word in group.items:
            tag = self._declared.get(word.name) if type(word) is Reference else None
            if type(tag) is not Lvar or not (field := model.by_label.get((tag.model, tag.field))):
                raise NeedsBindingError
            shape, text = field.shape, tag.content
            if type(shape) is not Scalar or field.key in row or "." in tag.field:
                raise NeedsBindingError
            self.used.add(tag.alias)
            if shape.is_plain_text and text not in NULL_TEXTS:
                row[field.key] = text
            elif shape.is_integer and len(text) <= _LONGEST_QUICK_INTEGER and _is_digits(text):
                row[field.key] = int(text)
            elif (value := from_text(shape, text)) is not NO_READING:
                row[field.key] = value
            else:
                raise NeedsBindingError
        return row


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()
