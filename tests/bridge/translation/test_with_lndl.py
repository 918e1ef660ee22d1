"""`with_lndl` under real clients, against a provider on loopback."""

import asyncio
import json
import logging
import time
from decimal import Decimal

import openai
import pytest
from pydantic import BaseModel

from runtime_bridge.adapters.openai import with_lndl
from tests.bridge.adapters.support import client_of
from tests.bridge.translation.support import Statement, capped, expected
from tests.drafts.support import rows
from tests.provider import completion, response

ROWS = rows(1000)
ASK = [{"role": "user", "content": "Extract it."}]
SCHEMA = Statement.model_json_schema()
FORMAT = {"type": "json_schema", "json_schema": {"name": "s", "schema": SCHEMA}}
FUNCTION = {"name": "save", "description": "Leave out fees.", "parameters": SCHEMA}
TOOL = {"type": "function", "function": FUNCTION}
SHORT = 'OUT{lines(desc,qty,price):[["é",1,2.5]],total:1}'
AS_JSON = {"lines": [{"desc": "é", "qty": 1, "price": 2.5}], "total": 1}


class Person(BaseModel):
    name: str
    tags: list[str]


def plain(provider, kind=openai.OpenAI, **options):
    return client_of(kind).with_options(base_url=provider.url, **options)


def create(client, **options):
    request = {"model": "m", "messages": ASK, "response_format": FORMAT} | options
    return client.chat.completions.create(**request)


def form(schema):
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "s", "schema": schema}}
    }


@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_all_1000_rows_arrive_over_several_requests_when_output_is_capped(provider, kind, api):
    provider.script, client = [capped(ROWS)] * 10, with_lndl(plain(provider, kind))
    if api == "chat":
        got = client.chat.completions.parse(model="m", messages=ASK, response_format=Statement)
    else:
        got = client.responses.parse(model="m", input="Extract it.", text_format=Statement)
    got = asyncio.run(got) if kind is openai.AsyncOpenAI else got
    assert (got.choices[0].message.parsed if api == "chat" else got.output_parsed) == expected(ROWS)
    assert got.usage.total_tokens == 13 * len(provider.requests) > 39
    assert all(
        each.keys() <= {"model", "messages", "input", "instructions", "stream"}
        for each in provider.requests
    )


@pytest.mark.parametrize("api", ["OpenAIChatModel", "OpenAIResponsesModel"])
def test_pydantic_ai_gets_a_thousand_rows(provider, api):
    from pydantic_ai import Agent
    from pydantic_ai.models import openai as models
    from pydantic_ai.providers.openai import OpenAIProvider

    provider.script, client = [capped(ROWS)] * 10, with_lndl(plain(provider, openai.AsyncOpenAI))
    model = getattr(models, api)("m", provider=OpenAIProvider(openai_client=client))
    assert asyncio.run(Agent(model, output_type=Statement).run("Go.")).output == expected(ROWS)


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_langchain_gets_a_thousand_rows(provider, method):
    from langchain_openai import ChatOpenAI

    provider.script, client = [capped(ROWS)] * 10, with_lndl(plain(provider))
    model = ChatOpenAI(model="m", api_key="x", root_client=client, client=client.chat.completions)
    assert model.with_structured_output(Statement, method=method).invoke("Go.") == expected(ROWS)


def test_azure_routes_and_signs_each_request(provider):
    azure = openai.AzureOpenAI(azure_endpoint=provider.url, api_key="k", api_version="v")
    provider.script = ["no", SHORT]
    assert json.loads(create(with_lndl(azure)).choices[0].message.content) == AS_JSON
    routes = {(path, headers["api-key"]) for path, headers, _ in provider.sent}
    assert routes == {("/openai/deployments/m/chat/completions?api-version=v", "k")}


@pytest.mark.parametrize("choice", ["required", {"type": "function", "function": {"name": "save"}}])
def test_a_forced_function_comes_back_as_its_call(provider, choice):
    provider.script = [SHORT]
    options = {"tools": [TOOL], "tool_choice": choice, "parallel_tool_calls": False}
    got = create(with_lndl(plain(provider)), response_format=openai.omit, **options).choices[0]
    (call,) = got.message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("save", AS_JSON)
    assert (got.message.content, got.finish_reason) == (None, "tool_calls")
    assert provider.requests[0].keys() == {"model", "messages"}
    assert "Leave out fees." in provider.requests[0]["messages"][0]["content"]


