"""The `lndl` command group."""

import click

from .group import Commands


@click.group(
    cls=Commands,
    package=__package__,
    names=("parse", "lint", "stats", "explain", "grammar", "dump"),
)
@click.version_option(package_name="lndl-compiler")
def main() -> None:
    """Read, check and explain LNDL in a language model's replies."""
