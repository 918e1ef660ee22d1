"""Picks the member of a union that some items fill best, and refuses where two do alike.

A member is validated here only if binding leaves it a rival, and the value is then kept. So a
user's validator runs once for each value.
"""

from typing import Any

from attrs import define

from ..diagnostics import Code, Message, Problem, Severity, quote, quote_all
from ..targets.shapes import Model, Option, Union, members_to_name, models_within
from ..targets.target import NOT_VALIDATED, Choice, Hole
from .binding import Binding
from .binding_errors import slot_name
from .items import Item
from .routing import Trail


@define(eq=False)
class _Attempt:
    option: Option
    items: list[Item]
    data: Any
    problems: list[Problem]
    coerced: int
    converted: int
    value: Any = NOT_VALIDATED

    @property
    def misfit(self) -> tuple[int, int, int]:
        """Its errors, its keys that are no fields, and its literals that had to be coerced."""
        errors = sum(problem.severity is Severity.ERROR for problem in self.problems)
        shape, strays = self.option.shape, 0
        if isinstance(shape, Model) and isinstance(self.data, dict):
            strays = sum(key not in shape.by_name for key in self.data)
            if self.value is NOT_VALIDATED:
                errors += sum(f.required and f.key not in self.data for f in shape.fields)
        return errors, strays, self.coerced

    @property
    def name(self) -> str:
        return next((name for m in models_within(self.option.shape) for name in m.names), "object")


def choose_member(
    binding: Binding, union: Union, offered: dict[Option, list[Item]], trail: Trail
) -> Any:
    """The data of the best member, or else of the nearest miss, whose errors are reported."""
    attempts = [_attempt(binding, option, items, trail) for option, items in offered.items()]
    fitting = [attempt for attempt in attempts if not attempt.misfit[0]]
    left_to_target = union.has_chooser or _all_agree(fitting)
    if not binding.target.runs_user_code:
        on_trial = attempts
    else:  # a validator that runs before the union has yet to prepare the data
        on_trial = [] if len(fitting) < 2 or union.preprocessed or left_to_target else fitting
    for attempt in on_trial:
        _validate(binding, attempt, trail)
        if binding.report.host_failure:
            attempts = [attempt]
            break
    best = min(attempts, key=lambda attempt: (attempt.misfit, attempt.converted))
    rivals = [a for a in attempts if a is best or _is_rival(a, best, binding.validates)]
    if len(rivals) > 1 and not left_to_target:
        best = _settle_tie(binding, rivals) or best
    ignored = () if binding.validates else (Code.INVALID_VALUE, Code.MISSING_FIELD)
    binding.report.problems += [found for found in best.problems if found.code not in ignored]
    binding.coerced += best.coerced
    binding.converted += best.converted
    is_refused = binding.validates and isinstance(best.value, Hole) and best.misfit[0]
    if is_refused and not binding.target.runs_user_code:
        # Kept, it would fail again under each member of each union above it: 3⁸ times, 8 deep.
        return best.value
    if not isinstance(best.data, dict | list):
        return best.data
    is_open = best.value is NOT_VALIDATED and len(attempts) > 1 and left_to_target
    member = best.option.shape
    by_name = member in members_to_name(union) or not isinstance(member, Model)
    option = None if is_open else best.option
    choice = Choice(best.data, option, best.value, by_name, union.preprocessed)
    binding.validation.choices[id(best.data)] = choice
    return best.data


def _attempt(binding: Binding, option: Option, items: list[Item], trail: Trail) -> _Attempt:
    # Remembered, or a recursive union would try every combination of members.
    identity = (option, *(item.identity for item in items))
    if identity not in binding.attempts:
        report = binding.report
        before = report.problems, binding.coerced, binding.converted
        report.problems, binding.coerced, binding.converted = [], 0, 0
        data = binding.fill(option.shape, items, trail)
        if isinstance(data, dict) and id(data) not in binding.origins:
            data = dict(data)  # one result may be named for two members
        counts = binding.coerced, binding.converted
        binding.attempts[identity] = _Attempt(option, items, data, report.problems, *counts)
        report.problems, binding.coerced, binding.converted = before
    attempt: _Attempt = binding.attempts[identity]
    return attempt


def _validate(binding: Binding, attempt: _Attempt, trail: Trail) -> None:
    if attempt.value is NOT_VALIDATED:
        report, node, schema = binding.report, attempt.items[0].node, attempt.option.schema
        before, report.problems = report.problems, attempt.problems
        attempt.value = binding.validation.check(attempt.data, node, slot_name(trail), schema)
        report.problems = before


def _all_agree(attempts: list[_Attempt]) -> bool:
    """Whether members without models read the same data, as `list[int] | set[int]` do."""
    return len(attempts) > 1 and all(
        not models_within(attempt.option.shape) and attempt.data == attempts[0].data
        for attempt in attempts
    )


def _is_rival(other: _Attempt, best: _Attempt, by_class: bool) -> bool:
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
            return False  # an empty list is the same for any items
    elif set(other.data) != set(best.data):
        return True  # values without keys, which each member took in its own order
    has_class = any(model.is_class for each in models for model in each)
    return by_class and has_class and other.name != best.name and other.coerced == best.coerced


def _settle_tie(binding: Binding, rivals: list[_Attempt]) -> _Attempt | None:
    """Report members that fit alike. Returns the one to take, if there is one all the same.

    `{left: 1}` is `Add(left)` and not `Times(left, by=1)`, which would add a value of its own.
    """
    names, node = [rival.name for rival in rivals], rivals[0].items[0].node
    exact = [rival for rival in rivals if not _adds_values(rival)]
    settled = len(exact) == 1 and all(rival.data == exact[0].data for rival in rivals)
    cause = f"These values fit {quote_all(names)} alike."
    name = exact[0].name if settled else names[0]
    advice = f"Name the one that you mean, as in {quote(f'{{{name}: {{…}}}}')}."
    if not settled:
        binding.errors.add(Code.AMBIGUOUS_VALUE, Message(cause, advice), node)
        return None
    message = Message(f"{cause} They were read as {quote(name)}, which they fill.", advice)
    binding.report.warning(Code.AMBIGUOUS_VALUE, message, *node.span)
    return exact[0]


def _adds_values(attempt: _Attempt) -> bool:
    shape = attempt.option.shape
    return isinstance(shape, Model) and any(
        field.key not in attempt.data and not field.defaults_to_none for field in shape.fields
    )
