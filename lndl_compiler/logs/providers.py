"""The names that the log reader and the bridge still import from here."""

from typing import Any

from ..providers.content import text_of
from ..providers.paths import lookup
from ..providers.records import BadRecordError, replies_in

__all__ = ["CUT_REASONS", "BadRecordError", "lookup", "reply_in", "text_at"]
CUT_REASONS = (
    *("length", "content_filter"),
    *("max_tokens", "model_context_window_exceeded", "pause_turn", "refusal"),
    "schema_enforcement_failed",
)


def reply_in(record: Any, field: str | None) -> tuple[str, Any]:
    return replies_in(record, field)[0]


def text_at(found: Any, place: str) -> str:
    return text_of(found) or ""
