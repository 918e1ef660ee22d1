"""Finds the reply in a record, and whether the provider says that it was cut."""

from typing import Any

from ..diagnostics import quote, quote_all

MISSING: Any = object()
#: The finish reasons, of OpenAI and of Anthropic, that leave a reply unfinished.
CUT_REASONS = (
    *("length", "content_filter"),
    *("max_tokens", "model_context_window_exceeded", "pause_turn", "refusal"),
    "schema_enforcement_failed",
)
_CHAT = "choices.0.message.content"
_PLACES = ("text", _CHAT, f"response.body.{_CHAT}", "content", "result.message.content")
_FAILURES = (
    "error",
    "response.body.error",
    "result.error",
    "choices.0.message.refusal",
    "response.body.choices.0.message.refusal",
)


class BadRecordError(ValueError):
    pass


def _steps(record: Any, path: str) -> list[Any]:
    """Each value on the way from `record` down a dotted path. The last may be MISSING."""
    steps = [record]
    if isinstance(record, dict) and path in record:
        return [record, record[path]]
    for key in path.split("."):
        here = steps[-1]
        if isinstance(here, dict) and key in here:
            steps.append(here[key])
        elif isinstance(here, list) and key.removeprefix("-").isdecimal():
            steps.append(here[int(key)] if -len(here) <= int(key) < len(here) else MISSING)
        else:
            return [*steps, MISSING]
    return steps


def lookup(record: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    found = _steps(record, path)[-1]
    return None if found is MISSING else found


def reply_in(record: Any, field: str | None) -> tuple[str, bool]:
    if field is None and isinstance(record, str):
        return record, False
    for place in _PLACES if field is None else [field]:
        *holders, found = _steps(record, place)
        if found is MISSING:
            continue
        text = text_at(found, place)
        if not text:
            _raise_for_failure(record)
        return text, any(map(_was_cut, holders))
    _raise_for_failure(record)
    keys = f" It has {quote_all(record)}." if isinstance(record, dict) and record else ""
    if field is None:
        raise BadRecordError(f"No reply was found in the record.{keys} Name one with `--field`.")
    raise BadRecordError(f"The record has no {quote(field)}.{keys}")


def text_at(found: Any, place: str) -> str:
    """The text of a string or of content blocks. `place` names them in an error."""
    if found is None or isinstance(found, str):
        return found or ""
    if isinstance(found, list) and all(isinstance(b, dict) and "type" in b for b in found):
        # Thinking and tool-use blocks are not the reply's text.
        texts = [block.get("text") for block in found if block["type"] in ("text", "output_text")]
        if all(isinstance(text, str) for text in texts):
            return "".join(texts)
    raise BadRecordError(f"The record's {quote(place)} is not text. Name the text with `--field`.")


def _was_cut(holder: Any) -> bool:
    return isinstance(holder, dict) and (
        holder.get("finish_reason") in CUT_REASONS
        or holder.get("stop_reason") in CUT_REASONS
        or holder.get("truncated") is True
    )


def _raise_for_failure(record: Any) -> None:
    failure = next(filter(None, (lookup(record, place) for place in _FAILURES)), None)
    if (ending := lookup(record, "result.type")) in ("canceled", "expired"):
        failure = ending
    if failure:
        reason = lookup(failure, "message") or lookup(failure, "error.message") or failure
        raise BadRecordError(f"The request gave no reply: {quote(str(reason), 200)}.")
