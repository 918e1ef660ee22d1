"""Times `lndl parse` on one small file beside importing lark and pydantic's `BaseModel`.

python -m tests.benchmarks.startup
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 25
# An installed package has its bytecode.
ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
INVOICE = Path(__file__).parents[2] / "examples" / "invoice"
PARSE = [Path(sys.executable).with_name("lndl"), "parse", INVOICE / "reply.txt"]
COMMANDS = {
    "import lark and BaseModel": [
        sys.executable,
        "-c",
        "import lark; from pydantic import BaseModel",
    ],
    "lndl parse": PARSE,
    "lndl parse --schema": [*PARSE, "--schema", f"{INVOICE / 'schema.py'}:Invoice"],
}


def seconds(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)
    return time.perf_counter() - started


def main():
    rows = [[seconds(command) for command in COMMANDS.values()] for _ in range(RUNS)]
    print("| Command | ms | Ratio |\n|---|--:|--:|")
    for index, name in enumerate(COMMANDS):
        median = statistics.median(row[index] for row in rows)
        ratio = statistics.median(row[index] / row[0] for row in rows)
        print(f"| {name} | {median * 1000:.0f} | {ratio:.2f}× |")


if __name__ == "__main__":
    main()
