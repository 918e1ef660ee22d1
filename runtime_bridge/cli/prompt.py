"""`lndl-bridge prompt`."""

import click

from lndl_compiler.cli import options
from lndl_compiler.cli.inputs import as_input_error, load_schema, load_tools
from lndl_compiler.cli.rewriting import write_exactly
from lndl_compiler.internal import FORMS

from ..policy import DEFAULT, NAMES, Policy
from ..rounds.turn import Turn


@click.command("prompt")
@options.schema
@options.tools
@click.option("--policy", type=click.Choice(NAMES), default=DEFAULT, show_default=True)
@click.option("--form", type=click.Choice(FORMS), default=FORMS[0], show_default=True)
@click.option("--chains", is_flag=True, help="Teach how a call takes another call's result.")
def command(schema: str | None, tools: str | None, policy: str, form: str, chains: bool) -> None:
    """Print the system prompt for a target and its tools."""
    with as_input_error():
        named = Policy.named(policy, form=form, chains=chains)
        turn = Turn("", target=load_schema(schema), tools=load_tools(tools) or (), policy=named)
        write_exactly(f"{turn.guidance}\n".encode())
