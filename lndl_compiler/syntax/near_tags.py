"""Spots a tag that is spelled so that it is prose, for the advice about its undeclared alias."""

from ..diagnostics import Message, quote
from .grammar import pattern

_OPENER = (
    "(?P<tag>$ALMOST_TAG)(?P<header>[^<>\\]\\n]{0,200}?)(?:>|&gt;|\\]|＞)|<(?P<element>$NAME)>"
    "|(?<![^\\n])(?:(?:let|const|var|lvar) )?(?P<assigned>$NAME) ?=(?!=)"
)


def near_tag(reply: str, alias: str) -> Message | None:
    """What to say of `alias`, if the reply seems to have tried to declare it.

    >>> near_tag("<var c>Lyon</var> OUT{city: c}", "c").cause
    '`c` is not declared, since `<var c>` is not a tag.'
    """
    closed_as_element = f"</{alias}>" in reply
    for found in pattern(_OPENER).finditer(reply):
        if found["element"]:
            declares = closed_as_element and found["element"] == alias
        elif found["assigned"]:
            declares = found["assigned"] == alias
        else:
            well_spelled = pattern("$TAG_START").match(found[0])
            declares = not well_spelled and alias in pattern("$SEGMENT").findall(found["header"])
        if declares:
            kind = "lact" if "act" in (found["tag"] or "").lower() else "lvar"
            tag = quote(f"<{kind} {alias}>…</{kind}>")
            return Message(
                f"{quote(alias)} is not declared, since {quote(found[0])} is not a tag.",
                f"Write {tag}, spelled just so, with plain angle brackets.",
            )
    return None
