"""LangGraph: a model node whose LNDL calls go to `ToolNode`, and whose `OUT` is typed output."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from inspect import isroutine
from itertools import groupby, takewhile
from typing import Any, NotRequired, cast

from lndl_compiler import ActionCall, LNDLError
from lndl_compiler.internal import (
    ReplyReader,
    as_json,
    call_text,
    exact_numbers,
    has_decimals,
    text_of,
)

from ..host_types import Reply
from ..prompting.sending import in_history
from . import needs
from .rounds import KEY, Played, Rounds, Status, played_in

with needs("langgraph"):
    from langchain_core.messages import (
        AIMessage,
        BaseMessage,
        HumanMessage,
        SystemMessage,
        ToolMessage,
    )
    from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool, create_schema_from_function
    from langchain_core.utils.function_calling import convert_to_openai_tool
    from langgraph.graph import END, MessagesState

__all__ = ["LndlState", "model_node", "route"]
#: The metadata key for a hash of a message's calls, which shows whether a host has edited them.
_AS_MADE = "lndl_calls"
_BINARY_BLOCKS = ("image", "image_url", "audio", "input_audio", "video", "file", "document")


class LndlState(MessagesState):
    output: NotRequired[Any]


def model_node(
    model: Runnable[Any, Any],
    tools: Iterable[Any] = (),
    target: Any = None,
    *,
    max_repairs: int = 3,
    finish_reasons: Iterable[str] = (),
    **settings: Any,
) -> Runnable[Any, dict[str, Any]]:
    """Builds a node that sends one request a step. Don't bind `tools`: the prompt lists them.

    It raises `LNDLError` for a refusal, or after `max_repairs` repair rounds in a row.
    """
    defined = [(convert_to_openai_tool(tool), tool) for tool in tools]
    definitions = [definition for definition, _ in defined]
    Rounds(target, definitions, **settings)  # a bad target or tool raises now
    reader = ReplyReader(finish_reasons)
    exact = {
        each.get("function", {}).get("name") for each, tool in defined if _takes_decimals(tool)
    }

    def arguments(call: ActionCall) -> Any:
        """Returns the arguments as plain JSON, with a number as text if its digits must be kept."""

        def decimal(number: exact_numbers.ExactFloat) -> str | float:
            is_text = call.function in exact or exact_numbers.is_rounded(number.digits)
            return number.digits if is_text else float(number)

        return exact_numbers.replace_exact(call.arguments, decimal)

    def after(messages: list[BaseMessage]) -> Rounds:
        history = (played_in(each.response_metadata) for each in messages)
        return Rounds(target, definitions, filter(None, history), **settings)

    def update(messages: list[BaseMessage], rounds: Rounds, response: AIMessage) -> dict[str, Any]:
        history = [played_in(each.response_metadata) for each in messages]
        reply = _reply(response, reader)
        played, calls, value = rounds.read(reply)
        repairs = list(takewhile(lambda each: each and _is_repair(each), reversed(history)))
        if _is_repair(played) and len(repairs) >= max_repairs:
            raise LNDLError(f"No usable reply after {max_repairs} repair(s). {played['error']}")
        made = [{"name": c.function, "args": arguments(c), "id": i} for i, c in calls.items()]
        message = AIMessage(
            played["reply"],
            # LangGraph would replace an earlier message that has the same id.
            id=None if any(each.id == response.id for each in messages) else response.id,
            tool_calls=made,
            response_metadata={**response.response_metadata, KEY: played, _AS_MADE: _digest(made)},
            usage_metadata=response.usage_metadata,
        )
        return {"messages": [message], "output": exact_numbers.replace_exact(value, _as_stored)}

    def step(state: Mapping[str, Any], config: RunnableConfig) -> dict[str, Any]:
        rounds = after(messages := state["messages"])
        return update(messages, rounds, model.invoke(_as_text(messages, rounds), config))

    async def astep(state: Mapping[str, Any], config: RunnableConfig) -> dict[str, Any]:
        rounds = after(messages := state["messages"])
        return update(messages, rounds, await model.ainvoke(_as_text(messages, rounds), config))

    return RunnableLambda(step, astep, name="lndl")


def route(state: LndlState) -> str:
    """After the model node: "tools" for calls, "model" for a repair round, or `END`."""
    if not isinstance(message := state["messages"][-1], AIMessage):
        return "model"  # the host has added a tool result or a message of its own
    played = played_in(message.response_metadata)
    return "tools" if message.tool_calls else "model" if played and played["error"] else END


def _digest(calls: Iterable[Mapping[str, Any]]) -> str:
    listed = [[call["id"], call["name"], call["args"]] for call in calls]
    return hashlib.sha256(json.dumps(listed, sort_keys=True, default=str).encode()).hexdigest()


def _as_it_stands(message: BaseMessage) -> Played | None:
    """Returns the round stored in a message, updated if the host edited or added tool calls."""
    played, calls = played_in(message.response_metadata), getattr(message, "tool_calls", ())
    same_ids = played and list(played["aliases"]) == [call["id"] for call in calls]
    digest = _digest(calls)
    if not calls or (same_ids and message.response_metadata.get(_AS_MADE, digest) == digest):
        return played
    known = played["aliases"] if played else {}
    aliases = {c["id"]: known.get(c["id"], f"e{number}") for number, c in enumerate(calls, 1)}
    written = (f"<lact {aliases[c['id']]}>{call_text(c['name'], c['args'])}</lact>" for c in calls)
    notices = ["The host changed your calls before they ran, to those shown."] if played else []
    changes = {"reply": "\n".join(written), "aliases": aliases, "error": None, "notices": notices}
    return cast(Played, changes)


def _is_repair(played: Played) -> bool:
    return bool(played["error"]) and not played["is_progress"]


def _as_stored(number: exact_numbers.ExactFloat) -> float | Decimal:
    """Converts a number to a float or `Decimal`: a checkpoint can't hold a float subclass."""
    return Decimal(number.digits) if exact_numbers.is_rounded(number.digits) else float(number)


