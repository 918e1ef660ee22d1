"""Describes a Python function as a tool."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo

from ..assembly.typed_dicts import portable

_Parameter = inspect.Parameter


def describe(
    function: Callable[..., Any],
) -> tuple[str, dict[str, Any], Callable[[Mapping[str, Any]], Any]]:
    """The function's name, its parameters as a JSON Schema, and a way to call it."""
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    try:
        listed = inspect.signature(function, eval_str=True).parameters.values()
        named = [p for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # Under aliases, since a parameter may have a name that a model's field may not.
        fields: dict[str, Any] = {f"p{index}": _field(p) for index, p in enumerate(named)}
        takes_any = any(p.kind is p.VAR_KEYWORD for p in listed)
        config = ConfigDict(extra="allow" if takes_any else "forbid")
        model = create_model(name, __config__=config, **fields)
        schema = model.model_json_schema()
    except (PydanticUserError, NameError, ValueError) as failure:
        reason = str(failure).partition("\n")[0]
        raise ValueError(f"the parameters of {name!r} can't be described: {reason}") from failure
    del schema["title"]
    for described in schema["properties"].values():
        described.pop("title", None)

    def invoke(arguments: Mapping[str, Any]) -> Any:
        checked = model.model_validate(arguments)
        values = {p.name: getattr(checked, field) for field, p in zip(fields, named, strict=True)}
        positional = [values.pop(p.name) for p in named if p.kind is p.POSITIONAL_ONLY]
        # The function's own defaults are used as they are, not as pydantic's copies of them.
        given = {
            p.name: values[p.name]
            for p in named
            if p.name in values and (p.name in arguments or isinstance(p.default, FieldInfo))
        }
        return function(*positional, **given, **(checked.model_extra or {}))

    return name, schema, invoke


def _field(parameter: _Parameter) -> tuple[Any, Any]:
    annotation = Any if parameter.annotation is _Parameter.empty else portable(parameter.annotation)
    default = ... if parameter.default is _Parameter.empty else parameter.default
    return Annotated[annotation, Field(validation_alias=parameter.name)], default
