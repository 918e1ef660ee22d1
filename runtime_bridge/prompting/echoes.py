"""Tells a reply that only copies the guidance, as small models do."""

import re

# A tool is shown with no tag around it.
_WRAPPING = re.compile(r"(?:`{3,}|~{3,})(?:lndl)?|[\s`]|<lact [\w-]+>|</lact>")
# What only the guidance has reason to write: a type where a value goes, or a rule's example.
_UNFILLED = re.compile(
    r'[:=\[,>]"?(?:\.\.\.|YYYY-MM-DD|hh:mm)|[:=\[,>](?:integer|number|boolean|any)[,|)\]}<]'
    r'|"\|"|^tool\(name|^-|^Reply'
)


def is_echo(reply: str, guidance: str) -> bool:
    """Whether the reply has nothing of its own, and leaves something to fill in.

    `OUT{answer:"..."}` is an echo. `<lact r1>count()</lact>` is none, though the guidance shows it.
    """
    if len(reply) > 2 * len(guidance):
        return False
    written = _squeezed(reply)
    if not _UNFILLED.search(written):
        return False
    shown = _squeezed(guidance)
    lines = set(map(_squeezed, guidance.splitlines()))
    return written in shown or all(_squeezed(line) in lines for line in reply.splitlines())


def _squeezed(text: str) -> str:
    return _WRAPPING.sub("", text)
