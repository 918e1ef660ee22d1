import subprocess
import sys
from pathlib import Path

import pytest

USAGE = Path(__file__).with_name("typed_usage.py")


@pytest.mark.parametrize(
    "command",
    [
        ["mypy"],
        # JSON output also keeps pyright from asking the registry for a newer version.
        ["pyright", "--outputjson", "--pythonpath", sys.executable],
    ],
    ids=lambda command: command[0],
)
def test_a_checker_infers_the_type_of_the_answer(command):
    pytest.importorskip(command[0])
    done = subprocess.run(
        [sys.executable, "-m", *command, USAGE],
        cwd=USAGE.parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
