"""The `lndl server` command, which gives an editor the linter's findings."""

import os
import sys

import click

from .inputs import InputError


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients add it
def server() -> None:
    """Speak the Language Server Protocol on standard input and output."""
    sys.path[:] = filter(None, sys.path)  # "" is the current folder, which may be a stranger's
    try:
        from .editor.protocol import SERVER
    except ModuleNotFoundError as failure:
        raise InputError(
            f'{failure.name} is not installed: pip install "lndl-compiler[lsp]"'
        ) from None
    # The protocol gets streams of its own, so that an imported schema can't print to it or read it.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.dont_write_bytecode = True  # bytecode would hide an edit made within the same second
    SERVER.start_io(reader, writer)
