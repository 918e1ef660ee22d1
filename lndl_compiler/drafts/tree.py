"""Stores an OUT's values, with aliases resolved, as JSON data that a draft can keep and save.

Plain literals, lists and objects are stored as they are. Anything else is a dict whose key `""`
holds its `Value.form`.
"""

import json
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from ..assembly.value_tree import (
    BODY,
    BROKEN,
    CALL,
    GROUP,
    LITERAL,
    OBJECT,
    RESULT,
    RUN,
    WORD,
    Value,
    literal_of,
)
from ..diagnostics import Code, Message, Path, Problem, Span
from ..syntax.exact_numbers import ExactFloat, is_json, unrounded
from ..syntax.grammar import pattern
from ..syntax.node_builder import read_header
from ..syntax.nodes import Declaration, Entry, Literal, Lvar, Mistake, Reference, RLvar
from ..syntax.tables import Column
from ..writer.spelling import key_text

Tree = Any
Entries = list[tuple[Path, Tree]]
FORM = ""


def form_of(tree: Tree) -> str:
    if type(tree) is dict:
        return str(tree.get(FORM, OBJECT))
    return GROUP if type(tree) is list else LITERAL


def items_of(tree: Tree) -> list[Tree]:
    return tree if type(tree) is list else tree["items"] if form_of(tree) == GROUP else []


def columns_of(tree: Tree) -> str:
    """Returns a table's columns as text, such as `(name,count)`, or "" if it has none."""
    return tree.get("columns", "") if type(tree) is dict and FORM in tree else ""


def listed(items: list[Tree], columns: str) -> Tree:
    return {FORM: GROUP, "items": items, "columns": columns} if columns else items


def entries_of(tree: Tree) -> Entries:
    if form_of(tree) != OBJECT:
        return []
    if FORM in tree:
        return [(tuple(key), member) for key, member in tree["entries"]]
    return [((key,), member) for key, member in tree.items()]


def keyed(entries: Entries) -> Tree:
    simple = {key[0]: member for key, member in entries if len(key) == 1 and key[0] != FORM}
    if len(simple) == len(entries):
        return simple
    return {FORM: OBJECT, "entries": [[list(key), member] for key, member in entries]}


def members_of(tree: Tree) -> Iterator[tuple[Path, Tree]]:
    """Yields each item of a list or member of an object, with its path relative to `tree`."""
    yield from (((index,), item) for index, item in enumerate(items_of(tree)))
    yield from entries_of(tree)


def fields_of(tree: Tree) -> dict[str, Tree]:
    """An object's members by name. `tax.code` and `tax.rate` make the one member `tax`."""
    if type(tree) is dict and FORM not in tree:
        return tree
    by_name: dict[str, Entries] = {}
    for key, member in entries_of(tree):
        by_name.setdefault(key[0] if key else "", []).append((key[1:], member))
    return {name: keyed(rest) if rest[0][0] else rest[0][1] for name, rest in by_name.items()}


def follow(tree: Tree, path: Path) -> tuple[Tree, Path]:
    """Walks down `path`, and returns the last node reached and the steps that are left."""
    for place, step in enumerate(path):
        if form_of(tree) == GROUP:
            items = items_of(tree)
            if type(step) is not int or not -len(items) <= step < len(items):
                return tree, path[place:]
            tree = items[step]
        elif str(step) in (fields := fields_of(tree)):
            tree = fields[str(step)]
        else:
            return tree, path[place:]
    return tree, ()


def header_at(tree: Tree, path: Path) -> Column | None:
    """The columns of the list at `path`: its own, or those that an outer table gives it."""
    header: Column | None = None
    key: Path = ()
    for step in (None, *path):
        if step is not None:
            found, rest = follow(tree, (step,))
            key = () if form_of(tree) == GROUP else (*key, str(step))
            tree = None if rest else found
        if columns := columns_of(tree):
            header, key = read_header(f"rows{columns}"), ()
        elif header and (inner := next((c for c in header.columns or () if c.key == key), None)):
            header, key = inner, ()
    return header if header and header.columns and not key and type(path[-1]) is str else None


