"""Matches the alias or hint of a value that has no key with the fields that it resembles."""

import re
from functools import lru_cache

from ..targets.shapes import Field, Model, letters
from .items import Item

_SHORTEST_LIKENESS = 3
_LONGEST_LIKENESS = 60
_TYPO_RATIO = 0.8


def field_named(model: Model, item: Item) -> Field | None:
    """The field that a hint or alias spells, but for case, separators and a count: `unitPrice2`."""
    names = item.names
    for name in names:
        if name in model.by_name:
            return model.by_name[name]
    for name in names:
        for spelling in (name, name.rstrip("0123456789")):
            if field := model.by_letters.get(letters(spelling)):
                return field
    return None


def resembles(name: str, field: Field) -> bool:
    """Whether a name may be meant for a field: `user_email`, `emial` and `eml` for `email`."""
    name = name.rstrip("0123456789_-")
    if not _SHORTEST_LIKENESS <= len(name) <= _LONGEST_LIKENESS:
        return False
    return any(_alike(name, own) for own in (field.key, *field.names))


def by_initials(fields: list[Field], items: list[Item]) -> list[Field] | None:
    """The fields of `[e1, n1]`, if each alias starts the name of exactly one, all different."""
    found = []
    for item in items:
        start = letters((item.alias or "").rstrip("0123456789"))
        started = [field for field in fields if letters(field.key).startswith(start)]
        if len(started) != 1 or started[0] in found:
            return None
        found += started
    return found


@lru_cache(maxsize=4096)
def _alike(name: str, field: str) -> bool:
    from difflib import SequenceMatcher  # seldom needed, and slow to load

    words, field_words = _words(name), _words(field)
    if words and field_words and (words <= field_words or field_words <= words):
        return True
    name, field = letters(name), letters(field)
    rest = iter(field)
    is_short_for = name[:1] == field[:1] and all(letter in rest for letter in name)
    is_long_for = len(field) >= _SHORTEST_LIKENESS and name.startswith(field)
    return is_short_for or is_long_for or SequenceMatcher(None, name, field).ratio() >= _TYPO_RATIO


def _words(name: str) -> set[str]:
    return {word.casefold() for word in re.split(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", name) if word}
