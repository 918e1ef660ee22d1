"""A whole reply: optional prose, then a block that answers or calls.

A grammar can't match a varying set of tags with the aliases in OUT. So a value that is always
there, once, gets a tag with a fixed alias, and all that varies is a literal in OUT.
"""

from itertools import count
from typing import Any

from pydantic import PydanticUserError

from ..assembly.shapes import Mapping, Model, reachable, without_null
from ..assembly.target import Target
from ..spelling import body_text, class_name, is_word, key_text
from ..syntax.grammar import pattern
from ..syntax.literals import KEYWORDS
from ..tools.definitions import Tool
from .expressions import IMPOSSIBLE, Expression, choice, named, optional, repeat, sequence
from .python_types import FullSchema
from .schemas import alternatives
from .texts import BODY_CHARACTER, FORMATS, PROSE_CHARACTER
from .values import MAX_LEVELS, Schema, Values, choices_of, type_of

_TEXT_CONSTRAINTS = frozenset({"format", "pattern", "minLength", "maxLength"})


class Replies:
    def __init__(self, max_text: int | None, max_items: int | None) -> None:
        self.max_text, self.max_items = max_text, max_items
        #: What a schema asks for and the grammar does not enforce, as an ordered set.
        self.unenforced: dict[str, None] = {}

    def _values(self, root: Schema) -> Values:
        return Values(root, self.max_text, self.max_items, self.unenforced)

    def reply(self, blocks: list[Expression], prose: bool) -> Expression:
        text = sequence(repeat(PROSE_CHARACTER, 0, self.max_text), "\n")
        opening = named("prose", optional(text)) if prose else ""
        return sequence(opening, "```lndl\n", choice(*blocks), "```")

    def answer(self, target: Target) -> Expression:
        try:
            schema = target.json_schema(schema_generator=FullSchema) or {}
        except PydanticUserError as failure:
            reason = str(failure).partition("\n")[0]
            raise TypeError(f"the target has no JSON Schema: {reason}") from None
        written = _Answer(self._values(schema)).block(target)
        if written == IMPOSSIBLE:
            raise ValueError(f"no value within {MAX_LEVELS} levels of nesting fits the target")
        return named("answer", written)

    def calls(self, tools: list[Tool], most: int) -> Expression:
        call = named("call", choice(*map(self._call, tools)))
        rest: Expression = ""
        for number in range(most, 0, -1):
            rest = named("calls", sequence(f"<lact c{number}>", call, "</lact>\n", optional(rest)))
        return rest

    def _call(self, tool: Tool) -> Expression:
        values = self._values(tool.parameters)

        def argument(name: str, member: Any, required: bool) -> Expression:
            if not pattern("$SEGMENT").fullmatch(name):
                return IMPOSSIBLE
            return sequence(f"{name}=", values.literal(member, f"{tool.name}.{name}", 0))

        schema = values.opened(tool.parameters, tool.name)
        forms = [values.opened(form, tool.name) for form in alternatives(schema)] or [schema]
        arguments = choice(*(values.entries(form, tool.name, 0, argument) for form in forms))
        if arguments == IMPOSSIBLE:
            raise ValueError(f"no call can give {tool.name!r} its required arguments")
        return named(tool.name, sequence(f"{tool.name}(", arguments, ")"))


class _Answer:
    def __init__(self, values: Values) -> None:
        self.values = values
        self._tags: list[Expression] = []
        self._aliases: set[str] = set()
        self._body = named("body", repeat(BODY_CHARACTER, 0, values.max_text))

    def block(self, target: Target) -> Expression:
        shape = without_null(target.shape)
        name = (class_name(shape) if isinstance(shape, Model) else None) or "Answer"
        schema = self.values.opened(self.values.root, name)
        if isinstance(shape, Model | Mapping) and not target.is_wrapper and _is_object(schema):
            entries = self._entries(schema, (name,))
        else:
            # The only entry stands for the whole target, so its key must be no field's name.
            models = [each for each in reachable(shape) if isinstance(each, Model)]
            keys = ("value" + "_" * n for n in count())
            key = next(key for key in keys if not any(key in each.by_name for each in models))
            entries = sequence(f"{key}: ", self.values.literal(schema, key, 0))
        return sequence(*self._tags, "OUT{", entries, "}\n")

    def _entries(self, schema: Schema, path: tuple[str, ...]) -> Expression:
        def entry(key: str, member: Any, required: bool) -> Expression:
            below, level = (*path, key), len(path) - 1
            tagged = required and is_word(key) and self._tagged(member, below)
            value = tagged or self.values.literal(member, ".".join(below), level)
            return sequence(f"{key_text(key)}: ", value)

        return self.values.entries(schema, ".".join(path), len(path) - 1, entry)

    def _tagged(self, member: Any, path: tuple[str, ...]) -> Expression | None:
        """Declares the value's tags, and gives what OUT says for it. None if it needs a literal."""
        place = ".".join(path)
        schema = self.values.opened(member, place)
        if _is_object(schema) and len(path) < MAX_LEVELS:
            return sequence("{", self._entries(schema, path), "}")
        if (body := self._body_for(schema, place)) is None:
            return None
        alias = "_".join(path[1:])
        while alias in self._aliases or alias.lower() in KEYWORDS:
            alias += "_"
        self._aliases.add(alias)
        self._tags.append(sequence(f"<lvar {place} {alias}>", body, "</lvar>\n"))
        return f"[{alias}]"

    def _body_for(self, schema: Schema, place: str) -> Expression | None:
        if (fixed := choices_of(schema)) is not None:
            plain = all(isinstance(each, str) and body_text(each) == each for each in fixed)
            return choice(*fixed) if plain else None
        if alternatives(schema):
            return None
        if schema.get("type") in ("integer", "number", "boolean"):
            return self.values.bare(schema)
        if schema.get("type") != "string":
            return None
        if schema.get("format") in FORMATS:
            return self.values.text(schema, place)
        # A body is stripped, so only a string can be held to a length or a pattern.
        return None if _TEXT_CONSTRAINTS & schema.keys() else self._body


def _is_object(schema: Schema) -> bool:
    return type_of(schema) == "object" and not alternatives(schema) and choices_of(schema) is None
