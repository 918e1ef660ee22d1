"""What the assembler needs from a target: its shape, and a way to validate."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Final, NamedTuple

from attrs import define, frozen

from .shapes import ANYTHING, Mapping, Model, Option, Shape, reachable

NOT_VALIDATED: Final = object()
#: The key that `dumps` and the guidance give to a value that is not an object. It gains a `_`
#: where an object that the target also takes has such a field.
VALUE_KEY = "value"


class Failure(NamedTuple):
    """A validation failure at `path` in the data. With `missing`, the last key is absent."""

    path: tuple[Any, ...]
    message: str
    missing: bool = False
    #: What a validator raised through no fault of the data, as when its database is down.
    host_failure: Exception | None = None
    #: The target dropped or defaulted this value, as under `OnErrorOmit`, and still validated.
    is_excused: bool = False


class Prepared(NamedTuple):
    """A call to a function whose validators have run."""

    #: The arguments as the function will get them, defaults included.
    arguments: dict[str, Any]
    run: Callable[[], Any]


@frozen
class Hole:
    """Stands in the data for a value whose error has been reported."""


@define(eq=False)
class Choice:
    """The member of a union that a dict or list in the data was bound to."""

    data: Any
    #: None leaves the choice to the target.
    option: Option | None
    #: What the data validated to, if that was needed to choose: a Hole if it failed.
    value: Any = NOT_VALIDATED
    #: Only a name identified the member, so the choice stands even if a validator changes the data.
    by_name: bool = False
    #: One of the user's validators sees the data before the union does.
    preprocessed: bool = False


class Target:
    """The absent target, which takes any data. Subclasses read Python types and JSON Schemas."""

    shape: Shape = Mapping(ANYTHING, ANYTHING)
    #: The target wraps its shape, as a root model does.
    is_wrapper = False
    #: Validating may run the user's code, so a trial validation may have side effects.
    runs_user_code = False

    def validate(self, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        """Validate against the whole target, or against the schema of a union's member."""
        return data, []

    def accepts(self, data: Any) -> bool:
        """Whether `validate` would find no failure. This can be far faster than listing them."""
        return not self.validate(data)[1]

    def validate_in(
        self, context: Any, data: Any, schema: Any = None, choices: Sequence[Choice] = ()
    ) -> tuple[Any, list[Failure]]:
        """Like `validate`, with two more arguments that only a Python type uses.

        `context` goes to its validators. `choices` are the union choices in `data`, in field order.
        """
        return self.validate(data, schema)

    def json_schema(self, **options: Any) -> dict[str, Any] | None:
        """`options` are pydantic's, and count only for a Python type."""
        return None

    @cached_property
    def class_names(self) -> frozenset[str]:
        return frozenset(name for model in self._models() for name in model.names)

    @cached_property
    def field_names(self) -> frozenset[str]:
        names = frozenset(name for model in self._models() for name in model.by_name)
        return names - self.class_names

    def _models(self) -> list[Model]:
        return [shape for shape in reachable(self.shape) if isinstance(shape, Model)]
