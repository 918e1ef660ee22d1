"""The target of the replies in receipts.jsonl."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel, Field


class Item(BaseModel):
    name: str
    count: int = Field(gt=0)
    price: Decimal


class Receipt(BaseModel):
    shop: str
    day: date
    items: list[Item]
    total: Decimal
