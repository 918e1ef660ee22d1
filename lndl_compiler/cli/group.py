"""What both commands share: lazy subcommands, and clean endings."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from .inputs import InputError

_INTERRUPTED = 130
_PIPE_CLOSED = 141


class Commands(click.Group):
    """Imports only the module of the command that runs, which keeps start-up short."""

    def __init__(self, *args: Any, package: str, names: tuple[str, ...], **kwargs: Any) -> None:
        settings = {"help_option_names": ["-h", "--help"]}
        super().__init__(*args, context_settings=settings, **kwargs)
        self._package, self._names = package, names

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._names:
            return None
        command: click.Command = importlib.import_module(f"{self._package}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        atexit.register(gc.freeze)  # the collection at exit is over a tenth of a short run
        if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8 whatever the locale
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except BrokenPipeError:
            # Or Python would fail again, noisily, when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(_PIPE_CLOSED)
        except OSError as failure:
            raise InputError(str(failure)) from None
