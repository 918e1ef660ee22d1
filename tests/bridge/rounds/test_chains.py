import json
import random
from dataclasses import dataclass
from decimal import Decimal

import pytest
from pydantic import BaseModel, SecretStr

from lndl_compiler import Retry, Success
from runtime_bridge import Policy, Turn, run
from tests.bridge.rounds.chained_turns import chained_turn
from tests.bridge.support import ANSWER, Script, aliases, block, calls, done, read, say, start


class User(BaseModel):
    id: int
    credit: Decimal = Decimal("12345678901234567.10")


@dataclass
class Login:
    id: int
    token: SecretStr


def find_user(email: str) -> User:
    return User(id=7)


def list_orders(user_id: int) -> list[dict]:
    return [{"id": f"order of {user_id}"}]


def refund(amount: Decimal) -> str:
    return f"refunded {amount}"


TOOLS = [find_user, list_orders, refund, read, done]
CHAINS = Policy.named(chains=True)
USER = "find_user(email='ann@example.com')"
CHAIN = calls(u=USER, o="list_orders(user_id=u.id)", r="read(o[0].id)")


def chained(policy="lndl-calls", **overrides):
    return start(policy, tools=TOOLS, chains=True, **overrides)


def restored(turn):
    return Turn.restore(turn.save())


def test_a_user_their_orders_and_the_answer_take_two_requests(drive):
    chat, seen = Script(CHAIN, ANSWER), []
    outcome = drive("Go.", chat=chat, tools=TOOLS, policy=CHAINS, deny=seen.append)
    assert (outcome.spend.requests, outcome.spend.calls_per_round) == (2, (3, 0))
    assert [call.arguments for call in seen[1:]] == [
        {"user_id": 7},
        {"path": "order of 7", "limit": 10},
    ]
    assert "text of order of 7" in chat.last


@pytest.mark.parametrize("policy", ["lndl", "lndl-calls", "inline"])
def test_without_the_setting_no_result_is_passed(policy):
    turn = start(policy, tools=TOOLS, round_budget=9)
    assert isinstance(say(turn, CHAIN), Retry)
    say(turn, block("<lact note.k a>read('x')</lact>"))
    turn.receive_results({"a": "unread"})
    for name in ("a", "note.k"):
        for out in ("", "OUT{answer: [b]}"):
            assert isinstance(say(turn, block(f"<lact b>read({name})</lact>", out)), Retry)


def test_calls_that_are_ready_together_are_one_wave():
    turn = chained()
    step = say(turn, calls(c="read(a)", a="read('a')", b="read('b')", d="read(b)", e="read(c)"))
    assert aliases(step) == ["a", "b"]
    assert aliases(turn.receive_results({"a": "A"})) == ["b"]
    assert aliases(turn.receive_results({"b": "B"})) == ["c", "d"]
    assert [call.arguments["path"] for call in turn.pending] == ["A", "B"]
    with pytest.raises(RuntimeError, match="'e' is not pending"):
        turn.receive_results({"e": ""})


def test_a_sequential_chain_keeps_its_order_and_the_guard_sees_real_arguments():
    seen = []
    chat = Script(calls(a="read('a')", b="read(a)", c="read('c')", d="read(b)"), ANSWER)

    def guard(call, result):
        seen.append(call.arguments["path"])
        return call.name == "c"

    policy = Policy.named(chains=True, sequential=True)
    run("Go.", chat=chat, tools=TOOLS, policy=policy, guard=guard)
    assert seen == ["a", "text of a", "c"]


@pytest.mark.parametrize(
    ("settle", "why"),
    [
        (lambda turn: turn.receive_results({"u": OSError("gone")}), "`u`, which failed"),
        (lambda turn: turn.deny("u"), "`u`, which was denied"),
        (lambda turn: turn.receive_results({"u": {"id": "seven"}}), "`user_id`"),
        (lambda turn: turn.receive_results({"u": {"name": "Ann"}}), "has no `id`"),
        (lambda turn: turn.receive_results({"u": None}), "null"),
    ],
)
def test_a_call_with_a_bad_input_does_not_run_and_the_model_is_told_why(settle, why):
    turn = chained(terminal_tools="done")
    others = {"r": "read(o[0].id)", "d": "done('All is well.')"}
    say(turn, calls(u=USER, o="list_orders(u.id)", **others))
    settle(turn)
    told = turn.next_instruction()
    assert why in told and "`o`, which did not run" in told
    assert told.count('status="not run"') == 3


def test_a_result_that_is_invalid_for_one_call_does_not_stop_the_others():
    turn = chained()
    say(turn, calls(u=USER, bad="list_orders(u.name)", good="list_orders(u.id)"))
    assert aliases(turn.receive_results({"u": User(id=7)})) == ["good"]


