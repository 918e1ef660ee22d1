"""Runs a turn on a lionagi branch, and reads what its tools returned."""

import asyncio

from lionagi.protocols.messages import ActionResponse

from runtime_bridge import ToolError
from runtime_bridge.adapters.lionagi import LndlMiddle


def read(path: str) -> str:
    """Read a file."""
    if path == "bad":
        raise ToolError("unreadable")
    return f"text of {path}"


def operate(branch, **options):
    return asyncio.run(branch.operate(instruction="Go.", middle=LndlMiddle("inline"), **options))


def ran(branch):
    return [each.output for each in branch.messages if isinstance(each, ActionResponse)]
