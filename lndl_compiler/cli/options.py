"""The options that several commands have."""

from collections.abc import Iterable

import click

schema = click.option("--schema", metavar="REF", help="module:Class, file.py:Class or schema.json.")
tools = click.option("--tools", metavar="REF", help="tools.json, module:name or file.py:name.")
chains = click.option("--chains", is_flag=True, help="Let a call take another call's result.")
allow = click.option(
    "--allow", multiple=True, metavar="CODES", help="Errors to tolerate, such as bare-json."
)
jsonl = click.option("--jsonl", is_flag=True, help="Read a log, whatever the input's name.")
field = click.option("--field", metavar="PATH", help="Where a record has its reply, as a.b.0.c.")
jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Read a log with N processes.",
)


def split_commas(given: Iterable[str]) -> tuple[str, ...]:
    """`--keep a,b` is `--keep a --keep b`."""
    return tuple(name.strip() for each in given for name in each.split(",") if name.strip())
