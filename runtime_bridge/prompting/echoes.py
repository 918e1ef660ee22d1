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
    """Whether the reply is only a piece of the guidance, or leaves its OUT or a tag unfilled.

    `OUT{answer:"..."}` is an echo. `<lact r1>count()</lact>` is none, though the guidance has it.
    """
    written = _WRAPPING.sub("", reply)
    if not (is_unfilled(written) or written.startswith(_RULE_OR_ITS_EXAMPLE)):
        return False
    if _squeezed(reply) in _squeezed(guidance):
        return True
    # Only what counts as the reply: a model may quote the schema while it thinks.
    block = "\n".join(extract_lndl_blocks(reply)) or reply.rpartition("</think>")[2]
    tags = {_squeezed(line) for line in block.splitlines() if line.lstrip().startswith("<l")}
    last_out = _squeezed("".join(block.rpartition("OUT{")[1:]))
    shown = [_squeezed(line) for line in guidance.splitlines() if is_unfilled(line)]
    return any(line in tags or (line[:4] == "OUT{" and last_out.startswith(line)) for line in shown)


def _squeezed(text: str) -> str:
    """`{"answer": "..."}` and `{answer:"..."}` are the same."""
    return _WRAPPING.sub("", text).replace('"', "")
