"""Fills a shape with the items in OUT, by handing them to the filler for its kind."""

from typing import Any

from ..targets.shapes import Mapping, Model, Scalar, Sequence, Shape, Union
from .binding import Binding
from .fill_lists import fill_list
from .fill_mappings import fill_anything, fill_mapping
from .fill_models import fill_model
from .fill_scalars import fill_scalar
from .fill_unions import fill_union
from .items import Item
from .routing import Trail


class Binder(Binding):
    def fill(self, shape: Shape, items: list[Item], trail: Trail) -> Any:
        if type(shape) is Scalar:
            return fill_scalar(self, shape, items, trail)
        if type(shape) is Model:
            return fill_model(self, shape, items, trail)
        if type(shape) is Sequence:
            return fill_list(self, shape, items, trail)
        if type(shape) is Mapping:
            return fill_mapping(self, shape, items, trail)
        if type(shape) is Union:
            return fill_union(self, shape, items, trail)
        return fill_anything(self, items, trail)
