"""Builds fast.lark's DATA_OUT: with its bare keys quoted it is JSON, which `json` decodes in C.

It reports nothing. Whatever may deserve a word is left to the `out` rule and its builder.
"""

import json
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from attrs import define

from .grammar import lark_parser, pattern
from .literals import reads_plainly, refusal_under_key
from .nodes import Entry, OutBlock, literal_out
from .out_builder import OutBuilder, read_header
from .tables import Column, repeats_header

# Matches take turns: all up to a bare key, then that key with any columns.
_DATA_OR_KEY = '(?:[^"A-Za-z_]++|$DATA_STRING|$DATA_KEYWORD(?=[\\s,\\]}]))++|[^:]++'
_ESCAPE_OF_NO_QUOTE = '\\\\[^"]'
_TRAILING_COMMA = ",\\s*+[\\]}]"
_NUMBERS, _CONTAINERS = frozenset({int, float}), frozenset({list, dict})


class _NotPlainError(ValueError):
    pass


def read_data_out(written: str, offset: int) -> OutBlock | None:
    """The OUT that starts at `offset` in the reply, if it is plain data beyond doubt."""
    if pattern(_ESCAPE_OF_NO_QUOTE).search(written) and not _has_plain_strings(written):
        return None
    literals = _Literals(written, offset, _as_json(written))
    try:
        data = literals.decode(float)
    except ValueError:
        return None
    if _may_split_a_number(written) and _has_neighbouring_numbers(data.values()):
        return None
    out = literal_out(literals, data)
    out.start, out.end = offset, offset + len(written)
    return out


@define
class _Literals:
    written: str
    offset: int
    as_json: str

    def decode(self, parse_float: Callable[[str], Any]) -> dict[str, Any]:
        data: dict[str, Any] = _decoder(parse_float, ')":' in self.as_json).decode(self.as_json)
        return data

    def entries(self) -> list[Entry]:
        tree = lark_parser().parse(self.written, start="out")
        return OutBuilder(self.written, self.offset, 0).out_entries(tree)


def _as_json(written: str) -> str:
    """`OUT{a:1,t(b):[[2],]}` gives `{"a":1,"t(b)":[[2]]}`."""
    text = '"'.join(pattern(_DATA_OR_KEY).findall(written, len("OUT")))
    if pattern(_TRAILING_COMMA).search(text):
        return "".join(pattern(f'$DATA_STRING|[^",]++|(?!{_TRAILING_COMMA}),').findall(text))
    return text


def _has_plain_strings(written: str) -> bool:
    strings = [each for each in pattern("$DATA_STRING").findall(written) if "\\" in each]
    # Which key a string stands under is not known here, so any that names a path counts for all.
    may_be_path = any(refusal_under_key("path", string) for string in strings)
    if may_be_path and pattern("$PATH_KEY").search(written):
        return False
    return all(map(reads_plainly, strings))


@lru_cache(maxsize=8)
def _decoder(parse_float: Callable[[str], Any], has_tables: bool) -> json.JSONDecoder:
    make_object = _object_with_tables if has_tables else _object
    return json.JSONDecoder(parse_float=parse_float, strict=False, object_pairs_hook=make_object)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _NotPlainError
    return members


def _object_with_tables(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for index, (key, value) in enumerate(pairs):
        if key.endswith(")") and "(" in key:
            header = _header(key)
            pairs[index] = header.name, _rows(header, value)
    return _object(pairs)


@lru_cache(maxsize=256)
def _header(written: str) -> Column:
    if header := read_header(written):
        return header
    raise _NotPlainError


def _rows(header: Column, rows: Any) -> list[dict[str, Any]]:
    if type(rows) is not list or set(map(type, rows)) - {list}:
        raise _NotPlainError
    columns = header.columns or []
    names = [column.key[0] for column in columns]
    if rows and repeats_header(names, rows[0]):
        raise _NotPlainError
    objects = [dict(zip(names, row, strict=True)) for row in rows]
    for name, column in zip(names, columns, strict=True):
        if column.columns:
            for each in objects:
                each[name] = _rows(column, each[name])
    return objects


def _may_split_a_number(written: str) -> bool:
    """`[1,249.50]` and `[5, 1,249]` may hold one. With no cents and no spaces, nothing does."""
    spaces_or_cents = ",\\s|\\s,|,[0-9]{3}\\.[0-9]{2}(?![0-9])"
    return bool(pattern(",[0-9]{3}").search(written) and pattern(spaces_or_cents).search(written))


def _has_neighbouring_numbers(values: Iterable[Any]) -> bool:
    """Whether a list, at any depth among `values`, has two numbers in a row."""
    level = list(values)
    while not _CONTAINERS.isdisjoint(map(type, level)):
        lists = [each for each in level if type(each) is list]
        for kinds in (list(map(type, each)) for each in lists):
            if not _NUMBERS.isdisjoint(kinds) and any(map(_NUMBERS.issuperset, pairwise(kinds))):
                return True
        level = list(chain(*lists, *[each.values() for each in level if type(each) is dict]))
    return False
