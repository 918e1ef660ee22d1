"""Shows a JSON Schema as the LNDL to write, with types where the values go.

Descriptions and constraints don't fit in this outline, so they follow it as "remarks". A schema's
"forms" are its alternatives, with references and `allOf` resolved.
"""

import json
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from ..assembly.wrapper import is_out_itself
from ..schema.document import Document, identity
from ..schema.keywords import ANNOTATIONS, Schema, choices_of, items_of, type_of
from ..schema.merging import NAME, UNMERGED
from ..syntax.nodes import Program
from ..targets.target import Target
from ..writer.headers import Column, table_of
from ..writer.spelling import (
    Tags,
    argument_name,
    fenced,
    is_word,
    key_text,
    literal_text,
    look_alike_names,
    whole_key,
)

#: The placeholder for text. If it were `string`, small models would copy that word, unquoted.
TEXT = '"..."'
FORMATS = {"date": '"YYYY-MM-DD"', "date-time": '"YYYY-MM-DDThh:mm:ssZ"', "time": '"hh:mm:ssZ"'}
_REFERENCE = re.compile(r'"\$ref":"([^"\\]+)"')
_LONGEST_REPEATED = 1000
_MOST_LEVELS = 16
_MOST_TYPES = 5000


class Place(NamedTuple):
    #: The value's name in a remark: `lines.price`.
    path: str = ""
    #: The value's name in a tag: `Line.price`.
    label: str = "value"
    level: int = 0
    #: The key that the value follows, if any: `price`.
    key: str | None = None
    is_required: bool = False

    def under(self, key: str, form: Schema) -> "Place":
        path = f"{self.path}.{key_text(key)}" if self.path else key_text(key)
        owner = type_name(form)
        label = "value" if not is_word(key) else f"{owner}.{key}" if owner else key
        return Place(path, label, self.level + 1, key, key in form.get("required", ()))


