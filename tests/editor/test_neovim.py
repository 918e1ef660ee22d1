"""The guide's own configuration, in a real editor."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[2] / "docs" / "editor.md"
STEPS = """
vim.cmd.edit("prompt.md")
vim.wait(60000, function() return #vim.diagnostic.get(0) == 2 end)
for _, found in ipairs(vim.diagnostic.get(0)) do io.write(found.code, " ", found.col, "\\n") end
vim.lsp.buf.code_action({ context = { only = { "source.fixAll" } }, apply = true })
vim.wait(60000, function() return #vim.diagnostic.get(0) == 1 end)
vim.cmd.wq()
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim 0.11 or later")
def test_neovim_shows_a_finding_and_makes_its_fix(tmp_path):
    (project := tmp_path / "my-projects").mkdir()
    files = {
        "init.lua": GUIDE.read_text(encoding="utf-8").split("```lua")[1].split("```")[0],
        "steps.lua": STEPS,
        "pyproject.toml": '[tool.lndl]\nschema = "order.py:Order"',
        "order.py": "import pydantic\nclass Order(pydantic.BaseModel):\n    a: str\n    n: int",
        "prompt.md": '```lndl\nOUT{a:"😀",n = "two"}\n```\n',
    }
    for name, text in files.items():
        (project / name).write_text(text, encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["nvim", "--headless", "-u", "init.lua", "-c", "luafile steps.lua"],
        cwd=project,
        env=os.environ | {"HOME": str(tmp_path), "PATH": path},
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert "invalid-value 17" in done.stdout, done
    assert 'OUT{a:"😀",n : "two"}' in (project / "prompt.md").read_text(encoding="utf-8")
