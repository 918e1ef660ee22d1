"""The targets and tools of compact_replies.toml."""

from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any, Literal

from pydantic import BaseModel, Field, RootModel


class Dose(BaseModel):
    drug: str
    mg: float
    per_day: int = 1
    remark: str | None = None


class Prescription(BaseModel):
    patient: str
    doses: list[Dose]
    allergies: list[str] = []


class Standing(BaseModel):
    team: str
    won: int
    lost: int
    points: int


class League(BaseModel):
    season: str
    standings: list[Standing]


class Standings(RootModel[list[Standing]]):
    pass


class Exercise(BaseModel):
    name: str
    reps: list[int]


class Session(BaseModel):
    day: Literal["mon", "wed", "fri"]
    exercises: list[Exercise]


class Workout(BaseModel):
    sessions: list[Session]


class Position(BaseModel):
    lat: float
    lon: float


class Stop(BaseModel):
    name: str
    position: Position
    departs: time | None = None


class Route(BaseModel):
    line: str
    stops: list[Stop]


class Posting(BaseModel):
    day: date
    account: str
    amount: Decimal


class Ledger(BaseModel):
    currency: str
    postings: list[Posting]


class Level(Enum):
    LOW = "low"
    HIGH = "high"


class Alert(BaseModel):
    file: str
    line: int
    level: Level
    fix: str | None = None


class Audit(BaseModel):
    passed: bool
    alerts: list[Alert]


class Refund(BaseModel):
    reason: str


class Replace(BaseModel):
    reason: str


class Claim(BaseModel):
    order: str
    remedy: Refund | Replace


class Question(BaseModel):
    prompt: str
    choices: list[str]
    answer: int = Field(ge=0)


class Quiz(BaseModel):
    questions: list[Question]


class Deployment(BaseModel):
    image: str
    replicas: int
    env: dict[str, str] = {}
    ports: list[int] = []
    extra: dict[str, Any] = {}


class Tags(BaseModel):
    keywords: list[str]


class Keyword(BaseModel):
    word: str


class Index(BaseModel):
    entries: list[Keyword]


def send_mail(to: list[str], subject: str, body: str, cc: list[str] | None = None): ...
def run_sql(query: str, limit: int = 100): ...
def put_file(path: str, content: str): ...
def book_room(room: str, day: date, guests: list[dict[str, Any]], catering: bool = False): ...


TOOLS = [send_mail, run_sql, put_file, book_room]
