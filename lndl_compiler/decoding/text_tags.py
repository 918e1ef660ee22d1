"""Lets text go in a tag, unescaped, with its alias in its place.

A grammar can't remember which tags were written. So each set of tags has its own copy of what
follows, which names exactly those: after `<lvar code>…</lvar>` comes only `OUT{…code:code…}`.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from math import comb

from ..schema.keywords import Schema
from ..spelling import is_word
from ..syntax.literals import KEYWORDS
from .expressions import Expression, choice, named, sequence
from .scalars import is_free_text
from .values import ALIAS, Values

Path = tuple[str, ...]

_MOST_FIELDS = 12
_DEEPEST_FIELD = 3


def with_text_tags(
    values: Values,
    form: Schema,
    place: str,
    write: Callable[[Schema], Expression],
    most_copies: int,
    suffix: str = "",
) -> Expression:
    """Tags for some of an object's texts, and then what `write` gives for the object."""
    plain = write(form)
    paths = list(islice(_text_fields(values, form, place, ()), _MOST_FIELDS))
    taken = {"r" + suffix}  # a call's own alias
    aliases = [new_alias("_".join(path) + suffix, taken) for path in paths]
    copies = accumulate(comb(len(paths), size) for size in range(1, len(paths) + 1))
    most_tags = max(1, sum(count <= most_copies for count in copies))

    def after(given: Schema, start: int, room: int) -> Expression:
        options = [plain if given is form else write(given)]
        for index in range(start, len(paths)) if room else ():
            filled = _with_alias(values, given, place, paths[index], aliases[index])
            tag = sequence(f"<lvar {aliases[index]}>", values.style.body, "</lvar>\n")
            options.append(sequence(tag, named("tagged", after(filled, index + 1, room - 1))))
        return choice(*options)

    return after(form, 0, most_tags)


def new_alias(wanted: str, taken: set[str]) -> str:
    alias = wanted if is_word(wanted) else "text" + wanted[-1:] * wanted[-1:].isdecimal()
    while alias in taken or alias.lower() in KEYWORDS:
        alias += "_"
    taken.add(alias)
    return alias


def _text_fields(values: Values, form: Schema, place: str, path: Path) -> Iterator[Path]:
    for key, member in (values.properties(form, place) or {}).items():
        below = f"{place}.{key}"
        forms = [each for each in values.forms(member, below) if each.get("type") != "null"]
        if len(forms) == 1 and is_free_text(forms[0]):
            yield (*path, key)
        elif len(path) + 1 < _DEEPEST_FIELD and (inner := values.sole_object(member, below)):
            yield from _text_fields(values, inner, below, (*path, key))


def _with_alias(values: Values, form: Schema, place: str, path: Path, alias: str) -> Schema:
    """`form`, with the field at `path` required and written as `alias`."""
    key, properties = path[0], values.properties(form, place) or {}
    member: Schema = {ALIAS: alias}
    if path[1:]:
        inner = values.sole_object(properties[key], f"{place}.{key}") or {}
        member = _with_alias(values, inner, f"{place}.{key}", path[1:], alias)
    required = [*form.get("required", ()), key]
    return form | {
        "properties": properties | {key: member},
        "patternProperties": {},
        "required": required,
    }
