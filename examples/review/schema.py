"""A code review whose values hold code."""

from typing import Literal

from pydantic import BaseModel


class Finding(BaseModel):
    file: str
    line: int
    severity: Literal["low", "medium", "high"]
    problem: str
    fix: str | None = None


class Review(BaseModel):
    verdict: Literal["approve", "request-changes"]
    findings: list[Finding]