def test_the_callers_messages_options_and_digits_are_kept(provider):
    provider.script = [SHORT.replace("2.5", "0.12345678901234567890123")]
    messages = [
        {"role": "developer", "content": "Be exact."},
        {"role": "user", "content": "a", "name": "n"},
    ]
    got = create(with_lndl(plain(provider)), messages=messages, seed=3, extra_body={"top_k": 2})
    (sent,) = provider.requests
    assert (sent["seed"], sent["top_k"], sent["messages"][1:]) == (3, 2, messages[1:])
    assert (
        sent["messages"][0]["content"].startswith("Be exact.\n\n")
        and messages[0]["content"] == "Be exact."
    )
    data = json.loads(got.choices[0].message.content, parse_float=Decimal)
    assert str(data["lines"][0]["price"]) == "0.12345678901234567890123"


@pytest.mark.parametrize(
    "options",
    [
        {"response_format": openai.omit},
        {"response_format": {"type": "json_object"}},
        form(Person.model_json_schema()),
        form({"$ref": "#/nowhere"}),
        form(5),
        {"tools": [TOOL]},
        {"tools": [TOOL], "response_format": openai.omit},
        {"tools": [TOOL, TOOL], "tool_choice": "required", "response_format": openai.omit},
        {"stream": True},
        {"n": 2},
        {"stop": ["x"]},
        {"logprobs": True},
        {"store": True},
        {"extra_body": {"guided_json": SCHEMA}},
        {"messages": [*ASK, {"role": "assistant", "content": "{"}]},
    ],
)
def test_other_requests_pass_byte_for_byte(provider, options):
    provider.script, client, events = ["x", "x"], plain(provider), []
    for each in (client, with_lndl(client, on_event=events.append)):
        got = create(each, **options)
        assert list(got) if "stream" in options else got.choices[0].message.content == "x"
    first, second = ((path, headers.items(), raw) for path, headers, raw in provider.sent)
    assert first == second and [event.kind for event in events] == ["passed"]


def test_a_request_with_a_previous_response_id_is_sent_unchanged(provider):
    provider.script, text = ["x"], {"format": {"type": "json_schema", **FORMAT["json_schema"]}}
    with_lndl(plain(provider)).responses.create(input="a", text=text, previous_response_id="r")
    assert provider.requests == [{"input": "a", "text": text, "previous_response_id": "r"}]


def test_the_given_client_is_unchanged_and_copies_keep_lndl(provider):
    client = plain(provider)
    wrapped = with_lndl(with_lndl(client)).with_options(timeout=5)
    provider.script = [SHORT, SHORT, SHORT]
    assert create(client).choices[0].message.content == SHORT and type(client) is openai.OpenAI
    assert json.loads(create(wrapped).choices[0].message.content) == AS_JSON
    raw = create(wrapped.with_raw_response)
    assert json.loads(raw.parse().choices[0].message.content) == AS_JSON


@pytest.mark.parametrize(
    ("replies", "most", "reason"),
    [(["Sorry."] * 4, 10, "no usable LNDL"), ([capped(ROWS)] * 2, 2, "max_requests (2)")],
)
def test_the_original_request_is_the_fall_back(provider, caplog, replies, most, reason):
    provider.script, events = [*replies, completion('{"lines":[', "length"), "x"], []
    got = create(with_lndl(plain(provider), max_requests=most, on_event=events.append))
    assert (got.choices[0].message.content, got.choices[0].finish_reason) == (
        '{"lines":[',
        "length",
    )
    assert got.usage.total_tokens == 13 * (len(replies) + 1) == 13 * events[-1].spend.requests
    assert [each.kind for each in events[-3:]] == ["asking_again", "falling_back", "fell_back"]
    assert [reason in r.message for r in caplog.records if r.levelno == logging.WARNING] == [True]
    assert "last round" not in str(provider.requests)
    create(plain(provider))
    assert provider.sent[-1][2] == provider.sent[-2][2]


