import os
import socket

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from lndl_compiler.cli import inputs
from lndl_compiler.cli import settings as cli_settings
from lndl_compiler.cli.main import main
from tests.provider import Provider

# Read when lionagi is imported. Or it would leave its logs in the working folder.
os.environ["LOG_AUTO_SAVE_ON_EXIT"] = "false"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever of our modules are loaded, so a property's inputs
# would depend on the tests that ran before it. It has no setting for that.
providers.is_local_module_file = lambda path: False


@pytest.fixture(autouse=True, scope="session")
def no_telemetry():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2", "LOGFIRE_SEND_TO_LOGFIRE"):
            patch.setenv(name, "false")
        patch.setenv("OTEL_SDK_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(autouse=True, scope="session")
def loopback_only():
    """A library's defaults may reach for a host of their own."""
    look_up = socket.getaddrinfo

    def checked(host, *rest, **named):
        assert host in (None, "127.0.0.1", b"127.0.0.1", "localhost"), f"a test asked for {host}"
        return look_up(host, *rest, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", checked)
        yield


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def lndl(tmp_path, monkeypatch):
    """Runs the command in an empty folder, after writing the given files into it."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, files=None, stdin=None):
        inputs._compiler.cache_clear()
        cli_settings._nearest.cache_clear()
        for name, content in (files or {}).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)

    return invoke
