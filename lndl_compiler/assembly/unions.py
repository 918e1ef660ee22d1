"""Picks the member of a union: the one that is named, or else the one that the values fill best.

A tie is an error. A member is validated here only if binding alone can't decide, and the validated
value is then kept, so a user's validator runs once for each value.
"""

from collections.abc import Sequence as AnySequence
from typing import Any

from attrs import define

from ..diagnostics import Code, Message, Problem, Severity, quote, quote_all
from ..targets.shapes import (
    ANYTHING,
    Mapping,
    Model,
    Option,
    Scalar,
    Sequence,
    Union,
    members_to_name,
    models_within,
    takes_null,
)
from ..targets.target import NOT_VALIDATED, Choice, Hole
from .errors import BindingErrors
from .scalars import NO_READING, from_literal, from_text
from .validate import Places, validate
from .value_tree import BODY, GROUP, LITERAL, OBJECT, WORD, Value, sole


def offers(
    union: Union, named: list[Model], items: list[Value], errors: BindingErrors
) -> dict[Option, list[Value]]:
    """Maps each candidate member to the values to try it with. `named`: models named in tags."""
    options = union.options
    if keyed := _named_by_key(union, items):
        meant, items = keyed
        if tagged := [m for m in named + named_by_tags(union.models, items) if m not in meant]:
            first, second = quote(meant[0].names[0]), quote(tagged[0].names[0])
            message = Message(f"This value is named both {first} and {second}.", "Keep one name.")
            errors.add(Code.AMBIGUOUS_VALUE, message, items[0].node)
            return {}
        options = [option for option in options if option.shape in meant]
        if items[0].form is LITERAL and not items[0].key:
            items = [Value(GROUP, items, items[0].node)]  # a lone literal fills the first field
    return {o: _for_member(union, o.shape, items) for o in _candidates(options, named, items)}


def without_name(models: list[Model], items: list[Value]) -> tuple[list[Model], list[Value]] | None:
    """Splits `{Reject: {…}}` or `Reject.reason: …` into the models named `Reject` and the rest."""
    whole = sole(items)
    entries = whole.content if whole and whole.form is OBJECT else items
    if not entries or not entries[0].key:
        return None
    name = entries[0].key[0]
    if any(name in model.by_name for model in models):
        return None
    named = [model for model in models if name in model.names] or [
        model for model in models if name.casefold() in model.folded_names
    ]
    if not named or any(entry.key[:1] != (name,) for entry in entries):
        return None
    return named, [entry.under(entry.key[1:]) for entry in entries]


def named_by_tags(models: list[Model], items: list[Value]) -> list[Model]:
    """Returns the models that tags name, as in `<lvar Reject.reason r>` or `<lvar Reject r>`."""
    names: set[str] = set()
    for member in [*_members(items), *items]:
        names.update(label[0].casefold() for label in _labels(member))
        for given in member.content if member.key and member.form is GROUP else [member]:
            if given.hint and not any(given.hint in model.by_name for model in models):
                names.add(given.hint.casefold())
    return [model for model in models if names & model.folded_names]


def _candidates(options: list[Option], named: list[Model], items: list[Value]) -> list[Option]:
    """Narrows a union's members by tag name, then by nested class, then by discriminator."""
    members = _members(items)
    inner = {label[0].casefold() for member in members for label in _labels(member)}
    narrowed = [option for option in options if option.shape in named] or [
        o for o in options if isinstance(o.shape, Model) and not inner.isdisjoint(o.shape.places)
    ]
    if narrowed:
        options = narrowed + [option for option in options if isinstance(option.shape, Sequence)]
    options = [option for option in options if not _contradicts(option, members)] or options
    # Try the union's list types first for `[a, b]` with no field names, and last for anything else.
    listed = all(item.form is GROUP for item in items) and not any(
        member.label or member.key or member.hint for member in _unwrapped(items)
    )
    return sorted(options, key=lambda option: isinstance(option.shape, Sequence) != listed)


