"""Labels each word of a reply, for colours and for an editor's help, even in unfinished text.

It builds and checks nothing. The scanner finds the tags and OUTs, and the grammar's terminals find
the words inside them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .grammar import MAX_DEPTH, pattern
from .scanner import Out, Scanner, Tag

_IN_DATA = (
    "(?P<comment>$COMMENT)|(?P<open>[\\[{(])|(?P<close>[\\]})])"
    "|(?P<key>(?:$KEY_TEXT|$ARGUMENT_WORD)(?=[^\\S\\n]*+[:=(]))"
    "|(?P<string>[rR]?+$QUOTED|[\"'][^\\n]*+)|(?P<number>$NUMERAL)"
    "|(?P<keyword>$KEYWORD(?!$SEGMENT))|(?P<variable>$NAME$STEP*+)"
)
#: The kinds of word, named after the Language Server Protocol's token types. `<lvar`, `>` and
#: `</lvar>` are "macro", a tag's path such as `Line.qty` is "type", and an alias is "variable".
KINDS = (
    *("macro", "type", "variable", "function", "parameter", "property"),
    *("keyword", "string", "number", "comment"),
)


class Word(NamedTuple):
    kind: str
    start: int
    end: int
    #: The keys of the objects and tables around it.
    path: tuple[str, ...] = ()
    #: The tool's name, if the word is inside a call.
    tool: str | None = None
    #: Whether the word is in a position for a key, a column name or a parameter name.
    is_at_key: bool = False
    is_in_header: bool = False


def words(text: str) -> Iterator[Word]:
    """Yields a `Word` for each LNDL token in order, skipping prose and punctuation."""
    for construct in Scanner(text).constructs():
        if isinstance(construct, Out):
            brace = text.find("{", construct.start, construct.body_start)
            brace = construct.body_start if brace < 0 else brace
            yield Word("keyword", construct.start, brace)
            yield from _in_data(text, brace, construct.end, None)
        elif isinstance(construct, Tag):
            yield from _in_tag(text, construct)


def steps_of(key: str) -> tuple[str, ...]:
    """The field names in a key as it is written: `lines[2].qty` gives `lines` and `qty`."""
    steps = pattern("$QUOTED|$SLICE|\\[$INDEX\\]|$SEGMENT").findall(key)
    return tuple(step.strip("\"'") for step in steps if step[0] != "[")


def _in_tag(text: str, tag: Tag) -> Iterator[Word]:
    yield Word("macro", tag.start, tag.name_end)
    names = list(pattern("$PATH").finditer(text, tag.name_end, tag.body_start))
    for name in names:
        kind = "variable" if name is names[-1] and "." not in name[0] else "type"
        yield Word(kind, *name.span(), is_in_header=True)
    if tag.body_start > tag.name_end and text[tag.body_start - 1] == ">":
        yield Word("macro", tag.body_start - 1, tag.body_start)
    if tag.kind == "lvar":
        yield Word("string", tag.body_start, tag.body_end)
    elif call := pattern("$GAP($TOOL_NAME)").match(text, tag.body_start, tag.body_end):
        yield Word("function", *call.span(1))
        yield from _in_data(text, call.end(), tag.body_end, call[1])
    yield Word("macro", tag.body_end, tag.end)


def _in_data(text: str, start: int, end: int, tool: str | None) -> Iterator[Word]:
    # `opened` holds each open bracket and its path. `key` is the key whose value comes next.
    opened: list[tuple[str, tuple[str, ...]]] = []
    key: tuple[str, ...] = ()
    for found in pattern(_IN_DATA).finditer(text, start, end):
        kind, (bracket, path) = found.lastgroup or "", opened[-1] if opened else ("", ())
        if kind == "open":
            # Past the parser's limit the path stops growing, which keeps this linear.
            opened.append((found[0], (*path, *key)[:MAX_DEPTH]))
            key = ()
        elif kind == "close":
            del opened[-1:]
            # In `lines(a,b):[…]`, restore the key `lines` after `)`, since the rows belong to it.
            key = path[len(opened[-1][1]) :] if bracket == "(" and opened else ()
        else:
            is_column = bracket == "(" and bool(path) and not key and kind == "variable"
            label = kind
            if kind == "key" or is_column:
                label = "parameter" if tool and len(opened) == 1 else "property"
            yield Word(label, *found.span(), (*path, *key), tool, bracket in "{(" and not key)
            key = steps_of(found[0]) if kind == "key" else key if kind == "comment" else ()
