"""`lndl stats`: counts a log's records, and prints the tables and charts."""

import os
from collections import defaultdict
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
from rich.table import Table
from rich.text import Text

from ..compiler import passes_of
from ..diagnostics import printable
from ..logs.expected import compare
from ..logs.page import write_page
from ..logs.page.examples import Example, Sample, example_of
from ..logs.records import Record
from ..logs.tally import OUTCOMES, Summary, Tally, labels_of, natural_order, summarize
from ..providers.responses import lookup
from ..writer.as_json import json_text
from . import options
from .failed_records import FailedRecords, Failure
from .findings import COLOURS, console, inert
from .inputs import InputError, Setup
from .log_files import read_log
from .options import LogReading, check_compared
from .outputs import check_output, replacing
from .settings import warn_of_unused_settings

_MOST_GROUPS = 1000
_NO_GROUP = "(none)"


class _Asked(NamedTuple):
    setup: Setup
    by: str | None
    expect: str | None
    wants_examples: bool
    wants_failures: bool


class _Seen(NamedTuple):
    group: str
    summary: Summary
    example: Example | None
    failure: Failure | None
    ends_log: bool


@click.command()
@click.argument("log", nargs=-1, required=True, metavar="LOG...")
@options.setup
@click.option("--by", metavar="PATH", help="Compare the values of this field, such as `model`.")
@options.expect
@options.failed
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
@click.option("--html", metavar="FILE", help="Also write a page with charts and failing replies.")
@options.force
@options.reading
def stats(
    log: tuple[str, ...],
    setup: Setup,
    by: str | None,
    expect: str | None,
    failed: str | None,
    style: str,
    html: str | None,
    force: bool,
    reading: LogReading,
) -> None:
    """Show how the replies in logs fail. A LOG is JSON Lines, JSON, CSV, Parquet, .eval or `-`."""
    setup.compiler()  # a bad schema is refused before any log is read
    for output in filter(None, (html, failed)):
        check_output(output, [*log, *filter(os.path.isfile, setup.files())], force)
    warn_of_unused_settings(log[0], setup)
    if html and failed and Path(html).resolve() == Path(failed).resolve():
        raise InputError("--html and --failed name the same file")
    with FailedRecords(failed, log, reading, force) if failed else nullcontext() as copy:
        asked = _Asked(setup, by, expect, bool(html), bool(failed))
        counted, sample = _count(log, reading, asked, copy)
    if html:
        page = write_page(log, by, setup.schema, counted, sample)
        with replacing(html) as file:
            file.write(page.encode())
    if style == "json":
        print(json_text(counted, indent=2))
    else:
        print_stats(counted, by)
    if "unread" in counted:
        raise InputError(f"the counts are of only a part: {' '.join(counted['unread'])}")


def _count(
    paths: tuple[str, ...], reading: LogReading, asked: _Asked, copy: FailedRecords | None
) -> tuple[dict[str, Any], Sample]:
    by, expect, whole, sample, unread = asked.by, asked.expect, Tally(), Sample(), []
    groups: defaultdict[str, Tally] = defaultdict(Tally)
    for path in paths:
        named = path if len(paths) > 1 else None
        look = partial(_look_at, asked, named if named and by == "path" else _NO_GROUP)
        for seen in read_log(path, asked.setup, reading, look, prints=False):
            whole.add(seen.summary, named)
            if seen.ends_log:
                unread.append(f"{path}: {seen.summary.sightings[0].message}")
            if seen.example:
                sample.offer(path, seen.group, seen.example)
            if copy and seen.failure:
                copy.add(path, seen.failure)
            if by:
                groups[seen.group].add(seen.summary, named)
                if len(groups) > _MOST_GROUPS:
                    raise InputError(
                        f"--by {by} makes over {_MOST_GROUPS} groups; pick another field"
                    )
    counted = whole.as_json(bool(expect))
    if list(groups) == [_NO_GROUP] and not unread:
        raise InputError(f"no record in {', '.join(paths)} has a field {by!r}")
    if expect:
        check_compared(expect, counted["records"] - len(unread), counted["expected"]["records"])
    if by:
        names = sorted(groups, key=natural_order)
        counted["groups"] = {name: groups[name].as_json(bool(expect)) for name in names}
    return counted | ({"unread": unread} if unread else {}), sample


def _look_at(asked: _Asked, default_group: str, record: Record) -> _Seen:
    value = lookup(record.fields, asked.by) if asked.by else None
    if value is None:
        value = default_group
    passes = passes_of(asked.setup.compiler())
    target = passes.target
    summary = summarize(record, compare(record, asked.expect, target) if asked.expect else None)
    is_copied = asked.wants_failures and (summary.has_failed or summary.is_wrong_answer)
    return _Seen(
        value if isinstance(value, str) else json_text(value),
        summary,
        example_of(record, summary, passes) if asked.wants_examples else None,
        Failure.of(record) if is_copied else None,
        record.ends_log,
    )


_BAR_WIDTH = 20


def print_stats(counted: dict[str, Any], by: str | None) -> None:
    labels = labels_of(counted.get("groups", ()))
    groups = [(label, counted["groups"][name]) for name, label in labels.items()]
    console().print(_outcomes(by, [*groups, ("all", counted)]))
    for name, tally in groups or [("", counted)]:
        _chart_codes(name, tally)
        _chart_fields(name, tally)


def _outcomes(by: str | None, rows: list[tuple[str, dict[str, Any]]]) -> Table:
    compared, has_refusals = "expected" in rows[-1][1], bool(rows[-1][1]["refused"])
    table = Table(box=None, pad_edge=False)
    table.add_column(Text(printable(by or "")), overflow="fold")
    for heading in ("records", *OUTCOMES, *["refused"] * has_refusals, *["right"] * compared):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, tally in rows:
        cells = [f"{tally[each]:,} ({tally['shares'][each]:.0%})" for each in OUTCOMES]
        cells += [
            f"{tally['refused']:,} ({tally['refused'] / max(tally['records'], 1):.0%})"
        ] * has_refusals
        if compared:
            score = tally["expected"]
            of = f" of {score['records']:,}" * (score["records"] < tally["records"])
            cells.append(f"{score['right']:,}{of} ({score['share']:.0%})")
        table.add_row(Text(inert(name)), f"{tally['records']:,}", *cells)
    return table


def _heading(title: str, group: str) -> None:
    heading = title + (f": {group}" if group else "")
    console().print(Text(f"\n{inert(heading)}", "bold"))


def _chart_codes(group: str, tally: dict[str, Any]) -> None:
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


def _chart_fields(group: str, tally: dict[str, Any]) -> None:
    fields, whole = (tally.get("expected", {}).get(key) for key in ("fields", "failed_whole"))
    if not (fields or whole):
        return
    _heading("Records with each field right", group)
    if whole:
        console().print(Text(f"  {whole:,} failed as a whole, in no one field.", "dim"))
    labels = labels_of(fields)
    names = [inert(labels[name]) for name in fields]
    width = max(map(len, names), default=0)
    for name, score in zip(names, fields.values(), strict=True):
        bar = ("█" * round(_BAR_WIDTH * score["share"])).ljust(_BAR_WIDTH, "·")
        share = " {right:,} of {records:,} ({share:.0%})".format_map(score)
        console().print(Text.assemble(f"  {name:{width}} ", (bar, "green"), share))
    if tally["expected"]["more_fields"]:
        console().print(Text(f"  Only the first {len(fields)} fields are counted.", "dim"))
