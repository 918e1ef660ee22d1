"""Finds the replies in a log's record: a response, a batch's line, a transcript or a field."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..diagnostics import Message, quote, quote_all
from .entries import failure_of, tool_of
from .finish_reasons import cut_signal
from .responses import (
    MISSING,
    Choice,
    Response,
    error_in,
    lookup,
    messages_among,
    read_response,
    refusal_in,
    role_of,
    steps,
    text_of,
)
from .table import ENVELOPES, FINISHED, PROVIDERS, TRANSCRIPTS

_ENVELOPE_KEYS = frozenset(path.partition(".")[0] for path in ENVELOPES)
_REPLY_PLACES = _ENVELOPE_KEYS.union(TRANSCRIPTS, (each.key for each in PROVIDERS.values()))
#: Keys that clearly hold a reply. In a record with one, text under another key may be the prompt.
REPLY_NAMES = ("output", "response", "completion", "reply", "generation", "generated_text")


class BadRecordError(ValueError):
    """A record has no readable reply. The exception's one argument is a `Message`."""


class UnknownShapeError(BadRecordError):
    """The part of the record that should hold the reply is in no format that we recognize."""


class AmbiguousRecordError(BadRecordError):
    """The record has several places for a reply, and one of them may be the prompt."""

    def __init__(self, places: dict[str, list[str]]) -> None:
        cause = f"{quote_all(places)} may each hold the reply."
        super().__init__(Message(cause, "Name one with `--field`."))
        #: The candidate reply texts, by the record's key that holds them.
        self.places = places


class Spoken(NamedTuple):
    #: "system", "user", "assistant" or "tool". Any other role keeps the record's name for it.
    role: str
    text: str
    cut: str | bool


def replies_in(
    record: Any, field: str | None = None, finished: frozenset[str] = FINISHED
) -> list[Choice]:
    """Returns the record's replies, one per choice, or raises. `field` is the path to look at."""
    if (tool := tool_of(record)) and f"{field or tool.reply}.".startswith(f"{tool.reply}."):
        if why := failure_of(record, tool):
            raise BadRecordError(Message(f"The request failed: {quote(why, 200)}."))
    tool = tool if field is None else None
    holders = _down_to(tool.reply if tool else field, record)
    choices = _choices(holders, finished)
    if any(choice.text for choice in choices):
        return choices
    _raise_for_failure(holders)
    messages = _transcript(holders, finished)
    # Messages that don't end with the assistant's are only the request, so return the empty reply.
    if choices and not (messages and messages[-1].role == "assistant"):
        return choices
    if messages is None:
        if tool:
            cause = f"The entry's {quote(tool.reply)} holds no reply.{_keys(holders[-1])}"
            raise UnknownShapeError(Message(cause, "Have the tool record the messages' content."))
        raise UnknownShapeError(_nothing_found(record, field))
    for message in reversed(messages):
        if message.role == "assistant":
            if message is not messages[-1] and isinstance(body := holders[-1], dict):
                # If the record also has a reply key, this message may be only an earlier reply.
                key = next(key for key in TRANSCRIPTS if _is_transcript(body.get(key)))
                _raise_for_rivals(body, key, message.text, filter(body.get, REPLY_NAMES))
            return [Choice(message.text, message.cut)]
    raise BadRecordError(
        Message("The transcript has no assistant message.", "Name the reply with `--field`.")
    )


def messages_in(
    record: Any, field: str | None = None, finished: frozenset[str] = FINISHED
) -> list[Spoken] | None:
    """Returns the messages of the transcript in the record or its `field`, or None."""
    if tool := tool_of(record):
        finished |= tool.no_reasons
    if field is None and tool and tool.messages:
        return _transcript([lookup(record, tool.messages)], finished)
    return _transcript(_down_to(field, record), finished)


def _choices(holders: list[Any], finished: frozenset[str]) -> list[Choice]:
    *outer, found = holders
    if isinstance(found, dict):
        response = read_response(_bodies(holders), finished)
        if response is None:
            return []
        _raise_for_prompt(response)
        return response.choices
    if not outer and not isinstance(found, str):
        return []
    text = "" if found is None else text_of(found)
    cut = cut_signal([*reversed(outer), *messages_among(found)], finished)
    return [] if text is None else [Choice(text, cut)]


