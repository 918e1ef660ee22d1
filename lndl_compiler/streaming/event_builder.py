"""Turns the tags and OUTs that have arrived into events and a partial value."""

from collections.abc import Callable, Iterable
from typing import Any

from ..codes import Trait
from ..diagnostics import Code, Diagnostic, Severity, first_problems, has_errors, placed
from ..normalize import normalize
from ..parsed_reply import join
from ..passes import Passes
from ..reply.blocks import find_blocks, readable_blocks
from ..reply.layout import Block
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
    Run,
    note_key,
    walk,
)
from ..syntax.parser import ParsedBlock
from .allowance import Allowance
from .events import StreamEvent
from .items import Items, corrected
from .open_out import OpenOut
from .partial import Partial

_LONGEST_LEAD_IN = 300


class EventBuilder:
    def __init__(
        self,
        passes: Passes,
        compile_text: Callable[[str], Result[Any]],
        reply_until: Callable[[int], str],
        items: Items | None,
        has_draft: bool,
    ) -> None:
        self.has_draft = has_draft
        self.events: list[StreamEvent] = []
        self.failed = False
        # Limits how often the whole reply is recompiled, however many OUTs it holds.
        self._compiling = Allowance(5, free=1 << 14)
        self._allow, self._compile, self._reply_until = passes.allow, compile_text, reply_until
        self._classes, self._partial = passes.target.class_names, Partial(passes.target)
        self._items = items
        self._clear()

    def _clear(self) -> None:
        self._names: set[tuple[str, str]] = set()
        self._has_out = self._has_reported = self._is_following_out = False
        self._open: Declaration | None = None
        self._released: list[str] = []
        self._partial.clear()
        self._out: tuple[OpenOut, int] | None = None
        if self._items:
            self._items.clear()

    def partial(self, length: int) -> Any:
        """Returns the value so far. `length` is how many characters have arrived."""
        return self._partial.value(length, is_due=self._has_out)

    def reset(self) -> None:
        if self._has_reported:
            self._emit(StreamEvent("reset"))
        self._clear()

    def _emit(self, event: StreamEvent) -> None:
        if not self.failed:
            self.events.append(event)
            self._has_reported = True

    def tag_opened(self, opener: str) -> Callable[[str], None] | None:
        self._set_open(None)
        kind = opener[1:5]
        bracketed = opener[-1] in ">}"
        nodes = self._parse(f"{opener}{'f()' if bracketed else ' f()'}</{kind}>", 0).declarations
        if not nodes:
            return None
        self._announce(nodes[0])
        return self._release if bracketed else None

    def out_opened(self, out: OpenOut | None, indent: int) -> None:
        """Starts to follow an OUT. If `out` is None, discards the last OUT, which was prose."""
        if not self._has_out:
            if out is None and self._items and self._items.sent:
                self._take_items_back([])
            self._partial.out_opened(out, indent)
            self._is_following_out = out is not None
            self._out = (out, indent) if out and self._items else None
            if out and self._items:
                out.items = []

    def _take_items_back(self, standing: list[StreamEvent]) -> None:
        assert self._items
        self._items.clear()
        for event in (StreamEvent("reset"), *standing):
            self._emit(event)

    def report_items(self) -> None:
        if self._items and self._out and not self._has_out:
            for event in self._items.events(self._out[0], self._partial.declared, self._out[1]):
                self._emit(event)

    def _set_open(self, node: Declaration | None) -> None:
        self._open, self._released = node, []
        if not self._has_out:
            self._partial.tag_opened(node, self._released)

    def _announce(self, node: Declaration) -> None:
        self._set_open(node)
        path = None if isinstance(node, Lvar) else node.extra_id
        if not isinstance(node, RLvar) and node.model:
            path = f"{node.model}.{node.field}"
        tag = "lact" if isinstance(node, Lact) else "lvar"
        self._emit(StreamEvent("open", node.alias, "", tag, path or ""))

    def _release(self, text: str) -> None:
        if self._open and not self.failed:
            self._released.append(text)
            self.events.append(StreamEvent("text", self._open.alias, text))

    def _parse(self, text: str, indent: int) -> ParsedBlock:
        return normalize(text, Block(0, len(text), indent), self._classes).parsed()

    def tag(self, text: str, start: int, indent: int, sure: bool) -> None:
        parsed = self._parse(text, indent)
        broken = has_errors(parsed.problems)
        for node in parsed.declarations:
            broken |= self._close(node)
        self._set_open(None)
        if broken and sure:
            self._check_syntax(start + len(text))

    def out(self, text: str, start: int, indent: int, sure: bool) -> None:
        end = start + len(text)
        if self._has_out:
            if sure and Code.MULTIPLE_OUT not in self._allow:
                self._check_syntax(end)
        elif not pattern("$OUT_START$GAP\\}").match(text):  # `OUT{}` may be just talk about OUT
            if self._items:  # rescan the whole OUT, since its last items may have been missed
                self._out = OpenOut(), indent
                self._out[0].items = []
                self._out[0].feed(text.partition("{")[2])
                self.report_items()
            self._emit(StreamEvent("out"))
            is_whole = self._compiling.take(end, end) and self._finish(end, sure)
            if not (is_whole or self._is_following_out):  # the whole OUT came in one chunk
                self.out_opened(words := OpenOut(), indent)
                words.feed(text.partition("{")[2])
            self._has_out = True

    def _close(self, node: Declaration) -> bool:
        """Sends a tag's `close` event. Returns whether its alias or note was already declared."""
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
            self._partial.tag_closed(node)
        names = {("alias", node.alias), *([("note", key)] if (key := note_key(node)) else [])}
        taken = not self._names.isdisjoint(names)
        self._names |= names
        return taken

    def _finish(self, end: int, sure: bool) -> bool:
        """Compile up to the end of OUT. Returns whether that gave the whole value."""
        reply = self._reply_until(end)
        result = self._compile(reply)
        if result.ok and not result.calls:
            self._partial.finish(result.data)
            if self._items and result.value is not None:
                if (standing := corrected(self._items.sent, result.value)) is not None:
                    self._take_items_back(standing)
            return True
        if sure and result.program.out_block and not result.ok:
            if self._may_change(result.program):
                final = [found for found in result.diagnostics if Trait.FINAL in found.code.traits]
            else:
                final = [
                    found
                    for found in result.diagnostics
                    if Trait.PREMATURE not in found.code.traits
                ]
            self._fail_if_sure(reply, final)
        return False

    def _may_change(self, program: Program) -> bool:
        """Whether a declaration after OUT could give a name or a string a new meaning."""
        assert program.out_block
        names = [str(node.path[0]) for node in walk(program) if isinstance(node, Reference)]
        if any(("alias", name) not in self._names for name in names):
            return True
        # A keyword such as `true` becomes an alias if a later tag is given that name.
        nodes = list(walk(program.out_block))
        words = [node.text or "" for node in nodes if isinstance(node, Literal)]
        words += [node.written for node in nodes if isinstance(node, Run)]
        return any(map(pattern("\\b$KEYWORD\\b").search, words))

    def _check_syntax(self, end: int) -> None:
        if self.failed or not self._compiling.take(end, end):
            return
        reply = self._reply_until(end)
        blocks = readable_blocks(reply, find_blocks(reply))
        parsed = (normalize(reply, block, self._classes).parsed() for block in blocks)
        problems = join(reply, parsed, self._allow, (), self.has_draft).problems
        self._fail_if_sure(reply, placed(first_problems(problems), reply))

    def _fail_if_sure(self, reply: str, diagnostics: Iterable[Diagnostic]) -> None:
        """Reports the first error now, unless the fence may be in reasoning or a JSON string."""
        layout = find_blocks(reply)
        lead_in = "".join(reply[each.start : each.end] for each in layout.outside)
        lead_in = lead_in.lstrip("\ufeff").strip()
        if len(lead_in) > _LONGEST_LEAD_IN and not pattern("$REASONING_CLOSE").search(reply):
            return  # the block may be reasoning, if the prompt template ended with `<think>`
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
