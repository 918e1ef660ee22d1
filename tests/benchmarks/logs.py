"""`lndl parse` on a log: memory at two sizes, and one process against two.

python -m tests.benchmarks.logs
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

INVOICE = Path(__file__).parents[2] / "examples" / "invoice"
LNDL = Path(sys.executable).with_name("lndl")


def measure(log, jobs):
    """Seconds, and the largest process's peak memory in MB."""
    command = [LNDL, "parse", log, "--schema", f"{INVOICE}/schema.py:Invoice", "--jobs", str(jobs)]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main():
    reply = (INVOICE / "reply.txt").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for count in (20_000, 200_000):
            log = Path(folder, f"{count}.jsonl")
            with log.open("w") as file:
                for n in range(count):
                    print(json.dumps({"text": reply.replace("0417", str(n))}), file=file)
            (one, small), (two, large) = measure(log, 1), measure(log, 2)
            print(
                f"{count:>7,} records: {count / one:,.0f} a second in {small:.0f} MB; "
                f"--jobs 2 is {one / two:.2f}× as fast in {large:.0f} MB"
            )


if __name__ == "__main__":
    main()
