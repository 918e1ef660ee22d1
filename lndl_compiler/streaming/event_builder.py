"""Turns the constructs that have arrived into events and a partial value."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from attrs import evolve

from ..diagnostics import Code, Diagnostic, Report, Severity
from ..reply.blocks import find_blocks
from ..result import Result
from ..syntax.grammar import pattern
from ..syntax.nodes import (
    Declaration,
    Lact,
    Literal,
    Lvar,
    Program,
    Reference,
    RLvar,
    note_key,
    walk,
)
from ..syntax.parser import parse_block
from ..syntax.reader import read_blocks, readable_blocks
from ..targets.shapes import without_null
from ..targets.target import Target
from .allowance import Allowance
from .events import StreamEvent
from .open_out import OpenOut
from .partial import PartialBuilder
from .partial_out import PartialOut
from .slots import NOTHING

_MALFORMED = (Code.SYNTAX, Code.DUPLICATE_KEY, Code.UNCLOSED_OUT, Code.ROW_LENGTH)
# The part that has come is cut off, and a section round a call may not have closed yet.
_UNSURE = (Code.TRUNCATED, Code.AMBIGUOUS_CALL)
_LONGEST_LEAD_IN = 300
# A snapshot copies the open list or text. To stay linear, the next waits until enough has come.
_MEMBERS_PER_CHARACTER = 256
_TEXT_PER_CHARACTER = 8192


class EventBuilder:
    def __init__(
        self,
        target: Target,
        allow: Collection[Code],
        compile_text: Callable[[str], Result[Any]],
        reply_until: Callable[[int], str],
    ) -> None:
        self.events: list[StreamEvent] = []
        self.failed = False
        # The whole reply is compiled again only so often, however many drafts it holds.
        self._compiling = Allowance(5, free=1 << 14)
        self._shape = without_null(target.shape)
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
        self._data = self._partial = self._builder.empty()
        self._bodies: dict[str, str] = {}
        self._out: PartialOut | None = None
        self._next_snapshot = 0

    def partial(self, length: int) -> Any:
        """The value in the `length` characters that have come."""
        if length < self._next_snapshot and not self._has_out:
            return self._partial
        value, members, text = self._from_tags()
        if (out := self._out) and (written := out.value()) is not NOTHING:
            members, text = members + out.members_copied, out.text_copied
            if not value:
                value = written
            elif type(written) is type(value) is dict:
                # A field that tags have filled stays as it is, since OUT only names them again.
                value = written | value
                members += len(value)
        wait = members // _MEMBERS_PER_CHARACTER + text // _TEXT_PER_CHARACTER
        self._partial, self._next_snapshot = value, length + wait
        return value

    def _from_tags(self) -> tuple[Any, int, int]:
        """The value, and how many members and characters were copied for it."""
        members = 0
        if self._unplaced:
            self._data, members = self._builder.add(self._data, self._unplaced)
            self._unplaced.clear()
        if not self._released or self._has_out or not isinstance(self._open, Lvar | RLvar):
            return self._data, members, 0
        self._released[:] = [text := "".join(self._released)]
        value, more = self._builder.add(self._data, [evolve(self._open, content=text)], True)
        return value, members + more, len(text)

    def reset(self) -> None:
        if self._has_reported:
            self._emit(StreamEvent("reset"))
        self._clear()

    def _emit(self, event: StreamEvent) -> None:
        if not self.failed:
            self.events.append(event)
            self._has_reported = True

    def tag_opened(self, opener: str) -> Callable[[str], None] | None:
        self._open, self._released = None, []
        kind = opener[1:5]
        bracketed = opener[-1] in ">}"
        nodes = self._parse(f"{opener}{'f()' if bracketed else ' f()'}</{kind}>", 0, 0)[0]
        if not nodes:
            return None
        self._announce(nodes[0])
        return self._release if bracketed else None

    def out_opened(self, out: OpenOut | None, indent: int) -> None:
        """None takes it back: it was prose."""
        if not self._has_out:
            self._out = PartialOut(out, self._shape, indent, self._bodies) if out else None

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

    def tag(self, text: str, start: int, indent: int, sure: bool) -> None:
        nodes, broken = self._parse(text, start, indent)
        for node in nodes:
            broken |= self._close(node)
        self._open = None
        if broken and sure:
            self._check_syntax(start + len(text))

    def out(self, text: str, start: int, indent: int, sure: bool) -> None:
        end = start + len(text)
        if self._has_out:
            if sure and Code.MULTIPLE_OUT not in self._allow:
                self._check_syntax(end)
        elif not pattern("$OUT_START$GAP\\}").match(text):  # that is prose if another follows
            self._emit(StreamEvent("out"))
            is_whole = self._compiling.take(end, end) and self._finish(end, sure)
            if is_whole:
                self._out = None
            elif self._out is None:  # it came in one chunk
                self.out_opened(words := OpenOut(), indent)
                words.feed(text.partition("{")[2])
            self._has_out = True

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
                self._bodies[node.alias] = node.content
        names = {("alias", node.alias), *([("note", key)] if (key := note_key(node)) else [])}
        taken = not self._names.isdisjoint(names)
        self._names |= names
        return taken

    def _finish(self, end: int, sure: bool) -> bool:
        """Compile up to the end of OUT. Returns whether that gave the whole value."""
        reply = self._reply_until(end)
        result = self._compile(reply)
        if result.ok and not result.calls:
            self._data = result.data
            self._unplaced.clear()
            return True
        if sure and result.program.out_block and not result.ok:
            if self._may_change(result.program):
                final = [found for found in result.diagnostics if found.code in _MALFORMED]
            else:
                final = [found for found in result.diagnostics if found.code not in _UNSURE]
            self._fail_if_sure(reply, final)
        return False

    def _may_change(self, program: Program) -> bool:
        """Whether a declaration after OUT could give a name or a string a new meaning."""
        assert program.out_block
        names = [str(node.path[0]) for node in walk(program) if isinstance(node, Reference)]
        if any(("alias", name) not in self._names for name in names):
            return True
        literals = (node for node in walk(program.out_block) if isinstance(node, Literal))
        return any(pattern("$NAME").fullmatch(each.text or str(each.value)) for each in literals)

    def _check_syntax(self, end: int) -> None:
        if self.failed or not self._compiling.take(end, end):
            return
        reply, report = self._reply_until(end), Report(self._allow)
        blocks = readable_blocks(reply, find_blocks(reply))
        read_blocks(reply, blocks, report, note_is_class=self._note_is_class)
        self._fail_if_sure(reply, report.diagnostics(reply))

    def _fail_if_sure(self, reply: str, diagnostics: Iterable[Diagnostic]) -> None:
        """The text before the first fence can show that the block may not be read at all."""
        layout = find_blocks(reply)
        lead_in = "".join(reply[each.start : each.end] for each in layout.outside)
        lead_in = lead_in.lstrip("\ufeff").strip()
        if len(lead_in) > _LONGEST_LEAD_IN and not pattern("$REASONING_CLOSE").search(reply):
            return  # it may be reasoning that the prompt opened, and the block a draft
        if (
            Code.BARE_JSON in self._allow
            and '"' in lead_in
            and pattern("$JSON_START").match(lead_in)
        ):
            return  # the fence may be text in a JSON string
        self.fail(diagnostics)

    def fail(self, diagnostics: Iterable[Diagnostic]) -> None:
        if errors := [found for found in diagnostics if found.severity is Severity.ERROR]:
            self._emit(StreamEvent("error", diagnostic=errors[0]))
            self.failed = True
