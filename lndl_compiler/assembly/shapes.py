"""What a target looks like, whether it came from Python types or from a JSON Schema."""

from collections.abc import Iterator
from enum import Flag, auto
from functools import cached_property
from typing import Any

from attrs import Factory, define
from attrs import field as attribute


class Kind(Flag):
    NONE = 0
    TEXT = auto()
    INTEGER = auto()
    FLOAT = auto()
    DECIMAL = auto()
    BOOLEAN = auto()
    NULL = auto()
    DATE = auto()
    DATETIME = auto()
    #: Written as text, which the validator turns into something else: a URL, a UUID, a duration.
    FORMATTED = auto()
    #: The field's own validator sees the value first, so it gets a body as text.
    UNTOUCHED = auto()


@define(eq=False, repr=False)
class _Shape:
    #: A validator of the user's may change the data before it is checked against this shape.
    preprocessed: bool = attribute(default=False, kw_only=True)


@define(eq=False, repr=False)
class Anything(_Shape):
    pass


@define(eq=False, repr=False)
class Scalar(_Shape):
    kinds: Kind = Kind.NONE
    #: Each allowed value as JSON would write it, with what the validator takes for it.
    choices: tuple[tuple[Any, Any], ...] = ()

    @cached_property
    def is_plain_text(self) -> bool:
        return Kind.TEXT in self.kinds and not self.choices

    @cached_property
    def keeps_digits(self) -> bool:
        """Whether `1.50` and `1.5` may give different values."""
        return Kind.DECIMAL in self.kinds or (Kind.FLOAT | Kind.TEXT) in self.kinds

    @cached_property
    def is_integer(self) -> bool:
        return self.kinds & ~Kind.NULL is Kind.INTEGER and not self.choices


@define(eq=False, repr=False)
class Sequence(_Shape):
    """A list, set or tuple. `item` is None when nothing may follow the fixed `prefix`."""

    item: "Shape | None"
    prefix: "list[Shape]" = Factory(list)


@define(eq=False, repr=False)
class Mapping(_Shape):
    key: "Shape"
    value: "Shape"


@define(eq=False, repr=False)
class Field:
    #: The key that the validator reads; `names` adds the others that the field answers to.
    key: str
    shape: "Shape"
    required: bool = False
    names: tuple[str, ...] = ()
    defaults_to_none: bool = False


@define(eq=False, repr=False)
class Model(_Shape):
    names: tuple[str, ...]
    fields: list[Field]
    extra: "Shape | None" = None
    #: Its value is an instance, which shows what member of a union it is. A dict doesn't.
    is_class: bool = False

    @cached_property
    def by_name(self) -> dict[str, Field]:
        named = {name: field for field in self.fields for name in field.names}
        return named | {field.key: field for field in self.fields}

    @cached_property
    def by_letters(self) -> dict[str, Field | None]:
        """By `letters` of the name. None where two fields have the same."""
        found: dict[str, Field | None] = {}
        for name, field in self.by_name.items():
            key = letters(name)
            found[key] = field if found.get(key, field) is field else None
        return found

    @cached_property
    def folded_names(self) -> frozenset[str]:
        return frozenset(name.casefold() for name in self.names)

    @cached_property
    def by_label(self) -> dict[tuple[str, ...], Field]:
        """The usual tag, `Model.field`, for each field."""
        return {(own, name): field for own in self.names for name, field in self.by_name.items()}

    @cached_property
    def places(self) -> dict[str, list[Field]]:
        """For each namespace below this model, case folded, the fields that lead to it."""
        places: dict[str, list[Field]] = {}
        for field in self.fields:
            names: set[str] = set()
            for shape in reachable(field.shape, stop=self):
                if isinstance(shape, Model):
                    names |= shape.folded_names
                    if shape is not self:
                        nested = shape.by_name.items()
                        names.update(n.casefold() for n, f in nested if is_container(f.shape))
            for name in names:
                places.setdefault(name, []).append(field)
        return places


@define(eq=False, repr=False)
class Option:
    """A member of a union, with the schema that validates it alone."""

    shape: "Shape"
    schema: Any = None


@define(eq=False, repr=False)
class Union(_Shape):
    """Once simplified, `options` are containers and models, and `scalar` is all the rest."""

    options: list[Option]
    scalar: Scalar | None = None
    #: A function of the user's says which member some data is.
    has_chooser: bool = False

    @property
    def models(self) -> list[Model]:
        return [option.shape for option in self.options if isinstance(option.shape, Model)]


Shape = Anything | Scalar | Sequence | Mapping | Model | Union
ANYTHING = Anything()


def letters(name: str) -> str:
    """`unitPrice`, `unit_price` and `Unit-Price` all give `unitprice`."""
    return name.casefold().replace("_", "").replace("-", "")


def takes_null(shape: Shape) -> bool:
    scalar = shape.scalar if isinstance(shape, Union) else shape
    return shape is ANYTHING or (isinstance(scalar, Scalar) and Kind.NULL in scalar.kinds)


def is_container(shape: Shape) -> bool:
    return not isinstance(shape, Scalar | Anything)


def without_null(shape: Shape) -> Shape:
    """The container in an optional container; any other shape as it is."""
    if isinstance(shape, Union) and len(shape.options) == 1:
        if shape.scalar is None or (shape.scalar.kinds is Kind.NULL and not shape.scalar.choices):
            return shape.options[0].shape
    return shape


def children(shape: Shape) -> list[Shape]:
    if isinstance(shape, Model):
        return [field.shape for field in shape.fields] + ([shape.extra] if shape.extra else [])
    if isinstance(shape, Sequence):
        return shape.prefix + ([shape.item] if shape.item else [])
    if isinstance(shape, Mapping):
        return [shape.value]
    return [option.shape for option in shape.options] if isinstance(shape, Union) else []


def reachable(root: Shape, stop: Shape | None = None) -> Iterator[Shape]:
    """Each shape at or below `root`, once. A caller may change a shape's children as it goes."""
    pending, seen = [root], {root}
    while pending:
        shape = pending.pop()
        yield shape
        for child in children(shape) if shape is not stop else ():
            if child not in seen:
                seen.add(child)
                pending.append(child)
