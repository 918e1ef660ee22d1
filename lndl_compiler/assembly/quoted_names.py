"""Refuses text that was probably meant as a name: `content="c"` would write the letter c."""

from collections.abc import Iterator, Mapping, Set

from ..diagnostics import Code, Message, Problem, quote
from ..syntax.grammar import pattern
from ..syntax.nodes import Lact, Reference, note_name
from ..targets.tools import Tool
from .resolve import Resolved
from .scope import NOTE_PREFIX, HostValue, split_name
from .value_tree import BODY, GROUP, LITERAL, OBJECT, RUN, Value


def quoted_names(resolved: Resolved, tools: Mapping[str, Tool]) -> list[Problem]:
    scope = resolved.scope
    parsed = scope.parsed
    if not (parsed.program.lacts or scope.given or len(resolved.used) < len(parsed.declared)):
        return []
    names, problems = _Names(resolved, tools), []
    if not (suspects := set(filter(names.matters, _starts(parsed.reply)))):
        return []
    trees = [(None, resolved.out), *((c.node, c.arguments) for c in resolved.calls.values())]
    for call, value in trees:
        for leaf, is_alone in _texts(value, suspects, True) if value else ():
            if problem := names.doubt(leaf, is_alone, call):
                problems.append(problem)
    return problems


def _starts(text: str) -> set[str]:
    return set(pattern("$NAME_IN_TEXT_LEAD($NAME_IN_TEXT)$NAME_IN_TEXT_END").findall(text))


def _texts(value: Value, suspects: Set[str], is_alone: bool) -> Iterator[tuple[Value, bool]]:
    """Yields each string and body, and whether it is the only value in OUT or in its brackets."""
    if value.form is RUN and suspects.isdisjoint(_starts(value.content.written)):
        return
    if value.form in (GROUP, OBJECT, RUN):
        members = value.members if value.form is RUN else value.content
        is_alone = len(members) == 1 and (is_alone or value.form is GROUP)
        for member in members:
            yield from _texts(member, suspects, is_alone)
    elif value.form is BODY or (value.form is LITERAL and value.content.text is None):
        yield value, is_alone


class _Names:
    def __init__(self, resolved: Resolved, tools: Mapping[str, Tool]) -> None:
        self._resolved, self._scope, self._tools = resolved, resolved.scope, tools

    def matters(self, name: str) -> bool:
        found = self._scope.find(name)
        return (
            f"{name}." == NOTE_PREFIX or isinstance(found, Lact | HostValue) or self._is_lost(name)
        )

    def _is_lost(self, name: str) -> bool:
        """Whether `name` is declared but unused. False for notes and `<lvar a>a</lvar>`."""
        node = self._scope.parsed.declared.get(name)
        if node is None or node.alias in self._resolved.used or note_name(node):
            return False
        return isinstance(node, Lact) or node.content != node.alias

    def doubt(self, leaf: Value, is_alone: bool, call: Lact | None) -> Problem | None:
        node, text = leaf.node, leaf.content if leaf.form is BODY else leaf.content.value
        if isinstance(node, Reference) or leaf.is_exact:  # an old note was checked in its own round
            return None
        if leaf.form is LITERAL:
            given = None if text in self._scope.parsed.declared else self._scope.given.get(text)
            is_result = given and text not in self._resolved.given_in_out and is_alone
            if call is None and (self._is_lost(text) or is_result):
                code = Code.AMBIGUOUS_VALUE if leaf.key and not leaf.is_cell else Code.QUOTED_ALIAS
                barred = given and given.not_in_answer
                return Problem(code, _quoted(text, barred or None), *node.span)
            if call and self._spells_a_value(text, call):
                return Problem(Code.AMBIGUOUS_VALUE, _quoted(text), *node.span)
        for found in pattern("$PLACEHOLDER").finditer(text):
            if self._is_placeholder(found[0].strip("{ }"), call):
                return Problem(Code.AMBIGUOUS_VALUE, _placeholder(found[0]), *node.span)
        return None

    def _spells_a_value(self, text: str, call: Lact) -> bool:
        """Whether quoted text names a note, an unused tag or a result's field, such as `"u.id"`."""
        found = self._scope.find(text)
        if found or not (self._scope.chains and pattern("$NAME$STEP++").fullmatch(text)):
            is_value = self._is_lost(text) or text.startswith(NOTE_PREFIX)
            return bool(found) and is_value and not isinstance(found, Lact)
        name, path = split_name(Reference(text))
        source = self._scope.find(name)
        if not (path and isinstance(source, Lact) and source.parsed and source.start < call.start):
            return False
        tool = self._tools.get(source.parsed.function)
        keys = tool.returns.get("properties", ()) if tool and tool.returns else ()
        return isinstance(path[0], int) or path[0] in keys

    def _is_placeholder(self, written: str, call: Lact | None) -> bool:
        name = split_name(Reference(written))[0]
        found = self._scope.find(name)
        if found is None or found is call:
            return False
        return (
            isinstance(found, Lact | HostValue)
            or name.startswith(NOTE_PREFIX)
            or self._is_lost(name)
        )


def _quoted(name: str, barred: Message | None = None) -> Message:
    value = "it out, in `OUT` or an `<lvar>`" if barred else f"{quote(name)} without quotes"
    raw = f'r"{name}"'
    return Message(
        f"This string could be the text {quote(name)}, or the value that has that name.",
        f"For the value, write {value}. For the text, write {quote(raw)}.",
        barred.hosts_code if barred else "",
    )


def _placeholder(written: str) -> Message:
    return Message(
        f"{quote(written)} looks like a placeholder, but nothing is filled into text.",
        'Write the value itself. If you mean these very characters, write the text as `r"…"`, or '
        "in a tag as `<![CDATA[…]]>`.",
    )
