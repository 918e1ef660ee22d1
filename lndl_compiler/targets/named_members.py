"""Unions in a function's parameters whose members look alike, such as `Approve | Reject`.

pydantic would take the first that fits, so the model names the member, as in `{Reject: {…}}`.
In `list[Approve] | list[Reject]` the name goes before the list.
"""

from collections import Counter
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, core_schema

from ..syntax.exact_numbers import exact_json
from .core_schemas import ShapeReader, choices_of
from .shapes import Model, Option, Sequence, Union, members_to_name, simplified

#: The discriminator for data that names no member. It shows in the paths of pydantic's errors.
UNNAMED = "<unnamed>"


class NamedMembers:
    """Rewrites unions whose members fit the same data. `rewritten` takes `shown` or `followed`."""

    def __init__(self, schema: Any, harmless_validator: Callable[[Any], SchemaValidator]) -> None:
        self._reader, self._harmless_validator = ShapeReader(), harmless_validator
        simplified(self._reader.read(schema))

    def shown(self, node: Any, copy: Any, *, also_unnamed: bool = False) -> Any:
        """For the JSON Schema, wraps union members that could be confused as `{ClassName: …}`."""
        if not (models := self._to_name(node)):
            return copy
        choices = choices_of(copy)
        named = [_under(model.names[0], choices[index]) for index, model in models.items()]
        others = [each for at, each in enumerate(choices) if also_unnamed or at not in models]
        return copy | {"choices": named + others}

    def followed(self, node: Any, copy: Any) -> Any:
        """Validates `{Name: …}` as that union member. Refuses unnamed data that fits several."""
        if not (models := self._to_name(node)):
            return copy
        originals, choices = choices_of(node), choices_of(copy)
        branches = {
            name: core_schema.no_info_before_validator_function(itemgetter(name), choices[index])
            for index, model in models.items()
            for name in model.names
        }

        def tag_of(data: Any) -> str | None:
            if not (isinstance(data, dict) or (isinstance(data, list | tuple) and data)):
                return UNNAMED
            if isinstance(data, dict) and len(data) == 1 and (key := next(iter(data))) in branches:
                if not any(key in model.by_name for model in models.values()):
                    return str(key)
            members = [(model, originals[index]) for index, model in models.items()]
            return None if self._is_in_doubt(data, members) else UNNAMED

        ways = " or ".join(f"`{{{model.names[0]}: …}}`" for model in models.values())
        return core_schema.tagged_union_schema(
            {**branches, UNNAMED: copy},
            tag_of,
            custom_error_type="unnamed_member",
            custom_error_message=f"It fits several types, so name the one that you mean: {ways}",
        )

    def _to_name(self, node: Any) -> dict[int, Model]:
        """Returns, by index, the members that a reply must name. Skips those of nested unions."""
        if node["type"] != "union":
            return {}
        places = self._reader.members(node)
        sharing = Counter(places.values())
        named: dict[int, Model] = {}
        items = {s.item: index for s, index in places.items() if isinstance(s, Sequence) and s.item}
        for members in (places, items):
            alike = members_to_name(Union([Option(shape) for shape in members]))
            named |= {members[model]: model for model in alike if sharing[members[model]] == 1}
        return named

    def _is_in_doubt(self, data: Any, members: list[tuple[Model, Any]]) -> bool:
        """Whether union members tie for `data`, ranked by keys matched, then by a strict fit."""
        text, fits = exact_json(data), []
        rows = [data] if isinstance(data, dict) else [row for row in data if isinstance(row, dict)]
        for model, schema in members:
            validator = self._harmless_validator(schema)
            if _takes(validator, text, strict=False):
                known = sum(key in model.by_name for row in rows for key in row)
                fits.append((known, _takes(validator, text, strict=True)))
        return bool(fits) and fits.count(max(fits)) > 1


def _under(name: str, schema: Any) -> Any:
    fields = {name: core_schema.typed_dict_field(schema)}
    return core_schema.typed_dict_schema(fields, extra_behavior="forbid")


def _takes(validator: SchemaValidator, text: str, strict: bool) -> bool:
    try:
        validator.validate_json(text, strict=strict)
    except ValidationError:
        return False
    return True
