import asyncio

import openai
import pytest
from pydantic import BaseModel, field_validator
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool, UserError
from pydantic_ai import messages as m
from pydantic_ai.exceptions import ContentFilterError, UnexpectedModelBehavior, UsageLimitExceeded
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ToolOrOutput
from pydantic_ai.usage import RequestUsage, UsageLimits

from runtime_bridge.adapters.pydantic_ai import LndlModel
from tests.bridge.adapters.pydantic_ai_support import ANSWER, scripted
from tests.bridge.adapters.support import said
from tests.bridge.support import UNSENDABLE, Stock, calls, read
from tests.provider import pieces, response

CALL = calls(a='read("x")', b='read("y", limit=2)')


def ran(result):
    parts = (part for message in result.all_messages() for part in message.parts)
    return [part.content for part in parts if isinstance(part, m.ToolReturnPart)]


def test_calls_run_as_pydantic_ai_tool_calls_and_notes_persist_across_rounds():
    first = CALL.replace("<lact a", "<lvar note.item i>pen</lvar><lact a")
    agent, seen = scripted(first, "OUT{item: [note.item], count: 3}")
    result = agent.run_sync("Go.")
    assert (result.output, ran(result)) == (Stock(item="pen", count=3), ["text of x", "text of y"])
    assert "<result b>text of y" in seen[1]


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        ((CALL, "length"), "cut off"),
        (calls(a='read("x")', b="raed()"), "Did you mean"),
        ("", "no call"),
    ],
)
def test_a_bad_round_runs_nothing_and_is_retried(bad, told):
    agent, seen = scripted(bad, ANSWER)
    result = agent.run_sync("Go.")
    assert (result.output.count, ran(result), told in seen[1]) == (3, [], True)
    with pytest.raises(UnexpectedModelBehavior):
        scripted(bad, bad)[0].run_sync("Go.")


def test_approvals_stay_in_force_across_a_stored_history():
    tools = [Tool(read, requires_approval=True)]
    agent, seen = scripted(CALL, ANSWER, tools=tools, outputs=[DeferredToolRequests])
    paused = agent.run_sync("Go.")
    first, second = (call.tool_call_id for call in paused.output.approvals)
    history = m.ModelMessagesTypeAdapter.validate_json(paused.all_messages_json())
    decided = DeferredToolResults(approvals={first: True, second: False})
    assert agent.run_sync(message_history=history, deferred_tool_results=decided).output.count == 3
    assert "text of x" in seen[1] and "text of y" not in seen[1] and "denied" in seen[1]


def test_a_streamed_run_runs_its_calls_and_gives_the_typed_answer():
    async def main():
        async with scripted(CALL, ANSWER)[0].run_stream("Go.") as result:
            return await result.get_output(), ran(result)

    assert asyncio.run(main()) == (Stock(item="pen", count=3), ["text of x", "text of y"])


def test_a_streamed_run_never_takes_a_cut_reply_for_the_answer():
    async def main():
        async with scripted((ANSWER, "length"))[0].run_stream("Go.") as result:
            return await result.get_output()

    with pytest.raises(UnexpectedModelBehavior):
        asyncio.run(main())


def test_a_filtered_reply_and_a_wrong_output_type_raise():
    with pytest.raises(ContentFilterError):
        scripted((ANSWER, "content_filter"))[0].run_sync("Go.")
    with pytest.raises(UserError, match="own output_type"):
        scripted(ANSWER)[0].run_sync("Go.", output_type=Stock)


@pytest.mark.parametrize(("reply", "sent"), UNSENDABLE)
def test_a_reply_goes_back_in_a_form_that_providers_take(reply, sent):
    replies, texts = iter([reply, ANSWER]), []

    def answer(messages, info):
        texts[:] = [str(part.content) for each in messages for part in each.parts]
        return m.ModelResponse([m.TextPart(next(replies))])

    model = LndlModel(FunctionModel(answer), Stock)
    assert Agent(model, output_type=model.output_type).run_sync("Go.").output.count == 3
    assert texts[1] == sent and "\ud83d" not in "".join(texts)


@pytest.mark.parametrize("streamed", [False, True])
def test_the_agents_validation_context_reaches_a_validator_once(streamed):
    seen = []

    class Item(BaseModel):
        name: str

        @field_validator("name")
        @classmethod
        def _known(cls, name, info):
            seen.append((name, info.context))
            return info.context[name]

    def answer(messages, info):
        return m.ModelResponse([m.TextPart('OUT{name: "pen"}')])

    async def stream(deps):
        async with agent.run_stream("Go.", deps=deps) as result:
            return await result.get_output()

    model = LndlModel(FunctionModel(answer), Item)
    agent = Agent(model, output_type=model.output_type, validation_context=lambda run: run.deps)
    for deps in ({"pen": "Stift"}, {"pen": "stylo"}):
        item = asyncio.run(stream(deps)) if streamed else agent.run_sync("Go.", deps=deps).output
        assert (item.name, seen) == (deps["pen"], [("pen", deps)])
        seen.clear()


