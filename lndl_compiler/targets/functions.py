"""Describes a Python function as a tool, and checks its arguments by pydantic's rules.

JSON Schema's rules differ: its `date-time` needs a zone, and its patterns know only ASCII letters.
A check runs none of the user's validators, because they must run only once, for the call itself.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Unpack, get_origin

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, TypeAdapter, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import SchemaValidator, ValidationError, core_schema

from ..syntax.exact_numbers import is_json
from ..syntax.grammar import pattern
from .core_schemas import rewritten, schemas_in, validator_of
from .docstrings import without_parameters
from .named_members import UNNAMED, NamedMembers
from .python_types import portable
from .target import Failure, Prepared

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
        self._parameters = parameters
        self._schema: Any = parameters.__pydantic_core_schema__
        self._validators: dict[frozenset[str], SchemaValidator] = {}
        self._harmless: dict[int, SchemaValidator] = {}
        self._members = NamedMembers(self._schema, self._harmless_validator)
        #: The JSON Schema that the model is shown.
        self.shown = GenerateJsonSchema().generate(rewritten(self._schema, self._members.shown))
        taken = rewritten(self._schema, partial(self._members.shown, also_unnamed=True))
        #: This schema is checked first, since pydantic would take "3" or `true` for an integer.
        self.types = _TypesOnly().generate(taken)
        #: Like `types`, but it keeps `format`, so that a tag's text can be read as a date.
        self.formats = _WithoutPatterns().generate(taken)

    def check(self, arguments: Mapping[str, Any]) -> list[Failure]:
        try:
            self._harmless_validator(self._schema).validate_python(arguments)
        except ValidationError as error:
            details = error.errors(include_url=False, include_context=False, include_input=False)
            return [Failure(_path(d["loc"]), d["msg"], d["type"] == "missing") for d in details]
        return []

    def validate(self, arguments: Mapping[str, Any], skipped: frozenset[str]) -> Any:
        """Validates the arguments for the real call, which runs the user's validators.

        The arguments that are named in `skipped` are taken as they are.
        """

        def change(node: Any, copy: Any) -> Any:
            if node["type"] == "model" and node["cls"] is self._parameters:
                for field in copy["schema"]["fields"].values():
                    if field["validation_alias"] in skipped:
                        field["schema"] = core_schema.any_schema()
            return self._members.followed(node, copy)

        if skipped not in self._validators:
            self._validators[skipped] = validator_of(rewritten(self._schema, change))
        return self._validators[skipped].validate_python(arguments)

    def _harmless_validator(self, part: Any) -> SchemaValidator:
        """Returns a validator for `part` of the schema (or all of it), without the user's code."""

        def change(node: Any, copy: Any) -> Any:
            return self._members.followed(node, _without_users_code(copy))

        if id(part) not in self._harmless:
            definitions = [] if part is self._schema else self._schema.get("definitions", [])
            self._harmless[id(part)] = validator_of(*rewritten((part, definitions), change))
        return self._harmless[id(part)]


def has_decimals(core_schema: Any) -> bool:
    return any(each["type"] == "decimal" for each in schemas_in(core_schema))


