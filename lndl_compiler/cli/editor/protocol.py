"""Answers the Language Server Protocol's requests from the linter's findings."""

import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from ...compiler import passes_of
from ...diagnostics import Diagnostic, Edit
from ...linting import assistance
from ...linting.examples import Checked
from ...linting.fixing import safe_repairs
from ...linting.host_files import HostSyntaxError
from ...linting.linter import findings_in, replies_in
from ...linting.passages import lndl_in_source
from ...linting.positions import Positions
from ...linting.rules import rules
from ...syntax.words import KINDS, words
from .project import Checker, Project

#: Keystrokes closer together than this are checked as one.
_QUIET_SECONDS = 0.02
_WATCH_SECONDS = 0.5
_FIX_ALL = "source.fixAll.lndl"
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "info": lsp.DiagnosticSeverity.Information,
}


class OpenFile:
    """One version of a file's text, with its examples checked."""

    def __init__(self, text: str, checker: Checker, encoding: str) -> None:
        self.checker, self.positions = checker, Positions(text, encoding)
        self.text = text = text.removeprefix("\ufeff")
        self.passes, self.replies, self.findings = passes_of(checker.compiler), [], []
        #: Why the examples can't be found, as in a Python file that has a syntax error.
        self.unreadable: str | None = None
        try:
            self.replies = replies_in(text, checker.compiler, checker.reader)
            self.findings = findings_in(text, self.replies, checker.reader, checker.settings.codes)
        except HostSyntaxError as failure:
            self.unreadable = str(failure) if lndl_in_source(text, "$LNDL_FENCE") else None
        except (Exception, SystemExit, KeyboardInterrupt) as failure:  # from the user's validators
            self.unreadable = repr(failure)

    def range(self, start: int, end: int) -> lsp.Range:
        return lsp.Range(*(lsp.Position(*self.positions.of(offset)) for offset in (start, end)))

    def offset(self, position: lsp.Position) -> int:
        return self.positions.offset(position.line, position.character)

    def reply_at(self, position: lsp.Position) -> tuple[Checked, int] | None:
        """The example that holds `position`, and the offset in it."""
        offset = self.offset(position)
        for each in self.replies:
            places = each.passage.places[each.offset : each.offset + len(each.reply) + 1]
            if places[0] <= offset <= places[-1]:
                return each, next(at for at, place in enumerate(places) if place >= offset)
        return None

    def diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        severity, span = _SEVERITIES[found.severity], self.range(*found.span)
        return lsp.Diagnostic(span, found.message, severity, found.code.value, source="lndl")


class _Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("lndl", version("lndl-compiler"), lsp.TextDocumentSyncKind.Full)
        self.project = Project((), self.say)
        self.files: dict[str, OpenFile | None] = {}
        self.timers: dict[str, asyncio.TimerHandle] = {}

    def say(self, message: str) -> None:
        self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, f"lndl: {message}"))

    def document(self, uri: str) -> TextDocument | None:
        """Returns an open file's text, or None for a closed one, which pygls reads from disk."""
        document = self.workspace.get_text_document(uri)
        return None if document.version is None else document

    def file(self, uri: str) -> OpenFile | None:
        """The file as it now stands, or None if it is not open or is not one to lint."""
        if uri not in self.files and (document := self.document(uri)):
            path = Path(to_fs_path(uri) or "untitled").absolute()
            checker = self.project.checker(path, document.source, document.language_id)
            encoding = getattr(agreed := self.workspace.position_encoding, "value", agreed)
            self.files[uri] = checker and OpenFile(document.source, checker, str(encoding))
        return self.files.get(uri)

    def changed(self, uri: str) -> None:
        self.files.pop(uri, None)
        if timer := self.timers.pop(uri, None):
            timer.cancel()
        self.timers[uri] = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self.publish, uri)

    def publish(self, uri: str) -> None:
        del self.timers[uri]
        file, document = self.file(uri), self.document(uri)
        found = list(map(file.diagnostic, file.findings)) if file else []
        if file and file.unreadable:
            message = f"The examples here can't be checked: {file.unreadable}"
            found = [lsp.Diagnostic(file.range(0, 0), message, _SEVERITIES["info"], source="lndl")]
        number = document.version if document else None
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found, number))

    def watch(self) -> None:
        """Polls the schema and settings, since not every editor reports changes to files."""
        asyncio.get_running_loop().call_later(_WATCH_SECONDS, self.watch)
        if self.project.refresh():
            for uri in list(self.files):
                self.changed(uri)


SERVER = _Server()


