"""`lndl parse`."""

import json
import sys
from typing import Any

import attrs
import click
from pydantic_core import to_jsonable_python

from ..compiler import Result
from .inputs import STDIN, build_compiler, read_text


@click.command("parse")
@click.argument("paths", nargs=-1, metavar="[FILE|-]...")
@click.option("--schema", metavar="REF", help="module:Class, file.py:Class or schema.json.")
def command(paths: tuple[str, ...], schema: str | None) -> None:
    """Print each reply's value as JSON, or the calls that it is waiting for."""
    compiler = build_compiler(schema)
    failed = False
    for path in paths or (STDIN,):
        reply = read_text(path)
        result = compiler.compile(reply)
        if result.diagnostics:
            from rich.console import Console

            from .render import show

            show(path, reply, result.diagnostics, Console(stderr=True))
        if result.ok:
            click.echo(json.dumps(_printed(result), indent=2))
        failed |= not result.ok
    sys.exit(int(failed))


def _printed(result: Result[Any]) -> Any:
    if result.calls or result.program.out_block is None:
        return {"calls": [attrs.asdict(call) for call in result.calls]}
    return to_jsonable_python(result.value, by_alias=True, fallback=str)
