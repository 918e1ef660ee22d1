"""What `lndl parse` prints for a log: a line for each record."""

import sys
from functools import partial
from typing import Any, NamedTuple

from ..compiler import passes_of
from ..diagnostics import Message
from ..logs.expected import compare
from ..logs.records import Record, failed
from ..writer.as_json import diagnostic_json, json_text, result_json
from .failed_records import FailedRecords, Failure
from .inputs import STDIN, Setup
from .log_files import read_log
from .options import LogReading, kept_fields


class _Line(NamedTuple):
    text: str
    failure: Failure | None
    kept: tuple[str, ...]
    #: Whether the record has the expected answer that `--expect` names.
    is_compared: bool


class LogPrinter:
    def __init__(
        self,
        setup: Setup,
        reading: LogReading,
        keep: tuple[str, ...],
        expect: str | None,
        copy: FailedRecords | None,
    ) -> None:
        self._setup, self._reading, self._copy = setup, reading, copy
        self._line_of = partial(_line, setup, keep, expect)
        #: The `--keep` fields that were found in any record.
        self.seen: set[str] = set()
        self.records = self.compared = 0

    def print(self, path: str, names_path: bool) -> bool:
        """Prints a line for each record. Returns whether none failed or had a wrong answer."""
        line_of, all_ok = partial(self._line_of, {"path": path} if names_path else {}), True
        for line in read_log(path, self._setup, self._reading, line_of):
            sys.stdout.write(line.text)
            if path == STDIN:  # it may be a live feed
                sys.stdout.flush()
            self.seen.update(line.kept)
            self.records += 1
            self.compared += line.is_compared
            all_ok &= not line.failure
            if line.failure and self._copy:
                self._copy.add(path, line.failure)
        return all_ok


def _line(
    setup: Setup, keep: tuple[str, ...], expect: str | None, head: dict[str, str], record: Record
) -> _Line:
    start: dict[str, Any] = {**head, "line": record.line}
    place = record.replies[-1].place
    if "choice" in place:
        start["choice"] = place["choice"]
    kept, ok = kept_fields(record.fields, keep), record.ok
    comparison = None
    if expect:
        comparison = compare(record, expect, passes_of(setup.compiler()).target)
        start["right"] = comparison and comparison.right
        ok &= start["right"] is not False
    try:
        fields = _transcript_json(record) if "round" in place else result_json(record.result)
        text = json_text({**start, **fields, **dict.fromkeys(keep), **kept})
    except (ValueError, RecursionError) as failure:
        result = failed(Message(f"The result can't be written as JSON: {failure}"))
        text, ok = json_text(start | result_json(result)), False
    return _Line(text + "\n", None if ok else Failure.of(record), tuple(kept), bool(comparison))


def _transcript_json(record: Record) -> dict[str, Any]:
    """Returns the last round's answer, with the diagnostics of all rounds that weren't refused."""
    diagnostics = [
        diagnostic_json(found) | {"round": reply.place["round"]}
        for reply in record.judged
        for found in reply.result.diagnostics
    ]
    answer = result_json(record.result) if record.ok else {"ok": False, "value": None, "calls": []}
    return answer | {"diagnostics": diagnostics}
