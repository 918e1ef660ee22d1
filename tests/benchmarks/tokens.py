"""The tokens of `dumps` beside JSON and TOON, by Granite 4.0's tokenizer.

    python -m tests.benchmarks.tokens [SAMPLE.jsonl.gz]

A sample has a record a line in MaskBench's shape: `{"schema": …, "tests": [{"valid", "data"}]}`.
The rows below are model-written, and the source file is the standard library's `textwrap.py`.
"""

import argparse
import gzip
import inspect
import json
import random
import sys
import textwrap
from collections import Counter

import toon_format
from tokenizers import Tokenizer

from lndl_compiler import dumps
from lndl_compiler.prompting.round_report import ShownResult, results_text
from lndl_compiler.writer.compact_form import DataForm

FORMS = {
    "minified": lambda data, _: json.dumps(data, ensure_ascii=False, separators=(",", ":")),
    "indented": lambda data, _: json.dumps(data, ensure_ascii=False, indent=2),
    "TOON": lambda data, _: toon_format.encode(data),
    "tags": dumps,
    "compact": lambda data, schema: dumps(data, schema, compact=True),
}
PRODUCTS = ["Desk lamp", "USB cable", "Toner", "Paper A4", "Stapler", "Monitor arm", "Notebook"]


def order_lines(count):
    rng = random.Random(0)
    lines = [
        {
            "id": number,
            "description": rng.choice(PRODUCTS),
            "quantity": rng.randint(1, 40),
            "unit_price": rng.randint(100, 9999) / 100,
            "in_stock": rng.random() < 0.7,
        }
        for number in range(1, count + 1)
    ]
    return {"lines": lines}


def sampled(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    return [
        (t["data"], record["schema"]) for record in records for t in record["tests"] if t["valid"]
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", nargs="?")
    given = parser.parse_args()
    source = {"path": "textwrap.py", "content": inspect.getsource(textwrap)}
    # Each has the most that the compact form may cost, if there is a bar.
    workloads = {
        "One record of 2 fields": ([({"name": "Maria Lopez", "age": 34}, None)], None),
        "5 rows of 5 fields": ([(order_lines(5), None)], None),
        "20 rows of 5 fields": ([(order_lines(20), None)], 0.56),
        "A source file in a string": ([(source, None)], 0.92),
    }
    if given.sample:
        workloads["The sample's instances"] = (sampled(given.sample), 1.02)
    tokenizer = Tokenizer.from_pretrained("ibm-granite/granite-4.0-350m").compile()
    print(f"{'Tokens over minified JSON':28}{'values':>8}", *(f"{name:>9}" for name in FORMS))
    missed = False
    for name, (values, bar) in workloads.items():
        totals, written = Counter(), 0
        for data, schema in values:
            try:
                texts = {form: write(data, schema) for form, write in FORMS.items()}
            except ValueError:  # LNDL refuses a key that the schema doesn't name
                continue
            written += 1
            totals.update({form: len(tokenizer.encode(text).ids) for form, text in texts.items()})
        ratios = {form: total / totals["minified"] for form, total in totals.items()}
        shown = (f"{ratio:9.3f}" for ratio in ratios.values())
        print(f"{name:28}{f'{written}/{len(values)}':>8}", *shown)
        missed |= bar is not None and ratios["compact"] > bar
    rows = order_lines(100)["lines"]
    texts = (
        results_text([ShownResult("r1", "ok", DataForm().text(rows))]),
        FORMS["minified"](rows, 0),
    )
    ours, minified = (len(tokenizer.encode(text).ids) for text in texts)
    print(f"A result of 100 rows, with its tag: {ours / minified:.3f}")
    sys.exit(missed or ours > 0.7 * minified)


if __name__ == "__main__":
    main()
