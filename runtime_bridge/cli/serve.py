"""`lndl-bridge serve`."""

import sys

import click

from ..rpc.methods import METHODS
from ..rpc.protocol import serve

_MAX_BYTES = 64 * 1024 * 1024


@click.command("serve")
@click.option(
    "--max-bytes",
    type=click.IntRange(1, 2**31),
    default=_MAX_BYTES,
    show_default=True,
    help="The longest message to take.",
)
def command(max_bytes: int) -> None:
    """Answer JSON-RPC 2.0 on standard input and output, a message a line."""
    serve(sys.stdin.buffer, sys.stdout.buffer, METHODS, max_bytes)
