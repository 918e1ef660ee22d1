"""Lets `typing.TypedDict` be a target on Python 3.11, where pydantic refuses it."""

import types
import typing
from typing import Annotated, Any, NotRequired, Required, get_args, get_origin

import typing_extensions


def portable(annotation: Any, made: dict[Any, Any] | None = None) -> Any:
    """`annotation`, with each `typing.TypedDict` in it rebuilt on `typing_extensions`."""
    made = {} if made is None else made
    if typing.is_typeddict(annotation):
        return made.get(annotation) or _rebuild(annotation, made)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None or origin is typing.Literal:
        return annotation
    if origin is Annotated:
        return Annotated[(portable(arguments[0], made), *arguments[1:])]
    rebuilt = tuple(portable(argument, made) for argument in arguments)
    if rebuilt == arguments:
        return annotation
    generic: Any = typing.Union if origin is types.UnionType else origin
    return generic[rebuilt if len(rebuilt) > 1 else rebuilt[0]]


def _rebuild(original: Any, made: dict[Any, Any]) -> Any:
    hints = typing.get_type_hints(
        original, localns={original.__name__: original}, include_extras=True
    )
    for name, hint in hints.items():
        if get_origin(hint) not in (Required, NotRequired):
            wrapper: Any = Required if name in original.__required_keys__ else NotRequired
            hints[name] = wrapper[hint]
    factory: Any = typing_extensions.TypedDict
    made[original] = rebuilt = factory(original.__name__, hints)
    rebuilt.__doc__ = original.__doc__
    # Filled in afterwards, so that a class can hold itself.
    rebuilt.__annotations__.update({name: portable(hint, made) for name, hint in hints.items()})
    return rebuilt
