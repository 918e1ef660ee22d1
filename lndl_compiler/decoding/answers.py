"""A block that answers: OUT with its literals, after any tags."""

from typing import Any

from pydantic import PydanticUserError

from ..assembly.as_written import VALUE_KEY
from ..schema.document import Document
from ..schema.keywords import Schema, choices_of, type_of
from ..spelling import body_text, class_name, is_out_itself, is_word, key_text, whole_key
from ..targets.json_schema import SchemaTarget
from ..targets.shapes import Model, members_to_name, reachable, without_null
from ..targets.target import Target
from .expressions import IMPOSSIBLE, Expression, choice, named, sequence
from .python_types import FullSchema
from .scalars import bare, is_free_text
from .style import Style
from .text_tags import new_alias, with_text_tags
from .values import MAX_LEVELS, Values, is_object

_MOST_COPIES = 32


def answer(target: Target, style: Style) -> Expression:
    try:
        document = Document(target.json_schema(schema_generator=FullSchema) or {})
    except PydanticUserError as failure:
        reason = str(failure).partition("\n")[0]
        raise TypeError(f"the target has no JSON Schema: {reason}") from None
    unions = (members_to_name(each) for each in reachable(target.shape))
    look_alikes = [[model.names for model in models] for models in unions if models]
    is_python = not isinstance(target, SchemaTarget)
    values = Values(document, style, is_python, look_alikes)
    shape, key = without_null(target.shape), whole_key(target)
    name = (class_name(shape) if isinstance(shape, Model) else None) or "Answer"
    forms = values.forms(document.root, name)
    objects = []
    # A JSON Schema's open object would take the key `value_` for one of its own.
    if is_out_itself(target) or (key != VALUE_KEY and not is_python):
        objects = [form for form in forms if is_object(form | {"type": type_of(form) or "object"})]
    # Whatever is no such object, be it only null, is OUT's one entry.
    others = [] if objects and key != VALUE_KEY else [f for f in forms if f not in objects]
    whole = {"properties": {key: {"anyOf": [False, *others]}}, "required": [key]}
    written = choice(
        *((_compact if style.compact else _tagged)(values, form, name) for form in objects),
        (_compact if style.compact else _out)(values, whole, ""),
    )
    if written == IMPOSSIBLE:
        raise ValueError(f"no value within {MAX_LEVELS} levels of nesting fits the target")
    return named("answer", written)


def _out(values: Values, form: Schema, name: str) -> Expression:
    return sequence("OUT{", values.entries(form, name, 0), "}")


def _compact(values: Values, form: Schema, name: str) -> Expression:
    return with_text_tags(values, form, name, lambda each: _out(values, each, name), _MOST_COPIES)


def _tagged(values: Values, form: Schema, name: str) -> Expression:
    tags = _Tags(values)
    entries = tags.entries(form, (name,))
    return sequence(*tags.written, "OUT{", entries, "}")


class _Tags:
    """The `tags` form. A value that is always there, once, gets a tag; the rest are literals."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.written: list[Expression] = []
        self._aliases: set[str] = set()

    def entries(self, form: Schema, path: tuple[str, ...]) -> Expression:
        place, level = ".".join(path), len(path) - 1

        def entry(key: str, member: Any, required: bool) -> Expression:
            if tagged := required and is_word(key) and self._declare(member, (*path, key)):
                return sequence(f"{key_text(key)}: ", tagged)
            return self.values.entry(key, member, place, level)

        return self.values.entries(form, place, level, entry)

    def _declare(self, member: Any, path: tuple[str, ...]) -> Expression | None:
        """Declares the value's tags, and gives what OUT says for it. None if it needs a literal."""
        place = ".".join(path)
        if len(forms := self.values.forms(member, place)) != 1:
            return None
        if is_object(forms[0]) and len(path) < MAX_LEVELS:
            return sequence("{", self.entries(forms[0], path), "}")
        if (body := self._body(forms[0], place)) is None:
            return None
        alias = new_alias("_".join(path[1:]), self._aliases)
        self.written.append(sequence(f"<lvar {place} {alias}>", body, "</lvar>\n"))
        return f"[{alias}]"

    def _body(self, form: Schema, place: str) -> Expression | None:
        if (fixed := choices_of(form)) is not None:
            plain = all(isinstance(each, str) and body_text(each) == each for each in fixed)
            return choice(*fixed) if plain else None
        if form.get("type") in ("integer", "number", "boolean"):
            return bare(form)
        if form.get("type") == "string" and form.get("format") in self.values.scalars.formats:
            return self.values.scalars.text(form, place)
        return self.values.style.body if is_free_text(form) else None
