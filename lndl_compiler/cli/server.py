"""The `lndl server` command, which gives an editor the linter's findings."""

import os
import sys

import click

from .inputs import InputError


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients add it
def server() -> None:
    """Speak the Language Server Protocol on standard input and output."""
    sys.path[:] = filter(None, sys.path)  # drop "": the current folder may hold untrusted code
    try:
        from .editor.protocol import SERVER
    except ModuleNotFoundError as failure:
        raise InputError(
            f'{failure.name} is not installed: pip install "lndl-compiler[lsp]"'
        ) from None
    # Reserve stdin and stdout for the protocol, so that a user's schema module can't use them.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True  # a cached .pyc can miss a schema edit made in the same second
    SERVER.start_io(reader, writer)
