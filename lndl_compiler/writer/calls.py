"""Writes `ActionCall`s as a calling round."""

from collections.abc import Sequence as AnySequence
from typing import Any

from ..actions import ActionCall
from ..spelling import argument_body, argument_name, is_word, literal_text
from ..syntax.calls import POSITIONAL
from ..syntax.literals import KEYWORDS
from ..targets.shapes import ANYTHING, Sequence
from ..targets.target import Target
from . import parts
from .compact_form import CompactForm
from .tags import Tags


class CallingRound(CompactForm):
    """With `literals_only` an argument is written as the tags form has it, as in `f(a=[1, 2])`."""

    def __init__(self, calls: AnySequence[ActionCall], literals_only: bool) -> None:
        super().__init__(Target(), literals_only)
        self._calls = calls
        self._tags = Tags(call.name for call in calls)

    def written(self) -> str:
        lines, used = self._tags.lines, set()
        for number, call in enumerate(self._calls, 1):
            # A provider's id, such as `7f-a1`, may be no alias.
            keeps = is_word(call.name) and call.name.lower() not in KEYWORDS
            fresh = not keeps or call.name in used
            alias = self._tags.new_alias(f"r{number}") if fresh else call.name
            used.add(alias)
            arguments = [self._argument(*each) for each in enumerate(call.arguments.items())]
            listed = (", " if self._literals_only else ",").join(arguments)
            lines.append(f"<lact {alias}>{call.function}({listed})</lact>")
        return "\n".join(lines)

    def _argument(self, index: int, argument: tuple[str, Any]) -> str:
        name, value = argument
        if name == f"{POSITIONAL}{index}":
            return self._spaced(value, "", 0)
        if self._literals_only:
            return f"{argument_name(name)}={self._spaced(value, name, 0)}"
        return argument_name(name) + self._after_key(name, "=", self._node(ANYTHING, value, 0))

    def _body(self, text: str) -> str | None:
        return argument_body(text)

    def _spaced(self, value: Any, key: str, depth: int) -> str:
        value = parts.unwrapped(value)
        shape = parts.container(self._target, ANYTHING, value, depth)
        if shape is None:
            return literal_text(value, key)
        if isinstance(shape, Sequence):
            items = [self._spaced(item, key, depth + 1) for _, item in parts.items(shape, value)]
            if isinstance(value, tuple):
                return f"({', '.join(items)}{',' * (len(items) == 1)})"
            return f"[{', '.join(items)}]"
        pairs = (
            f"{literal_text(entry.key)}: {self._spaced(entry.value, entry.key, depth + 1)}"
            for entry in parts.entries(shape, value)
        )
        return f"{{{', '.join(pairs)}}}"
