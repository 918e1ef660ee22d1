"""How a round ended, and the record of a turn's rounds. These are values, and run nothing."""

from collections import Counter
from typing import Any

from attrs import Factory, define, frozen

from ..diagnostics import Code
from ..passes import Passes


@frozen
class Success:
    output: Any


@frozen
class Continue:
    notes_committed: tuple[str, ...] = ()


@frozen
class Retry:
    error: str
    note_keys: tuple[str, ...] = ()


@frozen
class Exhausted:
    last_error: str | None = None


@frozen
class Failed:
    error: BaseException


@frozen
class LndlChunkHealth:
    """Whether one reply's tags pair up, and whether it has an `OUT`."""

    text: str
    has_out: bool
    open_tags: int
    close_tags: int
    balanced: bool

    @property
    def status(self) -> str:
        if not self.balanced:
            return "malformed"
        return "clean" if self.has_out else "no_out"


@frozen
class LndlRoundRecord:
    """One reply. `outcome` is `success`, `continue`, `retry`, `exhausted` or `failed`."""

    raw: str
    outcome: str
    error: str | None = None
    actions_executed: int = 0
    schema: str | None = None
    #: The codes of the mistakes that the compiler repaired, such as `bare-json`.
    repairs: tuple[str, ...] = ()

    @property
    def health(self) -> LndlChunkHealth:
        reading = Passes().read(self.raw)
        program = reading.program
        codes = Counter(problem.code for problem in reading.problems)
        whole = len(program.lvars) + len(program.lacts)
        opened, closed = whole + codes[Code.UNCLOSED_TAG], whole + codes[Code.STRAY_CLOSING_TAG]
        balanced = opened == closed == whole and not codes[Code.TRUNCATED]
        return LndlChunkHealth(self.raw, program.out_block is not None, opened, closed, balanced)


@define
class LndlTrace:
    rounds: list[LndlRoundRecord] = Factory(list)

    def append(self, record: LndlRoundRecord) -> None:
        self.rounds.append(record)

    def __len__(self) -> int:
        return len(self.rounds)

    @property
    def chunks(self) -> list[str]:
        return [record.raw for record in self.rounds]

    def health(self) -> dict[str, int]:
        statuses = Counter(record.health.status for record in self.rounds)
        return {status: statuses[status] for status in ("clean", "malformed", "no_out")}

    def outcomes(self) -> dict[str, int]:
        return dict(Counter(record.outcome for record in self.rounds))

    def errors(self) -> list[tuple[int, str]]:
        """Each error, with the zero-based index of its round."""
        return [(index, record.error) for index, record in enumerate(self.rounds) if record.error]

    def summary(self) -> str:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in self.outcomes().items())
        return f"{len(self.rounds)} round(s){': ' if counts else ''}{counts}"
