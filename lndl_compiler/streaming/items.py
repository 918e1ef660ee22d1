"""Binds and validates each item of an outermost list as it ends."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..actions import collect_actions
from ..assembly.answer import fill_out
from ..assembly.bind import Binder, Settings
from ..assembly.resolve import resolve
from ..assembly.scope import Scope
from ..assembly.validate import validate
from ..diagnostics import DOUBTS, Path, has_errors
from ..drafts import tree as trees
from ..drafts.draft import Draft
from ..normalize import normalize
from ..passes import Passes
from ..reading import Reading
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
        #: How many of each list's items have been looked at, by the text that leads to it.
        self._seen: Counter[str] = Counter()

    def events(
        self, out: OpenOut, declared: Mapping[str, Declaration], indent: int
    ) -> Iterator[StreamEvent]:
        ended, out.items = out.items or [], []
        for item in ended:
            if item.number >= self._seen[item.opening]:
                self._seen[item.opening] = item.number + 1
                with suppress(RecursionError):
                    yield from self._event(item, declared, indent)

    def _event(
        self, item: EndedItem, declared: Mapping[str, Declaration], indent: int
    ) -> Iterator[StreamEvent]:
        """The item is read as an OUT that has nothing else. One with a fault gives no event."""
        opening, first = self._as_in_an_out(item.opening)
        text = f"OUT{{{opening}[{item.text}\n]{'}' * item.level}"
        parsed = normalize(text, Block(0, len(text), indent), self._target.class_names).parsed()
        scope = Scope(Reading(text, Program([], [], parsed.outs[0]), declared), {})
        resolved, binder = (
            resolve(scope),
            Binder(self._target, scope, Settings(), context=self._context),
        )
        assert resolved.out
        data = fill_out(binder, resolved.out)[0]
        problems = [*parsed.problems, *resolved.problems, *binder.errors.problems]
        path, shape, data = _down_to_the_list(self._target.shape, data)
        if has_errors(problems) or any(each.code in DOUBTS for each in problems):
            return
        if shape and len(data) == 1 and not collect_actions(data):
            value = data[0]
            if shape.item_schema is not None:
                value = validate(binder.places, value, [resolved.out], (), shape.item_schema).value
            if not isinstance(value, Hole):
                yield StreamEvent("item", value_path=(*path, first + item.number), value=value)

    def _as_in_an_out(self, opening: str) -> tuple[str, int]:
        """`lines[240:]:` is `lines` with the draft's columns, and its first index is 240."""
        if not (self._draft and (found := pattern(_CONTINUATION).fullmatch(opening))):
            return opening, 0
        table = trees.follow(self._draft._tree, Reference(found["key"]).path)[0]
        return f"{found['key']}{found['columns'] or trees.columns_of(table)}:", int(found["start"])


def _down_to_the_list(shape: Shape, data: Any) -> tuple[Path, Sequence | None, Any]:
    """No shape where the data doesn't lead to one list of like items, as in a union."""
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
