"""Drives `Turn` with arbitrary replies. Each call carries a serial number that tells it apart."""

from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from lndl_compiler import Retry, Success
from runtime_bridge import Policy, Reply, RunCalls, Turn

PARAMETERS = {"properties": {"n": {"type": "integer"}, "given": {}}, "required": ["n"]}
TOOLS = [{"name": name, "parameters": PARAMETERS} for name in ("work", "done")]
CALLS = [
    *(f"<lact {alias}>work(n=#)</lact>" for alias in ("a", "b", "c", "u#", "v#", "note.k x#")),
    "<lact d>done(#)</lact>",
    *(f"<lact {alias}>work(n=#, given={name})</lact>" for alias, name in ("ba", "cb", "ac")),
    "<lact w#>work(n=#, given=note.k)</lact>",
    '<invoke name="work"><parameter name="n">#</parameter></invoke>',
]
OTHERS = ["<lvar a>text</lvar>", "<lvar note.k k>text</lvar>", "OUT{answer: [a]}", "Prose."]
OTHERS += ['OUT{answer: "x"}', "OUT{answer: [note.k]}"]
#: With no OUT, each of these makes its whole round an error.
FAULTS = ["<lact f>nope(n=#)</lact>", "<lact f>work(n='#x')</lact>", "<lact f>work(n=#</lact>"]
PIECES = st.lists(st.sampled_from(CALLS * 3 + OTHERS), max_size=4)
POLICIES = st.builds(
    Policy.named,
    st.sampled_from(["inline", "lndl", "lndl-calls"]),
    round_budget=st.integers(1, 6),
    max_calls_per_round=st.integers(1, 4),
    max_total_calls=st.integers(1, 8),
    max_kept_chars=st.sampled_from([10, 1000]),
    foreign_calls=st.sampled_from(["repair", "run"]),
    sequential=st.booleans(),
    chains=st.booleans(),
    terminal_tools=st.sampled_from([(), ("done",)]),
)


def when(*states):
    return precondition(lambda self: self.turn.state in states)


class Rounds(RuleBasedStateMachine):
    @initialize(policy=POLICIES)
    def begin(self, policy):
        self.policy, self.turn = policy, Turn("Go.", tools=TOOLS, policy=policy)
        self.serials = count()
        #: The calls that the latest reply wrote, if it was accepted.
        self.allowed = set()
        self.settled = set()
        self.ran = []
        #: All that an argument may hold: a value's text, or what a call has given.
        self.passable = {None, "text"}

    @when("ended")
    @rule(policy=POLICIES)
    def begin_again(self, policy):
        self.begin(policy)

    def send(self, pieces, truncated=False, refused=False):
        serials = [next(self.serials) for _ in pieces]
        lines = [piece.replace("#", str(n)) for piece, n in zip(pieces, serials, strict=True)]
        self.turn.next_instruction()
        step = self.turn.receive_reply(Reply("\n".join(["```lndl", *lines, "```"]), truncated))
        self.ran.append(0)
        self.allowed = set() if refused or isinstance(step, Retry) else set(serials)
        assert isinstance(step, RunCalls) == (self.turn.state == "results")
        assert not (refused and isinstance(step, Success | RunCalls))
        self.check_answer(step)

    def check_answer(self, step):
        if isinstance(step, Success) and self.policy.name != "inline":
            assert "result" not in step.output.answer

    @when("instruction")
    @rule(pieces=PIECES)
    def reply(self, pieces):
        self.send(pieces)

    @when("instruction")
    @rule(pieces=st.lists(st.sampled_from(CALLS), max_size=3), fault=st.sampled_from([*FAULTS, ""]))
    def reply_with_a_fault(self, pieces, fault):
        self.send([*pieces, fault], truncated=not fault, refused=True)

    @when("instruction")
    @rule(pieces=PIECES, noise=st.text(st.sampled_from("<>/`{}[]\"'\n lactOUT\ud800"), max_size=12))
    def reply_with_noise(self, pieces, noise):
        self.send([*pieces, noise])

    @when("results")
    @rule(which=st.integers(0, 3), how=st.sampled_from(["ok", "ok", "ok", "fail", "deny", "stop"]))
    def settle(self, which, how):
        call = self.turn.pending[which % len(self.turn.pending)]
        self.settled.add(call.arguments["n"])
        if how == "stop":
            self.allowed = set()
            self.turn.stop()
        elif how == "deny":
            self.turn.deny(call.name)
        else:
            self.ran[-1] += 1
            result = f"result {call.arguments['n']}" if how == "ok" else OSError("no result")
            if how == "ok" and self.policy.chains:
                self.passable.add(result)
            self.check_answer(self.turn.receive_results({call.name: result}))
        if call.function in self.policy.terminal_tools:
            self.allowed = set()

    @rule()
    def save_and_restore(self):
        before, self.turn = self.turn, Turn.restore(self.turn.save())
        assert (self.turn.save(), self.turn.pending) == (before.save(), before.pending)

    @invariant()
    def only_new_calls_of_an_accepted_round_are_offered(self):
        offered = {call.arguments["n"] for call in self.turn.pending}
        assert offered <= self.allowed - self.settled
        assert bool(offered) == (self.turn.state == "results")
        assert len(offered) <= 1 or not self.policy.sequential

    @invariant()
    def only_a_chain_passes_a_result_and_only_one_that_came(self):
        assert {call.arguments.get("given") for call in self.turn.pending} <= self.passable

    @invariant()
    def no_limit_is_passed(self):
        offered = len(self.turn.pending)
        assert [record.actions_executed for record in self.turn.trace.rounds] == self.ran
        assert len(self.ran) + (self.turn.state == "instruction") <= self.policy.round_budget
        assert sum(self.ran[-1:]) + offered <= self.policy.max_calls_per_round
        assert sum(self.ran) + offered <= self.policy.max_total_calls


TestRounds = Rounds.TestCase
TestRounds.settings = settings(max_examples=40, stateful_step_count=25)
