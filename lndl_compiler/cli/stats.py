"""`lndl stats`."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import click

from ..as_json import json_text
from ..hosting import target_of
from ..logs.examples import Example, Sample, example_of
from ..logs.expected import Comparison
from ..logs.records import Record
from ..logs.tally import Summary, Tally, summarize
from ..providers.paths import lookup
from . import options
from .inputs import InputError, Setup, warn
from .log_files import read_log
from .log_reading import LogReading
from .rewriting import check_output, replacing
from .settings import warn_of_unused_settings
from .stats_text import print_stats

_MOST_GROUPS = 1000
_NO_GROUP = "(none)"


class _Asked(NamedTuple):
    setup: Setup
    by: str | None
    expect: str | None
    wants_examples: bool


@click.command("stats")
@click.argument("log", nargs=-1, required=True, metavar="LOG...")
@options.schema
@options.tools
@options.chains
@options.allow
@click.option("--by", metavar="PATH", help="Compare the values of this field, such as `model`.")
@click.option("--expect", metavar="PATH", help="Where a record has the right answer.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
@click.option("--html", metavar="FILE", help="Also write a page with charts and failing replies.")
@options.force
@options.reading
def command(
    log: tuple[str, ...],
    schema: str | None,
    tools: str | None,
    chains: bool,
    allow: tuple[str, ...],
    by: str | None,
    expect: str | None,
    style: str,
    html: str | None,
    force: bool,
    reading: LogReading,
) -> None:
    """Show how the replies in logs fail. A LOG is JSON Lines, JSON, CSV, Parquet or `-`."""
    setup = Setup(schema, tools, chains, options.split_commas(allow))
    setup.compiler()
    if html:
        check_output(html, log, force)
    warn_of_unused_settings(log[0], setup)
    counted, sample = _count(log, reading, _Asked(setup, by, expect, bool(html)))
    if html:
        from ..logs.page import write_page

        page = write_page(log, by, schema, counted, sample)
        with replacing(html) as file:
            file.write(page.encode())
    if style == "json":
        print(json_text(counted, indent=2))
    else:
        print_stats(counted, by)


def _count(
    paths: tuple[str, ...], reading: LogReading, asked: _Asked
) -> tuple[dict[str, Any], Sample]:
    by, expect, whole, sample = asked.by, asked.expect, Tally(), Sample()
    groups: defaultdict[str, Tally] = defaultdict(Tally)
    for path in paths:
        named = path if len(paths) > 1 else None
        look = partial(_look_at, asked, named if named and by == "path" else _NO_GROUP)
        for group, summary, example in read_log(path, asked.setup, reading, look, prints=False):
            whole.add(summary, named)
            if example:
                sample.offer(path, group, example)
            if by:
                groups[group].add(summary, named)
                if len(groups) > _MOST_GROUPS:
                    raise InputError(
                        f"--by {by} makes over {_MOST_GROUPS} groups; pick another field"
                    )
    counted = whole.as_json(bool(expect))
    if list(groups) == [_NO_GROUP]:
        raise InputError(f"no record in {', '.join(paths)} has a field {by!r}")
    if expect and (lacking := counted["records"] - counted["expected"]["records"]):
        if lacking == counted["records"]:
            raise InputError(f"no record in {', '.join(paths)} has a field {expect!r}")
        warn(f"{lacking:,} record(s) have no {expect!r}, and were not compared")
    if by:
        counted["groups"] = {name: groups[name].as_json(bool(expect)) for name in sorted(groups)}
    return counted, sample


def _look_at(
    asked: _Asked, default_group: str, record: Record
) -> tuple[str, Summary, Example | None]:
    value = lookup(record.fields, asked.by) if asked.by else None
    if value is None:
        value = default_group
    comparison = None
    if asked.expect and (expected := lookup(record.fields, asked.expect)) not in (None, ""):
        comparison = Comparison(expected, record, target_of(asked.setup.compiler()))
    example = example_of(record, comparison) if asked.wants_examples else None
    group = value if isinstance(value, str) else json_text(value)
    return group, summarize(record, comparison), example
