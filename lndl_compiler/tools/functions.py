"""Describes a Python function as a tool."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, create_model
from pydantic.fields import FieldInfo

from ..assembly.typed_dicts import portable
from .pydantic_rules import PydanticRules

_Parameter = inspect.Parameter


def described(function: Callable[..., Any]) -> dict[str, Any]:
    """The fields of the function's `Tool`."""
    inner, bound = _without_partials(function)
    name = getattr(inner, "__name__", type(inner).__name__)
    try:
        signature = inspect.signature(function, eval_str=True)
        listed = [p for p in signature.parameters.values() if p.name not in bound]
        named = [p for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # Under aliases, since a parameter may have a name that a model's field may not.
        fields: dict[str, Any] = {f"p{index}": _field(p) for index, p in enumerate(named)}
        takes_any = any(p.kind is p.VAR_KEYWORD for p in listed)
        config = ConfigDict(extra="allow" if takes_any else "forbid")
        rules = PydanticRules(create_model(name, __config__=config, **fields))
    except (PydanticUserError, NameError, ValueError) as failure:
        reason = str(failure).partition("\n")[0]
        raise ValueError(f"the parameters of {name!r} can't be described: {reason}") from failure
    schema = rules.shown
    del schema["title"]
    for parameter in schema["properties"].values():
        parameter.pop("title", None)
    return {
        "name": name,
        "description": inspect.getdoc(inner) or "",
        "parameters": schema,
        "caller": partial(_call, rules, named, bound),
        "returns": _returns(signature.return_annotation),
        "rules": rules,
        "bound": bound,
    }


def _without_partials(function: Callable[..., Any]) -> tuple[Any, frozenset[str]]:
    """The function that gives the name and docstring, and the keywords that are bound to it."""
    layer: Any = function
    owner = None
    bound: set[str] = set()
    while layer is not None:
        if isinstance(layer, partial):
            bound.update(layer.keywords)
        owner = owner or (layer if hasattr(layer, "__name__") else None)
        layer = layer.func if isinstance(layer, partial) else getattr(layer, "__wrapped__", None)
    return owner or getattr(function, "func", function), frozenset(bound)


def _field(parameter: _Parameter) -> tuple[Any, Any]:
    annotation = Any if parameter.annotation is _Parameter.empty else portable(parameter.annotation)
    default = ... if parameter.default is _Parameter.empty else parameter.default
    return Annotated[annotation, Field(validation_alias=parameter.name)], default


def _returns(annotation: Any) -> dict[str, Any] | None:
    if annotation is _Parameter.empty:
        return None
    try:
        return TypeAdapter(portable(annotation)).json_schema(mode="serialization") or None
    except (PydanticUserError, NameError, TypeError):  # a tool may return what has no schema
        return None


def _call(
    rules: PydanticRules,
    named: list[_Parameter],
    bound: frozenset[str],
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
) -> Any:
    if taken := bound & set(arguments):
        raise TypeError(f"there is no parameter {min(taken)!r}")
    checked = rules.validate(arguments)
    values = {p.name: getattr(checked, f"p{index}") for index, p in enumerate(named)}
    positional = [values.pop(p.name) for p in named if p.kind is p.POSITIONAL_ONLY]
    # The function's own defaults are used as they are, not as pydantic's copies of them.
    given = {
        p.name: values[p.name]
        for p in named
        if p.name in values and (p.name in arguments or isinstance(p.default, FieldInfo))
    }
    return function(*positional, **given, **(checked.model_extra or {}))
