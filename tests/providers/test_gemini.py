import pytest

from lndl_compiler.providers.records import BadRecordError, replies_in
from tests.providers.records import THOUGHT, dumps_of

types = pytest.importorskip("google.genai.types")
GOOD = "OUT{n: 1}"


def response(*reasons):
    parts = [{"text": THOUGHT, "thought": True}, {"text": GOOD[:4]}, {"text": GOOD[4:]}]
    content = types.Content(role="model", parts=parts)
    candidates = [types.Candidate(content=content, finish_reason=each) for each in reasons]
    return types.GenerateContentResponse(candidates=candidates)


def test_every_finish_reason_but_stop_means_cut_alone_or_in_a_batch():
    for reason in types.FinishReason:
        expected = [(GOOD, reason != "STOP" and reason.value)]
        for record in dumps_of(response(reason)):
            assert replies_in(record) == expected
            assert replies_in(record, "candidates.0.content.parts") == expected
            # Vertex's line, whose `status` is the batch's own.
            assert replies_in({"request": {}, "response": record, "status": ""}) == expected
        for line in dumps_of(types.InlinedResponse(response=response(reason))):
            assert replies_in(line) == expected


def test_every_candidate_is_given():
    for record in dumps_of(response("STOP", "MAX_TOKENS")):
        assert replies_in(record) == [(GOOD, False), (GOOD, "MAX_TOKENS")]


def test_a_candidate_with_no_content_is_cut():
    blocked = types.GenerateContentResponse(candidates=[{"finish_reason": "RECITATION"}])
    assert [replies_in(each) for each in dumps_of(blocked)] == [[("", "RECITATION")]] * 4


@pytest.mark.parametrize(
    ("failed", "said"),
    [
        (types.GenerateContentResponse(prompt_feedback={"block_reason": "SAFETY"}), "SAFETY"),
        (types.InlinedResponse(error={"code": 8, "message": "No quota."}), "No quota."),
    ],
)
def test_a_blocked_prompt_and_a_failed_line_say_why(failed, said):
    for record in dumps_of(failed):
        with pytest.raises(BadRecordError, match=said):
            replies_in(record)
