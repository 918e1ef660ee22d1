"""Compiles one line of a log."""

import json
import math
from typing import Any, NamedTuple

from ..compiler import Compiler
from ..diagnostics import Code, Diagnostic, Severity, Span, printable
from ..result import Result
from .providers import BadRecordError, reply_in


class Record(NamedTuple):
    line: int
    #: The line's JSON, or None if it is broken.
    fields: Any
    reply: str
    result: Result[Any]


def compile_record(
    number: int, line: bytes | BadRecordError, compiler: Compiler[Any], field: str | None
) -> Record:
    """A line that holds no reply, or that could not be read, gives a failed result."""
    fields = None
    try:
        if isinstance(line, BadRecordError):
            raise line
        fields = _decode(line)
        reply, truncated = reply_in(fields, field)
    except BadRecordError as failure:
        return Record(number, fields, "", failed(str(failure)))
    return Record(number, fields, reply, compiler.compile(reply, truncated=truncated))


def failed(message: str) -> Result[Any]:
    found = Diagnostic(Code.BAD_RECORD, Severity.ERROR, printable(message), 1, 1, Span(0, 0))
    return Result(False, diagnostics=(found,))


def _finite(text: str) -> float | None:
    """Python writes NaN into logs, but no JSON reader after us would take it."""
    return number if math.isfinite(number := float(text)) else None


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _decode(line: bytes) -> Any:
    try:
        return _DECODER.decode(line.decode("utf-8-sig"))
    except UnicodeDecodeError as failure:
        message = f"The line is not UTF-8 (byte {failure.start}). Save the log as UTF-8."
    except (ValueError, RecursionError) as failure:
        message = f"The line is not valid JSON: {failure}. End each record with LF or CRLF."
    raise BadRecordError(message)