class Outline:
    """Renders one schema. Call one of `out`, `arguments` and `value`, and then `remarks`."""

    comma, colon, bullet, any_key = ",", ":", "- ", TEXT

    def __init__(self, schema: Schema) -> None:
        self.name = type_name(schema)
        self._remarks: list[str] = []
        try:
            self.document = Document(schema)
        except ValueError:  # a Python type's schema may refer to another document
            self.document = Document({})
            self._remarks.append(f"- As JSON Schema: {minified(schema)}")
        #: The name to write for each union member that its data alone doesn't identify.
        self._look_alikes: dict[str, str] = {}
        self._repeated = _repeated(self.document)
        self._names: dict[str, str] = {}
        self._undefined: deque[tuple[str, Schema]] = deque()
        self._types_shown = count()
        self._top: str | None = None
        self._in_call = False
        self.has_text = False
        #: The lists of objects seen so far that could be written as tables.
        self.tables: list[Column] = []

    @staticmethod
    def in_form(form: str, schema: Schema) -> "Outline":
        return Outline(schema) if form == "compact" else _TagOutline(schema)

    def out(self, target: Target, in_fence: bool) -> str:
        """Renders the prompt's OUT template. `target` is the one this outline was built from."""
        self._look_alikes = look_alike_names(target)
        block = self._block(None if is_out_itself(target) else whole_key(target))
        return fenced(block) if in_fence else block

    def _block(self, key: str | None) -> str:
        """Renders the OUT block. With a `key`, the schema describes OUT's only entry."""
        if key:
            value = self._after_key(self.document.root, self.colon, Place(key, key, key=key))
            return f"OUT{{{key}{value}}}"
        tops = (self._entries(form, place) for form, place in self._tops())
        return "\n".join(dict.fromkeys(f"OUT{{{self.comma.join(pairs)}}}" for pairs in tops))

    def arguments(self) -> list[str]:
        """The text between a call's brackets, for each way to call it."""
        self._in_call = True
        tops = (self._entries(form, place, "=") for form, place in self._tops())
        return list(dict.fromkeys(map(self.comma.join, tops)))

    def share(self, repeated: set[str], names: dict[str, str]) -> None:
        """Shows the `repeated` types by name. All tools share `names`, so each is defined once."""
        self._repeated, self._names = self._repeated | repeated, names

    def value(self, path: str) -> str:
        return self._type(self.document.root, Place(path))

    def remarks(self) -> list[str]:
        """Returns the lines below the outline: descriptions, constraints and named types."""
        while self._undefined:
            name, schema = self._undefined.popleft()
            first = len(self._remarks)
            is_top = identity(schema) == self._top
            shown = "the whole object above" if is_top else self._type(schema, Place(name), True)
            self._remarks.insert(first, f"{name} = {shown}")
        return list(dict.fromkeys(self._remarks))

    def _tops(self) -> list[tuple[Schema, Place]]:
        forms = self.document.forms(self.document.root)
        objects = [form for form in forms if type_of(form) in ("object", None)]
        self._top = identity(forms[0]) if len(forms) == 1 else None
        return self._remarked(self.document.root, objects or [{}], Place())

    def _remarked(
        self, schema: Any, forms: list[Schema], place: Place
    ) -> list[tuple[Schema, Place]]:
        """Adds prompt lines that describe a schema's alternatives, and pairs each with its `Place`.

        If several alternatives are objects, each gets its own path, such as `pet (as Cat)`.
        """
        objects = [form for form in forms if type_of(form) == "object"]
        placed = [(form, place) for form in forms if len(objects) < 2 or form not in objects]
        own = {k: v for k, v in self.document.inlined(schema).items() if k in ANNOTATIONS}
        # Describe union members separately, or one's description would seem to apply to them all.
        is_union = sum(type_of(form) != "null" for form in forms) > 1
        apart = [form for form, _ in placed if is_union and _own_words(form)]
        shared = [_less_words(form) if form in apart else form for form, _ in placed]
        self._remark(place, [own, *shared])
        for form in apart:
            which = type_of(form) if choices_of(form) is None else self._scalar(form, place)
            path = f"{place.path} (as {which or 'any'})".lstrip()
            self._remark(place._replace(path=path), [{"description": _own_words(form)}])
        for number, form in enumerate(objects if len(objects) > 1 else (), 1):
            path = f"{place.path} (as {type_name(form) or f'form {number}'})".lstrip()
            placed.insert(number - 1, (form, place._replace(path=path)))
            self._remark(placed[number - 1][1], [form])
        return placed

    def _remark(self, place: Place, forms: list[Schema]) -> None:
        """Adds a line such as `- age: In years (minimum 0)`, if there is anything to say."""
        forms = list(map(_default_as_hint, forms)) if place.is_required else forms
        described = dict.fromkeys(" ".join(str(f.get("description") or "").split()) for f in forms)
        description = " ".join(filter(None, described))
        rules = "; ".join(dict.fromkeys(rule for form in forms for rule in self._rules(form)))
        if line := f"{description} ({rules})" if description and rules else description or rules:
            self._remarks.append(self.bullet + (f"{place.path}: {line}" if place.path else line))
            # Constraints are printed as raw JSON Schema, so define each type that they refer to.
            for reference in _REFERENCE.findall(line):
                if self.document.name({"$ref": reference}) in self.document.definitions:
                    self._named(reference, reference, {"$ref": reference})

    def _rules(self, form: Schema) -> Iterator[str]:
        required = form.get("required", ())
        if optional := [
            k for k, v in fields_of(form).items() if k not in required and not _has_default(v)
        ]:
            every = len(optional) == len(fields_of(form)) > 2
            yield f"optional: {'every field' if every else ', '.join(map(key_text, optional))}"
        if patterns := form.get("patternProperties"):
            yield f"keys match {' or '.join(map(minified, patterns))}"
        yield from (f"also {minified(part)}" for part in form.get(UNMERGED, ()))
        for keyword, value in form.items():
            if (keyword, value) == ("default", None):
                yield "null if not given"  # "default null" makes small models write "null"
            elif keyword not in _UNSAID and keyword[:1] != "$":
                yield f"{key_text(keyword)} {minified(value)}"

    def _type(self, schema: Any, place: Place, is_definition: bool = False) -> str:
        if next(self._types_shown) > _MOST_TYPES:
            return "any"
        forms = self.document.forms(schema)
        if place.key is not None and any(type_of(form) == "array" for form in forms):
            table = table_of(self.document, place.key, schema, self._in_call)
            self.tables += [table] if table.columns else []
        in_union = sum(type_of(form) == "object" for form in forms) > 1
        names = {} if is_definition else self._names_for(forms, place)
        inline = [form for form in forms if id(form) not in names]
        shown = {id(f): self._form(f, at) for f, at in self._remarked(schema, inline, place)}
        written = []
        for form in forms:
            text = names.get(id(form)) or shown[id(form)]
            name = self._look_alikes.get(type_name(form) or "") if in_union else None
            written.append(f"{{{key_text(name)}{self.colon}{text}}}" if name else text)
        return "|".join(dict.fromkeys(written)) or "nothing"

    def _names_for(self, forms: list[Schema], place: Place) -> dict[int, str]:
        """Returns a type name, by `id`, for each schema too repeated or too deep to show inline."""
        names = {}
        for form in filter(_may_be_named, forms):
            if (key := identity(form)) in self._repeated or place.level >= _MOST_LEVELS:
                plain = {k: v for k, v in form.items() if k == "title" or k not in ANNOTATIONS}
                names[id(form)] = self._named(key, type_name(form) or "Type", plain)
        return names

    def _named(self, key: str, stem: str, schema: Schema) -> str:
        if key not in self._names:
            taken = set(self._names.values())
            names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
            self._names[key] = next(name for name in names if name not in taken)
            self._undefined.append((self._names[key], schema))
        return self._names[key]

    def _form(self, form: Schema, place: Place) -> str:
        kind = type_of(form) if choices_of(form) is None else None
        if kind == "object":
            return self._object(form, place)
        if kind == "array":
            return self._list(form, place)
        self.has_text |= kind in ("string", None) and choices_of(form) is None
        return "null" if kind == "null" else self._scalar(form, place)

    def _scalar(self, form: Schema, place: Place) -> str:
        if (choices := choices_of(form)) is not None:
            return "|".join(literal_text(c) if type(c) is str else minified(c) for c in choices)
        kind = type_of(form) or "any"
        return FORMATS.get(str(form.get("format")), TEXT) if kind == "string" else kind

    def _object(self, form: Schema, place: Place) -> str:
        return f"{{{self.comma.join(self._entries(form, place))}}}"

    def _entries(self, form: Schema, place: Place, sign: str | None = None) -> list[str]:
        """Renders each field as `key:type`, or as a call's argument if `sign` is "="."""
        sign = sign or self.colon
        pairs = [self._entry(form, key, sign, place.under(key, form)) for key in fields_of(form)]
        if others := _other_keys(form):
            below = Place(f"{place.path}.*".lstrip("."), level=place.level + 1)
            pairs.append(self.any_key + self._after_key({"anyOf": others}, sign, below))
        return pairs

    def _entry(self, form: Schema, key: str, sign: str, place: Place) -> str:
        name = argument_name(key) if sign == "=" else key_text(key)
        return name + self._after_key(fields_of(form)[key], sign, place)

    def _after_key(self, schema: Any, sign: str, place: Place) -> str:
        return sign + self._type(schema, place)

    def _list(self, form: Schema, place: Place) -> str:
        """Renders a list, never as a table: small models copy tables and then misplace cells."""
        prefix, rest = items_of(form)
        steps = [(str(index), item) for index, item in enumerate(prefix)]
        if rest is not False and form.get("maxItems") != len(prefix):
            steps.append(("", rest))
        places = (Place(f"{place.path}[{n}]", place.label, place.level + 1) for n, _ in steps)
        items = [self._type(item, at) for (_, item), at in zip(steps, places, strict=True)]
        return f"[{self.comma.join(items + ['...'] * (0 < len(prefix) < len(items)))}]"


