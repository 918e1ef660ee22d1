"""Times reply to validated value beside lionagi, and JSON parsers on the same data.

    python -m tests.benchmarks.speed

Every timed reply is different, and the contenders take turns within each repeat.
"""

import json
import random
import statistics
import time
from importlib.metadata import version

import json_repair
from lionagi import lndl as peer
from pydantic import BaseModel

from lndl_compiler import Compiler

REPEATS = 15
WORDS = [
    "the",
    "query",
    "is",
    "built",
    "from",
    "user",
    "input",
    "and",
    "never",
    "checked",
    "before",
    "it",
    "reaches",
    "a",
    "cursor",
]


class Finding(BaseModel):
    title: str
    severity: str
    line: int


class Review(BaseModel):
    findings: list[Finding]


class Call(BaseModel):
    function: str
    arguments: dict


class Calls(BaseModel):
    calls: list[Call]


def review(rng, findings, words):
    rows = [
        {
            "title": " ".join(rng.choices(WORDS, k=words)),
            "severity": rng.choice(["low", "medium", "high"]),
            "line": rng.randrange(1000),
        }
        for _ in range(findings)
    ]
    tags = [
        f"<lvar Finding.{name} {name[0]}{index}>{value}</lvar>"
        for index, row in enumerate(rows)
        for name, value in row.items()
    ]
    groups = ", ".join(f"[t{index}, s{index}, l{index}]" for index in range(findings))
    return fenced(*tags, f"OUT{{findings: [{groups}]}}"), json.dumps({"findings": rows})


def calls(rng):
    rows = [
        {"path": f"src/{rng.choice(WORDS)}{n}.py", "limit": rng.randrange(999), "raw": n % 2 == 0}
        for n in range(8)
    ]
    tags = [
        f"<lact c{n}>fs.read({', '.join(f'{k}={json.dumps(v)}' for k, v in row.items())})</lact>"
        for n, row in enumerate(rows)
    ]
    listed = [{"function": "fs.read", "arguments": row} for row in rows]
    return fenced(*tags), json.dumps({"calls": listed})


def fenced(*lines):
    return "\n".join(
        ["I have read the change. Here is what I found.", "", "```lndl", *lines, "```"]
    )


def peer_program(reply):
    text = peer.normalize_lndl_text(reply)
    return peer.Parser(peer.Lexer(text).tokenize(), source_text=text).parse()


def peer_value(reply):
    return Review.model_validate(peer.assemble(peer_program(reply), Review))


def peer_calls(reply):
    return [peer.build_action_call(node.alias, node) for node in peer_program(reply).lacts]


COMPILER = Compiler(Review)
VALUE = Review, lambda reply: COMPILER.compile(reply).value, peer_value
CALLS = Calls, lambda reply: COMPILER.compile(reply).calls, peer_calls
WORKLOADS = [
    ("12 declarations", lambda rng: review(rng, 4, 17), 100, VALUE),
    ("the same, long values", lambda rng: review(rng, 4, 150), 40, VALUE),
    ("1,002 declarations", lambda rng: review(rng, 334, 5), 2, VALUE),
    ("8 calls of 3 arguments", calls, 100, CALLS),
]


def comparable(result):
    return [(c.name, c.function, c.arguments) for c in result] if type(result) is list else result


def microseconds(function, inputs):
    started = time.process_time()
    for text in inputs:
        function(text)
    return (time.process_time() - started) / len(inputs) * 1e6


def measure(make, batch, model, ours, theirs):
    rng = random.Random(0)
    sample = make(rng)[0]
    assert comparable(ours(sample)) == comparable(theirs(sample))
    rows = []
    for _ in range(REPEATS):
        replies, documents = zip(*(make(rng) for _ in range(batch)), strict=True)
        rows.append(
            (
                microseconds(ours, replies),
                microseconds(theirs, replies),
                microseconds(lambda text: model.model_validate(json_repair.loads(text)), documents),
                microseconds(model.model_validate_json, documents),
            )
        )
    ratio = statistics.median(row[1] / row[0] for row in rows)
    return len(sample), ratio, [statistics.median(column) for column in zip(*rows, strict=True)]


def main():
    print(f"lionagi {version('lionagi')}; CPU µs a reply, medians of {REPEATS} repeats\n")
    print(
        "| Reply | KB | This compiler | lionagi | Ratio | json_repair + pydantic | pydantic JSON |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, make, batch, contenders in WORKLOADS:
        size, ratio, times = measure(make, batch, *contenders)
        ours, theirs, repaired, native = (f"{value:,.0f}" for value in times)
        cells = name, f"{size / 1000:.1f}", ours, theirs, f"{ratio:.1f}×", repaired, native
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
