"""What `lndl parse` writes for a log."""

import sys
from functools import partial
from typing import Any, NamedTuple

from ..as_json import diagnostic_json, json_text, result_json
from ..diagnostics import Message
from ..logs.records import Record, failed
from ..logs.rows import CsvRow
from .failed_records import FailedRecords
from .inputs import STDIN, Setup
from .kept_fields import kept_fields
from .log_files import read_log
from .log_reading import LogReading


class _Line(NamedTuple):
    text: str
    ok: bool
    number: int
    #: The record itself, if it failed.
    source: bytes | None
    csv: CsvRow | None
    kept: tuple[str, ...]


class LogPrinter:
    def __init__(
        self, setup: Setup, reading: LogReading, keep: tuple[str, ...], copy: FailedRecords | None
    ) -> None:
        self._setup, self._reading, self._keep, self._copy = setup, reading, keep, copy
        #: Those of `keep` that some record has.
        self.seen: set[str] = set()

    def print(self, path: str, names_path: bool) -> bool:
        """Returns whether every record compiled."""
        line_of = partial(_line, {"path": path} if names_path else {}, self._keep)
        last_failed = None
        for line in read_log(path, self._setup, self._reading, line_of):
            sys.stdout.write(line.text)
            if path == STDIN:  # it may be a live feed
                sys.stdout.flush()
            self.seen.update(line.kept)
            if not line.ok:
                # A record is copied once, however many of its choices fail.
                if self._copy and last_failed != (line.number, line.source):
                    self._copy.add(line.source, line.csv)
                last_failed = line.number, line.source
        return last_failed is None


def _line(head: dict[str, str], keep: tuple[str, ...], record: Record) -> _Line:
    start: dict[str, Any] = {**head, "line": record.line}
    place = record.replies[-1].place
    if "choice" in place:
        start["choice"] = place["choice"]
    kept, ok = kept_fields(record.fields, keep) if keep else {}, record.ok
    try:
        fields = _transcript_json(record) if "round" in place else result_json(record.result)
        text = json_text({**start, **fields, **dict.fromkeys(keep), **kept})
    except (ValueError, RecursionError) as failure:
        result = failed(Message(f"The result can't be written as JSON: {failure}"))
        text, ok = json_text(start | result_json(result)), False
    source, csv = (None, None) if ok else (record.source, record.csv)
    return _Line(text + "\n", ok, record.line, source, csv, tuple(kept))


def _transcript_json(record: Record) -> dict[str, Any]:
    """The last round's answer, and the findings of every round that the host did not refuse."""
    diagnostics = [
        diagnostic_json(found) | {"round": reply.place["round"]}
        for reply in record.judged
        for found in reply.result.diagnostics
    ]
    answer = result_json(record.result) if record.ok else {"ok": False, "value": None, "calls": []}
    return answer | {"diagnostics": diagnostics}
