"""Compares a reply's value with the right answer, whole and field by field."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from os.path import commonprefix
from typing import Any, NamedTuple

from pydantic_core import SchemaSerializer, core_schema

from ..diagnostics import Code, Path, Severity, path_text
from ..providers.responses import lookup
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
    steps: Path
    path: str
    expected: Excerpt
    got: Excerpt


def compare(record: Record, path: str, target: Target) -> "Comparison | None":
    """Compares the record's value with the expected answer at `path`, or returns None if absent."""
    expected = lookup(record.fields, path)
    return None if expected in (None, "") else Comparison(expected, record, target)


class Comparison:
    """Scores a value by field. A field like `lines[].price` must be right in every list item.

    A field that can't be judged has no score, as when its row is missing or the reply failed.
    """

    def __init__(self, expected: Any, record: Record, target: Target) -> None:
        self.fields: dict[str, bool] = {}
        #: The fields that the reply has and the expected answer lacks.
        self.invented: set[str] = set()
        #: The mismatches to show: the first few overall, and then the first one in each field.
        self.differences: list[Difference] = []
        self.more_differences = 0
        self._noted: set[str] = set()
        self.right = False
        #: Whether the reply has an error that belongs to no single field, such as being cut off.
        self.failed_whole = False
        if not record.ok:
            self._charge_errors(record)
            return
        with suppress(ValueError, RecursionError):  # a serializer failed, or nesting is too deep
            got = _answer(record)
            self.right = self._compare(_right_answer(expected, got, target), got, ())

    @property
    def deepest_wrong(self) -> set[str]:
        """The wrong fields that have no wrong field inside them."""
        wrong = {name for name, right in self.fields.items() if not right}
        return wrong - {
            name[: mark.start()] for name in wrong for mark in re.finditer(r"[.\[]", name)
        }

    def _charge_errors(self, record: Record) -> None:
        for found in (each for reply in record.judged for each in reply.result.diagnostics):
            if found.severity is Severity.ERROR:
                is_in_call = found.code in (Code.INVALID_ARGUMENT, Code.MISSING_ARGUMENT)
                path = () if is_in_call else found.value_path or ()
                self.failed_whole |= not any(isinstance(step, str) for step in path)
                for length in range(len(path)):
                    self._score(path[: length + 1], False)

    def _score(self, path: Path, right: bool) -> None:
        if path and isinstance(path[-1], str):
            name = _field_name(path)
            self.fields[name] = self.fields.get(name, True) and right

    def _compare(self, expected: Any, got: Any, path: Path) -> bool:
        if isinstance(expected, dict) and isinstance(got, dict):
            right = self._compare_objects(expected, got, path)
        elif isinstance(expected, list | tuple) and isinstance(got, list | tuple):
            if not (right := len(got) == len(expected)):
                self._note(path, expected, got)
            for at, pair in enumerate(zip(expected, got, strict=False)):
                right &= self._compare(pair[0], pair[1], (*path, at))
        elif not (right := _same(expected, got)):
            self._note(path, expected, got)
        self._score(path, right)
        return right

    def _compare_objects(self, expected: dict[Any, Any], got: dict[Any, Any], path: Path) -> bool:
        """Whether two objects match. A missing key counts as null."""
        right, given = True, {str(key): member for key, member in got.items()}
        for key, member in expected.items():
            right &= self._compare(member, given.pop(str(key), None), (*path, str(key)))
        for key, member in given.items():
            if member is not None:
                right &= self._compare(None, member, (*path, key))
                self.invented.add(_field_name((*path, key)))
        return right

    def _note(self, path: Path, expected: Any, got: Any) -> None:
        field = _field_name(path)
        if len(self.differences) < (_MOST_DIFFERENCES if field in self._noted else MOST_FIELDS):
            self._noted.add(field)
            shown = path_text(path) or "(whole)"
            self.differences.append(Difference(path, shown, *_excerpts(expected, got)))
        else:
            self.more_differences += 1


def _field_name(path: Path) -> str:
    return "".join(f".{step}" if isinstance(step, str) else "[]" for step in path).removeprefix(".")


def _answer(record: Record) -> Any:
    result = record.result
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
    if isinstance(expected, bool) != isinstance(got, bool):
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
