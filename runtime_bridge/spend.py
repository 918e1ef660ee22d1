"""What a turn cost."""

import time

from attrs import frozen


@frozen(kw_only=True)
class Spend:
    """What a turn has cost since it was made or restored. `str(spend)` is one line."""

    #: Requests sent, failed ones included.
    requests: int = 0
    #: Calls that ran, failed ones included. Denied and skipped calls did not run.
    tool_calls: int = 0
    wall_seconds: float = 0.0
    repair_rounds: int = 0
    calls_per_round: tuple[int, ...] = ()
    #: For each round, the code of what made it a repair round, or None.
    repair_causes: tuple[str | None, ...] = ()
    #: None unless a reply reported them.
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __str__(self) -> str:
        parts = [f"{self.requests} request(s)", f"{self.tool_calls} tool call(s)"]
        parts.append(f"{self.wall_seconds:.1f}s")
        if self.repair_rounds:
            parts.append(f"{self.repair_rounds} repair round(s)")
        if self.input_tokens is not None:
            parts.append(f"{self.input_tokens} token(s) in")
        if self.output_tokens is not None:
            parts.append(f"{self.output_tokens} token(s) out")
        return f"spend: {', '.join(parts)}"


class Meter:
    """Counts as a turn goes. It is never saved, so a restored turn starts from zero."""

    def __init__(self) -> None:
        self.requests = 0
        #: By the number of the round.
        self.calls: dict[int, int] = {}
        self.causes: dict[int, str] = {}
        self._input: list[int] = []
        self._output: list[int] = []
        self._started = time.monotonic()
        self._stopped: float | None = None

    def add_calls(self, number: int, count: int) -> None:
        self.calls[number] = self.calls.get(number, 0) + count

    def add_tokens(self, input_tokens: int | None, output_tokens: int | None) -> None:
        if input_tokens is not None:
            self._input.append(input_tokens)
        if output_tokens is not None:
            self._output.append(output_tokens)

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
            input_tokens=sum(self._input) if self._input else None,
            output_tokens=sum(self._output) if self._output else None,
        )
