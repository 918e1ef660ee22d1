"""`lndl-bridge report`."""

from collections.abc import Iterator
from typing import Any

import click

from lndl_compiler.cli.inputs import as_input_error
from lndl_compiler.internal import json_text, printable

from ..trial.analysis import Json, analyse_trial
from ..trial.formats import Reading, Row
from .trial_files import read_lines

_TOTALS = {
    "Requests": ("requests",),
    "Tool calls": ("tool_calls",),
    "Wall seconds": ("wall_seconds",),
    "Input tokens": ("input_tokens",),
    "Output tokens": ("output_tokens",),
    "Runs with no answer": ("errors",),
    "Answers read": ("read",),
    "Accepted by check": ("accepted", "check"),
    "Accepted on reading": ("accepted", "reading"),
    "Requests per accepted task, by check": ("requests_per_accepted", "check"),
    "Requests per accepted task, on reading": ("requests_per_accepted", "reading"),
    "Calls per round": ("calls_per_request",),
    "Calls per round that called": ("calls_per_calling_round",),
}
_CHAIN_GROUPS = {"all": "All tasks", "accepted": "Tasks accepted in both arms"}


@click.command("report")
@click.argument("rows")
@click.option("--readings", metavar="FILE", help="JSON Lines of {task, arm, reading}.")
@click.option(
    "--baseline", metavar="ARM", help="By default, the react arm, or that without chains."
)
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
def command(rows: str, readings: str | None, baseline: str | None, style: str) -> None:
    """Compare the two arms of a trial. The text is Markdown."""
    with as_input_error():
        read = read_lines(Reading, readings) if readings else []
        figures = analyse_trial(read_lines(Row, rows), read, baseline)
    print(json_text(figures, indent=2) if style == "json" else "\n\n".join(_sections(figures)))


def _sections(figures: Json) -> Iterator[str]:
    base, other = arms = figures["baseline"], figures["candidate"]
    columns = ("requests", "tool_calls", "wall_seconds", "check", "reading")
    yield _table(
        ["Task", "Arm", "Requests", "Tool calls", "Seconds", "Check", "Reading"],
        [
            [task, arm, *(runs[arm][column] for column in columns)]
            for task, runs in figures["tasks"].items()
            for arm in arms
        ],
    )
    if figures["unpaired"]:
        yield printable(f"Left out, with a run in one arm only: {', '.join(figures['unpaired'])}.")
    totals = [figures["totals"][arm] for arm in arms]
    lines = [
        [label, *(side[path[0]][path[1]] if path[1:] else side[path[0]] for side in totals)]
        for label, path in _TOTALS.items()
    ]
    repairs = [side["repair_rounds"] for side in totals]
    lines.append(["Repair rounds", *(None if r is None else sum(r.values()) for r in repairs)])
    for cause in dict.fromkeys(cause for each in repairs for cause in each or ()):
        lines.append([f"  {cause}", *((each or {}).get(cause, 0) for each in repairs)])
    yield _table([f"Totals over {len(figures['tasks'])} tasks", *arms], lines)
    yield _table(
        [f"Per task, {other} less {base}", "Mean", "Standard error", "Pairs"],
        [[name.replace("_", " "), *gap.values()] for name, gap in figures["differences"].items()],
    )
    if chains := figures.get("chains"):
        yield _table(
            ["Requests", "Tasks", "Without chains", "With chains"],
            [[label, *chains[group].values()] for group, label in _CHAIN_GROUPS.items()],
        )
    by_check, on_reading = ("holds" if met else "fails" for met in figures["rule"].values())
    yield printable(
        f"The rule is that {other} needs fewer requests per accepted task than {base}, and has no "
        f"fewer accepted. It {by_check} by the checks and {on_reading} on reading."
    )
    if unread := 2 * len(figures["tasks"]) - sum(side["read"] for side in totals):
        yield f"{unread} run(s) have no reading, so their checks stand in for one."


def _table(headings: list[str], lines: list[list[Any]]) -> str:
    cells = [[_cell(value) for value in line] for line in [headings, *lines]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def _cell(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "-", True: "yes", False: "no"}[value]
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value)).replace("|", "\\|")
