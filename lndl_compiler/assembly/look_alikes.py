"""Says which members of a union their data can't tell apart."""

from functools import lru_cache

from .shapes import Field, Kind, Model, Scalar, Shape, Union, reachable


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
    """Whether some data fits both, and a name would settle which value it gives."""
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
    """All that a discriminator can be; empty for any other field."""
    if isinstance(shape, Scalar) and not shape.kinds & ~Kind.UNTOUCHED:
        return [spelled for spelled, _ in shape.choices]
    return []
