"""A fuzz target: `agent` turns under `run`, with approval, and a restore at every pause.

The text is a row of replies, parted by `@`. Its length decides what becomes of each held call.
"""

from itertools import count

from runtime_bridge import Policy, Turn, TurnError, current_call, run

SAMPLES = [
    "Hello!",
    "<lact r1>pay(n=1)</lact>\n<lact r2>look()</lact>\n<lact r3>pay(n=r2[0].id)</lact>@Done {x}.",
    '<lact r1>look()</lact>@<lact p>next_part(result="r1",part=2)</lact>@<think>a</think>OK',
    "<lact a>log(text=b)</lact><lvar b>x</lvar>@<lact a>pay(n=0)</lact>\n<lact c>pay(n=2)</lact>",
    'pay(n=1)@{"name": "pay", "arguments": {"n": 1}}@<lact a>pay(n=5)</lact>@OUT{answer:"a"}',
]


def agent_turn(text):
    ran, approved, turns = [], set(), count(len(text))

    def pay(n: int):
        assert current_call().id in approved, "a call ran undecided"
        ran.append(current_call().id)
        return 1 // n

    def log(text: str):
        ran.append(current_call().id)

    def look():
        return [{"id": n, "note": text[:20]} for n in range(20)]

    def needs_approval(call):
        return call.function == "pay"

    def on_event(event):
        assert not isinstance(event.result, AssertionError)

    def chat(messages):
        reply = next(replies, "Done.")
        return iter([reply[: len(reply) // 2], reply[len(reply) // 2 :]])

    replies, tools = iter(text.split("@")), [pay, log, look]
    policy = Policy.named(chains=True, read_only_tools="look", max_result_chars=200)
    turn, hook = Turn("Go.", tools=tools, policy=policy), needs_approval
    while True:
        try:
            outcome = run(turn, chat=chat, needs_approval=hook, on_event=on_event)
            break
        except TurnError as error:
            assert error.reason in ("approval", "exhausted"), error.__cause__
            if error.reason == "exhausted":
                return
            turn = Turn.restore(error.saved, tools=tools)
        call, choice = turn.pending[0], next(turns) % 4
        hook = needs_approval if choice % 2 else None
        if choice == 0:
            turn.deny(call.name)
        elif choice < 3:
            approved.add(call.id)
            turn.approve(call.name, {"n": 3} if call.function == "pay" and choice == 1 else None)
    assert len(ran) == len(set(ran)), "a call ran twice"
    assert Turn.restore(turn.save(), tools=tools).outcome().value == outcome.value
    Turn("Again.", tools=tools, policy=policy, history=outcome.messages, kept=outcome.kept)
