"""Dotted paths into a record, such as `choices.0.message.content`."""

from typing import Any

MISSING: Any = object()


def steps(record: Any, path: str) -> list[Any]:
    """Each value on the way from `record` down a dotted path. The last may be MISSING."""
    found = [record]
    if isinstance(record, dict) and path in record:
        return [record, record[path]]
    for key in path.split("."):
        here = found[-1]
        if isinstance(here, dict) and key in here:
            found.append(here[key])
        elif isinstance(here, list) and key.removeprefix("-").isdecimal():
            found.append(here[int(key)] if -len(here) <= int(key) < len(here) else MISSING)
        else:
            return [*found, MISSING]
    return found


def lookup(record: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    found = steps(record, path)[-1]
    return None if found is MISSING else found
