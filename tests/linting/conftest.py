from tests.cli.conftest import lndl  # noqa: F401
