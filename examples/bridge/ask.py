"""Answers a question about the files beside it in two requests, with a loop of its own.

The replies in replies.json are model-written and replayed, so this runs offline. To go live, make
`chat` send `messages` to a model.
"""

import json
from pathlib import Path

from runtime_bridge import RunCalls, ToolError, Turn

HERE = Path(__file__).parent
ROOT = (HERE / "service").resolve()
RECORDED = iter(json.loads((HERE / "replies.json").read_text(encoding="utf-8")))


def read_file(path: str) -> str:
    """Read one of the service's files."""
    file = (ROOT / path).resolve()
    if not file.is_relative_to(ROOT):
        raise ToolError(f"{path} is outside the service's folder")
    return file.read_text(encoding="utf-8")


def search(text: str) -> list[str]:
    """Find the lines that hold `text`, in all the files."""
    return [
        f"{file.name}:{number}: {line}"
        for file in sorted(ROOT.iterdir())
        for number, line in enumerate(read_file(file.name).splitlines(), 1)
        if text in line
    ]


def chat(messages):
    return next(RECORDED)


TOOLS = {"read_file": read_file, "search": search}


def execute(call):
    try:
        return TOOLS[call.function](**call.arguments)
    except (ToolError, OSError, ValueError) as failure:
        return failure


def main():
    question = "Which port does settings.toml give the service, and which other files use it?"
    turn = Turn(question, tools=TOOLS.values())
    while turn.state != "ended":
        print(f"> {turn.next_instruction()}\n")
        step = turn.receive_reply(chat(turn.messages))
        while isinstance(step, RunCalls):
            step = turn.receive_results({call.name: execute(call) for call in step.calls})
    outcome = turn.outcome()
    print(outcome.value.answer)
    print(outcome.spend)


if __name__ == "__main__":
    main()
