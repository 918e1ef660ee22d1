import pytest
from click.testing import CliRunner

from lndl_compiler.cli import inputs, settings
from lndl_compiler.cli.main import main


@pytest.fixture
def lndl(tmp_path, monkeypatch):
    """Runs the command in an empty folder, after writing the given files into it."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, files=None, stdin=None):
        inputs._compiler.cache_clear()
        settings._nearest.cache_clear()
        for name, content in (files or {}).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)

    return invoke
