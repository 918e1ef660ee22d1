"""What the assembler needs from a target: its shape, and a way to validate."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Final, NamedTuple

from attrs import define, frozen

from .shapes import ANYTHING, Mapping, Model, Option, Shape, reachable

NOT_VALIDATED: Final = object()
#: The OUT key for a value that is not an object, as in `OUT{value: 3}`. If the target has a field
#: of that name, `whole_key` appends `_`.
VALUE_KEY = "value"


class Failure(NamedTuple):
    """A validation failure at `path` in the data. `missing` means the path's last key is absent."""

    path: tuple[Any, ...]
    message: str
    missing: bool = False
    #: What a validator raised through no fault of the data, as when its database is down.
    host_failure: Exception | None = None
    #: The target dropped or defaulted this value, as under `OnErrorOmit`, and still validated.
    is_excused: bool = False


class Prepared(NamedTuple):
    """A call to a function, with its arguments validated and ready to run."""

    #: The arguments as the function will get them, defaults included.
    arguments: dict[str, Any]
    run: Callable[[], Any]


@frozen
class Hole:
    """A placeholder in the data for a value whose error has already been reported."""


@define(eq=False)
class Choice:
    """The member of a union that a dict or list in the data was bound to."""

    data: Any
    #: The chosen member, or None to let the target's validator choose.
    option: Option | None
    #: The validated value, if choosing took a trial validation. A `Hole` if that failed.
    value: Any = NOT_VALIDATED
    #: Whether the member was chosen by name alone. If so, the choice holds even if data changes.
    by_name: bool = False
    #: One of the user's validators sees the data before the union does.
    preprocessed: bool = False


class Target:
    """The base class, used as is when there is no target: it accepts any data."""

    shape: Shape = Mapping(ANYTHING, ANYTHING)
    #: Whether the target is a wrapper around its shape, such as a pydantic `RootModel`.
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
        """The target's JSON Schema, if any. `options` go to pydantic, for a Python type."""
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
