"""What an adapter needs from a provider: the reply in a response or a stream, and its calls."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

from ..assembly.actions import ActionCall
from ..assembly.calls import native_arguments
from ..reply.foreign import call_text
from ..syntax.calls import POSITIONAL
from ..syntax.exact_numbers import exact_json
from .finish_reasons import cut_signal, finished_reasons
from .responses import (
    JoinedText,
    Response,
    blocks_of,
    error_in,
    is_answer,
    lookup,
    phase_of,
    read_response,
    refusal_in,
    text_of,
)
from .table import REFUSED

Json = dict[str, Any]
# A native call is a block of one of these types, or is held under one of these keys.
_CALL_TYPES = ("tool_use", "function_call", "custom_tool_call")
_CALL_KEYS = ("function", "custom", "function_call", "functionCall", "toolUse")


class ReplyReader:
    """Reads providers' responses. `finish_reasons` adds to those that mean a complete reply."""

    def __init__(self, finish_reasons: Iterable[str] = ()) -> None:
        self._finished = finished_reasons(finish_reasons)

    def read(self, body: Json) -> Json:
        """Returns the first choice as `Reply` fields. Raises `ValueError` if there is no reply."""
        found = read_response([[body]], self._finished)
        has_failed = not (found and found.choices[0].text) or found.choices[0].cut == "failed"
        if has_failed and (error := error_in(body)):
            raise ValueError(f"the request failed: {error}")  # gateways may send errors as HTTP 200
        if found is None:
            if refusal := refusal_in(body):
                return {"refusal": refusal}
            raise ValueError(f"the response holds no reply; it has {', '.join(map(repr, body))}")
        text, cut = found.choices[0]
        return {
            "text": text,
            "truncated": cut,
            "tool_calls": list(_native_calls(found)),
            "refusal": self.refusal(cut, body),
            "phase": phase_of(lookup(body, found.provider.content)),
            **{name: _total(body, paths) for name, paths in found.provider.usage._asdict().items()},
        }

    def cut(self, *holders: Any) -> str | bool:
        """Returns why the reply is unfinished, or False. `holders` may hold its finish reason."""
        return cut_signal(holders, self._finished)

    def refusal(self, cut: str | bool, body: Json | None = None) -> str | None:
        """Returns `body`'s refusal text, a default text if only `cut` shows a refusal, or None."""
        if (said := refusal_in(body)) or str(cut).lower() not in REFUSED:
            return said
        if cut == "refusal":
            return "It gave no reason."
        return f"The provider's content filter stopped the reply ({cut})."

    def events(self, provider: str) -> "Events":
        return _EVENTS[provider]()


def _total(body: Json, paths: Iterable[str]) -> int | None:
    counts = [count for path in paths if (count := lookup(body, path)) is not None]
    return sum(map(int, counts)) if counts else None


def _native_calls(response: Response) -> Iterator[tuple[str, Any]]:
    provider, body, _ = response
    choice = body[provider.choices][0] if provider.choices else body
    for block in blocks_of(lookup(choice, provider.content)):
        if lookup(block, "toolUse.type") == "server_tool_use":  # Bedrock has run it itself
            continue
        if block.get("type") in _CALL_TYPES or any(map(block.get, _CALL_KEYS)):
            yield _call_in(block)
    for listed in filter(None, (lookup(choice, path) for path in provider.calls)):
        yield from map(_call_in, [listed] if isinstance(listed, dict) else listed)


def _call_in(entry: Json) -> tuple[str, Any]:
    call = next(filter(None, map(entry.get, _CALL_KEYS)), entry)
    given = (call.get(key) for key in ("arguments", "input", "args"))
    return call.get("name") or "", next((each for each in given if each is not None), "")


class NativeCall(NamedTuple):
    """A tool call in the form that providers' APIs use."""

    id: str
    function: str
    #: A dict, or its JSON text.
    arguments: Any

    @classmethod
    def of(cls, call: ActionCall, call_id: str | None) -> Self:
        if any(name.startswith(POSITIONAL) for name in call.arguments):
            raise ValueError(
                f"{call.name!r} has positional arguments; compile with `tools` to name them"
            )
        return cls(call_id or call.name, call.function, call.arguments)

    def action_call(self) -> ActionCall:
        try:
            parsed = native_arguments(self.arguments)
        except (ValueError, RecursionError) as failure:
            raise ValueError(
                f"the arguments of {self.function!r} are not a JSON object: {failure}"
            ) from None
        return ActionCall(self.id, self.function, parsed, call_text(self.function, parsed))


