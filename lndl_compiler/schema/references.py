"""Resolves a schema's references once, so that each becomes `#/$defs/Name`. Nothing is fetched."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import jsonschema_rs

from .keywords import ANNOTATIONS, APPLICATORS, DEFINITIONS, Schema, map_subschemas

PREFIX = "#/$defs/"
LATEST_VALIDATOR = jsonschema_rs.Draft202012Validator

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ADDRESSING = {"$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"}
_UNNEEDED = {*_ADDRESSING, *_REFERENCES, "$defs", "definitions", "$vocabulary"}
_OLD_VALIDATORS = (
    jsonschema_rs.Draft4Validator,
    jsonschema_rs.Draft6Validator,
    jsonschema_rs.Draft7Validator,
)
_LATEST_URI = "https://json-schema.org/draft/2020-12/schema"
_BASE = "json-schema:///"
# jsonschema-rs returns copies with sorted keys, so this key holds a JSON Pointer to the original.
_POINTER = "$pointer"
_ELSEWHERE = "$elsewhere"


class Linker:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._is_old = validator_class_of(schema) in _OLD_VALIDATORS
        self._by_pointer: dict[str, Schema] = {}
        self._names: dict[str, str] = {}
        self._pending: list[tuple[str, Any, jsonschema_rs.Resolver]] = []
        self.definitions: dict[str, Any] = {}
        #: For each definition, the names of the definitions that it refers to.
        self.uses: dict[str, set[str]] = {}
        self._marked = self._mark(schema, "#")
        self.root: Schema = self._link(self._marked, None, set())
        for name, target, resolver in self._pending:  # `_link` appends to this queue
            self.definitions[name] = self._link(target, resolver, self.uses[name])
        self.root_name = self._names.get("#")

    @cached_property
    def _resolver(self) -> jsonschema_rs.Resolver:
        # Our own retriever stands in for the library's, which would read files and the network.
        resources = [(_BASE, self._marked)]
        registry = jsonschema_rs.Registry(resources, retriever=lambda _: {_ELSEWHERE: True})
        return registry.resolver(_BASE)

    def _mark(self, schema: Schema, pointer: str) -> Schema:
        marked = map_subschemas(schema, lambda s, path: self._mark(s, pointer + _as_pointer(path)))
        self._by_pointer[pointer] = marked
        marked[_POINTER] = pointer
        if "$schema" in marked and validator_class_of(marked) is LATEST_VALIDATOR:
            marked["$schema"] = _LATEST_URI  # the library would try to fetch an unknown `$schema`
        for keyword in ("$id", "id"):  # escape ids like "My schema", which are not valid URIs
            if isinstance(marked.get(keyword), str):
                marked[keyword] = re.sub(r'[^!-~]|["<>\\^`{|}]', _percent_encoded, marked[keyword])
        return marked

    def _link(self, schema: Any, resolver: jsonschema_rs.Resolver | None, uses: set[str]) -> Any:
        """Rewrites references. `resolver` is used only in a meta-schema, which lacks `_POINTER`."""
        if not isinstance(schema, dict):
            return schema
        kept = {k: v for k, v in schema.items() if k not in _UNNEEDED and k != _POINTER}
        if self._is_old and "$ref" in schema:  # old versions ignore keywords beside `$ref`
            kept = {k: v for k, v in kept.items() if k in ANNOTATIONS or k == "properties"}
        linked = map_subschemas(
            kept, lambda s, path: self._link(s, resolver, uses) if path[0] in APPLICATORS else None
        )
        # Drop unknown keywords that hold objects. Any definitions in them are linked separately.
        linked = {k: v for k, v in linked.items() if k in APPLICATORS or v == kept[k]}
        for keyword in _REFERENCES[:1] if self._is_old else _REFERENCES:
            if isinstance(schema.get(keyword), str):
                uses.add(name := self._follow(schema, keyword, resolver))
                if "$ref" in linked:
                    linked["allOf"] = [*linked.get("allOf", ()), {"$ref": linked["$ref"]}]
                linked["$ref"] = PREFIX + name
        return linked

    def _follow(self, schema: Schema, keyword: str, resolver: jsonschema_rs.Resolver | None) -> str:
        reference = schema[keyword]
        try:
            if _POINTER in schema or resolver is None:
                resolver = self._resolver.lookup(schema.get(_POINTER, "#")).resolver
            found = self._outermost(keyword, reference, self._lookup(resolver, reference))
            target: Any = found.contents
            if not isinstance(target, dict | bool) or target == {_ELSEWHERE: True}:
                raise ValueError
        except (jsonschema_rs.ReferencingError, ValueError):
            raise ValueError(
                f"the JSON Schema refers to {reference!r}, which is not in it"
            ) from None
        pointer = target.get(_POINTER) if isinstance(target, dict) else None
        identity = pointer or repr(target)
        if identity not in self._names:
            self._names[identity] = name = self._new_name(reference, target)
            self.uses[name] = set()
            self._pending.append((name, self._by_pointer.get(identity, target), found.resolver))
        return self._names[identity]

    def _lookup(self, resolver: jsonschema_rs.Resolver, reference: str) -> Any:
        """Looks up `reference`. If `#/$defs/Name` is not at the root, tries nested `$defs` too.

        A schema pasted into another has such references. Exactly one definition must match.
        """
        try:
            return resolver.lookup(reference)
        except jsonschema_rs.ReferencingError:
            is_definition = reference.startswith(tuple(f"#/{each}/" for each in DEFINITIONS))
            ending = reference.removeprefix("#")
            pointers = [
                each for each in self._by_pointer if is_definition and each.endswith(ending)
            ]
            if len({repr(_unmarked(self._by_pointer[each])) for each in pointers}) != 1:
                raise
            return self._resolver.lookup(pointers[0])

    def _outermost(self, keyword: str, reference: str, found: Any) -> Any:
        """Resolves a dynamic reference to the root's anchor, if `found` has the same anchor."""
        name = reference.partition("#")[2]
        anchor = {
            "$recursiveRef": ("$recursiveAnchor", True),
            "$dynamicRef": ("$dynamicAnchor", name),
        }
        if keyword in anchor:
            with suppress(jsonschema_rs.ReferencingError, AttributeError):
                key, value = anchor[keyword]
                outer: Any = self._resolver.lookup(f"#{name}")
                if found.contents.get(key) == value == outer.contents.get(key):
                    return outer
        return found

    def _new_name(self, reference: str, target: Any) -> str:
        title = target.get("title") if isinstance(target, dict) else None
        written = re.split("[/#]", reference)[-1] or str(title or "Root")
        stem = name = re.sub(r"%\w\w|[^\w.-]", "", written, flags=re.ASCII) or "Type"
        number = 1
        while name in self.uses:
            name = f"{stem}{(number := number + 1)}"
        return name


def _unmarked(schema: Schema) -> Schema:
    inner = map_subschemas(schema, lambda each, _: _unmarked(each))
    return {key: value for key, value in inner.items() if key != _POINTER}


def validator_class_of(schema: Schema) -> Any:
    """The validator class for the schema's `$schema`, or the latest if that is unknown."""
    if isinstance(uri := schema.get("$schema"), str):
        with suppress(jsonschema_rs.ReferencingError):
            return jsonschema_rs.validator_cls_for({"$schema": uri})
    return LATEST_VALIDATOR


def _as_pointer(path: tuple[str, ...]) -> str:
    steps = "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in path)
    return re.sub(r"[^\w/~$.-]", _percent_encoded, steps, flags=re.ASCII)


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode(errors="replace"))
