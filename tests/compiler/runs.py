"""What must hold between a run of literals and the rules that it stands for, for any text."""

from contextlib import contextmanager

import pytest

from lndl_compiler.syntax import calls, parser
from lndl_compiler.syntax import node_builder as values


@contextmanager
def with_runs_opened():
    with pytest.MonkeyPatch.context() as patch:
        for module, name in (
            (parser, "decode_run"),
            (values, "decode_run"),
            (calls, "decode_arguments"),
        ):
            patch.setattr(module, name, lambda *_: None)
        yield


def check_runs(compiler, reply):
    """Asserts that a reply gives the same value, calls and diagnostics both ways."""

    def outcome():
        result = compiler.compile(reply)
        data = result.data if result.ok else None
        return repr((result.value, data, result.calls)), result.diagnostics, result.program

    with with_runs_opened():
        opened = outcome()
    assert outcome() == opened
