"""`lndl stats`."""

from collections import defaultdict
from functools import partial
from typing import Any

import click
from rich.table import Table
from rich.text import Text

from ..as_json import json_text
from ..diagnostics import printable
from ..logs.providers import lookup
from ..logs.records import Record
from ..logs.tally import OUTCOMES, Summary, Tally, summarize
from . import options
from .inputs import InputError, Setup
from .log_files import map_records
from .render import COLOURS, console, inert

_BAR_WIDTH = 20
_MOST_GROUPS = 1000
_NO_GROUP = "(none)"


@click.command("stats")
@click.argument("log")
@options.schema
@options.tools
@options.field
@click.option("--by", metavar="PATH", help="Compare the values of this field, such as `model`.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
@options.jobs
def command(
    log: str,
    schema: str | None,
    tools: str | None,
    field: str | None,
    by: str | None,
    style: str,
    jobs: int,
) -> None:
    """Show how the replies in a log fail. LOG is JSON Lines, gzipped or not, or `-`."""
    setup, whole = Setup(schema, tools), Tally()
    setup.compiler()
    groups: defaultdict[str, Tally] = defaultdict(Tally)
    for group, summary in map_records(log, setup, field, jobs, partial(_grouped, by), False):
        whole.add(summary)
        if by:
            groups[group].add(summary)
            if len(groups) > _MOST_GROUPS:
                raise InputError(f"--by {by} makes over {_MOST_GROUPS} groups; pick another field")
    if list(groups) == [_NO_GROUP]:
        raise InputError(f"no record in {log} has a field {by!r}")
    total, parts = whole.as_json(), {name: groups[name].as_json() for name in sorted(groups)}
    if style == "json":
        print(json_text(total | ({"groups": parts} if by else {}), indent=2))
        return
    console().print(_outcomes(by, [*parts.items(), ("all", total)]))
    for name, tally in parts.items() or [("all", total)]:
        _chart(name if by else None, tally)


def _grouped(by: str | None, record: Record) -> tuple[str, Summary]:
    value = lookup(record.fields, by) if by else None
    name = value if isinstance(value, str) else _NO_GROUP if value is None else json_text(value)
    return name, summarize(record)


def _outcomes(by: str | None, rows: list[tuple[str, dict[str, Any]]]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column(Text(printable(by or "")), overflow="fold")
    for heading in ("records", *OUTCOMES):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, tally in rows:
        cells = [f"{tally[each]:,} ({tally['shares'][each]:.0%})" for each in OUTCOMES]
        table.add_row(Text(inert(printable(name[:80]))), f"{tally['records']:,}", *cells)
    return table


def _chart(name: str | None, tally: dict[str, Any]) -> None:
    codes = tally["codes"]
    if not codes:
        return
    heading = "Records with each code" + (f": {printable(name[:80])}" if name else "")
    console().print(Text(f"\n{inert(heading)}", "bold"))
    width, most = max(len(each["code"]) for each in codes), codes[0]["records"]
    for each in codes:
        bar = "█" * max(round(_BAR_WIDTH * each["records"] / most), 1)
        share = f"{each['records']:,} ({each['records'] / tally['records']:.0%}) {each['severity']}"
        colour, example = COLOURS[each["severity"]], each["example"]
        console().print(Text.assemble(f"  {each['code']:{width}} ", (bar, colour), f" {share}"))
        shown = inert(printable(example["text"] or example["message"]))
        line = Text(f"    line {example['line']}: {shown}", "dim")
        line.truncate(console().width, overflow="ellipsis")
        console().print(line)
