"""Runs a trial's tasks under two profiles (a model, tools and an agent loop), to compare them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, cast

from lndl_compiler import LNDLError

from ..adapters import needs
from ..adapters.openai import OpenAIChat
from ..contract import Contract
from ..host_types import AbortTurn, Reply, TurnError
from ..policy import DEFAULT, Policy
from ..running.entry_points import run
from ..spend import Meter, Spend
from .formats import Profile, Row, Task
from .react import react

with needs("openai"):
    from openai import APIError, OpenAI

# These HTTP statuses fail one task, as when it outgrows the context. Others stop the trial.
_TASK_FAULTS = (400, 413, 422)


class EndpointError(Exception):
    """The server or network failed. That says nothing about the profile, so no run is recorded."""


class Arm:
    """One side of a trial: a profile, with its tools and its client."""

    def __init__(self, profile: Profile, tools: Iterable[Any], key: str | None) -> None:
        self.profile, self._key = profile, key
        name = DEFAULT if profile.loop == "react" else profile.loop
        settings = profile.model_dump(include={"round_budget", "form", "chains"})
        self._contract = Contract(None, tools, Policy.named(name, **settings))
        if not self._contract.tools or not all(t.caller for t in self._contract.tools.values()):
            raise ValueError(f"the {profile.loop} loop needs tools, as Python functions")
        # Always pass a key, or the SDK would send OPENAI_API_KEY to whatever the endpoint is.
        client = OpenAI(base_url=profile.endpoint, api_key=key or "none", timeout=profile.timeout)
        self._chat = OpenAIChat(
            client, profile.model, finish_reasons=profile.finish_reasons, extra_body=profile.options
        )

    def run(self, task: Task) -> tuple[Row, Spend]:
        replies: list[str] = []

        def chat(messages: list[dict[str, Any]], tools: Any = ()) -> Reply:
            reply = cast(Reply, self._chat(messages, tools))
            native = [json.dumps(list(reply.tool_calls))] if reply.tool_calls else []
            replies.append(self._hidden("\n".join(filter(None, [reply.text, *native]))))
            return reply

        loop = self._react if self.profile.loop == "react" else self._lndl
        answer, error, spend = loop(task.question, chat)
        row = Row(
            task=task.id,
            arm=self.profile.name,
            requests=spend.requests,
            tool_calls=spend.tool_calls,
            check=task.accepts(answer),
            wall_seconds=spend.wall_seconds,
            loop=self.profile.loop,
            model=self.profile.model,
            fingerprint=self.profile.fingerprint(task),
            calls_per_round=list(spend.calls_per_round),
            repair_causes=list(spend.repair_causes),
            input_tokens=spend.input_tokens,
            output_tokens=spend.output_tokens,
            answer=answer and self._hidden(answer),
            error=error and self._hidden(error),
            chains=self.profile.chains,
            replies=replies,
        )
        return row, spend

    def _lndl(self, question: str, chat: Any) -> tuple[str | None, str | None, Spend]:
        tools, policy = self._contract.tools.values(), self._contract.policy
        try:
            outcome = run(question, chat=chat, tools=tools, policy=policy)
        except TurnError as failure:
            self._stop_unless_task_fault(failure.__cause__)
            return None, str(failure), failure.spend
        return outcome.value.answer, None, outcome.spend

    def _react(self, question: str, chat: Any) -> tuple[str | None, str | None, Spend]:
        meter = Meter()
        try:
            reply = react(question, chat, self._contract, self.profile.answer_request, meter)
        except (APIError, AbortTurn, ValueError) as failure:
            self._stop_unless_task_fault(failure)
            return None, str(failure), meter.read()
        error = reply.refusal or ("The answer was cut off." if reply.truncated else None)
        return None if error else reply.text, error, meter.read()

    def _stop_unless_task_fault(self, failure: BaseException | None) -> None:
        if type(failure) is LNDLError:  # e.g. a full context window, which fails only this task
            return
        if failure and getattr(failure, "status_code", None) not in _TASK_FAULTS:
            raise EndpointError(self._hidden(f"{self.profile.name}: {failure}")) from None

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def schedule(tasks: list[Task], arms: list[Arm], done: list[Row]) -> Iterator[tuple[Task, Arm]]:
    """Yields the runs not yet in `done`. The arm that goes first alternates from task to task."""
    recorded = {(row.task, row.arm): row.fingerprint for row in done}
    names = {arm.profile.name for arm in arms}
    if len(names) < len(arms):
        raise ValueError("the two profiles have the same name")
    if others := {row.arm for row in done} - names:
        raise ValueError(f"the rows file holds runs of {min(others)!r}; name another with --rows")
    for index, task in enumerate(tasks):
        for arm in arms[::-1] if index % 2 else arms:
            if (key := (task.id, arm.profile.name)) not in recorded:
                yield task, arm
            elif recorded[key] != arm.profile.fingerprint(task):
                raise ValueError(
                    f"the task {task.id!r} or the profile {arm.profile.name!r} has changed since "
                    "its row was written; name another file with --rows"
                )
