import asyncio

import anthropic
import openai
import pytest

from lndl_compiler import Compiler, decoding_grammar
from runtime_bridge import Policy, Reply, Turn, TurnError, arun, run
from runtime_bridge.adapters import anthropic as anthropic_adapter
from runtime_bridge.adapters import openai as openai_adapter
from runtime_bridge.adapters import reply_from
from tests.bridge.adapters.support import (
    chat_for,
    each_sdk,
    sent,
    whole_or_streamed,
)
from tests.bridge.support import ANSWER, calls, read
from tests.provider import WAIT, completion, events_of, message, response, tool_call
from tests.providers import records

CALL = calls(a='read("x")')
FUNCTION_CALL = {"type": "function_call", "call_id": "x", "name": "read"}
FUNCTION_CALL["arguments"] = '{"path": "x"}'
REFUSAL = {"type": "message", "content": [{"type": "refusal", "refusal": "I won't."}]}
TOOL_USE = {"type": "tool_use", "id": "x", "name": "read", "input": {"path": "x"}}
THINKING = {"type": "thinking", "thinking": CALL, "signature": ""}
each_client = pytest.mark.parametrize("is_async", [False, True])
BODIES = {"openai": completion, "anthropic": message, "responses": response}


def go(provider, sdk, is_async, stream, instruction="Go.", **given):
    given["chat"] = chat_for(provider, sdk, is_async, stream=stream)
    return asyncio.run(arun(instruction, **given)) if is_async else run(instruction, **given)


@each_sdk
@each_client
@whole_or_streamed
def test_each_sdk_completes_a_turn_with_a_call_and_counts_its_tokens(
    provider, sdk, is_async, stream
):
    provider.script, events = [CALL, ANSWER], []
    outcome = go(provider, sdk, is_async, stream, tools=[read], on_event=events.append)
    assert outcome.value.answer == "fine"
    assert (outcome.spend.input_tokens, outcome.spend.output_tokens) == (20, 6)
    system, messages = sent(provider.requests[-1])
    assert "text of x" in messages[-1]["content"] and "tools" not in provider.requests[-1]
    assert "<lact r1>" in system and messages[-2]["content"] == CALL
    assert any(event.kind == "partial" for event in events) == stream


@each_sdk
def test_a_conversation_reaches_the_provider_untouched(provider, sdk):
    provider.script = [ANSWER, ANSWER]
    parts = [{"type": "text", "text": "Look."}, {"type": "picture", "data": "AA=="}]
    first = go(provider, sdk, False, False, parts, system="Be brief.")
    go(provider, sdk, False, False, "Again.", system="Be brief.", history=first.messages)
    system, messages = sent(provider.requests[1])
    assert system.count("Be brief.") == 1 and "plain text" in system
    assert [each["role"] for each in messages] == ["user", "assistant", "user"]
    assert messages[0]["content"] == parts


@whole_or_streamed
@pytest.mark.parametrize(
    ("sdk", "body"),
    [
        ("openai", records.openai_chat(ANSWER, "stop")),
        ("anthropic", records.anthropic_message(ANSWER, "end_turn")),
        ("responses", records.openai_response(ANSWER, "completed")),
    ],
)
def test_cached_and_reasoning_tokens_are_parts_of_the_totals(provider, sdk, body, stream):
    provider.script = [body.model_dump(mode="json", exclude_none=True)]
    spend = go(provider, sdk, False, stream).spend
    assert (spend.input_tokens, spend.cached_tokens, spend.cache_write_tokens) == (10, 4, 3)
    assert (spend.output_tokens, spend.reasoning_tokens, spend.requests) == (5, 2, 1)


@each_sdk
@each_client
def test_a_stream_that_cant_be_valid_is_closed(provider, sdk, is_async):
    hopeless = "```lndl\n<lvar a>1</lvar>\n<lvar a>2</lvar>\n<lvar b>and so on, at some length"
    provider.script = [[*list(events_of(BODIES[sdk](hopeless)))[:-3], WAIT], ANSWER]
    assert go(provider, sdk, is_async, True).spend.repair_rounds == 1
    assert provider.hung_up.is_set()


