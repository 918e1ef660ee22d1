"""Flattens the unions in a shape that has just been read."""

from .shapes import (
    ANYTHING,
    Mapping,
    Model,
    Option,
    Scalar,
    Sequence,
    Shape,
    Union,
    children,
    reachable,
)


def simplified(root: Shape) -> Shape:
    """Flatten unions, merge their scalars, and drop those that only stood in for a reference."""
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
    """The union with the unions in it opened, or its only member."""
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
