"""Compares a reply's value with the right answer, whole and field by field."""

import json
from contextlib import suppress
from decimal import Decimal
from os.path import commonprefix
from typing import Any, NamedTuple

from pydantic_core import SchemaSerializer, core_schema

from ..providers.responses import MISSING, lookup
from ..targets.target import Target
from ..writer.as_json import json_text, value_json
from .records import Record

# Turns values into plain data. Unlike JSON, it keeps a Decimal a number and a set unordered.
_SERIALIZER = SchemaSerializer(core_schema.any_schema())
#: The most fields that are tracked. A dict field may have new keys in every record.
MOST_FIELDS = 200
_MOST_DIFFERENCES = 8
_LONGEST_SHOWN = 200
_CONTEXT = 60


class Excerpt(NamedTuple):
    """A value's JSON text, split around the part where the expected and actual values differ."""

    before: str
    differs: str
    after: str


class Difference(NamedTuple):
    path: str
    expected: Excerpt
    got: Excerpt


def compare(record: Record, path: str, target: Target) -> "Comparison | None":
    """Compares the record's value with the expected answer at `path`, or returns None if absent."""
    expected = lookup(record.fields, path)
    return None if expected in (None, "") else Comparison(expected, record, target)


class Comparison:
    """Scores a value by field. A field like `lines[].price` must be right in every list item."""

    def __init__(self, expected: Any, record: Record, target: Target) -> None:
        self.fields: dict[str, bool] = {}
        #: The fields that the reply has and the expected answer lacks.
        self.invented: set[str] = set()
        #: The mismatches to show: the first few overall, and then the first one in each field.
        self.differences: list[Difference] = []
        self.more_differences = 0
        self._noted: set[str] = set()
        try:
            got = _answer(record)
            self.right = self._compare(_right_answer(expected, got, target), got, "", "")
        except (ValueError, RecursionError):  # the target's serializer failed, or data too deep
            self.right = False

    def _compare(self, expected: Any, got: Any, field: str, path: str) -> bool:
        """Whether the values match. `got` is MISSING if the reply lacks its parent or list item."""
        if isinstance(expected, dict):
            right = self._compare_objects(expected, got, field, path)
        elif isinstance(expected, list | tuple):
            right = self._compare_lists(expected, got, field, path)
        elif not (right := _same(expected, got)):
            self._note(field, path, expected, got)
        if field and not field.endswith("[]"):
            self.fields[field] = self.fields.get(field, True) and right
        return right

    def _compare_objects(self, expected: dict[Any, Any], got: Any, field: str, path: str) -> bool:
        """Whether two objects match. A missing key counts as null."""
        if not (right := isinstance(got, dict)):
            self._note(field, path, expected, got)
        given = {str(key): member for key, member in got.items()} if right else {}
        absent = None if right else MISSING
        for key, member in expected.items():
            inner = f"{field}.{key}".removeprefix("."), f"{path}.{key}".removeprefix(".")
            right &= self._compare(member, given.pop(str(key), absent), *inner)
        for key, member in given.items():
            if member is not None:
                right, name = False, f"{field}.{key}".removeprefix(".")
                self.fields[name] = False
                self.invented.add(name)
                self._note(name, f"{path}.{key}".removeprefix("."), None, member)
        return right

    def _compare_lists(self, expected: Any, got: Any, field: str, path: str) -> bool:
        items = got if isinstance(got, list | tuple) else ()
        if not (right := items is got and len(items) == len(expected)):
            self._note(field, path, expected, got)
        for at, member in enumerate(expected):
            item = items[at] if at < len(items) else MISSING
            right &= self._compare(member, item, f"{field}[]", f"{path}[{at}]")
        return right

    def _note(self, field: str, path: str, expected: Any, got: Any) -> None:
        if got is MISSING:
            return
        if len(self.differences) < (_MOST_DIFFERENCES if field in self._noted else MOST_FIELDS):
            self._noted.add(field)
            self.differences.append(Difference(path or "(whole)", *_excerpts(expected, got)))
        else:
            self.more_differences += 1


def _answer(record: Record) -> Any:
    result = record.result
    if not record.ok:
        return MISSING
    if result.calls or result.program.out_block is None:
        return {"calls": [{"function": c.function, "arguments": c.arguments} for c in result.calls]}
    return _SERIALIZER.to_python(result.value, by_alias=True)


def _right_answer(expected: Any, got: Any, target: Target) -> Any:
    """Returns `expected`, parsed if it is JSON text, and given the target's types and defaults."""
    if isinstance(expected, str) and not isinstance(got, str):
        with suppress(ValueError):
            expected = json.loads(expected)
    if isinstance(expected, dict) and list(expected) == ["calls"]:
        return expected
    value, failures = target.validate(expected)
    return expected if failures else _SERIALIZER.to_python(value, by_alias=True)


def _same(expected: Any, got: Any) -> bool:
    if got is MISSING or isinstance(expected, bool) != isinstance(got, bool):
        return False
    if isinstance(got, Decimal):
        with suppress(ArithmeticError):
            return got == Decimal(str(expected))
    return bool(expected == got or value_json(expected) == value_json(got))


def _excerpts(*values: Any) -> list[Excerpt]:
    texts = [json_text(value_json(value)) for value in values]
    start = len(commonprefix(texts))  # noqa: RUF071
    tail = len(commonprefix([text[start:][::-1] for text in texts]))  # noqa: RUF071
    return [
        Excerpt(
            _within(text[:start], 0, _CONTEXT),
            _within(text[start : len(text) - tail], _LONGEST_SHOWN, _CONTEXT),
            _within(text[len(text) - tail :], _CONTEXT, 0),
        )
        for text in texts
    ]


def _within(text: str, head: int, tail: int) -> str:
    if (left_out := len(text) - head - tail) < _CONTEXT:
        return text
    return f"{text[:head]} […{left_out:,} characters left out…] {text[head + left_out :]}"
