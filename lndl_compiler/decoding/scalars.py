"""Literals with no brackets: choices, text, numbers, and a dict's keys."""

from fractions import Fraction
from functools import cache
from typing import Any

from jsonschema_rs import is_valid

from ..schema.document import identity
from ..schema.keywords import Schema, choices_of
from ..spelling import literal_text
from .expressions import Expression, choice, named, repeat, sequence
from .numbers import Bound, numerals
from .regexes import UnsupportedError, from_regex
from .style import Style
from .texts import FORMATS, PYTHON_FORMATS, STRING_CHARACTER, in_quotes

_FREE_FORMATS = (None, "binary", "password", "path")
_TEXT_CONSTRAINTS = frozenset({"format", "pattern", "minLength", "maxLength"})
_BESIDE_CHOICES = ("type", "required", "minimum", "maximum", "minLength", "maxLength")


class Scalars:
    def __init__(self, style: Style, is_python: bool) -> None:
        self._style = style
        self.formats = PYTHON_FORMATS if is_python else FORMATS
        self._noted: set[tuple[str, str]] = set()

    def note(self, form: Schema, place: str, what: str) -> None:
        """Records a constraint as unenforced, at only the first place of a recursive schema."""
        if (noted := (identity(form), what)) not in self._noted:
            self._noted.add(noted)
            self._style.unenforced[f"{place}: {what}"] = None

    def literal(self, form: Schema, place: str) -> Expression:
        if (fixed := choices_of(form)) is not None:
            return choice(*(literal_text(each) for each in fixed if _fits(each, form)))
        is_text = form["type"] == "string"
        return sequence('"', self.text(form, place), '"') if is_text else bare(form)

    def key(self, form: Schema, place: str) -> Expression:
        if form.get("type") in ("integer", "number", "boolean"):
            return sequence('"', bare(form), '"')
        least = {} if form.keys() & {"pattern", "format"} else {"minLength": 1}
        return self.literal({"type": "string"} | least | form, place)

    def text(self, form: Schema, place: str) -> Expression:
        """What stands between a string's quotes."""
        name, pattern = form.get("format"), form.get("pattern")
        shaped: Expression | None = None
        if name in self.formats:
            shaped = _whole(self.formats[name], name)
        elif name not in _FREE_FORMATS:
            self.note(form, place, f"format {name}")
        if pattern is not None:
            try:
                if shaped is not None:
                    raise UnsupportedError
                shaped = from_regex(pattern, in_quotes, self._style.max_text)
            except UnsupportedError:
                self.note(form, place, f"pattern {pattern}")
        if shaped is None:
            return repeat(STRING_CHARACTER, *counts(form, "Length", self._style.max_text))
        for keyword in ("minLength", "maxLength"):
            if keyword in form:
                self.note(form, place, keyword)
        return shaped


def bare(form: Schema) -> Expression:
    """A number, a boolean or null."""
    if form["type"] in ("boolean", "null"):
        return choice("true", "false") if form["type"] == "boolean" else "null"
    places = 0 if form["type"] == "integer" else form.get("decimalPlaces")
    lows = _bounds(form, "minimum", "exclusiveMinimum")
    highs = _bounds(form, "maximum", "exclusiveMaximum")
    return numerals(lows, highs, None if places is None else int(places))


def is_free_text(form: Schema) -> bool:
    """Whether a tag can hold it. A body is stripped, so it can't be held to a length or pattern."""
    is_text = form.get("type") == "string" and choices_of(form) is None
    return is_text and not _TEXT_CONSTRAINTS & form.keys()


def counts(form: Schema, noun: str, limit: int | None) -> tuple[int, int | None]:
    """Our own limit gives way to the schema's minimum."""
    least = int(form.get(f"min{noun}", 0))
    limits = [form.get(f"max{noun}"), limit and max(limit, least)]
    return least, min((int(each) for each in limits if each is not None), default=None)


@cache
def _whole(pattern: str, name: str) -> Expression:
    return named(name, from_regex(f"^{pattern}$", in_quotes))


def _fits(value: Any, form: Schema) -> bool:
    """`{"type": "string", "enum": ["a", null]}` allows only "a"."""
    asked = {keyword: form[keyword] for keyword in _BESIDE_CHOICES if keyword in form}
    return is_valid(asked, value)


def _bounds(form: Schema, inclusive: str, exclusive: str) -> list[Bound]:
    # In draft 4, the exclusive keyword is a flag on the other.
    limits = {inclusive: form.get(exclusive) is not True, exclusive: False}
    return [
        (Fraction(str(form[keyword])), allowed)
        for keyword, allowed in limits.items()
        if type(form.get(keyword)) in (int, float) and abs(form[keyword]) < 1e100
    ]
