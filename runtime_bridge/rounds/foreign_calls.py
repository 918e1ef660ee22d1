"""Calls made in a provider's own form, as markup or natively, read as ordinary calls."""

import json
from collections.abc import Collection
from itertools import count
from typing import Any

from attrs import evolve, frozen

from lndl_compiler import ActionCall
from lndl_compiler.internal import (
    NO_READING,
    Argument,
    Call,
    ForeignCall,
    Mapping,
    Model,
    Problem,
    Report,
    Scalar,
    Shape,
    Span,
    Union,
    call_text,
    find_blocks,
    foreign_call_message,
    from_text,
    is_container,
    json_object,
    read_foreign_call,
)

from ..contract import Contract
from ..values import Reply


@frozen
class Foreign:
    start: int
    quoted: bool
    #: None where the call is malformed.
    call: ActionCall | None
    #: What is wrong with its tool or its arguments.
    problems: list[Problem]
    #: Says that it did not run, and shows it as a `<lact>`.
    message: str


def foreign_calls(contract: Contract, reply: Reply, taken: Collection[str]) -> list[Foreign]:
    """Each foreign call in `reply`, under an alias that is not in `taken`."""
    text = reply.text or ""
    found = [read_foreign_call(text, markup) for markup in find_blocks(text).foreign]
    found += [_native(name, arguments, len(text)) for name, arguments in reply.tool_calls]
    aliases = (alias for number in count(1) if (alias := f"c{number}") not in taken)
    return [_checked(contract, call, alias) for call, alias in zip(found, aliases, strict=False)]


def native_arguments(given: Any) -> dict[str, Any]:
    """From a dict, or from the JSON text that was sent, which is empty where there are none."""
    text = given if isinstance(given, str) else json.dumps(given)
    return json_object(text.strip() or "{}")


def _native(name: str, arguments: Any, position: int) -> ForeignCall:
    span = Span(position, position)
    try:
        return ForeignCall(span, False, name, native_arguments(arguments))
    except (ValueError, TypeError, RecursionError):
        return ForeignCall(span, False)


def _checked(contract: Contract, found: ForeignCall, alias: str) -> Foreign:
    start = found.span.start
    if found.function is None or found.arguments is None:
        return Foreign(start, found.quoted, None, [], foreign_call_message(found, alias))
    arguments = found.arguments
    if found.untyped and found.function in contract.tools:
        shape = contract.toolbox.shape_of(found.function)
        arguments = {name: _typed(_member(shape, name), text) for name, text in arguments.items()}
    report = Report()
    nodes = [Argument(name, value) for name, value in arguments.items()]
    bound = contract.toolbox.bind(Call(found.function, nodes, []), report)
    call = ActionCall(alias, found.function, bound, call_text(found.function, bound))
    message = foreign_call_message(evolve(found, arguments=arguments), alias)
    return Foreign(start, found.quoted, call, report.problems, message)


def _member(shape: Shape, name: str) -> Shape | None:
    if isinstance(shape, Model):
        return shape.by_name[name].shape if name in shape.by_name else shape.extra
    if isinstance(shape, Union):
        members = (_member(option.shape, name) for option in shape.options)
        return next(filter(None, members), None)
    return shape.value if isinstance(shape, Mapping) else None


def _typed(shape: Shape | None, text: str) -> Any:
    """The value that a `<parameter>` spells. Text with no reading is left for the check."""
    if shape and is_container(shape) and text.lstrip().startswith(("[", "{")):
        try:
            (value,) = json_object(f'{{"value": {text}}}').values()
            return value
        except (ValueError, RecursionError):
            pass
    scalar = shape.scalar if isinstance(shape, Union) else shape
    value = from_text(scalar, text) if isinstance(scalar, Scalar) else NO_READING
    return text if value is NO_READING else value
