"""Parses the body of a `<lact>`."""

from functools import partial
from typing import Any

from lark import Token, Tree, UnexpectedInput

from ..diagnostics import Code, has_errors
from . import messages
from .grammar import TooDeepError, parse_tree, pattern
from .literals import KEYWORDS, LiteralError, has_leading_zero, is_name
from .node_builder import Key, ValueBuilder
from .nodes import Call, Entry, Expression, Literal, Object, Reference, Run, walk
from .runs import decode_arguments
from .source import expected_terminals, failure_position, span_of

#: Argument names that gain a trailing underscore, so that Python functions can take them.
RESERVED_ARGUMENTS = frozenset(
    {"from", "import", "class", "def", "return", "yield", "async", "await"}
)
POSITIONAL = "_pos_"


def parse_call(text: str, offset: int = 0, indent: int = 0) -> Call:
    """Parses the call `text`, found at `offset` in the reply. Errors go in `Call.problems`."""
    data = decode_arguments(text) if pattern("$LITERAL_CALL").fullmatch(text) else None
    if data is None or not RESERVED_ARGUMENTS.isdisjoint(data):
        return _by_the_rules(text, offset, indent)
    span = offset, offset + len(text)
    run = Run(data, text, partial(_open_arguments, text, offset), *span)
    return Call(text[: text.index("(")], run, [], *span)


def _open_arguments(text: str, offset: int) -> Object:
    arguments = _by_the_rules(text, offset, 0).arguments
    assert type(arguments) is Object
    return arguments


def _by_the_rules(text: str, offset: int, indent: int) -> Call:
    builder, span = _CallBuilder(text, offset, indent), (offset, offset + len(text))
    call = Call("", Object([], *span), builder.problems, *span)
    try:
        builder.fill(call, parse_tree(text, "call"))
    except UnexpectedInput as failure:
        position = failure_position(failure, text)
        message = messages.bad_call(text, position, expected_terminals(failure))
        builder.mistake(message, position, min(position + 1, len(text)))
    except TooDeepError as failure:
        builder.report(Code.TOO_DEEP, messages.TOO_DEEP, failure.position, failure.position + 1)
    return call


def parse_literal(text: str) -> Expression:
    """Parses one literal written as in a call. Raises `LiteralError` for a name or bad syntax."""
    builder = _CallBuilder(text)
    try:
        entry = Entry((), builder.value(parse_tree(text, "operand")))
    except (UnexpectedInput, TooDeepError):
        raise LiteralError(messages.NOT_A_LITERAL) from None
    builder.refuse_two_readings([entry], 0, len(text))
    if has_errors(builder.problems) or any(type(node) is Reference for node in walk(entry)):
        raise LiteralError(messages.NOT_A_LITERAL)
    return entry.value


class _CallBuilder(ValueBuilder):
    mistake_code = duplicate_code = Code.INVALID_CALL

    def fill(self, call: Call, tree: Tree[Token]) -> None:
        call.function = pattern("$GAP($TOOL_NAME)").findall(str(tree.children[0]))[0]
        if not is_name(call.function, digit_first=True):
            self.mistake(messages.not_a_call(call.function), 0, len(self.text))
        trees = [child for child in tree.children if isinstance(child, Tree)]
        entries = [self._argument(tree) for tree in trees]
        if self.split_number_in(entries):
            return
        self.refuse_two_readings(entries, 0, len(self.text))
        self._refuse_leading_zeros(entries)
        call.arguments = Object(self._named(entries), *call.span)

    def bare_key(self, kind: str, written: str, start: int) -> Key:
        """Reads an unquoted key. As in Python, the keys of `{1: a}` and `{True: a}` aren't text."""
        if kind == "WORD" and written.lower() not in KEYWORDS:
            return (written,)
        key = self.scalar(kind, written, start)
        self._refuse_leading_zeros([Entry((), key)])
        return (key.value,) if isinstance(key, Literal) else ()

    def _argument(self, tree: Any) -> Entry:
        """Builds an argument's `Entry`. Its key is the name, or empty for a positional one."""
        if tree.data == "table":
            return self.keyed_entry(tree)
        start, end = span_of(tree)
        key = self._name(tree.children[0]) if len(tree.children) > 1 else ()
        return Entry(key, self.value(tree.children[-1]), self.offset + start, self.offset + end)

    def _name(self, token: Any) -> Key:
        written, start = token[: token.rindex("=")].rstrip(), token.start_pos
        if written[-1] in "\"'":
            string = self.scalar("STRING", written, start)
            return (string.value if isinstance(string, Literal) else written,)
        if not all(
            is_name(part, digit_first=True) for part in pattern("$SEGMENT").findall(written)
        ):
            self.mistake(messages.bad_argument_name(written), start, start + len(written))
        return (written,)

    def _named(self, entries: list[Entry]) -> list[Entry]:
        arguments: list[Entry] = []
        names, after_name = set(), False
        for index, entry in enumerate(entries):
            start, end = entry.start - self.offset, entry.end - self.offset
            name = written = str(entry.key[0]) if entry.key else f"{POSITIONAL}{index}"
            if after_name and not entry.key:
                self.mistake(messages.positional_after_keyword(self.text[start:end]), start, end)
            after_name |= bool(entry.key)
            # A name in quotes is exact: "from"=1 gives `from`, and from=1 gives `from_`.
            if name in RESERVED_ARGUMENTS and self.text.startswith(name, start):
                name += "_"
            if name in names:
                self.mistake(messages.duplicate_argument(written), start, end)
            names.add(name)
            arguments.append(Entry((name,), entry.value, entry.start, entry.end))
        return arguments

    def _refuse_leading_zeros(self, entries: list[Entry]) -> None:
        for entry in entries:
            for node in walk(entry):
                if type(node) is Literal and node.text and has_leading_zero(node.text):
                    self.report_at(Code.INVALID_CALL, messages.leading_zero(node.text), node)