@each_sdk
@each_client
def test_a_stream_that_breaks_off_runs_nothing_and_can_be_resumed(provider, sdk, is_async):
    events = list(events_of(BODIES[sdk](CALL)))
    provider.script = [events[: -1 if sdk == "responses" else -2], ANSWER]
    with pytest.raises(TurnError, match="broke off") as raised:
        go(provider, sdk, is_async, True, tools=[read])
    spend = raised.value.spend
    assert (raised.value.reason, spend.requests, spend.tool_calls) == ("host", 1, 0)
    assert spend.input_tokens == (10 if sdk == "anthropic" else None)
    turn = Turn.restore(raised.value.saved, tools=[read])
    assert go(provider, sdk, is_async, True, turn).value.answer == "fine"


@each_sdk
def test_an_unknown_finish_reason_is_named_unless_the_host_adds_it(provider, sdk):
    provider.script = [BODIES[sdk](CALL, "all_done"), ANSWER] * 2
    assert go(provider, sdk, False, False, tools=[read]).spend.tool_calls == 0
    assert "all_done" in sent(provider.requests[1])[1][-1]["content"]
    chat = chat_for(provider, sdk, finish_reasons=["ALL_DONE"])
    assert run("Go.", chat=chat, tools=[read]).spend.tool_calls == 1


@whole_or_streamed
@pytest.mark.parametrize(("most", "cause"), [(3, "truncated"), (4, None)])
def test_a_response_that_fills_its_limit_is_cut_whatever_its_status(provider, stream, most, cause):
    provider.script = [response(CALL), response(ANSWER, usage={"output_tokens": 1})]
    chat = chat_for(provider, "responses", stream=stream, max_output_tokens=most)
    assert run("Go.", chat=chat, tools=[read]).spend.repair_causes == (cause, None)


@whole_or_streamed
def test_the_messages_of_a_response_are_not_run_together(provider, stream):
    provider.script = [response("One moment.", items=response(CALL)["output"]), ANSWER]
    spend = go(provider, "responses", False, stream, tools=[read]).spend
    assert (spend.repair_rounds, spend.tool_calls) == (0, 1)


def test_a_streams_closing_stop_does_not_hide_a_cut(provider):
    events = [*events_of(completion(CALL, "length")), *events_of(completion(None))]
    provider.script = [events, ANSWER]
    spend = go(provider, "openai", False, True, tools=[read]).spend
    assert (spend.repair_causes, spend.tool_calls) == (("truncated", None), 0)


@each_sdk
def test_a_chat_called_directly_sets_truncated_to_true_and_gives_the_cut_reason(provider, sdk):
    provider.script = [BODIES[sdk](CALL, "abort")]
    reply = chat_for(provider, sdk)([{"role": "user", "content": "Go."}])
    assert reply.truncated is True and reply.cut_reason == "abort"


@each_sdk
@pytest.mark.parametrize("option", ["messages", "input"])
def test_the_hosts_own_messages_are_refused_at_once(provider, sdk, option):
    with pytest.raises(ValueError, match="history="):
        chat_for(provider, sdk, **{option: [{"role": "system", "content": "Be brief."}]})


@pytest.mark.parametrize(
    ("sdk", "body", "cause"),
    [
        ("openai", completion(CALL, "length"), "truncated"),
        ("openai", completion(None), "no-call-or-answer"),
        ("openai", completion(None, tool_calls=[tool_call("read", "{")]), "foreign-call"),
        ("anthropic", message(CALL, "max_tokens"), "truncated"),
        ("openai", completion(CALL, "error"), "truncated"),
        ("responses", response(CALL, "incomplete"), "truncated"),
        ("responses", response(None), "no-call-or-answer"),
        ("responses", response(None, items=[FUNCTION_CALL]), "foreign-call"),
        ("anthropic", message(None), "no-call-or-answer"),
        ("anthropic", message(None, blocks=[THINKING]), "no-call-or-answer"),
        ("anthropic", message(None, "tool_use", [TOOL_USE]), "foreign-call"),
    ],
)
@whole_or_streamed
def test_a_cut_or_empty_reply_or_a_native_tool_call_leads_to_a_repair_round(
    provider, sdk, body, cause, stream
):
    provider.script = [body, ANSWER]
    spend = go(provider, sdk, False, stream, tools=[read]).spend
    assert (spend.repair_causes, spend.tool_calls) == ((cause, None), 0)
    assert all(each["content"] for each in sent(provider.requests[-1])[1])


