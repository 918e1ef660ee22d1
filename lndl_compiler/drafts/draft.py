"""`Draft`, and what a model is told about one."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from ..diagnostics import MAX_PER_SEVERITY, Path, Span, path_text, printable
from ..exact_numbers import exact_json, from_exact_json
from ..spelling import key_text
from . import tree as trees
from .tree import Tree

_VERSION = 1
_LONGEST_ITEM = 300
_OR_THE_WHOLE = "If you can't write `EDIT`, write the whole `OUT` again."


@frozen(repr=False)
class Draft:
    """What an `OUT` gave that was cut, or had faults in its values. It is never an answer.

    >>> from lndl_compiler import Compiler
    >>> draft = Compiler().compile('OUT{names:["Ann","Bo","Ce').draft
    >>> draft.data
    {'names': ['Ann', 'Bo']}
    >>> Compiler().compile('EDIT{names[2:]:["Cem"]}', draft=draft).value
    {'names': ['Ann', 'Bo', 'Cem']}
    """

    _tree: Tree
    #: Each fault's path and message. One that only repeats another has no message.
    _faults: tuple[tuple[Path, str], ...] = ()
    #: The lists that a cut left open.
    _open: tuple[Path, ...] = ()
    #: It was cut and has not been validated since. These of the target's fields had yet to come.
    _to_come: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        return f"<Draft of {self.size} value(s), with {len(self.faults)} fault(s)>"

    @property
    def data(self) -> Any:
        """`OUT`'s entries as plain data, not validated, with None for what could not be read."""
        return trees.plain(self._tree)

    @property
    def faults(self) -> list[Path]:
        """The paths in `data` that are known to be wrong or missing."""
        return [path for path, _ in self._faults]

    @property
    def size(self) -> int:
        """The items of its outermost lists, and the other values."""
        return trees.size_of(self._tree)

    @property
    def is_cut(self) -> bool:
        return self._to_come is not None

    @property
    def prompt(self) -> str:
        """Tells the model what is kept, and which `EDIT` to write."""
        lines = list(self._fault_lines())[:MAX_PER_SEVERITY]
        if self.is_cut:
            return "\n".join([*lines, *self._going_on(), _OR_THE_WHOLE])
        changes = f"The rest is kept. Write only the changes, as in {self._example()}"
        return "\n".join([*lines, changes, _OR_THE_WHOLE])

    def save(self) -> str:
        """As JSON text."""
        fields = {"tree": self._tree, "faults": self._faults, "open": self._open}
        return exact_json({"version": _VERSION, **fields, "to_come": self._to_come})

    @classmethod
    def restore(cls, saved: str | bytes) -> "Draft":
        """From `save()`. A damaged draft or an unknown version is a `ValueError`."""
        try:
            fields = from_exact_json(saved)
            if fields["version"] != _VERSION:
                raise ValueError(f"it has version {fields['version']!r}, not {_VERSION}")
            faults = tuple((tuple(path), str(message)) for path, message in fields["faults"])
            to_come = None if fields["to_come"] is None else tuple(fields["to_come"])
            draft = cls(fields["tree"], faults, tuple(map(tuple, fields["open"])), to_come)
            if not trees.to_value(draft._tree, Span(0, 0)).members[0].key or not draft.prompt:
                raise ValueError("it has no entries")
            list(trees.marks_in(draft._tree))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as failure:
            raise ValueError(f"this is no saved draft: {failure!r}") from None
        return draft

    def _fault_lines(self) -> Iterator[str]:
        for path, message in self._faults:
            place = printable(path_text(path))
            line = message if f"`{place}`" in message or not path else f"`{place}`: {message}"
            if message:
                yield f"{line} It is in {self._item(row)}" if (row := _to_item(path)) else line

    def _item(self, path: Path) -> str:
        columns = trees.columns_of(trees.follow(self._tree, path[:-1])[0])
        text = printable(trees.shown(trees.follow(self._tree, path)[0], bool(columns)))
        return text[:_LONGEST_ITEM] + "…" * (len(text) > _LONGEST_ITEM)

    def _going_on(self) -> Iterator[str]:
        entries = []
        for path in self._open:
            found = trees.follow(self._tree, path)[0]
            count, name = len(trees.items_of(found)), _key(path)
            last = f", the last being {self._item((*path, count - 1))}" if count else ""
            yield f"Kept: {count} item(s) of `{name}`{last}. Go on with the next."
            entries.append(f"{name}[{count}:]{printable(trees.columns_of(found))}:[...]")
        if not self._open:
            *_, (last_key, last_value) = trees.entries_of(self._tree)
            end = printable(trees.shown(last_value))[-_LONGEST_ITEM:]
            yield f"Kept: all up to `{_key(last_key)}`, which ends in {end}"
        entries += (f"{_key((name,))}:..." for name in self._to_come or ())
        yield "Write only what is still missing. If that is cut too, you can go on again:"
        yield f"EDIT{{{','.join(entries)}}}"

    def _example(self) -> str:
        path = next((path for path, _ in self._faults if path), ())
        if not (row := _to_item(path) or self._first_row()):
            return f"EDIT{{{_key(path) or 'key'}:...}}."
        name, at = _key(row[:-1]), row[-1]
        is_cell = path[len(row) :] and len(trees.follow(self._tree, path)[1]) < 2
        is_cell = is_cell and trees.form_of(trees.follow(self._tree, row)[0]) == "object"
        return (
            f"EDIT{{{_key(path if is_cell or (not _to_item(path) and path) else row)}:...}}. "
            f"`{name}[{at}:{at + 1}]:[]` would remove an item, and `{name}[{at}:{at}]:[...]` add "
            "some. Indexes count from 0 in what is kept."
        )

    def _first_row(self) -> Path:
        return next(
            ((*key, 0) for key, each in trees.entries_of(self._tree) if trees.items_of(each)), ()
        )


def _to_item(path: Path) -> Path:
    """Up to its last index."""
    indexes = [place for place, step in enumerate(path) if type(step) is int]
    return path[: indexes[-1] + 1] if indexes else ()


def _key(path: Path) -> str:
    """As an `EDIT` writes it."""
    text = ""
    for step in path:
        word = step if type(step) is int else key_text(str(step))
        text += f"[{word}]" if type(step) is int or (text and word != step) else f".{word}"
    return printable(text.removeprefix("."))