def test_a_refusal_or_a_filter_is_the_sdks_own_and_holds_no_rows(provider):
    client = with_lndl(plain(provider))
    provider.script = [capped(ROWS), completion(None, refusal="No.")]
    message = create(client).choices[0].message
    assert (message.refusal, message.content) == ("No.", None)
    provider.script = [completion(SHORT, "content_filter")] * 2
    assert create(client).choices[0].message.content is None
    with pytest.raises(openai.ContentFilterFinishReasonError):
        client.chat.completions.parse(model="m", messages=ASK, response_format=Statement)
    provider.script = [
        response(SHORT, "incomplete", incomplete_details={"reason": "content_filter"})
    ]
    got = client.responses.parse(model="m", input="a", text_format=Statement)
    assert (got.status, got.output_text, got.output_parsed) == ("incomplete", "", None)


def test_each_request_is_retried_alone_under_its_own_key(provider):
    client, model = with_lndl(plain(provider)).with_options(max_retries=1), capped(ROWS, 20_000)
    provider.script = [429, model, 429, model]
    got = create(client, extra_headers={"Idempotency-Key": "k"})
    assert Statement.model_validate_json(got.choices[0].message.content) == expected(ROWS)
    a, b, c, d = (headers["Idempotency-Key"] for _, headers, _ in provider.sent)
    assert a == b != c == d
    provider.script = [model, 429, 429, model, model]
    with pytest.raises(openai.RateLimitError):
        create(client)
    assert len(provider.script) == 2


def test_nothing_goes_on_after_a_timeout_or_a_cancel(provider):
    def slow(request):
        time.sleep(0.6)
        return capped(ROWS)(request)

    provider.script = [slow, slow, SHORT]
    with pytest.raises(openai.APITimeoutError):
        create(with_lndl(plain(provider)), timeout=0.2)

    async def cancelled():
        task = asyncio.create_task(create(with_lndl(plain(provider, openai.AsyncOpenAI))))
        while len(provider.requests) < 2:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.sleep(1)
        return task.cancelled()

    assert asyncio.run(cancelled()) and provider.script == [SHORT]


def test_an_error_with_status_200_reaches_the_caller(provider):
    provider.script = [capped(ROWS), {"error": {"message": "upstream"}}]
    assert create(with_lndl(plain(provider))).error == {"message": "upstream"}


def test_a_failing_hook_loses_no_answer(provider, caplog):
    provider.script = [SHORT]
    got = create(with_lndl(plain(provider), on_event=lambda event: 1 / 0))
    assert json.loads(got.choices[0].message.content) == AS_JSON and "on_event" in caplog.text


def test_an_http_error_ends_the_events(provider):
    provider.script, events = [capped(ROWS), 400], []
    with pytest.raises(openai.BadRequestError):
        create(with_lndl(plain(provider), on_event=events.append))
    assert [each.kind for each in events] == ["asking_again", "failed"]


def test_a_short_table_that_is_written_again_cannot_shrink(provider):
    table = "```lndl\nOUT{{lines(desc,qty,price):[{}],total:2}}\n```".format
    provider.script = [
        table('["a",1,1],["b","x",1]'),
        table('["b",2,1]'),
        table('["a",1,1],["b",2,1]'),
    ]
    answer = json.loads(create(with_lndl(plain(provider))).choices[0].message.content)
    assert [line["desc"] for line in answer["lines"]] == ["a", "b"]


def test_a_table_that_was_cut_inside_a_row_cannot_be_closed_without_it(provider):
    edit = "```lndl\nEDIT{{lines[1:]:[{}],total:2}}\n```".format
    cut = completion('```lndl\nOUT{lines(desc,qty,price):[["a",1,1],["b', "length")
    provider.script = [cut, edit(""), edit('["b",2,1]')]
    answer = json.loads(create(with_lndl(plain(provider))).choices[0].message.content)
    assert [line["desc"] for line in answer["lines"]] == ["a", "b"]