@pytest.mark.parametrize(
    ("sdk", "body", "reason", "said"),
    [
        ("openai", completion(None, refusal="I won't."), "refusal", "I won't"),
        ("openai", completion(ANSWER, "content_filter"), "refusal", "content filter"),
        ("openai", {"error": {"message": "upstream"}}, "host", "upstream"),
        ("openai", 429, "host", "RateLimitError"),
        (
            "anthropic",
            message(ANSWER, "refusal", stop_details={"explanation": "No."}),
            "refusal",
            "No.",
        ),
        ("anthropic", {"error": {"message": "upstream"}}, "host", "upstream"),
        ("anthropic", 429, "host", "RateLimitError"),
        ("anthropic", message(CALL, "model_context_window_exceeded"), "host", "context"),
        ("responses", response(None, items=[REFUSAL]), "refusal", "I won't"),
        (
            "responses",
            response(ANSWER, "incomplete", incomplete_details={"reason": "content_filter"}),
            "refusal",
            "content filter",
        ),
        ("responses", response(None, "failed", error={"message": "upstream"}), "host", "upstream"),
    ],
)
@whole_or_streamed
def test_a_refusal_content_filter_or_provider_error_ends_the_turn(
    provider, sdk, body, reason, said, stream
):
    is_error = stream and isinstance(body, dict) and list(body) == ["error"]
    provider.script = [[body | {"type": "error"}] if is_error else body]
    with pytest.raises(TurnError, match=said) as raised:
        go(provider, sdk, False, stream)
    assert (raised.value.reason, raised.value.spend.requests) == (reason, 1)


@each_sdk
@whole_or_streamed
def test_schemas_and_a_grammar_are_sent(provider, sdk, stream):
    native = {
        "openai": completion(None, tool_calls=[tool_call("read", '{"path": "x"}')]),
        "anthropic": message(None, blocks=[TOOL_USE]),
        "responses": response(None, items=[FUNCTION_CALL]),
    }
    provider.script = [native[sdk], ANSWER]
    grammar, body = decoding_grammar(dialect="gbnf"), {"a": {"b": 1}}
    chat = chat_for(
        provider, sdk, grammar=grammar, grammar_field="a.g", extra_body=body, stream=stream
    )
    policy = Policy.named("lndl", foreign_calls="run")
    assert run("Go.", chat=chat, tools=[read], policy=policy).spend.tool_calls == 1
    for request in provider.requests:
        assert request["a"] == {"b": 1, "g": grammar.text} and "limit" in str(request["tools"])
    assert body == {"a": {"b": 1}}


@pytest.mark.parametrize(
    ("adapter", "shape"),
    [
        (openai_adapter, openai.types.chat.ChatCompletionMessageFunctionToolCall),
        (anthropic_adapter, anthropic.types.ToolUseBlock),
    ],
)
def test_calls_go_to_and_from_the_providers_shape(adapter, shape):
    (call,) = Compiler(tools=[read]).compile(CALL).calls
    for request in (adapter.to_tool_call(call), shape.model_validate(adapter.to_tool_call(call))):
        back = adapter.from_tool_call(request)
        assert (back.name, back.function, back.arguments) == ("a", "read", {"path": "x"})
    with pytest.raises(ValueError, match="positional"):
        adapter.to_tool_call(*Compiler().compile(CALL).calls)
    with pytest.raises(ValueError, match=r"not a JSON object|not a tool call"):
        adapter.from_tool_call(tool_call("read", '{"path": "cut'))


def test_reply_from_reads_other_providers_with_their_calls():
    body = records.bedrock(ANSWER, "tool_use")
    call = {"toolUse": {"toolUseId": "1", "name": "read", "input": {"path": "x"}}}
    body["output"]["message"]["content"].append(call)
    counts = {"input_tokens": 10, "output_tokens": 5, "cached_tokens": 4, "cache_write_tokens": 3}
    assert reply_from(body) == Reply(ANSWER, tool_calls=[("read", {"path": "x"})], **counts)
    local = records.ollama_chat(ANSWER, "length")
    local.message.tool_calls = [{"function": {"name": "read", "arguments": {}}}]
    assert reply_from(local) == Reply(ANSWER, "length", output_tokens=5, tool_calls=[("read", {})])
    assert reply_from({"promptFeedback": {"blockReason": "SAFETY"}}).refusal == "SAFETY"
    with pytest.raises(ValueError, match="no reply; it has 'id'"):
        reply_from({"id": 1})
