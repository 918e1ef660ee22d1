"""A provider's cache serves a request only as far as it repeats an earlier one."""

import asyncio
from copy import deepcopy
from itertools import pairwise

import anthropic
import pytest

from runtime_bridge import run
from runtime_bridge.adapters.anthropic import AnthropicChat
from tests.bridge.adapters.support import chat_for, each_sdk, sent
from tests.bridge.support import ANSWER, Stock, calls, read
from tests.provider import completion, message

#: Two turns, in which the third and fourth requests are repairs.
REPLIES = [calls(a='read("x")'), calls(b="raed()"), calls(b="read()"), calls(b='read("y")')]
REPLIES += [ANSWER, ANSWER]
OURS, HOUR = {"type": "ephemeral"}, {"type": "ephemeral", "ttl": "1h"}
MARKED = {"type": "text", "text": "Rules.", "cache_control": HOUR}


def assert_each_repeats_the_last(requests, changed=()):
    """`requests` are (system, messages). Those that are `changed` lose their last message."""
    assert len(requests) >= len(REPLIES) and "Did you mean" in str(requests[2][1][-1])
    for number, ((system, earlier), (same, later)) in enumerate(pairwise(requests)):
        lasting = earlier[:-1] if number in changed else earlier
        assert (system, lasting) == (same, later[: len(lasting)])


def two_turns(provider, chat):
    provider.script = list(REPLIES)
    first = run("Go.", chat=chat, tools=[read], system="Be brief.")
    run("Again.", chat=chat, tools=[read], system="Be brief.", history=first.messages)


def marks(request):
    """Each mark of the system prompt and the messages, by where it is."""
    found = {"system": request["system"]}
    found |= {at: each["content"] for at, each in enumerate(request["messages"])}
    blocks = [(at, each) for at, listed in found.items() for each in listed if type(each) is dict]
    return [(at, each["cache_control"]) for at, each in blocks if "cache_control" in each]


@each_sdk
def test_each_sdk_request_keeps_the_previous_ones_messages_as_its_prefix(provider, sdk):
    two_turns(provider, chat_for(provider, sdk))
    assert_each_repeats_the_last(list(map(sent, provider.requests)), changed=(2, 3))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (anthropic.Anthropic, {"api_key": "none"}),
        (
            anthropic.AnthropicBedrock,
            {"aws_access_key": "none", "aws_secret_key": "none", "aws_region": "us-east-1"},
        ),
        (anthropic.AnthropicVertex, {"access_token": "none", "project_id": "p", "region": "r"}),
    ],
)
def test_anthropic_marks_the_last_message_that_will_not_change(provider, kind, options):
    two_turns(provider, AnthropicChat(kind(base_url=provider.url, **options), "small"))
    expected = [[("system", OURS), (at, OURS)] for at in (0, 2, 3, 5, 8, 10)]
    assert list(map(marks, provider.requests)) == expected


def said(*blocks):
    return [{"role": "user", "content": list(blocks)}, {"role": "assistant", "content": "OK."}]


@pytest.mark.parametrize(
    ("options", "history", "expected"),
    [
        ({"cache": False}, [], []),
        ({"extra_body": {"cache_control": HOUR}}, [], []),
        ({}, said(MARKED), [(0, HOUR)]),
        ({}, said({"type": "tool_result", "tool_use_id": "x", "content": [MARKED]}), []),
        ({"system": [MARKED]}, [], [("system", HOUR), ("system", OURS), (0, OURS)]),
        ({"system": [MARKED] * 3}, [], [("system", HOUR)] * 3 + [(0, OURS)]),
        ({"system": [MARKED] * 4}, [], [("system", HOUR)] * 4),
        ({"tools": [{"name": n, "cache_control": HOUR} for n in "abc"]}, [], [(0, OURS)]),
    ],
)
def test_the_hosts_own_cache_settings_take_priority(provider, options, history, expected):
    provider.script = ["Hi."]
    run("Go.", chat=chat_for(provider, "anthropic", **options), history=history)
    assert marks(provider.requests[0]) == expected


