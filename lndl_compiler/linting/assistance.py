"""What an editor shows at a place in a reply: a description, completions, or a declaration."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..assembly.scope import NOTE_PREFIX
from ..assembly.wrapper import is_out_itself
from ..passes import Passes
from ..prompting.outline import type_name
from ..prompting.signatures import Signature
from ..schema.document import Document
from ..schema.keywords import Schema, choices_of
from ..syntax.grammar import pattern
from ..syntax.words import Word, steps_of, words
from ..writer.spelling import argument_name, key_text, literal_text

#: Put at the cursor, so that there is a word there even where nothing has been typed.
_PROBE = "x"
#: How many levels of nested lists to search, since a recursive type nests without end.
_MOST_LISTS = 3


class Suggestion(NamedTuple):
    text: str
    #: "Field", "Function" or "Variable", as the Language Server Protocol names them.
    kind: str
    detail: str = ""


def description_at(reply: str, offset: int, passes: Passes) -> str | None:
    """A tool's signature, or the type and description of a field or parameter."""
    if (word := _word_at(reply, offset)) is None:
        return None
    text = reply[word.start : word.end]
    if word.kind == "function" and (tool := passes.toolbox.tools.get(text)):
        return "\n".join(Signature(tool.parameters).lines(tool, shows_result=True))
    if word.kind not in ("property", "parameter", "type") or not (steps := steps_of(text)):
        return None
    for each in _fields(passes, word, steps[:-1]):
        if steps_of(each.text) == steps[-1:]:
            return f"{each.text}: {each.detail}"
    return None


def suggestions_at(reply: str, offset: int, passes: Passes) -> list[Suggestion]:
    is_in_header = pattern("$TAG_START[^<>\\n]*+\\Z").search(reply, 0, offset)
    closer = ">" if is_in_header and not pattern("[^<>\\n]*+>").match(reply, offset) else ""
    probed = f"{reply[:offset]}{_PROBE}{closer}{reply[offset:]}"
    word = _word_at(probed, offset)
    if word is None or word.kind in ("string", "comment", "number", "macro"):
        return []
    if word.kind == "function":
        tools = passes.toolbox.tools.values()
        return [Suggestion(tool.name, "Function", tool.description) for tool in tools]
    steps = steps_of(probed[word.start : offset + len(_PROBE)])[:-1]
    fields = list(_fields(passes, word, steps)) if word.is_at_key or word.kind == "type" else []
    if word.kind != "variable" or word.is_in_header or (word.is_at_key and word.path):
        return fields
    # A call can't name its own result.
    end = probed.rfind("<", 0, offset) if word.tool else offset
    typed = "".join(f"{step}." for step in steps)
    declared = (name for name, each in _declarations(probed) if each.start < end)
    names = (name.removeprefix(typed) for name in declared if name.startswith(typed))
    return [*fields, *(Suggestion(name, "Variable") for name in dict.fromkeys(names))]


def declaration_at(reply: str, offset: int) -> Word | None:
    """The word that declares the alias or note at `offset`. In `user.id`, that is `user`."""
    if (word := _word_at(reply, offset)) is None or word.kind != "variable":
        return None
    # If a name is declared twice, use the last before `offset`: the first may be in reasoning.
    declared = dict(sorted(_declarations(reply), key=lambda each: each[1].start <= offset))
    steps = steps_of(reply[word.start : word.end])
    return declared.get(".".join(steps[:2])) or declared.get(steps[0])


def _word_at(reply: str, offset: int) -> Word | None:
    return next((word for word in words(reply) if word.start <= offset < word.end), None)


def _declarations(reply: str) -> Iterator[tuple[str, Word]]:
    for word in words(reply):
        name = reply[word.start : word.end]
        if word.is_in_header and name.startswith(NOTE_PREFIX):
            yield name, word
        # The last word of a header is its alias: `<lvar Line.qty>` declares `qty`.
        if word.is_in_header and pattern("\\s*+>").match(reply, word.end):
            yield name.rpartition(".")[2], word


def _fields(passes: Passes, word: Word, steps: Sequence[str]) -> Iterator[Suggestion]:
    """Suggests the fields of the object at `word`, after following the `steps` typed so far."""
    tool = passes.toolbox.tools.get(word.tool or "")
    try:
        schema = (tool and tool.parameters) if word.tool else passes.target.json_schema()
        document = Document(schema or {})
    except (ValueError, TypeError, RuntimeError):  # not every Python type has a JSON Schema
        return
    forms, path = _objects(document, document.root), [*word.path, *steps]
    is_union = len(document.forms(document.root)) > 1
    if word.kind == "type" and steps:  # a tag's path may start with any class's name
        named = [f for s in document.definitions.values() for f in _objects(document, s)]
        forms, path = [f for f in (*forms, *named) if type_name(f) == steps[0]], path[1:]
    elif not (word.tool or is_out_itself(passes.target) or is_union):
        # Skip the `value` of `OUT{value: …}`, which is not a field of the target.
        forms, path = forms if path else [], path[1:]
    for step in path:
        inner = (
            form.get("properties", {}).get(step, form.get("additionalProperties")) for form in forms
        )
        forms = [form for each in inner for form in _objects(document, each)]
    spell = argument_name if word.tool and not path else key_text
    for name, field in {
        k: v for form in forms for k, v in form.get("properties", {}).items()
    }.items():
        said = document.inlined(field).get("description", "")
        yield Suggestion(spell(name), "Field", f"{_type_of(document, field)}\n{said}".strip())


def _objects(document: Document, schema: Any, depth: int = 0) -> list[Schema]:
    """Returns the object schemas among `schema`'s alternatives, and among their list items."""
    forms = document.forms(schema)
    lists = (form["items"] for form in forms if "items" in form and depth < _MOST_LISTS)
    inner = [form for each in lists for form in _objects(document, each, depth + 1)]
    return [
        *(form for form in forms if "properties" in form or form.get("type") == "object"),
        *inner,
    ]


def _type_of(document: Document, schema: Any, depth: int = 0) -> str:
    names: list[str] = []
    for form in document.forms(schema):
        if choices := choices_of(form):
            names += map(literal_text, choices)
        elif "items" in form and depth < _MOST_LISTS:
            names.append(f"list of {_type_of(document, form['items'], depth + 1)}")
        else:
            name = type_name(form) if "properties" in form else form.get("format")
            names.append(name or form.get("type", "any"))
    return " | ".join(names)
