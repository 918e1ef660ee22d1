"""`lndl parse` on logs: compact invoices beside tagged ones, two processes, and memory.

python -m tests.benchmarks.logs [RECORDS]
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

INVOICE = Path(__file__).parents[2] / "examples" / "invoice"
LNDL = Path(sys.executable).with_name("lndl")
FORMS = {"tags": "reply.txt", "compact": "compact.txt"}


def write_log(path, form, count):
    reply = (INVOICE / FORMS[form]).read_text(encoding="utf-8")
    texts = (reply.replace("0417", str(n)) for n in range(count))
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerow(["text"])
            csv.writer(file).writerows([text] for text in texts)
        elif path.suffix == ".json":
            for n, text in enumerate(texts):
                file.write(("," if n else "[") + json.dumps({"text": text}))
            file.write("]")
        else:
            file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    if path.suffix == ".parquet":  # in another process, since a child's peak starts at ours
        code = "import sys, pyarrow.json as j, pyarrow.parquet as p; f = sys.argv[1]; "
        subprocess.check_call(
            [sys.executable, "-c", code + "p.write_table(j.read_json(f), f)", path]
        )
    return path


def measure(log, jobs=1):
    """Seconds on the clock, seconds of CPU, and the largest process's peak memory in MB."""
    command = [LNDL, "parse", log, "--schema", f"{INVOICE}/schema.py:Invoice", "--jobs", str(jobs)]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(count=200_000):
    with tempfile.TemporaryDirectory() as folder:
        rates = {}
        for form in FORMS:
            log = write_log(Path(folder, "log.jsonl"), form, count)
            (one, cpu, _), (two, _, _) = measure(log), measure(log, 2)
            rates[form] = count / cpu
            print(f"{form}: {rates[form]:,.0f} records a CPU second; --jobs 2 is {one / two:.2f}×")
        print(f"compact over tags: {rates['compact'] / rates['tags']:.2f}×")
        for suffix in ("jsonl", "json", "csv", "parquet"):
            log, sizes = Path(folder, f"log.{suffix}"), (count // 10, count)
            small, large = (measure(write_log(log, "compact", size))[2] for size in sizes)
            print(
                f".{suffix}: {small:.0f} MB for {sizes[0]:,} records, {large:.0f} MB for {count:,}"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
