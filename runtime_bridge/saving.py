"""A turn as versioned JSON."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any, Literal

import attrs
from pydantic import ValidationError

from .contract import Contract
from .policy import Policy
from .state import Record, State
from .values import Answer

_VERSION = 1


class _Saved(Record):
    version: int
    policy: dict[str, Any]
    tools: list[dict[str, Any]]
    target_kind: Literal["default", "json-schema", "python"]
    target_schema: dict[str, Any]
    state: State


def dump(contract: Contract, state: State) -> str:
    kind = "json-schema" if isinstance(contract.target, dict) else "python"
    fields = {
        "version": _VERSION,
        "policy": attrs.asdict(contract.policy),
        "tools": contract.definitions(),
        "target_kind": "default" if contract.target is Answer else kind,
        "target_schema": contract.schema,
        "state": state.model_dump(),
    }
    return json.dumps(fields | {"checksum": _checksum(fields)})


def load(text: str | bytes, tools: Iterable[Any] | None, target: Any) -> tuple[Contract, State]:
    try:
        fields = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as failure:
        raise ValueError(f"the saved turn is not valid JSON: {failure}") from None
    if not isinstance(fields, dict) or "version" not in fields:
        raise ValueError("this is not a saved turn: it has no version")
    if fields["version"] != _VERSION:
        raise ValueError(f"the saved turn has version {fields['version']!r}, not {_VERSION}")
    checksum = fields.pop("checksum", None)
    try:
        saved = _Saved.model_validate(fields)
    except ValidationError as failure:
        first = failure.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ValueError(f"the saved turn is damaged at {place}: {first['msg']}") from None
    policy = Policy.named(**saved.policy)
    # A changed status or count is still well-formed, and could run a call a second time.
    if checksum != _checksum(fields):
        raise ValueError("the saved turn is damaged: it does not match its checksum")
    if target is None and saved.target_kind == "python":
        raise ValueError("the turn was saved with a Python target; pass the same `target`")
    if target is None and saved.target_kind == "json-schema":
        target = saved.target_schema
    contract = Contract(target, saved.tools if tools is None else tools, policy)
    if _field_names(contract.schema) != _field_names(saved.target_schema):
        raise ValueError("the target has other fields than the one that the turn was saved with")
    if _signatures(contract.definitions()) != _signatures(saved.tools):
        expected = ", ".join(_signatures(saved.tools)) or "none"
        raise ValueError(f"the turn was saved with other tools: {expected}")
    return contract, saved.state


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


def _field_names(schema: dict[str, Any]) -> list[str]:
    return sorted(schema.get("properties", ()))


def _signatures(tools: list[dict[str, Any]]) -> list[str]:
    return sorted(f"{t['name']}({', '.join(_field_names(t['parameters']))})" for t in tools)
