"""What `lndl parse` writes for a log."""

from functools import partial

from ..as_json import json_text, result_json
from ..logs.providers import lookup
from ..logs.records import Record, failed
from .inputs import STDIN, Setup
from .log_files import map_records


def parse_log(
    path: str, setup: Setup, field: str | None, jobs: int, keep: tuple[str, ...], names_path: bool
) -> bool:
    """Returns whether every record compiled."""
    line = partial(_line, {"path": path} if names_path else {}, keep)
    all_ok = True
    for text, ok in map_records(path, setup, field, jobs, line):
        print(text, flush=path == STDIN)  # the input may be a live feed
        all_ok &= ok
    return all_ok


def _line(head: dict[str, str], keep: tuple[str, ...], record: Record) -> tuple[str, bool]:
    start = {**head, "line": record.line}
    try:
        kept = {name: lookup(record.fields, name) for name in keep}
        return json_text(start | result_json(record.result) | kept), record.result.ok
    except (ValueError, RecursionError) as failure:
        result = failed(f"The result can't be written as JSON: {failure}")
        return json_text(start | result_json(result)), False
