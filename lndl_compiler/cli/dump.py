"""The `lndl dump` command, which writes rows of data as LNDL replies."""

import json
import sys
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from typing import Any

import click

from ..diagnostics import Code, Diagnostic, Message, printable, quote
from ..logs.containers import Row
from ..logs.records import decode_record, failed
from ..providers.records import BadRecordError
from ..providers.responses import MISSING, steps
from ..targets.analysis import analyse
from ..targets.shapes import Kind, Scalar, reachable
from ..writer.as_json import diagnostic_json, json_text
from ..writer.replies import Writer
from . import options
from .inputs import STDIN, InputError, as_input_error, load_schema
from .log_files import map_rows
from .options import LogReading, container_named_by, kept_fields, names_to_keep, warn_of_unseen

_OWN_KEYS = ("line", "ok", "text", "diagnostics")


@click.command()
@click.argument("path", default=STDIN, metavar="[FILE|-]")
@options.schema
@click.option("--compact/--tags", default=True, help="The form to write. The default is compact.")
@click.option("--field", metavar="PATH", help="Where a row has the value, if it is not the row.")
@options.keep
@click.option("--format", "style", type=click.Choice(["jsonl", "text"]), default="jsonl")
@options.jobs
def dump(
    path: str,
    schema: str | None,
    compact: bool,
    field: str | None,
    keep: tuple[str, ...],
    style: str,
    jobs: int,
) -> None:
    """Write each row of JSON, JSON Lines or Parquet as a reply, for examples and training data."""
    keep = names_to_keep(keep, _OWN_KEYS)
    _writing(schema, compact)
    reading = LogReading(container_named_by(path) or "json", jobs=jobs)
    if reading.container == "csv":
        raise InputError(f"can't dump {path}: CSV has no types or nesting; convert it to JSON")
    all_ok, seen = True, set[str]()
    for line, kept in map_rows(path, reading, partial(_line, schema, compact, field, keep)):
        all_ok &= line["ok"]
        seen.update(kept)
        if style == "jsonl":
            print(json_text(line | dict.fromkeys(keep) | kept))
        elif line["ok"]:
            print(_for_output(line["text"]), end="\n\n")
        else:
            message = line["diagnostics"][0]["message"]
            click.echo(f"{printable(path)}:{line['line']}: {message}", err=True)
    warn_of_unseen(keep, seen)
    sys.exit(int(not all_ok))


@cache
def _writing(schema: str | None, compact: bool) -> tuple[Writer, json.JSONDecoder]:
    with as_input_error():
        target = load_schema(schema)
        shapes = reachable(analyse(target).shape)
        has_decimal = any(isinstance(s, Scalar) and Kind.DECIMAL in s.kinds for s in shapes)
        decoder = json.JSONDecoder(parse_float=_exact if has_decimal else float)
        return Writer(target, compact=compact), decoder


def _line(
    schema: str | None, compact: bool, field: str | None, keep: tuple[str, ...], row: Row
) -> tuple[dict[str, Any], dict[str, Any]]:
    number, source, text, kept = row.number, row.source, None, {}
    problems: tuple[Diagnostic, ...] = ()
    try:
        if isinstance(source, Message):
            raise BadRecordError(source)
        kept = kept_fields(decode_record(source), keep) if keep else {}
        writer, decoder = _writing(schema, compact)
        text = writer.write(_value(source, field, decoder))
    except BadRecordError as failure:
        problems = failed(failure.args[0]).diagnostics
    except (ValueError, TypeError, RecursionError) as failure:
        message = Message(f"The row can't be written: {failure}")
        problems = failed(message, Code.INVALID_VALUE).diagnostics
    diagnostics = list(map(diagnostic_json, problems))
    return {"line": number, "ok": not problems, "text": text, "diagnostics": diagnostics}, kept


def _exact(text: str) -> float | Decimal:
    """Parses a number as a float, or as a Decimal if a float would lose digits."""
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


def _value(source: bytes, field: str | None, decoder: json.JSONDecoder) -> Any:
    value = decode_record(source, decoder)
    if field is None:
        return value
    if (value := steps(value, field)[-1]) is MISSING:
        raise BadRecordError(Message(f"The row has no {quote(field)}."))
    if isinstance(value, str) and value.startswith(("{", "[")):  # an answer stored as JSON text
        with suppress(ValueError):
            return decoder.decode(value)
    return value


def _for_output(reply: str) -> str:
    """Returns the reply, with control characters escaped if standard output is a terminal."""
    return "\n".join(map(printable, reply.split("\n"))) if sys.stdout.isatty() else reply
