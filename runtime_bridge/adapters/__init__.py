"""Adapters for third-party SDKs and frameworks. Each needs the package extra of the same name."""

from collections.abc import Iterator
from contextlib import contextmanager

from ._sdks import reply_from

__all__ = ["reply_from"]


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps imports, so that the error for a missing library says which pip extra to install."""
    try:
        yield
    except ModuleNotFoundError as failure:
        raise ModuleNotFoundError(
            f"{failure.name} is not installed. It comes with the extra lndl-compiler[{extra}]: "
            f'in a checkout, run pip install ".[{extra}]"',
            name=failure.name,
        ) from failure
