import copy

import pytest

from runtime_bridge import Policy, Turn, run
from tests.bridge.support import ANSWER, TOOLS, Script, block, calls, say

PARTS = [
    {"type": "text", "text": "What is this?"},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
]
HISTORY = [
    {"role": "user", "content": "Hello.", "name": "ada"},
    {"role": "assistant", "content": [{"type": "text", "text": "Hi."}]},
]


def roles(messages):
    return [message["role"] for message in messages]


def test_two_turns_share_one_system_message_and_the_history(drive):
    chat = Script(calls(a="read('x')"), ANSWER, ANSWER)
    first = drive(PARTS, chat=chat, tools=TOOLS, system="Be brief.", history=HISTORY)
    system, *rest = chat.requests[0]
    assert system["content"] == f"Be brief.\n\n{Turn('', tools=TOOLS).guidance}"
    assert rest == [*HISTORY, {"role": "user", "content": PARTS}]
    assert first.messages == [*chat.requests[1][1:], {"role": "assistant", "content": ANSWER}]
    drive("And now?", chat=chat, tools=TOOLS, system="Be brief.", history=first.messages)
    assert chat.requests[2] == [system, *first.messages, {"role": "user", "content": "And now?"}]


def test_system_messages_in_the_history_are_merged_once():
    first = Turn("Go.", system="Be brief.")
    say(first, ANSWER)
    later = {"role": "system", "content": [{"type": "text", "text": "Use French."}]}
    second = Turn("Again.", system="Be brief.", history=[*first.messages, later])
    assert roles(second.messages) == ["system", "user", "assistant", "user"]
    assert second.messages[0]["content"] == f"Be brief.\n\nUse French.\n\n{first.guidance}"


def test_the_conversation_survives_a_restore_at_each_step():
    turn = Turn(PARTS, tools=TOOLS, system="Be brief.", history=HISTORY)
    steps = [
        Turn.next_instruction,
        lambda turn: turn.receive_reply(calls(a="read('x')")),
        lambda turn: turn.receive_results({"a": 1}),
        lambda turn: say(turn, ANSWER),
    ]
    for step in steps:
        restored = Turn.restore(turn.save())
        assert (restored.messages, step(restored)) == (turn.messages, step(turn))
    assert Turn.restore(turn.save()).outcome().messages == turn.outcome().messages


def test_neither_the_host_nor_its_chat_can_change_the_turns_messages():
    parts, history = copy.deepcopy((PARTS, HISTORY))
    turn = Turn(parts, history=history)
    parts[0].clear(), history[0].clear(), turn.next_instruction()[0].clear()
    turn.messages[-1]["content"][0].clear(), turn.messages[2]["content"].clear()
    assert turn.messages[1:] == [*HISTORY, {"role": "user", "content": PARTS}]


def test_results_that_ended_a_turn_reach_the_next():
    chat = Script(block("<lact a>read('x')</lact>", "OUT{answer: [a]}"), ANSWER)
    first = run("Go.", chat=chat, tools=TOOLS, policy="inline")
    run("Why?", chat=chat, history=first.messages)
    assert roles(chat.requests[1]) == ["system", "user", "assistant", "user"]
    assert "text of x" in chat.last and chat.last.endswith("Why?")


def test_a_one_round_turn_leaves_a_multipart_instruction_unchanged():
    system, asked = Turn(PARTS, tools=TOOLS, policy=Policy.named(round_budget=1)).messages
    assert asked["content"] == PARTS and "last round" in system["content"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"instruction": PARTS[0]}, "a str or a list of content parts"),
        ({"instruction": HISTORY}, "as `history`"),
        ({"instruction": [{"image": b"\x89PNG"}]}, "content part 1 is not plain JSON"),
        ({"history": [*HISTORY, object()]}, "history message 3"),
        ({"history": "Hello."}, "a list of messages"),
        ({"history": [{"role": "system", "content": PARTS}]}, "only text"),
        ({"system": ["Be brief."]}, "`system` is a str"),
    ],
)
def test_what_could_not_be_sent_or_saved_is_refused_at_once(options, message):
    with pytest.raises(TypeError, match=message):
        Turn(**{"instruction": "Go."} | options)


def test_run_refuses_a_history_beside_an_existing_turn():
    with pytest.raises(ValueError, match="its own `history`"):
        run(Turn("Go."), chat=Script(), history=[])
