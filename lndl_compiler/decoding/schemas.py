"""Opens up a JSON Schema's references and alternatives, for code that writes values."""

from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

_TIGHTEST = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), min),
}


def as_keywords(schema: Any) -> dict[str, Any]:
    """A copy of `schema`, with the schemas `true` and `false` spelled out."""
    if isinstance(schema, dict):
        return dict(schema)
    return {} if schema else {"enum": []}


def merged(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    """`schema` with its `$ref`, or else its `allOf`, written in. Either may bring in another."""
    own = dict(schema)
    parts = [_lookup(own.pop("$ref"), root)] if "$ref" in own else own.pop("allOf")
    whole: dict[str, Any] = {}
    for part in (*parts, own):
        part = as_keywords(part)
        if len(parts) > 1 and ("$ref" in part or "allOf" in part):
            part = merged(part, root)
        for keyword in part.keys() & whole.keys():
            part[keyword] = _both(keyword, whole[keyword], part[keyword])
        whole |= part
    return whole


def _both(keyword: str, first: Any, second: Any) -> Any:
    if keyword == "properties":
        shared = {key: {"allOf": [first[key], second[key]]} for key in second if key in first}
        return first | second | shared
    if keyword in ("required", "allOf"):
        return [*first, *second]
    if keyword == "enum":
        return [member for member in first if member in second]
    return _TIGHTEST[keyword](first, second) if keyword in _TIGHTEST else second


def _lookup(reference: str, root: dict[str, Any]) -> Any:
    registry: Registry[Any] = Registry()
    try:
        resolver = registry.resolver_with_root(DRAFT202012.create_resource(root))
        return resolver.lookup(reference).contents
    except Unresolvable:
        raise LookupError(f"the reference {reference!r} is not to the schema's root") from None


def alternatives(schema: dict[str, Any]) -> list[dict[str, Any]]:
    """Each alternative with what they share, and null last. Empty if it has none."""
    shared = dict(schema)
    if isinstance(shared.get("type"), list):
        members = [{"type": kind} for kind in shared.pop("type")]
    else:
        members = shared.pop("anyOf", None) or shared.pop("oneOf", ())
    members = sorted(members, key=lambda member: member == {"type": "null"})
    return [{"allOf": [shared, member]} for member in members]
