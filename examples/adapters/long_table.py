"""Extracts a table of any length. A reply that is cut goes on where it stopped.

    python long_table.py statement.txt

The client reads OPENAI_API_KEY and OPENAI_BASE_URL.
"""

import sys
from decimal import Decimal
from pathlib import Path

from openai import OpenAI
from pydantic import BaseModel

from runtime_bridge import TurnError, run
from runtime_bridge.adapters.openai import OpenAIChat


class Line(BaseModel):
    desc: str
    qty: int
    price: Decimal


class Statement(BaseModel):
    lines: list[Line]
    total: int


text = Path(sys.argv[1]).read_text(encoding="utf-8-sig")
chat = OpenAIChat(OpenAI(), "gpt-4.1-mini", max_completion_tokens=4000)
try:
    outcome = run(f"Extract every line:\n{text}", chat=chat, target=Statement)
except TurnError as error:
    if error.draft:
        print(f"{len(error.draft.data.get('lines', []))} rows had come.", file=sys.stderr)
    raise
print(outcome.value.model_dump_json())
print(outcome.spend, file=sys.stderr)
