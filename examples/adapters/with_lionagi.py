"""A lionagi branch that reads LNDL with this compiler. It is scripted, so this runs offline."""

import asyncio

from lionagi.testing import TestBranch
from pydantic import BaseModel

from runtime_bridge.adapters.lionagi import LndlMiddle


class Stock(BaseModel):
    lamps: int


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


async def main():
    replies = ['<lact n>stock(item="lamp")</lact>', "<lvar n>7</lvar> OUT{lamps: [n]}"]
    branch = TestBranch.from_text(replies, tools=[stock])
    found = await branch.operate(
        instruction="How many lamps are in stock?",
        response_format=Stock,
        actions=True,
        middle=LndlMiddle(),
    )
    print(f"{found.lamps} lamps.")


asyncio.run(main())
