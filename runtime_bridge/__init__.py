"""Runs LNDL rounds inside a host's own agent loop."""

from .host_types import AbortTurn, Answer, Outcome, Reply, RunCalls, ToolError, TurnError
from .policy import Policy
from .rounds.floor import turn_floor
from .rounds.turn import Turn
from .running.driver import current_call
from .running.entry_points import arun, run
from .running.events import TurnEvent
from .spend import Spend

__all__ = [
    "AbortTurn",
    "Answer",
    "Outcome",
    "Policy",
    "Reply",
    "RunCalls",
    "Spend",
    "ToolError",
    "Turn",
    "TurnError",
    "TurnEvent",
    "arun",
    "current_call",
    "run",
    "turn_floor",
]
