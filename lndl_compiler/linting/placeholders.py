"""Reads a passage as a template, with `UNKNOWN` for each thing that a program fills in."""

from string import Formatter

from ..syntax.grammar import pattern
from .passages import UNKNOWN, Passage, aligned


def filled(passage: Passage) -> Passage:
    text, has_branches = passage.text, False
    if pattern("$DOUBLED_OUT").search(text):
        text = _format_string(text)
    else:
        text, has_branches = _jinja(text)
        text = pattern("$FIELD_PLACEHOLDER").sub(UNKNOWN, text)
    if text == passage.text:
        return passage
    inner = aligned(text, passage.text, 0, len(passage.text))
    return passage.inner(inner._replace(has_branches=has_branches))


def _format_string(text: str) -> str:
    try:
        parts = Formatter().parse(text)
        return "".join(plain + UNKNOWN * (field is not None) for plain, field, _, _ in parts)
    except ValueError:
        return text


def _jinja(text: str) -> tuple[str, bool]:
    """The text less its statements and comments, and whether it has an `else`."""
    if not any(mark in text for mark in ("{{", "{%", "{#")):
        return text, False
    from jinja2 import Environment, TemplateSyntaxError

    try:
        tokens = [token[1:] for token in Environment(keep_trailing_newline=True).lex(text)]
    except TemplateSyntaxError:  # Mustache and Handlebars have {{#each}} and the like
        return pattern("\\{\\{[^{}]*+\\}\\}").sub(UNKNOWN, text), True
    kept = (
        UNKNOWN if kind == "variable_begin" else value
        for kind, value in tokens
        if kind in ("data", "variable_begin")
    )
    return "".join(kept), ("name", "else") in tokens or ("name", "elif") in tokens
