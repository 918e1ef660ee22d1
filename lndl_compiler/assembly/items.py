"""OUT's values with their references looked up: what the binder places into a target."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Final

from attrs import define

from ..actions import ActionCall
from ..diagnostics import Code, Message, Report, quote
from ..syntax.literals import KEYWORDS
from ..syntax.messages import near_tag, quoted_name
from ..syntax.nodes import (
    NOTE,
    Declaration,
    Entry,
    Group,
    Lact,
    Literal,
    Lvar,
    Node,
    Object,
    Reference,
    RLvar,
    Value,
    note_key,
)
from ..syntax.reader import Reading
from .calls import UNCHECKED, CallRules, Calls

# An item's form says what its value is. Plain strings, since enum members are slow to look up.
BODY: Final = "body"  # a declaration's text
LITERAL: Final = "literal"  # a Literal node
WORD: Final = "word"  # a bare word that is no alias
CALL: Final = "call"  # an ActionCall that has not run
RESULT: Final = "result"  # whatever a tool returned
GROUP: Final = "group"  # a list of items
OBJECT: Final = "object"  # a list of items, each with a key
BROKEN: Final = "broken"  # nothing: an error has been reported for it

_MAX_TAG_SEARCHES = 20  # each reads the whole reply


@define(eq=False)
class Item:
    form: str
    value: Any
    #: The declaration or literal that errors about the value point at.
    node: Node
    #: The path in the tag, such as `("Line", "qty")`.
    label: tuple[str, ...] = ()
    hint: str | None = None
    #: The path that is left to follow from the slot that the item has reached.
    key: tuple[str, ...] = ()
    #: Where the key was written, when that is not `node`.
    entry: Node | None = None

    def under(self, key: tuple[str, ...]) -> "Item":
        """This item in the slot that its key led to, or its tag, which is then dropped."""
        if self.key:
            return Item(self.form, self.value, self.node, self.label, self.hint, key, self.entry)
        return Item(self.form, self.value, self.node, (), None, key)

    def keyed(self, key: tuple[str, ...], entry: Node | None = None) -> "Item":
        return Item(self.form, self.value, self.node, self.label, self.hint, key, entry)

    @property
    def alias(self) -> str | None:
        return self.node.alias if isinstance(self.node, Declaration) else None

    @property
    def identity(self) -> Hashable:
        """The same for the copies of an item that `under` and `keyed` make on equal ways."""
        return id(self.node), id(self.value), self.key, self.label, self.hint

    @property
    def names(self) -> list[str]:
        """Its hint and its alias, either of which may say what field it is for."""
        node = self.node
        alias = node.name if self.form is RESULT and type(node) is Reference else self.alias
        return [name for name in (self.hint, alias) if name]

    @property
    def is_cell(self) -> bool:
        return type(self.entry) is Entry and self.entry.is_cell

    @property
    def is_null_cell(self) -> bool:
        return self.form is LITERAL and self.value.value is None and self.is_cell

    def leaves(self) -> "Iterator[Item]":
        if self.form is GROUP or self.form is OBJECT:
            for member in self.value:
                yield from member.leaves()
        else:
            yield self


def sole(items: list[Item]) -> Item | None:
    """The only item, looking through one pair of brackets."""
    if len(items) == 1 and items[0].form is GROUP and not items[0].key:
        items = items[0].value
    return items[0] if len(items) == 1 and not items[0].key else None


def _would_be_lost(node: Declaration) -> bool:
    """Whether it matters if nothing names it. A note is kept, and `<lvar a>a</lvar>` is "a"."""
    return not note_key(node) and (isinstance(node, Lact) or node.content != node.alias)


class Resolver:
    """Turns OUT's nodes into items, and keeps track of which declarations they use."""

    def __init__(
        self,
        reading: Reading,
        report: Report,
        results: Mapping[str, Any],
        notes: Mapping[str, Any],
        rules: CallRules = UNCHECKED,
    ) -> None:
        self.reading, self.report, self.results, self.notes = reading, report, results, notes
        self.used: set[str] = set()
        self.calls = Calls(reading, report, results, notes, self.used, rules)
        self._declared, self._broken = reading.declared, reading.broken
        #: The strings that spell an alias, each with whether it stands in a list or a row.
        self._quoted: list[tuple[Item, bool]] = []
        self._tag_searches = 0

    def entries(self, entries: list[Entry]) -> list[Item]:
        items = self._entries(entries)
        if self._quoted:
            self._unquote_aliases()
        return items

    def _entries(self, entries: list[Entry]) -> list[Item]:
        items = []
        for entry in entries:
            item = self._item(entry.value) or Item(GROUP, [], entry.value)
            item.key, item.entry = entry.key, entry
            items.append(item)
            if item.form is LITERAL and item.value.value in self._declared:
                self._quoted.append((item, entry.is_cell))
        return items

    def _item(self, node: Value) -> Item | None:
        if type(node) is Reference:
            declared = self._declared.get(node.name)
            return self.declaration(declared) if declared else self._undeclared(node)
        if type(node) is Group:
            members = []
            for child in node.items:
                declared = self._declared.get(child.name) if type(child) is Reference else None
                if member := self.declaration(declared) if declared else self._item(child):
                    members.append(member)
                    if member.form is LITERAL and member.value.value in self._declared:
                        self._quoted.append((member, True))
            return Item(GROUP, members, node)
        if type(node) is Literal:
            if node.text in self._declared and (node.text or "").lower() in KEYWORDS:
                return self.declaration(self._declared[node.text])
            return Item(LITERAL, node, node)
        if type(node) is Object:
            return Item(OBJECT, self._entries(node.entries), node)
        return Item(BROKEN, None, node)

    def declaration(self, node: Declaration) -> Item:
        self.used.add(node.alias)
        if node.alias in self._broken:
            return Item(BROKEN, None, node)
        if type(node) is Lvar and node.model != NOTE and "." not in node.field:
            return Item(BODY, node.content, node, (node.model, node.field))
        if isinstance(node, RLvar):
            return Item(BODY, node.content, node, (), node.extra_id)
        item = Item(BODY, node.content, node) if isinstance(node, Lvar) else self._lact(node)
        if node.model == NOTE:
            item.hint = node.field
        elif node.model and node.field:
            item.label = (node.model, *node.field.split("."))
        return item

    def _lact(self, node: Lact) -> Item:
        if node.alias in self.results:
            return Item(RESULT, self.results[node.alias], node, (), node.extra_id)
        call = self.calls.call(node)
        return Item(CALL if call else BROKEN, call, node, (), node.extra_id)

    def _undeclared(self, node: Reference) -> Item | None:
        name = node.name
        namespace, dot, key = name.partition(".")
        if name in self._broken or (dot and key in self._broken):
            return Item(BROKEN, None, node)
        if name in self.results:
            return Item(RESULT, self.results[name], node)
        if namespace != NOTE or not dot:
            return Item(WORD, name, node)
        if key in self.reading.notes:
            return self.declaration(self.reading.notes[key])
        if key in self.notes:
            value = self.notes[key]
            form = BODY if isinstance(value, str) else CALL if type(value) is ActionCall else RESULT
            return Item(form, value, node, (), key)
        nearest = self.report.nearest(
            key, (k for ks in (self.reading.notes, self.notes) for k in ks)
        )
        advice = f"Did you mean {quote(f'{NOTE}.{nearest}')}?" if nearest else "Declare it first."
        message = Message(f"There is no note {quote(key)}.", advice)
        self.report.error_unless_allowed(Code.MISSING_NOTE, message, node.start, node.end)
        return None if Code.MISSING_NOTE in self.report.allow else Item(BROKEN, None, node)

    def _unquote_aliases(self) -> None:
        """If nothing else uses the alias `a`, then `["a"]` means it, and `key: "a"` may."""
        self.calls.mark_used()
        counts = Counter(item.value.value for item, in_list in self._quoted if in_list)
        for item, in_list in sorted(self._quoted, key=lambda quoted: not quoted[1]):
            name = item.value.value
            if name in self.used:
                continue
            if in_list and counts[name] == 1:
                cause = f"Read the string as the alias {quote(name)}."
                message = Message(cause, "Write it without quotes.")
                self.report.warning(Code.QUOTED_ALIAS, message, item.node.start, item.node.end)
                meant = self.declaration(self._declared[name])
                item.form, item.value, item.node = meant.form, meant.value, meant.node
                item.label, item.hint = meant.label, meant.hint
            elif _would_be_lost(self._declared[name]):
                self.report.error(Code.AMBIGUOUS_VALUE, quoted_name(name), *item.node.span)
                item.form, item.value = BROKEN, None

    def report_undeclared(self, item: Item, otherwise: str = "") -> None:
        """`otherwise` says what to write in the word's place, where quoting it wouldn't do."""
        name = item.value
        self._tag_searches += 1
        message = self._tag_searches <= _MAX_TAG_SEARCHES and near_tag(self.report.reply, name)
        if not message:
            others = self._declared if len(self.used) == len(self._declared) else self.unused()
            if nearest := self.report.nearest(name, others):
                advice = f"Did you mean {quote(nearest)}?"
            else:
                otherwise = otherwise or "put it in quotes if the word itself is the text"
                tag = quote(f"<lvar {name}>…</lvar>")
                advice = f"Declare it in this reply, as {tag}, or {otherwise}."
            message = Message(f"{quote(name)} is not a declared alias.", advice)
        self.report.error(Code.UNDECLARED_ALIAS, message, item.node.start, item.node.end)

    def unused(self) -> Iterator[str]:
        return (alias for alias in self._declared if alias not in self.used)
