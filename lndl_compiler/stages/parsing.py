"""`Lexer` and `Parser`: views of the Lark parser, for text that is already normalized."""

import warnings
from collections.abc import Iterator
from enum import Enum, auto

from attrs import define

from ..diagnostics import LENIENT_CODES, Code, Report, Severity
from ..errors import ParseError, error_from
from ..reply.layout import Block
from ..syntax.nodes import Program
from ..syntax.reader import read_blocks
from ..syntax.tokens import readable_tokens

_warned_aliases: set[str] = set()


class TokenType(Enum):
    """The terminals that a program is made of, named as in the grammar, and the end of the text."""

    LVAR = auto()
    LACT = auto()
    PROSE = auto()
    OUT_OPEN = auto()
    KEY = auto()
    WORD = auto()
    NAMES = auto()
    ROWS = auto()
    STRING = auto()
    NUMBER = auto()
    MISTAKE = auto()
    SEPARATOR = auto()
    BRACKET_OPEN = auto()
    BRACKET_CLOSE = auto()
    BRACE_OPEN = auto()
    BRACE_CLOSE = auto()
    EOF = auto()


@define
class Token:
    type: TokenType
    value: str
    line: int
    column: int


class Lexer:
    def __init__(self, text: str) -> None:
        self.text = text

    def tokenize(self) -> list[Token]:
        """Every token, then EOF. From where the text can't be read, it is one MISTAKE."""
        tokens = []
        line = column = 1
        for kind, value in self._pieces():
            tokens.append(Token(kind, value, line, column))
            line += value.count("\n")
            column = len(value) - value.rindex("\n") if "\n" in value else column + len(value)
        return tokens

    def _pieces(self) -> Iterator[tuple[TokenType, str]]:
        read = 0
        for terminal, value in readable_tokens(self.text):
            read += len(value)
            yield TokenType[terminal], value
        if read < len(self.text):
            yield TokenType.MISTAKE, self.text[read:]
        yield TokenType.EOF, ""


class Parser:
    """Parses `source_text`. Lark's lexer depends on the parser's state, so it lexes again."""

    def __init__(self, tokens: list[Token], source_text: str | None = None) -> None:
        self.tokens = tokens
        self.source_text = source_text

    def parse(self, read_past_out: bool = False) -> Program:
        """The program up to its first `OUT`, or all of it. Raises `ParseError`."""
        text = self.source_text
        if text is None:
            raise ParseError("Parser needs source_text", self.tokens[0] if self.tokens else None)
        report = Report(LENIENT_CODES)
        program = read_blocks(text, [Block(0, len(text))], report, repair=False).program
        if program.out_block and not read_past_out and program.out_block.end < len(text):
            report = Report(LENIENT_CODES)
            program = read_blocks(
                text, [Block(0, program.out_block.end)], report, repair=False
            ).program
        diagnostics = report.diagnostics(text)
        if errors := [found for found in diagnostics if found.severity is Severity.ERROR]:
            first = errors[0]
            token = Token(TokenType.MISTAKE, text[slice(*first.span)], first.line, first.column)
            raise ParseError(str(error_from(diagnostics)), token, diagnostics)
        for found in diagnostics:
            if found.code is Code.RESERVED_ALIAS and found.message not in _warned_aliases:
                _warned_aliases.add(found.message)
                warnings.warn(found.message, stacklevel=2)
        return program
