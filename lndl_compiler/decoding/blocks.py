"""Builds the grammar of each block that a reply can be: an answer, an EDIT, or calls."""

from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from math import comb
from typing import Any

from pydantic import PydanticUserError
from pydantic.json_schema import GenerateJsonSchema

from ..assembly.wrapper import is_out_itself
from ..prompting.round_report import PAGING_TOOL
from ..schema.document import Document
from ..schema.keywords import Schema, choices_of, is_object, type_of
from ..syntax.literals import KEYWORDS
from ..targets.json_schema import SchemaTarget
from ..targets.shapes import Model, members_to_name, reachable, without_null
from ..targets.target import VALUE_KEY, Target
from ..targets.tools import Tool
from ..writer.headers import MOST_HEADER_LEVELS
from ..writer.spelling import argument_name, body_text, class_name, is_word, key_text, whole_key
from .expressions import (
    IMPOSSIBLE,
    Expression,
    choice,
    named,
    optional,
    repeat,
    separated,
    sequence,
)
from .regexes import from_regex
from .scalars import Style, bare, is_free_text
from .value_rules import ALIAS, MAX_LEVELS, Values

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_UNSAID = ("tz_constraint", "now_op", "allowed_schemes", "max_digits")


class FullSchema(GenerateJsonSchema):
    """Adds the constraints that pydantic omits. The key `unsaid` lists those we can't enforce."""

    def generate_inner(self, schema: Any) -> Any:
        described = super().generate_inner(schema)
        unsaid = [key for key in _UNSAID if schema.get(key) is not None]
        if schema["type"] in ("date", "time", "datetime", "timedelta"):
            unsaid += [key for key in _BOUNDS if key in schema]
        if schema["type"].startswith("function-"):
            module = getattr(schema["function"]["function"], "__module__", None) or "pydantic"
            unsaid += [] if module.partition(".")[0] == "pydantic" else ["a validator"]
        return (
            described | {"unsaid": [*described.get("unsaid", ()), *unsaid]} if unsaid else described
        )

    def decimal_schema(self, schema: Any) -> Any:
        names = _BOUNDS | {"multiple_of": "multipleOf", "decimal_places": "decimalPlaces"}
        bounds = {names[key]: float(schema[key]) for key in names if schema.get(key) is not None}
        return {"type": "number", **bounds}

    def dict_schema(self, schema: Any) -> Any:
        keys = self.generate_inner(schema.get("keys_schema") or {"type": "any"})
        values = self.generate_inner(schema.get("values_schema") or {"type": "any"})
        described = {"type": "object", "additionalProperties": values, "propertyNames": keys}
        self.update_with_validations(described, schema, self.ValidationsMapping.object)
        return described


_MOST_ANSWER_COPIES = 32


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
    # The wrapper key is `value_` if the target has a field `value`. A JSON Schema's object is then
    # left unwrapped, since it may allow any key, and so take `value_` as data.
    if is_out_itself(target) or (key != VALUE_KEY and not is_python):
        objects = [form for form in forms if is_object(form | {"type": type_of(form) or "object"})]
    # A non-object, even null, is written as OUT's only entry: `OUT{value: null}`.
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
    return with_text_tags(
        values, form, name, lambda each: _out(values, each, name), _MOST_ANSWER_COPIES
    )


def _tagged(values: Values, form: Schema, name: str) -> Expression:
    tags = _Tags(values)
    entries = tags.entries(form, (name,))
    return sequence(*tags.written, "OUT{", entries, "}")


class _Tags:
    """Builds the `tags` form. Required scalars outside lists get tags; the rest are literals."""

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
        """Declares the value's tags and returns its text in OUT, or None if it needs a literal."""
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


#: How many of a reply's first calls may take `<lvar>` arguments or pass a result to a later call.
#: Each of them needs its own copy of every tool's grammar rules, while later calls share one copy.
_CALLS_WITH_ALIASES = 8
_MOST_CALL_COPIES = 15
_PATH = named("path", from_regex(r"^(?:\.[A-Za-z_]\w{0,39}|\[(?:0|[1-9]\d{0,3})\]){0,6}$"))

_NUMBER = named("part", from_regex(r"^[1-9]\d{0,3}$"))
#: Matches a call to the bridge's paging tool, which shows more of a long result.
NEXT_PART = sequence(
    *("<lact r", _NUMBER, "_", _NUMBER, f'>{PAGING_TOOL}(result="r', _NUMBER, '",part=', _NUMBER),
    ")</lact>",
)

_EDIT_PATH = r"^[A-Za-z_]\w{0,39}(?:\.[A-Za-z_]\w{0,39}|\[\d{1,6}\]){0,8}(?:\[\d{1,6}:\d{0,6}\])?"
_EDIT_PLACE = named("place", from_regex(_EDIT_PATH + "$"))
_STEP = r"[A-Za-z_][\w-]{0,79}"
_COLUMN = named("column", from_regex(rf'^(?:{_STEP}(?:\.{_STEP})*|"[^"\\\x00-\x1f]{{1,80}}")$'))


def _any_header(levels: int) -> Expression:
    column = sequence(_COLUMN, optional(_any_header(levels - 1)) if levels > 1 else "")
    return named("header", sequence("(", separated(named("columns", column), 1, None, ","), ")"))


