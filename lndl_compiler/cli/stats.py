"""`lndl stats`: counts a log's records, and prints the tables and charts."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import click
from rich.table import Table
from rich.text import Text

from ..as_json import json_text
from ..compiler import passes_of
from ..diagnostics import printable
from ..logs.expected import Comparison
from ..logs.page import Example, Sample, example_of, write_page
from ..logs.records import Record
from ..logs.tally import OUTCOMES, Summary, Tally, summarize
from ..providers.responses import lookup
from . import options
from .findings import COLOURS, console, inert
from .inputs import InputError, Setup, warn
from .log_files import read_log
from .options import LogReading
from .outputs import check_output, replacing
from .settings import warn_of_unused_settings

_MOST_GROUPS = 1000
_NO_GROUP = "(none)"


class _Asked(NamedTuple):
    setup: Setup
    by: str | None
    expect: str | None
    wants_examples: bool


@click.command()
@click.argument("log", nargs=-1, required=True, metavar="LOG...")
@options.setup
@click.option("--by", metavar="PATH", help="Compare the values of this field, such as `model`.")
@click.option("--expect", metavar="PATH", help="Where a record has the right answer.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
@click.option("--html", metavar="FILE", help="Also write a page with charts and failing replies.")
@options.force
@options.reading
def stats(
    log: tuple[str, ...],
    setup: Setup,
    by: str | None,
    expect: str | None,
    style: str,
    html: str | None,
    force: bool,
    reading: LogReading,
) -> None:
    """Show how the replies in logs fail. A LOG is JSON Lines, JSON, CSV, Parquet or `-`."""
    setup.compiler()  # a bad schema is refused before any log is read
    if html:
        check_output(html, log, force)
    warn_of_unused_settings(log[0], setup)
    counted, sample = _count(log, reading, _Asked(setup, by, expect, bool(html)))
    if html:
        page = write_page(log, by, setup.schema, counted, sample)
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
        comparison = Comparison(expected, record, passes_of(asked.setup.compiler()).target)
    example = example_of(record, comparison) if asked.wants_examples else None
    group = value if isinstance(value, str) else json_text(value)
    return group, summarize(record, comparison), example


_BAR_WIDTH = 20


def print_stats(counted: dict[str, Any], by: str | None) -> None:
    groups = list(counted.get("groups", {}).items())
    console().print(_outcomes(by, [*groups, ("all", counted)]))
    for name, tally in groups or [(None, counted)]:
        _chart_codes(name, tally)
        _chart_fields(name, tally)


def _outcomes(by: str | None, rows: list[tuple[str, dict[str, Any]]]) -> Table:
    compared = "expected" in rows[-1][1]
    table = Table(box=None, pad_edge=False)
    table.add_column(Text(printable(by or "")), overflow="fold")
    for heading in ("records", *OUTCOMES, *["right"] * compared):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, tally in rows:
        cells = [f"{tally[each]:,} ({tally['shares'][each]:.0%})" for each in OUTCOMES]
        if compared:
            cells.append("{right:,} ({share:.0%})".format_map(tally["expected"]))
        table.add_row(Text(inert(printable(name[:80]))), f"{tally['records']:,}", *cells)
    return table


def _heading(title: str, group: str | None) -> None:
    heading = title + (f": {printable(group[:80])}" if group else "")
    console().print(Text(f"\n{inert(heading)}", "bold"))


def _chart_codes(group: str | None, tally: dict[str, Any]) -> None:
    codes = tally["codes"]
    if not codes:
        return
    _heading("Records with each code", group)
    width, most = max(len(each["code"]) for each in codes), codes[0]["records"]
    for each in codes:
        bar = "█" * max(round(_BAR_WIDTH * each["records"] / most), 1)
        share = f"{each['records']:,} ({each['records'] / tally['records']:.0%}) {each['severity']}"
        colour, example = COLOURS[each["severity"]], each["example"]
        console().print(Text.assemble(f"  {each['code']:{width}} ", (bar, colour), f" {share}"))
        place = f"{example['path']}:" if "path" in example else "line "
        shown = printable(f"{place}{example['line']}: {example['text'] or example['message']}")
        line = Text(f"    {inert(shown)}", "dim")
        line.truncate(console().width, overflow="ellipsis")
        console().print(line)


def _chart_fields(group: str | None, tally: dict[str, Any]) -> None:
    if not (fields := tally.get("expected", {}).get("fields")):
        return
    _heading("Records with each field right", group)
    names = [inert(printable(name[:60])) for name in fields]
    width = max(map(len, names))
    for name, score in zip(names, fields.values(), strict=True):
        bar = ("█" * round(_BAR_WIDTH * score["share"])).ljust(_BAR_WIDTH, "·")
        share = " {right:,} of {records:,} ({share:.0%})".format_map(score)
        console().print(Text.assemble(f"  {name:{width}} ", (bar, "green"), share))
    if tally["expected"]["more_fields"]:
        console().print(Text(f"  Only the first {len(fields)} fields are counted.", "dim"))
