"""Compiles one record of a log."""

import json
import math
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

from ..compiler import Compiler
from ..diagnostics import Code, Message, Problem, placed, printable
from ..prompting.round_report import read_report
from ..providers.entries import is_passed_over, tool_of, unpack_entry
from ..providers.records import BadRecordError, Spoken, messages_in
from ..providers.table import FINISHED
from ..result import Result
from .containers import CsvRow, Reply
from .transcripts import replay
from .wrappers import bare_replies, is_saved_record


class Record(NamedTuple):
    line: int
    #: The record's raw JSON, or None if it could not be read.
    source: bytes | None
    #: The parsed record, or None if its JSON is invalid.
    fields: Any
    #: One reply, or a transcript's rounds. A trace entry that is not a model call has none.
    replies: list[Reply]
    #: How many alternative replies (`choices`, in OpenAI's terms) the response has.
    choices: int = 1
    csv: CsvRow | None = None
    #: Whether this record is a placeholder for the unreadable rest of a file.
    ends_log: bool = False

    @property
    def judged(self) -> list[Reply]:
        return [reply for reply in self.replies if not reply.refused]

    @property
    def result(self) -> Result[Any]:
        return self.replies[-1].result

    @property
    def ok(self) -> bool:
        return all(reply.result.ok or reply.refused for reply in self.replies)


def compile_record(
    number: int,
    line: bytes | Message,
    compiler: Compiler[Any],
    field: str | None,
    finished: frozenset[str] = FINISHED,
    transcript: bool = False,
    choice: int | None = None,
) -> Record:
    """Compiles a record's reply. If it has none or is unreadable, the result is a failure.

    Without `choice`, a response's first choice is read.
    """
    if isinstance(line, Message):
        return Record(number, None, None, [Reply("", failed(line), {})])
    fields = None
    try:
        unpack_entry(fields := decode_record(line))
        if field is None and is_passed_over(fields):
            return Record(number, line, fields, [], 0)
        choices = bare_replies(fields, field, finished)
        messages = messages_in(fields, field, finished) if transcript else None
    except BadRecordError as failure:
        return Record(number, line, fields, [Reply("", failed(failure.args[0]), {})])
    text, cut = choices[choice or 0]
    place = {} if choice is None else {"choice": choice}
    if not transcript:
        replies = [Reply(text, compiler.compile(text, truncated=cut), place)]
    else:
        rounds = replay(_ending_with(messages or [], text, cut), compiler)
        replies = [each._replace(place=place | each.place) for each in rounds]
    return Record(number, line, fields, replies, len(choices))


def lacks_finish_reason(record: Record, field: str | None) -> bool:
    """Whether a tracing or eval tool's log entry has a reply but no finish reason."""
    if tool_of(record.fields):
        # No finish reason is accepted as complete here, so `cut` is set if there is any at all.
        with suppress(BadRecordError):
            return not bare_replies(record.fields, field, frozenset())[0].cut
    return False


def needs_earlier_rounds(record: Record, compiler: Compiler[Any], field: str | None) -> bool:
    """Whether a failed record is a conversation that should be read as a transcript."""
    if record.ok or not record.replies[-1].text:
        return False
    if any(found.code is Code.TRUNCATED for found in record.result.diagnostics):
        return False
    with suppress(BadRecordError):
        if messages := messages_in(record.fields, field):
            if any(read_report(each.text).results for each in messages if each.role != "assistant"):
                return True
            if messages[-1].role == "assistant" and messages[-1].text == record.replies[-1].text:
                return list(replay(messages, compiler))[-1].result.ok
    return False


def _ending_with(messages: list[Spoken], text: str, cut: str | bool) -> list[Spoken]:
    """Returns `messages` with the reply `text` appended, unless it is already the last reply."""
    last = next((each for each in reversed(messages) if each.role == "assistant"), None)
    is_listed = last is not None and (last.text, last.cut) == (text, cut)
    return messages if is_listed else [*messages, Spoken("assistant", text, cut)]


def failed(message: Message, code: Code = Code.BAD_RECORD) -> Result[Any]:
    problem = Problem(code, message._replace(cause=printable(message.cause)), 0, 0)
    return Result(False, diagnostics=placed([problem], ""))


def looks_like_log(text: str) -> bool:
    """Whether a file that was read as one reply is really a log: a JSON record, or JSON Lines."""
    lines = takewhile(lambda line: line.startswith(("{", "[", '"')), text.lstrip().split("\n"))
    return any(map(is_saved_record, (text, *lines)))


def _finite(text: str) -> float | None:
    """Parses a float. NaN and infinity become None, so that our output stays valid JSON."""
    return number if math.isfinite(number := float(text)) else None


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def decode_record(line: bytes, decoder: json.JSONDecoder = _DECODER) -> Any:
    try:
        return decoder.decode(line.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError as failure:
        message = Message(
            f"The record is not UTF-8 (byte {failure.start}).", "Save the log as UTF-8."
        )
    except (ValueError, RecursionError) as failure:
        advice = "End each record with LF or CRLF." if "Extra data" in str(failure) else ""
        if line.strip() in (b"[", b"{"):
            advice = "Name the file `.json` if its records span lines."
        message = Message(f"The record is not valid JSON: {failure}.", advice)
    raise BadRecordError(message)
