"""Reads one provider's response, by the table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .content import blocks_of, messages_among, text_of
from .finish_reasons import cut_signal
from .paths import MISSING, lookup, steps
from .table import ERRORS, FINISHED, PROVIDERS, REFUSALS, Provider


class Choice(NamedTuple):
    text: str
    #: For `compile`'s `truncated`: False, the reason's name, or True if it has none.
    cut: str | bool


class Response(NamedTuple):
    provider: Provider
    body: dict[str, Any]
    #: Never empty.
    choices: list[Choice]


def read_response(
    bodies: Sequence[Sequence[Any]], finished: frozenset[str] = FINISHED
) -> Response | None:
    """The first body in a provider's shape. Each is given last, after the objects that hold it."""
    best = None
    for provider in PROVIDERS.values():
        key = provider.choices or provider.content.partition(".")[0]
        for holders in bodies:
            if key in (body := holders[-1]) and (choices := _choices(provider, holders, finished)):
                if best is None or _says_more(choices, best):
                    best = Response(provider, body, choices)
    return best


def _says_more(choices: list[Choice], earlier: Response) -> bool:
    # An empty one may be a coincidence: a Responses body can have `"text": null`.
    if not any(choice.text for choice in earlier.choices):
        return any(choice.text for choice in choices) or not earlier.provider.reasons
    # A log may copy the text beside its response, and only the response says that it was cut.
    (text, cut), first = choices[0], earlier.choices[0]
    return bool(cut) and not first.cut and text == first.text


def _choices(provider: Provider, holders: Sequence[Any], finished: frozenset[str]) -> list[Choice]:
    listed = holders[-1][provider.choices] if provider.choices else holders[-1:]
    choices = []
    for choice in listed if isinstance(listed, list | tuple) else ():
        *inner, content = steps(choice, provider.content)
        cut = cut_signal([*reversed(inner), *reversed(holders), *messages_among(content)], finished)
        # A dump may leave out a null `content`, and Gemini sends none for a blocked candidate.
        left_out = content is MISSING and provider.choices and (cut or len(inner) > 1)
        text = "" if content is None or left_out else text_of(content)
        if text is None:
            return []
        choices.append(Choice(text, cut))
    return choices


def first_choice(response: Response) -> Any:
    key = response.provider.choices
    return response.body[key][0] if key else response.body


def refusal_in(body: Any) -> str | None:
    """The model's or the provider's words for not answering."""
    blocks = blocks_of(lookup(body, PROVIDERS["openai-responses"].content))
    found = [*(lookup(body, path) for path in REFUSALS), *(b.get("refusal") for b in blocks)]
    return next((str(getattr(each, "value", each)) for each in found if each), None)


def error_in(body: Any) -> str | None:
    """Why the request failed."""
    if (ending := lookup(body, "result.type")) in ("canceled", "expired"):  # Anthropic's batch
        return str(ending)
    error = next(filter(None, (lookup(body, path) for path in ERRORS)), None)
    if error is None:
        return None
    return str(lookup(error, "message") or lookup(error, "error.message") or error)
