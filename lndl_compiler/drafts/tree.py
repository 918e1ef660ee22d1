"""The resolved tree as JSON data, so that it outlasts its reply and can be stored.

Plain literals, lists and objects stand for themselves. Anything else is a dict with its form under
the empty key.
"""

import json
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from ..assembly import values
from ..assembly.values import BODY, BROKEN, CALL, GROUP, LITERAL, OBJECT, RESULT, RUN, WORD, Value
from ..diagnostics import DOUBTS, Code, Message, Path, Problem, Severity, Span
from ..exact_numbers import ExactFloat, is_json, unrounded
from ..spelling import key_text
from ..syntax.grammar import pattern
from ..syntax.nodes import Declaration, Entry, Literal, Lvar, Mistake, Reference, RLvar
from ..syntax.tables import Column

Tree = Any
Entries = list[tuple[Path, Tree]]
FORM = ""
_LONGEST_WRITTEN = 300


def form_of(tree: Tree) -> str:
    if type(tree) is dict:
        return str(tree.get(FORM, OBJECT))
    return GROUP if type(tree) is list else LITERAL


def items_of(tree: Tree) -> list[Tree]:
    return tree if type(tree) is list else list(tree["items"]) if form_of(tree) == GROUP else []


def columns_of(tree: Tree) -> str:
    """A table's columns as they are written, such as `(name,count)`."""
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
    """Each with the steps that lead to it."""
    yield from (((index,), item) for index, item in enumerate(items_of(tree)))
    yield from entries_of(tree)


def follow(tree: Tree, path: Path) -> tuple[Tree, Path]:
    """As far as `path` leads, and the steps that are left."""
    while path:
        if form_of(tree) == GROUP:
            items = tree if type(tree) is list else tree["items"]
            if type(path[0]) is not int or not -len(items) <= path[0] < len(items):
                break
            tree, path = items[path[0]], path[1:]
            continue
        steps = tuple(map(str, path))
        found = next((e for e in entries_of(tree) if e[0] and e[0] == steps[: len(e[0])]), None)
        if found is None:
            break
        tree, path = found[1], path[len(found[0]) :]
    return tree, path


class Writer:
    """Makes the tree of a reply. A value with an error becomes a mark that reports it again."""

    def __init__(self, reply: str, problems: Iterable[Problem]) -> None:
        errors = (p for p in problems if p.severity is Severity.ERROR or p.code in DOUBTS)
        self._reply, self._errors = reply, sorted(errors, key=lambda problem: problem.start)
        self._starts = [problem.start for problem in self._errors]
        #: The path of each error that lies in a value, by its place among the errors.
        self._paths: dict[int, Path] = {}

    @property
    def others(self) -> list[Problem]:
        """The errors that no value holds, and so no `EDIT` mends."""
        return [each for index, each in enumerate(self._errors) if index not in self._paths]

    @property
    def paths(self) -> dict[tuple[int, Message], Path]:
        return {(self._errors[i].start, self._errors[i].message): p for i, p in self._paths.items()}

    def entries(self, value: Value, path: Path = ()) -> Entries:
        if value.form is RUN and not self._within(value):
            return [((key,), _from_run(data)) for key, data in value.content.data.items()]
        members = value.members if value.form is RUN else value.content
        return [(m.key, self._tree(m, (*path, *m.key), bool(m.key))) for m in members]

    def _within(self, value: Value) -> range:
        return range(*(bisect_left(self._starts, edge) for edge in value.node.span))

    def _tree(self, value: Value, path: Path, has_place: bool = True) -> Tree:
        within = self._within(value) if self._starts else ()
        if value.form is GROUP:
            items: list[Tree] = []
            for member in value.content:
                if member.form is RUN and not self._within(member):
                    items += map(_from_run, member.content.data)
                    continue
                for each in member.members if member.form is RUN else [member]:
                    items.append(self._tree(each, (*path, len(items))))
            # A lone mistake may stand for all that the list had, as `[5,1,249.50]` does.
            if not (within and len(items) == 1 and form_of(items[0]) == BROKEN):
                header = getattr(value.node, "header", None)
                return listed(items, _columns_text(header) if header else "")
        elif value.form is OBJECT:
            entries = self.entries(value, path)
            if not (within and any(not k and form_of(m) == BROKEN for k, m in entries)):
                return keyed(entries)
        if not within:
            return _leaf(value)
        self._paths |= dict.fromkeys(within if has_place else (), path)
        error, (start, end) = self._errors[within[0]], value.node.span
        written = self._reply[start : min(end, start + _LONGEST_WRITTEN)]
        return _broken(error.code, error.message, written)


