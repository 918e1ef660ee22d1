"""Builds the grammar of scalars: text, numbers in a range, enum values, and a dict's keys."""

import json
import math
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

from attrs import Factory, define
from jsonschema_rs import is_valid

from ..schema.document import identity
from ..schema.keywords import Schema, choices_of
from ..writer.spelling import literal_text
from .expressions import (
    IMPOSSIBLE,
    Characters,
    Expression,
    between,
    choice,
    named,
    one_of,
    optional,
    repeat,
    sequence,
)
from .regexes import UnsupportedError, from_regex

_PRINTABLE = ~(between("\x00", "\x1f") | one_of("\x7f"))
_TEXT = _PRINTABLE | one_of("\n\t")
_ESCAPED = '"\\\n\t\r'

_DAY = "(?:0[1-9]|1\\d|2[0-8])"
_LEAP_YEAR = "(?:[12]\\d(?:0[48]|[2468][048]|[13579][26])|2000)"
_DATE = (
    f"(?:[12]\\d{{3}}-(?:(?:0[1-9]|1[0-2])-{_DAY}|(?:0[13-9]|1[0-2])-(?:29|30)"
    f"|(?:0[13578]|1[02])-31)|{_LEAP_YEAR}-02-29)"
)
_MINUTE = "(?:[01]\\d|2[0-3]):[0-5]\\d"
_TIME = f"{_MINUTE}:[0-5]\\d(?:\\.\\d{{1,6}})?"
_OFFSET = f"(?:Z|[+-]{_MINUTE})"
_HEX = "[0-9a-f]"
_BYTE = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"


def _words(character: str, joint: str, longest: int) -> str:
    """A regex for up to five words joined by `joint`, of at most `longest` characters in all."""
    words = {count: f"{character}{{1,{(longest + 1) // count - 1}}}" for count in range(1, 6)}
    return "(?:{})".format("|".join(joint.join([word] * count) for count, word in words.items()))


_MAILBOX = _words("\\w", "[.+-]", 64)
_HOST = f"(?:{_words('[a-z0-9]', '-', 43)}\\.){{1,4}}[a-z]{{2,12}}"
FORMATS = {
    "date": _DATE,
    "time": f"{_TIME}{_OFFSET}",
    "date-time": f"{_DATE}T{_TIME}{_OFFSET}",
    "duration": "P(?:\\d{1,5}D|(?:\\d{1,5}D)?T(?:\\d{1,4}H(?:\\d\\d?M)?|\\d{1,4}M|\\d{1,6}S))",
    "uuid": f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
    "uuid4": f"{_HEX}{{8}}-{_HEX}{{4}}-4{_HEX}{{3}}-[89ab]{_HEX}{{3}}-{_HEX}{{12}}",
    "ipv4": f"{_BYTE}(?:\\.{_BYTE}){{3}}",
    "email": f"{_MAILBOX}@{_HOST}",
}
#: pydantic also takes a time with no offset, which JSON Schema's formats refuse.
PYTHON_FORMATS = FORMATS | {name: f"{FORMATS[name]}?" for name in ("time", "date-time")}


def _but(characters: str) -> Characters:
    return _TEXT - one_of(f"<{characters}")


def in_quotes(characters: Characters) -> Expression:
    """Matches one of `characters` as written in a quoted string, escaped where necessary."""
    escapes = (json.dumps(each)[1:-1] for each in _ESCAPED if each in characters)
    plain = characters - ~_PRINTABLE - one_of(_ESCAPED)
    if len(plain.ranges) == 1 and plain.ranges[0][0] == plain.ranges[0][1]:
        return choice(chr(plain.ranges[0][0]), *escapes)
    return choice(plain, *escapes)


STRING_CHARACTER = named("character", in_quotes(~Characters(())))
#: A character allowed in prose: any that can't open a fence, a tag, a reasoning section or OUT.
PROSE_CHARACTER = _TEXT - one_of("`~<[{◁")

