"""Numerals whose value lies in a range."""

import math
from fractions import Fraction

from .expressions import (
    IMPOSSIBLE,
    Expression,
    between,
    choice,
    named,
    one_of,
    optional,
    repeat,
    sequence,
)

#: A limit, and whether it is itself allowed.
Bound = tuple[Fraction, bool]

_MOST_DIGITS = 19
_PLACES = 9
_DIGIT = between("0", "9")
_EXPONENT = sequence(one_of("eE"), optional(one_of("+-")), repeat(_DIGIT, 1, 2))
_WHOLE = choice("0", sequence(between("1", "9"), repeat(_DIGIT, 0, _MOST_DIGITS - 1)))
INTEGER = named("integer", sequence(optional("-"), _WHOLE))
NUMBER = named(
    "number",
    sequence(INTEGER, optional(sequence(".", repeat(_DIGIT, 1, 17))), optional(_EXPONENT)),
)


def numerals(lows: list[Bound], highs: list[Bound], places: int | None) -> Expression:
    """`places` is the most digits after the point, or None for as many as are usual."""
    if not (lows or highs or places):
        return INTEGER if places == 0 else NUMBER
    places = _PLACES if places is None else places
    scale = 10**places
    # In units of the last place, so that every bound is a whole number and inclusive.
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
