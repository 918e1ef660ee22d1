"""Makes pydantic take the member of each union that the binder chose.

Left alone, pydantic takes the first class that fits. If we passed it instances, the user's
validators would run twice, and "before" validators would see no plain data. So we copy the core
schema and give each union a discriminator, which looks up the binder's `Choice` for the data.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from typing import Any

from pydantic_core import SchemaValidator, core_schema

from .core_schemas import ShapeReader, choices_of, rewritten, validator_of
from .leniency import is_lenient, watched
from .shapes import Shape
from .target import NOT_VALIDATED, Choice, Hole

# Discriminator tags. They show in pydantic's error paths, so they must not look like real keys.
_ANY_MEMBER, _VALIDATED = "<any member>", "<validated>"


class Choices:
    """Finds the union member that the binder chose for a value, even if a validator copied it."""

    def __init__(self, choices: Sequence[Choice]) -> None:
        self.by_id = {id(choice.data): choice for choice in choices}
        #: The choices whose data a validator may copy, each with a snapshot of that data.
        self._awaited = {choice: copy(choice.data) for choice in choices if choice.preprocessed}
        self._copies: list[Any] = []  # held, so that their ids are not reused
        self._members = {choice.option.shape for choice in self._awaited if choice.option}
        self._are_changed = False

    def find(self, data: Any, members: dict[Shape, int]) -> Choice | None:
        choice = self.by_id.get(id(data)) or self._original_of(data, members)
        if choice in self._awaited and self._awaited.pop(choice) != data and not choice.by_name:
            choice.option = None  # a validator changed the data, so it may now fit another member
        return choice

    def _original_of(self, data: Any, members: dict[Shape, int]) -> Choice | None:
        """Finds the choice whose data was copied to `data`. Any fits if all are for one member."""
        is_one_member = len(self._members & members.keys()) == 1
        for choice, bound in () if self._are_changed else self._awaited.items():
            if choice.option and choice.option.shape in members and type(bound) is type(data):
                if is_one_member or bound == data:
                    self._copies.append(data)
                    return self.by_id.setdefault(id(data), choice)
        self._are_changed |= not self._members.isdisjoint(members)
        return None

    def are_mixed_up(self) -> bool:
        """Whether a validator changed data, so we lost the union member that the reply named."""
        return self._are_changed and any(choice.by_name for choice in self._awaited)


_CHOICES: ContextVar[Choices] = ContextVar("choices")
# The default once validation has returned, since pydantic validates an `Iterable` lazily.
_NO_CHOICES = Choices(())


@contextmanager
def following(choices: Sequence[Choice]) -> Iterator[Choices]:
    token = _CHOICES.set(Choices(choices))
    try:
        yield _CHOICES.get()
    finally:
        _CHOICES.reset(token)


class Steering:
    """Builds validators whose unions take the member that the binder chose."""

    def __init__(self, reader: ShapeReader) -> None:
        self._members, self._by_name = reader.members, reader.by_name
        self._definitions = rewritten(list(reader.definitions.values()), self._steered)
        self._validators: dict[int, SchemaValidator] = {}

    def validator(self, schema: Any) -> SchemaValidator:
        if id(schema) not in self._validators:
            inner = schema["schema"] if schema["type"] == "definitions" else schema
            steered = rewritten(inner, self._steered)
            self._validators[id(schema)] = validator_of(steered, self._definitions)
        return self._validators[id(schema)]

    def _steered(self, original: Any, copied: Any) -> Any:
        kind = original["type"]
        if kind in ("union", "tagged-union") and (members := self._members(original)):
            return _discriminated(copied, members, choices_of(original))
        if kind == "generator" or (kind == "model" and original.get("custom_init")):
            return core_schema.with_info_before_validator_function(self._instances, copied)
        return watched(copied) if is_lenient(original) else copied

    def _instances(self, data: Any, info: Any, is_top: bool = True) -> Any:
        """Builds the chosen union members first, since validation in a custom `__init__` or a lazy
        `Iterable` doesn't see our choices."""
        choice = None if is_top else _CHOICES.get(_NO_CHOICES).by_id.get(id(data))
        if choice and choice.value is not NOT_VALIDATED:
            return choice.value
        if choice and choice.option and choice.by_name:
            validate = self.validator(choice.option.schema).validate_python
            return validate(data, strict=False, by_name=self._by_name, context=info.context)
        if type(data) is dict:
            return {key: self._instances(value, info, False) for key, value in data.items()}
        return [self._instances(v, info, False) for v in data] if type(data) is list else data


def _discriminated(union: Any, members: dict[Shape, int], originals: list[Any]) -> Any:
    def member_of(data: Any) -> str:
        choice = (
            _CHOICES.get(_NO_CHOICES).find(data, members) if type(data) in (dict, list) else None
        )
        if not choice or not choice.option or choice.option.shape not in members:
            return _ANY_MEMBER
        index = members[choice.option.shape]
        known = choice.value is not NOT_VALIDATED and choice.option.schema == originals[index]
        return _VALIDATED if known else f"<member {index}>"

    branches = {f"<member {index}>": choice for index, choice in enumerate(choices_of(union))}
    branches[_ANY_MEMBER] = union
    branches[_VALIDATED] = core_schema.no_info_plain_validator_function(_known_value)
    return core_schema.tagged_union_schema(branches, member_of)


def _known_value(data: Any) -> Any:
    value = _CHOICES.get().by_id[id(data)].value
    if isinstance(value, Hole):
        raise ValueError("It fits no member of the union")
    return value
