"""What a reply compiles to."""

from typing import Any, Generic, TypeVar

from attrs import Factory, define

from .assembly.actions import ActionCall
from .diagnostics import Diagnostic
from .drafts.draft import Draft
from .syntax.nodes import Program

T = TypeVar("T")


@define
class Result(Generic[T]):
    """What a reply compiled to. On any error, `value` is None and `calls` is empty."""

    ok: bool
    value: T | None = None
    data: Any = Factory(dict)
    calls: list[ActionCall] = Factory(list)
    notes: dict[str, Any] = Factory(dict)
    program: Program = Factory(Program)
    diagnostics: tuple[Diagnostic, ...] = ()
    #: The values kept from a cut or faulty `OUT`, for an `EDIT` to amend.
    draft: Draft | None = None
