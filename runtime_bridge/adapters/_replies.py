"""A provider's response as a `Reply`, by the compiler's table of providers. It needs no SDK."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from lndl_compiler.internal import (
    REFUSED,
    Response,
    blocks_of,
    error_in,
    finished_reasons,
    first_choice,
    lookup,
    read_response,
    refusal_in,
)

from ..values import Reply

Json = dict[str, Any]
# A native call is a block of one of these types, or is held under one of these keys.
_CALL_TYPES = ("tool_use", "function_call", "custom_tool_call")
_CALL_KEYS = ("function", "custom", "function_call", "functionCall", "toolUse")


def reply_from(response: Any, finish_reasons: Iterable[str] = ()) -> Reply:
    """The `Reply` in a provider's response: an SDK's object, or its JSON as a dict.

    `finish_reasons` are your server's own words for a whole reply. A response that holds no
    reply is a `ValueError`.

    >>> reply_from({"message": {"content": "OUT{n:"}, "done_reason": "length"}).cut_reason
    'length'
    """
    body = plain(response)
    found = read_response([[body]], finished_reasons(finish_reasons))
    if not (found and found.choices[0].text) and (error := error_in(body)):
        raise ValueError(f"the request failed: {error}")  # some gateways send it with status 200
    if found is None:
        if refusal := refusal_in(body):
            return Reply(refusal=refusal)
        raise ValueError(f"the response holds no reply; it has {', '.join(map(repr, body))}")
    text, cut = found.choices[0]
    counts: dict[str, Any] = {
        name: _total(body, paths) for name, paths in found.provider.usage._asdict().items()
    }
    refusal = refusal_in(body) or refusal_for(cut)
    return Reply(text, cut, tool_calls=list(_native_calls(found)), refusal=refusal, **counts)


def refusal_for(cut: str | bool) -> str | None:
    """What to say for a finish reason after which asking again is no use."""
    if str(cut).lower() not in REFUSED:
        return None
    if cut == "refusal":
        return "It gave no reason."
    return f"The provider's content filter stopped the reply ({cut})."


def plain(given: Any) -> Json:
    data = given.model_dump(warnings=False) if isinstance(given, BaseModel) else given
    if not isinstance(data, Mapping):  # the SDKs hand back a body that is not JSON as text
        raise ValueError(f"expected the provider's JSON, and got {str(given)[:200]!r}")
    return dict(data)


def _total(body: Json, paths: Iterable[str]) -> int | None:
    counts = [count for path in paths if (count := lookup(body, path)) is not None]
    return sum(counts) if counts else None


def _native_calls(response: Response) -> Iterator[tuple[str, Any]]:
    provider, choice = response.provider, first_choice(response)
    for block in blocks_of(lookup(choice, provider.content)):
        if block.get("type") in _CALL_TYPES or any(map(block.get, _CALL_KEYS)):
            yield _call_in(block)
    for listed in filter(None, (lookup(choice, path) for path in provider.calls)):
        yield from map(_call_in, [listed] if isinstance(listed, dict) else listed)


def _call_in(entry: Json) -> tuple[str, Any]:
    call = next(filter(None, map(entry.get, _CALL_KEYS)), entry)
    given = (call.get(key) for key in ("arguments", "input", "args"))
    return call.get("name") or "", next((each for each in given if each is not None), "")