# In a tag's body, `<` may be followed by anything but the start of `lvar`, `lact` or CDATA.
_AFTER_L = choice(_but("vVaA"), sequence(one_of("aA"), _but("cC")))
_HARMLESS = choice(
    _but("lL/!"),
    sequence("!", _but("[")),
    sequence("/", _but("lL")),
    sequence(optional("/"), one_of("lL"), _AFTER_L),
)
BODY_CHARACTER = named("body-character", choice(_but(""), sequence(repeat("<", 1, 3), _HARMLESS)))


#: A numeric limit, and whether it is inclusive.
Bound = tuple[Fraction, bool]

_MOST_DIGITS = 19
_PLACES = 9
_DIGIT = between("0", "9")
_EXPONENT = sequence(one_of("eE"), optional(one_of("+-")), repeat(_DIGIT, 1, 2))
_WHOLE = choice("0", sequence(between("1", "9"), repeat(_DIGIT, 0, _MOST_DIGITS - 1)))
INTEGER = named("integer", sequence(optional("-"), _WHOLE))
NUMBER = named(
    "number", sequence(INTEGER, optional(sequence(".", repeat(_DIGIT, 1, 17))), optional(_EXPONENT))
)


def numerals(lows: list[Bound], highs: list[Bound], places: int | None) -> Expression:
    """Matches numbers within the bounds, with at most `places` decimals (None for the default)."""
    if not (lows or highs or places):
        return INTEGER if places == 0 else NUMBER
    places = _PLACES if places is None else places
    scale = 10**places
    # Count in units of the last decimal place, so that every bound is an inclusive integer.
    widest = max([10**_MOST_DIGITS, *(10 * math.ceil(abs(b)) for b, _ in lows + highs)]) * scale - 1
    low = max([-widest, *(_first_unit(b * scale, allowed) for b, allowed in lows)])
    high = min([widest, *(-_first_unit(-b * scale, allowed) for b, allowed in highs)])
    negative = sequence("-", _unsigned(max(-high, 1), -low, places))
    return named("range", choice(_unsigned(max(low, 0), high, places), negative))


def _first_unit(limit: Fraction, allowed: bool) -> int:
    return math.ceil(limit) if allowed else math.floor(limit) + 1


def _unsigned(low: int, high: int, places: int) -> Expression:
    if low > high:
        return IMPOSSIBLE
    top = 10**places - 1
    (first, after), (last, until) = divmod(low, top + 1), divmod(high, top + 1)
    if first == last:
        return sequence(str(first), _fraction(after, until, places))
    any_fraction = optional(sequence(".", repeat(_DIGIT, 1, places)))
    return choice(
        sequence(str(first), _fraction(after, top, places)) if after else IMPOSSIBLE,
        sequence(_whole(first + bool(after), last - (until < top)), any_fraction),
        sequence(str(last), _fraction(0, until, places)) if until < top else IMPOSSIBLE,
    )


