"""Builds the nodes for the tokens of fast.lark, but for DATA_OUT, which is literal_data's."""

from ..reply.blocks import unindent
from .calls import RESERVED_ARGUMENTS, parse_call
from .declarations import declaration, read_tag_header
from .grammar import pattern
from .literals import KEYWORDS
from .nodes import (
    Argument,
    Call,
    Declaration,
    Entry,
    Group,
    Lact,
    Literal,
    Lvar,
    Reference,
    RLvar,
    Value,
)
from .source import Source
from .values import ValueBuilder

_USUAL_OR_ANY_LVAR = (
    "<lvar (?:($FLAT_NAME)\\.($FLAT_NAME) )?($FLAT_NAME)>($PLAIN_TEXT)</lvar>|$LVAR"
)
# The token has vouched for the text, so these only take it apart.
_FLAT_LACT = "<lact(?: ($FLAT_NAME)>|($HEADER))((?:[^<\"']++|$PLAIN_STRING)++)$LACT_CLOSE"
_FLAT_ARGUMENT = "([^=]++)=(?:($PLAIN_STRING)|($FLAT_NUMBER)|($FLAT_NAME))([\\s,)]++)"
_KEYED_NAMES = "($FLAT_NAME):\\s*+(?:($NAMES)|($ROWS))"


def lvars(source: Source, start: int, end: int) -> list[Declaration]:
    """The tags in one LVARS token."""
    nodes: list[Declaration] = []
    offset = source.offset
    for found in pattern(_USUAL_OR_ANY_LVAR).finditer(source.text, start, end):
        model, field, alias, body = found.groups()
        first, last = found.span()
        if not alias or "\n" in body:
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
    for found in pattern(_FLAT_LACT).finditer(source.text, start, end):
        (first, last), (alias, header, call) = found.span(), found.groups()
        model = field = hint = None
        if header:
            model, field, alias, hint = read_tag_header(source, header, first)
        parsed = _flat_call(call, offset + found.start(3))
        call = unindent(call, source.indent) if "\n" in call else call
        nodes.append(Lact(model, field, alias, call, hint, offset + first, offset + last, parsed))
    return nodes


def _flat_call(text: str, offset: int) -> Call:
    opening = text.index("(")
    arguments: dict[str, Argument] = {}
    start = offset + opening + 1
    for name, string, number, word, comma in pattern(_FLAT_ARGUMENT).findall(text, opening + 1):
        if name in arguments or name in RESERVED_ARGUMENTS:
            return parse_call(text, offset)
        after_name = start + len(name) + 1
        end = after_name + len(string or number or word)
        node: Value
        if string:
            node = Literal(string[1:-1], None, after_name, end)
        elif number:
            node = Literal(float(number) if "." in number else int(number), number, after_name, end)
        elif (folded := word.lower()) in KEYWORDS:
            node = Literal(KEYWORDS[folded], word, after_name, end)
        else:
            node = Reference(word, after_name, end)
        arguments[name] = Argument(name, node, start, end)
        start = end + len(comma)
    return Call(text[:opening], [*arguments.values()], [], offset, offset + len(text))


def keyed_names(builder: ValueBuilder, start: int, end: int) -> list[Entry] | None:
    """The entries in one NAMES_OUT token; None if a key comes twice."""
    pairs = list(pattern(_KEYED_NAMES).finditer(builder.text, start + len("OUT{"), end))
    if len(pairs) > 1 and len({found[1] for found in pairs}) < len(pairs):
        return None
    entries = []
    for found in pairs:
        if found.lastindex == 2:
            value = name_list(builder, *found.span(2))
        else:
            value = name_rows(builder, *found.span(3))
        entries.append(Entry((found[1],), value, builder.offset + found.start(), value.end))
    return entries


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
