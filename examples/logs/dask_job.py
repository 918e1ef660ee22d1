"""Compiles logs on a Dask cluster: `python dask_job.py 'logs/*.jsonl' [SCHEDULER_ADDRESS]`.

With no address, it starts a cluster on this machine. Every worker needs lndl-compiler installed.
"""

import json
import sys

import dask.bag
from dask.distributed import Client

from lndl_compiler import Compiler


def main(paths, address=None):
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with Client(address) if address else Client(**local):
        lines = dask.bag.read_text(paths, encoding="utf-8", blocksize="16MiB").filter(str.strip)
        # A Compiler pickles with its target and tools, and so do its results.
        results = lines.map(json.loads).pluck("text").map(Compiler().compile)
        counts = results.map(lambda result: "ok" if result.ok else "failed").frequencies()
        print(json.dumps(dict(counts.compute()), sort_keys=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