def _fraction(low: int, high: int, places: int) -> Expression:
    options: list[Expression] = [] if low else [""]
    for width in range(1, places + 1):
        unit = 10 ** (places - width)
        if (first := -(-low // unit)) <= (last := high // unit):
            options.append(sequence(".", _digits(f"{first:0{width}}", f"{last:0{width}}")))
    return choice(*options)


def _whole(low: int, high: int) -> Expression:
    first, last = str(low), str(high)
    if low > high or len(first) == len(last):
        return IMPOSSIBLE if low > high else _digits(first, last)
    return choice(
        _digits(first, "9" * len(first)),
        sequence(between("1", "9"), repeat(_DIGIT, len(first), len(last) - 2)),
        _digits("1".ljust(len(last), "0"), last),
    )


def _digits(low: str, high: str) -> Expression:
    """The numerals from `low` to `high`, which have the same length."""
    if low == high:
        return low
    if low[0] == high[0]:
        return sequence(low[0], _digits(low[1:], high[1:]))
    width = len(low) - 1
    from_start, to_end = low[1:] == "0" * width, high[1:] == "9" * width
    first, last = int(low[0]) + (not from_start), int(high[0]) - (not to_end)
    middle = between(str(first), str(last)) if first <= last else IMPOSSIBLE
    return choice(
        IMPOSSIBLE if from_start else sequence(low[0], _digits(low[1:], "9" * width)),
        sequence(middle, repeat(_DIGIT, width, width)),
        IMPOSSIBLE if to_end else sequence(high[0], _digits("0" * width, high[1:])),
    )


@define
class Style:
    """The settings that all parts of one grammar share."""

    compact: bool
    max_text: int | None
    max_items: int | None
    #: What a schema asks for and the grammar does not enforce, as an ordered set.
    unenforced: dict[str, None] = Factory(dict)

    @property
    def comma(self) -> str:
        return "," if self.compact else ", "

    @property
    def colon(self) -> str:
        return ":" if self.compact else ": "

    @cached_property
    def body(self) -> Expression:
        return named("body", repeat(BODY_CHARACTER, 0, self.max_text))


_FREE_FORMATS = (None, "binary", "password", "path")
_TEXT_CONSTRAINTS = frozenset({"format", "pattern", "minLength", "maxLength"})
_BESIDE_CHOICES = ("type", "required", "minimum", "maximum", "minLength", "maxLength")


class Scalars:
    def __init__(self, style: Style, is_python: bool) -> None:
        self._style = style
        self.formats = PYTHON_FORMATS if is_python else FORMATS
        self._noted: set[tuple[str, str]] = set()

    def note(self, form: Schema, place: str, what: str) -> None:
        """Records a constraint as unenforced, only once even if its schema is used often."""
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
        """Matches the text between a string's quotes."""
        name, pattern = form.get("format"), form.get("pattern")
        shaped: Expression | None = None
        if name in self.formats:
            shaped = _format(self.formats[name], name)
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
    """Matches a literal that has no quotes: a number, a boolean or null."""
    if form["type"] in ("boolean", "null"):
        return choice("true", "false") if form["type"] == "boolean" else "null"
    places = 0 if form["type"] == "integer" else form.get("decimalPlaces")
    lows = _bounds(form, "minimum", "exclusiveMinimum")
    highs = _bounds(form, "maximum", "exclusiveMaximum")
    return numerals(lows, highs, None if places is None else int(places))


def is_free_text(form: Schema) -> bool:
    """Whether the schema takes any string. Only then is a tag safe, since tags trim their text."""
    is_text = form.get("type") == "string" and choices_of(form) is None
    return is_text and not _TEXT_CONSTRAINTS & form.keys()


def counts(form: Schema, noun: str, limit: int | None) -> tuple[int, int | None]:
    """The schema's `min<noun>` and `max<noun>`. `limit` caps the maximum, but not below the min."""
    least = int(form.get(f"min{noun}", 0))
    limits = [form.get(f"max{noun}"), limit and max(limit, least)]
    return least, min((int(each) for each in limits if each is not None), default=None)


@cache
def _format(pattern: str, name: str) -> Expression:
    return named(name, from_regex(f"^{pattern}$", in_quotes))


def _fits(value: Any, form: Schema) -> bool:
    """Whether an enum's value also meets the schema's other keywords, such as `type`."""
    asked = {keyword: form[keyword] for keyword in _BESIDE_CHOICES if keyword in form}
    return is_valid(asked, value)


def _bounds(form: Schema, inclusive: str, exclusive: str) -> list[Bound]:
    # In JSON Schema version 4, `exclusiveMinimum` is a boolean that modifies `minimum`.
    limits = {inclusive: form.get(exclusive) is not True, exclusive: False}
    return [
        (Fraction(str(form[keyword])), allowed)
        for keyword, allowed in limits.items()
        if type(form.get(keyword)) in (int, float) and abs(form[keyword]) < 1e100
    ]
