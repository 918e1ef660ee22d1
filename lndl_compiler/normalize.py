"""Repairs a fixed list of common typos ("slips") before parsing, and records each edit."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, NamedTuple

from attrs import evolve

from .diagnostics import Code, Edit, Message, Problem, Severity, has_errors, quote
from .reply.layout import Block
from .syntax.calls import parse_call
from .syntax.cuts import what_had_ended
from .syntax.grammar import pattern
from .syntax.nodes import NOTE
from .syntax.parser import ParsedBlock, parse
from .syntax.scanner import Out, Scanner, Tag

# An `<lvar>` with one of these attributes is not repaired, as they may give its value or field.
_MEANINGFUL_ATTRIBUTES = frozenset({"alias", "field", "hint", "key", "model", "path", "value"})
# The attributes that can be dropped from a `<lact>`. Any other may be meant as an argument.
_IDLE_CALL_ATTRIBUTES = frozenset({"type", "id", "class", "lang", "description"})

_PUNCTUATION = (
    "$DELIMITED_STRING|$COMMENT|\\\\[\"'\\\\]|(?P<quotes>$CURLY_STRING)|(?P<equals>$EQUALS)"
    "|(?P<comma>$FULL_WIDTH_COMMA)|(?P<colon>$FULL_WIDTH_COLON)|(?P<minus>$UNICODE_MINUS)"
    "|(?P<open>$FULL_WIDTH_OPEN)|(?P<close>$FULL_WIDTH_CLOSE)|(?P<note>$CAPITAL_NOTE)"
    "|[:,{}()\\n]"
)
_SWAPS = {
    "equals": (Code.EQUALS_FOR_COLON, ":"),
    "comma": (Code.FULL_WIDTH_PUNCTUATION, ","),
    "colon": (Code.FULL_WIDTH_PUNCTUATION, ":"),
    "open": (Code.FULL_WIDTH_PUNCTUATION, "("),
    "close": (Code.FULL_WIDTH_PUNCTUATION, ")"),
    "minus": (Code.UNICODE_MINUS, "-"),
    "note": (Code.NOTE_CASE, NOTE),
}


_NOTHING_TO_MEND = (
    "(?:$DELIMITED_STRING|$COMMENT|\\\\[\"'\\\\]|(?!$SLIP_IN_OUT|$CAPITAL_NOTE)[\\s\\S])*+"
)
_SIGNS = (
    "$SIGN_IN_HEADER",
    "$SIGN_OF_CURLY_TAG",
    "$SIGN_OF_SPACE",
    "$SIGN_OF_NOTE",
    "$SIGN_IN_CALL",
)
_JSON_OPENING = "[\\s\ufeff]*+(?:(?=(?P<fence>$FENCE))$JSON_FENCE_OPEN\\s*+)?(?=$JSON_START)"
_BARE_JSON = Message("Read a reply of only JSON as its `OUT`.", "Write it as `OUT{…}`.")


class Normalized(NamedTuple):
    """A block's text with its typos repaired."""

    block: Block
    text: str
    #: One problem for each typo. Its `fix` holds the edits, with offsets into the reply.
    repairs: list[Problem]
    edited: "EditedText | None" = None
    #: Whether the text is the finished part of an OUT that was cut off.
    is_cut: bool = False

    def parsed(self) -> ParsedBlock:
        place = self.edited.original_span if self.edited else None
        return parse(self.text, self.block.start, self.block.indent, place, self.is_cut)


def normalize(reply: str, block: Block, classes: Container[str] = ()) -> Normalized:
    """Repairs a block's typos. `Note.` becomes `note.` unless the target's `classes` have `Note`.

    >>> normalize("{lvar a}1{/lvar} OUT {n = a}", Block(0, 28)).text
    '<lvar a>1</lvar> OUT{n : a}'
    """
    text, start = reply[block.start : block.end], block.start
    if _may_have_slips(text):
        repairs = [_shifted(repair, start) for repair in _repairs(text, "Note" in classes)]
        if repairs:
            return _mended(text, block, repairs)
    return Normalized(block, text, [])


