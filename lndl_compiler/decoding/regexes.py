"""Turns a schema's `pattern` into an expression. It may match less than the pattern, never more."""

import re
from collections import deque
from collections.abc import Callable

from .expressions import Characters, Expression, Named, between, choice, one_of, repeat, sequence

_ASCII = between("\x00", "\x7f")
_DIGITS = between("0", "9")
_WORD = _DIGITS | between("a", "z") | between("A", "Z") | one_of("_")
_SPACES = one_of("\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff")
_SPACES |= between("\u2000", "\u200a")
# Maps `\d`, `\w` and `\s` to (the characters that all engines match, those that any may match).
_CATEGORIES = {
    "d": (_DIGITS, _DIGITS | ~_ASCII),
    "w": (_WORD, _WORD | ~_ASCII),
    "s": (one_of(" \t\n\r"), _SPACES),
}
_ANY = ~one_of("\n\r\u2028\u2029")

_CHARACTER = r"\\(?:x..|u.{4}|U.{8}|N\{.*?\}|[0-7]{1,3}|.)|."
_CLASS = r"\[\^?+\]?+(?:\\.|[^\\\]])*\]"
_CLASS_ITEM = re.compile(f"({_CHARACTER})(?:-({_CHARACTER}))?", re.DOTALL)
_GROUP = r"\((?:\?:|\?P<\w+>|\?#(?:\\.|[^\\)])*\)|\?)?"
_REPEAT = re.compile(r"([*+?]|\{[0-9]*,[0-9]*\}|\{[0-9]+\})[?+]?")
_TOKEN = re.compile("|".join([_CLASS, _GROUP, _REPEAT.pattern, _CHARACTER]), re.DOTALL)
# We can't convert flags, look-around, word boundaries, back-references or possessive repeats.
_UNSUPPORTED = re.compile(r"\(\?|\\[bBz]|\\[1-9][0-7]?|(?:[*+?]|\{.*\})\+")
# Nor syntax that only the validators' Rust regexes have: `[[:alpha:]]`, `[a&&b]`, `\<`, `a{1, 2}`.
_RUSTS_OWN = re.compile(r"\[(?:\\.|[^\\])*?(?:\[|&&|--|~~|\|\|)|\\[<>]|\{\Z", re.DOTALL)
_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}
_START, _END = Named("start", ""), Named("end", "")
_ANCHORS = {"^": _START, r"\A": _START, "$": _END, r"\Z": _END}


class UnsupportedError(Exception):
    pass


def from_regex(
    pattern: str, spell: Callable[[Characters], Expression] = choice, longest: int | None = None
) -> Expression:
    """Converts a regex to a grammar expression. `longest` limits repeats such as `*` and `+`.

    `spell` builds the expression for a set of characters, for example with string escapes.
    """
    tokens = deque(t[0] for t in _TOKEN.finditer(pattern) if not t[0].startswith("(?#"))
    if any(_UNSUPPORTED.fullmatch(each) or _RUSTS_OWN.match(each) for each in tokens):
        raise UnsupportedError
    try:
        re.compile(pattern)  # so that the parser below meets only valid patterns
    except (re.error, OverflowError):
        raise UnsupportedError from None

    def branches() -> list[list[Expression]]:
        """The parts of each alternative, up to the end of the group."""
        found: list[list[Expression]] = [[]]
        while tokens and (token := tokens.popleft()) != ")":
            if token == "|":
                found.append([])
                continue
            parts = parts_of(token)
            if tokens and (counts := _REPEAT.fullmatch(tokens[0])):
                tokens.popleft()
                parts = [repeat(_joined([parts]), *_counts(counts[1], longest))]
            found[-1] += parts
        return found

    def parts_of(token: str) -> list[Expression]:
        if token[0] != "(":
            return [_ANCHORS.get(token) or spell(_characters(token))]
        inner = branches()
        return inner[0] if len(inner) == 1 else [_joined(inner)]

    # A pattern may match anywhere in a string, so allow any text at an end with no `^` or `$`.
    anything = repeat(spell(_ANY), 0, longest)
    by_anchors: dict[tuple[bool, bool], list[list[Expression]]] = {}
    for parts in branches():
        starts, ends = parts[:1] == [_START], parts[-1:] == [_END]
        by_anchors.setdefault((starts, ends), []).append(parts[starts : len(parts) - ends])
    return choice(
        *(
            sequence("" if starts else anything, _joined(each), "" if ends else anything)
            for (starts, ends), each in by_anchors.items()
        )
    )


def _joined(branches: list[list[Expression]]) -> Expression:
    if any(_START in parts or _END in parts for parts in branches):
        raise UnsupportedError  # an anchor that is not at an end of the pattern
    return choice(*(sequence(*parts) for parts in branches))


def _counts(token: str, longest: int | None) -> tuple[int, int | None]:
    low, comma, high = _COUNTS.get(token, token.strip("{}")).partition(",")
    least = int(low or 0)
    return least, int(high or low) if high or not comma else longest and max(longest, least)


def _characters(token: str) -> Characters:
    if token == ".":
        return _ANY
    negated = token.startswith("[^")
    items = _CLASS_ITEM.findall(token[1 + negated : -1]) if token[0] == "[" else [(token, "")]
    found = Characters(())
    for first, last in items:
        if bounds := _CATEGORIES.get(first[1:].lower()):
            found |= ~bounds[not negated] if first.isupper() else bounds[negated]
        else:
            found |= between(_unescaped(first), _unescaped(last or first))
    return ~found if negated else found


def _unescaped(character: str) -> str:
    is_code = re.match(r"\\[a-zA-Z0-7]", character)
    return character.encode().decode("unicode_escape") if is_code else character[-1]
