"""A long answer in the bridge, and in all that a turn passes through."""

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, StateGraph
from pydantic_ai import Agent
from pydantic_ai import messages as m
from pydantic_ai.models.function import FunctionModel

from lndl_compiler import Compiler, decoding_grammar
from lndl_compiler.logs.transcripts import replay
from lndl_compiler.providers.records import Spoken
from runtime_bridge import Policy, Reply, Turn, TurnError, run
from runtime_bridge.adapters.langgraph import LndlState, model_node, route
from runtime_bridge.adapters.pydantic_ai import LndlModel
from runtime_bridge.rpc import METHODS
from tests.bridge.adapters.loops_support import LOOPS
from tests.bridge.support import Script, Stock, say, start
from tests.decoding.walking import accepts, matcher_for
from tests.drafts.support import Statement, cutting, expected, reply_to, rows, table
from tests.streaming.agreement import chunked

ROWS = rows(60)
CHAT = cutting(ROWS, 300)
BAD = reply_to("", [*ROWS[:40], ["Ink", "some", 1], *ROWS[41:]])
MEND = f"EDIT{{lines[40]:{table(ROWS[40])}}}"


@pytest.mark.parametrize("policy", ["agent", "lndl-calls", "lndl", "inline"])
def test_a_turn_goes_on_from_each_cut_across_restores(policy):
    turn = start(policy, Statement, round_budget=11)
    assert "EDIT" not in turn.guidance
    while turn.state != "ended":
        turn.next_instruction()
        turn.receive_reply(CHAT(turn.messages))
        turn = Turn.restore(turn.save(), target=Statement)
    outcome = turn.outcome()
    assert outcome.value == expected(ROWS) and len(outcome.trace) > 5
    spoken = [Spoken(each["role"], each["content"], False) for each in outcome.messages]
    *earlier, last = replay(spoken, Compiler(Statement))
    assert last.result.value == expected(ROWS) and all(each.refused for each in earlier)


def test_a_reply_with_one_bad_cell_is_streamed_to_its_end_and_mended_by_an_edit():
    script, kinds = Script(f"{BAD}\nThat is all.", '{"lines": [], "total": 0}', MEND), []
    outcome = run(
        "Go.",
        chat=lambda messages: chunked(script(messages), [50]),
        target=Statement,
        on_event=lambda event: kinds.append(event.kind),
    )
    told = script.requests[1][-1]["content"]
    assert (
        "`lines[40].qty`" in told and '["Ink","some",1]' in told and "EDIT{lines[40].qty:" in told
    )
    assert "would lose" in script.last and "EDIT{lines[40].qty:" in script.last
    assert outcome.value == expected(ROWS) and outcome.trace.rounds[0].raw.endswith("all.")
    assert kinds.count("item") == 59


def test_a_short_faulty_answer_is_asked_for_again_in_full_not_as_an_edit():
    turn = start("agent", Stock)
    error = say(turn, 'OUT{item:"ink",count:"some"}').error
    assert "whole answer" in error and "EDIT" not in error
    assert say(turn, 'OUT{item:"pen",count:1}').output == Stock(item="pen", count=1)


def test_a_failed_turn_gives_its_draft():
    with pytest.raises(TurnError) as caught:
        run("Go.", chat=CHAT, target=Statement, policy=Policy.named(round_budget=2))
    kept = caught.value.draft.data["lines"]
    assert [list(row.values()) for row in kept] == ROWS[: len(kept)] and len(kept) > 12


def test_a_continuation_that_adds_nothing_is_a_repair():
    chat = Script(reply_to("", ROWS)[:300], *["EDIT{lines[9:]:[["] * 9)
    with pytest.raises(TurnError) as caught:
        run("Go.", chat=chat, target=Statement)
    assert caught.value.spend.requests == 5


def test_an_inline_edit_may_make_a_call():
    turn = start("inline", Statement)
    say(turn, BAD)
    say(turn, '<lact n>read("n")</lact> EDIT{lines[40].qty:n}')
    assert turn.receive_results({"n": 7}).output.lines[40].qty == 7


