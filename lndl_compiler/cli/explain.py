"""The `lndl explain` command, which describes diagnostic codes."""

import click

from ..linting.rules import explanation, reference, rules
from .settings import code_named


@click.command()
@click.argument("code", required=False)
@click.option("--all", "everything", is_flag=True, help="Explain every code.")
def explain(code: str | None, everything: bool) -> None:
    """Explain a diagnostic code, with a bad and a good example. With no CODE, list all codes."""
    if code:
        print(explanation(rules()[code_named(code)]))
    elif everything:
        print(reference())
    else:
        print("\n".join(f"{rule.severity:8}{rule.code}" for rule in rules().values()))
