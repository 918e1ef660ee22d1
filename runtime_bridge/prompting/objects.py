"""What an object's schema gives a model to write."""

from typing import Any

from lndl_compiler.internal import NAME, Schema, is_word


def fields(form: Schema) -> dict[str, Any]:
    """The named keys. One that is required and not described takes anything."""
    properties = form.get("properties", {})
    undescribed = {key: True for key in form.get("required", ()) if key not in properties}
    return {
        key: member for key, member in (properties | undescribed).items() if member is not False
    }


def other_keys(form: Schema) -> list[Any]:
    """What the other keys may hold. Beside named keys, one not asked for is refused as a typo."""
    patterned = list(form.get("patternProperties", {}).values())
    is_open = "properties" not in form and not patterned and form.get("type") in ("object", None)
    other = form.get("additionalProperties", is_open)
    return patterned if other is False else [*patterned, other]


def type_name(form: Schema) -> str | None:
    """`Page` for the title `Page[Item]`, or else the name of its definition."""
    names = (str(form.get(key, "")).partition("[")[0].replace(" ", "") for key in ("title", NAME))
    return next(filter(is_word, names), None)
