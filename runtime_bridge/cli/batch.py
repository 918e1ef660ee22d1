"""`lndl-bridge batch`: reads OpenAI Batch API files, and writes the next requests and answers."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Any

import click

from lndl_compiler.cli.inputs import MAX_BYTES, InputError
from lndl_compiler.cli.outputs import check_output, progress_bar, replacing
from lndl_compiler.internal import bounded_lines, printable

from ..spend import Spend
from ..translation.batch import ID_MARK, Logged, progress_of
from ..translation.job import MAX_REQUESTS

_OUTCOMES = {"response", "error"}
_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.argument("requests", type=_FILE)
@click.argument("results", type=_FILE, nargs=-1)
@click.option("--out", metavar="NAME", help="[default: REQUESTS, less .jsonl]")
@click.option(
    "--max-requests",
    type=click.IntRange(1),
    default=MAX_REQUESTS,
    show_default=True,
    help="After this many for one answer, the original request is sent.",
)
def batch(requests: str, results: tuple[str, ...], out: str | None, max_requests: int) -> None:
    """Turn a file of OpenAI batch requests into LNDL ones, and their results into answers.

    Give all the RESULTS so far, the oldest first. It writes the requests to submit to
    NAME.next.jsonl, and the finished results to NAME.answers.jsonl.
    """
    stem, states, spend = out or requests.removesuffix(".jsonl"), Counter[str](), Spend()
    next_path, answers_path = f"{stem}.next.jsonl", f"{stem}.answers.jsonl"
    for path in (next_path, answers_path):
        check_output(path, [requests, *results], force=True)
    with ExitStack() as stack:
        source, *files = (stack.enter_context(_opened(path)) for path in (requests, *results))
        total = sum(os.path.getsize(path) for path in (requests, *results))
        advance = stack.enter_context(progress_bar(requests, total, "lines"))
        index, read, unfinished = _Index(files), 0, set[str]()
        for number, file in enumerate(files):
            for _ in index.add(number):
                advance(1, lambda: read + file.tell())  # noqa: B023
            read += file.tell()
        # Write to temporary files first, so the outputs change only if all results are in order.
        to_send, answers = (stack.enter_context(TemporaryFile()) for _ in range(2))
        for line, request in _requests_in(source):
            try:
                progress = progress_of(request, index.take, max_requests)
            except ValueError as failure:
                raise InputError(str(failure)) from None
            written = line if progress.line is request else json.dumps(progress.line).encode()
            (to_send if progress.state == "going on" else answers).write(written + b"\n")
            states[progress.state] += 1
            spend += progress.spend
            unfinished.update([request["custom_id"]] * (progress.state == "going on"))
            advance(1, lambda: read + source.tell())
        index.refuse_the_rest()
        _keep_answers(answers_path, unfinished)
        for path, lines in ((answers_path, answers), (next_path, to_send)):
            with replacing(path) as target:
                lines.seek(0)
                shutil.copyfileobj(lines, target)
    click.echo(
        f"{states['done']:,} done and {states['given up']:,} given up: {printable(answers_path)}\n"
        f"{states['going on']:,} to submit: {printable(next_path)}\n"
        f"So far: {spend.requests:,} response(s), {spend.input_tokens or 0:,} token(s) in, "
        f"{spend.output_tokens or 0:,} out"
    )


def _keep_answers(path: str, unfinished: set[str]) -> None:
    """Raises if `path` already answers an `unfinished` request, to avoid paying for it twice."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            for _, _, answer in _lines(file):
                if answer["custom_id"] in unfinished:
                    raise InputError(
                        f"{path} has an answer for {answer['custom_id']!r}, and these results "
                        "don't. Give every result file so far, or delete that one to start again"
                    )


def _opened(path: str) -> IO[bytes]:
    if not os.path.isfile(path):
        raise InputError(f"{path} is not a file: it is read twice, so it can't be a pipe")
    return open(path, "rb")


def _lines(file: IO[bytes]) -> Iterator[tuple[int, bytes, dict[str, Any]]]:
    for number, line in bounded_lines(file, MAX_BYTES):
        try:
            data = json.loads((line or b"").decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError(f"{file.name} is not UTF-8; unpack it, or save it as UTF-8") from None
        except (ValueError, RecursionError) as failure:
            raise InputError(f"{file.name}:{number} is not one line of JSON: {failure}") from None
        if not (line and isinstance(data, dict) and isinstance(data.get("custom_id"), str)):
            raise InputError(f"{file.name}:{number} is not a JSON object with a custom_id")
        yield number, line, data


def _requests_in(file: IO[bytes]) -> Iterator[tuple[bytes, dict[str, Any]]]:
    seen = set[str]()
    for number, line, request in _lines(file):
        place, identity = f"{file.name}:{number}", request["custom_id"]
        if not (isinstance(request.get("url"), str) and "body" in request) or ID_MARK in identity:
            raise InputError(f"{place} is not a request of yours; name your own request file first")
        if identity in seen:
            raise InputError(f"{place} repeats the custom_id {identity!r}")
        seen.add(identity)
        yield line.removeprefix("\ufeff".encode()).strip(), request


class _Index:
    """Where the results for each `custom_id` are, so that the files need not be held in memory."""

    def __init__(self, files: Sequence[IO[bytes]]) -> None:
        self._files = files
        #: Each result's file number, line number and offset.
        self._places: dict[str, list[tuple[int, int, int]]] = {}

    def add(self, which: int) -> Iterator[None]:
        """Indexes one file, and yields after each line."""
        file = self._files[which]
        if any(os.path.sameopenfile(file.fileno(), f.fileno()) for f in self._files[:which]):
            raise InputError(f"{file.name} is given twice")
        for number, line, result in _lines(file):
            if not (isinstance(result.get("response") or {}, dict) and result.keys() & _OUTCOMES):
                raise InputError(f"{file.name}:{number} is no result: it has no response or error")
            place = which, number, file.tell() - len(line)
            self._places.setdefault(result["custom_id"], []).append(place)
            yield

    def take(self, identity: str) -> list[Logged]:
        logged = []
        for which, number, offset in self._places.pop(identity, ()):
            (file := self._files[which]).seek(offset)
            result = json.loads(file.readline().decode("utf-8-sig"))
            logged.append(Logged(result, (which, number), f"{file.name}:{number}"))
        return logged

    def refuse_the_rest(self) -> None:
        for identity, ((which, number, _), *_) in self._places.items():
            raise InputError(
                f"{self._files[which].name}:{number} has the unknown custom_id {identity!r}. "
                "Submit only NAME.next.jsonl, give every earlier result file, and keep the "
                "requests and --max-requests as they were"
            )
