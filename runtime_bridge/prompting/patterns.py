"""Makes up text that a regular expression is likely to match."""

import re
import string
from re import _parser
from typing import Any

_CHARACTERS = "a1A" + string.ascii_letters + string.digits + string.punctuation + " "
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_LONGEST = 1000


def matching(pattern: str, least: int) -> str:
    """Repeats grow until the text has `least` characters, if they can."""
    parsed = _parser.parse(pattern)
    text = _write(parsed, 0)
    for repeats in range(1, least + 2):
        if len(text) >= max(least, 1):
            break
        text = _write(parsed, repeats)
    return text


def _write(parsed: Any, repeats: int) -> str:
    text = ""
    for operation, argument in parsed:
        name = str(operation)
        if name == "LITERAL":
            text += chr(argument)
        elif name in ("ANY", "NOT_LITERAL"):
            text += "b" if argument == ord("a") else "a"
        elif name == "IN":
            text += _member(argument)
        elif name == "BRANCH":
            text += _write(argument[1][0], repeats)
        elif name == "SUBPATTERN":
            text += _write(argument[-1], repeats)
        elif name.endswith("_REPEAT"):
            low, high, repeated = argument
            text += _write(repeated, repeats) * min(max(low, repeats), high, _LONGEST)
    return text[:_LONGEST]


def _member(parts: list[tuple[Any, Any]]) -> str:
    negated = str(parts[0][0]) == "NEGATE"
    firsts = [chr(part[0]) for operation, part in parts if str(operation) == "RANGE"]
    firsts += [chr(part) for operation, part in parts if str(operation) == "LITERAL"]
    for character in (*_CHARACTERS, *firsts):
        if any(_holds(str(operation), part, character) for operation, part in parts) != negated:
            return character
    return ""


def _holds(name: str, part: Any, character: str) -> bool:
    if name == "RANGE":
        return bool(part[0] <= ord(character) <= part[1])
    if name == "CATEGORY":
        found = re.match(_CATEGORIES[str(part).rpartition("_")[2]], character)
        return bool(found) != ("_NOT_" in str(part))
    return name == "LITERAL" and part == ord(character)
