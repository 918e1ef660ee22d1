"""The Pygments lexer for `lndl` fences. pyproject.toml registers it."""

from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, String, Text

from .words import words

_TOKENS = {
    "macro": Name.Tag,
    "type": Name.Class,
    "variable": Name.Variable,
    "function": Name.Function,
    "parameter": Name.Attribute,
    "property": Name.Attribute,
    "keyword": Keyword,
    "string": String,
    "number": Number,
    "comment": Comment,
}


class LndlLexer(Lexer):
    name, aliases, filenames = "LNDL", ["lndl"], ["*.lndl"]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        done = 0
        for word in words(text):
            if word.end > word.start:
                yield from [(done, Text, text[done : word.start])] * (done < word.start)
                yield word.start, _TOKENS[word.kind], text[word.start : word.end]
                done = word.end
        yield from [(done, Text, text[done:])] * (done < len(text))