def test_cache_marks_do_not_change_the_hosts_messages(provider):
    provider.script, messages = ["Hi."], said({"type": "text", "text": "Go."})[:1]
    before = deepcopy(messages)
    chat_for(provider, "anthropic")(messages)
    assert (
        messages == before and "cache_control" in provider.requests[0]["messages"][0]["content"][0]
    )


@pytest.mark.parametrize("name", ["gpt-5.5", "claude-haiku-4-5", "claude-opus-4-8"])
def test_each_pydantic_ai_request_keeps_the_previous_one_as_its_prefix(provider, name):
    import openai
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    from runtime_bridge.adapters.pydantic_ai import LndlModel

    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    replies, address = [*REPLIES, ANSWER, ANSWER], {"base_url": provider.url, "api_key": "none"}
    if is_claude := name.startswith("claude"):
        fields = {"id": "1", "model": name, "role": "assistant"}
        provider.script = [message(each, blocks=[thinking], **fields) for each in replies]
        client = anthropic.AsyncAnthropic(**address)
        wrapped = AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))
    else:
        provider.script = list(map(completion, replies))
        client = openai.AsyncOpenAI(**address)
        wrapped = OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client))

    def flaky(path: str) -> str:
        if path == "y":
            raise ModelRetry("Not that one.")
        return path

    flaky.__name__, model = "read", LndlModel(wrapped)
    options = {"retries": 3, "system_prompt": "Be brief.", "model_settings": {"max_tokens": 99}}
    agent = Agent(model, output_type=model.output_type, tools=[flaky], **options)

    @agent.output_validator
    def check(answer):
        if len(provider.requests) == len(REPLIES):
            raise ModelRetry("Say more.")
        if len(provider.requests) == len(REPLIES) + 1:
            Stock(item="pen")
        return answer

    agent.run_sync("Again.", message_history=agent.run_sync("Go.").all_messages())
    requests = list(map(sent, provider.requests))
    assert_each_repeats_the_last(requests)
    later = requests[-1][1]
    assert "Say more." in str(later[-3]) and "count: Field required" in str(later[-1])
    assert str(later).count("'signed'") == (7 if is_claude else 0)


def test_each_langgraph_request_keeps_the_previous_one_as_its_prefix():
    from langchain_core.messages import AIMessage
    from langchain_core.runnables import RunnableLambda
    from langgraph.graph import START, StateGraph
    from langgraph.prebuilt import ToolNode

    from runtime_bridge.adapters.langgraph import LndlState, model_node, route

    requests = []

    def model(messages):
        system, *rest = ((each.type, each.content) for each in messages)
        requests.append((system, rest))
        return AIMessage(REPLIES[len(requests) - 1])

    graph = StateGraph(LndlState).add_node("model", model_node(RunnableLambda(model), [read]))
    graph.add_node("tools", ToolNode([read])).add_edge(START, "model").add_edge("tools", "model")
    app = graph.add_conditional_edges("model", route).compile()
    first = app.invoke({"messages": [("system", "Be brief."), ("user", "Go.")]})
    app.invoke({"messages": [*first["messages"], ("user", "Again.")]})
    assert_each_repeats_the_last(requests)


def test_each_lionagi_request_keeps_the_previous_one_as_its_prefix():
    from lionagi.testing import TestBranch

    from runtime_bridge.adapters.lionagi import LndlMiddle
    from tests.bridge.adapters.lionagi_support import read

    branch = TestBranch.from_text(REPLIES, tools=[read], system="Be brief.")
    for text in ("Go.", "Again."):
        asyncio.run(branch.operate(instruction=text, actions=True, middle=LndlMiddle()))
    payloads = [each.payload for each in TestBranch.calls(branch)]
    assert_each_repeats_the_last([(each.get("system"), each["messages"]) for each in payloads])
