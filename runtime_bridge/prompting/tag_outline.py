"""The outline in the form that lionagi reads too: a tag for each value, and aliases in OUT."""

import re
from collections.abc import Mapping
from typing import Any

from lndl_compiler.internal import Schema, Tags, items_of, type_of

from .objects import type_name
from .outline import Outline, Place

_FITS_A_TAG = re.compile(r'(?!null$)[\w .:|"-]+')
_TAGGED_PAIR = re.compile(r"[\w-]+: \[([\w-]+)\](?:\|null)?")


class TagOutline(Outline):
    comma, colon = ", ", ": "

    def __init__(self, schema: Schema, look_alikes: Mapping[str, str]) -> None:
        super().__init__(schema, look_alikes)
        self._tags: Tags | None = Tags()

    def out(self, whole_key: str | None) -> str:
        out = super().out(whole_key)
        assert self._tags
        lines, self._tags = self._tags.lines, None  # a named type, which follows, has no tags
        return "\n".join([*lines, out])

    def _type(self, schema: Any, place: Place, is_definition: bool = False) -> str:
        """An alias, for a scalar that is not made of choices which only quotes can hold."""
        shown = super()._type(schema, place, is_definition)
        kinds = {type_of(form) for form in self._document.forms(schema)}
        body = shown.removesuffix("|null")
        if not self._tags or kinds & {"object", "array"} or not _FITS_A_TAG.fullmatch(body):
            return shown
        return self._tags.declare(place.label, body.replace('"', "")) + shown.removeprefix(body)

    def _after_key(self, schema: Any, sign: str, place: Place) -> str:
        shown = self._type(schema, place)
        alias = shown.removesuffix("|null")
        is_alias = self._tags and alias in self._tags.aliases
        return sign + (f"[{alias}]{shown.removeprefix(alias)}" if is_alias else shown)

    def _object(self, form: Schema, place: Place) -> str:
        """`{city: [city], zip: [zip]}` is the group `[city, zip]`, as each tag names its field."""
        pairs = self._entries(form, place)
        tagged = [found[1] for pair in pairs if (found := _TAGGED_PAIR.fullmatch(pair))]
        if self._tags and type_name(form) and pairs and len(tagged) == len(pairs):
            return f"[{', '.join(tagged)}]"
        return f"{{{', '.join(pairs)}}}"

    def _list(self, form: Schema, place: Place) -> str:
        """`[name]` is one value here, so a list is `[name, ...]`."""
        text = super()._list(form, place)
        return text if items_of(form)[0] else f"{text[:-1]}, ...]"
