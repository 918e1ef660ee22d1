from typing import get_args

import pytest
from anthropic.types import StopReason
from langchain_core.messages import AIMessage

from lndl_compiler.providers.finish_reasons import finished_reasons
from lndl_compiler.providers.records import BadRecordError, messages_in, replies_in
from tests.providers import records as made
from tests.providers.records import dumps_of

GOOD = "OUT{n: 1}"
WHOLE = [(GOOD, False)]
#: For each shape: its reasons for a whole reply, all the others, and the path of its text.
SHAPES = {
    made.openai_chat: (
        ["stop", "tool_calls", "function_call"],
        ["length", "content_filter"],
        "choices.0.message.content",
    ),
    made.openai_completion: (["stop"], ["length", "content_filter"], "choices.0.text"),
    made.openai_response: (
        ["completed"],
        ["max_output_tokens", "content_filter", "failed", "cancelled"],
        "output.1.content",
    ),
    made.anthropic_message: (
        (whole := ["end_turn", "stop_sequence", "tool_use"]),
        sorted(set(get_args(StopReason)) - set(whole)),
        "content",
    ),
    made.anthropic_batch: (whole, ["max_tokens"], "result.message.content"),
    made.bedrock: (
        whole,
        sorted(set(made.CONVERSE.members["stopReason"].enum) - set(whole)),
        "output.message.content",
    ),
    made.ollama_chat: (["stop", None], ["length", "unload"], "message.content"),
    made.ollama_generate: (["stop"], ["length"], "response"),
}


def chat(*choices):
    return {"choices": [{"message": {"content": t}, "finish_reason": r} for t, r in choices]}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_providers_finish_reasons_read_as_whole_or_cut_however_saved(shape):
    finished, cut, field = SHAPES[shape]
    for reason in [*finished, *cut]:
        expected = [(GOOD, reason in cut and reason)]
        for record in dumps_of(shape(GOOD, reason)):
            assert replies_in(record) == replies_in(record, field) == expected
            assert replies_in({"raw": record}, "raw") == expected


@pytest.mark.parametrize("shape", [made.openai_chat, made.openai_completion, made.openai_response])
def test_a_line_of_an_openai_batch_gives_its_reply_and_cut_reason(shape):
    finished, cut, _ = SHAPES[shape]
    for reason in (finished[0], cut[0]):
        body = shape(GOOD, reason).model_dump(mode="json")
        line = {"custom_id": "1", "response": {"status_code": 200, "body": body}, "error": None}
        assert replies_in(line) == [(GOOD, reason in cut and reason)]


def test_each_message_of_a_response_has_its_own_lines_and_status():
    content = [{"type": "output_text", "text": "And", "annotations": []}]
    second = {"id": "n", "type": "message", "role": "assistant", "content": content}
    body = made.openai_response(GOOD, "completed", [second | {"status": "incomplete"}]).model_dump()
    assert replies_in(body) == replies_in(body, "output") == [(f"{GOOD}\nAnd", "incomplete")]


def test_the_text_format_option_of_an_openai_response_is_not_read_as_the_reply():
    body = made.openai_response(GOOD, "completed", text={"format": {"type": "text"}})
    assert replies_in(body.model_dump(mode="json")) == WHOLE


@pytest.mark.parametrize(
    ("record", "cut"),
    [
        *((chat((GOOD, each)), each) for each in ("error", "abort", "model_length", "LENGTH", "7")),
        *((chat((GOOD, each)), False) for each in (None, "", "STOP", " Stop ", "eos", "COMPLETE")),
        # vLLM's `stop_reason` is the stop string or token that matched.
        ({"choices": [{"text": GOOD, "finish_reason": "stop", "stop_reason": "</s>"}]}, False),
        ({"text": GOOD, "meta_info": {"finish_reason": {"type": "length"}}}, "length"),
        (AIMessage(GOOD, response_metadata={"done_reason": "length"}).model_dump(), "length"),
        ({"model": "m", "response": GOOD, "done": False}, True),
        *(({"content": GOOD, "stop": True, "stop_type": each}, False) for each in ("eos", "word")),
        *(({"content": GOOD, "stop_type": each}, each) for each in ("limit", "none")),
        ({"text": GOOD, "truncated": "True"}, True),
        ({"text": GOOD, "status": 200, "done": False, "details": "x", "truncated": False}, False),
        ({"text": None, "choices": None, "content": GOOD, "messages": None}, False),
    ],
)
def test_only_a_known_reason_means_a_whole_reply(record, cut):
    assert replies_in(record) == [(GOOD, cut)]


def test_a_finish_reason_added_by_the_host_counts_as_a_whole_reply():
    record = chat((GOOD, "all_done"), (GOOD, "length"))
    assert replies_in(record, None, finished_reasons(["ALL_DONE"])) == [*WHOLE, (GOOD, "length")]


