"""Extracts a reply from a logging tool's or database's wrapper, so only the reply is compiled."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..compiler import Compiler
from ..diagnostics import Code, Message, quote_all
from ..providers.entries import holds_a_reply, tool_of, used_every_token
from ..providers.records import AmbiguousRecordError, BadRecordError, UnknownShapeError, replies_in
from ..providers.responses import Choice, decoded_json, steps
from ..providers.table import TOOLS

_OPENS_OBJECT = re.compile(r"""\s*+\[?\s*+\{\s*+["']\w++["']\s*+:""")
_THINKING = ("Thinking: ", "Redacted Thinking: ")
_SIGNED_THINKING = re.compile(r"^(?:Signature|Redacted Thinking): \S*(?:\n\n|\Z)", re.MULTILINE)


def bare_replies(record: Any, field: str | None, finished: frozenset[str]) -> list[Choice]:
    """Returns the record's replies as the model wrote them, or raises `BadRecordError`."""
    tool = tool_of(record)
    finished |= tool.no_reasons if tool else frozenset()
    try:
        choices = replies_in(record, field, finished)
    except UnknownShapeError as failure:
        place = field or (tool.reply if tool and tool.reply != "attributes" else None)
        if place and (paths := _lndl_paths(steps(record, place, into_text=True)[-1], place)):
            raise BadRecordError(Message(failure.args[0].cause, _advice(paths))) from None
        raise
    if tool is TOOLS["promptfoo"]:
        choices = list(map(_without_thinking, choices))
    if tool is TOOLS["inspect"] and used_every_token(record):
        if not replies_in(record, field, tool.no_reasons)[0].cut:  # the log shows no cut itself
            choices = [Choice(text, "max_tokens") for text, _ in choices]
    return [inner for each in choices for inner in _unwrapped(each, record, finished)]


def _unwrapped(choice: Choice, record: Any, finished: frozenset[str]) -> list[Choice]:
    """Unpacks a reply that was logged as JSON text. JSON with no LNDL in it is left as it is."""
    text, cut = choice
    if _is_broken_data(text) and _has_lndl(text):
        cause = "The reply is broken JSON, or Python's `str` of data, with LNDL inside it."
        raise BadRecordError(Message(cause, "Log the reply's own text, or whole JSON."))
    if (data := decoded_json(text)) is text or not _lndl_paths(data, ""):
        return [choice]
    if holds_a_reply(data) or is_saved_record(text):
        try:
            inside = replies_in({"output": data}, "output", finished)
        except (UnknownShapeError, AmbiguousRecordError):
            pass
        else:
            choices = (Choice(each.text, each.cut or cut) for each in inside)
            return [inner for each in choices for inner in _unwrapped(each, record, finished)]
    place = next((path for path, each in _strings(record, "") if each == text), "")
    cause = "The reply is JSON of an unknown shape, with LNDL inside a string."
    raise BadRecordError(Message(cause, _advice(_lndl_paths(data, place))))


def _is_broken_data(text: str) -> bool:
    """Whether `text` starts with an object that can't be decoded, as when a log has cut it."""
    if not _OPENS_OBJECT.match(text):
        return False
    try:
        json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        return True
    return False


def _advice(paths: list[str]) -> str:
    if len(paths) == 1:
        return f"If that is the reply, add `--field {paths[0]}`."
    return f"Name one of {quote_all(paths)} with `--field`."


def _strings(data: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yields (path, string) for each string in `data`, also looking inside strings of JSON."""
    pending = [(path, data)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, str):
            yield path, value
        if isinstance(value := decoded_json(value), dict | list):
            members = list(value.items() if isinstance(value, dict) else enumerate(value))
            pending += ((f"{path}.{k}" if path else str(k), v) for k, v in reversed(members))


def _lndl_paths(data: Any, path: str) -> list[str]:
    texts = ((at, decoded_json(text)) for at, text in _strings(data, path))
    return [at for at, text in texts if isinstance(text, str) and _has_lndl(text)]


def _has_lndl(text: str) -> bool:
    codes = {found.code for found in Compiler().compile(text).diagnostics}
    return codes.isdisjoint((Code.NO_LNDL, Code.BARE_JSON))


def _without_thinking(choice: Choice) -> Choice:
    """Drops the reasoning that promptfoo puts before the output, with a blank line between them."""
    text, cut = choice
    if not text.startswith(_THINKING):
        return choice
    if signed := list(_SIGNED_THINKING.finditer(text)):  # Anthropic's reasoning has a marked end
        text = text[signed[-1].end() :]
        return _without_thinking(Choice(text, cut))
    # The first paragraph is reasoning and the last is output. Those between could be either.
    rest = text.partition("\n\n")[2]
    between, _, last = rest.rpartition("\n\n")
    if not _has_lndl(between):
        return Choice(rest, cut)
    alone = Compiler().compile(last)
    if cut or (alone.ok and alone.program.out_block and not alone.diagnostics):
        return Choice(last, cut)
    cause = "The output starts with `Thinking:`, and nothing shows where the reasoning ends."
    raise BadRecordError(Message(cause, "Set `showThinking: false` in promptfoo's provider."))


def is_saved_record(text: str) -> bool:
    """Whether `text` is a JSON log record that holds an LNDL reply, rather than a reply itself."""
    try:
        inside = [replies_in(json.loads(text))[0].text]
    except AmbiguousRecordError as failure:
        inside = [each for texts in failure.places.values() for each in texts]
    except (ValueError, RecursionError):
        return False
    results = map(Compiler().compile, inside)
    return any(all(d.code is not Code.NO_LNDL for d in each.diagnostics) for each in results)
