"""What `lndl stats` prints for a terminal."""

from typing import Any

from rich.table import Table
from rich.text import Text

from ..diagnostics import printable
from ..logs.tally import OUTCOMES
from .render import COLOURS, console, inert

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
