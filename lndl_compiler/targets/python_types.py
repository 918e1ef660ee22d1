"""Targets that are Python types, which pydantic validates."""

import sys
import types
import typing
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, NotRequired, Required, get_args, get_origin

import typing_extensions
from pydantic import PydanticUserError, TypeAdapter, ValidationError

from .core_schemas import ShapeReader, schemas_in
from .leniency import excused_in, is_lenient
from .shapes import simplified
from .steering import Steering, following
from .target import Choice, Failure, Target

# A validator raises these on data that it didn't foresee, as in `5.strip()` or `RATES["XYZ"]`.
_CAUSED_BY_DATA = (TypeError, AttributeError, LookupError, ArithmeticError, RecursionError)
_MIXED_UP = "A validator changed members of a union, so their names were lost"


class PythonTarget(Target):
    runs_user_code = True

    def __init__(self, annotation: Any) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(
                portable(annotation) if sys.version_info < (3, 12) else annotation
            )
            self._adapter.rebuild(raise_errors=True)
        except (PydanticUserError, NameError, SyntaxError) as failure:
            reason = str(failure).partition("\n")[0]
            raise TypeError(f"{annotation!r} can't be a target: {reason}") from failure
        self._reader = ShapeReader()
        self.shape = simplified(self._reader.read(self._adapter.core_schema))
        self.is_wrapper = getattr(annotation, "__pydantic_root_model__", False)

    def json_schema(self, **options: Any) -> dict[str, Any]:
        return self._adapter.json_schema(**options)

    def validate(self, data: Any, schema: Any = None) -> tuple[Any, list[Failure]]:
        value, failures = self.validate_in(None, data, schema)
        return value, [failure for failure in failures if not failure.is_excused]

    def validate_in(
        self, context: Any, data: Any, schema: Any = None, choices: Sequence[Choice] = ()
    ) -> tuple[Any, list[Failure]]:
        # Refuse cyclic data early: pydantic would try every path through a cycle before it gave up.
        if self._reader.is_recursive and _holds_itself(data):
            return None, [Failure((), "A result in it holds itself")]
        if schema is None and not choices and not self._is_lenient:
            return self._run(self._adapter.validator, context, data)
        validator = self._steering.validator(schema or self._adapter.core_schema)
        with following(choices) as followed, excused_in(data) as excused:
            value, failures = self._run(validator, context, data)
        if followed.are_mixed_up() and not failures:
            return None, [Failure((), _MIXED_UP)]
        return value, failures + excused if schema is None else failures

    @cached_property
    def _is_lenient(self) -> bool:
        return any(map(is_lenient, schemas_in(self._adapter.core_schema)))

    def _run(self, validator: Any, context: Any, data: Any) -> tuple[Any, list[Failure]]:
        try:
            # Never strict, since a reply must write a date as text and a set as a list.
            value = validator.validate_python(
                data, strict=False, by_name=self._reader.by_name, context=context
            )
        except ValidationError as error:
            details = error.errors(include_url=False, include_context=False, include_input=False)
            return None, [Failure(d["loc"], d["msg"], d["type"] == "missing") for d in details]
        except Exception as error:  # the target's own validators can raise anything
            cause = None if isinstance(error, _CAUSED_BY_DATA) else error
            return None, [Failure((), f"The target's validator raised {error!r}", False, cause)]
        return value, []

    @cached_property
    def _steering(self) -> Steering:
        return Steering(self._reader)


def _holds_itself(data: Any) -> bool:
    is_open: dict[int, bool] = {}
    pending = [(data, True)]
    while pending:
        value, entering = pending.pop()
        if not entering:
            is_open[id(value)] = False
        elif is_open.get(id(value)):
            return True
        elif isinstance(value, dict | list | tuple) and id(value) not in is_open:
            is_open[id(value)] = True
            members = value.values() if isinstance(value, dict) else value
            pending += [(value, False), *((m, True) for m in members if type(m) is not str)]
    return False


def portable(annotation: Any, made: dict[Any, Any] | None = None) -> Any:
    """Swaps `typing.TypedDict`s for the `typing_extensions` kind, as pydantic needs before 3.12."""
    made = {} if made is None else made
    if typing.is_typeddict(annotation):
        return made.get(annotation) or _rebuild(annotation, made)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None or origin is typing.Literal:
        return annotation
    if origin is Annotated:
        return Annotated[(portable(arguments[0], made), *arguments[1:])]
    rebuilt = tuple(portable(argument, made) for argument in arguments)
    if rebuilt == arguments:
        return annotation
    generic: Any = typing.Union if origin is types.UnionType else origin
    return generic[rebuilt if len(rebuilt) > 1 else rebuilt[0]]


def _rebuild(original: Any, made: dict[Any, Any]) -> Any:
    hints = typing.get_type_hints(
        original, localns={original.__name__: original}, include_extras=True
    )
    for name, hint in hints.items():
        if get_origin(hint) not in (Required, NotRequired):
            wrapper: Any = Required if name in original.__required_keys__ else NotRequired
            hints[name] = wrapper[hint]
    factory: Any = typing_extensions.TypedDict
    made[original] = rebuilt = factory(original.__name__, hints)
    rebuilt.__doc__ = original.__doc__
    # The annotations are set after the class is made, so that they can refer to the class itself.
    rebuilt.__annotations__.update({name: portable(hint, made) for name, hint in hints.items()})
    return rebuilt
