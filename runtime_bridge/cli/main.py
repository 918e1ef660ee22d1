"""The `lndl-bridge` command. Defines `prompt` and `serve`, and loads other subcommands lazily."""

import sys

import click

from lndl_compiler.cli import options
from lndl_compiler.cli.inputs import as_input_error, load_schema, load_tools
from lndl_compiler.cli.main import Commands
from lndl_compiler.cli.outputs import write_exactly
from lndl_compiler.internal import prompt as teaching

from ..policy import DEFAULT, NAMES, Policy
from ..rounds.turn import Turn

_MODULES = {"batch": "batch", "compare": "trial", "report": "trial"}


@click.group(cls=Commands, lazy={name: f"{__package__}.{m}" for name, m in _MODULES.items()})
@click.version_option(package_name="lndl-compiler")
def main() -> None:
    """Put LNDL rounds into an agent loop, and measure whether they save requests and tokens."""


@main.command()
@options.schema
@options.tools
@click.option("--policy", type=click.Choice(NAMES), default=DEFAULT, show_default=True)
@click.option(
    "--form", type=click.Choice(teaching.FORMS), default=teaching.FORMS[0], show_default=True
)
@click.option("--chains", is_flag=True, help="Teach how a call takes another call's result.")
def prompt(schema: str | None, tools: str | None, policy: str, form: str, chains: bool) -> None:
    """Print the system prompt for a target and its tools."""
    with as_input_error():
        named = Policy.named(policy, form=form, chains=chains)
        turn = Turn("", target=load_schema(schema), tools=load_tools(tools) or (), policy=named)
        write_exactly(f"{turn.guidance}\n".encode())


@main.command()
@click.option(
    "--max-bytes",
    type=click.IntRange(1, 2**31),
    default=64 * 1024 * 1024,
    show_default=True,
    help="The longest message to take.",
)
def serve(max_bytes: int) -> None:
    """Serve JSON-RPC 2.0 on standard input and output, with one message per line."""
    from .. import rpc  # imported late, since building its validators slows every start

    rpc.serve(sys.stdin.buffer, sys.stdout.buffer, max_bytes)
