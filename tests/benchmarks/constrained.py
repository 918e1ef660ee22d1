"""A real model in LNDL beside its own JSON mode and native tool calls, free and constrained.

    python -m tests.benchmarks.constrained http://127.0.0.1:18731/v1 [--tasks tuning] [--keep DIR]

It takes any OpenAI-compatible server that accepts a grammar. The tasks are model-written. Each gets
one request, and its reply is right if it gives the expected value or calls, letter case aside.
"""

import argparse
import hashlib
import json
import os
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from openai import OpenAI

from lndl_compiler import Compiler, decoding_grammar
from lndl_compiler.internal import read_tools
from runtime_bridge import Turn

from . import held_out_tasks, spent_tasks, tuning_tasks

ARMS = ["lndl free", "json free", "lndl constrained", "json constrained"]
# No prose, as JSON mode and a required tool call allow none either.
BOUNDS = {"max_text": 80, "max_items": 12, "max_calls": 4, "prose": False}
# The best of three on the tuning tasks. The model indents even when it is asked not to.
JSON_PROMPT = (
    "Reply with one JSON object.\n\nThe answer must have this schema:\n{}\n\n"
    "Start your reply with {{, and fill in the real values."
)


class Task(NamedTuple):
    kind: str
    instruction: str
    expected: Any
    target: Any = None
    tools: Any = None


def extractions(kind, listed):
    for target, text, values in listed:
        expected = dict(zip(target.model_fields, values, strict=True))
        yield Task(kind, f"Extract the answer from this text: {text}", expected, target)


def calls(listed, tools):
    return [Task("calls", text, expected, tools=tools) for text, expected in listed]


def with_lists(module):
    records, lists = extractions("records", module.RECORDS), extractions("lists", module.LISTS)
    return [*records, *lists, *calls(module.CALLS, module.TOOLS)]


TASKS = {
    "tuning": [
        *extractions("records", tuning_tasks.EXTRACTIONS),
        *calls(tuning_tasks.CALLS, tuning_tasks.TOOLS),
    ],
    "spent": [*with_lists(spent_tasks), *calls(spent_tasks.HOME_CALLS, spent_tasks.HOME_TOOLS)],
    "held-out": with_lists(held_out_tasks),
}


def lndl_request(task, constrained, given):
    request = {"messages": Turn(task.instruction, target=task.target, tools=task.tools).messages}
    if constrained:
        options = {"dialect": given.dialect, "policy": "agent", **BOUNDS}
        body = decoding_grammar(task.target, tools=task.tools, **options).text
        for key in reversed(given.field.split(".")):
            body = {key: body}
        request["extra_body"] = body
    return request


def lndl_answer(task, message, cut):
    compiler = Compiler(task.target, tools=task.tools)
    result = compiler.compile(message.get("content"), truncated=cut)
    if not result.ok:
        raise ValueError(result.diagnostics)
    if task.tools:
        return [(call.function, call.arguments) for call in result.calls]
    return result.value and result.value.model_dump(mode="json")


def json_request(task, constrained, given):
    asked = {"role": "user", "content": task.instruction}
    if task.tools:
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in read_tools(task.tools).values()
        ]
        return {
            "messages": [asked],
            "tools": [{"type": "function", "function": function} for function in functions],
            "tool_choice": "required" if constrained else "auto",
            "parallel_tool_calls": True,
        }
    schema = task.target.model_json_schema()
    system = {"role": "system", "content": JSON_PROMPT.format(json.dumps(schema))}
    held = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    return {"messages": [system, asked]} | ({"response_format": held} if constrained else {})


def json_answer(task, message, cut):
    if task.tools:
        functions = [call["function"] for call in message.get("tool_calls") or ()]
        return [(function["name"], json.loads(function["arguments"])) for function in functions]
    text = message.get("content") or ""  # prose or a fence around the object is forgiven
    value = task.target.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    return value.model_dump(mode="json")


def folded(value):
    if isinstance(value, dict):
        return {key.casefold(): folded(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [folded(member) for member in value]
    return value.casefold() if isinstance(value, str) else value


def ask(client, request, keep):
    """The server's response. One that is kept in the folder `keep` is not asked for again."""
    kept = keep and keep / f"{hashlib.sha256(json.dumps(request).encode()).hexdigest()[:20]}.json"
    if kept and kept.exists():
        return json.loads(kept.read_bytes())
    response = client.chat.completions.create(**request).model_dump(exclude_none=True)
    if kept:
        keep.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(response))
    return response


def attempt(client, task, arm, given):
    form, mode = arm.split()
    write, read = (lndl_request, lndl_answer) if form == "lndl" else (json_request, json_answer)
    request = write(task, mode == "constrained", given)
    request |= {"model": given.model, "temperature": 0, "max_tokens": 300}
    response = ask(client, request, given.keep)
    choice, usage = response["choices"][0], response["usage"]
    cut = choice["finish_reason"] == "length"
    try:
        read_as, valid = read(task, choice["message"], cut), True
    except ValueError:
        read_as, valid = None, False
    marks = {
        "tasks": 1,
        "finished": not cut,
        "valid": valid,
        "right": folded(read_as) == folded(task.expected),
        "output tokens": usage["completion_tokens"],
        "input tokens": usage["prompt_tokens"],
    }
    print(json.dumps({"arm": arm, **marks, "reply": choice["message"]}), file=sys.stderr)
    return marks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--model", default="default")
    parser.add_argument("--dialect", choices=["gbnf", "llguidance"], default="gbnf")
    parser.add_argument("--field", default="grammar", help="where the server takes a grammar")
    parser.add_argument("--tasks", choices=TASKS, default="held-out")
    parser.add_argument("--arms", choices=ARMS, nargs="+", default=ARMS)
    parser.add_argument("--keep", type=Path, help="a folder for one server's responses")
    parser.add_argument("--jobs", type=int, default=1, help="requests at a time")
    parser.add_argument("--kind", choices=["records", "lists", "calls"])
    given = parser.parse_args()
    client = OpenAI(base_url=given.url, api_key=os.environ.get("LNDL_API_KEY", "none"))
    tasks = [task for task in TASKS[given.tasks] if given.kind in (None, task.kind)]
    runs = [(task, arm) for arm in given.arms for task in tasks]
    counts = defaultdict(Counter)
    with ThreadPoolExecutor(given.jobs) as pool:
        marked = pool.map(lambda run: attempt(client, *run, given), runs)
        for (task, arm), marks in zip(runs, marked, strict=True):
            counts[arm, task.kind].update(marks)
            counts[arm, "total"].update(marks)
    for arm, kind in sorted(counts, key=lambda key: (key[1], ARMS.index(key[0]))):
        shown = (f"{int(number)} {name}" for name, number in counts[arm, kind].items())
        print(f"{kind:8} {arm:17}", ", ".join(shown))
    held = counts["lndl constrained", "total"]
    sys.exit(held["valid"] < held["finished"])


if __name__ == "__main__":
    main()
