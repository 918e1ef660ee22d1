"""What a target looks like, whether it came from Python types or from a JSON Schema."""

from collections.abc import Iterator
from enum import Flag, auto
from functools import cached_property
from typing import Any

from attrs import Factory, define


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
    #: The target's own code sees the value first, so it gets the text as written.
    UNTOUCHED = auto()


@define(eq=False, repr=False)
class Anything:
    pass


@define(eq=False, repr=False)
class Scalar:
    kinds: Kind = Kind.NONE
    #: Each allowed value as JSON would write it, with what the validator takes for it.
    choices: tuple[tuple[Any, Any], ...] = ()

    @cached_property
    def is_plain_text(self) -> bool:
        return Kind.TEXT in self.kinds and not self.choices

    @cached_property
    def is_integer(self) -> bool:
        return self.kinds & ~Kind.NULL is Kind.INTEGER and not self.choices


@define(eq=False, repr=False)
class Sequence:
    """A list, set or tuple. `item` is None when nothing may follow the fixed `prefix`."""

    item: "Shape | None"
    prefix: "list[Shape]" = Factory(list)


@define(eq=False, repr=False)
class Mapping:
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
class Model:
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
class Union:
    """Once simplified, `options` are containers and models, and `scalar` is all the rest."""

    options: list[Option]
    scalar: Scalar | None = None


Shape = Anything | Scalar | Sequence | Mapping | Model | Union
ANYTHING = Anything()


def is_container(shape: Shape) -> bool:
    return not isinstance(shape, Scalar | Anything)


def without_null(shape: Shape) -> Shape:
    """The container in an optional container; any other shape as it is."""
    if isinstance(shape, Union) and len(shape.options) == 1:
        if shape.scalar is None or (shape.scalar.kinds is Kind.NULL and not shape.scalar.choices):
            return shape.options[0].shape
    return shape


def _children(shape: Shape) -> list[Shape]:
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
        for child in _children(shape) if shape is not stop else ():
            if child not in seen:
                seen.add(child)
                pending.append(child)


def simplified(root: Shape) -> Shape:
    """Flatten unions, merge their scalars, and drop those that only stood in for a reference."""
    done: dict[Shape, Shape] = {}

    def simple(shape: Shape) -> Shape:
        if isinstance(shape, Union) and shape not in done:
            done[shape] = _flatten(shape)
            done.setdefault(done[shape], done[shape])
        return done.get(shape, shape)

    root = simple(root)
    for shape in reachable(root):
        if isinstance(shape, Model):
            for field in shape.fields:
                field.shape = simple(field.shape)
            shape.extra = shape.extra and simple(shape.extra)
        elif isinstance(shape, Sequence):
            shape.item = shape.item and simple(shape.item)
            shape.prefix = [simple(item) for item in shape.prefix]
        elif isinstance(shape, Mapping):
            shape.key, shape.value = simple(shape.key), simple(shape.value)
    return root


def _flatten(union: Union) -> Shape:
    options: list[Option] = []
    scalars: list[Scalar] = []
    seen: set[Shape] = set()

    def add(option: Option) -> None:
        shape = option.shape
        if shape in seen:
            return
        seen.add(shape)
        if isinstance(shape, Scalar):
            scalars.append(shape)
        elif isinstance(shape, Union):
            scalars.extend([shape.scalar] if shape.scalar else [])
            for inner in shape.options:
                add(Option(inner.shape, option.schema if inner.schema is None else inner.schema))
        else:
            options.append(option)

    add(Option(union))
    if any(isinstance(option.shape, Anything) for option in options):
        return ANYTHING
    kinds = Kind.NONE
    for member in scalars:
        kinds |= member.kinds
    scalar = Scalar(kinds, tuple(choice for member in scalars for choice in member.choices))
    if not options:
        return scalar
    if len(options) == 1 and not scalars:
        return options[0].shape
    return Union(options, scalar if scalars else None)
