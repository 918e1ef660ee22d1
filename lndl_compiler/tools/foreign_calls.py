"""Calls made in a provider's own form, as markup or natively, checked as ordinary calls are."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

from attrs import evolve, frozen

from ..actions import ActionCall
from ..assembly.arguments import Slot
from ..diagnostics import Problem, Report, Span
from ..exact_numbers import exact_json
from ..reply.blocks import find_blocks
from ..reply.foreign import (
    ForeignCall,
    call_text,
    foreign_call_message,
    json_object,
    read_foreign_calls,
)
from ..syntax.nodes import Argument, Call, Literal, Value
from .checking import Toolbox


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


def checked_foreign_calls(
    toolbox: Toolbox, text: str, native: Iterable[tuple[str, Any]], taken: Collection[str]
) -> list[Foreign]:
    """The calls in `text` and then the `native` ones, each under an alias not in `taken`."""
    markups = find_blocks(text).foreign
    found = [call for markup in markups for call in read_foreign_calls(text, markup)]
    found += [_native(name, arguments, len(text)) for name, arguments in native]
    aliases = (alias for number in count(1) if (alias := f"c{number}") not in taken)
    return [_checked(toolbox, call, alias) for call, alias in zip(found, aliases, strict=False)]


def native_arguments(given: Any) -> dict[str, Any]:
    """From a dict, or from the JSON text that was sent, which is empty where there are none."""
    text = given if isinstance(given, str) else exact_json(given)
    return json_object(text.strip() or "{}")


def _native(name: str, arguments: Any, position: int) -> ForeignCall:
    span = Span(position, position)
    try:
        return ForeignCall(span, False, name, native_arguments(arguments))
    except (ValueError, TypeError, RecursionError):
        return ForeignCall(span, False)


def _checked(toolbox: Toolbox, found: ForeignCall, alias: str) -> Foreign:
    start = found.span.start
    if found.function is None or found.arguments is None:
        return Foreign(start, found.quoted, None, [], str(foreign_call_message(found, alias)))

    def evaluate(node: Value, slot: Slot) -> Any:
        assert isinstance(node, Literal)
        return slot.text(str(node.value), node) if found.untyped else _placed(node.value, slot)

    report = Report()
    nodes = [Argument(name, Literal(value)) for name, value in found.arguments.items()]
    bound = toolbox.bind(Call(found.function, nodes, []), evaluate, report)
    call = ActionCall(alias, found.function, bound, call_text(found.function, bound))
    message = foreign_call_message(evolve(found, arguments=found.arguments | bound), alias)
    return Foreign(start, found.quoted, call, report.problems, str(message))


def _placed(data: Any, slot: Slot) -> Any:
    """JSON data, with its nulls and its numbers' digits treated as in a `<lact>`."""
    if isinstance(data, dict):
        return {
            key: _placed(member, slot.member(key))
            for key, member in data.items()
            if not (member is None and slot.leaves_out_null(key))
        }
    if isinstance(data, list):
        return [_placed(member, slot.member(at)) for at, member in enumerate(data)]
    return slot.literal(Literal(float(data), repr(data))) if isinstance(data, float) else data
