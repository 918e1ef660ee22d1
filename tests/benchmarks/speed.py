"""Times reply to validated value: tags beside lionagi, and literals beside pydantic's JSON.

    python -m tests.benchmarks.speed [tags | literals | alias]

Every timed reply is different, and the contenders take turns within each repeat.
"""

import json
import random
import statistics
import sys
import time
from importlib.metadata import version

import json_repair
from lionagi import lndl as peer
from pydantic import BaseModel

from lndl_compiler import Compiler

REPEATS = 15
SENTENCE = "the query is built from user input and never checked before it reaches a cursor"
WORDS = SENTENCE.split()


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


class Product(BaseModel):
    sku: str
    name: str
    count: int
    price: float
    in_stock: bool


class Stock(BaseModel):
    products: list[Product]


def products(rng):
    return [
        {
            "sku": f"A-{rng.randrange(10_000)}",
            "name": " ".join(rng.choices(WORDS, k=2)),
            "count": rng.randrange(500),
            "price": rng.randrange(100, 50_000) / 100,
            "in_stock": rng.random() < 0.5,
        }
        for _ in range(20)
    ]


def minified(value):
    return json.dumps(value, separators=(",", ":"))


def as_table(rows):
    return f"products({','.join(rows[0])}):{minified([list(row.values()) for row in rows])}"


def as_objects(rows):
    members = (",".join(f"{key}:{minified(cell)}" for key, cell in row.items()) for row in rows)
    return f"products:[{','.join(f'{{{each}}}' for each in members)}]"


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


def measure_literals(write, target):
    rng, compiler, rows = random.Random(0), Compiler(target), []
    for _ in range(REPEATS):
        batch = [products(rng) for _ in range(100)]
        replies = [fenced(f"OUT{{{write(each)}}}") for each in batch]
        documents = [minified({"products": each}) for each in batch]
        value = Stock.model_validate(compiler.compile(replies[0]).value)
        assert value == Stock.model_validate_json(documents[0])
        ours = microseconds(compiler.compile, replies)
        native = microseconds(Stock.model_validate_json, documents)
        rows.append((ours, native, ours / native))
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def print_literals():
    print("| 20 rows of 5 fields | Target | This compiler | pydantic JSON | Ratio | Goal |")
    print("|---|---|--:|--:|--:|--:|")
    for form, write, goal in (("A table", as_table, 9), ("Objects", as_objects, 9)):
        for kind, target in (("Model", Stock), ("JSON Schema", Stock.model_json_schema())):
            ours, native, ratio = measure_literals(write, target)
            print(f"| {form} | {kind} | {ours:,.0f} | {native:,.0f} | {ratio:.1f}× | {goal}× |")


def print_alias():
    print("| 300 rows of 5 fields | Target | No alias | One alias | Ratio | Goal |")
    print("|---|---|--:|--:|--:|--:|")
    for form, write in (("A table", as_table), ("Objects", as_objects)):
        for kind, target in (("Model", Stock), ("JSON Schema", Stock.model_json_schema())):
            rng, compiler, times = random.Random(0), Compiler(target), []
            for _ in range(REPEATS):
                rows = [row for _ in range(15) for row in products(rng)]
                rows[150]["name"] = "in a tag"
                plain = f"OUT{{{write(rows)}}}"
                aliased = "<lvar n>in a tag</lvar>\n" + plain.replace('"in a tag"', "n")
                assert compiler.compile(plain).value == compiler.compile(aliased).value is not None
                none, one = (
                    microseconds(compiler.compile, [fenced(r)] * 3) for r in (plain, aliased)
                )
                times.append((none, one, one / none))
            none, one, ratio = map(statistics.median, zip(*times, strict=True))
            print(f"| {form} | {kind} | {none:,.0f} | {one:,.0f} | {ratio:.1f}× | 2× |")


def print_tags():
    print(
        "| Reply | KB | This compiler | lionagi | Ratio | json_repair + pydantic | pydantic JSON |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, make, batch, contenders in WORKLOADS:
        size, ratio, times = measure(make, batch, *contenders)
        ours, theirs, repaired, native = (f"{value:,.0f}" for value in times)
        cells = name, f"{size / 1000:.1f}", ours, theirs, f"{ratio:.1f}×", repaired, native
        print(f"| {' | '.join(cells)} |")


TABLES = {"tags": print_tags, "literals": print_literals, "alias": print_alias}


def main(names):
    print(f"lionagi {version('lionagi')}; CPU µs a reply, medians of {REPEATS} repeats")
    for name in names or TABLES:
        print()
        TABLES[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
