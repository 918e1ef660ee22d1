"""A JSON Schema with its references resolved, which callers inline one level at a time."""

import json
from functools import cached_property, reduce
from typing import Any

from .keywords import ANNOTATIONS, Schema, choices_of
from .merging import NAME, UNMERGED, merged
from .references import PREFIX, Linker, validator_class_of

_UNIONS = ("anyOf", "oneOf")
#: Merging the unions in an `allOf` multiplies their alternatives. Merging stops at this many.
_MOST_FORMS = 256


class Document:
    def __init__(self, schema: Schema) -> None:
        linker = Linker(schema)
        self.validator_class = validator_class_of(schema)
        #: The schema, in which every reference is `#/$defs/Name`.
        self.root = linker.root
        self.definitions, self._uses = linker.definitions, linker.uses
        #: The name that the root schema was given in `$defs` if it is recursive, or else None.
        self.root_name = linker.root_name

    @cached_property
    def recursive(self) -> frozenset[str]:
        """The definitions that lead back to themselves."""
        return frozenset(name for name in self._uses if name in self._reached_from(name))

    def _reached_from(self, name: str) -> set[str]:
        reached, latest = set[str](), self._uses[name]
        while latest:
            reached |= latest
            latest = {used for each in latest for used in self._uses[each]} - reached
        return reached

    def name(self, schema: Any) -> str | None:
        is_reference = isinstance(schema, dict) and "$ref" in schema
        return schema["$ref"].removeprefix(PREFIX) if is_reference else None

    def inlined(self, schema: Any) -> Schema:
        return self._inline(schema, set())

    def _inline(self, schema: Any, seen: set[str]) -> Schema:
        """`seen` collects the definitions merged so far, so that each is merged only once."""
        if not isinstance(schema, dict):
            return {} if schema else {"enum": []}
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        parts = []
        if (name := self.name(schema)) and name not in seen:
            seen.add(name)
            parts.append(self._inline(self.definitions[name], seen) | {NAME: name})
        parts += [self._inline(part, seen) for part in schema.get("allOf", ())]
        if not parts:
            return own
        whole = reduce(merged, [*parts, own])
        if "properties" in own or len(parts) > 1:  # an extended type loses its base's name
            return {key: value for key, value in whole.items() if key != NAME}
        return whole | {"title": parts[0]["title"]} if "title" in parts[0] else whole

    def forms(self, schema: Any) -> list[Schema]:
        """Lists the alternatives ("forms"), inlined, with at most one type each. Null is last."""
        forms = {identity(form): form for form in self._forms({}, schema, set(), _MOST_FORMS)}
        return sorted(forms.values(), key=lambda form: form.get("type") == "null")

    def _forms(self, shared: Schema, member: Any, above: set[str], room: int) -> list[Schema]:
        if self._leads_back(member, above):
            return []  # a union that lists itself as a member gains nothing from it
        schema = self._inline(member, above := set(above))
        schema = merged(shared, schema) if shared else schema
        if choices_of(schema) == []:
            return []
        if room and (members := _take_union(schema)):
            # The union's own title and description are not those of its members.
            unshared = ANNOTATIONS - {"title"} if "properties" in schema else ANNOTATIONS | {NAME}
            shared = {key: value for key, value in schema.items() if key not in unshared}
            room = room // len(members) if _take_union(dict(shared)) else room
            return [form for each in members for form in self._forms(shared, each, above, room)]
        if left := [{keyword: schema.pop(keyword)} for keyword in _UNIONS if keyword in schema]:
            schema[UNMERGED] = [*schema.get(UNMERGED, ()), *left]
        kinds = schema.get("type")
        return [schema | {"type": kind} for kind in kinds] if isinstance(kinds, list) else [schema]

    def _leads_back(self, schema: Any, above: set[str]) -> bool:
        """Whether `schema` refers back to a union that is being expanded (named in `above`)."""
        followed = set()
        while (name := self.name(schema)) and name not in followed:
            followed.add(name)
            schema = self.definitions[name]
        return bool(followed & above and self.inlined(schema).keys() & _UNIONS)


def identity(schema: Any) -> str:
    """A key that is equal for schemas that differ only in annotations other than `title`."""
    if isinstance(schema, dict):
        schema = {k: v for k, v in schema.items() if k == "title" or k not in ANNOTATIONS}
    return json.dumps(schema, default=str)


def _take_union(schema: Schema) -> list[Any]:
    """Removes one `anyOf` or `oneOf` from `schema`, and returns its members."""
    if keyword := next((each for each in _UNIONS if each in schema), None):
        return list(schema.pop(keyword))
    for part in schema.get(UNMERGED, ()):
        if part.keys() & _UNIONS:
            schema[UNMERGED] = [other for other in schema[UNMERGED] if other is not part]
            return _take_union(dict(part))
    return []
