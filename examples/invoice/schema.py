"""An invoice, three levels deep."""

from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field


class Address(BaseModel):
    street: str
    city: str
    country: str = Field(pattern="^[A-Z]{2}$", description="ISO 3166 code")


class Party(BaseModel):
    name: str
    address: Address
    tax_id: str | None = None


class Line(BaseModel):
    description: str
    quantity: int = Field(gt=0)
    unit_price: Decimal


class Invoice(BaseModel):
    number: str
    issued: date
    currency: Literal["EUR", "GBP", "USD"]
    vendor: Party
    lines: list[Line]
    total: Decimal
    paid: bool
