"""What a target looks like, whether it came from Python types or from a JSON Schema."""

from collections.abc import Iterator
from enum import Flag, auto
from functools import cached_property, lru_cache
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
    #: A "before" or "wrap" validator sees the value first, so a tag's text is passed unconverted.
    UNTOUCHED = auto()


@define(eq=False, repr=False)
class _Shape:
    #: A validator of the user's may change the data before it is checked against this shape.
    preprocessed: bool = attribute(default=False, kw_only=True)

    @cached_property
    def is_recursive(self: Any) -> bool:
        return any(self in children(shape) for shape in reachable(self))

    @cached_property
    def kept_types(self) -> frozenset[type]:
        """The Python types of the JSON scalars that this shape takes without conversion."""
        scalar = self.scalar if isinstance(self, Union) else self
        if not isinstance(scalar, Scalar):
            return frozenset({str, int, float, bool, type(None)} if self is ANYTHING else ())
        kinds = scalar.kinds & (Kind.NULL if scalar.choices else ~Kind.NONE)
        takes_floats = Kind.FLOAT in kinds and Kind.DECIMAL not in kinds
        takes = {str: Kind.TEXT in kinds, bool: Kind.BOOLEAN in kinds, float: takes_floats}
        takes |= {int: Kind.INTEGER in kinds or takes_floats, type(None): Kind.NULL in kinds}
        return frozenset(kind for kind in takes if takes[kind])


@define(eq=False, repr=False)
class Anything(_Shape):
    pass


@define(eq=False, repr=False)
class Scalar(_Shape):
    kinds: Kind = Kind.NONE
    #: The allowed values of an enum or literal, as `(JSON value, value to give the validator)`.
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
    #: The schema that validates a single item, for streaming.
    item_schema: Any = None


@define(eq=False, repr=False)
class Mapping(_Shape):
    key: "Shape"
    value: "Shape"


@define(eq=False, repr=False)
class Field:
    #: The key that the validator reads. `names` holds the field's other accepted names.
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
    #: Whether it validates to an instance of a class, and not to a plain dict.
    is_class: bool = False

    @cached_property
    def by_name(self) -> dict[str, Field]:
        named = {name: field for field in self.fields for name in field.names}
        return named | {field.key: field for field in self.fields}

    @cached_property
    def kept_cells(self) -> frozenset[tuple[str, type]]:
        """Each field's key, paired with each of its `kept_types`."""
        return frozenset((f.key, kind) for f in self.fields for kind in f.shape.kept_types)

    @cached_property
    def by_letters(self) -> dict[str, Field | None]:
        """The fields by name without case or separators. None for a name that two share."""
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
        """The fields by `("Model", "field")`, the name used in a tag like `<lvar Model.field>`."""
        return {(own, name): field for own in self.names for name, field in self.by_name.items()}

    @cached_property
    def places(self) -> dict[str, list[Field]]:
        """Maps the case-folded name of each nested class or container field to the fields of this
        model that lead to it."""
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
    """After `simplified`, a union's scalars are merged in `scalar`; `options` has the rest."""

    options: list[Option]
    scalar: Scalar | None = None
    #: Whether a function of the user's picks the member (a callable discriminator).
    has_chooser: bool = False

    @property
    def models(self) -> list[Model]:
        return [option.shape for option in self.options if isinstance(option.shape, Model)]


Shape = Anything | Scalar | Sequence | Mapping | Model | Union
ANYTHING = Anything()


def letters(name: str) -> str:
    """Drops case, `_` and `-`, so that `unitPrice` and `unit_price` both give `unitprice`."""
    return name.casefold().replace("_", "").replace("-", "")


def takes_null(shape: Shape) -> bool:
    scalar = shape.scalar if isinstance(shape, Union) else shape
    return shape is ANYTHING or (isinstance(scalar, Scalar) and Kind.NULL in scalar.kinds)


def takes_text(shape: Shape) -> bool:
    scalar = shape.scalar if isinstance(shape, Union) else shape
    return shape is ANYTHING or (isinstance(scalar, Scalar) and Kind.TEXT in scalar.kinds)


def is_container(shape: Shape) -> bool:
    return type(shape) is not Scalar and type(shape) is not Anything


def without_null(shape: Shape) -> Shape:
    """Returns `X` for `X | None` if `X` is a container, and any other shape unchanged."""
    if type(shape) is Union and len(shape.options) == 1:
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


def holds_list(shape: Shape) -> bool:
    """Whether `shape` is or contains a list, at any depth. A fixed-length tuple doesn't count."""
    return any(isinstance(each, Sequence) and each.item is not None for each in reachable(shape))


