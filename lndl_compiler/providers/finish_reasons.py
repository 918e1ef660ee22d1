"""Whether a provider says that a reply is unfinished."""

import re
from collections.abc import Iterable
from typing import Any

from .table import FINISHED, HALTED, REASON_KEYS, REFUSED

# LangChain, SGLang, TGI, LiteLLM and Langfuse nest the finish reason under one of these keys.
# LiteLLM's top-level reason can't be trusted alone: it turns any that it doesn't know into "stop".
_BESIDE = (
    *("response_metadata", "generation_info", "meta_info", "details"),
    *("provider_specific_fields", "metadata"),
)
_SIGNALS = frozenset({*REASON_KEYS, *_BESIDE, "truncated", "done"})


def finished_reasons(own: Iterable[str] = ()) -> frozenset[str]:
    """The finish reasons that mean a complete reply, including the host's `own`."""
    names = [own] if isinstance(own, str) else list(own)
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"finish reasons must be strings, not {own!r}")
    return FINISHED.union(name.lower() for name in names)


def as_cut(truncated: Any) -> str | bool:
    """Normalizes a host's `truncated` (a flag, finish reason or SDK enum) to a reason or a bool.

    >>> as_cut("STOP"), as_cut("length"), as_cut(True), as_cut(None)
    (False, 'length', True, False)
    """
    if isinstance(getattr(truncated, "value", truncated), str):
        return cut_signal([{"finish_reason": truncated}])
    return bool(truncated)


def halt_of(reason: str) -> str | None:
    """Explains a finish reason that a retry can't fix, such as a full context, or returns None."""
    return HALTED.get(reason.lower())


def cut_signal(holders: Iterable[Any], finished: frozenset[str] = FINISHED) -> str | bool:
    """Looks in the `holders` dicts for a sign that the reply is unfinished.

    Returns the finish reason, True if there is only a flag, or False if the reply is complete.

    >>> cut_signal([{"done_reason": "length"}]), cut_signal([{"finishReason": "STOP"}])
    ('length', False)
    """
    cut, reasons = False, list[str | None]()
    for holder in holders:
        if not isinstance(holder, dict) or _SIGNALS.isdisjoint(holder):
            continue
        for each in (holder, *(holder[key] for key in _BESIDE if key in holder)):
            if (reason := _reason(each)) and reason.lower() not in finished:
                reasons += [reason, _reason({"finish_reason": each.get("native_finish_reason")})]
        # The flags are compared as text, since a CSV file has no booleans.
        cut |= str(holder.get("truncated")).lower() == "true"
        # Ollama sets `done` to false on every chunk of a stream but the last.
        cut |= "model" in holder and str(holder.get("done")).lower() == "false"
    # A gateway may report a full context or a refusal as "length", so prefer the specific reason.
    final = (each for each in reasons if each and (halt_of(each) or each.lower() in REFUSED))
    return next(final, reasons[0] if reasons else None) or cut


def _reason(holder: Any) -> str | None:
    """Returns the finish reason. Key order matters, since vLLM's `stop_reason` is not one."""
    if not isinstance(holder, dict):
        return None
    for key in REASON_KEYS:
        reason = holder.get(key)
        if isinstance(reason, dict):
            reason = reason.get("reason") or reason.get("type")
        elif isinstance(reason, list):  # one for each choice
            reason = reason[0] if len(reason) == 1 else None
        if reason is None or (key == "status" and not _has_reply_status(holder)):
            continue
        if name := str(getattr(reason, "value", reason)).strip().strip('"').removeprefix("null"):
            return _once(name)
    return None


def _once(name: str) -> str:
    """Reduces "stopstop" to "stop". LangChain concatenates the finish reasons of all chunks."""
    found = len(name) < 200 and re.fullmatch(r"(.{3,}?)(?:\1|stop)+", name)
    return found[1] if found else name


def _has_reply_status(holder: dict[str, Any]) -> bool:
    """Whether `status` is a Responses API finish reason, and not, say, an HTTP status."""
    return (
        holder["status"] == "incomplete"
        or holder.get("object") == "response"
        or isinstance(holder.get("output"), list)
        or (holder.get("type"), holder.get("role")) == ("message", "assistant")
    )
