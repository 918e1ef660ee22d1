"""`lndl-bridge compare` and `report`, and the files that they share."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lndl_compiler.cli.inputs import InputError, as_input_error, load_tools, read_text, relative_to
from lndl_compiler.cli.outputs import progress_bar
from lndl_compiler.internal import as_json, printable

from ..trial.analysis import Json, analyse_trial
from ..trial.formats import Profile, Reading, Row, T, Tasks, read_as

if TYPE_CHECKING:
    from ..trial.running import Arm


@click.command()
@click.argument("tasks_path", metavar="TASKS")
@click.argument("profile_paths", nargs=2, metavar="A.toml B.toml")
@click.option("--rows", default="rows.jsonl", show_default=True, help="Where each run is appended.")
def compare(tasks_path: str, profile_paths: tuple[str, str], rows: str) -> None:
    """Run each task under two profiles. Run it again to go on where it stopped."""
    with as_input_error():
        tasks = read_as(Tasks, read_toml(tasks_path), tasks_path).tasks
        profiles = [
            read_as(Profile, {"name": Path(path).stem} | read_toml(path), path)
            for path in profile_paths
        ]
        try:  # imported late, so that --help works without the openai extra
            from ..trial.running import EndpointError, schedule
        except ModuleNotFoundError as failure:
            raise InputError(str(failure)) from None
        arms = list(map(_arm, profiles, profile_paths))
        runs = list(schedule(tasks, arms, read_lines(Row, rows) if Path(rows).exists() else []))
        Path(rows).open("ab").close()  # fail on a bad path before any request is paid for
    with progress_bar("Runs", len(runs), f"of {len(runs)}") as advance:
        for number, (task, arm) in enumerate(runs, 1):
            try:
                row, spend = arm.run(task)
            except EndpointError as failure:
                message = f"{printable(str(failure))} Run this again to go on from {task.id!r}."
                raise click.ClickException(message) from None
            append_row(rows, row)
            verdict = "accepted" if row.check else "no answer" if row.error else "rejected"
            line = f"[{number}/{len(runs)}] {row.task} {row.arm}: {verdict}; {spend}"
            print(printable(line), flush=True)
            advance(1, None)
    print(printable(f"All runs are in {rows}. Next: lndl-bridge report {rows}"))


def _arm(profile: Profile, path: str) -> "Arm":
    from ..trial.running import Arm

    key = os.environ.get(profile.api_key_env) if profile.api_key_env else None
    if profile.api_key_env and not key:
        raise InputError(f"{path}: the variable that api_key_env names is not set")
    try:
        return Arm(profile, load_tools(relative_to(Path(path).parent, profile.tools)), key)
    except ValueError as failure:
        raise InputError(f"{path}: {failure}") from None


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


@click.command()
@click.argument("rows")
@click.option("--readings", metavar="FILE", help="JSON Lines of {task, arm, reading}.")
@click.option(
    "--baseline", metavar="ARM", help="By default, the react arm, or that without chains."
)
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
def report(rows: str, readings: str | None, baseline: str | None, style: str) -> None:
    """Compare a trial's two setups (arms). `--format text` prints Markdown."""
    with as_input_error():
        read = read_lines(Reading, readings) if readings else []
        figures = analyse_trial(read_lines(Row, rows), read, baseline)
    print(
        as_json.json_text(figures, indent=2) if style == "json" else "\n\n".join(_sections(figures))
    )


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


def read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as failure:
        raise ValueError(f"{path} is not valid TOML: {failure}") from None


def read_lines(kind: type[T], path: str) -> list[T]:
    """Reads a JSON Lines file of `Row`s or `Reading`s. A half-written `Row` is skipped."""
    records = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as failure:
            if not (kind is Row and _is_cut_row(line)):
                raise ValueError(f"{path}:{number} is not valid JSON: {failure}") from None
            click.echo(f"{printable(path)}:{number}: passed over a half-written row", err=True)
        else:
            records.append(read_as(kind, data, f"{path}:{number}"))
    return records


def _is_cut_row(line: str) -> bool:
    opening = '{"version": 1, "task": "'
    return line.startswith(opening[: len(line)]) and not line.rstrip().endswith('"]}')


def append_row(path: str, row: Row) -> None:
    data = row.model_dump(exclude=None if row.chains else {"chains"})
    with Path(path).open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        starts_line = file.read(1) in (b"", b"\n")
        # The JSON is ASCII, so that an interrupted write can't split a character.
        file.write(b"\n" * (not starts_line) + json.dumps(data).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