class Writer:
    """Builds a reply's tree. A value with an error becomes a mark, which stores that error."""

    def __init__(self, reply: str, problems: Iterable[Problem]) -> None:
        errors = (p for p in problems if p.refuses)
        self._reply, self._errors = reply, sorted(errors, key=lambda problem: problem.start)
        self._starts = [problem.start for problem in self._errors]
        #: The path of each error that lies in a value, keyed by its index in `_errors`.
        self._paths: dict[int, Path] = {}
        #: The paths of the lists and objects that a cut left unfinished.
        self.open: set[Path] = set()

    @property
    def others(self) -> list[Problem]:
        """The errors that lie outside every value, and that an `EDIT` therefore can't fix."""
        return [each for index, each in enumerate(self._errors) if index not in self._paths]

    @property
    def paths(self) -> dict[tuple[int, Message], Path]:
        return {(self._errors[i].start, self._errors[i].message): p for i, p in self._paths.items()}

    def entries(self, value: Value, path: Path = ()) -> Entries:
        # If all of OUT is one run, open it: a draft needs table headers, which a run's data omits.
        members = value.members if value.form is RUN else value.content
        return [(m.key, self._tree(m, (*path, *m.key), bool(m.key))) for m in members]

    def _within(self, value: Value) -> range:
        return range(*(bisect_left(self._starts, edge) for edge in value.node.span))

    def _tree(self, value: Value, path: Path, has_place: bool = True) -> Tree:
        within = self._within(value) if self._starts else ()
        if getattr(value.node, "is_open", False):
            self.open.add(path)
        if value.form is GROUP:
            items: list[Tree] = []
            for member in value.content:
                if member.form is RUN and not self._within(member):
                    items += map(_from_run, member.content.data)
                    continue
                for each in member.members if member.form is RUN else [member]:
                    items.append(self._tree(each, (*path, len(items))))
            # A broken only item may really be several values, so treat the whole list as broken.
            if not (within and len(items) == 1 and form_of(items[0]) == BROKEN):
                header = getattr(value.node, "header", None)
                return listed(items, columns_text(header))
        elif value.form is OBJECT:
            entries = self.entries(value, path)
            if not (within and any(not k and form_of(m) == BROKEN for k, m in entries)):
                return keyed(entries)
        if not within:
            return _leaf(value)
        self._paths |= dict.fromkeys(within if has_place else (), path)
        error, (start, end) = self._errors[within[0]], value.node.span
        written = self._reply[start:end]
        return mark(error.code, error.message, written)


def mark(code: Code, message: Message, written: str = "") -> Tree:
    """Returns the placeholder for a value with an error. It stays until an EDIT replaces it."""
    return {FORM: BROKEN, "code": code.value, "message": list(message[:2]), "written": written}


def columns_text(header: Column | None) -> str:
    columns = header.columns or () if header else ()
    names = (".".join(map(key_text, column.key)) + columns_text(column) for column in columns)
    return f"({','.join(names)})" if columns else ""


def _from_run(data: Any) -> Tree:
    if type(data) is dict:
        return keyed([((key,), _from_run(each)) for key, each in data.items()])
    if type(data) is list:
        return list(map(_from_run, data))
    return (
        {FORM: LITERAL, "value": float(data), "text": data.digits}
        if type(data) is ExactFloat
        else data
    )


def _leaf(value: Value) -> Tree:
    content = value.content
    if value.form is LITERAL:
        if content.text == literal_of(content.value).text and not content.is_exact:
            return content.value
        return {
            FORM: LITERAL,
            "value": content.value,
            "text": content.text,
            "exact": content.is_exact,
        }
    if value.form is BROKEN:
        return mark(Code.SYNTAX, Message("This value could not be read."), "")
    name = value.node.name if type(value.node) is Reference else value.alias
    tag = {"name": name, "label": list(value.label), "hint": value.hint, "exact": value.is_exact}
    content = str(content) if value.form in (BODY, WORD) else content
    return {
        FORM: value.form,
        "value": content,
        "is_tag": isinstance(value.node, Declaration),
        **tag,
    }


def storable(tree: Tree) -> Tree:
    """Replaces each unserializable value (a call, a non-JSON result) with an error placeholder."""
    form = form_of(tree)
    if form == GROUP:
        return listed(list(map(storable, items_of(tree))), columns_of(tree))
    if form == OBJECT:
        return keyed([(key, storable(member)) for key, member in entries_of(tree)])
    if form == CALL or (form == RESULT and not _is_storable(tree["value"])):
        message = Message("A draft keeps no call.", "Write the value, or the call, again.")
        return mark(Code.INVALID_VALUE, message, tree["name"] or "")
    return tree


def _is_storable(result: Any) -> bool:
    try:
        return is_json(result) and bool(json.dumps(result, allow_nan=False))
    except (RecursionError, ValueError):
        return False


