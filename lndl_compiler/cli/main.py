"""The `lndl` command, and the click group class that it shares with `lndl-bridge`."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from .inputs import InputError

_NAMES = ("parse", "lint", "stats", "explain", "grammar", "dump", "server")
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class Commands(click.Group):
    """A click group that imports only the command being run. `lazy` maps names to modules."""

    def __init__(self, *args: Any, lazy: dict[str, str], **kwargs: Any) -> None:
        settings = {"help_option_names": ["-h", "--help"]}
        super().__init__(*args, context_settings=settings, **kwargs)
        self._lazy = lazy

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self._lazy]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._lazy:
            return self.commands.get(cmd_name)
        command: click.Command = getattr(importlib.import_module(self._lazy[cmd_name]), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Skip garbage collection at exit, which takes over 10% of a short run's time.
        atexit.register(gc.freeze)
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
            # Without this redirect, Python prints a second error when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(_PIPE_CLOSED)
        except OSError as failure:
            raise InputError(str(failure)) from None


@click.group(cls=Commands, lazy={name: f"{__package__}.{name}" for name in _NAMES})
@click.version_option(package_name="lndl-compiler")
def main() -> None:
    """Read, check and explain LNDL in a language model's replies."""
