"""Normalization: the closed list of repairs, as edits to delimiters and tag headers."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from .diagnostics import Code, Edit, Message, Problem, Severity, quote
from .syntax.grammar import pattern
from .syntax.nodes import NOTE
from .syntax.scanner import Out, Scanner, Tag

# Dropping one of these would lose what the writer said about the value or its place.
_MEANINGFUL_ATTRIBUTES = frozenset({"alias", "field", "hint", "key", "model", "path", "value"})
# Any other attribute of a call may be one of its arguments.
_IDLE_CALL_ATTRIBUTES = frozenset({"type", "id", "class", "lang", "description"})

_IN_OUT = (
    "$DELIMITED_STRING|$COMMENT|\\\\[\"'\\\\]|(?P<quotes>$CURLY_STRING)|(?P<equals>$EQUALS)"
    "|(?P<comma>$FULL_WIDTH_COMMA)|(?P<colon>$FULL_WIDTH_COLON)|(?P<minus>$UNICODE_MINUS)"
    "|(?P<open>$FULL_WIDTH_OPEN)|(?P<close>$FULL_WIDTH_CLOSE)|(?P<note>$CAPITAL_NOTE)|[:,{\\n]"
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


def find_repairs(text: str, note_is_class: bool = False) -> list[Problem]:
    """The repairs that one block needs, each with its edits as the fix.

    `Note.` is left alone when the target has a class of that name.
    """
    in_tags: list[Problem] = []
    in_outs: list[Problem] = []
    tags = 0
    for construct in Scanner(text).constructs():
        tags += isinstance(construct, Tag)
        if isinstance(construct, Tag) and construct.closed:
            in_tags += _repair_tag(text, construct, note_is_class)
        elif isinstance(construct, Out):
            in_outs += _repair_out(text, construct, note_is_class)
    # Mending must not move a tag into another's body. In `<lvar a>1 {lvar b}2{/lvar}`, a mended
    # `</lvar>` would close `a`; in `f(x="<lvar name="b"></lvar>")`, the string would change.
    if in_tags and _tags_after(text, in_tags) != tags:
        in_tags = [repair for repair in in_tags if repair.code is not Code.CURLY_TAG]
        if _tags_after(text, in_tags) != tags:
            in_tags = []
    return in_tags + in_outs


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
    """A tag's repairs, or none unless together they make it well-formed."""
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
    """The header with `name=` as its alias; unchanged if an attribute can't safely be dropped."""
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
    if out.body_start - out.start > len("OUT{"):
        yield _swap(text, Code.OUT_SPACE, out.start, out.body_start, "OUT{")
    after_key = False  # `a = 1` is mended, but not the second sign of `a: b = 1`
    for found in pattern(_IN_OUT).finditer(text, out.body_start, out.end):
        kind, (start, end) = found.lastgroup, found.span()
        if kind == "quotes":
            yield from _straighten_quotes(text, start, end)
        elif kind and not ((kind == "equals" and after_key) or (kind == "note" and note_is_class)):
            code, replacement = _SWAPS[kind]
            yield _swap(text, code, start, end, replacement)
        if kind in ("equals", "colon") or found[0] == ":":
            after_key = True
        elif kind == "comma" or found[0] in (",", "{", "\n"):
            after_key = False


def _straighten_quotes(text: str, start: int, end: int) -> Iterator[Problem]:
    content = text[start + 1 : end - 1]
    for mark in ('"', "'", '"""', "'''"):
        if pattern("$STRING").fullmatch(mark + content + mark):
            message = Message(
                "Read curly quotes as the ends of a string.", 'Write straight quotes: `"…"`.'
            )
            edits = Edit(start, start + 1, mark), Edit(end - 1, end, mark)
            yield _repair(Code.CURLY_QUOTES, message, *edits)
            return


class EditedText:
    """`edits` must not overlap."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self._edits = sorted(edits)
        self._starts: list[int] = []
        pieces = []
        copied = length = 0
        for start, end, text in self._edits:
            pieces += [original[copied:start], text]
            self._starts.append(length + start - copied)
            length = self._starts[-1] + len(text)
            copied = end
        self.text = "".join([*pieces, original[copied:]])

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
