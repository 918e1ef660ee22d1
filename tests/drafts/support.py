"""A scripted model that writes a long table, and does as a repair asks."""

import json
import re
from decimal import Decimal

from pydantic import BaseModel

from runtime_bridge import Reply


class Line(BaseModel):
    desc: str
    qty: int
    price: Decimal


class Statement(BaseModel):
    lines: list[Line]
    total: int


def rows(count):
    return [[f'Item "{n}", [x]', n % 9 + 1, n % 50 + 0.5] for n in range(count)]


def table(listed):
    return json.dumps(listed, separators=(",", ":"))


def expected(listed):
    lines = [Line(desc=desc, qty=qty, price=str(price)) for desc, qty, price in listed]
    return Statement(lines=lines, total=len(listed))


def reply_to(told, listed):
    """The whole answer, or what the `EDIT` in the last message asks for."""
    if "EDIT{" not in told:
        return f"```lndl\nOUT{{lines(desc,qty,price):{table(listed)},total:{len(listed)}}}\n```"
    asked = re.search(r"EDIT\{lines\[(\d+):\]", told)
    rest = f"lines[{asked[1]}:]:{table(listed[int(asked[1]) :])}," if asked else ""
    return f"```lndl\nEDIT{{{rest}total:{len(listed)}}}\n```"


def cutting(listed, most):
    """A `chat` whose replies are cut at `most` characters."""

    def chat(messages):
        text = reply_to(messages[-1]["content"], listed)
        return Reply(text[:most], "length" if len(text) > most else "stop")

    return chat
