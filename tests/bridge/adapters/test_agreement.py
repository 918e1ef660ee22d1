"""What the providers' own SDKs say and do, beside our table and adapters."""

import asyncio
import json
from typing import get_args

import anthropic.types
import anthropic.types.beta
import botocore.session
import openai.types.responses
import pytest
from google.genai.types import FinishReason
from mcp import Client, types
from mcp.server.mcpserver import MCPServer
from mcp.shared.exceptions import UrlElicitationRequiredError
from openai.types.chat.chat_completion import Choice
from openai.types.responses.response import IncompleteDetails
from pydantic_ai import messages

from lndl_compiler.providers import table
from lndl_compiler.providers.records import replies_in
from runtime_bridge import Policy, Turn, TurnError, arun, run
from runtime_bridge.adapters import reply_from
from runtime_bridge.adapters.mcp import executor, list_tools
from tests.bridge.adapters.support import SDKS, chat_for, each_sdk, said, sent, whole_or_streamed
from tests.bridge.support import ANSWER, Script, calls, read
from tests.provider import completion, events_of, message, response, tool_call


@pytest.fixture
def litellm(monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("LITELLM_MODE", "PRODUCTION")
    return pytest.importorskip("litellm")


def test_the_table_names_every_reason_of_every_sdk(litellm):
    bedrock = botocore.session.get_session().get_service_model("bedrock-runtime")
    reasons = [
        *get_args(Choice.model_fields["finish_reason"].annotation),
        *get_args(openai.types.responses.ResponseStatus),
        *get_args(get_args(IncompleteDetails.model_fields["reason"].annotation)[0]),
        *get_args(anthropic.types.StopReason),
        *get_args(anthropic.types.beta.BetaStopReason),
        *(each.value for each in FinishReason),
        *bedrock.shape_for("StopReason").enum,
        *get_args(messages.FinishReason),
        *litellm.litellm_core_utils.core_helpers._FINISH_REASON_MAP,
    ]
    groups = [table.FINISHED, table.CUT, table.REFUSED, table.HALTED]
    assert len(reasons) > 90
    assert [r for r in reasons if sum(r.lower() in group for group in groups) != 1] == []


def test_litellms_word_for_a_full_context_ends_the_turn(litellm):
    choice = {"finish_reason": "model_context_window_exceeded", "message": {"content": "OUT{"}}
    given = litellm.ModelResponse(choices=[choice])
    assert given.choices[0].finish_reason == "length"
    with pytest.raises(TurnError, match="context window"):
        run("Go.", chat=Script(reply_from(given)))


@whole_or_streamed
@pytest.mark.parametrize(
    ("sdk", "body", "words"),
    [
        ("responses", response("Half", "failed", error={"message": "No GPU."}), "No GPU"),
        ("anthropic", message("Searching.", "pause_turn"), "paused"),
    ],
)
def test_a_failure_that_asking_again_cannot_fix_ends_the_turn(provider, stream, sdk, body, words):
    provider.script = [body]
    with pytest.raises(TurnError, match=words) as caught:
        run("Go.", chat=chat_for(provider, sdk, stream=stream))
    assert (caught.value.reason, len(provider.requests)) == ("host", 1)


def test_a_queued_response_and_a_newer_filter_end_the_turn():
    blocked = {"candidates": [{"finishReason": "IMAGE_SAFETY"}]}
    for body, reason in [(response("", "queued"), "host"), (blocked, "refusal")]:
        with pytest.raises(TurnError) as caught:
            run("Go.", chat=Script(reply_from(body)))
        assert caught.value.reason == reason


@pytest.mark.parametrize("name", ["background", "conversation", "previous_response_id"])
def test_options_that_cannot_work_are_refused(provider, name):
    with pytest.raises(ValueError, match=name):
        chat_for(provider, "responses", **{name: "x"})


@whole_or_streamed
def test_commentary_is_never_the_answer(provider, stream):
    draft = said('OUT{answer: "draft"}', "commentary")
    provider.script = [response("", items=[draft]), response("", items=[draft, said("Final.")])]
    assert replies_in(provider.script[1]) == [("Final.", False)]
    assert run("Go.", chat=chat_for(provider, "responses", stream=stream)).value.answer == "Final."


def test_text_marked_as_commentary_only_at_the_streams_end_raises_a_turn_error(provider):
    events = events_of(response("", items=[said("Hm.", "commentary"), said("Final.")]))
    provider.script = [[each for each in events if "item" not in each]]
    with pytest.raises(TurnError, match="stream's text"):
        run("Go.", chat=chat_for(provider, "responses", stream=True))


@whole_or_streamed
@pytest.mark.parametrize(
    ("texts", "answer"),
    [([ANSWER, "Done"], "fine"), (['OUT{answer: "fi', 'ne"}'], "fine"), (["a", None, "b"], "a\nb")],
)
def test_adjacent_text_blocks_are_joined_and_separated_ones_get_a_newline(
    provider, stream, texts, answer
):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": ""}
    blocks = [{"type": "text", "text": text} if text else thinking for text in texts]
    provider.script = [message("", blocks=blocks)]
    assert run("Go.", chat=chat_for(provider, "anthropic", stream=stream)).value.answer == answer


def test_a_tool_that_bedrock_ran_itself_is_no_call():
    used = {"toolUse": {"toolUseId": "1", "name": "web", "input": {}, "type": "server_tool_use"}}
    body = {"output": {"message": {"content": [used, {"text": "Hi."}]}}, "stopReason": "end_turn"}
    assert run("Go.", chat=Script(reply_from(body))).value.answer == "Hi."


@pytest.mark.parametrize("index", [{"index": 0}, {}])
def test_streamed_calls_are_told_apart_by_their_ids(provider, index):
    pieces = [
        {"id": "1", "function": {"name": "read", "arguments": '{"path":'}},
        {"function": {"arguments": '"a"}'}},
        {"id": "2", "function": {"name": "read", "arguments": {"path": "b"}}},
    ]
    deltas = [{"delta": {"tool_calls": [each | index]}} for each in pieces]
    provider.script = [
        [{"choices": [d]} for d in (*deltas, {"finish_reason": "tool_calls"})],
        "Hi.",
    ]
    chat, policy = chat_for(provider, "openai", stream=True), Policy.named(foreign_calls="run")
    told = run("Go.", chat=chat, tools=[read], policy=policy).messages[2]["content"]
    assert "text of a" in told and "text of b" in told


@whole_or_streamed
def test_a_messages_phase_field_is_sent_back_only_to_the_responses_api(provider, stream):
    items = [said("Hm.", "commentary"), said(calls(a='read("x")'), "final_answer")]
    provider.script = [response("", items=items), 429, "Hi.", "Hi.", "Hi.", "Hi."]
    chat = chat_for(provider, "responses", stream=stream)
    with pytest.raises(TurnError) as caught:
        run("Go.", chat=chat, tools=[read])
    history = run(Turn.restore(caught.value.saved, tools=[read]), chat=chat).messages
    for sdk in SDKS:
        run("Again.", chat=chat_for(provider, sdk), history=history)
    phases = [[m["phase"] for m in sent(r)[1] if "phase" in m] for r in provider.requests[1:]]
    assert phases == [["final_answer"], ["final_answer"], [], [], ["final_answer"]]
    assert history[1]["phase"] == "final_answer"


def test_a_stream_that_is_closed_early_keeps_its_phase(provider):
    hopeless = "```lndl\n<lvar a>1</lvar>\n<lvar a>2</lvar>\n<lvar b>and so on, at some length"
    events = list(events_of(response("", items=[said(hopeless, "final_answer")])))
    provider.script = [events[:-1], "Hi."]
    run("Go.", chat=chat_for(provider, "responses", stream=True))
    assert provider.requests[1]["input"][1]["phase"] == "final_answer"


@each_sdk
def test_an_option_that_is_none_is_not_sent(provider, sdk):
    provider.script = ["Hi."]
    options = dict.fromkeys(["stream_options", "temperature", "n", "tools", "timeout"])
    run("Go.", chat=chat_for(provider, sdk, stream=True, extra_body={"a": None}, **options))
    (request,) = provider.requests
    assert request.keys().isdisjoint(options) and request["a"] is None


def test_a_dotted_name_goes_out_in_a_form_that_providers_take(provider):
    def native(request):
        name = request["tools"][0]["function"]["name"]
        assert name.replace("_", "").isalnum() and "files.read" in json.dumps(request["tools"])
        return completion("", "tool_calls", tool_calls=[tool_call(name, "{}")])

    provider.script, ran = [native, ANSWER], []
    options = {
        "tools": [{"name": "files.read"}],
        "policy": Policy.named("lndl", foreign_calls="run"),
    }
    run("Go.", chat=chat_for(provider, "openai"), execute=ran.append, **options)
    assert [call.function for call in ran] == ["files.read"]


def test_an_mcp_url_elicitation_error_shows_its_url_to_the_model():
    server, chat = MCPServer("files"), Script(calls(a="files()"), "Please sign in.")

    @server.tool()
    def files() -> str:
        url = "https://example.com/sign-in"
        asked = types.ElicitRequestURLParams(message="Sign in", url=url, elicitation_id="1")
        raise UrlElicitationRequiredError([asked])

    async def main():
        async with Client(server) as client:
            await arun("Go.", chat=chat, tools=await list_tools(client), execute=executor(client))

    asyncio.run(main())
    assert "https://example.com/sign-in (Sign in)" in chat.last
