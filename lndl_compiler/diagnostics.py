"""What the compiler says about a reply, and where."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

from attrs import field, frozen

from .codes import Code as Code
from .codes import Trait

MAX_PER_SEVERITY = 100
_MAX_SUGGESTIONS = 40
_MAX_CANDIDATES = 2000
_EXCERPT_LENGTH = 60

Path = tuple[Any, ...]


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Message(NamedTuple):
    """What is wrong, worded for whoever wrote the reply, and what to write instead."""

    cause: str
    advice: str = ""
    #: The host's own code for the fault, in a message that the host wrote.
    hosts_code: str = ""

    def __str__(self) -> str:
        return f"{self.cause} {self.advice}" if self.advice else self.cause


class Span(NamedTuple):
    """Character offsets into the original reply; `end` is exclusive."""

    start: int
    end: int


class Edit(NamedTuple):
    """Replace `reply[start:end]` with `text`."""

    start: int
    end: int
    text: str


@frozen
class Diagnostic:
    """One finding. `message` says what is wrong and how to fix it. `advice` is the second part."""

    code: Code
    severity: Severity
    message: str
    line: int
    column: int
    span: Span
    fix: tuple[Edit, ...] | None = None
    advice: str = field(default="", eq=False)
    #: For a fault in a value, the keys and indexes that lead to it: `("lines", 77, "qty")`.
    value_path: Path | None = None

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}[{self.code}] {self.message}"


@frozen
class Problem:
    """A diagnostic whose line and column have not been worked out."""

    code: Code
    message: Message
    start: int
    end: int
    severity: Severity = Severity.ERROR
    fix: tuple[Edit, ...] | None = None
    #: For a problem with a value, the keys and indexes that lead to it.
    path: Path | None = None

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def refuses(self) -> bool:
        """Whether this problem makes the result fail: it is an error or a doubt."""
        return self.severity is Severity.ERROR or Trait.DOUBT in self.code.traits


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.severity is Severity.ERROR for problem in problems)


class Report:
    """Collects the problems that one pass finds."""

    def __init__(self, allow: Collection[Code] = ()) -> None:
        self.allow = allow
        self.problems: list[Problem] = []
        self._searches = 0

    def error(self, code: Code, message: Message, start: int, end: int) -> None:
        self.problems.append(Problem(code, message, start, end))

    def warning(self, code: Code, message: Message, start: int, end: int) -> None:
        self.problems.append(Problem(code, message, start, end, Severity.WARNING))

    def error_unless_allowed(self, code: Code, message: Message, start: int, end: int) -> None:
        (self.warning if code in self.allow else self.error)(code, message, start, end)

    def may_search(self) -> bool:
        """Counts a slow search for a "did you mean" hint. Returns False once over the limit."""
        self._searches += 1
        return self._searches <= _MAX_SUGGESTIONS

    def nearest(self, name: str, candidates: Iterable[str]) -> str | None:
        """Returns the candidate that `name` is probably a misspelling of, or None."""
        if not self.may_search() or len(name) > _EXCERPT_LENGTH:
            return None
        from difflib import get_close_matches

        folded = {other.casefold(): other for other in islice(candidates, _MAX_CANDIDATES)}
        matches = get_close_matches(name.casefold(), folded, n=1)
        return folded[matches[0]] if matches else None


def first_problems(problems: Iterable[Problem]) -> list[Problem]:
    """Returns up to `MAX_PER_SEVERITY` distinct problems of each severity, in the reply's order."""
    first = []
    counts = dict.fromkeys(Severity, 0)
    seen = set()
    for problem in sorted(problems, key=lambda problem: problem.start):
        identity = (problem.start, problem.message)
        if counts[problem.severity] < MAX_PER_SEVERITY and identity not in seen:
            counts[problem.severity] += 1
            seen.add(identity)
            first.append(problem)
    return first


def placed(problems: Iterable[Problem], text: str) -> tuple[Diagnostic, ...]:
    """Adds a line and column to each problem. `problems` must be sorted by offset in `text`."""
    found = []
    line, line_start, counted = 1, int(text.startswith("\ufeff")), 0
    for problem in problems:
        if breaks := text.count("\n", counted, problem.start):
            line += breaks
            line_start = text.rindex("\n", counted, problem.start) + 1
        counted = problem.start
        place = line, max(problem.start - line_start, 0) + 1, Span(problem.start, problem.end)
        message, advice = str(problem.message), problem.message.advice
        path = problem.path
        if path and int in map(type, path) and (name := quote(path_text(path))) not in message:
            message = f"{name}: {message}"
        found.append(
            Diagnostic(problem.code, problem.severity, message, *place, problem.fix, advice, path)
        )
    return tuple(found)


def path_text(path: Path) -> str:
    """Formats a value's path for a message.

    >>> path_text(("lines", 77, "qty"))
    'lines[77].qty'
    """
    return "".join(
        f"[{s}]" if type(s) is int or isinstance(s, tuple) else f".{s}" for s in path
    ).removeprefix(".")


# Invisible spaces and joiners that some languages need, so messages don't escape them.
_SPACING = "\xa0\u1680\u202f\u205f\u3000\u200c\u200d" + "".join(map(chr, range(0x2000, 0x200B)))


def printable(text: str, kept: str = _SPACING) -> str:
    """`text` on one line, with control characters written as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)


def quote(text: str, length: int = _EXCERPT_LENGTH) -> str:
    """Shortens `text`, escapes unprintable characters and adds backticks, for use in a message."""
    shown = printable(text[:length])
    if not shown.isascii() and all(c.isascii() or c in _SPACING for c in shown):
        shown = printable(shown, "")  # escape invisible spaces too: one may have caused the error
    return f"`{shown}{'…' if len(text) > length else ''}`"


def quote_all(names: Iterable[str], most: int = 12) -> str:
    shown = [quote(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
