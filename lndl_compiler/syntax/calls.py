"""Parses the body of a `<lact>`."""

from collections.abc import Callable
from typing import Any

from lark import Token, Tree, UnexpectedInput

from ..diagnostics import Code, Problem, Severity, quote
from . import messages
from .fences import unindent
from .grammar import TooDeepError, lark_parser, pattern
from .literals import (
    KEYWORDS,
    LiteralError,
    has_leading_zero,
    is_name,
    read_number,
    read_string,
    split_number,
)
from .nodes import Argument, Call
from .source import Source
from .trees import failure_position, span_of

#: Argument names that gain a trailing underscore, so that Python functions can take them.
RESERVED_ARGUMENTS = frozenset(
    {"from", "import", "class", "def", "return", "yield", "async", "await"}
)
POSITIONAL = "_pos_"
_FLAT_ARGUMENT = "($SEGMENT)=(?:($FLAT_STRING)|($FLAT_NUMBER)|($KEYWORD))"


def parse_call(text: str, offset: int = 0, indent: int = 0) -> Call:
    """Parse `text`, which starts at `offset` in the reply. What is wrong is in `problems`."""
    reader = _Reader(text, offset, indent)
    call = Call("", [], reader.problems, offset, offset + len(text))
    try:
        reader.fill(call, lark_parser().parse(text, start="call"))
    except UnexpectedInput as failure:
        position = failure_position(failure, text)
        reader.refuse(messages.bad_call(text, position), position, min(position + 1, len(text)))
    except TooDeepError as failure:
        reader.report(Code.TOO_DEEP, messages.TOO_DEEP, failure.position, failure.position + 1)
    return call


def flat_call(text: str, offset: int) -> Call:
    """The node for a call that the parser has read as part of a FLAT_LACT."""
    function = text[: text.index("(")]
    arguments, names = [], set()
    for found in pattern(_FLAT_ARGUMENT).finditer(text, len(function)):
        (name, string, number, keyword), (start, end) = found.groups(), found.span()
        value: Any
        if number:
            value = float(number) if "." in number else int(number)
        else:
            value = string[1:-1] if string else KEYWORDS[keyword.lower()]
        arguments.append(Argument(name, value, offset + start, offset + end))
        names.add(name)
    call = Call(function, arguments, [], offset, offset + len(text))
    if len(names) < len(arguments) or names & RESERVED_ARGUMENTS or not text.isascii():
        _check_names(call)
    return call


def _check_names(call: Call) -> None:
    """Also gives each reserved name its underscore."""
    if not is_name(call.function, digit_first=True):
        message = messages.bad_call(call.function, 0)
        call.problems.append(Problem(Code.INVALID_CALL, message, call.start, call.end))
    seen = set()
    for argument in call.arguments:
        written = argument.name
        if written in RESERVED_ARGUMENTS:
            argument.name += "_"
        if argument.name in seen:
            message = f"The argument {quote(written)} is given twice. Give it once."
        elif written.isascii() or is_name(written, digit_first=True):
            seen.add(argument.name)
            continue
        else:
            message = f"{quote(written)} can't name an argument. Write a plain word."
        call.problems.append(Problem(Code.INVALID_CALL, message, argument.start, argument.end))


def parse_literal(text: str, number: Callable[[str], Any]) -> Any:
    """The value of one literal in a call's syntax, with `number` reading the numbers in it."""
    reader = _Reader(text, 0, 0, number)
    try:
        value = reader.value(lark_parser().parse(text, start="literal"))
    except (UnexpectedInput, TooDeepError):
        raise LiteralError("not a literal") from None
    if errors := [found for found in reader.problems if found.severity is Severity.ERROR]:
        raise LiteralError(errors[0].message)
    return value


def _argument_number(text: str) -> int | float:
    if has_leading_zero(text):
        raise LiteralError(messages.leading_zero(text))
    return read_number(text)


class _Reader(Source):
    __slots__ = ("number",)

    def __init__(
        self, text: str, offset: int, indent: int, number: Callable[[str], Any] = _argument_number
    ) -> None:
        super().__init__(text, offset, indent)
        self.number = number

    def refuse(self, message: str, start: int, end: int) -> None:
        self.report(Code.INVALID_CALL, message, start, end)

    def fill(self, call: Call, tree: Tree[Token]) -> None:
        head: Any = tree.children[0]
        call.function = pattern("$GAP($TOOL_NAME)").findall(head)[0]
        self._arguments(call, [child for child in tree.children if isinstance(child, Tree)])
        _check_names(call)

    def _arguments(self, call: Call, trees: list[Tree[Token]]) -> None:
        if self._holds_split_number(trees):
            return
        after_keyword = False
        for index, tree in enumerate(trees):
            *keyword, literal = tree.children
            start, end = span_of(tree)
            if after_keyword and not keyword:
                self.refuse(messages.positional_after_keyword(self.text[start:end]), start, end)
            after_keyword |= bool(keyword)
            name = str(keyword[0]).partition("=")[0].strip() if keyword else f"{POSITIONAL}{index}"
            call.arguments.append(
                Argument(name, self.value(literal), self.offset + start, self.offset + end)
            )

    def _holds_split_number(self, nodes: list[Any]) -> bool:
        span = split_number([span_of(node) for node in nodes], self.text)
        if span:
            self.refuse(messages.thousands(self.text[span[0] : span[1]]), *span)
        return span is not None

    def value(self, node: Any) -> Any:
        if isinstance(node, Token):
            return self._scalar(node.type, node.value, node.start_pos or 0)
        inner = node.children[1:-1]
        if node.data == "literal_object":
            return self._object(inner)
        items = [] if self._holds_split_number(inner) else [self.value(item) for item in inner]
        if node.data == "parenthesized":
            return items[0]
        return items if node.data == "literal_list" else tuple(items)

    def _object(self, children: list[Any]) -> dict[Any, Any]:
        members: dict[Any, Any] = {}
        for token, node in zip(children[::2], children[1::2], strict=True):
            found = pattern("(?P<STRING>$STRING)|(?P<WORD>$PATH)|(?P<NUMBER>$NUMERAL)").match(token)
            assert found and found.lastgroup
            key = found[0]
            if found.lastgroup != "WORD" or key.lower() in KEYWORDS or not is_name(key):
                key = self._scalar(found.lastgroup, key, token.start_pos)
            if key in members:
                span = token.start_pos, token.start_pos + found.end()
                self.refuse(messages.duplicate_key(found[0]), *span)
            members[key] = self.value(node)
        return members

    def _scalar(self, kind: str, text: str, start: int) -> Any:
        end = start + len(text)
        try:
            if kind == "NUMBER":
                return self.number(text)
            if kind == "STRING":
                value, warning = read_string(unindent(text, self.indent))
                if warning:
                    self.report(Code.SUSPICIOUS_ESCAPE, warning, start, end, Severity.WARNING)
                return value
            if text.lower() in KEYWORDS:
                return KEYWORDS[text.lower()]
            self.refuse(messages.name_as_argument(text), start, end)
        except LiteralError as failure:
            self.refuse(str(failure), start, end)
        return None