def _labels(member: Value) -> list[tuple[str, ...]]:
    """The dotted names in a value's tags. Under a key like `qty`, only matches like `Line.qty`."""
    if not member.key:
        return [member.label] if member.label else []
    given = member.content if member.form is GROUP else [member]
    return [item.label for item in given if item.label[1:2] == member.key[:1]]


def _unwrapped(items: list[Value]) -> list[Value]:
    nested = (GROUP, OBJECT)
    return [m for i in items for m in (i.members if i.form in nested and not i.key else [i])]


def _members(items: list[Value]) -> list[Value]:
    members = _unwrapped(items)
    return _unwrapped(members) if len(members) == 1 else members


def _contradicts(option: Option, members: list[Value]) -> bool:
    """Whether a value is given for a `Literal` or enum field of `option` that doesn't allow it."""
    if not isinstance(option.shape, Model):
        return False
    for member in members:
        path = member.key or member.label[1:] or (member.hint,)
        field = option.shape.by_name.get(path[0] or "") if len(path) == 1 else None
        given = member.content[0] if member.form is GROUP and len(member.content) == 1 else member
        if field and isinstance(field.shape, Scalar) and field.shape.choices:
            if given.is_null_cell:
                continue
            shape = Scalar(field.shape.kinds, field.shape.choices)  # ignore the user's validators
            if given.form is LITERAL and from_literal(shape, given.content) is NO_READING:
                return True
            if given.form in (BODY, WORD) and from_text(shape, given.content) is NO_READING:
                return True
    return False


def _named_by_key(union: Union, items: list[Value]) -> tuple[list[Model], list[Value]] | None:
    """Like `without_name`, but None if `Cat` in `{Cat: …}` could be an ordinary dict key."""
    takes_any_key = any(model.extra for model in union.models) or any(
        isinstance(option.shape, Mapping) for option in union.options
    )
    found = without_name(union.models, items)
    return None if found and takes_any_key and found[0][0] not in members_to_name(union) else found


def _for_member(union: Union, member: Any, items: list[Value]) -> list[Value]:
    """Drops a table row's null cells in columns that belong only to the union's other members."""
    row = items[0]
    if not isinstance(member, Model) or len(items) > 1 or row.form is not OBJECT or row.key:
        return items
    cells = [
        cell
        for cell in row.content
        if not cell.is_null_cell
        or cell.key[0] in member.by_name
        or not any(cell.key[0] in model.by_name for model in union.models)
    ]
    return items if len(cells) == len(row.content) else [Value(OBJECT, cells, row.node)]


def takes_list_of(union: Union, item: Value) -> bool:
    """Whether the union takes `[item]` as a list. For `[null]`, the list must allow null items."""
    lists = [option.shape for option in union.options if isinstance(option.shape, Sequence)]
    firsts = [each.prefix[0] if each.prefix else each.item or ANYTHING for each in lists]
    return any(map(takes_null, firsts)) if item.is_null else bool(lists)


@define(eq=False)
class Attempt:
    """The outcome of binding the values to one member of a union."""

    option: Option
    items: list[Value]
    data: Any
    problems: list[Problem]
    coerced: int
    converted: int
    value: Any = NOT_VALIDATED
    #: The problems found by validating `data`.
    failures: AnySequence[Problem] = ()

    @property
    def misfit(self) -> tuple[int, int, int]:
        """How badly the data fits this member, for ranking: (errors, unknown keys, conversions)."""
        errors = sum(each.severity is Severity.ERROR for each in self.problems) + len(self.failures)
        shape, strays = self.option.shape, 0
        if isinstance(shape, Model) and isinstance(self.data, dict):
            strays = sum(key not in shape.by_name for key in self.data)
            if self.value is NOT_VALIDATED:
                errors += sum(f.required and f.key not in self.data for f in shape.fields)
        return errors, strays, self.coerced

    @property
    def name(self) -> str:
        return next((name for m in models_within(self.option.shape) for name in m.names), "object")


