from decimal import Decimal

import pytest

from lndl_compiler import Retry, Success
from runtime_bridge import Reply
from tests.bridge.support import ANSWER, INVOKE, aliases, block, calls, say, start

FORMS = [
    INVOKE,
    f"<function_calls>\n{INVOKE}\n</function_calls>",
    '<tool_call>{"name": "read", "arguments": {"path": "007", "limit": 3}}</tool_call>',
    "<tool_call>\n<function=read>\n<parameter=path>\n007\n</parameter>\n"
    "<parameter=limit>\n3\n</parameter>\n</function>\n</tool_call>",
    '<function=read>{"path": "007", "limit": 3}</function>',
    Reply(tool_calls=[("read", '{"path": "007", "limit": 3}')]),
    Reply("On it.", tool_calls=[("read", {"path": "007", "limit": 3})]),
]
LACT = '<lact c1>read(path="007", limit=3)</lact>'


@pytest.mark.parametrize("policy", ["inline", "lndl", "lndl-calls"])
@pytest.mark.parametrize("reply", FORMS)
def test_a_foreign_call_is_shown_as_a_lact_in_a_repair_or_run_as_that_same_lact(policy, reply):
    repairing, running = start(policy), start(policy, foreign_calls="run")
    assert LACT in say(repairing, reply).error
    assert repairing.spend.repair_causes == ("foreign-call",)
    assert say(running, reply) == say(repairing, LACT)
    assert running.pending[0].arguments == {"path": "007", "limit": 3}


def test_parameters_are_typed_by_the_schema():
    def put(on: bool, tags: list[str], size: float | None, body: str, extra: dict | None = None):
        pass

    given = {"on": "true", "tags": '["a"]', "size": "null", "body": "[1]", "extra": '{"k": 1}'}
    markup = "".join(f'<parameter name="{k}">{v}</parameter>' for k, v in given.items())
    step = say(start(tools=[put], foreign_calls="run"), f'<invoke name="put">{markup}</invoke>')
    typed = {"on": True, "tags": ["a"], "size": None, "body": "[1]", "extra": {"k": 1}}
    assert step.calls[0].arguments == typed


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (f"<think>{INVOKE}</think>", "no-call-or-answer"),
        (f"For example:\n```xml\n{INVOKE}\n```", "foreign-call"),
        (f"> {INVOKE}", "foreign-call"),
        (INVOKE + INVOKE[:-3], "foreign-call"),
        (INVOKE + INVOKE.replace('"read"', '"wipe"'), "unknown-tool"),
        (INVOKE.replace(">3<", ">many<"), "invalid-argument"),
        (INVOKE * 17, "too-many-calls"),
        (INVOKE + calls(a="wipe()"), "unknown-tool"),
        (Reply(INVOKE, truncated=True), "truncated"),
        (Reply(tool_calls=[("read", '{"path": ')]), "foreign-call"),
        (Reply(tool_calls=[("read", '{"path": "a", "path": "b"}')]), "foreign-call"),
    ],
)
def test_run_mode_keeps_every_check(reply, cause):
    turn = start(foreign_calls="run")
    assert isinstance(say(turn, reply), Retry)
    assert turn.spend.repair_causes == (cause,)


@pytest.mark.parametrize("mode", ["repair", "run"])
def test_an_answer_beside_a_non_lndl_call_is_refused_except_under_the_inline_policy(mode):
    assert LACT in say(start(foreign_calls=mode), f"{INVOKE}\n{ANSWER}").error
    assert (
        LACT in say(start(foreign_calls=mode), Reply(ANSWER, tool_calls=FORMS[-1].tool_calls)).error
    )
    assert isinstance(say(start("inline", foreign_calls=mode), f"{INVOKE}\n{ANSWER}"), Success)


def test_a_foreign_call_beside_lacts_is_reported():
    reply = f"{INVOKE}\n{calls(a='tap(button=`x`)')}".replace("`x`", "'x'")
    turn = start()
    assert aliases(say(turn, reply)) == ["a"]
    turn.receive_results({"a": 1})
    assert LACT in turn.next_instruction()
    assert LACT in say(start(sequential=True), reply).error


def test_both_kinds_run_in_written_order_under_their_own_aliases():
    reply = INVOKE + "\n" + calls(c1="tap('x')")
    assert aliases(say(start(foreign_calls="run"), reply)) == ["c2", "c1"]


def test_a_call_written_both_ways_runs_once():
    reply = INVOKE + "\n" + calls(a="read(limit=3, path='007')")
    assert aliases(say(start(foreign_calls="run"), reply)) == ["a"]


def test_each_call_of_a_list_in_other_markup_runs():
    listed = '[{"name": "tap", "arguments": {"button": "a"}}, {"name": "done", "arguments": {}}]'
    step = say(start(foreign_calls="run"), f"[TOOL_CALLS]{listed}")
    assert [(call.name, call.function) for call in step.calls] == [("c1", "tap"), ("c2", "done")]


def test_a_foreign_call_keeps_a_decimals_digits_and_gives_others_plain_floats():
    def pay(amount: Decimal): ...

    def scale(by: float): ...

    digits = "0.1234567890123456789012"
    native = [("pay", f'{{"amount": {digits}}}'), ("scale", '{"by": 1.50}')]
    markup = f'<tool_call>{{"name": "pay", "arguments": {{"amount": {digits}1}}}}</tool_call>'
    turn = start(tools=[pay, scale], foreign_calls="run")
    given = [call.arguments for call in say(turn, Reply(markup, tool_calls=native)).calls]
    assert [str(*each.values()) for each in given] == [f"{digits}1", digits, "1.5"]


def test_an_answer_beside_a_call_with_no_tag_is_not_taken():
    step = say(start(), block('OUT{answer: "made up"}', 'read(path="a")'))
    assert 'Write `<lact r1>read(path="a")</lact>`' in step.error


def test_a_call_written_as_a_value_is_not_passed_on_as_text():
    step = say(start(), block('<lvar a>read(path="a")</lvar>', "<lact r>read(path=a)</lact>"))
    assert 'To run it, write `<lact r1>read(path="a")</lact>`' in step.error
    step = say(start(), block("<lvar a>print(1)</lvar>", "<lact r>read(path=a)</lact>"))
    assert step.calls[0].arguments == {"path": "print(1)"}


@pytest.mark.parametrize(
    "reply",
    [
        block("print(1)", 'OUT{answer: "fine"}'),
        block("I used read(path) here.", 'OUT{answer: "fine"}'),
        block('<lvar a>\nread(path="a")\n</lvar>', "OUT{answer: a}"),
        f'Run this yourself:\nread(path="a")\n{ANSWER}',
        'Run this yourself:\nread(path="a")\nOUT{answer: "fine"}',
    ],
)
def test_what_only_mentions_a_call_is_no_call(reply):
    assert isinstance(say(start(), reply), Success)
