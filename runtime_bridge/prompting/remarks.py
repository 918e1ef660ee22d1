"""What a schema says that its outline can't show: descriptions, defaults and constraints."""

import json
from collections.abc import Iterator
from typing import Any

from lndl_compiler.internal import UNMERGED, Schema, key_text

from .objects import fields

# The outline shows these, or they say nothing about the value.
_UNSAID = {"type", "enum", "const", "title", "description", "discriminator", "id"}
_UNSAID |= {"properties", "patternProperties", "additionalProperties", "required"}
_UNSAID |= {"items", "prefixItems", "additionalItems"}


def remark(subject: str, forms: list[Schema]) -> list[str]:
    """A line such as `- age: In years (minimum 0)`, if there is anything to say."""
    described = dict.fromkeys(" ".join(str(f.get("description") or "").split()) for f in forms)
    description = " ".join(filter(None, described))
    rules = "; ".join(dict.fromkeys(rule for form in forms for rule in _rules(form)))
    said = f"{description} ({rules})" if description and rules else description or rules
    return [f"- {subject}: {said}" if subject else f"- {said}"] if said else []


def _rules(form: Schema) -> Iterator[str]:
    required = form.get("required", ())
    if optional := [
        k for k, v in fields(form).items() if k not in required and not _has_default(v)
    ]:
        every = len(optional) == len(fields(form)) > 2
        yield f"optional: {'every field' if every else ', '.join(map(key_text, optional))}"
    if patterns := form.get("patternProperties"):
        yield f"keys match {' or '.join(map(minified, patterns))}"
    yield from (f"also {minified(part)}" for part in form.get(UNMERGED, ()))
    for keyword, value in form.items():
        if (keyword, value) == ("default", None):
            yield "null if not given"  # told "default null", a small model writes the text "null"
        elif keyword not in _UNSAID and keyword[:1] != "$":
            yield f"{key_text(keyword)} {minified(value)}"


def _has_default(schema: Any) -> bool:
    """Its own remark then shows that it is optional."""
    return isinstance(schema, dict) and "default" in schema


def minified(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
