"""Replays a conversation's rounds, so that a reply can name earlier notes and results."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from attrs import evolve

from ..assembly.actions import ActionCall
from ..assembly.scope import NOTE_PREFIX, host_values_from
from ..checks.prose import ANSWER_KEY, prose_key
from ..codes import Trait
from ..compiler import Compiler, passes_of
from ..diagnostics import Code, Diagnostic, Severity
from ..drafts.draft import Draft
from ..prompting.prompt import PLAIN_TEXT, PROSE_ANSWER
from ..prompting.round_report import (
    ANSWER_REFUSED,
    DRAFT_KEPT,
    PAGING_TOOL,
    REPLY_REFUSED,
    ShownResult,
    read_report,
)
from ..providers.finish_reasons import as_cut
from ..providers.records import Spoken
from ..result import Result
from ..syntax.nodes import note_key
from ..targets.target import Target
from ..writer.compact_form import DataForm
from .containers import Reply


class _Held(NamedTuple):
    call: ActionCall
    shown: ShownResult

    @property
    def is_whole(self) -> bool:
        return not self.shown.extent


def replay(messages: list[Spoken], compiler: Compiler[Any]) -> Iterator[Reply]:
    """Compiles each assistant message as a round, with the notes and results before it."""
    # Both dicts are keyed by the name that a reply writes: an alias, or `note.key`.
    notes: dict[str, str] = {}
    held: dict[str, _Held] = {}
    passes, key = passes_of(compiler), None
    if any(each.role != "assistant" and _shows_an_agent(each) for each in messages):
        key = ANSWER_KEY if type(passes.target) is Target else prose_key(passes.target)
    draft = None
    turns = [at for at, message in enumerate(messages) if message.role == "assistant"]
    for number, (at, end) in enumerate(zip(turns, [*turns[1:], len(messages)], strict=True), 1):
        message, is_last, place = messages[at], at == turns[-1], {"round": number}
        report = read_report("\n".join(each.text for each in messages[at + 1 : end]))
        told = "\n".join(report.remarks).strip()
        result = _compile(compiler, message, notes, held, draft)
        if key and any(found.code is Code.NO_LNDL for found in result.diagnostics):
            parsed = passes.read(message.text, as_cut(message.cut), key)
            result = passes.assemble(
                parsed, host_values_from(dict.fromkeys(held), None, True)
            ).result
        unknown = [found for found in result.diagnostics if found.code is Code.UNKNOWN_TOOL]
        result = _without(
            result, [d for d in unknown if message.text[slice(*d.span)] == PAGING_TOOL]
        )
        has_draft = DRAFT_KEPT in report.remarks and not is_last
        if (REPLY_REFUSED in report.remarks and not is_last) or (has_draft and not report.results):
            if has_draft and result.ok:  # a valid reply left a draft, so it must have been cut off
                result = _compile(compiler, message._replace(cut=True), notes, held, draft)
            draft = result.draft if has_draft else None
            yield Reply(message.text, result, place, True, told)
            continue
        _keep(result, report.results, notes, held)
        if (is_last or has_draft) and result.calls and result.program.out_block and report.results:
            result = _bind(compiler, message, notes, held, draft)
        if report.results or not is_last:
            result = _without(
                result, [d for d in result.diagnostics if Trait.UP_TO_THE_HOST in d.code.traits]
            )
        draft = result.draft
        is_refused = has_draft or (ANSWER_REFUSED in report.remarks and not is_last)
        yield Reply(message.text, result, place, is_refused, told * is_refused)


def _shows_an_agent(message: Spoken) -> bool:
    """Whether a system prompt or a message of results shows that the "agent" policy was used."""
    if message.role == "system":
        return PROSE_ANSWER in message.text or message.text.endswith(PLAIN_TEXT)
    report = read_report(message.text)
    return bool(report.results) and not any(map(str.strip, report.remarks))


def _keep(
    result: Result[Any], shown: list[ShownResult], notes: dict[str, str], held: dict[str, _Held]
) -> None:
    for name in _declared(result):
        notes.pop(name, None)
        held.pop(name, None)
    notes |= {
        NOTE_PREFIX + key: text for key, text in result.notes.items() if isinstance(text, str)
    }
    calls = {call.name: call for call in result.calls}
    keys = {node.alias: note_key(node) for node in result.program.lacts}
    for each in shown:
        if each.status == "ok":
            call = calls.get(each.alias) or ActionCall(each.alias, "", {}, "")
            held[each.alias] = _Held(call, each)
            if key := keys.get(each.alias):
                held[NOTE_PREFIX + key] = held[each.alias]


def _declared(result: Result[Any]) -> set[str]:
    nodes = (*result.program.lvars, *result.program.lacts)
    return {node.alias for node in nodes} | {NOTE_PREFIX + k for k in map(note_key, nodes) if k}


def _compile(
    compiler: Compiler[Any],
    message: Spoken,
    notes: dict[str, str],
    held: dict[str, _Held],
    draft: Draft | None,
) -> Result[Any]:
    result = _bind(compiler, message, notes, held, draft)
    if again := _declared(result) & held.keys():  # a call declared again is a new call
        result = _bind(compiler, message, notes, {n: held[n] for n in held.keys() - again}, draft)
    return result


def _bind(
    compiler: Compiler[Any],
    message: Spoken,
    notes: dict[str, str],
    held: dict[str, _Held],
    draft: Draft | None,
) -> Result[Any]:
    """Compiles a reply against the earlier notes and results, and returns the first success.

    The log has results only as text, so each is tried as data, as text, and as its first line.
    """
    named = (name for name in held if name.removeprefix(NOTE_PREFIX) in message.text)
    texts = {name: held[name].shown.text for name in named if held[name].is_whole}
    tries = []
    for read in (_as_data, str, _without_remark) if texts else (str,):
        values = {name: read(text) for name, text in texts.items()}
        kept = {n.removeprefix(NOTE_PREFIX): v for n, v in (notes | values).items() if "." in n}
        results = {name: value for name, value in values.items() if "." not in name}
        result = compiler.compile(message.text, results, kept, truncated=message.cut, draft=draft)
        tries.append(_awaiting_cut_results(result, message.text, held))
        if tries[-1].ok:
            return tries[-1]
    return tries[0]


def _as_data(text: str) -> Any:
    """Parses `text` as LNDL or JSON if the data serializes back to it. Otherwise returns `text`."""
    if text.startswith(("{", "[", "(")):
        read = Compiler().compile(f"OUT{{value{':' * (text[0] != '(')}{text}}}")
        if read.ok and DataForm().text(read.data.get("value")) == text:
            return read.data["value"]
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return text
    forms = (json.dumps(data, ensure_ascii=False, separators=each) for each in (None, (",", ":")))
    return data if text in forms else text


def _without_remark(text: str) -> Any:
    data = _as_data(text.partition("\n")[0])
    return text if isinstance(data, str) else data


def _awaiting_cut_results(result: Result[Any], reply: str, held: dict[str, _Held]) -> Result[Any]:
    """Treats a call as pending, not as an unknown name, if the log has only part of its result."""
    excused, calls = [], {}
    for found in result.diagnostics:
        written = reply[slice(*found.span)]
        name = written if written in held else re.split(r"[.\[]", written)[0]  # `u.id` gives `u`
        if Trait.UNKNOWN_NAME in found.code.traits and name in held and not held[name].is_whole:
            excused.append(found)
            calls[held[name].call.name] = held[name].call
    result = _without(result, excused)
    return evolve(result, calls=list(calls.values())) if calls and result.ok else result


def _without(result: Result[Any], excused: list[Diagnostic]) -> Result[Any]:
    if not excused:
        return result
    rest = tuple(found for found in result.diagnostics if found not in excused)
    ok = not any(found.severity is Severity.ERROR for found in rest)
    return evolve(result, ok=ok, diagnostics=rest)
