"""The command-line options that several commands share."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from ..providers.responses import MISSING, steps
from .inputs import InputError, Setup, warn

#: A log's file format, by its suffix. A `.gz` may follow the suffix.
CONTAINERS = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".json": "json",
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".parquet": "parquet",
    ".eval": "eval",
}
_LOOKS_LIKE_JSON = re.compile(
    rb"""
      \A [\s\xef\xbb\xbf]*+ (?: " | \{\s*+["}] | \[\s*+[]["{] | \Z )  # it starts as JSON does
    | ^ \[?\{" | ^ [{\[] \r?$                                       # or does so below a title
    | \0                                                            # or is UTF-16, to be refused
    """,
    re.MULTILINE | re.VERBOSE,
)
_PEEKED_BYTES = 4096


def container_named_by(path: str) -> str | None:
    return CONTAINERS.get(Path(path.lower().removesuffix(".gz")).suffix)


class LogReading(NamedTuple):
    """The command-line options that say how to read a log."""

    container: str | None = None
    field: str | None = None
    #: Extra finish reasons, from `--finish-reason`, that mean the reply is complete.
    finish_reasons: tuple[str, ...] = ()
    transcript: bool = False
    all_choices: bool = False
    jobs: int = 1

    def container_of(self, path: str) -> str:
        return self.container or container_named_by(path) or "jsonl"

    def is_log(self, path: str) -> bool:
        """Whether `path` is a log. A `.json` file that doesn't look like JSON is one reply."""
        if not self.container and path.lower().endswith(".json") and Path(path).is_file():
            with suppress(OSError), open(path, "rb") as file:
                return bool(_LOOKS_LIKE_JSON.search(file.read(_PEEKED_BYTES)))
        return bool(self.container or container_named_by(path))


schema = click.option("--schema", metavar="REF", help="module:Class, file.py:Class or schema.json.")
tools = click.option("--tools", metavar="REF", help="tools.json, module:name or file.py:name.")
keep = click.option(
    "--keep", multiple=True, metavar="PATH", help="A record's field to copy to its line."
)
expect = click.option("--expect", metavar="PATH", help="Where a record has the right answer.")
failed = click.option(
    "--failed", metavar="FILE", help="Copy failed records and wrong answers to this file."
)
force = click.option("--force", is_flag=True, help="Replace an output file that exists.")
jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Read a log with N processes.",
)
_SETUP = (
    schema,
    tools,
    click.option("--chains", is_flag=True, help="Let a call take another call's result."),
    click.option(
        "--allow", multiple=True, metavar="CODES", help="Errors to tolerate, such as bare-json."
    ),
)
_READING = (
    click.option("--jsonl", is_flag=True, help="Read JSON Lines, whatever the input's name."),
    click.option(
        "--container",
        type=click.Choice(list(dict.fromkeys(CONTAINERS.values()))),
        help="Read a log of this kind, whatever the input's name.",
    ),
    click.option("--field", metavar="PATH", help="Where a record has its reply, as a.b.0.c."),
    click.option("--transcript", is_flag=True, help="Replay every round of a record's messages."),
    click.option("--all-choices", is_flag=True, help="Read each choice, and not only the first."),
    click.option(
        "--finish-reason",
        "finish_reasons",
        multiple=True,
        metavar="NAME",
        help="Your server's own word for a finished reply.",
    ),
    jobs,
)


def setup(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that a compiler is built from, and passes them as one `setup`."""

    @wraps(command)
    def bundled(**given: Any) -> None:
        given["allow"] = split_commas(given["allow"])
        command(setup=Setup._make(map(given.pop, Setup._fields)), **given)

    for option in reversed(_SETUP):
        bundled = option(bundled)
    return bundled


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say how to read a log, and passes them as one `reading`."""

    @wraps(command)
    def bundled(jsonl: bool, **given: Any) -> None:
        if jsonl:
            given["container"] = given["container"] or "jsonl"
        given["finish_reasons"] = split_commas(given["finish_reasons"])
        command(reading=LogReading._make(map(given.pop, LogReading._fields)), **given)

    for option in reversed(_READING):
        bundled = option(bundled)
    return bundled


def split_commas(given: Iterable[str]) -> tuple[str, ...]:
    """Flattens a repeated option's comma-separated values: `("a,b", "c")` gives a, b and c."""
    return tuple(name.strip() for each in given for name in each.split(",") if name.strip())


def names_to_keep(given: Iterable[str], own_keys: Collection[str]) -> tuple[str, ...]:
    names = split_commas(given)
    if taken := [name for name in names if name in own_keys]:
        raise InputError(f"can't keep {taken[0]!r}, since each line has its own {taken[0]!r}")
    return names


def kept_fields(record: Any, names: Iterable[str]) -> dict[str, Any]:
    return {name: found for name in names if (found := steps(record, name)[-1]) is not MISSING}


def warn_of_unseen(names: Iterable[str], seen: Collection[str]) -> None:
    for name in names:
        if name not in seen:
            warn(f"no record has the field {name!r} that --keep names")


def check_compared(expect: str | None, records: int, compared: int) -> None:
    if expect and (lacking := records - compared):
        if not compared:
            raise InputError(f"no record has the field {expect!r} that --expect names")
        warn(f"{lacking:,} record(s) have no {expect!r}, and were not compared")
