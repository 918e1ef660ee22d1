"""Renders a prompt template for linting, with the letter `UNKNOWN` for each placeholder."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from string import Formatter
from typing import NamedTuple

from attrs import define

from ..codes import Trait, codes_with
from ..syntax.grammar import pattern
from .passages import UNKNOWN, Passage, aligned
from .prompts import examples_in


def filled(passage: Passage) -> list[Passage]:
    """The texts that a template may render to: one, unless it is Jinja with an `else`."""
    passage = passage._replace(is_template=True)
    if _is_format_string(passage.text):
        return [passage.replaced(pattern("$FORMAT_PART"), formatted)]
    fields = pattern("$FIELD_PLACEHOLDER")
    return [each.replaced(fields, lambda _: UNKNOWN) for each in _rendered(passage)]


def formatted(part: str) -> str:
    """Renders a piece of a format string: a doubled brace as one brace, a field as `UNKNOWN`."""
    return part[0] if part in ("{{", "}}") else UNKNOWN


def _is_format_string(text: str) -> bool:
    """Whether `text` is a valid `str.format` template, with doubled braces on every `OUT`."""
    examples = "\n".join(reply for reply, _ in examples_in(text))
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

    try:
        return _renderings(passage)
    except TemplateSyntaxError:  # perhaps Mustache or Handlebars: lint all its branches as one text
        passage = passage._replace(excused=passage.excused | codes_with(Trait.REPETITION))
        return [passage.replaced(pattern("$MUSTACHE_TAG"), lambda _: UNKNOWN)]


_MOST_RENDERINGS = 64
_GIVES_TEXT = ("include", "call")


@define
class _Block:
    """An `if` or a `for`. Each `elif` or `else` starts its next branch."""

    last_branch: int = 0


class _Piece(NamedTuple):
    text: str
    places: Sequence[int]
    #: The Jinja blocks around this piece, outermost first, each with the branch that holds it.
    inside: tuple[tuple[_Block, int], ...]

    def is_shown(self, choice: tuple[int, ...]) -> bool:
        """Whether this piece is rendered when `choice[d]` is the branch taken at each depth `d`."""
        chosen = zip(self.inside, chain(choice, repeat(0)), strict=False)
        return all(branch == min(wanted, block.last_branch) for (block, branch), wanted in chosen)


def _renderings(passage: Passage) -> list[Passage]:
    """Texts that together cover each branch of a Jinja template. A loop's body comes once.

    The texts are built from the template's tokens, so nothing in the template is run.
    """
    pieces = list(_pieces(passage))
    choices = dict.fromkeys(tuple(branch for _, branch in piece.inside) for piece in pieces)
    texts: dict[str, Passage] = {}
    for choice in list(choices)[:_MOST_RENDERINGS]:
        shown = [piece for piece in pieces if piece.is_shown(choice)]
        text = "".join(piece.text for piece in shown)
        places = [*(place for piece in shown for place in piece.places), passage.places[-1]]
        texts[text] = passage._replace(text=text, places=places)
    return list(texts.values())


def _pieces(passage: Passage) -> Iterator[_Piece]:
    from jinja2 import Environment

    tokens = [token[1:] for token in Environment(keep_trailing_newline=True).lex(passage.text)]
    # The lexer drops only white space: a CR, and what `{%-` or `-%}` strips.
    lexed = "".join(value for _, value in tokens)
    places = passage.inner(aligned(lexed, passage.text, 0, len(passage.text))).places
    inside: list[tuple[_Block, int]] = []
    position, previous = 0, ""
    for kind, value in tokens:
        statement = value if previous == "block_begin" and kind == "name" else ""
        if kind == "data":
            yield _Piece(value, places[position : position + len(value)], tuple(inside))
        elif kind == "variable_begin" or statement in _GIVES_TEXT:
            yield _Piece(UNKNOWN, [places[position]], tuple(inside))
        elif statement in ("if", "for"):
            inside.append((_Block(), 0))
        elif inside and statement in ("elif", "else"):
            block, _ = inside.pop()
            block.last_branch += 1
            inside.append((block, block.last_branch))
        elif inside and statement in ("endif", "endfor"):
            inside.pop()
        position += len(value)
        previous = previous if kind == "whitespace" else kind
