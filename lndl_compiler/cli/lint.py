"""`lndl lint`: checks or fixes each file."""

import codecs
import os
import sys
from functools import partial
from pathlib import Path

import click

from ..diagnostics import Code, Message, counted, placed
from ..linting.fixing import fixed, safe_repairs
from ..linting.host_files import HostSyntaxError, as_markdown
from ..linting.linter import findings_in, replies_in
from ..linting.passages import lndl_in_source
from ..linting.prompts import unchecked_at, unchecked_in
from ..logs.records import Record, looks_like_log
from . import options
from .findings import FORMATS, Finding, LintReport
from .inputs import STDIN, InputError, Setup, decoded, read_bytes, warn
from .lint_files import discover, is_excluded, is_log, peek, reader_of, rough_text
from .log_files import read_log
from .options import LogReading
from .outputs import replacing, unified_diff, write_exactly
from .settings import Settings, settings_for


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH|-]...")
@options.setup
@click.option("--reply", is_flag=True, help="Read a document or prompt file as one reply.")
@click.option(
    "--embedded/--no-embedded",
    default=None,
    help="Also check the examples in Python, YAML, TOML, JSON, notebooks and templates.",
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
    passed_over: list[str] = []
    for path, is_read in discover(paths, force_exclude, embedded, report.unreadable):
        name = (path == STDIN and stdin_filename) or path
        absolute = Path(os.path.abspath(name))
        settings = settings_for(absolute.parent).at(absolute).under(*flags)
        settings.setup.compiler()
        try:
            if force_exclude and path != name and is_excluded(name):
                write_exactly(read_bytes(path) if fix else b"")  # an editor expects its text back
                continue
            if not is_read:
                if settings.embedded:
                    _name_unread(path, settings, report)
                elif Code.UNCHECKED_LNDL in settings.codes:
                    passed_over.append(path)
                continue
            if is_log(path, name, reading, settings.embedded):
                if not diff:  # logs are never rewritten, so they have no diff
                    _lint_log(path, name, settings, report, reading)
            elif not _lint_file(path, name, settings, report, reply, fix, diff):
                passed_over.append(name)
            report.files += 1
        except HostSyntaxError as failure:
            if path == STDIN or lndl_in_source(peek(path), "$LNDL_FENCE"):
                report.unreadable(InputError(f"can't read the examples in {name}: {failure}"))
            else:  # a file with no `lndl` fence may just be a template that mentions `OUT{`
                _name_unread(path, settings, report)
        except InputError as failure:
            report.unreadable(failure)
    hint = "; --embedded also reads Python, YAML, TOML, JSON, notebooks and templates"
    if passed_over:
        warn(f"the LNDL in {', '.join(passed_over)} was not checked{hint}")
    if not (report.files or report.status):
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
) -> bool:
    """Lints or fixes a file. Returns False for Markdown with LNDL but no example to check."""
    before = after = read_bytes(path)
    compiler, codes = settings.setup.compiler(), settings.codes
    rough = rough_text(before)
    reader = None if is_reply else reader_of(name, rough, settings.embedded)
    # Source and prompt files need to be UTF-8 only if they hold an example.
    is_checked = reader in (None, as_markdown) or lndl_in_source(rough)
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
    if diff:
        return True
    replies = replies_in(text, compiler, reader)
    fixable = {each.start for each in safe_repairs(text, replies, compiler, reader, codes)}
    for found in findings_in(text, replies, reader, codes):
        mends = bool(found.fix) and found.span.start in fixable
        report.add(Finding.of(name, text, found, fixable=mends), settings.strict)
    is_bare_document = reader is as_markdown and not replies and Code.UNCHECKED_LNDL in codes
    return not (is_bare_document and unchecked_in(text))


def _name_unread(path: str, settings: Settings, report: LintReport) -> None:
    """Reports a file that holds LNDL but whose strings can't be extracted."""
    text = peek(path)
    found = lndl_in_source(text)
    if found and Code.UNCHECKED_LNDL in settings.codes:
        advice = "Move the example to a Markdown, YAML, TOML, JSON or Python file, or `exclude` it."
        message = Message("This file holds LNDL, and was not checked.", advice)
        (warning,) = placed([unchecked_at(found, message)], text)
        report.add(Finding.of(path, text, warning), settings.strict)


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