def holds_rows(shape: Shape) -> bool:
    """Whether `shape` is or contains a list of objects, at any depth."""
    items = (each.item for each in reachable(shape) if isinstance(each, Sequence))
    return any(isinstance(item, Model) or getattr(item, "models", ()) for item in items)


def simplified(root: Shape) -> Shape:
    """Flattens unions, merges their scalars, and unwraps the placeholder unions for references."""
    done: dict[Shape, Shape] = {}

    def simple(shape: Shape) -> Shape:
        if isinstance(shape, Union) and shape not in done:
            done[shape] = flattened(shape)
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
    _pass_down_preprocessing(root)
    return root


def _pass_down_preprocessing(root: Shape) -> None:
    pending = [shape for shape in reachable(root) if shape.preprocessed]
    while pending:
        shape = pending.pop()
        scalar = [shape.scalar] if isinstance(shape, Union) and shape.scalar else []
        for child in (*children(shape), *scalar):
            if not child.preprocessed and child is not ANYTHING:
                child.preprocessed = True
                pending.append(child)


def flattened(union: Union) -> Shape:
    """Returns the union with nested unions merged into it, or its member if it has only one."""
    members: dict[Shape, Option] = {}
    preprocessed: set[Shape] = set()
    seen: set[Shape] = set()

    def add(option: Option, is_preprocessed: bool) -> None:
        shape = option.shape
        if not isinstance(shape, Union):
            members.setdefault(shape, option)
            preprocessed.update([shape] if is_preprocessed else ())
        elif shape not in seen:
            seen.add(shape)
            for inner in [*([Option(shape.scalar)] if shape.scalar else ()), *shape.options]:
                schema = option.schema if inner.schema is None else inner.schema
                add(Option(inner.shape, schema), is_preprocessed or shape.preprocessed)

    add(Option(union), False)
    if ANYTHING in members:
        return ANYTHING
    options = [option for shape, option in members.items() if not isinstance(shape, Scalar)]
    scalars = [shape for shape in members if isinstance(shape, Scalar)]
    scalar = Scalar(preprocessed=any(s.preprocessed or s in preprocessed for s in scalars))
    for member in scalars:
        scalar.kinds |= member.kinds
        scalar.choices += member.choices
    for option in options:
        option.shape.preprocessed |= option.shape in preprocessed
    if not options:
        return scalar
    if len(options) == 1 and not scalars:
        return options[0].shape
    return Union(
        options,
        scalar if scalars else None,
        any(isinstance(shape, Union) and shape.has_chooser for shape in seen),
        preprocessed=all(option.shape in preprocessed for option in options),
    )


def members_to_name(shape: Shape) -> list[Model]:
    """The members of a union that are to be written with their name, as in `{Reject: {…}}`.

    They are the classes for which some data also fits another member: `Approve(reason)` beside
    `Reject(reason)`, but not `Card(kind="card")` beside `Bank(kind="bank")`. The name is
    `names[0]`. Members of a JSON Schema need none, since each gives the same plain data.
    """
    return list(_look_alikes(shape)) if isinstance(shape, Union) else []


@lru_cache(maxsize=1024)
def _look_alikes(union: Union) -> list[Model]:
    models = [] if union.has_chooser else union.models
    return [one for one in models if any(_look_alike(one, other) for other in models)]


@lru_cache(maxsize=1024)
def models_within(shape: Shape) -> tuple[Model, ...]:
    """A model itself, or the models that a list or dict holds at any depth."""
    if isinstance(shape, Model):
        return (shape,)
    return tuple(inner for inner in reachable(shape) if isinstance(inner, Model))


def _look_alike(one: Model, other: Model) -> bool:
    """Whether some data fits both models, and it matters which of them is chosen."""
    if not (one.is_class or other.is_class) or one.names[:1] == other.names[:1]:
        return False
    return _takes_required(one, other) and _takes_required(other, one)


def _takes_required(model: Model, other: Model) -> bool:
    return all(_takes(model, field) for field in other.fields if field.required)


def _takes(model: Model, field: Field) -> bool:
    own = model.by_name.get(field.key)
    if own is None:
        return model.extra is not None
    first, second = (_fixed_values(shape) for shape in (own.shape, field.shape))
    return not (first and second) or any(value in second for value in first)


def _fixed_values(shape: Shape) -> list[object]:
    """Returns the values that a field of fixed choices allows, and none for any other field."""
    if isinstance(shape, Scalar) and not shape.kinds & ~Kind.UNTOUCHED:
        return [spelled for spelled, _ in shape.choices]
    return []
