"""Cuts an `OUT` that is still being written into the grammar's words, and counts its brackets.

It checks nothing and reports nothing: at the first thing that is no word, it stops. Lark reads
the `OUT` once it has ended.
"""

from functools import cache
from re import Pattern

from ..syntax.grammar import MAX_DEPTH, pattern

_BETWEEN = "(?:[\\s,]++|$FULL_WIDTH_COMMA|$COMMENT(?=[\\r\\n]))*+"
_BRACKET = "(?P<open>[\\[{])|(?P<close>[\\]}])"
# `12` may become `125` or `12 kg`, so something has to follow it.
_BARE = "(?P<bare>$NUMBER|$WORD)(?=[^\\S\\n]*+[\\S\\n])"
_COLON = "\\s*+(?::|$EQUALS|$FULL_WIDTH_COLON)"
_HEADER = "(?P<header>$COLUMNS_OPEN(?:$QUOTED|[^\"':=\\[\\]{}])*+)"
_QUOTE = "(?P<quote>[rR]?+(?:\"{3}|'{3}|\"(?=\"?[^\"])|'(?='?[^'])))"
_AT_KEY = f"{_BETWEEN}(?:{_BRACKET}|(?:(?P<key>$KEY_TEXT)|{_HEADER}){_COLON}|{_BARE})"
_AT_VALUE = f"{_BETWEEN}(?:{_BRACKET}|{_QUOTE}|{_BARE})"
_MAY_END = frozenset("{}<`~")
_LONGEST_WORD = 4000


@cache
def _inside(quote: str) -> Pattern[str]:
    """Matches as much of a string as can be decoded by itself, then its closing quote if any."""
    mark = quote[0]
    lone_mark = f"|{mark}(?={mark}?[^{mark}])" if len(quote) == 3 else ""
    escape = "(?!$UNFINISHED_ESCAPE)\\\\[\\s\\S]"
    return pattern(f"((?:[^{mark}\\\\\\r]++|{escape}|\\r(?!\\Z){lone_mark})*+)({quote})?")


class OpenOut:
    def __init__(self) -> None:
        #: Each word's kind and text. A string is a `quote`, any `piece`s and an `unquote`.
        self.words: list[tuple[str, str]] = []
        self._brackets = ["{"]
        self._held = ""
        self._quote = ""
        self._is_at_key = True
        self._is_lost = False

    def feed(self, chunk: str) -> bool:
        """Returns whether the `OUT` may have ended."""
        if self._is_lost:
            return "}" in chunk or "`" in chunk or "~" in chunk or ">" in chunk
        text, position, words, brackets = self._held + chunk, 0, self.words, self._brackets
        while position < len(text) and 0 < len(brackets) <= MAX_DEPTH:
            if self._quote:
                found = _inside(self._quote).match(text, position)
                assert found
                position = found.end()
                if found[1]:
                    words.append(("piece", found[1]))
                if not found[2]:
                    break
                kind, self._quote = "unquote", ""
                words.append((kind, ""))
            else:
                found = pattern(_AT_KEY if self._is_at_key else _AT_VALUE).match(text, position)
                if not (found and (kind := found.lastgroup or "")):
                    break
                position, word = found.end(), found[kind]
                words.append((kind, word))
                if kind == "open":
                    brackets.append(word)
                elif kind == "close":
                    brackets.pop()
                elif kind == "quote":
                    self._quote = word.lstrip("rR")
            self._is_at_key = kind not in ("key", "header") and brackets[-1:] == ["{"]
        held = self._held = text[position:]
        self._is_lost = len(held) > _LONGEST_WORD or not 0 < len(brackets) <= MAX_DEPTH
        return self._is_lost or not _MAY_END.isdisjoint(held)
