"""What a reply, or a round's results, can amount to."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from lndl_compiler import Diagnostic, Result, Severity
from lndl_compiler.internal import Compiled, Reading

from .state import BatchCall

_MOST_ERRORS = 16


@frozen
class Accepted:
    reading: Reading
    batch: list[BatchCall]
    has_out: bool
    #: The answer, if there is an OUT and no call is waiting.
    value: Any
    notes: dict[str, str]
    notices: list[str]
    repairs: list[str]


@frozen
class Refused:
    """The model's fault, which another round can mend."""

    cause: str
    error: str

    @classmethod
    def of(cls, diagnostics: list[Diagnostic], compiled: Compiled | None = None) -> "Refused":
        lines = (f"Line {found.line}: {found.message}" for found in diagnostics)
        ours = (problem.message.hosts_code for problem in compiled.problems) if compiled else ()
        return cls(next(filter(None, ours), diagnostics[0].code.value), listed(lines))


@frozen
class HostFailure:
    """What no other reply can mend, such as a validator whose database is down."""

    error: BaseException


def errors_in(result: Result[Any]) -> list[Diagnostic]:
    return [found for found in result.diagnostics if found.severity is Severity.ERROR]


def listed(errors: Iterable[str]) -> str:
    lines = list(errors)
    more = [f"There are {len(lines) - _MOST_ERRORS} more."] if len(lines) > _MOST_ERRORS else []
    return "\n".join(lines[:_MOST_ERRORS] + more)
