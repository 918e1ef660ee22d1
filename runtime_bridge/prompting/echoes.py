"""Tells a reply that copies the guidance, as small models do."""

import re

from lndl_compiler import extract_lndl_blocks

# A tool is listed with no tag around it.
_WRAPPING = re.compile(r"(?:`{3,}|~{3,})(?:lndl)?|[\s`]|<lact [\w-]+>|</lact>")
_PLACEHOLDER = re.compile(
    r'[:=(\[,>]"?(?:\.\.\.|YYYY-MM-DD|hh:mm)|[:=\[,>](?:integer|number|boolean|any)[,|)\]}<]|"\|"'
)
_RULE_OR_ITS_EXAMPLE = ("-", "Reply", "tool(name=")


def is_unfilled(text: str) -> bool:
    """Whether a type stands where a value goes."""
    return bool(_PLACEHOLDER.search(text))


def is_echo(reply: str, guidance: str) -> bool:
    """Whether the reply is only a piece of the guidance, or gives its OUT or a call unfilled.

    `OUT{answer:"..."}` is an echo. `<lact r1>count()</lact>` is none, though the guidance has it.
    """
    written = _squeezed(reply)
    if not (is_unfilled(written) or written.startswith(_RULE_OR_ITS_EXAMPLE)):
        return False
    if written in _squeezed(guidance):
        return True
    shown = set(filter(is_unfilled, map(_squeezed, guidance.splitlines())))
    lines = (line.strip() for block in extract_lndl_blocks(reply) for line in block.splitlines())
    return any(line.startswith(("OUT{", "<lact")) and _squeezed(line) in shown for line in lines)


def _squeezed(text: str) -> str:
    return _WRAPPING.sub("", text)