def test_a_real_model_is_sent_one_system_message(provider):
    provider.script = [CALL, "No LNDL here.", ANSWER, ANSWER]
    client = openai.AsyncOpenAI(base_url=provider.url, api_key="none")
    model = LndlModel(OpenAIChatModel("m", provider=OpenAIProvider(openai_client=client)), Stock)
    agent = Agent(
        model,
        output_type=model.output_type,
        tools=[read],
        system_prompt=["One.", "Two."],
        instructions=["Three.", lambda: "Four."],
    )
    agent.run_sync("Again.", message_history=agent.run_sync("Go.").all_messages())
    for request in provider.requests:
        (system,) = (each for each in request["messages"] if each["role"] == "system")
        assert system["content"].split()[:4] == ["One.", "Two.", "Three.", "Four."]
        assert system["content"].count("One.") == 1 and "read(" in system["content"]


def test_a_host_adds_its_servers_finish_reason():
    def answer(messages, info):
        return m.ModelResponse([m.TextPart(ANSWER)], provider_details={"finish_reason": "over"})

    model = LndlModel(FunctionModel(answer), Stock, finish_reasons=["over"])
    assert Agent(model, output_type=model.output_type).run_sync("Go.").output.count == 3


def in_prose(*replies, tools=(read,), **options):
    """An agent with no target, the instructions that it was sent, and how much it had written."""
    pending, sent, written = list(replies), [], []

    def answer(messages, info):
        sent.append(info.instructions)
        return m.ModelResponse([m.TextPart(pending.pop(0))])

    async def stream(messages, info):
        for piece in pieces(answer(messages, info).parts[0].content):
            written.append(piece)
            yield piece

    model = LndlModel(FunctionModel(answer, stream_function=stream))
    return Agent(model, output_type=model.output_type, tools=tools, **options), sent, written


@pytest.mark.parametrize("choice", ["none", ToolOrOutput([])])
def test_a_tool_that_the_choice_rules_out_does_not_run(choice):
    agent, sent, _ = in_prose(CALL, "Hello.", model_settings={"tool_choice": choice})
    result = agent.run_sync("Go.")
    assert (result.output.answer, ran(result), "read(" in sent[0]) == ("Hello.", [], False)


def test_a_deferred_tool_can_be_called_once_it_is_found():
    search = calls(s='search_tools(queries=["read"])')
    agent, sent, _ = in_prose(search, CALL, "Hello.", tools=[Tool(read, defer_loading=True)])
    assert ran(agent.run_sync("Go."))[1:] == ["text of x", "text of y"]
    assert ["read(path" in each for each in sent] == [False, True, True]


def test_tokens_are_counted_for_what_is_sent():
    class Counting(FunctionModel):
        async def count_tokens(self, messages, settings, parameters):
            assert not parameters.function_tools
            return RequestUsage(input_tokens=len(parameters.instruction_parts[0].content))

    model = LndlModel(Counting(lambda messages, info: pytest.fail()))
    limits = UsageLimits(input_tokens_limit=300, count_tokens_before_request=True)
    with pytest.raises(UsageLimitExceeded):
        Agent(model, output_type=model.output_type, tools=[read]).run_sync(
            "Go.", usage_limits=limits
        )


@pytest.mark.parametrize("tools", [(), (read,)])
def test_prose_streams_as_it_is_written(tools):
    answer = "It is `long`. " * 30 + "OK"
    replies = [f"Let me look.\n{CALL}"] * len(tools) + [f"<think>Hm.</think>{answer}"]
    agent, _, written = in_prose(*replies, tools=tools)

    async def main():
        async with agent.run_stream("Go.") as result:
            deltas = result.stream_text(delta=True, debounce_by=None)
            return [(text, len(written)) async for text in deltas], await result.get_output()

    deltas, output = asyncio.run(main())
    assert "".join(text for text, _ in deltas) == output.answer == answer
    assert len({count for _, count in deltas}) > 30


def test_a_long_lead_in_is_never_the_answer():
    replies = ["I will look at it. " * 20 + f"\n{CALL}", "Done."]

    async def streamed():
        async with in_prose(*replies)[0].run_stream("Go.") as result:
            return await result.get_output()

    async def handle(context, events):
        [event async for event in events]

    with pytest.raises(UnexpectedModelBehavior):
        asyncio.run(streamed())
    assert (
        in_prose(*replies)[0].run_sync("Go.", event_stream_handler=handle).output.answer == "Done."
    )


def test_the_responses_api_gets_its_messages_back_with_id_and_phase(provider):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"}
    items = [
        thought,
        said('OUT{item:"x",count:0}', "commentary"),
        said(CALL, "final_answer", "msg_2"),
    ]
    fields = {"id": "resp_1", "created_at": 1, "model": "gpt-5.5"}
    provider.script = [
        response("", items=items, **fields),
        response("", items=[said(ANSWER)], **fields),
    ]
    client = openai.AsyncOpenAI(base_url=provider.url, api_key="none")
    model = LndlModel(
        OpenAIResponsesModel("gpt-5.5", provider=OpenAIProvider(openai_client=client)), Stock
    )
    assert (
        Agent(model, output_type=model.output_type, tools=[read]).run_sync("Go.").output.count == 3
    )
    sent = [
        (each["id"], each.get("phase")) for each in provider.requests[1]["input"] if "id" in each
    ]
    assert sent == [("rs_1", None), ("msg_1", "commentary"), ("msg_2", "final_answer")]