def choose(
    union: Union,
    attempts: list[Attempt],
    places: Places,
    errors: BindingErrors,
    may_try: bool,
    validates: bool,
) -> tuple[Attempt, Any]:
    """Returns the union member that fits best, and its data. Reports that member's errors, if any.

    `may_try` allows validating members to tell them apart. `validates` makes a failure an error.
    """
    is_python = places.target.runs_user_code
    fitting = [attempt for attempt in attempts if not attempt.misfit[0]]
    left_to_target = union.has_chooser or _all_agree(fitting)
    on_trial = attempts
    if is_python:  # skip the trials if a user's validator will change the data before the union
        on_trial = [] if len(fitting) < 2 or union.preprocessed or left_to_target else fitting
    for attempt in on_trial if may_try else ():
        if attempt.value is NOT_VALIDATED:
            given = attempt.data, attempt.items, tuple(errors.path), attempt.option.schema
            attempt.value, attempt.failures, failure = validate(places, *given)
            if failure:
                places.host_failure, attempts = failure, [attempt]
                break
    best = min(attempts, key=lambda attempt: (attempt.misfit, attempt.converted))
    rivals = [a for a in attempts if a is best or _is_rival(a, best, validates)]
    if len(rivals) > 1 and not left_to_target:
        best = _settle_tie(rivals, errors) or best
    errors.problems.extend([*best.problems, *(best.failures if validates else ())])
    if validates and not is_python and isinstance(best.value, Hole) and best.misfit[0]:
        # Return the `Hole`, or each enclosing union would revalidate the bad data for each member.
        return best, best.value
    if isinstance(best.data, dict | list):
        is_open = best.value is NOT_VALIDATED and len(attempts) > 1 and left_to_target
        member = best.option.shape
        by_name = not isinstance(member, Model) or (is_python and member in members_to_name(union))
        option = None if is_open else best.option
        choice = Choice(best.data, option, best.value, by_name, union.preprocessed)
        places.choices[id(best.data)] = choice
    return best, best.data


def _all_agree(attempts: list[Attempt]) -> bool:
    """Whether the members have no models and give equal data, as in `list[int] | set[int]`."""
    return len(attempts) > 1 and all(
        not models_within(attempt.option.shape) and attempt.data == attempts[0].data
        for attempt in attempts
    )


def _is_rival(other: Attempt, best: Attempt, by_class: bool) -> bool:
    """Whether a member fits as well as the best, and would give a value with another meaning."""
    shapes = other.option.shape, best.option.shape
    errors, strays, _ = other.misfit
    if errors or strays > best.misfit[1] or type(shapes[0]) is not type(shapes[1]):
        return False
    models = [models_within(shape) for shape in shapes]
    if not all(models):
        return False
    if not isinstance(other.data, dict | list) or type(other.data) is not type(best.data):
        return False
    if not isinstance(shapes[0], Model):
        if not other.data:
            return False  # an empty list means the same whatever its item type
    elif set(other.data) != set(best.data):
        return True  # the two members put the same unkeyed values into different fields
    has_class = any(model.is_class for each in models for model in each)
    return by_class and has_class and other.name != best.name and other.coerced == best.coerced


def _settle_tie(rivals: list[Attempt], errors: BindingErrors) -> Attempt | None:
    """Reports a tie between union members. If just one needs no default, warns and returns it.

    `{left: 1}` is `Add(left)` and not `Times(left, by=1)`, which would add a value of its own.
    """
    names, node = [rival.name for rival in rivals], rivals[0].items[0].node
    exact = [rival for rival in rivals if not _adds_values(rival)]
    settled = len(exact) == 1 and all(rival.data == exact[0].data for rival in rivals)
    cause = f"These values fit {quote_all(names)} alike."
    name = exact[0].name if settled else names[0]
    advice = f"Name the one that you mean, as in {quote(f'{{{name}: {{…}}}}')}."
    if not settled:
        errors.add(Code.AMBIGUOUS_VALUE, Message(cause, advice), node)
        return None
    message = Message(f"{cause} They were read as {quote(name)}, which they fill.", advice)
    errors.add(Code.AMBIGUOUS_VALUE, message, node, Severity.WARNING)
    return exact[0]


def _adds_values(attempt: Attempt) -> bool:
    shape = attempt.option.shape
    return isinstance(shape, Model) and any(
        field.key not in attempt.data and not field.defaults_to_none for field in shape.fields
    )
