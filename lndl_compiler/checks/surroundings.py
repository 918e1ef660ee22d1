"""Examines the text around a call: the sections that it is in, and the words on its line."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..diagnostics import Span
from ..reply.fences import LONGEST_PREFIX
from ..syntax.grammar import pattern

Prose = Sequence[tuple[int, int]]

_CLOSING_QUOTES: dict[str, Iterable[str]] = {
    "“": "”",
    "„": "“”",
    "‘": "’",
    "«": "»",
    "»": "«",
    "‹": "›",
    "「": "」",
    "『": "』",
    "《": "》",
    "<q>": ["</q>"],
    "<blockquote>": ["</blockquote>"],
}
_APOSTROPHES = ("'", "‘")


class Section(NamedTuple):
    start: int
    end: int
    #: The normalized name: `step` for `<step n="1">`, `<Step2>` and `[STEP]` alike.
    name: str
    #: The section's opening mark, or its closing mark if it has no opening one.
    mark: str


def marks_in(template: str, reply: str, prose: Prose) -> Iterator[re.Match[str]]:
    search = pattern(template).finditer
    for start, end in prose:
        # Search one character further, so that a pattern can see whether a tag or a word follows.
        for found in search(reply, start, end + 1):
            if found.end() <= end:
                yield found


def has_words(reply: str, prose: Prose) -> bool:
    return not all(pattern("[\\W\\d_]*+").fullmatch(reply, *span) for span in prose)


def known_sections(opener: str, closer: str, reply: str, prose: Prose) -> list[Span]:
    sections, opened = [], None
    for found in marks_in(f"(?P<open>{opener})|{closer}", reply, prose):
        if found.lastgroup:
            opened = found.start() if opened is None else opened
        elif opened is not None:
            sections.append(Span(opened, found.end()))
            opened = None
    return sections


def paired_sections(reply: str, prose: Prose) -> list[Section]:
    """Finds sections between paired marks, such as `<step>` and `</step>`.

    A lone opener (`List<int>`) is ignored. A lone closer's section starts where the reply does.
    """
    sections: list[Section] = []
    opened: dict[str, list[re.Match[str]]] = {}
    for found in marks_in("$SECTION_MARK", reply, prose):
        mark = found[0].strip()
        # Only a mark in angle brackets has attributes, and they are not part of its name.
        label = mark.replace("/ ", "/").split()[0] if mark[0] == "<" and mark[1] != "<" else mark
        words = re.findall(r"[^\W\d_]+", label.casefold())
        name = " ".join(w for w in words if not pattern("$SECTION_EDGE_WORD").fullmatch(w))
        if not pattern("$SECTION_END").search(label):
            opened.setdefault(name, []).append(found)
        elif opened.get(name):
            opener = opened[name].pop()
            sections.append(Section(opener.start(), found.end(), name, opener[0].strip()))
        elif name and "/" in label and name not in opened:
            sections.append(Section(0, found.end(), name, mark))
    return sections


def first_result(reply: str, prose: Prose, first_call: int) -> int:
    """Returns where the model starts to make up a tool's result, or else the reply's length."""
    for found in marks_in("(?P<sure>$RESULT_OPEN)|$RESULT_LABEL", reply, prose):
        if found.lastgroup or found.start() > first_call:
            return found.start()
    return len(reply)


def has_question_beside(reply: str, prose: Prose, start: int, end: int) -> bool:
    """Whether a question is next to the calls from `start` to `end`, so they may be an offer.

    Only the last sentence before the calls counts, but any sentence after them does.
    """
    before = [(first, last) for first, last in prose if last <= start]
    for first, last in reversed(before):
        if (question_end := _last_question_end(reply, first, last)) is not None:
            first = question_end
        if not pattern("$NO_SENTENCE").fullmatch(reply, first, last):
            break
        if question_end is not None:
            return True
    return any(_last_question_end(reply, *span) for span in prose if span[0] >= end)


def _last_question_end(reply: str, start: int, end: int) -> int | None:
    if not pattern("$QUESTION_MARK").search(reply, start, end):
        return None
    marks = pattern("$QUOTED_IN_SENTENCE|($QUESTION_MARK)").finditer(reply, start, end)
    return max((found.end() for found in marks if found[1]), default=None)


def fenced_sections(reply: str, fences: list[Span]) -> Iterator[Section]:
    for start, end in fences:
        opening = reply[start : min(end, start + LONGEST_PREFIX)].split("\n")[0].strip()
        yield Section(start, end, "`" + opening.lstrip("`~ ").casefold(), opening)


def quotations(reply: str, prose: Prose) -> list[Span]:
    """Finds quotations. A quote mark can't open after a word (5", it's), or close before one."""
    spans: list[Span] = []
    opened: dict[str, re.Match[str]] = {}
    for found in marks_in("$QUOTATION_MARK", reply, prose):
        mark, (start, end) = found[0], found.span()
        opener = opened.get(mark)
        if opener and not _is_word(reply[end : end + 1]):
            for closer in _CLOSING_QUOTES.get(opener[0], [mark]):
                opened.pop(closer, None)
            # An apostrophe is too common to pair across lines: '90s … the users' files.
            if opener[0] not in _APOSTROPHES or _is_one_line(reply, opener.end(), start):
                spans.append(Span(opener.start(), end))
                continue
        if not _is_word(reply[start - 1 : start]):
            opened.update(dict.fromkeys(_CLOSING_QUOTES.get(mark, [mark]), found))
    # A quotation that never closes runs to the end of its line.
    for opener in opened.values():
        if opener[0] not in _APOSTROPHES and (rest := pattern("\\S.*").match(reply, opener.end())):
            spans.append(Span(opener.start(), rest.end()))
    return spans


def _is_word(character: str) -> bool:
    """Whether `character` is a non-CJK letter or digit. CJK has no spaces around quotations."""
    return character.isalnum() and character < "\u2e80"


def _is_one_line(reply: str, start: int, end: int) -> bool:
    """Whether the quoted text has no line break, or else starts with `<` and ends with `>`."""
    return reply[start] + reply[end - 1] == "<>" or reply.find("\n", start, end) < 0


def is_in_sentence(reply: str, prose_start: int, start: int, end: int) -> bool:
    """Whether the tag at `start` is inside a sentence. `prose_start` begins the text before it."""
    before = reply[max(prose_start, start - LONGEST_PREFIX) : start]
    after = reply[end : end + LONGEST_PREFIX]
    if pattern("$SENTENCE_GOES_ON").match(after) and pattern("$SENTENCE_BEGUN").search(before):
        return True
    before = before.rpartition("\n")[2].rpartition("\r")[2]
    if before.rstrip().endswith(">") or after.lstrip().startswith("</"):
        before, after = (pattern("$INLINE_TAG").sub("", side) for side in (before, after))
    if before and not pattern("$LEAD_IN").fullmatch(before):
        return True
    if pattern("$LEAD_OUT").match(after):
        # A tag between two dashes is inside a sentence: "It is risky — <lact …> — so no."
        return before.rstrip()[-1:] == after.lstrip()[:1] in ("—", "–")
    if pattern("$PURPOSE").match(after):
        return not before.strip() or before.rstrip(" *_`")[-1:].isalpha()
    return not after.lstrip(" \t*_`")[:1].isupper()


def is_mentioned(reply: str, prose_start: int, start: int, end: int) -> bool:
    """Whether the tag at `start` is in a blockquote, or is inline code in a sentence."""
    near = reply, max(prose_start, start - LONGEST_PREFIX), start
    is_code = reply[start - 1 : start] == "`" == reply[end : end + 1] and (
        pattern("$CODE_AFTER_WORDS").search(*near)
        or pattern("$CODE_BEFORE_WORDS").match(reply, end, end + LONGEST_PREFIX)
    )
    return bool(is_code or pattern("$BLOCKQUOTED").search(*near))


def is_part_of_prose(reply: str, prose: Prose, span: Span) -> bool:
    """Whether the OUT or EDIT at `span` is in a sentence or blockquote. `prose` must be sorted."""
    index = bisect_left(prose, span.start, key=lambda each: each[1])
    lead_in = (
        prose[index][0] if index < len(prose) and prose[index][1] == span.start else span.start
    )
    return is_in_sentence(reply, lead_in, *span) or is_mentioned(reply, lead_in, *span)
