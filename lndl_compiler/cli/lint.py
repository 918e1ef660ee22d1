"""`lndl lint`: finds the files, then checks or fixes each one."""

import codecs
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import click

from ..linting.fixing import fixed, safe_repairs
from ..linting.host_files import (
    HOST_SUFFIXES,
    HostSyntaxError,
    Reader,
    as_markdown,
    as_template,
    reader_for,
)
from ..linting.linter import diagnostics_of, replies_in
from ..linting.passages import has_example, may_have_example
from ..logs.records import Record, looks_like_log
from ..syntax.grammar import pattern
from . import options
from .findings import FORMATS, Finding, LintReport, counted
from .inputs import STDIN, InputError, Setup, decoded, read_bytes, warn
from .log_files import read_log
from .options import LogReading
from .outputs import replacing, unified_diff, write_exactly
from .settings import Settings, settings_for

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
# Most `.json` and `.csv` files are not logs, so a folder is not searched for them.
_SUFFIXES = (".lndl", ".txt", *MARKDOWN_SUFFIXES, ".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
_NEVER_REPLIES = (
    *(".*", "node_modules", "site-packages", "venv", "__pycache__", "*.egg-info"),
    *("requirements*.txt", "constraints*.txt", "license*.txt", "cmakelists.txt", "robots.txt"),
)


def discover(
    paths: Iterable[str],
    force_exclude: bool,
    embedded: bool | None,
    on_error: Callable[[OSError], None],
) -> Iterator[str]:
    """A file that is named is linted whatever its name. Folders are searched in sorted order."""
    for path in paths:
        if path == STDIN or not Path(path).is_dir():
            if not (force_exclude and is_excluded(path)):
                yield path
            continue
        for folder, folders, names in os.walk(path, onerror=on_error):
            folders[:] = _wanted(folder, folders)
            setting = settings_for(Path(os.path.abspath(folder))).embedded
            suffixes = _SUFFIXES + HOST_SUFFIXES * (setting if embedded is None else embedded)
            for name in _wanted(folder, [n for n in names if n.lower().endswith(suffixes)]):
                file = Path(folder, name)
                if os.path.isfile(file) or not os.path.exists(file):  # a FIFO would never end
                    yield str(file)


def _wanted(folder: str, names: list[str]) -> list[str]:
    return [
        name
        for name in sorted(names)
        if not any(fnmatch(name.lower(), pattern) for pattern in _NEVER_REPLIES)
        and not is_excluded(os.path.join(folder, name))
    ]


def is_excluded(path: str) -> bool:
    absolute = Path(os.path.abspath(path))
    return settings_for(absolute.parent).excludes(absolute)


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH|-]...")
@options.setup
@click.option("--reply", is_flag=True, help="Read a document or prompt file as one reply.")
@click.option(
    "--embedded/--no-embedded",
    default=None,
    help="Also check the examples in Python, YAML, TOML, notebooks and templates.",
)
@click.option("--stdin-filename", metavar="PATH", help="Treat standard input as this file.")
@click.option("--format", "style", type=click.Choice(FORMATS), default="full", show_default=True)
@click.option("--select", multiple=True, metavar="CODES", help="Report only these codes.")
@click.option("--ignore", multiple=True, metavar="CODES", help="Don't report these codes.")
@click.option("--strict/--no-strict", default=None, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Write the repairs into the files.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--force-exclude", is_flag=True, help="Apply `exclude` to files named here too.")
@options.reading
def lint(
    paths: tuple[str, ...],
    setup: Setup,
    reply: bool,
    embedded: bool | None,
    stdin_filename: str | None,
    style: str,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    strict: bool | None,
    fix: bool,
    diff: bool,
    force_exclude: bool,
    reading: LogReading,
) -> None:
    """Report the problems in replies, examples and logs. The default path is `.`."""
    flags = options.split_commas(select), options.split_commas(ignore), strict, setup, embedded
    Settings().under(*flags).setup.compiler()  # a bad flag is refused before any output
    paths = paths or (STDIN if stdin_filename else ".",)
    # Where standard output carries a diff or the fixed text, findings go to standard error.
    report = LintReport(style, to_stderr=diff or (fix and STDIN in paths))
    for path in discover(paths, force_exclude, embedded, report.unreadable):
        name = (path == STDIN and stdin_filename) or path
        settings = settings_for(Path(os.path.abspath(name)).parent).under(*flags)
        settings.setup.compiler()
        try:
            if force_exclude and path != name and is_excluded(name):
                write_exactly(read_bytes(path) if fix else b"")  # an editor expects its text back
                continue
            if reading.is_log(name):
                if not diff:  # a log is a record of what was said, so it is never rewritten
                    _lint_log(path, name, settings, report, reading)
            else:
                _lint_file(path, name, settings, report, reply, fix, diff)
            report.files += 1
        except HostSyntaxError as failure:
            report.unreadable(InputError(f"can't read the examples in {name}: {failure}"))
        except InputError as failure:
            report.unreadable(failure)
    if not (report.files or report.status):
        hint = "; --embedded also reads Python, YAML, TOML, notebooks and templates"
        warn(f"no file was checked{'' if embedded else hint}")
    if diff:
        click.echo(f"--fix would make {counted(report.fixed, 'repair')}.", err=True)
        sys.exit(max(report.status, int(report.fixed > 0)))
    report.close()
    if style in ("full", "concise"):
        sys.stdout.flush()
        click.echo(report.summary(), err=True)
    sys.exit(report.status)


def _lint_file(
    path: str,
    name: str,
    settings: Settings,
    report: LintReport,
    is_reply: bool,
    fix: bool,
    diff: bool,
) -> None:
    before = after = read_bytes(path)
    compiler, codes = settings.setup.compiler(), settings.codes
    # Good enough to look for a fence. Without its NULs, UTF-16 reads as ASCII.
    rough = before.replace(b"\0", b"").decode("utf-8-sig", "replace")
    reader = None if is_reply else _reader(name, rough, settings.embedded)
    # Source and prompt files need to be UTF-8 only if they hold an example.
    is_checked = reader in (None, as_markdown) or may_have_example(rough)
    text = decoded(before, name) if is_checked else ""
    if fix or diff:
        original = text
        text, count = fixed(text, compiler, reader, codes)
        if count:
            if looks_like_log(original):
                raise InputError(f"can't fix {name}, which looks like a log; add --container json")
            after = codecs.BOM_UTF8 * before.startswith(codecs.BOM_UTF8) + text.encode()
        if diff:
            write_exactly(unified_diff(name, before, after))
        elif path == STDIN:
            write_exactly(after)
        elif count:
            with replacing(path) as file:
                file.write(after)
        report.fixed += count
    if not diff:
        replies = replies_in(text, compiler, reader)
        fixable = {each.start for each in safe_repairs(text, replies, compiler, reader, codes)}
        for found in diagnostics_of(replies, text):
            if found.code in codes:
                mends = bool(found.fix) and found.span.start in fixable
                report.add(Finding.of(name, text, found, fixable=mends), settings.strict)


def _reader(name: str, text: str, embedded: bool) -> Reader | None:
    """What finds the examples in this kind of file, or None if the file is one reply."""
    if name.lower().endswith(MARKDOWN_SUFFIXES):
        return as_template if embedded else as_markdown
    if embedded and name.lower().endswith(".txt"):
        is_reply = pattern("$REPLY_LINE").search(text) and not has_example(text)
        return None if is_reply else as_template
    return reader_for(name)


def _lint_log(
    path: str, name: str, settings: Settings, report: LintReport, reading: LogReading
) -> None:
    reading = reading._replace(container=reading.container_of(name))
    for findings in read_log(path, settings.setup, reading, partial(_findings, name)):
        for finding in findings:
            if finding.diagnostic.code in settings.codes:
                report.add(finding, settings.strict)


def _findings(path: str, record: Record) -> list[Finding]:
    return [
        Finding.of(path, reply.text, found, record=record.line, which=tuple(reply.place.items()))
        for reply in record.judged
        for found in reply.result.diagnostics
    ]
