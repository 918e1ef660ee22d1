"""Names the extra that a missing library comes with."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as failure:
        raise ModuleNotFoundError(
            f"{failure.name} is not installed. It comes with the extra lndl-compiler[{extra}]: "
            f'in a checkout, run pip install ".[{extra}]"',
            name=failure.name,
        ) from failure
