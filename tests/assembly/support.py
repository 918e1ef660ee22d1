"""Targets and a shorthand for tags that several tests use."""

from pydantic import BaseModel

from tests.conformance.targets import Address


class Shipment(BaseModel):
    billing: Address
    shipping: Address


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


def tags(text):
    """`Address.city c=Lyon; k=FR` as tags."""
    pairs = (part.split("=", 1) for part in text.split("; ") if part)
    return "".join(f"<lvar {header}>{body}</lvar>\n" for header, body in pairs)


class Add(BaseModel):
    left: "Add | Times | int"


class Times(BaseModel):
    left: "Add | Times | int"
    by: int = 1
