"""`lndl-bridge prompt`."""

import click

from lndl_compiler.cli import options
from lndl_compiler.cli.inputs import as_input_error, load_schema, load_tools
from lndl_compiler.cli.rewriting import write_exactly

from ..policy import DEFAULT, NAMES
from ..rounds.turn import Turn


@click.command("prompt")
@options.schema
@options.tools
@click.option("--policy", type=click.Choice(NAMES), default=DEFAULT, show_default=True)
def command(schema: str | None, tools: str | None, policy: str) -> None:
    """Print the system prompt for a target and its tools."""
    with as_input_error():
        turn = Turn("", target=load_schema(schema), tools=load_tools(tools) or (), policy=policy)
        write_exactly(f"{turn.guidance}\n".encode())
