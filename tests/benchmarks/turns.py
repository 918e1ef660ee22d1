"""What a `Turn` costs to make, with its first messages: `python -m tests.benchmarks.turns`."""

import time
from functools import partial

from examples.invoice.schema import Invoice
from runtime_bridge import Turn


def search(db: object, text: str, limit: int = 10) -> list[str]:
    """Find the lines that hold `text`."""


def read_file(path: str) -> str:
    """Read a file."""


def write_file(path: str, content: str) -> None:
    """Write a file."""


SCHEMA = Invoice.model_json_schema()
DEFINITIONS = Turn(
    "", tools=[partial(search, None), read_file, write_file], policy="lndl"
).tool_schemas
CASES = {
    "A model, three functions": lambda: (
        Invoice,
        [partial(search, object()), read_file, write_file],
    ),
    "A JSON Schema, three definitions": lambda: (SCHEMA, DEFINITIONS),
}


def milliseconds(case, times):
    started = time.process_time()
    for _ in range(times):
        target, tools = case()
        assert Turn("Go.", target=target, tools=tools).messages
    return (time.process_time() - started) / times * 1000


if __name__ == "__main__":
    print("| Target and tools | First turn | Each later turn |\n|---|--:|--:|")
    for name, case in CASES.items():
        print(f"| {name} | {milliseconds(case, 1):.1f} ms | {milliseconds(case, 2000):.3f} ms |")
