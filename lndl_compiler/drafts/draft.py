"""`Draft`, and what a model is told about one."""

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve, field, frozen

from ..diagnostics import MAX_PER_SEVERITY, Message, Path, Span, path_text, printable
from ..syntax.exact_numbers import exact_json, from_exact_json
from ..writer.spelling import key_text
from . import tree as trees
from .repeats import Numbering
from .swallowed import swallowed_rows
from .tree import Tree

_VERSION = 2
_LONGEST_ITEM = 300
_OR_THE_WHOLE = "If you can't write `EDIT`, write the whole `OUT` again."


@frozen(repr=False)
class Draft:
    """The values of an `OUT` that was cut off or had faults, kept for an `EDIT` to amend.

    >>> from lndl_compiler import Compiler
    >>> draft = Compiler().compile('OUT{names:["Ann","Bo","Ce').draft
    >>> draft.data
    {'names': ['Ann', 'Bo']}
    >>> Compiler().compile('EDIT{names[2:]:["Cem"]}', draft=draft).value
    {'names': ['Ann', 'Bo', 'Cem']}
    """

    _tree: Tree
    #: Each fault's path and message. The message is empty if the model need not be told of it.
    _faults: tuple[tuple[Path, str], ...] = ()
    #: The lists that a cut left open.
    _open: tuple[Path, ...] = ()
    #: The fields that a cut reply had yet to give. None unless the draft is still cut.
    _to_come: tuple[Path, ...] | None = None
    #: The items that may have been written twice, until the model removes or confirms them.
    _repeats: tuple[Path, ...] = ()
    #: Whether the latest reply added values other than repeats, which counts as progress.
    _has_grown: bool = field(default=False, eq=False)
    _numbering: Numbering = field(factory=Numbering, eq=False)
    #: The paths of lists that were cut off partway through an item, so at least one item is due.
    _begun: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"<Draft of {self.size} value(s), with {len(self.faults)} fault(s)>"

    @property
    def data(self) -> Any:
        """`OUT`'s entries as plain data, not validated, with None for what could not be read."""
        return trees.plain(self._tree)

    @property
    def faults(self) -> list[Path]:
        """The paths in `data` that are known to be wrong or missing."""
        return [*(path for path, _ in self._faults), *self._repeats]

    @property
    def size(self) -> int:
        """How many values the draft holds, counting each item of an outermost list as one."""
        return trees.size_of(self._tree)

    @property
    def is_cut(self) -> bool:
        return self._to_come is not None

    @property
    def prompt(self) -> str:
        """Tells the model what is kept, and which `EDIT` to write."""
        lines = [*self._fault_lines(), *map(str, repeat_messages(self._repeats))]
        if self.is_cut:
            return "\n".join([*lines, *self._going_on(), _OR_THE_WHOLE])
        changes = [f"The rest is kept. Write only the changes, as in {self._example()}"]
        return "\n".join([*lines, *changes * bool(self._faults or not lines), _OR_THE_WHOLE])

    def save(self) -> str:
        """Serializes the draft as JSON text, for `restore`."""
        fields = {"tree": self._tree, "faults": self._faults, "open": self._open}
        fields |= {"to_come": self._to_come, "repeats": self._repeats, "begun": self._begun}
        return exact_json({"version": _VERSION, **fields})

    @classmethod
    def restore(cls, saved: str | bytes) -> "Draft":
        """Loads the text from `save()`. A damaged draft or an unknown version is a `ValueError`."""
        try:
            fields = from_exact_json(saved)
            if fields["version"] == 1:  # version 1 held field names in `to_come`, not paths
                names = fields["to_come"]
                fields |= {"to_come": names and [[name] for name in names], "repeats": []}
                fields |= {"begun": []}
            elif fields["version"] != _VERSION:
                raise ValueError(f"it has version {fields['version']!r}, not 1 or {_VERSION}")
            faults = tuple((tuple(path), str(message)) for path, message in fields["faults"])
            to_come = None if fields["to_come"] is None else _paths(fields["to_come"])
            draft = cls(
                fields["tree"], faults, _paths(fields["open"]), to_come, _paths(fields["repeats"])
            )
            draft = evolve(draft, begun=_paths(fields["begun"]))
            if any(trees.follow(draft._tree, path)[1] for path in (*draft._open, *draft._repeats)):
                raise ValueError("it names a part that it doesn't have")
            if not trees.to_value(draft._tree, Span(0, 0)).members[0].key or not draft.prompt:
                raise ValueError("it has no entries")
            list(trees.marks_in(draft._tree))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as failure:
            raise ValueError(f"this is no saved draft: {failure!r}") from None
        return draft

    def _told(self) -> list[tuple[Path, str]]:
        """The faults that `prompt` tells the model about."""
        return [fault for fault in self._faults if fault[1]][:MAX_PER_SEVERITY]

    def _fault_lines(self) -> Iterator[str]:
        for path, message in self._told():
            place = printable(path_text(path))
            line = message if f"`{place}`" in message or not path else f"`{place}`: {message}"
            if not (row := trees.to_item(path)):
                yield line
                continue
            yield f"{line} It is in {self._item(row)}"
            if count := len(swallowed_rows(self._tree, row)):
                place = f"{_key(row[:-1])}[{row[-1]}:{row[-1] + 1}]"
                yield f"It holds {count} later row(s). Give all {count + 1} again: `{place}:[...]`."

    def _item(self, path: Path) -> str:
        """Returns an item's text, in the column order that an EDIT with no header will use."""
        header = trees.header_at(self._tree, path[:-1])
        text = printable(trees.shown(trees.follow(self._tree, path)[0], header))
        return text[:_LONGEST_ITEM] + "…" * (len(text) > _LONGEST_ITEM)

    def _going_on(self) -> Iterator[str]:
        entries, unfinished = [], trees.prefixes(self._open)
        # The innermost path comes first, in the order that the cut reply would have gone on.
        for path in sorted([*self._open, *(self._to_come or ())], key=lambda path: -len(path)):
            name, columns = _key(path), trees.columns_text(trees.header_at(self._tree, path))
            if path not in self._open:
                entries.append(f"{name}{printable(columns)}:...")
                continue
            count = len(trees.items_of(trees.follow(self._tree, path)[0]))
            last = f", the last being {self._item((*path, count - 1))}" if count else ""
            last = ", the last in part" if (*path, count - 1) in unfinished else last
            yield f"Kept: {count} item(s) of `{name}`{last}. Go on with the next."
            entries.append(f"{name}[{count}:]{printable(columns)}:[...]")
        if not self._open:
            *_, (last_key, last_value) = trees.entries_of(self._tree)
            end = printable(trees.shown(last_value))[-_LONGEST_ITEM:]
            yield f"Kept: all up to `{_key(last_key)}`, which ends in {end}"
        yield "Write only what is still missing. If that is cut too, you can go on again:"
        yield f"EDIT{{{','.join(entries)}}}"

    def _example(self) -> str:
        path = next((path for path, _ in self._faults if path), ())
        if not (row := trees.to_item(path) or self._first_row()):
            return f"EDIT{{{_key(path) or 'key'}:...}}."
        name, at = _key(row[:-1]), row[-1]
        fields = trees.fields_of(trees.follow(self._tree, row)[0])
        is_cell = path[len(row) :] and fields and len(trees.follow(self._tree, path)[1]) < 2
        first = path if is_cell or (path and not trees.to_item(path)) else row
        one_cell = f"`{_key((*row, [*fields][-1]))}:...` would change one cell, " if fields else ""
        return (
            f"EDIT{{{_key(first)}:...}}. {'' if is_cell else one_cell}"
            f"`{name}[{at}:{at + 1}]:[]` would remove an item, and `{name}[{at}:{at}]:[...]` add "
            "some. Indexes count from 0 in what is kept."
        )

    def _first_row(self) -> Path:
        return next(
            ((*key, 0) for key, each in trees.entries_of(self._tree) if trees.items_of(each)), ()
        )


def repeat_messages(repeats: Iterable[Path]) -> Iterator[Message]:
    """Yields one message for each group of adjacent repeated items."""
    runs: list[list[Path]] = []
    for path in repeats:
        is_next = runs and runs[-1][-1] == (*path[:-1], path[-1] - 1)
        runs[-1].append(path) if is_next else runs.append([path])
    for run in runs[:MAX_PER_SEVERITY]:
        items = f"{_key(run[0][:-1])}[{run[0][-1]}:{run[-1][-1] + 1}]"
        yield Message(
            f"`{items}` may only repeat earlier items.",
            f"Remove that with `EDIT{{{items}:[]}}`, or if it is meant, say so with `EDIT{{}}`.",
        )


def _paths(listed: Any) -> tuple[Path, ...]:
    return tuple(map(tuple, listed))


def _key(path: Path) -> str:
    """Formats a path as the key of an `EDIT` entry, such as `lines[2].name`."""
    text = ""
    for step in path:
        word = step if type(step) is int else key_text(str(step))
        text += f"[{word}]" if type(step) is int or (text and word != step) else f".{word}"
    return printable(text.removeprefix("."))
