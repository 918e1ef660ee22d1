"""Tells a reply that copies the guidance, as small models do."""

import re

from lndl_compiler import Program

# What an outline has where a value goes: `a:"..."`, `a:integer`, `a:"x"|"y"`.
_PLACEHOLDER = re.compile(
    r'[:=(\[,>]"?(?:\.\.\.|YYYY-MM-DD|hh:mm)|[:=\[,>](?:integer|number|boolean|any)[,|)\]}<]|"\|"'
)


def is_unfilled(text: str) -> bool:
    """Whether a type stands where a value goes."""
    return bool(_PLACEHOLDER.search("".join(text.split())))


def is_echo(reply: str, program: Program, guidance: str) -> bool:
    """Whether the reply, its OUT, a value or a call is a piece of the guidance, left unfilled.

    `OUT{answer:"..."}` is an echo. `<lact r1>count()</lact>` is none, though the guidance has it.
    """
    nodes = [node for node in (program.out_block, *program.lvars) if node]
    pieces = [reply, *(reply[n.start : n.end] for n in nodes), *(n.call for n in program.lacts)]
    unfilled = set(map(_squeezed, filter(is_unfilled, pieces)))
    shown = _squeezed(guidance) if unfilled else ""
    return any(piece in shown for piece in unfilled)


def _squeezed(text: str) -> str:
    """`{"answer": "..."}` and `{answer:"..."}` are the same."""
    return "".join(text.split()).replace('"', "")
