"""`dumps`: writes a value as a reply."""

import dataclasses
import json
from collections import Counter, deque
from collections.abc import Mapping as AnyMapping
from collections.abc import Set
from typing import Any

from pydantic import BaseModel, RootModel

from .assembly.analysis import analyse
from .assembly.scalars import from_text
from .assembly.shapes import (
    ANYTHING,
    Kind,
    Mapping,
    Model,
    Scalar,
    Sequence,
    Shape,
    Union,
    without_null,
)
from .assembly.target import Target
from .compiler import Compiler
from .spelling import body_text, class_name, is_word, jsonable, key_text, literal_text
from .syntax.grammar import MAX_DEPTH, pattern
from .syntax.literals import KEYWORDS

_LISTS = (list, tuple, Set, deque)
_TEXT = Scalar(Kind.TEXT)
_LINE_WIDTH = 100


def dumps(value: Any, target: Any = None) -> str:
    """Write a model instance or plain data as a fenced reply that `loads` reads back.

    `target` gives the types where `value` doesn't carry them, as for a `TypedDict` or JSON Schema.

    >>> print(dumps({"city": "Lyon", "days": 3}))
    ```lndl
    <lvar city>Lyon</lvar>
    OUT{city: [city], days: 3}
    ```
    """
    if target is None and _is_instance(value):
        target = type(value)
    writer = _Writer(analyse(target))
    entries = writer.entries(value)
    out = f"OUT{{{', '.join(entries)}}}"
    if len(out) > _LINE_WIDTH:
        out = "OUT{\n" + "".join(f"  {entry},\n" for entry in entries) + "}"
    block = "\n".join([*writer.declarations, out])
    fence = "`" * max([2, *(len(run) for run in pattern("$FENCE").findall(block))]) + "`"
    reply = f"{fence}lndl\n{block}\n{fence}"
    reply.encode()  # raises for a lone surrogate, which no reply can carry
    if writer.may_be_ambiguous and Compiler(target).compile(reply).value != value:
        raise ValueError("a union's member can't be told from the others by its values")
    return reply


def _is_instance(value: Any) -> bool:
    return isinstance(value, BaseModel) or (
        dataclasses.is_dataclass(value) and not isinstance(value, type)
    )