@pytest.mark.parametrize("limit", ["max_calls_per_round", "max_total_calls"])
def test_the_limits_count_every_wave(limit):
    assert isinstance(say(chained(**{limit: 2}), CHAIN), Retry)


def test_a_result_passes_whole_in_a_later_round_and_is_never_read_as_lndl():
    text = f"  {calls(x='refund(1)')}\n{ANSWER}\n"
    turn = chained(max_result_chars=5)
    say(turn, calls(a="read('x')"))
    turn.receive_results({"a": text})
    (call,) = say(restored(turn), calls(b="read(a)")).calls
    assert call.arguments == {"path": text}


def test_a_redeclared_alias_is_awaited_again():
    turn = chained()
    say(turn, calls(a="read('old')"))
    turn.receive_results({"a": "old"})
    assert aliases(say(turn, calls(a="read('new')", b="read(a)"))) == ["a"]
    assert turn.receive_results({"a": "new"}).calls[0].arguments == {"path": "new"}


def test_using_an_earlier_result_that_failed_or_was_dropped_is_refused():
    turn = chained(max_kept_chars=20)
    say(turn, calls(a="read('a')", b="read('b')"))
    turn.receive_results({"a": OSError(), "b": "b" * 99})
    for name in ("a", "b.lines[0]"):
        assert "no result is held" in say(turn, calls(c=f"read({name})")).error


@pytest.mark.parametrize("policy", ["lndl", "lndl-calls"])
@pytest.mark.parametrize("out", ["[a]", "a", '["a"]', "[note.k]", "a.text"])
def test_chains_do_not_let_a_calls_raw_result_be_the_answer(policy, out):
    turn = chained(policy)
    say(turn, block("<lact note.k a>read('x')</lact>"))
    turn.receive_results({"a": "raw"})
    assert isinstance(say(turn, block(f"OUT{{answer: {out}}}")), Retry)


def test_inline_runs_the_chain_that_out_reaches_in_one_request():
    chat = Script(CHAIN.replace("\n```", "\n<lact x>refund(1)</lact>\nOUT{answer: [r]}\n```"))
    outcome = run("Go.", chat=chat, tools=TOOLS, policy=Policy.named("inline", chains=True))
    assert (outcome.value.answer, outcome.spend.tool_calls) == ("text of order of 7", 3)


@pytest.mark.parametrize("policy", ["lndl-calls", "inline"])
def test_an_object_saved_in_mid_wave_gives_the_same_arguments(policy):
    turn = chained(policy)
    out = "OUT{answer: [r], }" if policy == "inline" else ""
    lacts = [f"<lact u>{USER}</lact>", "<lact r>refund(u.credit)</lact>"]
    say(turn, block(*lacts, out))
    turn.receive_results({"u": User(id=7)})
    chat = Script(ANSWER)
    outcome = run(Turn.restore(turn.save(), tools=TOOLS), chat=chat)
    assert "refunded 12345678901234567.10" in str(outcome.messages)


def test_a_secret_is_neither_passed_nor_saved():
    turn = chained()
    say(turn, calls(u=USER, a="read(u.token)", o="list_orders(u.id)"))
    step = turn.receive_results({"u": Login(7, SecretStr("hunter2"))})
    assert aliases(step) == ["o"] and restored(turn).pending == step.calls
    assert "hunter2" not in turn.save()


def test_a_terminal_call_waits_for_what_it_takes():
    turn = chained(terminal_tools="done")
    assert aliases(say(turn, calls(d="done(a)", a="read('x')"))) == ["a"]
    turn.receive_results({"a": "text"})
    assert isinstance(turn.receive_results({"d": "recorded"}), Success)


def test_a_saved_turn_with_inconsistent_call_dependencies_is_refused():
    turn = chained()
    say(turn, CHAIN)
    saved = json.loads(turn.save())
    saved["state"]["batch"][1]["needs"] = ["r"]
    with pytest.raises(ValueError, match="don't agree"):
        Turn.restore(json.dumps(saved))


def test_a_note_reaches_a_later_rounds_call_exactly():
    source = '    print("a\\\\b")\n\n'
    turn = start()
    say(turn, block(f"<lvar note.src s>\n{source}</lvar>", "<lact a>read(s)</lact>"))
    assert turn.pending[0].arguments == {"path": source}
    turn.receive_results({"a": 1})
    assert say(restored(turn), calls(b="read(note.src)")).calls[0].arguments == {"path": source}


def test_a_decimal_argument_keeps_its_digits_through_a_restore():
    turn, chat = start(tools=TOOLS), Script(ANSWER)
    say(turn, calls(r="refund(amount=0.10000000000000000010)"))
    run(Turn.restore(turn.save(), tools=TOOLS), chat=chat)
    assert "refunded 0.10000000000000000010" in chat.last


def test_a_random_chained_turn_goes_the_same_way_if_restored_at_each_step():
    assert sum(chained_turn(random.Random(seed).randbytes(200)) for seed in range(40)) > 10
