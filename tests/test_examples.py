import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def output(*command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    done = subprocess.run(
        command, cwd=EXAMPLES, env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("bridge/ask.py", "2 request(s), 2 tool call(s)"),
        ("invoice/live.py", "171.30"),
        ("logs/dask_job.py logs/small_model.jsonl", '{"failed": 14, "ok": 10}'),
        *(
            (f"adapters/with_{n}.py", "7 lamps.")
            for n in ("mcp", "pydantic_ai", "langgraph", "lionagi")
        ),
    ],
)
def test_offline_examples(command, expected):
    assert expected in output(sys.executable, *command.split())


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_sdk_examples(provider, sdk):
    provider.script = ['<lact n>stock(item="lamp")</lact>', 'OUT{answer: "7 lamps."}']
    assert "7 lamps." in output(sys.executable, f"adapters/with_{sdk}.py", provider.url, "small")
    assert "\n7\n" in provider.requests[1]["messages"][-1]["content"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js; .ci/run requires it")
def test_the_node_client_drives_a_turn():
    assert output("node", "node/turn.mjs").endswith('success\n{"port":8421,"workers":4}\n')
