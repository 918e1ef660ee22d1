"""Finds the text in a provider's response, without its reasoning, using `PROVIDERS`."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..syntax.grammar import pattern
from .finish_reasons import cut_signal
from .table import ERRORS, FINISHED, PROVIDERS, REFUSALS, ROLES, Provider

MISSING: Any = object()


def decoded_json(value: Any) -> Any:
    """Decodes `value` if it is an object, array or string stored as JSON text."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            break
    return value


def steps(record: Any, path: str, into_text: bool = False) -> list[Any]:
    """Each value on the way from `record` down a dotted path. The last may be MISSING.

    With `into_text`, the path may go on into JSON text, and past a key that has dots in it.
    """
    found = [record]
    rest: str | None = path
    while rest is not None:
        if into_text:
            found[-1] = decoded_json(found[-1])
        here = found[-1]
        if isinstance(here, dict) and rest in here:  # a key may have dots in it
            return [*found, here[rest]]
        key, dot, after = rest.partition(".")
        while into_text and dot and isinstance(here, dict) and key not in here:
            more, dot, after = after.partition(".")
            key += f".{more}"
        rest = after if dot else None
        if isinstance(here, dict) and key in here:
            found.append(here[key])
        elif isinstance(here, list) and key.removeprefix("-").isdecimal():
            found.append(here[int(key)] if -len(here) <= int(key) < len(here) else MISSING)
        else:
            return [*found, MISSING]
    return found


