"""Runs `lndl-bridge batch` on 5,000 and on 50,000 requests with their results.

python -m tests.benchmarks.batch
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bridge.translation.support import batch_request, batch_result, capped
from tests.drafts.support import rows


def run(*files):
    command = [sys.executable, "-c", "from runtime_bridge.cli.main import main; main()", "batch"]
    process = subprocess.Popen([*command, *files], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    for count in (5_000, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            requests, results = Path(folder, "in.jsonl"), Path(folder, "results.jsonl")
            request, model = batch_request("", "A line of the document. " * 100), capped(rows(20))
            with requests.open("w") as file:
                for n in range(count):
                    print(json.dumps(request | {"custom_id": str(n)}), file=file)
            run(requests)
            with Path(folder, "in.next.jsonl").open() as sent, results.open("w") as file:
                for each in map(json.loads, sent):
                    print(json.dumps(batch_result(each, model(each["body"]))), file=file)
            seconds, megabytes = run(requests, results)
            size = (requests.stat().st_size + results.stat().st_size) / 2**20
            print(
                f"{count:,} requests, {size:.0f} MB of files: {seconds:.1f} s, {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
