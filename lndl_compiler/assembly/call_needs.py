"""Which declarations a call's arguments name, and so which calls must run before it."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from ..syntax.nodes import NOTE, Declaration, Lact, Program, Reference, note_key, walk

Path = tuple[str | int, ...]


def split_name(reference: Reference) -> tuple[str, Path]:
    """`rows[0].id` is `rows` and (0, "id"); `note.user.id` is `note.user` and ("id",)."""
    head, *path = reference.path
    if head == NOTE and path and isinstance(path[0], str):
        return f"{NOTE}.{path[0]}", tuple(path[1:])
    return str(head), tuple(path)


def by_name(program: Program) -> dict[str, Declaration]:
    """The declarations by alias, and by `note.key`."""
    nodes: list[Declaration] = [*program.lvars, *program.lacts]
    notes = {f"{NOTE}.{key}": node for node in nodes if (key := note_key(node))}
    return notes | {node.alias: node for node in nodes}


def named_by(call: Lact, declared: Mapping[str, Declaration]) -> Iterator[Declaration]:
    for node in walk(call):
        if isinstance(node, Reference):
            if found := declared.get(node.name) or declared.get(split_name(node)[0]):
                yield found


def calls_needed(program: Program, wanted: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The `wanted` calls and all that they need, in the order written, each with its own needs."""
    declared = by_name(program)
    needs: dict[str, tuple[str, ...]] = {}
    pending = list(wanted)
    while pending:
        node = declared.get(alias := pending.pop())
        if alias not in needs and isinstance(node, Lact):
            named = (each.alias for each in named_by(node, declared) if isinstance(each, Lact))
            needs[alias] = tuple(dict.fromkeys(named))
            pending += needs[alias]
    return {node.alias: needs[node.alias] for node in program.lacts if node.alias in needs}


def cycle_in(needs: Mapping[str, tuple[str, ...]]) -> list[str]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as failure:
        return list(failure.args[1][:-1])
    return []
