"""One table of turns, played through `Turn` and through both frameworks' own loops."""

from typing import NamedTuple

import pytest

from lndl_compiler import LNDLError
from tests.bridge.adapters.loops_support import (
    LOOPS,
)
from tests.bridge.support import block, calls

FINE = block('OUT{answer: "fine"}')
COUNT = calls(r1="count()")


class Scenario(NamedTuple):
    #: Each is a text, or a text and its finish reason. All must be asked for, and no more.
    replies: list
    #: The answer, or the class of what is raised.
    ending: str | type = "fine"
    ran: tuple = ()
    #: What the model is told before its last reply.
    told: str = ""
    settings: dict | None = None


SCENARIOS = {
    "an answer": Scenario([FINE]),
    "a call": Scenario([COUNT, FINE], ran=["count"], told=">7<"),
    "an answer that names a result": Scenario(
        [COUNT, 'OUT{answer: ["r1"]}', FINE], ran=["count"], told="r1"
    ),
    "an answer that names an older result": Scenario(
        [COUNT, calls(r2="count()"), "OUT{answer: [r1]}", FINE], ran=["count"] * 2, told="r1"
    ),
    "a note": Scenario(
        [block("<lvar note.n n>kept</lvar>", "<lact r>count()</lact>"), "OUT{answer: [note.n]}"],
        "kept",
        ["count"],
    ),
    "an oversized note": Scenario(
        [block(f"<lvar note.big n>{'x' * 200}</lvar>", "<lact r>count()</lact>"), FINE],
        ran=["count"],
        told="note.big",
        settings={"max_kept_chars": 100},
    ),
    "a note as an argument": Scenario(
        [
            block("<lvar note.n n>\n  a\n  b\n</lvar>", "<lact r>count()</lact>"),
            calls(s="save(text=note.n)"),
            FINE,
        ],
        ran=["count", "  a\n  b\n"],
    ),
    "a value as an argument": Scenario(
        [block('<lvar t>say "\\n"</lvar>', "<lact s>save(text=t)</lact>"), FINE], ran=['say "\\n"']
    ),
    "a bad call beside a good one": Scenario([calls(a="count()", b="cuont()"), FINE], told="cuont"),
    "too many calls": Scenario(
        [calls(a="count()", b='save("x")'), FINE],
        told="at most 1",
        settings={"max_calls_per_round": 1},
    ),
    "a call in mid-sentence": Scenario(["I could use <lact a>count()</lact> but won't.", FINE]),
    "a call that is offered": Scenario([f"Shall I run this?\n{COUNT}", FINE], told="question"),
    "a call that is recalled": Scenario(
        [COUNT, f"It is done. The call was:\n{COUNT}", FINE], ran=["count"], told="already run"
    ),
    "a loop": Scenario(
        [COUNT, calls(r2="count()"), COUNT, FINE],
        ran=["count"] * 2,
        told="same results",
        settings={"max_identical_rounds": 2},
    ),
    "a call in reasoning": Scenario([f"[THINK]<lact a>count()</lact> No.[/THINK]\n{FINE}"]),
    "prose": Scenario(["Let me think.", FINE], told="no call"),
    "bare JSON": Scenario(['{"answer": "fine"}']),
    "tags": Scenario(["<lvar a>fine</lvar> OUT{answer: [a]}"], settings={"form": "tags"}),
    "a cut reply": Scenario([(COUNT, "length"), FINE], told="length"),
    "an unknown finish reason": Scenario([(COUNT, "RECITATION"), FINE], told="RECITATION"),
    "a full context": Scenario([(COUNT, "model_length")], LNDLError),
    "a filtered reply": Scenario([(FINE, "content_filter")], Exception),
    "a validator's own failure": Scenario(['OUT{answer: "down"}'], OSError),
}


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_adapter_gives_each_scenarios_expected_calls_and_ending(loop, name):
    scenario, told, ran = SCENARIOS[name], [], []

    def ask(last_message):
        told.append(last_message)
        reply = scenario.replies[len(told) - 1]
        return (reply, "stop") if isinstance(reply, str) else reply

    def count() -> int:
        """Count."""
        ran.append("count")
        return 7

    def save(text: str) -> str:
        """Save."""
        ran.append(text)
        return "saved"

    if isinstance(scenario.ending, str):
        assert loop(ask, [count, save], scenario.settings or {}).answer == scenario.ending
    else:
        with pytest.raises(scenario.ending):
            loop(ask, [count, save], {})
    assert (len(told), ran) == (len(scenario.replies), list(scenario.ran))
    assert scenario.told in told[-1]


@pytest.mark.parametrize("loop", LOOPS[1:])
def test_a_framework_refuses_chains_before_any_request(loop):
    with pytest.raises(ValueError, match="chains"):
        loop(pytest.fail, [], {"chains": True})


@pytest.mark.parametrize("loop", LOOPS)
def test_every_adapter_accepts_prose_as_the_answer_when_there_is_no_target(loop):
    replies = iter([COUNT, "count()", "Seven."])

    def count() -> int:
        """Count."""
        return 7

    assert loop(lambda told: (next(replies), "stop"), [count], {}, None).answer == "Seven."
    replies = iter(["Let me count:", "Here is what I know:"])
    assert loop(lambda told: (next(replies), "stop"), [count], {}, None).answer.startswith("Here")
