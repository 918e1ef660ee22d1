"""Reads the trial's files, and appends rows."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

import click

from lndl_compiler.cli.inputs import read_text
from lndl_compiler.internal import printable

from ..trial.formats import Row, T, read_as


def read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as failure:
        raise ValueError(f"{path} is not valid TOML: {failure}") from None


def read_lines(kind: type[T], path: str) -> list[T]:
    """Rows or readings. A row that a killed run left half written is passed over."""
    records = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as failure:
            if not (kind is Row and _is_cut_row(line)):
                raise ValueError(f"{path}:{number} is not valid JSON: {failure}") from None
            click.echo(f"{printable(path)}:{number}: passed over a half-written row", err=True)
        else:
            records.append(read_as(kind, data, f"{path}:{number}"))
    return records


def _is_cut_row(line: str) -> bool:
    opening = '{"version": 1, "task": "'
    return line.startswith(opening[: len(line)]) and not line.rstrip().endswith('"]}')


def append_row(path: str, row: Row) -> None:
    data = row.model_dump(exclude=None if row.chains else {"chains"})
    with Path(path).open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        starts_line = file.read(1) in (b"", b"\n")
        # ASCII, so that a cut can't fall inside a character.
        file.write(b"\n" * (not starts_line) + json.dumps(data).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
