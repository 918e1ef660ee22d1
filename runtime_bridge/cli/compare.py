"""`lndl-bridge compare`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lndl_compiler.cli.inputs import InputError, as_input_error, load_tools, relative_to
from lndl_compiler.cli.progress_bar import progress_bar
from lndl_compiler.internal import printable

from ..trial.formats import Profile, Row, Tasks, read_as
from .trial_files import append_row, read_lines, read_toml

if TYPE_CHECKING:
    from ..trial.running import Arm


@click.command("compare")
@click.argument("tasks_path", metavar="TASKS")
@click.argument("profile_paths", nargs=2, metavar="A.toml B.toml")
@click.option("--rows", default="rows.jsonl", show_default=True, help="Where each run is appended.")
def command(tasks_path: str, profile_paths: tuple[str, str], rows: str) -> None:
    """Run each task under two profiles. Run it again to go on where it stopped."""
    with as_input_error():
        tasks = read_as(Tasks, read_toml(tasks_path), tasks_path).tasks
        profiles = [
            read_as(Profile, {"name": Path(path).stem} | read_toml(path), path)
            for path in profile_paths
        ]
        try:  # only now, so that --help works without the extra
            from ..trial.running import EndpointError, schedule
        except ModuleNotFoundError as failure:
            raise InputError(str(failure)) from None
        arms = list(map(_arm, profiles, profile_paths))
        runs = list(schedule(tasks, arms, read_lines(Row, rows) if Path(rows).exists() else []))
        Path(rows).open("ab").close()  # before any request is paid for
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
