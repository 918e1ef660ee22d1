"""Shows tools as signatures: `find(id:int,limit:int=50,tag?:str)->[{id,total}] What it does.`"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..schema.document import identity
from ..schema.keywords import Schema, choices_of, items_of, type_of
from ..targets.tools import Tool
from ..writer.spelling import argument_name, key_text
from .outline import FORMATS, Outline, Place, fields_of, minified, type_name

_TYPES = {"string": "str", "integer": "int", "boolean": "bool"}
_DEEPEST_KEY = 4


class Signature(Outline):
    """Renders a tool's signature. The notes below it don't repeat what it shows, like defaults."""

    bullet, any_key = "", "str"

    def lines(self, tool: Tool, shows_result: bool) -> list[str]:
        result = ""
        if shows_result and tool.returns and (keys := Signature(tool.returns).keys()):
            result = f"->{keys}"
        first, *rest = tool.description.strip().splitlines() or [""]
        *others, last = (f"{tool.name}({each}){result}" for each in self.arguments())
        below = (f" {line}".rstrip() for line in [*rest, *self.remarks()] if line.strip())
        return [*others, f"{last} {' '.join(first.split())}".rstrip(), *below]

    def keys(self, schema: Any = None, level: int = 0) -> str:
        """Renders a result's keys, as in `[{id,total}]`. Only a top-level scalar shows its type."""
        shown = []
        for form in self.document.forms(self.document.root if schema is None else schema):
            if level < _DEEPEST_KEY and (fields := fields_of(form)):
                inner = {key: self.keys(member, level + 1) for key, member in fields.items()}
                pairs = (
                    key_text(key) + (f":{keys}" if keys else "") for key, keys in inner.items()
                )
                shown.append(f"{{{','.join(pairs)}}}")
            elif type_of(form) == "array":
                item = items_of(form)[1] if level < _DEEPEST_KEY else False
                shown.append(f"[{self.keys(item, level + 1) or '...'}]")
            elif not level and (kind := type_of(form)) and kind != "null":
                shown.append(_TYPES.get(kind, kind))
        return "|".join(dict.fromkeys(shown))

    def _scalar(self, form: Schema, place: Place) -> str:
        if choices_of(form) is not None or str(form.get("format")) in FORMATS:
            return super()._scalar(form, place)
        kind = type_of(form) or "any"
        return _TYPES.get(kind, kind)

    def _entry(self, form: Schema, key: str, sign: str, place: Place) -> str:
        member = fields_of(form)[key]
        opened = self.document.inlined(member)
        # Hide a null default: a small model that sees `=null` writes the string "null".
        has_default = opened.get("default") is not None and not place.is_required
        default = f"={minified(opened['default'])}" if has_default else ""
        mark = "" if default or place.is_required else "?"
        name = argument_name(key) if sign == "=" else key_text(key)
        return f"{name}{mark}:{self._type(member, place)}{default}"

    def _rules(self, form: Schema) -> Iterator[str]:
        shown = {"default", *(["format"] if str(form.get("format")) in FORMATS else [])}
        rest = {key: value for key, value in form.items() if key not in shown}
        return super()._rules(rest | {"required": list(fields_of(form))})


def signatures(tools: Iterable[Tool]) -> list[Signature]:
    """Builds each tool's signature. A type that several tools take is defined once, by name."""
    made = [Signature(tool.parameters) for tool in tools]
    defined = {(n, identity(s)) for each in made for n, s in each.document.definitions.items()}
    if len(dict(defined)) == len(defined):  # no two tools define one name differently
        uses = Counter(key for each in made for key in _named_objects(each))
        shared, names = {key for key, count in uses.items() if count > 1}, dict[str, str]()
        for each in made:
            each.share(shared, names)
    return made


def _named_objects(signature: Signature) -> set[str]:
    document = signature.document
    forms = (
        f for name in document.definitions for f in document.forms({"$ref": f"#/$defs/{name}"})
    )
    return {identity(form) for form in forms if type_name(form) and fields_of(form)}
