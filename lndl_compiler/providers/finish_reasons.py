"""Whether a provider says that a reply is unfinished."""

import re
from collections.abc import Iterable
from typing import Any

from .table import FINISHED, HALTED, PROVIDERS, REFUSED

_REASON_KEYS = tuple(dict.fromkeys(key for each in PROVIDERS.values() for key in each.reasons))
# LangChain, SGLang, TGI, LiteLLM and Langfuse nest the finish reason under one of these keys.
# LiteLLM's top-level reason is "stop" for any that it doesn't know, and Langfuse's is in quotes.
_BESIDE = (
    *("response_metadata", "generation_info", "meta_info", "details"),
    *("provider_specific_fields", "metadata"),
)
_SIGNALS = frozenset({*_REASON_KEYS, *_BESIDE, "truncated", "done"})


def finished_reasons(own: Iterable[str] = ()) -> frozenset[str]:
    """The finish reasons that mean a complete reply, including the host's `own`."""
    names = [own] if isinstance(own, str) else list(own)
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"finish reasons must be strings, not {own!r}")
    return FINISHED.union(name.lower() for name in names)


def as_cut(truncated: Any) -> str | bool:
    """Reads a host's `truncated`, which may also be a finish reason, or an SDK's enum of one.

    >>> as_cut("STOP"), as_cut("length"), as_cut(True), as_cut(None)
    (False, 'length', True, False)
    """
    if isinstance(getattr(truncated, "value", truncated), str):
        return cut_signal([{"finish_reason": truncated}])
    return bool(truncated)


def halt_of(reason: str) -> str | None:
    """An explanation of the finish reason if it is one of `HALTED`, or else None."""
    return HALTED.get(reason.lower())


def cut_signal(holders: Iterable[Any], finished: frozenset[str] = FINISHED) -> str | bool:
    """The finish reason if `holders` say the reply is unfinished, True if unnamed, else False.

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
        cut |= "model" in holder and str(holder.get("done")).lower() == "false"  # Ollama's chunk
    # A gateway says "length" for a full context too, and keeps the provider's own word beside it.
    final = (each for each in reasons if each and (halt_of(each) or each.lower() in REFUSED))
    return next(final, reasons[0] if reasons else None) or cut


def _reason(holder: Any) -> str | None:
    """The first finish reason found. vLLM's `stop_reason`, tried later, is only the stop string."""
    if not isinstance(holder, dict):
        return None
    for key in _REASON_KEYS:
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
    """Undoes LangChain's joining of each chunk's finish reason: "stopstop", "tool_callsstop"."""
    found = len(name) < 200 and re.fullmatch(r"(.{3,}?)(?:\1|stop)+", name)
    return found[1] if found else name


def _has_reply_status(holder: dict[str, Any]) -> bool:
    """Whether `status` is a Responses API finish reason, unlike in {"text": …, "status": 200}."""
    return (
        holder["status"] == "incomplete"
        or holder.get("object") == "response"
        or isinstance(holder.get("output"), list)
        or (holder.get("type"), holder.get("role")) == ("message", "assistant")
    )
