"""A sandbox as an ordinary tool: it filters 2,000 rows, of which the model reads two.

It needs `pip install pydantic-monty`. The replies are model-written and replayed.
"""

from typing import Any

from pydantic_monty import Monty, MontyError

from runtime_bridge import Policy, ToolError, run

REPLIES = iter(
    [
        """<lact r1>orders()</lact>
<lvar a>[x["id"] for x in data if x["late"]]</lvar>
<lact r2>python(code=a,data=r1)</lact>
<lact r3>archive(ids=r2)</lact>""",
        "The late orders are archived.",
    ]
)


def orders() -> list[dict[str, Any]]:
    """Every order, with `id` and `late`."""
    return [{"id": n, "late": n % 400 == 0} for n in range(1, 2001)]


def python(code: str, data: Any) -> Any:
    """The value of a Python expression over `data`. It has no files and no network."""
    limits = {"max_feed_duration_secs": 2, "max_memory": 100_000_000}
    with Monty() as pool, pool.checkout(limits=limits) as session:
        try:
            return session.feed_run(code, inputs={"data": data})
        except MontyError as error:
            raise ToolError(str(error)) from error


def archive(ids: list[int]) -> int:
    """Archive orders, and say how many."""
    print("Archiving", ids)
    return len(ids)


outcome = run(
    "Archive the late orders.",
    chat=lambda messages: next(REPLIES),
    tools=[orders, python, archive],
    policy=Policy.named(chains=True, max_result_chars=40),
)
print(outcome.messages[2]["content"], outcome.value.answer, sep="\n")