def _path(location: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(step for step in location if step != UNNAMED)


def _without_users_code(schema: Any) -> Any:
    kind = schema["type"]
    if kind == "function-after":
        return schema["schema"]
    if kind.startswith("function-") or kind == "call" or callable(schema.get("discriminator")):
        return {"type": "any"}  # we can't tell what the user's code accepts, so accept anything
    if kind == "default":
        return {"type": "default", "schema": schema["schema"], "default": None}
    if kind in ("date", "datetime"):
        return core_schema.no_info_before_validator_function(_no_number, schema)
    if kind in ("model", "dataclass"):
        # Use an empty class, since the user's may have its own `__new__` or `__setattr__`.
        plain = {key: v for key, v in schema.items() if key not in (*_USERS_HOOKS, "slots")}
        return plain | {"cls": type(schema["cls"].__name__, (), {})}
    return schema


def _no_number(given: Any) -> Any:
    """Refuses a numeral as a date, since pydantic would read "2026" as seconds since 1970."""
    if isinstance(given, str) and pattern("$NUMERAL").fullmatch(given):
        raise ValueError("write the date in ISO form, such as 2026-01-31")
    return given


_Parameter = inspect.Parameter


def described(function: Callable[..., Any]) -> dict[str, Any]:
    """Returns the attributes from which to build a `Tool` for the function."""
    inner, bound = _without_partials(function)
    name = getattr(inner, "__name__", type(inner).__name__)
    try:
        signature = inspect.signature(function, eval_str=True)
        listed = [p for p in signature.parameters.values() if p.name not in bound]
        named = [p for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # Fields are `p0`, `p1`… with aliases, since pydantic forbids some parameter names.
        fields: dict[str, Any] = {f"p{index}": _field(p) for index, p in enumerate(named)}
        takes_any = any(p.kind is p.VAR_KEYWORD for p in listed)
        if takes_any and listed[-1].annotation is not _Parameter.empty:
            others_type: Any = portable(listed[-1].annotation)
            if get_origin(others_type) is not Unpack:
                fields["__pydantic_extra__"] = dict[str, others_type]
        config = ConfigDict(extra="allow" if takes_any else "forbid")
        rules = PydanticRules(create_model(name, __config__=config, **fields))
    except (PydanticUserError, NameError, ValueError) as failure:
        reason = str(failure).partition("\n")[0]
        raise ValueError(f"the parameters of {name!r} can't be described: {reason}") from failure
    schema = rules.shown
    del schema["title"]
    hidden = set(bound)
    with suppress(ValueError, TypeError):  # also hide the parameters bound by position
        hidden |= inspect.signature(inner).parameters.keys() - signature.parameters.keys()
    written = {p.name: str(p) for p in named}
    # Also hide the parameters that the schema omits, such as those marked `SkipJsonSchema`.
    hidden |= written.keys() - schema["properties"].keys()
    description, documented = without_parameters(inspect.getdoc(inner) or "", written, hidden)
    for key, parameter in schema["properties"].items():
        parameter.pop("title", None)
        texts = filter(None, [parameter.get("description"), documented.get(key)])
        if text := " ".join(dict.fromkeys(texts)):
            parameter["description"] = text
    return {
        "name": name,
        "description": description,
        "parameters": schema,
        "caller": partial(_prepared, rules, named, bound),
        "returns": _returns(signature.return_annotation),
        "rules": rules,
        "bound": bound,
    }


def _without_partials(function: Callable[..., Any]) -> tuple[Any, frozenset[str]]:
    """Unwraps partials. Returns the function to take a name and docs from, and bound keywords."""
    layer: Any = function
    owner = None
    bound: set[str] = set()
    while layer is not None:
        if isinstance(layer, partial):
            bound.update(layer.keywords)
        owner = owner or (layer if hasattr(layer, "__name__") else None)
        layer = layer.func if isinstance(layer, partial) else getattr(layer, "__wrapped__", None)
    return owner or getattr(function, "func", function), frozenset(bound)


def _field(parameter: _Parameter) -> Any:
    annotation = Any if parameter.annotation is _Parameter.empty else portable(parameter.annotation)
    field = Annotated[annotation, Field(validation_alias=parameter.name)]  # type: ignore[valid-type]
    return field if parameter.default is _Parameter.empty else (field, parameter.default)


def _returns(annotation: Any) -> dict[str, Any] | None:
    if annotation is _Parameter.empty:
        return None
    try:
        return TypeAdapter(portable(annotation)).json_schema(mode="serialization") or None
    except (PydanticUserError, NameError, TypeError):  # the return type has no JSON Schema
        return None


def _prepared(
    rules: PydanticRules,
    named: list[_Parameter],
    bound: frozenset[str],
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    validated: Mapping[str, Any] = {},
) -> Prepared:
    """Validates and binds a call. Values in `validated` have passed their validators already."""
    defaults = {p.name: p.default for p in named if p.name not in arguments}
    validated = {
        name: value
        for name, value in validated.items()
        if not (name in defaults and _is_the_default(value, defaults[name]))
    }
    given = {**arguments, **validated}
    if taken := bound & set(given):
        raise TypeError(f"there is no parameter {min(taken)!r}")
    skipped = frozenset(p.name for p in named if p.name in validated)
    keywords = {name: given.pop(name) for name in validated if name not in skipped}
    checked = rules.validate(given, skipped)
    values, positional, keywords = {}, [], keywords | (checked.model_extra or {})
    for index, p in enumerate(named):
        # The function's own default is used as it is, not as pydantic's copy of it.
        has_default = p.default is not p.empty and not isinstance(p.default, FieldInfo)
        is_own_default = has_default and p.name not in given
        value = values[p.name] = p.default if is_own_default else getattr(checked, f"p{index}")
        if p.kind is p.POSITIONAL_ONLY:
            positional.append(value)
        elif not is_own_default:
            keywords[p.name] = value
    return Prepared(values | keywords, partial(function, *positional, **keywords))


def _is_the_default(value: Any, default: Any) -> bool:
    return value is default or (is_json(value) and is_json(default) and value == default)
