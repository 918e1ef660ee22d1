"""The literals that a JSON Schema accepts."""

import json
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from ..spelling import key_text, literal_text
from .expressions import IMPOSSIBLE, Expression, choice, members, named, repeat, separated, sequence
from .numbers import Bound, numerals
from .regexes import UnsupportedError, from_regex
from .schemas import alternatives, as_keywords, merged
from .texts import FORMATS, STRING_CHARACTER, in_quotes

MAX_LEVELS = 12
Schema = dict[str, Any]

_TYPES = ("string", "number", "boolean", "null", "array", "object")
_IMPLIES = {"properties": "object", "additionalProperties": "object", "items": "array"}
_IMPLIES |= {"prefixItems": "array"}
_NOT_ENFORCED = (
    *("not", "if", "multipleOf", "uniqueItems", "contains", "patternProperties", "dependencies"),
    *("dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties"),
    "contentMediaType",
)
_FREE_FORMATS = (None, "binary", "password", "path")


class Values:
    """`place` names where a value goes, and `level` counts the brackets around it."""

    def __init__(
        self, root: Schema, max_text: int | None, max_items: int | None, unenforced: dict[str, None]
    ) -> None:
        self.root, self.max_text, self.max_items = root, max_text, max_items
        self._unenforced = unenforced
        self._made: dict[tuple[str, int], Expression] = {}
        self._noted: set[tuple[str, str]] = set()

    def note(self, schema: Schema, place: str, what: str) -> None:
        """A recursive schema is named only at the first of its places."""
        if (identity := (json.dumps(schema, default=str), what)) not in self._noted:
            self._noted.add(identity)
            self._unenforced[f"{place}: {what}"] = None

    def opened(self, schema: Any, place: str) -> Schema:
        schema = as_keywords(schema)
        if "$ref" in schema or "allOf" in schema:
            return self.opened(merged(schema, self.root), place)
        keywords = [keyword for keyword in _NOT_ENFORCED if schema.get(keyword)]
        if "oneOf" in schema and "discriminator" not in schema:
            keywords.append("that only one member of oneOf fits")
        for what in (*keywords, *schema.get("unsaid", ())):
            self.note(schema, place, what)
        return {k: v for k, v in schema.items() if k not in (*_NOT_ENFORCED, "unsaid")}

    def literal(self, schema: Any, place: str, level: int) -> Expression:
        identity = json.dumps(schema, default=str), level
        if identity not in self._made:
            written = self._literal(self.opened(schema, place), place, level)
            self._made[identity] = named(place.rpartition(".")[2], written)
        return self._made[identity]

    def _literal(self, schema: Schema, place: str, level: int) -> Expression:
        if (fixed := choices_of(schema)) is not None:
            return choice(*map(literal_text, fixed))
        if options := [self.opened(option, place) for option in alternatives(schema)]:
            if any(option.get("type") == "number" for option in options):
                # pydantic describes a Decimal as a number, or text with a look-ahead pattern.
                options = [each for each in options if "(?!" not in each.get("pattern", "")]
            return choice(*(self.literal(option, place, level) for option in options))
        kind = type_of(schema)
        if kind is None:
            return choice(*(self.literal(schema | {"type": t}, place, level) for t in _TYPES))
        if kind == "string":
            return sequence('"', self.text(schema, place), '"')
        if kind not in ("array", "object"):
            return self.bare(schema)
        if level == MAX_LEVELS:
            return IMPOSSIBLE
        if kind == "array":
            return sequence("[", self._items(schema, place, level + 1), "]")
        return sequence("{", self.entries(schema, place, level + 1), "}")

    def bare(self, schema: Schema) -> Expression:
        """A number, a boolean or null."""
        if schema["type"] in ("boolean", "null"):
            return choice("true", "false") if schema["type"] == "boolean" else "null"
        places = 0 if schema["type"] == "integer" else schema.get("decimalPlaces")
        lows = _bounds(schema, "minimum", "exclusiveMinimum")
        highs = _bounds(schema, "maximum", "exclusiveMaximum")
        return numerals(lows, highs, None if places is None else int(places))

    def text(self, schema: Schema, place: str) -> Expression:
        """What stands between a string's quotes."""
        form, pattern = schema.get("format"), schema.get("pattern")
        shaped: Expression | None = None
        if form in FORMATS:
            shaped = named(form, from_regex(f"^{FORMATS[form]}$", in_quotes))
        elif form not in _FREE_FORMATS:
            self.note(schema, place, f"format {form}")
        if pattern is not None:
            try:
                if shaped is not None:
                    raise UnsupportedError
                shaped = from_regex(pattern, in_quotes, self.max_text)
            except UnsupportedError:
                self.note(schema, place, f"pattern {pattern}")
        if shaped is None:
            return repeat(STRING_CHARACTER, *_counts(schema, "Length", self.max_text))
        for keyword in ("minLength", "maxLength"):
            if keyword in schema:
                self.note(schema, place, keyword)
        return shaped

    def _items(self, schema: Schema, place: str, level: int) -> Expression:
        prefix, rest = schema.get("prefixItems", []), schema.get("items", True)
        if isinstance(rest, list):
            prefix, rest = rest, schema.get("additionalItems", True)
        least, most = _counts(schema, "Items", self.max_items and max(self.max_items, len(prefix)))
        fixed = [self.literal(item, place, level) for item in prefix[:most]]
        item = IMPOSSIBLE if most == len(fixed) else self.literal(rest, place, level)
        if not fixed:
            return separated(item, least, most)
        more = repeat(sequence(", ", item), max(least - len(fixed), 0), most and most - len(fixed))
        return sequence(members([(each, True) for each in fixed]), more)

    def entries(
        self,
        schema: Schema,
        place: str,
        level: int,
        entry: Callable[[str, Any, bool], Expression] | None = None,
    ) -> Expression:
        """What stands between an object's braces. `entry` writes a property in its own way."""

        def usual(key: str, member: Any, required: bool) -> Expression:
            return sequence(f"{key_text(key)}: ", self.literal(member, f"{place}.{key}", level))

        extra, required = schema.get("additionalProperties", True), schema.get("required", ())
        keys = self.opened(schema.get("propertyNames", True), place)
        properties = schema.get("properties")
        if properties is None and (fixed := choices_of(keys)) is not None:
            properties = {key if isinstance(key, str) else json.dumps(key): extra for key in fixed}
        if properties is None and not required:
            return self._pairs(schema, keys, self.literal(extra, place, level), place)
        for keyword in ("minProperties", "maxProperties"):
            if keyword in schema:
                self.note(schema, place, keyword)
        listed = (properties or {}) | {k: extra for k in required if k not in (properties or ())}
        write = entry or usual
        return members([(write(k, v, k in required), k in required) for k, v in listed.items()])

    def _pairs(self, schema: Schema, keys: Schema, value: Expression, place: str) -> Expression:
        if value != IMPOSSIBLE:
            self.note(schema, place, "that no key is written twice")
        if keys.get("type") in ("integer", "number", "boolean"):
            key = self.bare(keys)
        else:
            key = self.text(
                keys if "pattern" in keys or "format" in keys else {"minLength": 1} | keys, place
            )
        pair = named("pair", sequence('"', key, '": ', value))
        return separated(pair, *_counts(schema, "Properties", self.max_items))


def choices_of(schema: Schema) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def type_of(schema: Schema) -> Any:
    return schema.get("type") or next((t for key, t in _IMPLIES.items() if key in schema), None)


def _counts(schema: Schema, noun: str, limit: int | None) -> tuple[int, int | None]:
    """Our own limit gives way to the schema's minimum."""
    least = int(schema.get(f"min{noun}", 0))
    limits = [schema.get(f"max{noun}"), limit and max(limit, least)]
    return least, min((int(each) for each in limits if each is not None), default=None)


def _bounds(schema: Schema, inclusive: str, exclusive: str) -> list[Bound]:
    # In draft 4, the exclusive keyword is a flag on the other.
    limits = {inclusive: schema.get(exclusive) is not True, exclusive: False}
    return [
        (Fraction(str(schema[keyword])), allowed)
        for keyword, allowed in limits.items()
        if type(schema.get(keyword)) in (int, float) and abs(schema[keyword]) < 1e100
    ]
