"""A module for each outside runtime, each behind the extra of the same name."""

from collections.abc import Iterator
from contextlib import contextmanager

from ._sdks import reply_from

__all__ = ["reply_from"]


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps imports, to name the extra that a missing library comes with."""
    try:
        yield
    except ModuleNotFoundError as failure:
        raise ModuleNotFoundError(
            f"{failure.name} is not installed. It comes with the extra lndl-compiler[{extra}]: "
            f'in a checkout, run pip install ".[{extra}]"',
            name=failure.name,
        ) from failure
