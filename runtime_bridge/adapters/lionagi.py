"""The lionagi adapter: a `middle=` for `branch.operate` that runs calls through `branch.act`."""

from collections.abc import Iterable
from typing import Annotated, Any

from attrs import evolve
from pydantic import BaseModel, create_model
from pydantic.json_schema import SkipJsonSchema

from lndl_compiler import ActionCall
from lndl_compiler.internal import ReplyReader, round_report

from ..host_types import Answer, Reply
from ..policy import DEFAULT, Policy, as_policy
from ..rounds.turn import Turn
from ..running.entry_points import arun
from . import needs
from ._sdks import plain
from .rounds import with_plain_floats

with needs("lionagi"):
    # This is private, but no public API stops later rounds from firing the user's prompt hook.
    from lionagi.operations._turn_origin import TurnOrigin
    from lionagi.operations.chat.chat import chat
    from lionagi.protocols.messages import ActionResponse, Instruction

__all__ = ["LndlMiddle"]
# lionagi's `operate` adds these fields to the response model, and runs any tool calls in them.
# They are hidden from the model, so that an answer can't trigger a call.
_ACTION_FIELDS = ("action_required", "action_requests", "action_responses", "action_strategy")
_Hidden = Annotated[None, SkipJsonSchema()]


class LndlMiddle:
    """Makes lionagi's `operate` use LNDL for its tool calls and its answer.

    Use it as `await branch.operate(instruction=…, actions=True, middle=LndlMiddle())`.
    """

    def __init__(
        self, policy: Policy | str = DEFAULT, *, finish_reasons: Iterable[str] = ()
    ) -> None:
        self._policy, self._reader = as_policy(policy), ReplyReader(finish_reasons)

    async def __call__(
        self,
        branch: Any,
        instruction: Any,
        chat_param: Any,
        parse_param: Any = None,
        clear_messages: bool = False,
        skip_validation: bool = False,
    ) -> Any:
        if clear_messages:
            branch.msgs.clear_messages()
        given = chat_param.to_dict()
        tools = [_without_null_descriptions(each) for each in given.get("tool_schemas") or ()]
        target = _target(given.get("response_format"))
        turn = Turn("", tools=tools, target=target, policy=self._policy)
        earlier = set(branch.progression)

        async def ask(messages: list[dict[str, str]], tools: Any = ()) -> Reply:
            system, *rounds = (message["content"] for message in messages)
            added = [key for key in branch.progression if key not in earlier]
            # Our own message has the results, delimited and capped; lionagi would add them again.
            shown = [key for key in added if not isinstance(branch.messages[key], ActionResponse)]
            before = given.get("progression") or [k for k in branch.progression if k in earlier]
            changes: dict[str, Any] = {"response_format": None, "tool_schemas": list(tools)}
            changes["progression"] = [*_without_reported_results(branch, before), *shown]
            if len(rounds) == 1:
                parts = (given.get("guidance"), system, rounds[0].strip())
                changes["guidance"] = "\n\n".join(str(part) for part in parts if part)
            else:
                changes |= dict.fromkeys(("guidance", "context", "images", "plain_content"))
                changes["turn_origin"] = TurnOrigin.no_origin()
            text = instruction if len(rounds) == 1 else rounds[-1]
            exchange: Any = await chat(branch, text, chat_param.with_updates(**changes), True)
            asked, answered = exchange
            await branch.msgs.a_add_message(instruction=asked)
            await branch.msgs.a_add_message(assistant_response=answered)
            return _reply(answered.response, answered.model_response, self._reader)

        async def execute(call: ActionCall) -> Any:
            request = {"function": call.function, "arguments": with_plain_floats(call.arguments)}
            (response,) = await branch.act(request, strategy="sequential", suppress_errors=False)
            return response.output

        outcome = await arun(turn, chat=ask, execute=execute)
        if skip_validation:
            return outcome.trace.rounds[-1].raw
        return outcome.value.answer if isinstance(outcome.value, Answer) else outcome.value


def _without_reported_results(branch: Any, keys: Iterable[Any]) -> list[Any]:
    """Drops lionagi's copies of tool results that our messages hold, so none is sent twice."""
    kept, are_reported = [], False
    for key in reversed(list(keys)):
        if isinstance(message := branch.messages[key], Instruction):
            are_reported = bool(round_report.read_report(str(message.content.instruction)).results)
        if not (are_reported and isinstance(message, ActionResponse)):
            kept.append(key)
    return kept[::-1]


def _target(response_format: Any) -> Any:
    if isinstance(response_format, BaseModel):
        response_format = type(response_format)
    if not isinstance(response_format, type):
        if response_format:
            raise TypeError("LndlMiddle needs a pydantic model as its response_format")
        return None
    fields = response_format.model_fields  # type: ignore[attr-defined]
    hidden: Any = {name: (_Hidden, None) for name in _ACTION_FIELDS if name in fields}
    if len(hidden) in (0, len(fields)):
        return None if hidden else response_format
    name = response_format.__name__.removesuffix("Response")
    return create_model(name, __base__=response_format, __doc__=response_format.__doc__, **hidden)


def _without_null_descriptions(schema: Any) -> Any:
    """Removes `"description": null`, which lionagi writes and JSON Schema does not allow."""
    if isinstance(schema, list):
        return list(map(_without_null_descriptions, schema))
    if not isinstance(schema, dict):
        return schema
    kept = (pair for pair in schema.items() if pair != ("description", None))
    return {key: _without_null_descriptions(value) for key, value in kept}


def _reply(text: str, raw: Any, reader: ReplyReader) -> Reply:
    try:
        return evolve(Reply(**reader.read(plain(raw))), text=text)
    except ValueError:  # some lionagi endpoints, such as CLI agents, use other response formats
        if isinstance(raw, dict) and raw.get("error"):
            raise
        return Reply(text, truncated=reader.cut(raw))
