"""Reads a passage as a template, with `UNKNOWN` for each thing that a program fills in."""

from string import Formatter

from ..diagnostics import Code
from ..reply.documents import find_examples
from ..syntax.grammar import pattern
from .passages import UNKNOWN, Passage

_OF_A_REPEAT = frozenset(
    {
        *(Code.DUPLICATE_ALIAS, Code.DUPLICATE_KEY, Code.DUPLICATE_NOTE),
        *(Code.MULTIPLE_OUT, Code.DECLARATION_AFTER_OUT),
    }
)


def filled(passage: Passage) -> list[Passage]:
    """The texts that it may give: one, unless it is Jinja with an `else`."""
    passage = passage._replace(is_template=True)
    if _is_format_string(passage.text):
        return [passage.replaced(pattern("$FORMAT_PART"), formatted)]
    fields = pattern("$FIELD_PLACEHOLDER")
    return [each.replaced(fields, lambda _: UNKNOWN) for each in _rendered(passage)]


def formatted(part: str) -> str:
    """What `str.format` makes of a doubled brace or a field."""
    return part[0] if part in ("{{", "}}") else UNKNOWN


def _is_format_string(text: str) -> bool:
    """Every OUT in its examples has doubled braces, and `str.format` would take it."""
    examples = "\n".join(reply for reply, _ in find_examples(text))
    doubled = pattern("$DOUBLED_OUT").findall(examples)
    if not doubled or len(doubled) < len(pattern("$OUT_START").findall(examples)):
        return False
    try:
        return not any((field or "").startswith("%") for _, field, _, _ in Formatter().parse(text))
    except ValueError:
        return False


def _rendered(passage: Passage) -> list[Passage]:
    if not any(mark in passage.text for mark in ("{{", "{%", "{#")):
        return [passage]
    from jinja2 import TemplateSyntaxError

    from .jinja_templates import renderings

    try:
        return renderings(passage)
    except TemplateSyntaxError:  # Mustache and Handlebars: {{#if a}}…{{else}}…{{/if}} keeps both
        passage = passage._replace(excused=passage.excused | _OF_A_REPEAT)
        return [passage.replaced(pattern("$MUSTACHE_TAG"), lambda _: UNKNOWN)]
