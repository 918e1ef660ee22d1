"""What a type checker must infer. `test_types.py` checks this file, and nothing runs it."""

from typing import Any, assert_type

from pydantic import BaseModel

from runtime_bridge import Answer, Outcome, Turn, arun, run


class Invoice(BaseModel):
    total: float


def chat(messages: list[dict[str, Any]]) -> str:
    return ""


async def usage(saved: str) -> None:
    assert_type(run("Go.", chat=chat, target=Invoice).value, Invoice)
    assert_type(run("Go.", chat=chat, target=list[Invoice], system="Hi.").value, list[Invoice])
    assert_type(run([{"type": "text"}], chat=chat, tools=[chat]).value, Answer)
    assert_type(run("Go.", chat=chat, target={"type": "object"}).value, Any)
    assert_type(await arun("Go.", chat=chat, target=Invoice, on_event=print), Outcome[Invoice])
    turn = Turn("Go.", target=Invoice, policy="inline", history=run("Hi.", chat=chat).messages)
    assert_type(turn.outcome().value, Invoice)
    assert_type(Turn("Go.").outcome().value, Answer)
    assert_type(run(turn, chat=chat).value, Invoice)
    assert_type((await arun(Turn.restore(saved, target=Invoice), chat=chat)).value, Invoice)
    assert_type(Turn.restore(saved).outcome().value, Any)
