"""`lndl lint`."""

import codecs
import os
import sys
from functools import partial
from pathlib import Path

import click

from ..linting.fixing import fixed
from ..linting.linter import diagnose
from ..logs.records import Record
from . import options
from .discovery import MARKDOWN_SUFFIXES, discover
from .findings import Finding
from .inputs import STDIN, InputError, Setup, decoded, is_log, read_bytes
from .lint_report import FORMATS, LintReport, counted
from .log_files import map_records
from .rewriting import replace_file, unified_diff, write_exactly
from .settings import Settings, settings_for


@click.command("lint")
@click.argument("paths", nargs=-1, metavar="[PATH|-]...")
@options.schema
@options.tools
@click.option("--reply", is_flag=True, help="Read a Markdown file as one reply.")
@click.option("--format", "style", type=click.Choice(FORMATS), default="full", show_default=True)
@click.option("--select", multiple=True, metavar="CODES", help="Report only these codes.")
@click.option("--ignore", multiple=True, metavar="CODES", help="Don't report these codes.")
@click.option("--strict/--no-strict", default=None, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Write the repairs into the files.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--force-exclude", is_flag=True, help="Apply `exclude` to files named here too.")
@options.jsonl
@options.field
@options.jobs
def command(
    paths: tuple[str, ...],
    schema: str | None,
    tools: str | None,
    reply: bool,
    style: str,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    strict: bool | None,
    fix: bool,
    diff: bool,
    force_exclude: bool,
    jsonl: bool,
    field: str | None,
    jobs: int,
) -> None:
    """Report the problems in replies, Markdown examples and logs. The default path is `.`."""
    flags = options.split_commas(select), options.split_commas(ignore), strict, Setup(schema, tools)
    Settings().under(*flags).setup.compiler()  # a bad flag is refused before any output
    # Where standard output carries a diff or the fixed text, findings go to standard error.
    report = LintReport(style, to_stderr=diff or (fix and STDIN in paths))
    for path in discover(paths or (".",), force_exclude, report.unreadable):
        settings = settings_for(Path(os.path.abspath(path)).parent).under(*flags)
        settings.setup.compiler()
        try:
            if jsonl or is_log(path):
                if not diff:  # a log is a record of what was said, so it is never rewritten
                    _lint_log(path, settings, report, field, jobs)
            else:
                markdown = not reply and path.lower().endswith(MARKDOWN_SUFFIXES)
                _lint_file(path, settings, report, markdown, fix, diff)
            report.files += 1
        except InputError as failure:
            report.unreadable(failure)
    if diff:
        click.echo(f"--fix would make {counted(report.fixed, 'repair')}.", err=True)
        sys.exit(max(report.status, int(report.fixed > 0)))
    report.close()
    if style in ("full", "concise"):
        sys.stdout.flush()
        click.echo(report.summary(), err=True)
    sys.exit(report.status)


def _lint_file(
    path: str, settings: Settings, report: LintReport, markdown: bool, fix: bool, diff: bool
) -> None:
    before, compiler = read_bytes(path), settings.setup.compiler()
    text = decoded(before, path)
    if fix or diff:
        text, count = fixed(text, compiler, markdown, settings.codes)
        after = codecs.BOM_UTF8 * before.startswith(codecs.BOM_UTF8) + text.encode()
        if diff:
            write_exactly(unified_diff(path, before, after))
        elif path == STDIN:
            write_exactly(after)
        elif count:
            replace_file(path, after)
        report.fixed += count
    for found in () if diff else diagnose(text, compiler, markdown):
        if found.code in settings.codes:
            report.add(Finding.of(path, text, found), settings.strict)


def _lint_log(
    path: str, settings: Settings, report: LintReport, field: str | None, jobs: int
) -> None:
    for findings in map_records(path, settings.setup, field, jobs, partial(_findings, path)):
        for finding in findings:
            if finding.diagnostic.code in settings.codes:
                report.add(finding, settings.strict)


def _findings(path: str, record: Record) -> list[Finding]:
    return [Finding.of(path, record.reply, d, record.line) for d in record.result.diagnostics]
