"""Runs LNDL rounds inside a host's own agent loop."""

from .drivers import arun, run
from .floor import turn_floor
from .policy import Policy
from .spend import Spend
from .turn import Turn
from .values import Answer, Outcome, Reply, RunCalls, TurnError

__all__ = [
    "Answer",
    "Outcome",
    "Policy",
    "Reply",
    "RunCalls",
    "Spend",
    "Turn",
    "TurnError",
    "arun",
    "run",
    "turn_floor",
]
