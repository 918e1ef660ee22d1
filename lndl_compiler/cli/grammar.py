"""The `lndl grammar` command, which prints a grammar for constrained decoding."""

from typing import Any

import click

from ..decoding.dialects import DIALECTS, MOST_CALLS, decoding_grammar
from ..prompting.prompt import FORMS, POLICIES
from . import options
from .inputs import as_input_error, load_schema, load_tools


@click.command()
@click.option("--dialect", type=click.Choice(DIALECTS), default="lark", show_default=True)
@options.schema
@options.tools
@click.option("--max-text", type=click.IntRange(1), help="The longest prose or text value.")
@click.option("--max-items", type=click.IntRange(1), help="The longest list or dict.")
@click.option("--max-calls", type=click.IntRange(1, MOST_CALLS), default=16, show_default=True)
@click.option("--prose/--no-prose", default=True, help="Whether text may come before the block.")
@click.option(
    "--form",
    type=click.Choice(FORMS),
    default="compact",
    show_default=True,
    help="Literals and tables in OUT, or a tag for each value.",
)
@click.option("--chains", is_flag=True, help="Let an argument be an earlier call's result.")
@click.option("--policy", type=click.Choice(POLICIES), help="The bridge's, if it reads the reply.")
def grammar(schema: str | None, tools: str | None, **settings: Any) -> None:
    """Print LNDL's own grammar, or one that constrains a model's output to a schema and tools."""
    with as_input_error():
        made = decoding_grammar(load_schema(schema), tools=load_tools(tools), **settings)
    print(made.text, end="")
    for constraint in made.unenforced:
        click.echo(f"Not enforced: {constraint}", err=True)