def _own_words(form: Schema) -> str:
    """Returns the description, prefixed by a constant's title, such as "Urgent" for `const: 1`."""
    choices, title = choices_of(form) or (), form.get("title")
    is_named = len(choices) == 1 and title != choices[0]
    return ": ".join(map(str, filter(None, [is_named and title, form.get("description")])))


def _less_words(form: Schema) -> Schema:
    return {key: value for key, value in form.items() if key != "description"}


def _default_as_hint(form: Schema) -> Schema:
    """Renames `default` to `usually`, so that a required field doesn't look optional."""
    hint = {} if form.get("default") is None else {"usually": form["default"]}
    return {key: value for key, value in form.items() if key != "default"} | hint


def _may_be_named(form: Schema) -> bool:
    return type_of(form) in ("object", "array") or choices_of(form) is not None


def _repeated(document: Document) -> set[str]:
    """The `identity` of each schema to show by name: it recurs, and is long or has a `$ref`."""
    seen: Counter[str] = Counter()
    pending = [document.root]
    while pending and len(seen) < _MOST_TYPES:
        for form in filter(_may_be_named, document.forms(pending.pop())):
            seen[key := identity(form)] += 1
            if seen[key] == 1:
                prefix, rest = items_of(form)
                pending += [*fields_of(form).values(), *_other_keys(form), *prefix, rest]
    repeated = (key for key, times in seen.items() if times > 1)
    return {key for key in repeated if '"$ref"' in key or len(key) > _LONGEST_REPEATED}


_FITS_A_TAG = re.compile(r'(?!null$)[\w .:|"-]+')
_TAGGED_PAIR = re.compile(r"[\w-]+: \[([\w-]+)\](?:\|null)?")


