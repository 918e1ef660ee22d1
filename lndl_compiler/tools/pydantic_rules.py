"""Describes and checks a function's arguments by pydantic's rules.

JSON Schema's rules differ: its `date-time` needs a zone, and its `\\w` matches no `ë`. A check runs
none of the user's validators, because they run when the tool is called, and must run only once.
"""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import SchemaValidator, ValidationError, core_schema

from ..assembly.core_rewriting import rewritten, validator_of
from ..assembly.target import Failure
from ..syntax.grammar import pattern
from .named_members import UNNAMED, NamedMembers

_USERS_HOOKS = ("post_init", "custom_init", "generic_origin")


class _WithoutPatterns(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string"}

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["number", "string"]}


class _TypesOnly(_WithoutPatterns):
    date_schema = time_schema = datetime_schema = uuid_schema = _WithoutPatterns.str_schema


class PydanticRules:
    def __init__(self, parameters: type[BaseModel]) -> None:
        self._schema: Any = parameters.__pydantic_core_schema__
        self._harmless: dict[int, SchemaValidator] = {}
        self._members = NamedMembers(self._schema, self._harmless_validator)
        #: What the model is shown.
        self.shown = GenerateJsonSchema().generate(rewritten(self._schema, self._members.shown))
        taken = rewritten(self._schema, partial(self._members.shown, also_unnamed=True))
        #: Checked first, since pydantic alone would take "3" or `true` for an integer.
        self.types = _TypesOnly().generate(taken)
        #: `types` with the formats, which say that a tag's text is a date and not prose.
        self.formats = _WithoutPatterns().generate(taken)
        self.has_decimals = has_decimals(self._schema)

    def check(self, arguments: Mapping[str, Any]) -> list[Failure]:
        try:
            self._harmless_validator(self._schema).validate_python(arguments)
        except ValidationError as error:
            details = error.errors(include_url=False, include_context=False, include_input=False)
            return [Failure(_path(d["loc"]), d["msg"], d["type"] == "missing") for d in details]
        return []

    def validate(self, arguments: Mapping[str, Any]) -> Any:
        """The parameters' model, for the call itself. This runs the user's validators."""
        return self._validator.validate_python(arguments)

    @cached_property
    def _validator(self) -> SchemaValidator:
        return validator_of(rewritten(self._schema, self._members.followed))

    def _harmless_validator(self, part: Any) -> SchemaValidator:
        """For the whole schema or a part of it, with none of the user's code."""

        def change(node: Any, copy: Any) -> Any:
            return self._members.followed(node, _without_users_code(copy))

        if id(part) not in self._harmless:
            definitions = [] if part is self._schema else self._schema.get("definitions", [])
            self._harmless[id(part)] = validator_of(*rewritten((part, definitions), change))
        return self._harmless[id(part)]


def has_decimals(core_schema: Any) -> bool:
    return "decimal" in _kinds_in(core_schema)


def _kinds_in(schema: Any) -> set[str]:
    kinds = set()

    def note(node: Any, copy: Any) -> Any:
        kinds.add(node["type"])
        return copy

    rewritten(schema, note)
    return kinds


def _path(location: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(step for step in location if step != UNNAMED)


def _without_users_code(schema: Any) -> Any:
    kind = schema["type"]
    if kind == "function-after":
        return schema["schema"]
    if kind.startswith("function-") or kind == "call" or callable(schema.get("discriminator")):
        return {"type": "any"}  # what the user's code takes is not known
    if kind == "default":
        return {"type": "default", "schema": schema["schema"], "default": None}
    if kind in ("date", "datetime"):
        return core_schema.no_info_before_validator_function(_no_number, schema)
    if kind in ("model", "dataclass"):
        # A bare class, since the user's may have a `__new__` or a `__setattr__` of its own.
        plain = {key: v for key, v in schema.items() if key not in (*_USERS_HOOKS, "slots")}
        return plain | {"cls": type(schema["cls"].__name__, (), {})}
    return schema


def _no_number(given: Any) -> Any:
    """pydantic would read "2026" as seconds since 1970."""
    if isinstance(given, str) and pattern("$NUMERAL").fullmatch(given):
        raise ValueError("write the date in ISO form, such as 2026-01-31")
    return given