def lookup(record: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    found = steps(record, path)[-1]
    return None if found is MISSING else found


# Gemini's and Bedrock's blocks have no `type`: a key says what each holds.
_BLOCK_KEYS = frozenset(
    {
        *("type", "text", "thought", "function_call", "functionCall"),
        *("reasoningContent", "citationsContent", "toolUse", "toolResult"),
    }
)


def text_of(content: Any) -> str | None:
    """Returns the text of a string or of a list of content blocks, or None for anything else.

    >>> text_of([{"text": "Hm.", "thought": True}, {"text": "OUT{"}, {"text": "n: 1}"}])
    'OUT{n: 1}'
    """
    if isinstance(content, str):
        return content
    if not isinstance(content, list) or not all(isinstance(block, dict) for block in content):
        return None
    if content and all(map(_BLOCK_KEYS.isdisjoint, content)):
        return None
    if any(role_of(block) not in (None, "assistant") for block in content):  # a chat, not a reply
        return None
    joined = JoinedText()
    for item in content:
        for place, block in enumerate(blocks_of([item])):
            if not isinstance(text := _block_text(block), str):
                return None
            is_read = is_answer(item) and is_answer(block)
            joined.add(text if is_read else "", (id(item), place), _message_of(item))
            if not (text or "text" in block):  # a thinking or call block separates the texts
                joined.part()
    return joined.text


def is_answer(message: dict[str, Any]) -> bool:
    """Whether a message is part of the answer, and not marked as commentary by its `phase`."""
    return (message.get("phase") or lookup(message, "extras.phase")) in (None, "final_answer")


def phase_of(content: Any) -> str | None:
    """The Responses API's `phase` of the answer's messages, if they have one."""
    phases = (each.get("phase") for each in messages_among(content) if is_answer(each))
    return next(filter(None, phases), None)


def _message_of(item: dict[str, Any]) -> object:
    """Identifies the message of `item`. Frameworks copy a message's id to each of its blocks."""
    return id(item) if item.get("type") == "message" else item.get("id")


class JoinedText:
    """Joins a response's text blocks directly, as a citation can start a new block mid-string.

    A line break is added between two messages, after a closing fence and after `part()`.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._block = self._message = None
        self._is_apart, self._fences, self._counted = False, 0, 0

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def part(self) -> None:
        self._is_apart = True

    def add(self, text: str, block: Any, message: Any = None) -> str:
        """Appends `text`, and returns it with any line break that was added before it."""
        if not text:
            return ""
        if self._pieces and block != self._block:
            latest, self._counted = "".join(self._pieces[self._counted :]), len(self._pieces)
            self._fences += len(pattern("$FENCE").findall(latest))
            is_closed = self._fences % 2 == 0 and latest.rstrip(" ").endswith(("```", "~~~"))
            if self._is_apart or message != self._message or is_closed:
                text = "\n" * (not latest.endswith("\n")) + text
        self._pieces.append(text)
        self._block, self._message, self._is_apart = block, message, False
        return text


def messages_among(content: Any) -> list[dict[str, Any]]:
    """Returns the message items in a Responses API `output` list. Each has its own `status`."""
    items = content if isinstance(content, list) else ()
    return [each for each in items if isinstance(each, dict) and each.get("type") == "message"]


def role_of(message: dict[str, Any]) -> str | None:
    name = message.get("role") or message.get("from")
    return ROLES.get(name.lower(), name.lower()) if isinstance(name, str) else None


def blocks_of(content: Any) -> list[dict[str, Any]]:
    """The content blocks, with those inside a Responses message or Bedrock citation flattened."""
    blocks = []
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict):
            outer = block if block.get("type") == "message" else block.get("citationsContent")
            inner = outer.get("content") if isinstance(outer, dict) else [block]
            if isinstance(inner, list):
                blocks += [each for each in inner if isinstance(each, dict)]
    return blocks


def _block_text(block: dict[str, Any]) -> Any:
    if "type" in block:
        is_text = block["type"] in ("text", "output_text", "input_text")
        return block.get("text", block.get("content")) if is_text else ""
    return "" if block.get("thought") else block.get("text") or ""


class Choice(NamedTuple):
    text: str
    #: False if the reply is complete. Otherwise its finish reason, or True if that is unknown.
    cut: str | bool


class Response(NamedTuple):
    provider: Provider
    body: dict[str, Any]
    choices: list[Choice]


def read_response(
    bodies: Sequence[Sequence[Any]], finished: frozenset[str] = FINISHED
) -> Response | None:
    """Finds a provider's response. Each of `bodies` is `[*enclosing_dicts, candidate_dict]`."""
    best = None
    for provider in PROVIDERS.values():
        key = provider.key
        for holders in bodies:
            if key in (body := holders[-1]) and (choices := _choices(provider, holders, finished)):
                if best is None or _says_more(choices, best):
                    best = Response(provider, body, choices)
    return best


def _says_more(choices: list[Choice], earlier: Response) -> bool:
    """Whether `choices` beats an earlier match, when a body fits two providers' shapes."""
    # A match with no text may be the wrong provider: a Responses API body can have `"text": null`.
    if not any(choice.text for choice in earlier.choices):
        return any(choice.text for choice in choices) or not earlier.provider.reasons
    # A log may hold the text twice. Prefer the match whose finish reason shows that it was cut.
    (text, cut), first = choices[0], earlier.choices[0]
    return bool(cut) and not first.cut and text == first.text


def _choices(provider: Provider, holders: Sequence[Any], finished: frozenset[str]) -> list[Choice]:
    listed = holders[-1][provider.choices] if provider.choices else holders[-1:]
    listed, choices = listed if isinstance(listed, list | tuple) else (), []
    # LangChain has a list of choices for each prompt.
    for choice in (one for each in listed for one in (each if isinstance(each, list) else [each])):
        *inner, content = steps(choice, provider.content)
        cut = cut_signal([*reversed(inner), *reversed(holders), *messages_among(content)], finished)
        # A dump may leave out a null `content`, and Gemini sends none for a blocked candidate.
        left_out = content is MISSING and provider.choices and (cut or len(inner) > 1)
        text = "" if content is None or left_out else text_of(content)
        if text is None:
            return []
        choices.append(Choice(text, cut))
    return choices


def refusal_in(body: Any) -> str | None:
    blocks = blocks_of(lookup(body, PROVIDERS["openai-responses"].content))
    found = [*(lookup(body, path) for path in REFUSALS), *(b.get("refusal") for b in blocks)]
    return next((str(getattr(each, "value", each)) for each in found if each), None)


def error_in(body: Any) -> str | None:
    if (ending := lookup(body, "result.type")) in ("canceled", "expired"):  # Anthropic's batch
        return str(ending)
    error = next(filter(None, (lookup(body, path) for path in ERRORS)), None)
    if error is None:
        return None
    return str(lookup(error, "message") or lookup(error, "error.message") or error)