def test_a_draft_is_continued_and_mended_over_json_rpc():
    schema = Statement.model_json_schema()
    step = METHODS["turn.start"](instruction="Go.", schema=schema)
    while step["next"] == "ask":
        reply = CHAT(step["messages"])
        step = METHODS["turn.reply"](turn=step["turn"], reply=reply.text, truncated=reply.truncated)
    assert Statement(**step["value"]) == expected(ROWS)
    draft = METHODS["compile"](reply=BAD, schema=schema)["draft"]
    assert METHODS["compile"](reply=MEND, schema=schema, draft=draft["saved"])["ok"]


def test_a_cut_answer_is_continued_under_langgraph():
    def model(messages):
        reply = CHAT([{"content": messages[-1].text}])
        return AIMessage(reply.text, response_metadata={"finish_reason": reply.cut_reason})

    graph = StateGraph(LndlState).add_node(
        "model", model_node(RunnableLambda(model), (), Statement)
    )
    graph.add_edge(START, "model").add_conditional_edges("model", route)
    assert graph.compile().invoke({"messages": ["Go."]})["output"] == expected(ROWS)


def test_a_cut_answer_is_continued_under_pydantic_ai():
    def answer(messages, info):
        reply = CHAT([{"content": str(messages[-1].parts[-1].content)}])
        reason = "length" if reply.truncated else "stop"
        return m.ModelResponse([m.TextPart(reply.text)], finish_reason=reason)

    model = LndlModel(FunctionModel(answer), Statement)
    agent = Agent(model, output_type=model.output_type, retries=20)
    assert agent.run_sync("Go.").output == expected(ROWS)


def test_a_grammar_for_a_policy_admits_an_edit():
    matcher = matcher_for(decoding_grammar(Statement, dialect="gbnf", policy="agent"))
    edits = [
        'EDIT{lines[6:](desc,qty,price):[["a",1,2.5]],total:7}',
        "EDIT{lines[4].qty:3}",
        "EDIT{}",
    ]
    assert all(accepts(matcher, each) for each in edits)


def test_items_from_reasoning_and_items_that_an_edit_changed_are_taken_back():
    script, items = (
        Script(
            "OUT{value:[7,8]} Hm.</think>OUT{value:[1,2,",
            "EDIT{value[2:]:[2,3]}",
            "EDIT{value[2:3]:[]}",
        ),
        [],
    )

    def on_event(event):
        items[:] = [] if event.kind == "reset" else items + [event.value] * (event.kind == "item")

    outcome = run(
        "Go.", chat=lambda m: chunked(script(m), [2]), target=list[int], on_event=on_event
    )
    assert items == outcome.value == [1, 2, 3]


def test_an_edit_with_no_draft_is_a_repair_and_a_mention_of_one_is_prose():
    assert "no draft" in say(start("agent"), 'EDIT{answer:"x"}').error
    mention = "Write `EDIT{lines[4].qty:3}` to change a cell."
    assert say(start("agent"), mention).output.answer == mention


def test_a_list_answer_cut_among_its_tags_is_told_to_start_with_out():
    assert (
        "Start with `OUT`"
        in say(start("agent", Statement), "<lvar a>x</lvar><lvar b>y", truncated=True).error
    )


CUT_TEXT = Reply("Run this:\n```python\nfor x in xs:\n    print(x)\n    sle", truncated=True)
REST = "```python\nfor x in xs:\n    print(x)\n    sleep(1)\n```\nDone."


@pytest.mark.parametrize("loop", LOOPS)
def test_cut_prose_is_joined_in_every_loop(loop):
    replies = iter([(CUT_TEXT.text, "length"), ("ep(1)\n```\nDone.", "stop"), (REST, "stop")])
    assert loop(lambda told: next(replies), [], {}, None).answer == f"Run this:\n{REST}"


def test_cut_prose_survives_a_restore_but_is_dropped_if_a_call_follows():
    turn = start("agent")
    say(turn, CUT_TEXT)
    say(joined := Turn.restore(turn.save()), REST)
    assert Turn.restore(joined.save()).outcome().value.answer == f"Run this:\n{REST}"
    assert say(Turn.restore(turn.save()), 'OUT{answer:"No."}').output.answer == "No."
    say(turn, '<lact a>read("x")</lact>')
    turn.receive_results({"a": 1})
    assert say(turn, "Other words.").output.answer == "Other words."
