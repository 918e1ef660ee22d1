"""Builds the nodes for the tokens of fast.lark, but for DATA_OUT, which is literal_data's."""

from .calls import RESERVED_ARGUMENTS, parse_call
from .declarations import declaration, read_tag_header
from .fences import unindent
from .grammar import pattern
from .literals import KEYWORDS
from .nodes import Argument, Call, Declaration, Group, Lact, Literal, Lvar, Reference, RLvar, Value
from .source import Source
from .values import ValueBuilder

_USUAL_OR_ANY_LVAR = "<lvar (?:($NAME)\\.($SEGMENT) )?($NAME)>([^<\\n]*+)$LVAR_CLOSE|$LVAR"
_FLAT_ARGUMENT = "($SEGMENT)=(?:($PLAIN_STRING)|($FLAT_NUMBER)|($FLAT_NAME))"


def lvars(source: Source, start: int, end: int) -> list[Declaration]:
    """The tags in one LVARS token."""
    nodes: list[Declaration] = []
    offset, text = source.offset, source.text
    for found in pattern(_USUAL_OR_ANY_LVAR).finditer(text, start, end):
        model, field, alias, body = found.groups("")
        first, last = found.span()
        if not alias or not (text.isascii() or (model + field + alias).isascii()):
            nodes.append(declaration(source, first, last))
        elif model:
            nodes.append(
                Lvar(model, field, alias, body.strip(), offset + first, offset + last, body)
            )
        else:
            nodes.append(RLvar(alias, body.strip(), None, offset + first, offset + last, body))
    return nodes


def flat_lacts(source: Source, start: int, end: int) -> list[Declaration]:
    """The tags in one FLAT_LACTS token."""
    nodes: list[Declaration] = []
    offset = source.offset
    for found in pattern("<lact($HEADER)($FLAT_CALL)$LACT_CLOSE").finditer(source.text, start, end):
        (first, last), (header, call) = found.span(), found.groups()
        model, field, alias, hint = read_tag_header(source, header, first)
        parsed = _flat_call(call, offset + found.start(2))
        call = unindent(call, source.indent) if "\n" in call else call
        nodes.append(Lact(model, field, alias, call, hint, offset + first, offset + last, parsed))
    return nodes


def _flat_call(text: str, offset: int) -> Call:
    function = text[: text.index("(")]
    arguments, names = [], set()
    for found in pattern(_FLAT_ARGUMENT).finditer(text, len(function)):
        (name, string, number, word), (start, end) = found.groups(), found.span()
        start, end = offset + start, offset + end
        after_name = start + len(name) + 1
        node: Value
        if string:
            node = Literal(string[1:-1], None, after_name, end)
        elif number:
            node = Literal(float(number) if "." in number else int(number), number, after_name, end)
        elif word.lower() in KEYWORDS:
            node = Literal(KEYWORDS[word.lower()], word, after_name, end)
        else:
            node = Reference(word, after_name, end)
        arguments.append(Argument(name, node, start, end))
        names.add(name)
    usual_names = len(names) == len(arguments) and RESERVED_ARGUMENTS.isdisjoint(names)
    if usual_names and (text.isascii() or (function + "".join(names)).isascii()):
        return Call(function, arguments, [], offset, offset + len(text))
    return parse_call(text, offset)


def name_list(builder: ValueBuilder, start: int, end: int) -> Group:
    """One NAMES token."""
    offset, items = builder.offset, []
    for found in pattern("$NAME").finditer(builder.text, start, end):
        word, (first, last) = found[0], found.span()
        usual = word.isascii() and word.lower() not in KEYWORDS
        items.append(
            Reference(word, offset + first, offset + last)
            if usual
            else builder.scalar("WORD", word, first)
        )
    return Group(items, offset + start, offset + end)


def name_rows(builder: ValueBuilder, start: int, end: int) -> Group:
    """One ROWS token."""
    rows = pattern("$NAMES").finditer(builder.text, start + 1, end)
    items: list[Value] = [name_list(builder, *row.span()) for row in rows]
    return Group(items, builder.offset + start, builder.offset + end)
