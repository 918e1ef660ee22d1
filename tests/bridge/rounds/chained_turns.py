"""A fuzz target: `chained_turn(data)` plays the turn that any bytes or text stand for.

The bytes choose the policy, the replies, and what becomes of each call. A twin of the turn is
saved and restored before every step, and must never differ from it.
"""

from dataclasses import dataclass
from itertools import count

from runtime_bridge import Policy, RunCalls, Turn

INPUTS = {"type": "array", "items": {"type": "integer"}}
PARAMETERS = {"properties": {"n": {"type": "integer"}, "inputs": INPUTS}, "required": ["n"]}
TOOLS = [{"name": name, "parameters": PARAMETERS} for name in ("work", "done")]
ALIASES = "abcde"
ANSWERS = ['OUT{answer: "mine"}', "OUT{answer: [a]}", "OUT{answer: [e]}"]
NOISE = ["<lact", "`", '"', "<lvar a>1</lvar>", "</result>", "\ud800"]


@dataclass
class Row:
    id: int


class Choices:
    def __init__(self, data):
        self._bytes = iter(data.encode(errors="replace") if isinstance(data, str) else data)

    def of(self, options):
        return options[next(self._bytes, 0) % len(options)]


def chained_turn(data):
    """Returns how many calls ran on another's result."""
    choose = Choices(data).of
    policy = Policy.named(
        choose(["lndl-calls", "inline", "lndl"]),
        chains=True,
        round_budget=choose([4, 2, 6]),
        max_total_calls=choose([100, 6]),
        max_kept_chars=choose([1000, 30]),
        max_result_chars=choose([1000, 1]),
        sequential=choose([False, False, True]),
        terminal_tools=choose([(), ("done",)]),
    )
    # After a restore an object is only data, so `inline` would rightly refuse to bind it.
    kinds = [lambda n: {"id": n}] + ([] if policy.name == "inline" else [Row])
    turn, twin = (Turn("Go.", tools=TOOLS, policy=policy) for _ in range(2))
    serials, settled, gave, chained = count(), set(), set(), 0
    #: The serial of each alias's latest call, and the serials that each call is to be given.
    latest, wanted = {}, {}

    def both(method, *arguments):
        nonlocal twin
        twin = Turn.restore(twin.save())
        step = getattr(turn, method)(*arguments)
        assert getattr(twin, method)(*arguments) == step
        assert (twin.pending, twin.messages) == (turn.pending, turn.messages)
        return step

    while turn.state != "ended":
        both("next_instruction")
        written, takes, lines = {}, {}, []
        for _ in range(choose([2, 3, 4, 1, 0])):
            alias = choose([each for each in ALIASES if each not in written])
            # Mostly names that exist, and sometimes a later call, a cycle or nothing.
            known = [name for name in (*written, *latest) if name != alias]
            names = choose([known or [None]] * 15 + [ALIASES])
            n = written[alias] = next(serials)
            takes[n] = list(filter(None, (choose(names) for _ in range(choose([1, 0, 2])))))
            inputs = ", ".join(f"{name}.id" for name in takes[n])
            tool = choose(["work"] * 5 + ["done"])
            lines.append(f"<lact {alias}>{tool}(n={n}, inputs=[{inputs}])</lact>")
        lines.append(choose([""] * 24 + ANSWERS + NOISE if lines else ANSWERS))
        step = both("receive_reply", "\n".join(["```lndl", *lines, "```"]))
        if isinstance(step, RunCalls):
            latest |= written
            wanted = {n: [latest.get(name) for name in names] for n, names in takes.items()}
        while turn.state == "results":
            call = choose(turn.pending)
            n, inputs = call.arguments["n"], call.arguments["inputs"]
            assert n not in settled, "a call was offered twice"
            assert gave.issuperset(wanted[n]), "a call was offered though an input had not come"
            assert inputs == wanted[n]
            settled.add(n)
            fate = choose(["ok"] * 8 + ["fail", "misfit", "deny", "stop"])
            if fate == "ok":
                gave.add(n)
                chained += bool(inputs)
                both("receive_results", {call.name: choose(kinds)(n)})
            elif fate in ("fail", "misfit"):
                both("receive_results", {call.name: OSError() if fate == "fail" else {"id": "x"}})
            else:
                both(fate, call.name)
    assert sum(each.actions_executed for each in turn.trace.rounds) <= policy.max_total_calls
    return chained
