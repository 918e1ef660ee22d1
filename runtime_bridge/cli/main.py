"""The `lndl-bridge` command group."""

import click

from lndl_compiler.cli.group import Commands


@click.group(cls=Commands, package=__package__, names=("prompt", "serve", "compare", "report"))
@click.version_option(package_name="lndl-compiler")
def main() -> None:
    """Put LNDL rounds into an agent loop, and measure whether they pay."""
