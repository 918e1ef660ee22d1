"""Builds the grammar of the literals that a JSON Schema accepts."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from ..schema.document import Document, identity
from ..schema.keywords import Schema, choices_of, is_object, items_of, type_of
from ..schema.merging import NAME, UNMERGED, member_of
from ..syntax.grammar import MAX_DEPTH
from ..writer.headers import Column, header, table_of
from ..writer.spelling import key_text
from .expressions import IMPOSSIBLE, Expression, choice, members, named, repeat, separated, sequence
from .scalars import Scalars, Style, counts

#: The nesting limit where a schema sets none: in a recursive type, or in `Any`.
MAX_LEVELS = 12
#: Our own schema keyword. For `{ALIAS: "x"}`, the grammar accepts only the alias `x`, not a value.
ALIAS = "$alias"

_TYPES = ("string", "number", "boolean", "null", "array", "object")
_NOT_ENFORCED = (
    *("not", "if", "multipleOf", "uniqueItems", "contains", "dependencies", "dependentRequired"),
    *("dependentSchemas", "unevaluatedItems", "unevaluatedProperties", "contentMediaType"),
)

#: Writes one property of an object, given its key and schema and whether it is required.
Entry = Callable[[str, Any, bool], Expression]


class Values:
    """Builds expressions. `place` is a value's dotted path; `level` counts brackets around it."""

    def __init__(
        self,
        document: Document,
        style: Style,
        is_python: bool,
        look_alikes: Sequence[list[tuple[str, ...]]] = (),
        results: Expression = IMPOSSIBLE,
        in_call: bool = False,
    ) -> None:
        """`look_alikes` lists each union's members that need their name as a key: `{Reject: {…}}`.

        `results` matches an earlier call's result, which may stand for any value.
        """
        self.document, self.style = document, style
        self.scalars = Scalars(style, is_python)
        self._look_alikes, self._results, self._in_call = look_alikes, results, in_call
        self._deepest = MAX_LEVELS if document.recursive else MAX_DEPTH - 2
        self._made: dict[tuple[str, int], Expression] = {}
        self._forms: dict[str, list[Schema]] = {}

    def forms(self, schema: Any, place: str) -> list[Schema]:
        """Returns the schema's alternatives ("forms"), and records their unenforced constraints."""
        if (key := identity(schema)) not in self._forms:
            forms = self.document.forms(schema)
            if any(form.get("type") == "number" for form in forms):
                # Keep only the number of pydantic's Decimal: its text form needs a look-ahead.
                forms = [form for form in forms if "(?!" not in form.get("pattern", "")]
            self._forms[key] = forms
            whole = self.document.inlined(schema)
            if "oneOf" in whole and "discriminator" not in whole:
                self.scalars.note(whole, place, "that only one member of oneOf fits")
            for form in forms:
                unmerged = (keyword for part in form.get(UNMERGED, ()) for keyword in part)
                asked = filter(form.get, _NOT_ENFORCED)
                for what in (*asked, *unmerged, *form.get("unsaid", ())):
                    self.scalars.note(form, place, what)
        return self._forms[key]

    def sole_object(self, schema: Any, place: str) -> Schema | None:
        forms = self.forms(schema, place)
        return forms[0] if len(forms) == 1 and is_object(forms[0]) else None

    def literal(self, schema: Any, place: str, level: int) -> Expression:
        if isinstance(schema, dict) and ALIAS in schema:
            return str(schema[ALIAS])
        if (key := (identity(schema), level)) not in self._made:
            forms = self.forms(schema, place)
            written = choice(*(self._member(form, forms, place, level) for form in forms))
            written = choice(written, self._results) if forms else written
            self._made[key] = named(place.rpartition(".")[2], written)
        return self._made[key]

    def _member(self, form: Schema, forms: list[Schema], place: str, level: int) -> Expression:
        """Matches a union's member, as `{Reject: {…}}` if its data could also fit another."""
        for union in self._look_alikes:
            if all(any(_is_called(each, names) for each in forms) for names in union):
                if names := next((each for each in union if _is_called(form, each)), None):
                    inner = self._form(form, place, level + 1)
                    return sequence("{", key_text(names[0]), self.style.colon, inner, "}")
        return self._form(form, place, level)

    def _form(self, form: Schema, place: str, level: int) -> Expression:
        kind = type_of(form)
        if choices_of(form) is not None or kind not in (None, "array", "object"):
            return self.scalars.literal(form, place)
        if kind is None:
            kinds = _TYPES if level < MAX_LEVELS else _TYPES[:-2]
            return choice(*(self._form(form | {"type": each}, place, level) for each in kinds))
        if level >= self._deepest:
            return IMPOSSIBLE
        if kind == "array":
            return sequence("[", self._items(form, place, level + 1), "]")
        return sequence("{", self.entries(form, place, level + 1), "}")

    def _items(self, form: Schema, place: str, level: int) -> Expression:
        (prefix, rest), comma, limit = items_of(form), self.style.comma, self.style.max_items
        least, most = counts(form, "Items", limit and max(limit, len(prefix)))
        fixed = [self.literal(item, place, level) for item in prefix[:most]]
        item = IMPOSSIBLE if most == len(fixed) else self.literal(rest, place, level)
        if not fixed:
            return separated(item, least, most, comma)
        more = repeat(sequence(comma, item), max(least - len(fixed), 0), most and most - len(fixed))
        return sequence(members([(each, True) for each in fixed], comma), more)

    def entries(
        self, form: Schema, place: str, level: int, entry: Entry | None = None
    ) -> Expression:
        """Matches the text between an object's braces. `entry` overrides how a key is written."""
        if (properties := self.properties(form, place)) is None:
            return self._pairs(form, place, level)
        write = entry or (lambda key, member, _: self.entry(key, member, place, level))
        required = form.get("required", ())
        listed = [(write(k, v, k in required), k in required) for k, v in properties.items()]
        return members(listed, self.style.comma)

    def entry(self, key: str, schema: Any, place: str, level: int) -> Expression:
        """Matches `key:value`, or the table `key(a,b):[[…]]` for a list of objects of one type."""
        return sequence(key_text(key), self.after_key(key, self.style.colon, schema, place, level))

    def after_key(self, key: str, sign: str, schema: Any, place: str, level: int) -> Expression:
        """Matches what follows a key: `:value` or `(a,b):rows`, where `sign` is the `:` or `=`."""
        place = f"{place}.{key}".lstrip(".")
        value = sequence(sign, self.literal(schema, place, level))
        table = table_of(self.document, key, schema, self._in_call)
        if self.style.compact and table.columns:
            rows = self._rows(table, place, level)
            return choice(value, sequence(header(table.columns), sign, rows))
        return value

    def properties(self, form: Schema, place: str) -> Schema | None:
        """The schema of each key, or None for a dict, whose keys the model chooses."""
        names = form.get("properties")
        keys = self.forms(form.get("propertyNames", True), place)
        if names is None and len(keys) == 1 and (fixed := choices_of(keys[0])) is not None:
            names = [key if isinstance(key, str) else json.dumps(key) for key in fixed]
        if names is None and not form.get("required"):
            return None
        for keyword in ("minProperties", "maxProperties"):
            if keyword in form:
                self.scalars.note(form, place, keyword)
        return {key: member_of(form, key) for key in (*(names or ()), *form.get("required", ()))}

    def _pairs(self, form: Schema, place: str, level: int) -> Expression:
        keys, patterns = form.get("propertyNames", True), form.get("patternProperties", {})
        kinds = [({"allOf": [keys, {"pattern": p}]}, value) for p, value in patterns.items()]
        kinds.append((keys, form.get("additionalProperties", not patterns)))
        pairs = []
        for names, member in kinds:
            key = choice(*(self.scalars.key(each, place) for each in self.forms(names, place)))
            pairs.append(sequence(key, self.style.colon, self.literal(member, place, level)))
        if (pair := named("pair", choice(*pairs))) != IMPOSSIBLE:
            self.scalars.note(form, place, "that no key is written twice")
        if len(pairs) - pairs.count(IMPOSSIBLE) > 1:
            self.scalars.note(form, place, "patternProperties")
        return separated(pair, *counts(form, "Properties", self.style.max_items), self.style.comma)

    def _rows(self, table: Column, place: str, level: int) -> Expression:
        if level >= self._deepest:
            return IMPOSSIBLE
        cells = [(self._cell(column, place, level + 1), True) for column in table.columns]
        row = named("row", sequence("[", members(cells, ","), "]"))
        bounds = counts(self.forms(table.schema, place)[0], "Items", self.style.max_items)
        return named("rows", sequence("[", separated(row, *bounds, ","), "]"))

    def _cell(self, column: Column, place: str, level: int) -> Expression:
        place, level = ".".join((place, *column.path)), level + len(column.path)
        if level > self._deepest:
            return IMPOSSIBLE
        if column.columns:
            cell = self._rows(column, place, level)
        else:
            cell = self.literal(column.schema, place, level)
        takes_null = any(form.get("type") == "null" for form in self.forms(column.schema, place))
        return choice(cell, "null") if takes_null or not column.required else cell


def _is_called(form: Schema, names: tuple[str, ...]) -> bool:
    return form.get(NAME) in names or form.get("title", "").partition("[")[0] in names
