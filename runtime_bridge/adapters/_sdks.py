"""What the adapters for OpenAI's and Anthropic's SDKs have in common."""

import inspect
from collections.abc import Awaitable, Iterable
from typing import Any

from lndl_compiler import ActionCall, DecodingGrammar
from lndl_compiler.internal import POSITIONAL, call_text, finished_reasons, native_arguments

from ..values import Reply
from ._replies import Json, reply_from
from ._streams import Chunks, Events, chunks_of

Answered = Reply | Awaitable[Reply] | Chunks


class SdkChat:
    """Holds the options that go with every request, and reads each response."""

    def __init__(
        self,
        options: Json,
        grammar: DecodingGrammar | str | None,
        grammar_field: str,
        finish_reasons: Iterable[str],
    ) -> None:
        for name in ("messages", "input"):
            if name in options:
                raise ValueError(
                    f"the turn writes each request's `{name}`; give yours to `run` as `system=` "
                    "and `history=`"
                )
        if options.get("n", 1) != 1:
            raise ValueError("a chat gives one reply, so it does not take `n`")
        self._options = _with_grammar(options, grammar, grammar_field)
        self._finished = finished_reasons(finish_reasons)

    def _request(self, tools: list[Json], **fields: Any) -> Json:
        request = self._options | fields
        if tools:
            request["tools"] = [*(request.get("tools") or ()), *tools]
        return request

    def _read(self, response: Any, events: Events) -> Answered:
        async def later() -> Reply:
            return self._reply(await response)

        if self._options.get("stream"):
            return chunks_of(response, events, self._reply)
        return later() if inspect.isawaitable(response) else self._reply(response)

    def _reply(self, response: Any) -> Reply:
        return reply_from(response, self._finished)


def _with_grammar(options: Json, grammar: DecodingGrammar | str | None, field: str) -> Json:
    """`options`, with the grammar at the dotted path `field` of the request's body."""
    if grammar is None:
        return options
    *parents, last = ["extra_body", *field.split(".")]
    here = options = dict(options)
    for key in parents:
        here[key] = here = dict(here.get(key) or {})
    here[last] = str(grammar)
    return options


def named_arguments(call: ActionCall) -> Json:
    if any(name.startswith(POSITIONAL) for name in call.arguments):
        raise ValueError(
            f"{call.name!r} has positional arguments; compile with `tools` to name them"
        )
    return call.arguments


def action_call(identity: str, function: str, arguments: Any) -> ActionCall:
    try:
        parsed = native_arguments(arguments)
    except (ValueError, RecursionError) as failure:
        raise ValueError(
            f"the arguments of {function!r} are not a JSON object: {failure}"
        ) from None
    return ActionCall(identity, function, parsed, call_text(function, parsed))
