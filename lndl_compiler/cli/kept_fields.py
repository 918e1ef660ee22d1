"""`--keep`: the fields that are copied from a record to its line of output."""

from collections.abc import Collection, Iterable
from typing import Any

from ..providers.paths import MISSING, steps
from .inputs import InputError, warn
from .options import split_commas


def names_to_keep(given: Iterable[str], own_keys: Collection[str]) -> tuple[str, ...]:
    names = split_commas(given)
    if taken := [name for name in names if name in own_keys]:
        raise InputError(f"can't keep {taken[0]!r}, since each line has its own {taken[0]!r}")
    return names


def kept_fields(record: Any, names: Iterable[str]) -> dict[str, Any]:
    """Only those that the record has."""
    return {name: found for name in names if (found := steps(record, name)[-1]) is not MISSING}


def warn_of_unseen(names: Iterable[str], seen: Collection[str]) -> None:
    for name in names:
        if name not in seen:
            warn(f"no record has the field {name!r} that --keep names")
