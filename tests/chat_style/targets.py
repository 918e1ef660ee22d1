"""Targets from other fields of work than the conformance cases."""

from datetime import date, datetime, time
from enum import Enum
from typing import Any, Literal

from pydantic import BaseModel, Field, HttpUrl


class Ingredient(BaseModel):
    name: str
    amount: float | None = None
    unit: str | None = None


class Recipe(BaseModel):
    title: str
    servings: int
    ingredients: list[Ingredient] = []
    steps: list[str] = []


class Urgency(Enum):
    NOT_URGENT = "not_urgent"
    SAME_DAY = "same_day"


class Ticket(BaseModel):
    summary: str
    urgency: Urgency = Urgency.NOT_URGENT
    labels: list[str] = []
    assignee: str | None = None
    needs_human: bool = False


class ActionItem(BaseModel):
    task: str
    owner: str | None = None
    due: date | None = None


class Minutes(BaseModel):
    attendees: list[str] = []
    action_items: list[ActionItem] = []
    note: str | None = None


class Airport(BaseModel):
    code: str
    at: datetime | None = None


class Flight(BaseModel):
    number: str
    departure: Airport
    arrival: Airport


class Grade(BaseModel):
    reasoning: str
    score: float = Field(ge=0, le=1)


class Query(BaseModel):
    sql: str
    params: dict[str, Any] = {}


class Source(BaseModel):
    url: HttpUrl
    quote: str


class Research(BaseModel):
    answer: str
    sources: list[Source] = []


class Shop(BaseModel):
    hours: dict[Literal["mon", "sat"], tuple[time, time]] = {}
    ratings: dict[str, float] = {}


class Edit(BaseModel):
    path: str
    diff: str
