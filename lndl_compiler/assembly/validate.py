"""Validates bound data, and places each failure at the text that it came from."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from attrs import define

from ..diagnostics import Code, Message, Path, Problem, Severity, path_text, printable, quote
from ..syntax.nodes import Entry, Node
from ..targets.shapes import Model
from ..targets.target import Choice, Failure, Hole, Target
from .actions import ActionCall, collect_actions
from .value_tree import BODY, GROUP, OBJECT, RUN, Pending, Value, sole


@define
class Origin:
    """Where a list or dict came from. Holding `container` keeps its id from being reused."""

    container: Any
    #: By key or index, the `Value`s that filled it. For an item of a run, `(run, position in it)`.
    behind: Any
    node: Node
    #: Whether errors removed some of the container's values. If so, missing fields go unreported.
    incomplete: bool = False
    model: Model | None = None
    #: The container is a tuple whose positions each have their own type.
    is_positional: bool = False


class Places:
    """Records where each list and dict that the binder built came from, keyed by its `id`."""

    def __init__(self, target: Target, context: Any) -> None:
        self.target, self.context = target, context
        self.origins: dict[int, Origin] = {}
        self.choices: dict[int, Choice] = {}
        #: A validator's own exception (not a validation error), raised while trying a union member.
        self.host_failure: Exception | None = None


class Validated(NamedTuple):
    #: The validated value, or a `Hole` if validation failed.
    value: Any
    problems: Sequence[Problem] = ()
    host_failure: Exception | None = None


def validate(
    places: Places, data: Any, items: list[Value], path: Path = (), schema: Any = None
) -> Validated:
    """Validates against the target or a union member's `schema`. A pending call always passes."""
    choices = list(_choices_in(places, data, schema is None)) if places.choices else ()
    value, failures = places.target.validate_in(places.context, data, schema, choices)
    if not failures:
        return Validated(value)
    placer, host_failure = _Placer(places), None
    problems: dict[Any, Problem] = {}
    for failure in failures:
        if problem := placer.place(failure, data, items, path):
            problems.setdefault(problem.path, problem)
            host_failure = failure.host_failure or host_failure
    is_valid = all(failure.is_excused for failure in failures)
    return Validated(value if is_valid else Hole(), list(problems.values()), host_failure)


def span_at(places: Places, data: Any, out: Value, path: Path) -> tuple[int, int] | None:
    """Where the value at `path` in `data` was written. None if `data` has no such value."""
    found = _Placer(places).place(Failure(path, ""), data, [out], ())
    return (found.start, found.end) if found and found.path == path else None


def excused(problems: list[Problem], failures: Sequence[Problem]) -> list[Problem]:
    """Drops the binder's problems inside values that the target omits, as `OnErrorOmit` does."""
    let_go = {each.path for each in failures if each.severity is Severity.WARNING}

    def is_excused(path: Path) -> bool:
        return any(path[: length + 1] in let_go for length in range(len(path)))

    return [p for p in problems if not (p.code is Code.INVALID_VALUE and is_excused(p.path or ()))]


def _choices_in(places: Places, data: Any, with_own: bool = True) -> Iterator[Choice]:
    """The choices of union members in `data`, in the order that validation meets them."""
    choice, origin = places.choices.get(id(data)), places.origins.get(id(data))
    if choice and with_own:
        yield choice
    if origin:
        members = data
        if isinstance(data, dict):
            fields = origin.model.fields if origin.model else ()
            members = ({field.key: None for field in fields} | data).values()
        for member in members:
            yield from _choices_in(places, member)


class _Placer:
    def __init__(self, places: Places) -> None:
        self._origins, self._choices = places.origins, places.choices
        #: Caches each value's members, so that a run with many failures is opened only once.
        self._members: dict[int, list[Value]] = {}

    def place(self, failure: Failure, data: Any, items: list[Value], path: Path) -> Problem | None:
        """Gives a failure its span, or None if a pending call or an earlier error caused it."""
        node = items[0].node
        for step in failure.path[:-1] if failure.missing else failure.path:
            if self._is_unknown(data):
                return None
            is_index = isinstance(data, list) and isinstance(step, int) and 0 <= step < len(data)
            # pydantic's error path also names validators and union members. Skip those steps.
            if is_index or (isinstance(data, dict) and step in data):
                data, items, path = data[step], self._behind(data, items, step), (*path, step)
                node = (sole(items) or items[0]).node if items else node
        origin = self._origins.get(id(data))
        span = origin.node.span if origin and items and items[0].form is GROUP else node.span
        if failure.is_excused:
            if any(collect_actions(data)):
                return None
            cause = (
                f"{quote(path_text(path)) if path else 'A value'} is not valid, and was left out."
            )
            message = Message(cause, f"{printable(failure.message).rstrip('.')}.")
            return Problem(Code.INVALID_VALUE, message, *span, Severity.WARNING, path=path)
        if failure.missing:
            if self._is_unknown(data) or (origin and origin.incomplete):
                return None
            key = failure.path[-1]
            cause = f"The required field {quote(path_text((*path, key)))} has no value."
            message = Message(cause, "Add it to `OUT`.")
            if columns := _columns(items, key):
                cause = f"The table has no column for the required field {quote(str(key))}."
                message = Message(cause, "Add the column, with a cell in each row.")
                span = columns.span
            return Problem(Code.MISSING_FIELD, message, *span, path=(*path, key))
        if self._holds_unknown(data):
            return None
        only = sole(items)
        written = f" {quote(only.content)}" if only and only.form is BODY else ""
        subject = f"The value{written} for {quote(path_text(path))}" if path else "The answer"
        message = Message(f"{subject} is not valid.", f"{printable(failure.message).rstrip('.')}.")
        return Problem(Code.INVALID_VALUE, message, *span, path=path)

    def _behind(self, data: Any, items: list[Value], step: Any) -> list[Value]:
        """Returns the values that filled a key or index. There are none if a validator added it."""
        if origin := self._origins.get(id(data)):
            try:
                found = origin.behind[step]
            except LookupError:
                return []
            return found if type(found) is list else [self._members_of(found[0])[found[1]]]
        # Data with no recorded origin came from a run of literals, so follow the same path in that.
        if len(items) != 1 or items[0].form not in (RUN, GROUP, OBJECT):
            return []
        members = self._members_of(items[0])
        if isinstance(data, dict):
            return [each.under(()) for each in members if each.key == (str(step),)]
        if len(members) == 1 and members[0].key:  # a list that is OUT's only entry
            members = self._members_of(members[0])
        return members[step : step + 1]

    def _members_of(self, item: Value) -> list[Value]:
        if id(item.content) not in self._members:
            self._members[id(item.content)] = item.members
        return self._members[id(item.content)]

    def _is_unknown(self, value: Any) -> bool:
        """Whether a value is a pending call, or has already been reported as an error."""
        choice = self._choices.get(id(value))
        return isinstance(choice.value if choice else value, Hole | ActionCall | Pending)

    def _holds_unknown(self, value: Any) -> bool:
        origin = self._origins.get(id(value))
        if origin is None or self._is_unknown(value):
            return self._is_unknown(value)
        members = value.values() if isinstance(value, dict) else value
        return origin.incomplete or any(map(self._holds_unknown, members))


def _columns(row: list[Value], key: Any) -> Entry | None:
    """If `row` is from a table with no column `key`, returns its first column, to point at."""
    cells = row[0].content if len(row) == 1 and row[0].form is OBJECT else []
    lacks_it = cells and cells[0].is_cell and all(cell.key[:1] != (key,) for cell in cells)
    return cells[0].entry if lacks_it else None
