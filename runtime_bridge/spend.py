"""What a turn cost."""

import time

from attrs import astuple, fields_dict, frozen

#: The token counts that a `Spend` adds up from each `Reply`, with their labels in `str(spend)`.
TOKEN_COUNTS = {
    "input_tokens": "in",
    "output_tokens": "out",
    "cached_tokens": "cached",
    "cache_write_tokens": "written to the cache",
    "reasoning_tokens": "of reasoning",
}


@frozen(kw_only=True)
class Spend:
    """What a turn has cost since it was made or restored. `str(spend)` is one line.

    Spends add up with `+`, and with `sum(spends, Spend())`.
    """

    #: Requests sent, failed ones included.
    requests: int = 0
    #: Calls that ran, failed ones included. Denied and skipped calls did not run.
    tool_calls: int = 0
    wall_seconds: float = 0.0
    repair_rounds: int = 0
    calls_per_round: tuple[int, ...] = ()
    #: For each round, the error code that its reply was refused with, or None if it wasn't refused.
    repair_causes: tuple[str | None, ...] = ()
    #: The token counts are None unless a reply reported them.
    input_tokens: int | None = None
    output_tokens: int | None = None
    #: The parts of `input_tokens` that were read from the provider's cache, and written to it.
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    #: The part of `output_tokens` that was reasoning.
    reasoning_tokens: int | None = None

    def __add__(self, other: "Spend") -> "Spend":
        if not isinstance(other, Spend):
            return NotImplemented
        pairs = zip(astuple(self, recurse=False), astuple(other, recurse=False), strict=True)
        sums = [b if a is None else a if b is None else a + b for a, b in pairs]
        return Spend(**dict(zip(fields_dict(Spend), sums, strict=True)))

    def __str__(self) -> str:
        parts = [f"{self.requests} request(s)", f"{self.tool_calls} tool call(s)"]
        parts.append(f"{self.wall_seconds:.1f}s")
        if self.repair_rounds:
            parts.append(f"{self.repair_rounds} repair round(s)")
        for name, wording in TOKEN_COUNTS.items():
            count = getattr(self, name)
            # Providers report 0 cached tokens with every reply, which is not worth a mention.
            if count or (count == 0 and name in ("input_tokens", "output_tokens")):
                parts.append(f"{count} token(s) {wording}")
        return f"spend: {', '.join(parts)}"


class Meter:
    """Counts a turn's usage as it runs. It is never saved, so a restored turn starts from zero."""

    def __init__(self) -> None:
        self.requests = 0
        #: By round number, `calls` holds the number of calls and `causes` the cause of any repair.
        self.calls: dict[int, int] = {}
        self.causes: dict[int, str] = {}
        self._tokens: dict[str, int] = {}
        self._started = time.monotonic()
        self._stopped: float | None = None

    def add_calls(self, number: int, count: int) -> None:
        self.calls[number] = self.calls.get(number, 0) + count

    def add_usage(self, reply: object) -> None:
        for name in TOKEN_COUNTS:
            if (count := getattr(reply, name)) is not None:
                self._tokens[name] = self._tokens.get(name, 0) + count

    def stop(self) -> None:
        self._stopped = time.monotonic()

    def read(self) -> Spend:
        return Spend(
            requests=self.requests,
            tool_calls=sum(self.calls.values()),
            wall_seconds=round((self._stopped or time.monotonic()) - self._started, 3),
            repair_rounds=len(self.causes),
            calls_per_round=tuple(self.calls.values()),
            repair_causes=tuple(self.causes.get(number) for number in self.calls),
            **self._tokens,
        )
