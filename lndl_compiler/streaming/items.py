"""Binds and validates each item of an outermost list as it ends."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import reduce
from typing import Any

from attrs import evolve
from pydantic import RootModel

from ..assembly.actions import collect_actions
from ..assembly.answer import fill_out
from ..assembly.bind import Binder, Settings
from ..assembly.resolve import resolve
from ..assembly.scope import Scope
from ..assembly.validate import validate
from ..diagnostics import Path
from ..drafts import tree as trees
from ..drafts.draft import Draft
from ..normalize import normalize
from ..parsed_reply import ParsedReply
from ..passes import Passes
from ..reply.layout import Block
from ..syntax.grammar import pattern
from ..syntax.nodes import Declaration, Program, Reference
from ..targets.shapes import ANYTHING, Model, Sequence, Shape, without_null
from ..targets.shapes import Mapping as MappingShape
from ..targets.target import Hole
from .events import StreamEvent
from .open_out import EndedItem, OpenOut

_CONTINUATION = "(?P<key>$PATH)\\[(?P<start>[0-9]{1,9}):\\](?P<columns>\\(.*\\))?\\s*+:\\s*+"


class Items:
    def __init__(self, passes: Passes, context: Any = None, draft: Draft | None = None) -> None:
        self._target, self._context, self._draft = passes.target, context, draft
        self.clear()

    def clear(self) -> None:
        #: How many items of each list have been checked, keyed by the list's `EndedItem.opening`.
        self._seen: Counter[str] = Counter()
        self.sent: list[StreamEvent] = []

    def events(
        self, out: OpenOut, declared: Mapping[str, Declaration], indent: int
    ) -> Iterator[StreamEvent]:
        ended, out.items = out.items or [], []
        for item in ended:
            if item.number >= self._seen[item.opening]:
                self._seen[item.opening] = item.number + 1
                with suppress(RecursionError):
                    if event := self._event(item, declared, indent):
                        self.sent.append(event)
                        yield event

    def _event(
        self, item: EndedItem, declared: Mapping[str, Declaration], indent: int
    ) -> StreamEvent | None:
        """Compiles one item as if it were all of OUT. An item with a fault gives no event."""
        # If a tag is a list's only item, its body may be split into items or stripped of a bullet.
        # So compile a list of two copies, which leaves the body whole.
        if item.text[:1] in '[{"':
            return self._among(1, item, declared, indent)
        event = self._among(2, item, declared, indent)
        return event if item.number or event == self._among(1, item, declared, indent) else None

    def _among(
        self, count: int, item: EndedItem, declared: Mapping[str, Declaration], indent: int
    ) -> StreamEvent | None:
        """Compiles a list of `count` copies of the item, and returns the item's event if valid."""
        opening, first = self._as_in_an_out(item.opening)
        items = f"{item.text}\n" * count
        text = f"OUT{{{opening}[{items}]{'}' * item.level}"
        block = normalize(text, Block(0, len(text), indent), self._target.class_names).parsed()
        scope = Scope(ParsedReply(text, Program([], [], block.outs[0]), declared), {})
        resolved = resolve(scope)
        binder = Binder(self._target, scope, Settings(), context=self._context)
        assert resolved.out
        data = fill_out(binder, resolved.out)[0]
        problems = [*block.problems, *resolved.problems, *binder.errors.problems]
        path, shape, data = _down_to_the_list(self._target.shape, data)
        if any(each.refuses for each in problems):
            return None
        if shape and len(data) == count and not collect_actions(data):
            value = data[0]
            if shape.item_schema is not None:
                value = validate(binder.places, value, [resolved.out], (), shape.item_schema).value
            if not isinstance(value, Hole):
                return StreamEvent("item", value_path=(*path, first + item.number), value=value)
        return None

    def _as_in_an_out(self, opening: str) -> tuple[str, int]:
        """Rewrites an EDIT key like `lines[240:]:` as an OUT key, and returns it with the 240."""
        if not (self._draft and (found := pattern(_CONTINUATION).fullmatch(opening))):
            return opening, 0
        table = trees.header_at(self._draft._tree, Reference(found["key"]).path)
        return f"{found['key']}{found['columns'] or trees.columns_text(table)}:", int(
            found["start"]
        )


def corrected(sent: Iterable[StreamEvent], value: Any) -> list[StreamEvent] | None:
    """Returns the `sent` item events updated from the final `value`, or None if none changed.

    A later EDIT, or a validator of the whole answer, may have changed or moved an item.
    """
    final, is_same = {}, True
    for event in sent:
        try:
            holder, last = reduce(_member, event.value_path[:-1], value), event.value_path[-1]
            item = event.value if _is_in_set(holder, event.value) else _member(holder, last)
        except (LookupError, AttributeError, TypeError):
            is_same = False
            continue
        is_same = is_same and item == event.value
        final[event.value_path] = evolve(event, value=item)
    return None if is_same else list(final.values())


def _is_in_set(holder: Any, item: Any) -> bool:
    return isinstance(holder, Set) and item in holder


def _member(value: Any, step: Any) -> Any:
    """Returns the item or field that `step` names. A field may be named by its pydantic alias."""
    if isinstance(value, RootModel):
        value = value.root
    if isinstance(value, Mapping) or type(step) is int:
        return value[step]
    fields = getattr(type(value), "__pydantic_fields__", {})
    aliased = (
        name for name, field in fields.items() if step in (field.alias, field.validation_alias)
    )
    return getattr(value, next(aliased, step))


def _down_to_the_list(shape: Shape, data: Any) -> tuple[Path, Sequence | None, Any]:
    """Finds the list in `data`, and its shape, which is None if a union makes that unsure."""
    path: Path = ()
    while type(data) is dict and len(data) == 1:
        ((key, data),) = data.items()
        shape, path = without_null(shape), (*path, key)
        if isinstance(shape, Model):
            shape = shape.by_name[key].shape if key in shape.by_name else shape.extra or ANYTHING
        elif isinstance(shape, MappingShape):
            shape = shape.value
        elif shape is not ANYTHING:
            return path, None, data
    shape = Sequence(ANYTHING) if shape is ANYTHING else without_null(shape)
    is_list = isinstance(shape, Sequence) and not shape.prefix and type(data) is list
    return path, shape if is_list and isinstance(shape, Sequence) else None, data
