"""Refuses a string that was probably meant as a name: `content="c"` would write the letter c."""

from collections.abc import Container, Mapping

from ..diagnostics import Code
from ..syntax.grammar import pattern
from ..syntax.messages import quoted_name
from ..syntax.nodes import NOTE, Lact, Literal, Reference, walk
from .arguments import Arguments
from .call_needs import named_by, split_name

#: `{c}`, `${c}` or `$c`, as a template would have it.
_PLACEHOLDER = "\\{\\s*+($NAME$STEP*+)\\s*+\\}|\\$$($NAME$STEP*+)"


def refuse_quoted_names(
    calls: list[Lact], arguments: Arguments, result_keys: Mapping[str, Container[str]]
) -> None:
    """Only a note or what nothing else uses counts, since any word may be text too."""
    reading = arguments.reading
    notes = {f"{NOTE}.{key}" for key in (*reading.notes, *arguments.notes)}
    note_aliases = {node.alias for node in reading.notes.values()}
    values = {
        node.alias
        for node in reading.program.lvars
        if node.alias not in arguments.used
        and node.alias not in note_aliases
        and node.content != node.alias
    }
    results = _unused_results(arguments) if arguments.chains else {}
    for call in calls if notes or values or results else ():
        for node in walk(call):
            if not (isinstance(node, Literal) and isinstance(text := node.value, str)):
                continue
            names = [text, *_placeholders(text)]
            spelled = [name for name in names if name in values or name in notes] or [
                name
                for name in names
                if (source := results.get(name.partition(".")[0].partition("[")[0]))
                and source.start < call.start
                and _may_be_result(name, source, result_keys, is_marked=name != text)
            ]
            if spelled:
                arguments.report.error(Code.AMBIGUOUS_VALUE, quoted_name(spelled[0]), *node.span)


def _unused_results(arguments: Arguments) -> dict[str, Lact]:
    reading = arguments.reading
    if reading.program.out_block:  # it says which calls are meant
        return {n.alias: n for n in reading.program.lacts if n.alias not in arguments.used}
    lacts = reading.program.lacts
    taken = {each.alias for node in lacts for each in named_by(node, arguments.declared)}
    return {node.alias: node for node in lacts if node.alias not in taken}


def _placeholders(text: str) -> list[str]:
    return [braced or bare for braced, bare in pattern(_PLACEHOLDER).findall(text)]


def _may_be_result(
    name: str, source: Lact, result_keys: Mapping[str, Container[str]], is_marked: bool
) -> bool:
    """After the call `u`, `"u.id"` may be if its tool returns an `id`, and `"u.txt"` is a file."""
    if not (source.parsed and pattern("$NAME$STEP*+").fullmatch(name)):
        return False
    path = split_name(Reference(name))[1]
    if not path and not is_marked:  # `"paris"` after `<lact paris>weather("paris")</lact>` is text
        return not any(isinstance(node, Literal) and node.value == name for node in walk(source))
    keys = result_keys.get(source.parsed.function, ())
    return is_marked or isinstance(path[0], int) or path[0] in keys