def _may_have_slips(text: str) -> bool:
    for sign in _SIGNS:
        if pattern(sign).search(text):
            return True
    starts = [start for word in ("OUT", "EDIT") if (start := text.find(word)) >= 0]
    return bool(starts and pattern("$SLIP_IN_OUT").search(text, min(starts)))


def bare_json(
    reply: str, blocks: list[Block], is_answer: Callable[[Any], bool]
) -> Normalized | None:
    """Rewrites a reply that is only JSON, after any reasoning, as an OUT. Otherwise returns None.

    `is_answer` must accept the decoded data. If the JSON is cut off, its finished part is used.
    """
    opening = pattern(_JSON_OPENING).match(reply)
    if opening is None and not pattern("$LNDL_FENCE").search(reply):
        first = next((b.start for b in blocks if reply[b.start : b.end].strip()), len(reply))
        opening = pattern(_JSON_OPENING).match(reply, first)
    if opening is None:
        return None
    start = opening.end()
    decode, ended = json.JSONDecoder(strict=False).raw_decode, None
    try:
        try:
            data, end = decode(reply, start)
        except json.JSONDecodeError:
            if reply[start] not in "[{" or not (ended := what_had_ended(reply, start)):
                return None
            data, end = decode(reply[start : ended.end] + ended.closers)[0], ended.end
    except (ValueError, RecursionError):
        return None
    rest, fence = reply[end:].strip(), opening["fence"] or ""
    is_cut = bool(ended) or (rest != fence and fence.startswith(rest))
    is_all = pattern("$CUT_JSON").fullmatch(rest) if ended else fence.startswith(rest)
    if not (is_all and is_answer(data)):
        return None
    wrapped = Edit(start, start, 'OUT{"value": '), *([] if ended else [Edit(end, end, "}")])
    fix = (Edit(start, start, "OUT"),) if isinstance(data, dict) else wrapped
    repair = Problem(Code.BARE_JSON, _BARE_JSON, start, start + 1, Severity.INFO, fix)
    return _mended(reply[start:end], Block(start, end), [repair])._replace(is_cut=is_cut)


def _mended(text: str, block: Block, repairs: list[Problem]) -> Normalized:
    edited = EditedText(text, edits_of(repairs), block.start)
    return Normalized(block, edited.text, repairs, edited)


def _shifted(repair: Problem, by: int) -> Problem:
    fix = tuple(Edit(start + by, end + by, new) for start, end, new in repair.fix or ())
    return evolve(repair, start=repair.start + by, end=repair.end + by, fix=fix)


def _repairs(text: str, note_is_class: bool) -> list[Problem]:
    in_tags: list[Problem] = []
    in_values: list[Problem] = []
    tags = 0
    for construct in Scanner(text).constructs():
        tags += isinstance(construct, Tag)
        if isinstance(construct, Tag) and construct.closed:
            in_tags += _repair_tag(text, construct, note_is_class)
            in_values += _repair_call(text, construct, note_is_class)
        elif isinstance(construct, Out):
            in_values += _repair_out(text, construct, note_is_class)
    # Drop tag repairs that change the number of tags. In `<lvar a>1 {lvar b}2{/lvar}`, a repaired
    # `</lvar>` would close `a`; in `f(x="<lvar name="b"></lvar>")`, a repair would edit the string.
    if in_tags and _tags_after(text, in_tags) != tags:
        in_tags = [repair for repair in in_tags if repair.code is not Code.CURLY_TAG]
        if _tags_after(text, in_tags) != tags:
            in_tags = []
    return in_tags + in_values


def _tags_after(text: str, repairs: list[Problem]) -> int:
    mended = EditedText(text, edits_of(repairs)).text
    return sum(isinstance(construct, Tag) for construct in Scanner(mended).constructs())


def edits_of(repairs: list[Problem]) -> list[Edit]:
    return [edit for repair in repairs for edit in repair.fix or ()]