def to_value(tree: Tree, span: Span, is_row: bool = False) -> Value:
    """Converts a tree to the binder's `Value`s. All get `span`, since their source text is gone."""
    form, place = form_of(tree), Mistake(*span)
    if form == GROUP:
        are_rows = is_row or bool(columns_of(tree))
        return Value(GROUP, [to_value(item, span, are_rows) for item in items_of(tree)], place)
    if form == OBJECT:
        members = [
            to_value(each, span, is_row and form_of(each) == GROUP).keyed(
                key, Entry(key, place, *span, is_row)
            )
            for key, each in entries_of(tree)
        ]
        return Value(OBJECT, members, place)
    if form == LITERAL:
        if type(tree) is dict:
            literal = Literal(tree["value"], tree["text"], *span, tree.get("exact", False))
        else:
            literal = Literal(tree, literal_of(tree).text, *span)
        return Value(LITERAL, literal, literal)
    if form == BROKEN:
        return Value(BROKEN, None, place)
    name, content, label, hint = (tree[key] for key in ("name", "value", "label", "hint"))
    node: Any = Reference(name or "", *span)
    if tree["is_tag"]:
        text, rest = content if form == BODY else "", {"is_exact": tree["exact"]}
        node = RLvar(name, text, hint, *span, **rest)
        node = Lvar(label[0], ".".join(label[1:]), name, text, *span, **rest) if label else node
    forms = {each: each for each in (BODY, WORD, CALL, RESULT)}  # interned, as the binder uses `is`
    return Value(forms[form], content, node, tuple(label), hint)


def marks_in(tree: Tree, path: Path = ()) -> Iterator[tuple[Path, Code, Message]]:
    if form_of(tree) == BROKEN:
        yield path, Code(tree["code"]), Message(*tree["message"])
    for steps, member in members_of(tree):
        if type(member) in (dict, list):
            yield from marks_in(member, (*path, *steps))


def plain(tree: Tree) -> Any:
    """The data as it was written, with None for what could not be read."""
    form = form_of(tree)
    if form == GROUP:
        return list(map(plain, items_of(tree)))
    if form == OBJECT:
        return {".".join(key) or _name(each): plain(each) for key, each in entries_of(tree)}
    if type(tree) is not dict:
        return tree
    value = tree.get("value")
    return unrounded(tree["text"]) if form == LITERAL and type(value) is float else value


def _name(tree: Tree) -> str:
    return tree.get("name") or "" if type(tree) is dict and FORM in tree else ""


def shown(tree: Tree, header: Column | None = None) -> str:
    """Formats `tree` as an EDIT would write it. `header` gives the columns to write rows in."""
    form, columns = form_of(tree), header.columns or () if header else ()
    if form == GROUP:
        return f"[{','.join(shown(item, header) for item in items_of(tree))}]"
    if (
        form == OBJECT
        and columns
        and {column.key for column in columns} == {k for k, _ in entries_of(tree)}
    ):
        cells = dict(entries_of(tree))
        return f"[{','.join(shown(cells[column.key], column) for column in columns)}]"
    if form == OBJECT:
        pairs = ((".".join(map(key_text, key)), shown(each)) for key, each in entries_of(tree))
        return f"{{{','.join(f'{key}:{text}' if key else text for key, text in pairs)}}}"
    if form in (BROKEN, WORD):
        return str(tree.get("written") or tree.get("value") or "...")
    written = tree.get("text") if type(tree) is dict else None
    return written or json.dumps(plain(tree), ensure_ascii=False, default=repr)


def meaning(tree: Tree) -> Hashable:
    """Returns a key for comparing values. It ignores key order, nulls and the 0 of `9.50`."""
    if type(tree) is int:
        return tree
    form = form_of(tree)
    if form == GROUP:
        return tuple(map(meaning, items_of(tree)))
    if form == OBJECT:
        fields = fields_of(tree).items()
        return frozenset((name, meaning(each)) for name, each in fields if each is not None)
    text = data if type(data := plain(tree)) is str else shown(tree)
    is_number = len(text) < 40 and pattern("-?+[0-9]++(?:\\.[0-9]++)?").fullmatch(text)
    return Decimal(text) if is_number else text


def count_values(tree: Tree) -> int:
    """Counts the scalars in `tree`, except those that have an error."""
    if (form := form_of(tree)) == GROUP:
        return sum(map(count_values, items_of(tree)))
    return sum(map(count_values, fields_of(tree).values())) if form == OBJECT else form != BROKEN


def to_item(path: Path) -> Path:
    """Returns the path of the innermost list item that contains `path`, or () if there is none."""
    indexes = [place for place, step in enumerate(path) if type(step) is int]
    return path[: indexes[-1] + 1] if indexes else ()


def prefixes(paths: Iterable[Path]) -> set[Path]:
    return {path[:length] for path in paths for length in range(len(path) + 1)}


def size_of(tree: Tree) -> int:
    """Counts the items of the outermost lists, and the values that are in no list."""
    entries: Sequence[tuple[Path, Tree]] = entries_of(tree)
    if form_of(tree) == GROUP:
        return len(items_of(tree))
    return sum(size_of(each) for _, each in entries) if form_of(tree) == OBJECT else 1
