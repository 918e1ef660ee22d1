import asyncio

import anthropic
import openai
import pytest

from lndl_compiler import Compiler, decoding_grammar
from runtime_bridge import Policy, TurnError, arun, run
from runtime_bridge.adapters import anthropic as anthropic_adapter
from runtime_bridge.adapters import openai as openai_adapter
from tests.bridge.support import ANSWER, calls, read
from tests.provider import completion, message, tool_call

CALL = calls(a='read("x")')
SDKS = {
    "openai": (openai_adapter.OpenAIChat, openai.OpenAI, openai.AsyncOpenAI),
    "anthropic": (anthropic_adapter.AnthropicChat, anthropic.Anthropic, anthropic.AsyncAnthropic),
}
TOOL_USE = {"type": "tool_use", "id": "x", "name": "read", "input": {"path": "x"}}
THINKING = {"type": "thinking", "thinking": CALL, "signature": ""}
each_sdk = pytest.mark.parametrize("sdk", SDKS)


def chat_for(provider, sdk, is_async=False, **options):
    client = SDKS[sdk][1 + is_async](base_url=provider.url, api_key="none", max_retries=0)
    return SDKS[sdk][0](client, "small", **options)


@each_sdk
@pytest.mark.parametrize("is_async", [False, True])
def test_a_turn_with_its_tokens(provider, sdk, is_async):
    provider.script = [CALL, ANSWER]
    given = {"chat": chat_for(provider, sdk, is_async), "tools": [read]}
    outcome = asyncio.run(arun("Go.", **given)) if is_async else run("Go.", **given)
    assert outcome.value.answer == "fine"
    assert (outcome.spend.input_tokens, outcome.spend.output_tokens) == (20, 6)
    last = provider.requests[-1]
    assert "text of x" in last["messages"][-1]["content"] and "tools" not in last
    assert "Reply in LNDL" in str(last["system"] if sdk == "anthropic" else last["messages"][0])


@pytest.mark.parametrize(
    ("sdk", "body", "cause"),
    [
        ("openai", completion(CALL, "length"), "truncated"),
        ("openai", completion(None), "no-call-or-answer"),
        ("openai", completion(None, tool_calls=[tool_call("read", "{")]), "foreign-call"),
        ("anthropic", message(CALL, "max_tokens"), "truncated"),
        ("anthropic", message(CALL, "model_context_window_exceeded"), "truncated"),
        ("anthropic", message(None), "no-call-or-answer"),
        ("anthropic", message(None, blocks=[THINKING]), "no-call-or-answer"),
        ("anthropic", message(None, "tool_use", [TOOL_USE]), "foreign-call"),
    ],
)
def test_what_makes_a_repair_round(provider, sdk, body, cause):
    provider.script = [body, ANSWER]
    spend = run("Go.", chat=chat_for(provider, sdk), tools=[read]).spend
    assert (spend.repair_causes, spend.tool_calls) == ((cause, None), 0)
    assert all(each["content"] for each in provider.requests[-1]["messages"])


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
    ],
)
def test_what_ends_a_turn(provider, sdk, body, reason, said):
    provider.script = [body]
    with pytest.raises(TurnError, match=said) as raised:
        run("Go.", chat=chat_for(provider, sdk))
    assert (raised.value.reason, raised.value.spend.requests) == (reason, 1)


@each_sdk
def test_schemas_and_a_grammar_are_sent(provider, sdk):
    native = completion(None, tool_calls=[tool_call("read", '{"path": "x"}')])
    provider.script = [native if sdk == "openai" else message(None, blocks=[TOOL_USE]), ANSWER]
    grammar, body = decoding_grammar(dialect="gbnf"), {"a": {"b": 1}}
    chat = chat_for(provider, sdk, grammar=grammar, grammar_field="a.g", extra_body=body)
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
    for sent in (adapter.to_tool_call(call), shape.model_validate(adapter.to_tool_call(call))):
        back = adapter.from_tool_call(sent)
        assert (back.name, back.function, back.arguments) == ("a", "read", {"path": "x"})
    with pytest.raises(ValueError, match="positional"):
        adapter.to_tool_call(*Compiler().compile(CALL).calls)
    with pytest.raises(ValueError, match=r"not a JSON object|not a tool call"):
        adapter.from_tool_call(tool_call("read", '{"path": "cut'))
