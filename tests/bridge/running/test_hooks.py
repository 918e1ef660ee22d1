"""A hook that decides on a call sees what the tool will get."""

import posixpath
from datetime import date
from typing import Annotated

from pydantic import AfterValidator

from runtime_bridge import Policy
from tests.bridge.support import ANSWER, Script, calls, say, start


def test_deny_and_guard_see_validated_values_and_validators_run_once(drive):
    validated, seen, got = [], [], []

    def normalized(path):
        validated.append(path)
        return posixpath.normpath(path)

    def remove(path: Annotated[str, AfterValidator(normalized)], day: date):
        got.append({"path": path, "day": day})

    drive(
        "Go.",
        chat=Script(calls(a='remove("tmp/../etc", "2026-01-31")'), ANSWER),
        tools=[remove],
        policy=Policy.named(sequential=True),
        deny=lambda call: seen.append(call.arguments),
        guard=lambda call, result: seen.append(call.arguments),
    )
    assert got == [{"path": "etc", "day": date(2026, 1, 31)}]
    assert (seen, validated) == (got * 2, ["tmp/../etc"])


def test_a_call_that_its_validator_refuses_fails_and_never_runs(drive):
    def refuse(path):
        raise ValueError("outside the folder")

    def remove(path: Annotated[str, AfterValidator(refuse)]):
        raise SystemExit

    chat = Script(calls(a='remove("/etc")'), ANSWER)
    drive("Go.", chat=chat, tools=[remove], deny=lambda call: None)
    assert "failed" in chat.last


def test_an_earlier_result_that_is_used_and_then_declared_again_is_refused():
    turn = start(chains=True)
    say(turn, calls(a='read("x")'))
    turn.receive_results({"a": "y"})
    assert "only then declared again" in say(turn, calls(b="read(a)", a='read("z")')).error
