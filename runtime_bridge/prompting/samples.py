"""Makes up a value for a JSON Schema. It is a guess, which the caller checks by compiling it."""

import math
import re
from typing import Any

from lndl_compiler.internal import UnsupportedError, alternatives, example, from_regex, merged

_FORMATS = {
    "date": "2026-01-31",
    "date-time": "2026-01-31T09:30:00Z",
    "time": "09:30:00",
    "duration": "PT5M",
    "email": "name@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "uuid4": "00000000-0000-4000-8000-000000000000",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
}
_MOST_VALUES = 300
_MOST_LEVELS = 24
_LONGEST_TEXT = 1000


class NoSample(Exception):
    pass


def sample(schema: dict[str, Any], *, with_optional: bool) -> Any:
    try:
        return _Sampler(schema, with_optional).value(schema, (), 0)
    except (ArithmeticError, LookupError, TypeError, re.error, UnsupportedError):  # past guessing
        raise NoSample from None


class _Sampler:
    def __init__(self, root: dict[str, Any], with_optional: bool) -> None:
        self.root, self.with_optional = root, with_optional
        self.made = 0

    def value(self, schema: Any, within: tuple[str, ...], nth: int) -> Any:
        """`within` has a step for each level above, and `nth` tells a list's items apart."""
        self.made += 1
        if schema is False or self.made > _MOST_VALUES or len(within) > _MOST_LEVELS:
            raise NoSample
        schema = schema if isinstance(schema, dict) else {}
        if reference := schema.get("$ref"):
            if reference in within:
                raise NoSample
            return self.value(merged(schema, self.root), (*within, reference), nth)
        if "allOf" in schema:
            return self.value(merged(schema, self.root), (*within, ""), nth)
        if "const" in schema:
            return schema["const"]
        for keyword in ("examples", "enum"):
            if choices := schema.get(keyword):
                return choices[nth % len(choices)]
        if options := alternatives(schema):
            for option in options:
                try:
                    return self.value(option, (*within, ""), nth)
                except NoSample:
                    continue
            raise NoSample
        kind = schema.get("type", "object" if "properties" in schema else "string")
        if kind == "object":
            return self._object(schema, (*within, ""), nth)
        if kind == "array":
            return self._array(schema, (*within, ""))
        if kind in ("integer", "number"):
            return _number(schema, nth)
        return {"boolean": nth == 0, "null": None}[kind] if kind != "string" else _text(schema, nth)

    def _object(self, schema: dict[str, Any], within: tuple[str, ...], nth: int) -> dict[str, Any]:
        required = schema.get("required", ())
        properties = schema.get("properties", {})
        extra = schema.get("additionalProperties", True)
        if "properties" not in schema and not required and extra is not False:
            key = self.value(schema.get("propertyNames", {"const": "key"}), within, 0)
            properties = {str(key): extra}
        properties = properties | {key: extra for key in required if key not in properties}
        members = {}
        for key, member in properties.items():
            try:
                if key in required or self.with_optional:
                    members[key] = self.value(member, within, nth)
            except NoSample:
                if key in required:
                    raise
        return members

    def _array(self, schema: dict[str, Any], within: tuple[str, ...]) -> list[Any]:
        item, least = schema.get("items", True), schema.get("minItems", 0)
        if prefix := item if isinstance(item, list) else schema.get("prefixItems"):
            return [self.value(member, within, 0) for member in prefix]
        count = min(max(least, 2 if self.with_optional else 1), schema.get("maxItems", math.inf))
        try:
            return [self.value(item, within, nth) for nth in range(int(count))]
        except NoSample:
            if least:
                raise
            return []


def _number(schema: dict[str, Any], nth: int) -> int | float:
    def bound(keyword: str, default: float) -> Any:
        return default if isinstance(found := schema.get(keyword, default), bool) else found

    least, above = bound("minimum", -math.inf), bound("exclusiveMinimum", -math.inf)
    most, below = bound("maximum", math.inf), bound("exclusiveMaximum", math.inf)
    low, high, step = max(least, above), min(most, below), schema.get("multipleOf", 1)
    candidates: list[int | float] = [(nth + 1) * step]
    if math.isfinite(low):
        candidates += [(math.ceil(low / step) + more) * step for more in (nth, nth + 1, 0)]
    if math.isfinite(high):
        candidates += [(math.floor(high / step) - less) * step for less in (nth, nth + 1)]
    if math.isfinite(low + high) and schema["type"] == "number":
        candidates.insert(0 if high - low <= 1 and step == 1 else len(candidates), (low + high) / 2)
    for number in candidates:
        if least <= number <= most and above < number < below:
            return number
    raise NoSample


def _text(schema: dict[str, Any], nth: int) -> str:
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    least, most = int(schema.get("minLength", 0)), int(schema.get("maxLength", _LONGEST_TEXT))
    if least > _LONGEST_TEXT:
        raise NoSample
    text = ("text" if nth == 0 else f"text {nth + 1}").ljust(least, "x")[:most]
    if "pattern" in schema and not re.search(schema["pattern"], text):
        written = from_regex(schema["pattern"])
        tries = (example(written, repeats) for repeats in range(least + 2))
        return next((each for each in tries if len(each) >= max(least, 1)), text)
    return text
