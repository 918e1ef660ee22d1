"""The exceptions, and which one a failed reply raises."""

from collections.abc import Iterable
from typing import Any

from .diagnostics import Code, Diagnostic, Severity


class LNDLError(Exception):
    """A reply could not be used. `diagnostics` holds everything found in it."""

    def __init__(self, message: str = "", diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickle without __init__, since a subclass may take other arguments.
        return _restore, (type(self), self.args), self.__dict__


def _restore(kind: type[LNDLError], args: tuple[Any, ...]) -> LNDLError:
    return kind.__new__(kind, *args)


class ParseError(LNDLError):
    """The text is not well-formed LNDL. `line` and `column` are one-based."""

    def __init__(
        self, message: str = "", token: Any = None, diagnostics: Iterable[Diagnostic] = ()
    ) -> None:
        super().__init__(message, diagnostics)
        place = token or next((d for d in self.diagnostics if d.severity is Severity.ERROR), None)
        self.message = message
        self.token = token
        self.line: int = place.line if place else 1
        self.column: int = place.column if place else 1


class MissingLvarError(LNDLError):
    """OUT names an alias or a note that does not exist."""


class MissingFieldError(LNDLError):
    """A required field has no value."""


class TypeMismatchError(LNDLError):
    """A tag names the wrong class, as when `<lvar Person.name a>` is used for an `Address`."""


class InvalidConstructorError(LNDLError):
    """The body of a `<lact>` is not a supported call."""


def error_type(code: Code) -> type[LNDLError]:
    kind: type[LNDLError] = globals()[code.exception]
    return kind


def error_from(diagnostics: tuple[Diagnostic, ...]) -> LNDLError:
    """One exception for all errors: a `ParseError` if any is one, else the first error's type."""
    errors = [found for found in diagnostics if found.severity is Severity.ERROR]
    lines = (f"line {e.line}, column {e.column}: {e.message} [{e.code}]" for e in errors)
    kinds = [error_type(error.code) for error in errors]
    kind = ParseError if ParseError in kinds else kinds[0]
    return kind("\n".join(lines), diagnostics=diagnostics)