def _repair(code: Code, message: Message, *edits: Edit) -> Problem:
    return Problem(code, message, edits[0].start, edits[0].end, Severity.INFO, edits)


def _swap(text: str, code: Code, start: int, end: int, replacement: str) -> Problem:
    message = Message(
        f"Read {quote(text[start:end])} as `{replacement}`.", f"Write `{replacement}`."
    )
    return _repair(code, message, Edit(start, end, replacement))


def _repair_tag(text: str, tag: Tag, note_is_class: bool) -> list[Problem]:
    """Returns the repairs for a tag, or [] if the tag would still be malformed after them."""
    repairs = []
    bracketed = text[tag.body_start - 1] in ">}"
    header_end = tag.body_start - bracketed
    header = text[tag.name_end : header_end]
    if not bracketed:
        if (angle := _place_angle(text, tag)) is None:
            return []
        repairs.append(angle)

    curly = []
    if text[tag.start] == "{":
        curly.append(Edit(tag.start, tag.start + 1, "<"))
    if bracketed and text[header_end] == "}":
        curly.append(Edit(header_end, tag.body_start, ">"))
    if text[tag.body_end] == "{":
        curly.append(Edit(tag.body_end, tag.end, f"</{tag.kind}>"))
    if curly:
        message = Message("Read curly braces as a tag.", f"Write `<{tag.kind} …>…</{tag.kind}>`.")
        repairs.append(_repair(Code.CURLY_TAG, message, *curly))

    mended = _without_attributes(text, tag, header) if "=" in header else header
    note = None if note_is_class else pattern("\\s*+($CAPITAL_NOTE)").match(mended)
    if mended != header:
        if note:
            mended = mended.replace(note[1], NOTE, 1)
        written = quote(f"<{tag.kind}{mended}>")
        message = Message(f"Read a tag with attributes as {written}.", "Write it that way.")
        repairs.append(
            _repair(Code.XML_ATTRIBUTES, message, Edit(tag.name_end, header_end, mended))
        )
    elif note:
        start = tag.name_end + note.start(1)
        repairs.append(_swap(text, Code.NOTE_CASE, start, tag.name_end + note.end(1), NOTE))
    return repairs if repairs and pattern("$HEADER").fullmatch(mended + ">") else []


def _place_angle(text: str, tag: Tag) -> Problem | None:
    written = text[tag.body_start : tag.body_end]
    call = written.rstrip()
    opening = Edit(tag.body_start, tag.body_start + len(written) - len(written.lstrip()), ">")
    advice = f"Write `<{tag.kind} alias>name(…)</{tag.kind}>`."
    if call.endswith(")"):
        message = Message("Added the `>` that ends the tag.", advice)
        return _repair(Code.MISSING_ANGLE, message, opening)
    if call.endswith(">") and call[:-1].rstrip().endswith(")"):
        stray = tag.body_start + len(call) - 1
        message = Message("Moved the `>` from after the call to before it.", advice)
        return _repair(Code.MISPLACED_ANGLE, message, opening, Edit(stray, stray + 1, ""))
    return None


def _without_attributes(text: str, tag: Tag, header: str) -> str:
    """Rewrites `<lvar name="a">` as `<lvar a>`, unless an attribute can't safely be dropped."""
    names, others = [], set()
    for attribute in pattern("$ATTRIBUTE").findall(header):
        key, _, value = attribute.partition("=")
        if key.strip() == "name":
            names.append(value.strip().strip("\"'"))
        else:
            others.add(key.strip().lower())
    risky = (
        others - _IDLE_CALL_ATTRIBUTES if tag.kind == "lact" else others & _MEANINGFUL_ATTRIBUTES
    )
    if risky or len(names) > 1 or (others and not text[tag.body_start : tag.body_end].strip()):
        return header
    words = pattern("$ATTRIBUTE").sub("", header).split()
    if names and names != words[-1:]:
        words = names + words if "." in names[0] else words + names
    return " " + " ".join(words)


