"""The texts that a Jinja template may give, worked out from its tokens. Nothing in it is run."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from attrs import define
from jinja2 import Environment

from .passages import UNKNOWN, Passage, aligned

_MOST_RENDERINGS = 64
_GIVES_TEXT = ("include", "call")


@define
class _Block:
    """An `if` or a `for`. Each `elif` or `else` starts its next branch."""

    last_branch: int = 0


class _Piece(NamedTuple):
    text: str
    places: Sequence[int]
    #: The blocks that it is in, outermost first, and its branch of each.
    inside: tuple[tuple[_Block, int], ...]

    def is_shown(self, choice: tuple[int, ...]) -> bool:
        """`choice` gives a branch for each depth. A block with fewer takes its last."""
        chosen = zip(self.inside, chain(choice, repeat(0)), strict=False)
        return all(branch == min(wanted, block.last_branch) for (block, branch), wanted in chosen)


def renderings(passage: Passage) -> list[Passage]:
    """Enough of them that each branch is in one. A loop's body is there once."""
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
