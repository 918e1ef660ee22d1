"""The options that several commands have."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from .log_reading import CONTAINERS, LogReading

schema = click.option("--schema", metavar="REF", help="module:Class, file.py:Class or schema.json.")
tools = click.option("--tools", metavar="REF", help="tools.json, module:name or file.py:name.")
chains = click.option("--chains", is_flag=True, help="Let a call take another call's result.")
allow = click.option(
    "--allow", multiple=True, metavar="CODES", help="Errors to tolerate, such as bare-json."
)
keep = click.option(
    "--keep", multiple=True, metavar="PATH", help="A record's field to copy to its line."
)
force = click.option("--force", is_flag=True, help="Replace an output file that may be a log.")
jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Read a log with N processes.",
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
    """`--keep a,b` is `--keep a --keep b`."""
    return tuple(name.strip() for each in given for name in each.split(",") if name.strip())
