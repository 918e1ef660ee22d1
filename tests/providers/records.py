"""Each provider's records, built with its SDK's own types, with reasoning where it has any."""

import anthropic.types as anthropic
import ollama
from anthropic.types.messages import MessageBatchIndividualResponse
from botocore.session import get_session
from botocore.validate import validate_parameters
from openai.types import Completion
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

THOUGHT = "OUT{n: 2}"
CONVERSE = get_session().get_service_model("bedrock-runtime").shape_for("ConverseResponse")


def halves(text):
    return text[:4], text[4:]


def openai_chat(text, reason):
    message = {"role": "assistant", "content": text, "reasoning_content": THOUGHT}
    choice = {"index": 0, "message": message, "finish_reason": reason}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    usage["prompt_tokens_details"] = {"cached_tokens": 4, "cache_write_tokens": 3}
    usage["completion_tokens_details"] = {"reasoning_tokens": 2}
    return ChatCompletion(
        id="1", created=0, model="m", object="chat.completion", choices=[choice], usage=usage
    )


def openai_completion(text, reason):
    choice = {"index": 0, "text": text, "finish_reason": reason}
    return Completion(id="1", created=0, model="m", object="text_completion", choices=[choice])


def openai_response(text, reason, /, items=(), **fields):
    status = reason if reason in ("completed", "failed", "cancelled") else "incomplete"
    reasoning = {"id": "r", "type": "reasoning", "summary": []}
    reasoning["content"] = [{"type": "reasoning_text", "text": THOUGHT}]
    content = [{"type": "output_text", "text": t, "annotations": []} for t in halves(text)]
    message = {"id": "m", "type": "message", "role": "assistant", "status": "completed"}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    usage["input_tokens_details"] = {"cached_tokens": 4, "cache_write_tokens": 3}
    usage["output_tokens_details"] = {"reasoning_tokens": 2}
    return Response(
        id="1",
        created_at=0,
        model="m",
        object="response",
        output=[reasoning, message | {"content": content}, *items],
        parallel_tool_calls=True,
        tool_choice="auto",
        tools=[],
        status=status,
        incomplete_details={"reason": reason} if status == "incomplete" else None,
        usage=usage,
        **fields,
    )


def anthropic_message(text, reason):
    blocks = [{"type": "thinking", "thinking": THOUGHT, "signature": ""}]
    blocks += [{"type": "text", "text": each} for each in halves(text)]
    usage = {"input_tokens": 3, "cache_read_input_tokens": 4, "cache_creation_input_tokens": 3}
    usage |= {"output_tokens": 5, "output_tokens_details": {"thinking_tokens": 2}}
    return anthropic.Message(
        id="1",
        type="message",
        role="assistant",
        model="m",
        content=blocks,
        stop_reason=reason,
        usage=usage,
    )


def anthropic_batch(text, reason):
    result = {"type": "succeeded", "message": anthropic_message(text, reason)}
    return MessageBatchIndividualResponse(custom_id="1", result=result)


def ollama_chat(text, reason):
    message = ollama.Message(role="assistant", content=text, thinking=THOUGHT)
    return ollama.ChatResponse(
        model="m", message=message, done=True, done_reason=reason, eval_count=5
    )


def ollama_generate(text, reason):
    return ollama.GenerateResponse(
        model="m", response=text, thinking=THOUGHT, done=True, done_reason=reason
    )


def bedrock(text, reason):
    first, second = halves(text)
    blocks = [{"reasoningContent": {"reasoningText": {"text": THOUGHT}}}, {"text": first}]
    blocks.append({"citationsContent": {"content": [{"text": second}]}})
    usage = {"inputTokens": 3, "cacheReadInputTokens": 4, "cacheWriteInputTokens": 3}
    body = {
        "output": {"message": {"role": "assistant", "content": blocks}},
        "stopReason": reason,
        "usage": usage | {"outputTokens": 5, "totalTokens": 15},
        "metrics": {"latencyMs": 1},
    }
    validate_parameters(body, CONVERSE)
    return body


def dumps_of(made):
    """As people save an SDK's object: with or without nulls, by field name or as it was sent."""
    if isinstance(made, dict):
        return [made]
    return [
        made.model_dump(mode="json", by_alias=by_alias, exclude_none=exclude_none)
        for by_alias in (False, True)
        for exclude_none in (False, True)
    ]
