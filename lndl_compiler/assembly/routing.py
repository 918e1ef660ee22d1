"""Finds the field that a key or tag names, as in `qty:`, `<lvar Line.qty q>` or `<lvar qty q>`."""

from ..targets.shapes import Field, Mapping, Model, Sequence, Shape, Union, is_container
from ..targets.target import Target
from .errors import Trail
from .value_tree import GROUP, OBJECT, Value

Path = tuple[str, ...]


class Router:
    def __init__(self, target: Target) -> None:
        self._class_names, self.field_names = target.class_names, target.field_names

    def past_trail(self, label: Path, trail: Trail) -> Path | None:
        """Strips `trail` from a tag's path: inside `lines`, `Order.lines.qty` gives `qty`."""
        for length in range(min(len(label), len(trail) + 1), 0, -1):
            for skipped in (0, 1):
                steps = label[skipped:length]
                if not 0 < len(steps) <= len(trail):
                    continue
                tail = trail[-len(steps) :]
                if all(step in names for step, (_, names) in zip(steps, tail, strict=True)) and (
                    not skipped or label[0] in tail[0][0] or label[0] not in self._class_names
                ):
                    return label[length:]
        return None

    def path_in(self, model: Model, item: Value, trail: Trail) -> Path | None:
        """An item's path from `model`: empty for the model itself, None if it isn't known."""
        if item.key:
            return item.key
        label = item.label
        if not label:
            return (item.hint,) if item.hint in model.by_name else None
        if label in model.by_label:
            return label[1:]
        if (rest := self.past_trail(label, trail)) is not None:
            return rest
        if label[0] in model.names:
            return label[1:]
        if label[0] in model.by_name:
            return label
        namespace = label[0].casefold()
        if namespace in model.folded_names:
            return label[1:]
        # An untitled schema has no class name, so it matches any name that no other class has.
        unnamed = not model.names and label[0] not in self._class_names
        return label[1:] if unnamed and namespace not in model.places else None

    def holders(self, model: Model, item: Value) -> list[Field]:
        """Returns the fields that hold what the item's tag starts with: `Line` in `Line.qty`."""
        if not item.label:
            return []
        namespace = item.label[0].casefold()
        return model.places.get(namespace) or [
            field
            for field in model.fields
            if field.key.casefold() == namespace and is_container(field.shape)
        ]

    def fields_for(self, model: Model, item: Value, trail: Trail) -> list[Field]:
        path = self.path_in(model, item, trail)
        if path is None:
            return self.holders(model, item)
        return [model.by_name[path[0]]] if path and path[0] in model.by_name else []

    def group_fields(self, model: Model, group: Value, trail: Trail) -> list[Field] | None:
        """The fields that `group` could fill whole. None if its members are `model`'s fields."""
        labelled = _first_labelled(group)
        if not labelled:
            hints = {member.hint for member in group.content}
            field = model.by_name.get(hints.pop()) if len(hints) == 1 else None
            return [field] if field and is_container(field.shape) else []
        distinct = {member.label: member for member in labelled}.values()
        routed = [(m, fields) for m in distinct if (fields := self.fields_for(model, m, trail))]
        # In a recursive `Tree`, a group of `<lvar Tree.name>` tags may be a child node, so also
        # try the fields that hold a `Tree`.
        for routes in ([f for _, f in routed], [self.holders(model, m) for m, _ in routed]):
            shared = [f for f in routes[0] if all(f in other for other in routes)] if routes else []
            if shared and all(is_container(field.shape) for field in shared):
                return shared
        own = any(self.path_in(model, member, trail) is not None for member in distinct)
        return None if own else []

    def key_in_mapping(self, item: Value, value: Shape, trail: Trail) -> Path:
        if item.key or not item.label:
            return item.key or ((item.hint,) if item.hint else ())
        rest = self.past_trail(item.label, trail)
        if rest is not None:
            return rest
        names_value = any(item.label[0] in model.names for model in models_in(value))
        return () if names_value else item.label[1:]

    def names_part(self, shape: Shape, item: Value, trail: Trail) -> bool:
        """Whether an item's tag says that it is a part of `shape`, and not the whole."""
        if item.key:
            return True
        if isinstance(shape, Model):
            path = self.path_in(shape, item, trail)
            return bool(item.label) if path is None else bool(path)
        if isinstance(shape, Mapping):
            return bool(item.label) and self.past_trail(item.label, trail) != ()
        if isinstance(shape, Sequence):
            inner = shape.item
            if inner is None or isinstance(inner, Sequence):
                return False
            return self._names_member_part(inner, item, trail)
        return self._names_member_part(shape, item, trail) if isinstance(shape, Union) else False

    def _names_member_part(self, shape: Shape, item: Value, trail: Trail) -> bool:
        if not isinstance(shape, Union):
            return self.names_part(shape, item, trail)
        keyed: list[Shape] = [
            *models_in(shape),
            *(o.shape for o in shape.options if type(o.shape) is Mapping),
        ]
        return any(self.names_part(member, item, trail) for member in keyed)


def models_in(shape: Shape) -> list[Model]:
    """Returns the models in `shape`: the shape itself, a union's members, or a list's items."""
    members = [option.shape for option in shape.options] if isinstance(shape, Union) else [shape]
    models = []
    for member in members:
        inner = member.item if isinstance(member, Sequence) else member
        choices = (
            [option.shape for option in inner.options] if isinstance(inner, Union) else [inner]
        )
        models += [choice for choice in choices if isinstance(choice, Model)]
    return models


def _first_labelled(group: Value) -> list[Value]:
    """Returns the members whose tags have a path. If there are none, tries each inner group."""
    labelled = [member for member in group.content if member.label and member.form is not OBJECT]
    for member in group.content:
        if not labelled and member.form is GROUP:
            labelled = _first_labelled(member)
    return labelled
