"""`lndl parse`."""

import sys
from typing import Any

import click

from ..as_json import json_text, result_json
from ..compiler import Compiler
from . import options
from .inputs import STDIN, InputError, Setup, is_log, read_text

_OWN_KEYS = ("path", "line", "ok", "value", "calls", "diagnostics")


@click.command("parse")
@click.argument("paths", nargs=-1, metavar="[FILE|-]...")
@options.schema
@options.tools
@options.jsonl
@options.field
@click.option("--keep", multiple=True, metavar="PATH", help="A record's field to copy to its line.")
@options.jobs
def command(
    paths: tuple[str, ...],
    schema: str | None,
    tools: str | None,
    jsonl: bool,
    field: str | None,
    keep: tuple[str, ...],
    jobs: int,
) -> None:
    """Print a reply's value or pending calls as JSON. A log gives a line for each record."""
    paths, keep, setup = paths or (STDIN,), options.split_commas(keep), Setup(schema, tools)
    compiler = setup.compiler()
    if (field or keep) and not any(jsonl or is_log(path) for path in paths):
        raise InputError("--field and --keep are for logs: name a .jsonl file, or add --jsonl")
    own_keys = _OWN_KEYS[len(paths) == 1 :]
    if taken := [name for name in keep if name in own_keys]:
        raise InputError(f"can't keep {taken[0]!r}, since each line has its own {taken[0]!r}")
    status = 0
    for path in paths:
        try:
            if jsonl or is_log(path):
                from .parse_log import parse_log

                ok = parse_log(path, setup, field, jobs, keep, names_path="path" in own_keys)
            else:
                ok = _parse_reply(path, compiler)
            status = max(status, not ok)
        except InputError as failure:
            failure.show()
            status = failure.exit_code
    sys.exit(int(status))


def _parse_reply(path: str, compiler: Compiler[Any]) -> bool:
    reply = read_text(path)
    result = compiler.compile(reply)
    if result.diagnostics:
        from .findings import Finding
        from .render import console, full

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
