"""Plain records of a program's parts, for hosts that pass them around."""

from typing import Any

from attrs import frozen

from ..actions import ActionCall


@frozen
class LvarMetadata:
    model: str
    field: str
    local_name: str
    value: str


@frozen
class RLvarMetadata:
    local_name: str
    value: str


@frozen
class LactMetadata:
    model: str | None
    field: str | None
    local_name: str
    call: str


@frozen
class LNDLOutput:
    """Assembled fields with the declarations behind them. A field is also an item or attribute."""

    fields: dict[str, Any]
    lvars: dict[str, str] | dict[str, LvarMetadata]
    lacts: dict[str, LactMetadata]
    actions: dict[str, ActionCall]
    raw_out_block: str

    def __getitem__(self, key: str) -> Any:
        return self.fields[key]

    def __getattr__(self, name: str) -> Any:
        if name == "fields" or name not in self.fields:
            raise AttributeError(name)
        return self.fields[name]
