"""Checks a function's arguments by pydantic's rules, without running any of the user's code.

JSON Schema's rules differ: its `date-time` needs a zone, and its `\\w` matches no `ë`. The user's
validators are left out here because they run when the tool is called, and must run only once.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import SchemaValidator, ValidationError, core_schema

from ..assembly.target import Failure
from ..syntax.grammar import pattern

_NO_SCHEMA_INSIDE = ("default", "expected", "members", "metadata", "serialization", "config")
_USERS_HOOKS = ("post_init", "custom_init", "generic_origin")


class _TypesOnly(GenerateJsonSchema):
    """Leaves to pydantic what may stand inside a string."""

    def _any_string(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string"}

    str_schema = date_schema = time_schema = datetime_schema = uuid_schema = _any_string

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["number", "string"]}


class PydanticRules:
    def __init__(self, parameters: type[BaseModel]) -> None:
        #: Checked first, since pydantic alone would take "3" or `true` for an integer.
        self.types = parameters.model_json_schema(schema_generator=_TypesOnly)
        self.has_decimals = False
        self._schema = self._without_users_code(parameters.__pydantic_core_schema__)

    @cached_property
    def _validator(self) -> SchemaValidator:
        return SchemaValidator(self._schema)

    def check(self, arguments: Mapping[str, Any]) -> list[Failure]:
        try:
            self._validator.validate_python(arguments)
        except ValidationError as error:
            details = error.errors(include_url=False, include_context=False, include_input=False)
            return [Failure(d["loc"], d["msg"], d["type"] == "missing") for d in details]
        return []

    def _without_users_code(self, schema: Any) -> Any:
        if type(schema) in (list, tuple):
            return type(schema)(map(self._without_users_code, schema))
        if not isinstance(schema, dict):
            return schema
        kind = schema.get("type")
        if not isinstance(kind, str):  # fields by name, one of which may be called "type"
            return {key: self._without_users_code(member) for key, member in schema.items()}
        self.has_decimals |= kind == "decimal"
        copy = {
            key: member if key in _NO_SCHEMA_INSIDE else self._without_users_code(member)
            for key, member in schema.items()
            if key not in _USERS_HOOKS
        }
        reference = {"ref": copy["ref"]} if "ref" in copy else {}
        if kind == "function-after":
            return copy["schema"] | reference
        if kind.startswith("function-") or kind == "call" or callable(copy.get("discriminator")):
            return {"type": "any", **reference}  # what the user's code takes is not known
        if kind == "default":
            return {"type": "default", "schema": copy["schema"], "default": None, **reference}
        if kind in ("date", "datetime"):
            copy.pop("ref", None)
            return core_schema.no_info_before_validator_function(_no_number, copy, **reference)
        if kind in ("model", "dataclass"):
            # A class of its own, or pydantic would reuse the validator that the user's class has.
            copy["cls"] = type(copy["cls"].__name__, (), {})
            copy.pop("slots", None)
        return copy


def _no_number(given: Any) -> Any:
    """pydantic would read "2026" as seconds since 1970."""
    if isinstance(given, str) and pattern("$NUMERAL").fullmatch(given):
        raise ValueError("write the date in ISO form, such as 2026-01-31")
    return given
