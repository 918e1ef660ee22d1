"""Makes changed copies of pydantic's core schemas, and validators from them."""

from collections.abc import Callable
from typing import Any

from pydantic_core import SchemaValidator, core_schema

#: These hold data or settings, which may look like a schema.
_NO_SCHEMA_INSIDE = ("default", "expected", "members", "metadata", "serialization", "config")


def rewritten(node: Any, change: Callable[[Any, Any], Any]) -> Any:
    """A copy in which each schema is `change(original, copy)`, from the innermost out.

    A schema's `ref` moves to whatever takes its place.
    """
    if type(node) in (list, tuple):
        return type(node)(rewritten(each, change) for each in node)
    if type(node) is not dict:
        return node
    if not isinstance(node.get("type"), str):  # fields by name, one of which may be called "type"
        return {key: rewritten(member, change) for key, member in node.items()}
    copy = {k: v if k in _NO_SCHEMA_INSIDE else rewritten(v, change) for k, v in node.items()}
    reference = {"ref": copy.pop("ref")} if "ref" in copy else {}
    return change(node, copy) | reference


def validator_of(schema: Any, definitions: list[Any] | None = None) -> SchemaValidator:
    whole = core_schema.definitions_schema(schema, definitions) if definitions else schema
    # Otherwise each model would use its class's own validator, which has none of the changes.
    options: dict[str, Any] = {"_use_prebuilt": False}
    return SchemaValidator(whole, **options)
