"""Derives a table's header from a JSON Schema, for both the prompt and the decoding grammar."""

from collections.abc import Iterator
from itertools import count, groupby
from typing import Any, NamedTuple

from ..schema.document import Document, identity
from ..schema.keywords import Schema, choices_of, is_object, items_of, type_of
from ..schema.merging import member_of
from .spelling import is_word, key_text

#: Nested types multiply a header's size. Past either limit, a value is not split into columns.
MOST_HEADER_LEVELS = 4
_MOST_COLUMNS = 200


class Column(NamedTuple):
    """A table's column. A `Column` with `columns` describes a whole table or a nested one."""

    #: The keys that lead from a row to the cell: `("tax", "code")` for the column `tax.code`.
    path: tuple[str, ...]
    columns: "list[Column]"
    #: The schema of the column's cells, if the header was made from a schema.
    schema: Any = True
    required: bool = True

    @property
    def name(self) -> str:
        return ".".join(map(key_text, self.path))


def header(columns: list[Column], most: int | None = None) -> str:
    """Writes a table's header, such as `(name,members(name,email),tax.code)`, or "" if empty.

    Columns past `most` become `...`, except the first nested table and the first dotted name.
    """
    tables = [column for column in columns if column.columns]
    dotted = [column for column in columns if column.path[1:]]
    kept = {column.path for column in (*columns[:most], *tables[:1], *dotted[:1])}
    names = []
    for is_kept, run in groupby(columns, lambda column: column.path in kept):
        names += [each.name + header(each.columns, most) for each in run] if is_kept else ["..."]
    return f"({','.join(names)})" if columns else ""


def table_of(document: Document, key: str, schema: Any, in_call: bool) -> Column:
    """Describes the value under `key`. It has columns if it is a list of objects of one type.

    With `in_call`, no column is a dotted path, since a call reads `a.b` as a single key.
    """
    made = count()

    def may_open(form: Schema, above: tuple[str, ...]) -> bool:
        """Whether to split `form` into columns. A recursive type is split only once."""
        return len(above) < MOST_HEADER_LEVELS and identity(form) not in above

    def columns(form: Schema, above: tuple[str, ...]) -> Iterator[Column]:
        above, required = (*above, identity(form)), form.get("required", ())
        for name in dict.fromkeys((*form.get("properties", ()), *required)):
            member, has_room = member_of(form, name), next(made) < _MOST_COLUMNS
            forms = document.forms(member)
            inner = _dotted_object(form, name, forms) if has_room and not in_call else None
            if inner and may_open(inner, above) and (parts := list(columns(inner, above))):
                yield from (part._replace(path=(name, *part.path)) for part in parts)
            elif forms or name in required:
                own = columns_of_rows(forms, above) if has_room else []
                yield Column((name,), own, member, name in required)

    def columns_of_rows(forms: list[Schema], above: tuple[str, ...]) -> list[Column]:
        lists = [form for form in forms if form.get("type") != "null"]
        if len(lists) != 1 or type_of(lists[0]) != "array" or choices_of(lists[0]) is not None:
            return []
        prefix, rest = items_of(lists[0])
        rows = [] if prefix else document.forms(rest)
        is_table = len(rows) == 1 and is_object(rows[0]) and may_open(rows[0], above)
        return list(columns(rows[0], above)) if is_table else []

    return Column((key,), columns_of_rows(document.forms(schema), ()), schema)


def _dotted_object(row: Schema, key: str, forms: list[Schema]) -> Schema | None:
    """The object under `key`, if it can be split into columns like `tax.code` without loss."""
    if key not in row.get("required", ()) or "properties" not in row or len(forms) != 1:
        return None
    inner = forms[0]
    others = ("additionalProperties", "unevaluatedProperties", "patternProperties")
    if not is_object(inner) or any(inner.get(each, False) is not False for each in others):
        return None
    names = inner.get("properties")
    return inner if names and all(map(is_word, (key, *names, *inner.get("required", ())))) else None
