"""What the assembler needs from a target: its shape, and a way to validate."""

from functools import cached_property
from typing import Any, NamedTuple

from .shapes import ANYTHING, Mapping, Model, Shape, reachable


class Failure(NamedTuple):
    """A validation failure at `path` in the data. With `missing`, the last key is absent."""

    path: tuple[Any, ...]
    message: str
    missing: bool = False
    #: What a validator raised through no fault of the data, as when its database is down.
    host_failure: Exception | None = None


class Target:
    """The absent target, which takes any data. Subclasses read Python types and JSON Schemas."""

    shape: Shape = Mapping(ANYTHING, ANYTHING)
    #: The target wraps its shape, as a root model does.
    is_wrapper = False

    def validate(self, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        """Validate against the whole target, or against the schema of a union's member."""
        return data, []

    def json_schema(self, **options: Any) -> dict[str, Any] | None:
        """`options` are pydantic's, and count only for a Python type."""
        return None

    def validate_in(self, context: Any, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        """As `validate`, with a context for the validators of a Python type."""
        return self.validate(data, schema)

    @cached_property
    def class_names(self) -> frozenset[str]:
        models = (shape for shape in reachable(self.shape) if isinstance(shape, Model))
        return frozenset(name for model in models for name in model.names)