def _raise_for_prompt(response: Response) -> None:
    """Raises if text with no assistant role may be the prompt, and not the reply."""
    provider, body, text = response.provider, response.body, response.choices[0].text
    key = provider.key
    if provider.choices or key == "response" or not text:
        return
    *holders, content = steps(body, provider.content)
    roles = [role_of(each) for each in (*holders, *messages_among(content))]
    if "assistant" in roles:
        return
    # Count even a null `response` key: it means that the request failed, and `text` is the prompt.
    others = [
        name
        for name, value in body.items()
        if name in REPLY_NAMES or (name in _REPLY_PLACES and value and _texts_under(name, body))
    ]
    _raise_for_rivals(body, key, text, others)
    if key not in REPLY_NAMES and roles[-1] in ("system", "user", "tool"):
        raise BadRecordError(
            Message(f"The record is a {roles[-1]} message.", "Name the reply with `--field`.")
        )


def _raise_for_rivals(body: dict[str, Any], key: str, text: str, others: Iterable[str]) -> None:
    """Raises if one of the `others` keys holds a different text, which may be the real reply."""
    places = {name: _texts_under(name, body) for name in others if name != key}
    if rivals := {name: texts for name, texts in places.items() if text not in texts}:
        raise AmbiguousRecordError({key: [text]} | rivals)


def _texts_under(key: str, body: dict[str, Any]) -> list[str]:
    """Returns the reply texts found in `body[key]`, ignoring the rest of `body`."""
    alone = [{key: body[key]}]
    if key in TRANSCRIPTS:
        last = (_transcript(alone, FINISHED) or [])[-1:]
        return [each.text for each in last if each.role == "assistant"]
    if response := read_response(_bodies(alone)):
        return [each.text for each in response.choices]
    return [body[key]] if key in REPLY_NAMES and isinstance(body[key], str) else []


def _down_to(field: str | None, record: Any) -> list[Any]:
    """Returns each object on the path from `record` down to `field`, ending with its value."""
    if field is None:
        return [record]
    found = steps(record, field, into_text=True)
    if found[-1] is MISSING:
        _raise_for_failure([record])
        raise BadRecordError(Message(f"The record has no {quote(field)}.{_keys(record)}"))
    if "." in field and len(found) == 2:
        # The row has dotted keys. Rebuild the parent objects, which may hold the finish reason.
        for prefix in (field[: at + 1] for at, each in enumerate(field) if each == "."):
            near = {k.removeprefix(prefix): v for k, v in record.items() if k.startswith(prefix)}
            found.insert(-1, near)
    return found


def _bodies(holders: list[Any]) -> list[list[Any]]:
    """Lists where the response may be: at the end of `holders`, or in a batch wrapper there.

    Each place is given like `holders`, as the nested objects from the record down to it.
    """
    if _ENVELOPE_KEYS.isdisjoint(holders[-1]):
        return [holders]
    wrapped = (holders[:-1] + steps(holders[-1], path) for path in ENVELOPES)
    return [holders, *(each for each in wrapped if isinstance(each[-1], dict))]


def _is_transcript(found: Any) -> bool:
    is_list = isinstance(found, list) and all(isinstance(each, dict) for each in found)
    return is_list and any(map(role_of, found))


def _transcript(holders: list[Any], finished: frozenset[str]) -> list[Spoken] | None:
    places = [holders[-1], *(lookup(holders[-1], key) for key in TRANSCRIPTS)]
    if (listed := next(filter(_is_transcript, places), None)) is None:
        return None
    messages = [_spoken(each, number, finished) for number, each in enumerate(listed, 1)]
    # A finish reason outside the list of messages belongs to the last assistant message.
    for at in reversed(range(len(messages))):
        if messages[at].role == "assistant":
            cut = messages[at].cut or cut_signal(reversed(holders), finished)
            messages[at] = messages[at]._replace(cut=cut)
            break
    return messages


def _spoken(message: dict[str, Any], number: int, finished: frozenset[str]) -> Spoken:
    role = role_of(message) or str(message.get("type"))
    content = next(filter(None, map(message.get, ("content", "value", "parts", "text"))), "")
    text = text_of(content)
    if text is None and role == "assistant":
        raise BadRecordError(Message(f"Message {number} of the transcript is not text."))
    return Spoken(role, text or "", cut_signal([message], finished))


def _raise_for_failure(holders: list[Any]) -> None:
    for holder in holders:
        for *_, body in _bodies([holder]) if isinstance(holder, dict) else ():
            if reason := error_in(body) or refusal_in(body):
                raise BadRecordError(Message(f"The request gave no reply: {quote(reason, 200)}."))


def _nothing_found(record: Any, field: str | None) -> Message:
    if field is None:
        cause = f"No reply was found in the record.{_keys(record)}"
        return Message(cause, "Name one with `--field`.")
    return Message(f"The record's {quote(field)} is not text.", "Name the text with `--field`.")


def _keys(record: Any) -> str:
    return f" It has {quote_all(record)}." if isinstance(record, dict) and record else ""
