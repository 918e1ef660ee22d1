"""Times a stream in 4-character chunks, at 100 KB and at 1 MB. `close()` is included.

Each reply is timed twice: fed only, and with `partial` read after every chunk.

python -m tests.benchmarks.streaming [--broken] [NAME ...]
"""

import sys
import time

from pydantic import BaseModel

from lndl_compiler import Compiler
from tests.benchmarks.scaling import INPUTS, Table, block

SENTENCE = "The total on page two does not match the sum of the lines above it. "
ROW = '["A4 paper, white","P-104",12,4.15,true]'


class Item(BaseModel):
    name: str
    sku: str
    count: int
    price: float
    sold: bool


class Target(Table):
    items: list[Item] = []


def declarations(size, text):
    count = size // (len(text) + 40)
    tags = "".join(f"<lvar Row.text a{n}>{text}</lvar>\n" for n in range(count))
    return block(f"{tags}OUT{{rows: [{', '.join(f'[a{n}]' for n in range(count))}]}}")


def filled(before, unit, after):
    return lambda size: f"{before}{unit * (size // len(unit))}{after}"


REPLIES = {
    "one long value": filled("```lndl\n<lvar Target.text a>", SENTENCE, "</lvar>OUT{a}\n```"),
    "one value of HTML": filled(
        "```lndl\n<lvar Target.text a>", "<p>a</p>\n", "</lvar>OUT{a}\n```"
    ),
    "a sentence in each tag": lambda size: declarations(size, SENTENCE),
    "a word in each tag": lambda size: declarations(size, "Toner"),
    "one long call": filled('```lndl\n<lact a>f(x="', "if a > b: {c}\n", '")</lact>\n```'),
    "objects in OUT": filled("```lndl\nOUT{rows: [", '{text: "A4 paper, white"}, ', "]}\n```"),
    "a table of 1 column": filled(
        "```lndl\nOUT{rows(text):[", '["A4 paper, white"],', '["A5"]]}\n```'
    ),
    "a table of 5 columns": filled(
        "```lndl\nOUT{items(name,sku,count,price,sold):[", f"{ROW},", f"{ROW}]}}\n```"
    ),
    "lists of numbers": filled("```lndl\nOUT{lists:[", "[12,7,24,60,2],", "[1]]}\n```"),
    "a table on several lines": filled(
        "```lndl\nOUT{\n  items(name, sku, count, price, sold): [\n",
        '    ["A4 paper, white", "P-104", 12, 4.15, true],\n',
        "  ],\n}\n```",
    ),
    "one list of numbers": filled("```lndl\nOUT{lists: [[", "12, ", "],]}\n```"),
    "one long string": filled('```lndl\nOUT{text:"', f'{SENTENCE}\\"{{x}}\\"\\n', '"}\n```'),
    "reasoning": filled("<think>", SENTENCE, "</think>OUT{}"),
    "prose": filled("", SENTENCE, "OUT{}"),
}


def seconds(compiler, reply, reads=False):
    chunks = [reply[start : start + 4] for start in range(0, len(reply), 4)]
    started = time.process_time()
    stream = compiler.stream()
    for chunk in chunks:
        stream.feed(chunk)
        if reads:
            _ = stream.partial
    stream.close()
    return time.process_time() - started, len(chunks)


def main(arguments):
    compiler, broken = Compiler(Target), "--broken" in arguments
    seconds(compiler, declarations(1000, SENTENCE))
    replies, small = (INPUTS, 500) if broken else (REPLIES, 100_000)
    print("| Reply | µs a chunk | Ten times the size | Reading `partial` | Ten times the size |")
    print("|---|--:|--:|--:|--:|")
    for name in [name for name in arguments if name != "--broken"] or replies:
        row = f"| {name} |"
        for reads in (False, True):
            little = min(seconds(compiler, replies[name](small), reads)[0] for _ in range(2))
            big, chunks = seconds(compiler, replies[name](small * 10), reads)
            row += f" {big / chunks * 1e6:.1f} | {big / little:.1f}× |"
        print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
