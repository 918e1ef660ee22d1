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
import zipfile
from itertools import chain
from pathlib import Path

from lndl_compiler.providers.responses import lookup

INVOICE = Path(__file__).parents[2] / "examples" / "invoice"
LNDL = Path(sys.executable).with_name("lndl")
TOOLS = Path(__file__).parents[1] / "logs" / "tools"
ENTRIES = {
    "inspect.eval": "",
    "inspect.json": "samples",
    "promptfoo.json": "results.results",
    "langfuse.json": "data",
    "otlp.json": "resourceSpans.0.scopeSpans.0.spans",
}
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


def write_tools_log(path, count):
    """The tool's own file, with one good entry `count` times."""
    if path.suffix == ".eval":
        sample = json.loads((TOOLS / "inspect.json").read_text())["samples"][-1]
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for n in range(count):
                archive.writestr(f"samples/{n}_epoch_1.json", json.dumps(sample))
        return path
    data = json.loads(min(TOOLS.glob(f"{path.stem}.json*")).read_text())
    entries = lookup(data, ENTRIES[path.name])
    entry = json.dumps(entries[-1 if path.stem == "inspect" else 0])
    entries[:] = ["HERE"]
    before, after = json.dumps(data).split('"HERE"')
    with path.open("w") as file:
        file.writelines(chain([before, entry], ("," + entry for _ in range(count - 1)), [after]))
    return path


def measure(log, jobs=1, schema=f"{INVOICE}/schema.py:Invoice"):
    """Seconds on the clock, seconds of CPU, and the largest process's peak memory in MB."""
    command = [LNDL, "parse", log, *["--schema", schema] * bool(schema), "--jobs", str(jobs)]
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
        for name in ENTRIES:
            log, sizes = Path(folder, name), (count // 100, count // 10)
            small, large = (measure(write_tools_log(log, size), schema="")[2] for size in sizes)
            print(
                f"{name}: {small:.0f} MB for {sizes[0]:,} entries, {large:.0f} MB for {sizes[1]:,}"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