def _broken(code: Code, message: Message, written: str) -> Tree:
    return {FORM: BROKEN, "code": code.value, "message": list(message[:2]), "written": written}


def _columns_text(header: Column) -> str:
    names = (".".join(map(key_text, c.key)) + _columns_text(c) for c in header.columns or ())
    return f"({','.join(names)})" if header.columns else ""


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
        if content.text == values.literal_of(content.value).text and not content.is_exact:
            return content.value
        return {
            FORM: LITERAL,
            "value": content.value,
            "text": content.text,
            "exact": content.is_exact,
        }
    if value.form is BROKEN:
        return _broken(Code.SYNTAX, Message("This value could not be read."), "")
    name = value.node.name if type(value.node) is Reference else value.alias
    tag = {"name": name, "label": list(value.label), "hint": value.hint, "exact": value.is_exact}
    content = str(content) if value.form in (BODY, WORD) else content
    return {
        FORM: value.form,
        "value": content,
        "is_tag": isinstance(value.node, Declaration),
        **tag,
    }


def lasting(tree: Tree) -> Tree:
    """With a mark for what only this reply can give: a call, or a result that is no JSON."""
    form = form_of(tree)
    if form == GROUP:
        return listed(list(map(lasting, items_of(tree))), columns_of(tree))
    if form == OBJECT:
        return keyed([(key, lasting(member)) for key, member in entries_of(tree)])
    if form == CALL or (form == RESULT and not _is_storable(tree["value"])):
        message = Message("A draft keeps no call.", "Write the value, or the call, again.")
        return _broken(Code.INVALID_VALUE, message, tree["name"] or "")
    return tree


def _is_storable(result: Any) -> bool:
    try:
        return is_json(result) and bool(json.dumps(result, allow_nan=False))
    except (RecursionError, ValueError):
        return False


def to_value(tree: Tree, span: Span, is_row: bool = False) -> Value:
    """For the binder. All of it stands at `span`, since the text that it came from is gone."""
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
            literal = Literal(tree, values.literal_of(tree).text, *span)
        return Value(LITERAL, literal, literal)
    if form == BROKEN:
        return Value(BROKEN, None, place)
    name, content, label, hint = (tree[key] for key in ("name", "value", "label", "hint"))
    node: Any = Reference(name or "", *span)
    if tree["is_tag"]:
        text, rest = content if form == BODY else "", {"is_exact": tree["exact"]}
        node = RLvar(name, text, hint, *span, **rest)
        node = Lvar(label[0], ".".join(label[1:]), name, text, *span, **rest) if label else node
    forms = {each: each for each in (BODY, WORD, CALL, RESULT)}  # the binder compares by identity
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


def shown(tree: Tree, as_row: bool = False) -> str:
    """As the model may have written it."""
    form = form_of(tree)
    if form == GROUP:
        return f"[{','.join(shown(item, bool(columns_of(tree))) for item in items_of(tree))}]"
    if form == OBJECT and as_row:
        return f"[{','.join(shown(each) for _, each in entries_of(tree))}]"
    if form == OBJECT:
        pairs = ((".".join(map(key_text, key)), shown(each)) for key, each in entries_of(tree))
        return f"{{{','.join(f'{key}:{text}' if key else text for key, text in pairs)}}}"
    if form in (BROKEN, WORD):
        return str(tree.get("written") or tree.get("value", ""))
    written = tree.get("text") if type(tree) is dict else None
    return written or json.dumps(plain(tree), ensure_ascii=False, default=repr)


def meaning(tree: Tree) -> Hashable:
    """The same for a row and its object, for `9.5` and `9.50`, and for a tag and its literal."""
    form = form_of(tree)
    if form == GROUP:
        return tuple(map(meaning, items_of(tree)))
    if form == OBJECT:
        pairs = ((key, meaning(each)) for key, each in entries_of(tree) if each is not None)
        return frozenset(pairs)
    text = data if type(data := plain(tree)) is str else shown(tree)
    is_number = len(text) < 40 and pattern("-?+[0-9]++(?:\\.[0-9]++)?").fullmatch(text)
    return Decimal(text) if is_number else text


def size_of(tree: Tree) -> int:
    """How many items its outermost lists have, and how many other values there are."""
    entries: Sequence[tuple[Path, Tree]] = entries_of(tree)
    if form_of(tree) == GROUP:
        return len(items_of(tree))
    return sum(size_of(each) for _, each in entries) if form_of(tree) == OBJECT else 1
