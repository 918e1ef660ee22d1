"""Turns the constructs that have arrived into events and a partial value."""

from collections.abc import Callable, Collection
from typing import Any

from attrs import evolve

from ..assembly.target import Target
from ..diagnostics import Code, Diagnostic, Report, Severity
from ..result import Result
from ..syntax.fences import find_blocks
from ..syntax.grammar import pattern
from ..syntax.nodes import (
    Declaration,
    Lact,
    Literal,
    Lvar,
    OutBlock,
    Reference,
    RLvar,
    note_key,
    walk,
)
from ..syntax.parser import parse_block
from ..syntax.reader import read_blocks, readable_blocks
from .events import StreamEvent
from .partial import PartialBuilder

_MOST_REREADS = 4
_MALFORMED = (Code.SYNTAX, Code.DUPLICATE_KEY, Code.UNCLOSED_OUT)


class Progress:
    def __init__(
        self,
        target: Target,
        allow: Collection[Code],
        compile_text: Callable[[str], Result[Any]],
        reply_until: Callable[[int], str],
    ) -> None:
        self.events: list[StreamEvent] = []
        self.failed = False
        self._reread = 0
        self._allow, self._compile, self._reply_until = allow, compile_text, reply_until
        self._note_is_class = "Note" in target.class_names
        self._builder = PartialBuilder(target)
        self._clear()

    def _clear(self) -> None:
        self._names: set[tuple[str, str]] = set()
        self._has_out = self._has_reported = False
        self._open: Declaration | None = None
        self._released: list[str] = []
        # Tags are placed only when the partial value is asked for.
        self._unplaced: list[Lvar | RLvar] = []
        self._data = self._builder.empty()

    def partial(self) -> Any:
        for node in self._unplaced:
            self._data = self._builder.add(self._data, node)
        self._unplaced.clear()
        if isinstance(self._open, Lvar | RLvar) and self._released and not self._has_out:
            self._released[:] = ["".join(self._released)]
            growing = evolve(self._open, content=self._released[0])
            return self._builder.add(self._data, growing, growing=True)
        return self._data

    def reset(self) -> None:
        if self._has_reported:
            self._emit(StreamEvent("reset"))
        self._clear()

    def _emit(self, event: StreamEvent) -> None:
        if not self.failed:
            self.events.append(event)
            self._has_reported = True

    def opened(self, opener: str) -> Callable[[str], None] | None:
        self._open, self._released = None, []
        kind = opener[1:5]
        bracketed = opener[-1] in ">}"
        nodes = self._parse(f"{opener}{'f()' if bracketed else ' f()'}</{kind}>", 0, 0)[0]
        if not nodes:
            return None
        self._announce(nodes[0])
        return self._release if bracketed else None

    def _announce(self, node: Declaration) -> None:
        self._open, self._released = node, []
        path = None if isinstance(node, Lvar) else node.extra_id
        if not isinstance(node, RLvar) and node.model:
            path = f"{node.model}.{node.field}"
        tag = "lact" if isinstance(node, Lact) else "lvar"
        self._emit(StreamEvent("open", node.alias, "", tag, path or ""))

    def _release(self, text: str) -> None:
        if self._open and not self.failed:
            self._released.append(text)
            self.events.append(StreamEvent("text", self._open.alias, text))

    def _parse(self, text: str, start: int, indent: int) -> tuple[list[Declaration], bool]:
        """The declarations in `text`, and whether it has an error."""
        block = parse_block(text, start, indent, note_is_class=self._note_is_class)
        return block.declarations, any(p.severity is Severity.ERROR for p in block.problems)

    def tag(self, text: str, start: int, indent: int, fenced: bool) -> None:
        nodes, broken = self._parse(text, start, indent)
        for node in nodes:
            broken |= self._close(node)
        self._open = None
        if broken and fenced:
            self._check_syntax(start + len(text))

    def out(self, text: str, start: int, indent: int, fenced: bool) -> None:
        end = start + len(text)
        if self._has_out:
            if fenced and Code.MULTIPLE_OUT not in self._allow:
                self._check_syntax(end)
        elif not pattern("$OUT_START$GAP\\}").match(text):  # that is prose if another follows
            self._has_out = True
            self._emit(StreamEvent("out"))
            if self._may_reread(end):
                self._finish(end, fenced)

    def _may_reread(self, end: int) -> bool:
        """The whole reply is read again only so often, however many drafts it holds."""
        if self._reread > _MOST_REREADS * end:
            return False
        self._reread += end
        return True

    def _close(self, node: Declaration) -> bool:
        """Returns whether its alias or its note was taken."""
        if self._open is None or self._open.alias != node.alias:
            self._announce(node)
        if isinstance(node, Lact):
            self._emit(StreamEvent("close", node.alias, node.call, "lact"))
        else:
            released = "".join(self._released)
            if len(node.content) > len(released) and node.content.startswith(released):
                self._release(node.content[len(released) :])
            self._emit(StreamEvent("close", node.alias, node.content, "lvar"))
            if not self._has_out:
                self._unplaced.append(node)
        names = {("alias", node.alias), *([("note", key)] if (key := note_key(node)) else [])}
        taken = not self._names.isdisjoint(names)
        self._names |= names
        return taken

    def _finish(self, end: int, fenced: bool) -> None:
        result = self._compile(self._reply_until(end))
        out = result.program.out_block
        if result.ok and not result.calls:
            self._data = result.data
            self._unplaced.clear()
        elif fenced and out and not result.ok:
            final = (found for found in result.diagnostics if found.code is not Code.TRUNCATED)
            malformed = (found for found in result.diagnostics if found.code in _MALFORMED)
            self.fail(tuple(malformed if self._may_change(out) else final))

    def _may_change(self, out: OutBlock) -> bool:
        """Whether a declaration after OUT could give one of its words or strings a new meaning."""
        for node in walk(out):
            if isinstance(node, Reference) and ("alias", node.name) not in self._names:
                return True
            if isinstance(node, Literal) and pattern("$NAME").fullmatch(
                node.text or str(node.value)
            ):
                return True
        return False

    def _check_syntax(self, end: int) -> None:
        if self.failed or not self._may_reread(end):
            return
        reply, report = self._reply_until(end), Report(self._allow)
        read_blocks(
            reply, readable_blocks(find_blocks(reply)), report, note_is_class=self._note_is_class
        )
        self.fail(report.diagnostics(reply))

    def fail(self, diagnostics: tuple[Diagnostic, ...]) -> None:
        if errors := [found for found in diagnostics if found.severity is Severity.ERROR]:
            self._emit(StreamEvent("error", diagnostic=errors[0]))
            self.failed = True
