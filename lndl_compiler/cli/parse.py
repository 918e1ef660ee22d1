"""The `lndl parse` command, which prints replies as JSON."""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import click

from ..compiler import Compiler
from ..writer.as_json import json_text, result_json
from . import options
from .inputs import STDIN, InputError, Setup, read_text, warn
from .options import LogReading, check_compared, names_to_keep, warn_of_unseen
from .settings import warn_of_unused_settings

_OWN_KEYS = ("line", "ok", "value", "calls", "diagnostics")


@click.command()
@click.argument("paths", nargs=-1, metavar="[FILE|-]...")
@options.setup
@options.keep
@options.expect
@options.failed
@options.force
@options.reading
def parse(
    paths: tuple[str, ...],
    setup: Setup,
    keep: tuple[str, ...],
    expect: str | None,
    failed: str | None,
    force: bool,
    reading: LogReading,
) -> None:
    """Print a reply's value or pending calls as JSON. A log gives a line for each record."""
    paths = paths or (STDIN,)
    compiler, logs = setup.compiler(), list(filter(reading.is_log, paths))
    if not logs and (keep or expect or failed or reading._replace(jobs=1) != LogReading()):
        raise InputError("these options are for logs: name a .jsonl file, or add --jsonl")
    names_path = len(paths) > 1
    added = {"path": names_path, "choice": reading.all_choices, "right": expect}
    keep = names_to_keep(keep, (*_OWN_KEYS, *filter(added.get, added)))
    warn_of_unused_settings(paths[0], setup)
    if not logs:  # exit before the imports below, which only logs need and which slow start-up
        sys.exit(_status(paths, lambda path: _parse_reply(path, compiler)))

    from .failed_records import FailedRecords
    from .outputs import check_not_printed_to, check_output
    from .parse_log import LogPrinter

    if failed:
        check_output(failed, filter(os.path.isfile, setup.files()), force=True)
    for path in paths:  # check all before printing, since stdout may be redirected to one of them
        check_not_printed_to(path)
    with FailedRecords(failed, paths, reading, force) if failed else nullcontext() as copy:
        printer = LogPrinter(setup, reading, keep, expect, copy)
        status = _status(
            paths,
            lambda p: printer.print(p, names_path) if p in logs else _parse_reply(p, compiler),
        )
        if copy and status == InputError.exit_code:
            raise InputError(f"{failed} was not written, since an input could not be read")
        check_compared(expect, printer.records, printer.compared)
    if status != InputError.exit_code:
        warn_of_unseen(keep, printer.seen)
    sys.exit(status)


def _status(paths: tuple[str, ...], parse_file: Callable[[str], bool]) -> int:
    """Parses each file and gives the exit status. An unreadable file doesn't stop the rest."""
    status = 0
    for path in paths:
        try:
            status = max(status, int(not parse_file(path)))
        except InputError as failure:
            failure.show()
            status = failure.exit_code
    return status


def _parse_reply(path: str, compiler: Compiler[Any]) -> bool:
    reply = read_text(path)
    if reply.lstrip().startswith("{"):
        from ..logs.records import looks_like_log

        if looks_like_log(reply):
            warn(f"{path} looks like a log, but is read as one reply; add --container json")
    result = compiler.compile(reply)
    if result.diagnostics:
        from .findings import Finding, console, full

        for found in result.diagnostics:
            console(stderr=True).print(full(Finding.of(path, reply, found)))
    if result.ok:
        try:
            fields = result_json(result)
        except ValueError as failure:
            raise InputError(f"{path}: the value can't be written as JSON: {failure}") from None
        is_answer = result.program.out_block is not None and not result.calls
        print(json_text(fields["value"] if is_answer else {"calls": fields["calls"]}, indent=2))
    return result.ok