def edit(style: Style) -> Expression:
    """Matches any EDIT, since a grammar doesn't know the draft. The compiler checks the result."""
    compact = Style(True, style.max_text, style.max_items)
    value = Values(Document({}), compact, False).literal(True, "edit", 0)
    key = sequence(_EDIT_PLACE, optional(_any_header(MOST_HEADER_LEVELS)))
    entry = named("change", sequence(key, ":", value))
    return sequence("EDIT{", optional(sequence(entry, repeat(sequence(",", entry), 0, None))), "}")


def calls(tools: list[Tool], style: Style, most: int, chains: bool) -> Expression:
    letter = "r" if style.compact else "c"
    documents = [Document(tool.parameters) for tool in tools]
    steps: list[Expression] = []
    for number in range(1, most + 1):
        if number == 1 or (chains and number <= _CALLS_WITH_ALIASES + 1):
            earlier = choice(*(f"{letter}{each}" for each in range(1, number)))
            results = named("result", sequence(earlier, _PATH))
            signatures = [
                _Signature(
                    tool, Values(document, style, tool.rules is not None, (), results, in_call=True)
                )
                for tool, document in zip(tools, documents, strict=True)
            ]
            plain = named("call", choice(*(signature.plain for signature in signatures)))
        opening = f"<lact {letter}{number}>"
        tagged = signatures if number <= _CALLS_WITH_ALIASES else []
        options = [sequence(opening, plain), *(each.tagged(opening, number) for each in tagged)]
        steps.append(sequence(choice(*options), "</lact>"))
    rest: Expression = IMPOSSIBLE
    for step in reversed(steps):
        rest = named("calls", sequence(step, optional(sequence("\n", rest))))
    return rest


class _Signature:
    def __init__(self, tool: Tool, values: Values) -> None:
        self._name, self._values = tool.name, values
        self._forms = values.forms(values.document.root, tool.name)
        self.plain = named(tool.name, choice(*map(self._call, self._forms)))
        if self.plain == IMPOSSIBLE:
            raise ValueError(f"no call can give {tool.name!r} its required arguments")

    def tagged(self, opening: str, number: int) -> Expression:
        """Matches `<lvar>`s for text arguments, with aliases ending in `number`, then the call."""

        def write(form: Schema) -> Expression:
            return IMPOSSIBLE if form in self._forms else sequence(opening, self._call(form))

        return choice(
            *(
                with_text_tags(
                    self._values, form, self._name, write, _MOST_CALL_COPIES, str(number)
                )
                for form in self._forms
            )
        )

    def _call(self, form: Schema) -> Expression:
        def argument(name: str, member: Any, required: bool) -> Expression:
            value = self._values.after_key(name, "=", member, self._name, 0)
            return sequence(argument_name(name), value)

        arguments = self._values.entries({"properties": {}} | form, self._name, 0, argument)
        return sequence(f"{self._name}(", arguments, ")")


Path = tuple[str, ...]

_MOST_FIELDS = 12
_DEEPEST_FIELD = 3


def with_text_tags(
    values: Values,
    form: Schema,
    place: str,
    write: Callable[[Schema], Expression],
    most_copies: int,
    suffix: str = "",
) -> Expression:
    """Matches tags for some of an object's text fields, then the object as `write` builds it.

    A grammar can't remember which tags were written. So each set of tags has its own copy of what
    follows, which names exactly those: after `<lvar code>…</lvar>` comes only `OUT{…code:code…}`.
    """
    plain = write(form)
    paths = list(islice(_text_fields(values, form, place, ()), _MOST_FIELDS))
    taken = {"r" + suffix}  # reserved for the alias of the call itself
    aliases = [new_alias("_".join(path) + suffix, taken) for path in paths]
    copies = accumulate(comb(len(paths), size) for size in range(1, len(paths) + 1))
    most_tags = max(1, sum(count <= most_copies for count in copies))

    def after(given: Schema, start: int, room: int) -> Expression:
        options = [plain if given is form else write(given)]
        for index in range(start, len(paths)) if room else ():
            filled = _with_alias(values, given, place, paths[index], aliases[index])
            tag = sequence(f"<lvar {aliases[index]}>", values.style.body, "</lvar>\n")
            options.append(sequence(tag, named("tagged", after(filled, index + 1, room - 1))))
        return choice(*options)

    return after(form, 0, most_tags)


def new_alias(wanted: str, taken: set[str]) -> str:
    alias = wanted if is_word(wanted) else "text" + wanted[-1:] * wanted[-1:].isdecimal()
    while alias in taken or alias.lower() in KEYWORDS:
        alias += "_"
    taken.add(alias)
    return alias


def _text_fields(values: Values, form: Schema, place: str, path: Path) -> Iterator[Path]:
    for key, member in (values.properties(form, place) or {}).items():
        below = f"{place}.{key}"
        forms = [each for each in values.forms(member, below) if each.get("type") != "null"]
        if len(forms) == 1 and is_free_text(forms[0]):
            yield (*path, key)
        elif len(path) + 1 < _DEEPEST_FIELD and (inner := values.sole_object(member, below)):
            yield from _text_fields(values, inner, below, (*path, key))


def _with_alias(values: Values, form: Schema, place: str, path: Path, alias: str) -> Schema:
    """Copies the schema `form`, making the field at `path` required and written as `alias`."""
    key, properties = path[0], values.properties(form, place) or {}
    member: Schema = {ALIAS: alias}
    if path[1:]:
        inner = values.sole_object(properties[key], f"{place}.{key}") or {}
        member = _with_alias(values, inner, f"{place}.{key}", path[1:], alias)
    required = [*form.get("required", ()), key]
    return form | {
        "properties": properties | {key: member},
        "patternProperties": {},
        "required": required,
    }