@SERVER.feature(lsp.INITIALIZE)
def _initialize(params: lsp.InitializeParams) -> None:
    # Only the editor's options, never a project file, say which folders' Python code may run.
    options = params.initialization_options
    trusted = options.get("trusted") if isinstance(options, dict) else None
    SERVER.project = Project(map(str, trusted) if isinstance(trusted, list) else (), SERVER.say)
    with suppress(OSError):  # work from the workspace's root, as if `lndl lint` were run in it
        os.chdir(SERVER.workspace.root_path or ".")
    SERVER.watch()


for _method in (
    lsp.TEXT_DOCUMENT_DID_OPEN,
    lsp.TEXT_DOCUMENT_DID_CHANGE,
    lsp.TEXT_DOCUMENT_DID_CLOSE,
):
    SERVER.feature(_method)(lambda params: SERVER.changed(params.text_document.uri))


@SERVER.feature(
    lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix, _FIX_ALL])
)
def _actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    if (file := SERVER.file(uri := params.text_document.uri)) is None:
        return []

    def action(title: str, kind: str, edits: list[Edit], found: list[Diagnostic]) -> lsp.CodeAction:
        changes = [lsp.TextEdit(file.range(start, end), text) for start, end, text in sorted(edits)]
        fixed = list(map(file.diagnostic, found))
        return lsp.CodeAction(title, kind, fixed, edit=lsp.WorkspaceEdit({uri: changes}))

    compiler, reader, settings = file.checker
    repairs = safe_repairs(file.text, file.replies, compiler, reader, settings.codes)
    edits = {repair.start: repair.in_file for repair in repairs}
    start, end = file.offset(params.range.start), file.offset(params.range.end)
    actions = [
        action(
            f"Fix {each.code}", lsp.CodeActionKind.QuickFix.value, edits[each.span.start], [each]
        )
        for each in file.findings
        if each.fix
        and each.span.start in edits
        and each.span.start <= end
        and start <= each.span.end
    ]
    if repairs:
        actions.append(
            action("Fix all LNDL", _FIX_ALL, [e for r in repairs for e in r.in_file], [])
        )
    wanted = tuple(getattr(kind, "value", kind) for kind in params.context.only or [""])
    return [each for each in actions if str(each.kind).startswith(wanted)]


@SERVER.feature(lsp.TEXT_DOCUMENT_HOVER)
def _hover(params: lsp.HoverParams) -> lsp.Hover | None:
    if (file := SERVER.file(params.text_document.uri)) is None:
        return None
    offset, parts = file.offset(params.position), []
    if here := file.reply_at(params.position):
        if said := assistance.description_at(here[0].reply, here[1], file.passes):
            # Use a fence longer than any backtick run in `said`, so it isn't read as Markdown.
            fence = "```" + max(re.findall("`+", said), key=len, default="")
            parts.append(f"{fence}text\n{said}\n{fence}")
    codes = (each.code for each in file.findings if each.span.start <= offset <= each.span.end)
    parts += (f"**{code}**: {rules()[code].reason}" for code in dict.fromkeys(codes))
    return (
        lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, "\n\n".join(parts))) if parts else None
    )


@SERVER.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(list("{(>.")))
def _completions(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    file = SERVER.file(params.text_document.uri)
    if not (file and (here := file.reply_at(params.position))):
        return []
    return [
        lsp.CompletionItem(text, kind=lsp.CompletionItemKind[kind], detail=" ".join(detail.split()))
        for text, kind, detail in assistance.suggestions_at(here[0].reply, here[1], file.passes)
    ]


@SERVER.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def _definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    file = SERVER.file(uri := params.text_document.uri)
    if file and (here := file.reply_at(params.position)):
        if word := assistance.declaration_at(here[0].reply, here[1]):
            return lsp.Location(uri, file.range(*here[0].span(word.start, word.end)))
    return None


@SERVER.feature(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, lsp.SemanticTokensLegend(KINDS, []))
def _colours(params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    file, data = SERVER.file(params.text_document.uri), list[int]()
    last_line = last_column = done = 0
    for start, end, kind in sorted(_coloured(file)) if file else ():
        if file and start >= done:  # each rendering of a template may yield the same word again
            line, column = file.positions.of(start)
            width = file.positions.width(file.text[start:end])
            step = column - last_column * (line == last_line)
            data += [line - last_line, step, width, KINDS.index(kind), 0]
            last_line, last_column, done = line, column, end
    return lsp.SemanticTokens(data)


def _coloured(file: OpenFile) -> Iterator[tuple[int, int, str]]:
    """Yields each span to highlight, split by line, as some editors reject multi-line tokens."""
    for each in file.replies:
        for word in words(each.reply):
            for line in re.compile(r"[^\r\n]+").finditer(
                file.text, *each.span(word.start, word.end)
            ):
                yield *line.span(), word.kind