class Events(ABC):
    """Rebuilds a response from a stream's events, returning each piece of text as it arrives."""

    #: The response so far.
    body: Json
    #: Whether the provider has said that the reply is over.
    ended = False
    #: The `phase` label, such as "final_answer", that OpenAI's Responses API gave the text.
    phase: str | None = None

    @abstractmethod
    def text_in(self, event: Json) -> str | None:
        """Adds `event` to `body`, and gives its text."""

    def check(self) -> None:  # noqa: B027
        """Raises if the text that was streamed differs from the text of the final response."""

    def has_usage(self, event: Json) -> bool:
        return bool(event.get("usage")) or event.get("type") == "message_start"


class _CompletionEvents(Events):
    """Reads a stream from OpenAI's Chat Completions API."""

    def __init__(self) -> None:
        #: The tool call being built for each `index` in the stream.
        self._calls: dict[Any, Json] = {}
        self._message: Json = {"content": "", "refusal": "", "tool_calls": []}
        self._choice: Json = {"message": self._message}
        self.body = {"choices": [self._choice]}

    def text_in(self, event: Json) -> str | None:
        self.body["usage"] = event.get("usage") or self.body.get("usage")
        choice = (event.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        # A gateway's last chunk may say "stop" after the model's own "length".
        if (reason := choice.get("finish_reason")) and not (self.ended and reason == "stop"):
            self._choice |= {key: value for key, value in choice.items() if key != "message"}
            self.ended = True
        self._message["refusal"] += delta.get("refusal") or ""
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for piece in delta.get("tool_calls") or legacy:
            call, function = self._call_of(piece), piece.get("function") or {}
            name, arguments = function.get("name") or "", function.get("arguments") or ""
            call["name"] += name * (name != call["name"])  # some servers resend the whole name
            call["arguments"] += arguments if isinstance(arguments, str) else exact_json(arguments)
        return text_of(delta.get("content"))

    def _call_of(self, piece: Json) -> Json:
        """Finds or starts `piece`'s call by index and id, as some servers always send index 0."""
        index, identity, calls = piece.get("index"), piece.get("id"), self._message["tool_calls"]
        call = self._calls.get(index)
        if call and identity and call["id"] not in (None, identity):
            call = next((each for each in calls if each["id"] == identity), None)
        if call is None:
            calls.append(call := {"id": identity, "name": "", "arguments": ""})
        self._calls[index] = call
        return call


class _ResponseEvents(Events):
    """Reads a stream from OpenAI's Responses API, whose last event holds the whole response."""

    def __init__(self) -> None:
        self._text, self._unread = JoinedText(), set[int]()
        self.body = {}

    def text_in(self, event: Json) -> str | None:
        kind = event.get("type")
        if kind == "error":
            raise ValueError(f"the request failed: {event.get('message')}")
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self.body, self.ended = event["response"], True
        item, self.phase = event.get("output_index"), self.phase or phase_of([event.get("item")])
        if kind == "response.output_item.added" and not is_answer(event["item"]):
            self._unread.add(event["output_index"])
        if kind != "response.output_text.delta" or item in self._unread:
            return None
        return self._text.add(event["delta"], (item, event.get("content_index")), item)

    def check(self) -> None:
        said = text_of(self.body.get("output"))
        if said and "".join(said.split()) != "".join(self._text.text.split()):
            raise ValueError("the stream's text is not that of the response which it ended on")


class _MessageEvents(Events):
    """Reads a stream from Anthropic's Messages API."""

    def __init__(self) -> None:
        self._usage: Json = {}
        self._text = JoinedText()
        self._calls: dict[int, Json] = {}
        self.body = {"content": [], "usage": self._usage}

    def text_in(self, event: Json) -> str | None:
        usage = event.get("usage") or lookup(event, "message.usage") or {}
        self._usage |= {key: count for key, count in usage.items() if count is not None}
        block, delta = event.get("content_block") or {}, event.get("delta") or {}
        if block.get("type") == "tool_use":
            self._calls[event["index"]] = block | {"input": ""}
            self.body["content"] = list(self._calls.values())
        elif delta.get("partial_json") and event["index"] in self._calls:
            self._calls[event["index"]]["input"] += delta["partial_json"]
        elif delta.get("stop_reason"):
            self.body |= delta
        self.ended |= event.get("type") == "message_stop" or "stop_reason" in self.body
        if block and "text" not in block:
            self._text.part()
        return self._text.add(block.get("text") or delta.get("text") or "", event.get("index"))


_EVENTS: dict[str, type[Events]] = {
    "openai-chat": _CompletionEvents,
    "openai-responses": _ResponseEvents,
    "anthropic": _MessageEvents,
}
