"""Times `lndl server` from a keystroke in a 2,000-line prompt file to its findings.

python -m tests.benchmarks.server
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import pytest_lsp

from tests.editor.support import COMMAND, Editor, write_project

PROSE = "Read the order with care, and give each line as it is written.\n" * 15
EXAMPLES = "".join(
    f"{PROSE}\n```lndl\n<lvar t>{n}</lvar>\nOUT{{lines(qty):[[1],[2]],total:t}}\n```\n"
    for n in range(100)
)
FILES = {
    "prompt.md": EXAMPLES,
    "prompt.py": f"PROMPT = '''{EXAMPLES}'''",
    "prompt.yaml": "prompt: |\n" + "".join(f"  {line}\n" for line in EXAMPLES.splitlines()),
}


async def main(folder):
    write_project(folder)
    client = await pytest_lsp.ClientServerConfig(server_command=COMMAND).start()
    await (editor := Editor(client, folder)).start()
    for name, text in FILES.items():
        await editor.open(name, text)
        times = []
        for count in range(30):
            started = time.perf_counter()
            editor.type(text.replace("total:t", f"total:t{count}", 1))
            assert await editor.codes() == ["undeclared-alias"]
            times.append(time.perf_counter() - started)
        print(f"{name}: {statistics.median(times) * 1000:.0f} ms, for 100 examples")
    await client.shutdown_session()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