def _takes_decimals(tool: Any) -> bool:
    """Whether a tool takes a `Decimal`, which its JSON Schema can't tell from `float | str`."""
    if isinstance(tool, BaseTool):
        tool = tool.get_input_schema()
    elif isroutine(tool):
        tool = create_schema_from_function("tool", tool)
    schema = getattr(tool, "__pydantic_core_schema__", None)
    return isinstance(schema, dict) and has_decimals(schema)


def _reply(response: AIMessage, reader: ReplyReader) -> Reply:
    cut = reader.cut(response.response_metadata)
    blocks = [response.content] if isinstance(response.content, str) else response.content
    native: list[Any] = [*response.tool_calls, *response.invalid_tool_calls]
    # From the Responses API, a refusal is one of the content's blocks.
    refusal = reader.refusal(cut, {"output": response.content})
    return Reply(
        text_of([{"text": each} if isinstance(each, str) else each for each in blocks]),
        truncated=cut,
        tool_calls=[(call["name"] or "", call["args"] or {}) for call in native],
        refusal=response.additional_kwargs.get("refusal") or refusal,
    )


def _as_text(messages: list[BaseMessage], rounds: Rounds) -> list[BaseMessage]:
    """Builds the request: the system prompt, then the history with each round's results as text."""
    system = list(takewhile(lambda each: isinstance(each, SystemMessage), messages))
    shown: list[BaseMessage] = [_one_system_message(system, rounds.guidance)]
    played = None

    def is_result(message: BaseMessage) -> bool:
        return isinstance(message, ToolMessage) and message.tool_call_id in ours

    ours = {i for m in messages if (p := _as_it_stands(m)) for i in p["aliases"]}
    for are_results, group in groupby(messages[len(system) :], is_result):
        if are_results and played:
            results = (_result(each) for each in group if isinstance(each, ToolMessage))
            shown.append(HumanMessage(rounds.report(played, results)))
            continue
        for message in group:
            played = _as_it_stands(message)
            shown.append(AIMessage(in_history(played["reply"])) if played else message)
            if played and played["error"]:
                shown.append(HumanMessage(played["error"]))
    return shown


def _one_system_message(system: list[BaseMessage], guidance: str) -> SystemMessage:
    """Merges the system messages, as some chat templates allow only one. Keeps `cache_control`."""
    contents = [*(each.content for each in system), guidance]
    parts = [part for each in contents for part in ([each] if isinstance(each, str) else each)]
    if len(texts := [part for part in parts if isinstance(part, str)]) == len(parts):
        return SystemMessage("\n\n".join(texts))
    return SystemMessage([{"type": "text", "text": p} if isinstance(p, str) else p for p in parts])


def _result(message: ToolMessage) -> tuple[str, str, Status, str]:
    status: Status = "failed" if message.status == "error" else "ok"
    blocks = [message.content] if isinstance(message.content, str) else message.content
    return message.tool_call_id, message.name or "", status, "\n".join(map(_block_text, blocks))


def _block_text(block: str | dict[str, Any]) -> str:
    if isinstance(block, str):
        return block
    kind = block.get("type")
    if kind in ("text", "text-plain", "file") and isinstance(block.get("text"), str):
        return str(block["text"])
    if kind not in _BINARY_BLOCKS:
        return as_json.json_text(block.get("json", block))
    holders = (block, block.get("file"), block.get("extras"))
    names = [each.get("filename") for each in holders if isinstance(each, dict)]
    said = filter(None, [kind, *names, block.get("title"), block.get("mime_type")])
    return f"({', '.join(said)}, not shown)"
