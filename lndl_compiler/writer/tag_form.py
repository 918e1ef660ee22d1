"""Writes the `tags` form, which lionagi reads too: a tag for each value, and an OUT of aliases."""

from typing import Any

from ..assembly.scalars import from_text
from ..syntax.grammar import MAX_DEPTH
from ..syntax.literals import KEYWORDS
from ..targets.shapes import ANYTHING, Kind, Model, Scalar, Sequence, Shape, Union, without_null
from ..targets.target import Target
from . import parts
from .spelling import Tags, body_text, class_name, is_word, jsonable, key_text, literal_text

_TEXT = Scalar(Kind.TEXT)
_LINE_WIDTH = 100


class TagForm:
    """Writes a value in the tag form. With `literals_only` it uses no tags."""

    def __init__(self, target: Target, literals_only: bool) -> None:
        self._target, self._literals_only = target, literals_only
        self._tags = Tags()

    def block(self, value: Any) -> str:
        pairs = [pair for pair, _ in self._pairs(*parts.out_entries(self._target, value), 0)]
        out = f"OUT{{{', '.join(pairs)}}}"
        if len(out) > _LINE_WIDTH:
            out = "OUT{\n" + "".join(f"  {pair},\n" for pair in pairs) + "}"
        return "\n".join([*self._tags.lines, out])

    def _pairs(
        self, model: Model | None, entries: list[parts.Entry], depth: int
    ) -> list[tuple[str, str | None]]:
        """Returns `("key: value", alias)` per entry. `alias` is set if a tag's path has the key."""
        owner = model and class_name(model)
        pairs = []
        for key, shape, value, field in entries:
            names = [name for name in (key, *(field.names if field else ())) if is_word(name)]
            path = names[0] if names else "value"
            path = f"{owner}.{path}" if field and owner and names else path
            value = parts.unwrapped(value)
            text_shape = _TEXT if shape is ANYTHING and isinstance(value, str) else shape
            alias = self._declare(text_shape, value, path) if depth < MAX_DEPTH else None
            text = f"[{alias}]" if alias else self._value(shape, value, path, depth)
            pairs.append((f"{key_text(key)}: {text}", alias if names else None))
        return pairs

    def _value(self, shape: Shape, value: Any, path: str, depth: int) -> str:
        value = parts.unwrapped(value)
        inner = parts.container(self._target, shape, value, depth)
        if inner is None:
            return literal_text(value, path.rpartition(".")[2])
        if isinstance(inner, Sequence):
            return self._list(shape, parts.items(inner, value), path, depth + 1)
        model = inner if isinstance(inner, Model) else None
        pairs = self._pairs(model, parts.entries(inner, value), depth + 1)
        aliases = [alias for _, alias in pairs if alias]
        if model and pairs and len(aliases) == len(pairs) and class_name(model) and not model.extra:
            return f"[{', '.join(aliases)}]"
        written = f"{{{', '.join(pair for pair, _ in pairs)}}}"
        name = None if aliases else parts.member_name(shape, inner)  # tags already name the class
        return f"{{{key_text(name)}: {written}}}" if name else written

    def _list(self, shape: Shape, items: list[tuple[Shape, Any]], path: str, depth: int) -> str:
        in_union = isinstance(without_null(shape), Union)
        written = []
        for item, member in items:
            tagged = not in_union and (len(items) > 1 or _stays_one_item(member))
            alias = self._declare(item, parts.unwrapped(member), path) if tagged else None
            written.append(alias or self._value(item, member, path, depth))
        return f"[{', '.join(written)}]"

    def _declare(self, shape: Shape, value: Any, path: str) -> str | None:
        """Puts a scalar in a tag and returns its alias, or None if it wouldn't read back."""
        if self._literals_only or not isinstance(shape, Scalar) or value is None:
            return None
        plain = jsonable(value)
        text = plain if isinstance(plain, str) else literal_text(value)
        read = from_text(shape, text)
        same = read == value and isinstance(read, bool) == isinstance(value, bool)
        if not (same or read == plain == text) or (body := body_text(text)) is None:
            return None
        return self._tags.declare(path, body)


def _stays_one_item(member: Any) -> bool:
    """Whether `member`, in a tag that stands for a whole list, reads back as exactly one item."""
    text = jsonable(member) if not parts.is_instance(member) else ""
    if not isinstance(text, str):
        return True
    return (
        text[:1].isalnum()
        and text == text.strip()
        and "\n" not in text
        and text.lower() not in KEYWORDS
    )