def _repair_out(text: str, out: Out, note_is_class: bool) -> Iterator[Problem]:
    opener = text[out.start : out.body_start]
    if (tight := "".join(opener.split())) != opener:
        yield _swap(text, Code.OUT_SPACE, out.start, out.body_start, tight)
    yield from _repair_punctuation(text, out.body_start, out.end, note_is_class, "{")


def _repair_call(text: str, tag: Tag, note_is_class: bool) -> list[Problem]:
    """Returns a call's punctuation repairs, but only if the repaired call parses without errors.

    If the call's quotes are unbalanced, a repair could otherwise change text inside a string.
    """
    start, end = tag.body_start, tag.body_end
    if tag.kind != "lact" or pattern("$CDATA_OPEN").match(text, start):
        return []
    if text[start - 1] not in ">}":  # `<lact a f(x=1)></lact>` has the header's `>` after the call
        end = start + len(text[start:end].rstrip().removesuffix(">"))
    if not (repairs := list(_repair_punctuation(text, start, end, note_is_class, "("))):
        return []
    mended = EditedText(text[start:end], edits_of(repairs), start).text
    return [] if has_errors(parse_call(mended.strip()).problems) else repairs


def _repair_punctuation(
    text: str, start: int, end: int, note_is_class: bool, inside: str
) -> Iterator[Problem]:
    """Yields punctuation repairs. `inside` is the enclosing bracket: OUT's `{` or a call's `(`."""
    if pattern(_NOTHING_TO_MEND).fullmatch(text, start, end):
        return
    brackets = [inside]
    after_key = False  # the `=` in `a = 1` is repaired, but not the one in `a: b = 1`
    for found in pattern(_PUNCTUATION).finditer(text, start, end):
        kind, mark = found.lastgroup, found[0]
        is_right = (kind == "note" and note_is_class) or (
            kind == "equals" and (after_key or brackets[-1] == "(")
        )
        if kind == "quotes":
            yield from _straighten_quotes(text, *found.span())
        elif kind and not is_right:
            code, mark = _SWAPS[kind]
            yield _swap(text, code, *found.span(), mark)
        if mark in ("{", "("):
            brackets.append(mark)
        elif mark in ("}", ")") and len(brackets) > 1:
            brackets.pop()
        if mark in ("=", ":", ",", "{", "\n"):
            after_key = mark in ("=", ":")


def _straighten_quotes(text: str, start: int, end: int) -> Iterator[Problem]:
    content = text[start + 1 : end - 1]
    if pattern("$MIXED_QUOTES").match(content):
        return
    for mark in ('"', "'", '"""', "'''"):
        if pattern("$STRING").fullmatch(mark + content + mark):
            message = Message(
                "Read curly quotes as the ends of a string.", 'Write straight quotes: `"…"`.'
            )
            edits = Edit(start, start + 1, mark), Edit(end - 1, end, mark)
            yield _repair(Code.CURLY_QUOTES, message, *edits)
            return


class EditedText:
    """Applies non-overlapping edits to `original`, which starts at `offset` in the full text."""

    def __init__(self, original: str, edits: Iterable[Edit], offset: int = 0) -> None:
        self._edits = sorted(edits)
        self._starts: list[int] = []
        pieces = []
        copied = length = offset
        for start, end, text in self._edits:
            pieces += [original[copied - offset : start - offset], text]
            self._starts.append(length + start - copied)
            length = self._starts[-1] + len(text)
            copied = end
        self.text = "".join([*pieces, original[copied - offset :]])

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        first = self._original(start, bisect_right(self._starts, start) - 1)
        return first, max(first, self._original(end, bisect_left(self._starts, end) - 1))

    def _original(self, offset: int, index: int) -> int:
        if index < 0:
            return offset
        edit = self._edits[index]
        inside = offset - self._starts[index]
        if inside < len(edit.text):
            return min(edit.start + inside, edit.end)
        return edit.end + inside - len(edit.text)