def test_a_flat_row_keeps_its_cut_signal():
    row = {"choices.0.message.content": GOOD, "choices.0.finish_reason": "length"}
    row |= {"choices.1.message.content": GOOD, "choices.1.finish_reason": "stop"}
    found = [replies_in(row, f"choices.{n}.message.content") for n in (0, 1)]
    assert found == [[(GOOD, "length")], WHOLE]


SAID = [("system", "Be brief."), ("user", "Go."), ("assistant", "Hm."), ("user", "On.")]
SAID += [("assistant", GOOD), ("user", "Thanks.")]
MESSAGES = [{"role": role, "content": text} for role, text in SAID]
SHARE_GPT = {"user": "human", "assistant": "gpt"}


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"messages": MESSAGES}, None),
        (MESSAGES, None),
        ({"log": MESSAGES}, "log"),
        ({"conversations": [{"from": SHARE_GPT.get(r, r), "value": t} for r, t in SAID]}, None),
        ([{"role": r, "content": [{"type": "text", "text": t}]} for r, t in SAID], None),
        ({"log": [{"type": "message", **each} for each in MESSAGES]}, "log"),
    ],
)
def test_a_transcripts_reply_is_its_last_assistant_message(record, field):
    assert replies_in(record, field) == WHOLE
    assert [(each.role, each.text) for each in messages_in(record, field)] == SAID


def test_a_requests_messages_are_never_taken_for_its_reply():
    assert replies_in({"messages": MESSAGES, "response": chat(("OUT{}", "stop"))})[0][0] == "OUT{}"
    assert replies_in({"messages": MESSAGES, **chat((None, "length"))}) == [("", "length")]
    assert replies_in({"messages": MESSAGES, "finish_reason": "length"}) == [(GOOD, "length")]
    assert messages_in(chat((GOOD, "stop"))) is None


REFUSAL = {"id": "m", "type": "message", "role": "assistant", "status": "completed"}
REFUSAL["content"] = [{"type": "refusal", "refusal": "I won't."}]


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (made.openai_response("", "completed", [REFUSAL]).model_dump(), "I won't."),
        (
            made.openai_response(
                "", "failed", error={"code": "server_error", "message": "Broke."}
            ).model_dump(),
            "Broke.",
        ),
        ({"messages": MESSAGES, "error": "Timed out."}, "Timed out."),
        ({"messages": MESSAGES[:2]}, "no assistant message"),
        ({"messages": [{"role": "assistant", "content": 3}]}, "not text"),
        ({"output": [{"n": 1}], "choices": []}, "No reply was found"),
    ],
)
def test_a_record_with_no_reply_says_why(record, said):
    with pytest.raises(BadRecordError, match=said):
        replies_in(record)


PROMPT = "Answer as in OUT{n: 0}"


@pytest.mark.parametrize("key", ["text", "content"])
@pytest.mark.parametrize(
    "beside",
    [
        *({name: GOOD} for name in ("response", "output", "completion", "generated_text")),
        *({"response": each} for each in (None, "", {"answer": GOOD}, chat((None, "length")))),
        chat((None, "length")),
        {"message": {"content": None}},
        {"messages": MESSAGES[:-1]},
        {"candidates": [{"content": {"parts": [{"text": GOOD}]}}]},
        {"result": {"message": {"content": [{"type": "text", "text": GOOD}]}}},
    ],
)
def test_what_may_be_a_prompt_is_never_read_as_the_reply(key, beside):
    record, (other,) = {key: PROMPT, **beside}, beside
    for given in ((record,), ({"raw": record}, "raw"), ({"response": record},)):
        with pytest.raises(BadRecordError, match=f"`{key}`, `{other}` may each.*--field"):
            replies_in(*given)
    assert replies_in(record, key) == [(PROMPT, False)]


@pytest.mark.parametrize(
    "record",
    [
        {"text": PROMPT, **chat((GOOD, "stop"))},
        {"text": PROMPT, "content": GOOD},
        {"output": PROMPT, "response": GOOD},
        {"role": "user", "content": PROMPT},
        {"message": {"role": "user", "content": PROMPT}},
        {"messages": MESSAGES, "completion": "OUT{n: 2}"},
    ],
)
def test_a_record_whose_text_may_be_a_prompt_is_refused_with_a_field_flag_hint(record):
    with pytest.raises(BadRecordError, match="--field"):
        replies_in(record)


@pytest.mark.parametrize(
    "record",
    [
        {"text": GOOD, "response": GOOD, "content": ""},
        {"text": "", "output": None, "response": GOOD},
        {"text": GOOD, "messages": MESSAGES, "message": "ok", "choices": ["A"], "result": "pass"},
        {"prompt": PROMPT, "role": "user", "response": GOOD},
        {"role": "assistant", "content": GOOD, "output": {"n": 1}},
        {"content": PROMPT, "output": None, **chat((GOOD, "stop"))},
    ],
)
def test_a_record_with_one_clear_reply_is_read_without_the_field_flag(record):
    assert replies_in(record) == WHOLE