class _Writer:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.declarations: list[str] = []
        #: A union's member was written with no tag to carry its class name.
        self.may_be_ambiguous = False
        self._aliases: set[str] = set()
        self._counts: Counter[str] = Counter()

    def entries(self, value: Any) -> list[str]:
        shape = without_null(self.target.shape)
        if not self.target.is_wrapper and value is not None:
            if isinstance(shape, Model):
                return [entry for entry, _ in self._fields(shape, value, 0)]
            if isinstance(shape, Mapping) and isinstance(value, AnyMapping):
                return self._pairs(shape, value, 0)
            if isinstance(shape, Mapping):
                shape = Sequence(ANYTHING) if isinstance(value, _LISTS) else ANYTHING
                return [f"value: {self._given(shape, value, 'value', 0)[0]}"]
        return [f"value: {self._given(self.target.shape, value, 'value', 0)[0]}"]

    def _given(self, shape: Shape, value: Any, path: str, depth: int) -> tuple[str, str | None]:
        """The text after a key, and the alias if the value went into one tag."""
        value = value.root if isinstance(value, RootModel) else value
        text_shape = _TEXT if shape is ANYTHING and isinstance(value, str) else shape
        if depth < MAX_DEPTH and (alias := self._declare(text_shape, value, path)):
            return f"[{alias}]", alias
        return self._value(shape, value, path, depth), None

    def _value(self, shape: Shape, value: Any, path: str, depth: int) -> str:
        value = value.root if isinstance(value, RootModel) else value
        if not (_is_instance(value) or isinstance(value, (AnyMapping, *_LISTS))):
            return literal_text(value)
        if depth == MAX_DEPTH:
            raise ValueError(f"a value nested more than {MAX_DEPTH} levels deep can't be written")
        inner = self._member(shape, value)
        in_union = isinstance(without_null(shape), Union)
        if isinstance(inner, Model):
            fields = self._fields(inner, value, depth + 1)
            aliases = [alias for _, alias in fields if alias]
            self.may_be_ambiguous |= in_union and not aliases
            if fields and len(aliases) == len(fields) and class_name(inner) and not inner.extra:
                return f"[{', '.join(aliases)}]"
            return f"{{{', '.join(entry for entry, _ in fields)}}}"
        if isinstance(inner, Mapping):
            return f"{{{', '.join(self._pairs(inner, value, depth + 1))}}}"
        assert isinstance(inner, Sequence)
        members = sorted(value, key=repr) if isinstance(value, Set) else list(value)
        written = []
        for index, member in enumerate(members):
            item = inner.prefix[index] if index < len(inner.prefix) else inner.item or ANYTHING
            tagged = not in_union and (len(members) > 1 or _stays_one_item(member))
            alias = self._declare(item, member, path) if tagged else None
            written.append(alias or self._value(item, member, path, depth + 1))
        return f"[{', '.join(written)}]"

    def _member(self, shape: Shape, value: Any) -> Shape:
        """The container shape that `value` has, of those that `shape` allows."""
        shape = without_null(shape)
        if isinstance(shape, Model | Mapping | Sequence):
            return shape
        if _is_instance(value):
            return analyse(type(value)).shape
        kinds = Model | Mapping if isinstance(value, AnyMapping) else Sequence
        for option in shape.options if isinstance(shape, Union) else ():
            if isinstance(option.shape, kinds):
                checked, failures = self.target.validate(value, option.schema)
                if not failures and checked == value:
                    return option.shape
        return Mapping(ANYTHING, ANYTHING) if isinstance(value, AnyMapping) else Sequence(ANYTHING)

    def _fields(self, model: Model, value: Any, depth: int) -> list[tuple[str, str | None]]:
        owner = class_name(model)
        if isinstance(value, AnyMapping):
            given = dict(value)
        else:
            given = {f.key: getattr(value, f.names[0], None) for f in model.fields}
            given |= getattr(value, "model_extra", None) or {}
        entries = []
        for key, member in given.items():
            field = model.by_name.get(key)
            if field and member is None and field.defaults_to_none:
                continue
            names = [name for name in (key, *(field.names if field else ())) if is_word(name)]
            path = names[0] if names else "value"
            path = f"{owner}.{path}" if field and owner and names else path
            shape = field.shape if field else model.extra or ANYTHING
            text, alias = self._given(shape, member, path, depth)
            entries.append((f"{key_text(key)}: {text}", alias if names else None))
        return entries

    def _pairs(self, shape: Mapping, value: Any, depth: int) -> list[str]:
        pairs = []
        for key, member in value.items():
            name = key if isinstance(key := jsonable(key), str) else json.dumps(key)
            path = name if is_word(name) else "value"
            pairs.append(f"{key_text(name)}: {self._given(shape.value, member, path, depth)[0]}")
        return pairs

    def _declare(self, shape: Shape, value: Any, path: str) -> str | None:
        """Put a scalar into a tag, if it reads back the same from there."""
        if not isinstance(shape, Scalar) or value is None or isinstance(value, RootModel):
            return None
        plain = jsonable(value)
        text = plain if isinstance(plain, str) else literal_text(value)
        read = from_text(shape, text)
        same = read == value and isinstance(read, bool) == isinstance(value, bool)
        if not (same or read == plain == text) or (body := body_text(text)) is None:
            return None
        stem = path.rpartition(".")[2]
        alias = stem
        while alias in self._aliases or alias.lower() in KEYWORDS:
            self._counts[stem] += 1
            alias = f"{stem}{self._counts[stem] + 1}"
        self._aliases.add(alias)
        header = f"{path} {alias}" if "." in path else alias
        self.declarations.append(f"<lvar {header}>{body}</lvar>")
        return alias


def _stays_one_item(member: Any) -> bool:
    """A list's only tag is read as the whole list, which is harmless for an ordinary word."""
    text = jsonable(member) if not _is_instance(member) else ""
    if not isinstance(text, str):
        return True
    return (
        text[:1].isalnum()
        and text == text.strip()
        and "\n" not in text
        and text.lower() not in KEYWORDS
    )