class _TagOutline(Outline):
    """Outlines the `tags` form, which lionagi reads too: a tag per value, and aliases in OUT."""

    comma, colon = ", ", ": "

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self._tags: Tags | None = Tags()

    def _block(self, key: str | None) -> str:
        out = super()._block(key)
        assert self._tags
        lines, self._tags = self._tags.lines, None  # the type definitions below OUT get no tags
        return "\n".join([*lines, out])

    def _type(self, schema: Any, place: Place, is_definition: bool = False) -> str:
        """Puts a scalar in a tag and gives its alias, unless one of its choices needs quotes."""
        shown = super()._type(schema, place, is_definition)
        kinds = {type_of(form) for form in self.document.forms(schema)}
        body = shown.removesuffix("|null")
        if not self._tags or kinds & {"object", "array"} or not _FITS_A_TAG.fullmatch(body):
            return shown
        return self._tags.declare(place.label, body.replace('"', "")) + shown.removeprefix(body)

    def _after_key(self, schema: Any, sign: str, place: Place) -> str:
        shown = self._type(schema, place)
        alias = shown.removesuffix("|null")
        is_alias = self._tags and alias in self._tags.aliases
        return sign + (f"[{alias}]{shown.removeprefix(alias)}" if is_alias else shown)

    def _object(self, form: Schema, place: Place) -> str:
        """Renders an object. If every field has its own tag, just lists aliases: `[city, zip]`."""
        pairs = self._entries(form, place)
        tagged = [found[1] for pair in pairs if (found := _TAGGED_PAIR.fullmatch(pair))]
        if self._tags and type_name(form) and pairs and len(tagged) == len(pairs):
            return f"[{', '.join(tagged)}]"
        return f"{{{', '.join(pairs)}}}"

    def _list(self, form: Schema, place: Place) -> str:
        """Renders a list as `[name, ...]`, since in the "tags" form `[name]` is a single value."""
        text = super()._list(form, place)
        return text if items_of(form)[0] else f"{text[:-1]}, ...]"


def fields_of(form: Schema) -> dict[str, Any]:
    """The schema of each named key. A key that is only listed in `required` takes any value."""
    properties = form.get("properties", {})
    undescribed = {key: True for key in form.get("required", ()) if key not in properties}
    return {
        key: member for key, member in (properties | undescribed).items() if member is not False
    }


def _other_keys(form: Schema) -> list[Any]:
    """The schemas of keys outside `properties`. If `properties` is given, the default is none."""
    patterned = list(form.get("patternProperties", {}).values())
    is_open = "properties" not in form and not patterned and form.get("type") in ("object", None)
    other = form.get("additionalProperties", is_open)
    return patterned if other is False else [*patterned, other]


def type_name(form: Schema) -> str | None:
    """The title without type arguments (`Page[Item]` gives `Page`), or the definition's name."""
    names = (str(form.get(key, "")).partition("[")[0].replace(" ", "") for key in ("title", NAME))
    return next(filter(is_word, names), None)


# These keywords get no remark: the outline shows them, or they say nothing about the value.
_UNSAID = {"type", "enum", "const", "title", "description", "discriminator", "id"}
_UNSAID |= {"properties", "patternProperties", "additionalProperties", "required"}
_UNSAID |= {"items", "prefixItems", "additionalItems"}


def _has_default(schema: Any) -> bool:
    """Whether a field has a default. The prompt shows the default, so needn't say "optional"."""
    return isinstance(schema, dict) and "default" in schema


def minified(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


# Matches the placeholders in an outline: `a:"..."`, `a:integer`, `a:"x"|"y"`.
_PLACEHOLDER = re.compile(
    r'[:=(\[,>]"?(?:\.\.\.|YYYY-MM-DD|hh:mm)|[:=\[,>](?:integer|number|boolean|any)[,|)\]}<]|"\|"'
)


def is_echo(reply: str, program: Program, guidance: str) -> bool:
    """Whether the reply, its OUT, a value or a call is a piece of the guidance, left unfilled.

    `OUT{answer:"..."}` is an echo. `<lact r1>count()</lact>` is not, as it has no placeholder.
    """
    nodes = [node for node in (program.out_block, *program.lvars) if node]
    pieces = [reply, *(reply[n.start : n.end] for n in nodes), *(n.call for n in program.lacts)]
    unfilled = {_squeezed(p) for p in pieces if _PLACEHOLDER.search("".join(p.split()))}
    shown = _squeezed(guidance) if unfilled else ""
    return any(piece in shown for piece in unfilled)


def _squeezed(text: str) -> str:
    """Drops white space and quotes, so that `{"answer": "..."}` equals `{answer:"..."}`."""
    return "".join(text.split()).replace('"', "")
