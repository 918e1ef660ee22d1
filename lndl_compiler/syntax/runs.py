"""Decodes runs (see runs.lark) quickly, by quoting their bare keys and reading them as JSON.

Nothing is reported here. If a run may hold an error or a doubt, decoding returns None, and the
caller parses the run with Lark instead.
"""

import json
from collections.abc import Callable
from functools import cache
from itertools import chain, pairwise
from typing import Any

from .exact_numbers import exact_number
from .grammar import pattern
from .literals import may_split_a_number, reads_plainly, without_repeats
from .tables import Column, plain_rows

ReadHeader = Callable[[str], Column | None]

# Captures the text up to a bare key, and then the key with any columns, so that it can be quoted.
_DATA_AND_KEY = (
    '([^"A-Za-z_]++(?:(?:$RUN_STRING|$RUN_KEYWORD(?=[\\s,\\]}]))[^"A-Za-z_]*+)*+)([^:]*+)'
)
_TRAILING_COMMA = ",\\s*+[\\]}]"
_SPACED_CELL = "(?<!\\]),\\s|,\\s++[^\\[\\]]|\\s,"
_NUMBERS, _CONTAINERS = (int, float), frozenset({list, dict})


def decode_run(written: str, read_header: ReadHeader, is_table: bool = False) -> Any:
    """Decodes a run's list or object, or returns None if it needs the full parser.

    With `is_table`, the list's items are rows.

    >>> decode_run('{a:1,b:[2.50,],}', lambda header: None)
    {'a': 1, 'b': [2.50]}
    """
    text = '"'.join(filter(None, pattern(_DATA_AND_KEY).split(written)))
    if pattern(_TRAILING_COMMA).search(text):
        text = "".join(pattern(f'$RUN_STRING|[^",]++|(?!{_TRAILING_COMMA}),').findall(text))
    has_tables = ')":' in text
    data = _decoded(text, read_header if has_tables else None)
    if data is not None and may_split_a_number(written):
        if has_tables or is_table:
            if pattern(_SPACED_CELL).search(pattern("$RUN_STRING").sub('""', written)):
                return None
        cells = chain.from_iterable(row if type(row) is list else [row] for row in data)
        if _has_neighbouring_numbers(list(cells) if is_table else [data]):
            return None
    return data


def decode_arguments(written: str) -> dict[str, Any] | None:
    """Decodes a LITERAL_CALL's arguments. None if a name repeats or a value needs the parser."""
    pairs = pattern("($RUN_NAME)=($RUN_SCALAR)").findall(written, written.index("("))
    names, values = zip(*pairs, strict=True) if pairs else ((), ())
    data = dict(zip(names, _decoded(f"[{','.join(values)}]", None) or (), strict=False))
    return data if len(data) == len(pairs) else None


def _decoded(text: str, read_header: ReadHeader | None) -> Any:
    if "\\" in text:
        # A string's key isn't known here, so use the key `path`, with the strictest escape check.
        strings = pattern("$RUN_STRING").findall(text)
        if not all(reads_plainly(each, "path") for each in strings if "\\" in each):
            return None
    try:
        return _decoder(read_header, bool(pattern("$UNUSUAL_FRACTION").search(text))).raw_decode(
            text
        )[0]
    except ValueError:
        return None


@cache
def _decoder(read_header: ReadHeader | None, keeps_digits: bool) -> json.JSONDecoder:
    def with_tables(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        assert read_header
        for index, (key, value) in enumerate(pairs):
            if key.endswith(")") and "(" in key:
                header = read_header(key)
                if header is None or (rows := plain_rows(header, value)) is None:
                    raise ValueError("not a plain table")
                pairs[index] = header.name, rows
        return without_repeats(pairs)

    hook = with_tables if read_header else without_repeats
    fraction = exact_number if keeps_digits else float
    return json.JSONDecoder(parse_float=fraction, strict=False, object_pairs_hook=hook)


def _has_neighbouring_numbers(level: list[Any]) -> bool:
    """Whether a list, at any depth among these values, has an integer followed by a number."""
    while level := [each for each in level if type(each) in _CONTAINERS]:
        lists = [each for each in level if type(each) is list]
        for left, right in chain.from_iterable(map(pairwise, lists)):
            if type(left) is int and isinstance(right, _NUMBERS):
                return True
        level = list(chain(*lists, *[each.values() for each in level if type(each) is dict]))
        if _CONTAINERS.isdisjoint(map(type, level)):
            break
    return False
