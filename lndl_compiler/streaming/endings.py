"""Decides whether a tag, OUT or fence in a partial reply is settled: no later text changes it."""

import re
from typing import NamedTuple

from ..reply.fences import FenceLines
from ..syntax.scanner import Scanner, Tag, has_open_string, reasoning_closer

#: Matches once a tag's header is complete, or enough has come to show that it is no header.
HEADER = "$HEADER_BEFORE_CALL|$LOOSE_HEADER|[^<]*+<[\\s\\S]{8}|[^`{]*+[^\\n]++\\n"
#: Matches once enough text follows an inner fence to tell if it opens a block or closes one.
AFTER_INNER_FENCE = "[^\\n]*+\\n|[<.]|\\S[\\s\\S]{4}|[ \\t]*+(?:\\r|\\S++\\s)\\s*+\\S"
#: Matches once enough follows a marker such as `<think>` to tell whether it is inside a sentence.
AFTER_MARKER = "[^\\n]*+\\n|[^\\n]{13}"
#: Matches the last character of a closing tag, brace or fence: `]` in `[/THINK]`, not in `[1,2]`.
LAST_OF_CLOSER = re.compile(r'[>}▷`~\]](?<![\d", ]\])')

_VALUE_END = "$LVAR_CLOSE|$FORGOTTEN_CLOSER(?=[\\s\\S])"
_OPEN_STRING = "\\Z|(?=[\"'])(?:(?!$QUOTED)|$QUOTED\\s*+/?\\Z)"
_LONGEST_CLOSER = len("</lact >")


class Ending(NamedTuple):
    """Where a tag, OUT or comment ends so far. `is_settled` means no later text can change that."""

    end: int
    closed: bool
    left_open: bool
    is_settled: bool


def opening_is_settled(lines: FenceLines, start: int, end: int) -> bool:
    scanner = lines.scanner
    if scanner.end_of("$LNDL_LABEL$LNDL_AHEAD[\\s\\S]", end):
        return True
    if not scanner.end_of("\\s*+(?:(?i:lndl)\\s*+)?+[\\s\\S]{8}", end):
        return False
    kind, content_start, _ = lines.opening(start, end)
    if kind not in ("lndl", "other") or scanner.find("\\n", end) < len(scanner.text):
        return True
    # Wait for the line's end: a later backtick would turn a ``` opening into inline code.
    return scanner.text[start] == "~" and content_start < len(scanner.text)


def marks_that_end(kind: str, opener: str) -> str:
    """Returns a `pattern` template for what ends this `kind`. `OpenOut` finds an OUT's end."""
    if kind == "tag" and opener[1:].lower() == "lvar":
        return "$LVAR_CLOSE|$FORGOTTEN_CLOSER|$LOOSE_VALUE_END"
    if kind == "maybe_reasoning":
        return reasoning_closer(opener)
    return {
        "tag": "$CLOSING_TAG\\s*+>|$CURLY_CLOSER|$TAG_START|$CURLY_START",
        "comment": "$COMMENT_CLOSE",
        "foreign": "$FOREIGN_END",
    }.get(kind, "(?!)")


def measure(scanner: Scanner, kind: str, start: int, opener_end: int, in_prose: bool) -> Ending:
    text = scanner.text
    if kind == "tag" and (plain := scanner.end_of("$PLAIN_DECLARATION", start)):
        return Ending(plain, True, False, True)
    if kind == "tag":
        tag = scanner.tag(start, opener_end)
        end, closed, left_open = scanner.tag_extent(tag, in_prose)
        is_settled = _tag_is_settled(scanner, tag)
    else:
        end, closed, left_open = scanner.extent(kind, start, opener_end, in_prose)
        if kind == "out":
            has_ended = closed or len(text) - end > len("\n<lvar")
            is_settled = has_ended and not has_open_string(text, opener_end, end)
        else:  # a provider-format call with no closing tag may still gain arguments
            is_settled = closed and (kind != "foreign" or text[end - 1] == ">")
    return Ending(end, closed, left_open, is_settled)


def worth_a_guess(kind: str, closed: bool, is_in_block: bool) -> str:
    """Returns a regex for text that makes the stream stop waiting and guess a construct's end."""
    if kind == "foreign":
        return "$TAG_START|$CURLY_START|$OUT_START|$LNDL_FENCE|$REASONING_CLOSE"
    if closed:
        return "$FENCE|$OUT_START" if is_in_block else "$LNDL_FENCE"
    # In a block, an unclosed tag or OUT is an error, unless the block turns out to be reasoning.
    return "$REASONING_CLOSE" if is_in_block else "$LNDL_FENCE|$REASONING_CLOSE"


def _tag_is_settled(scanner: Scanner, tag: Tag) -> bool:
    text = scanner.text
    if not tag.closed and len(text) - tag.end <= _LONGEST_CLOSER:
        return False
    if tag.left_open:
        if scanner.end_of("$CDATA_OPEN", tag.body_start) is not None:
            closer = scanner.find("$CDATA_CLOSE", tag.body_start)
            if closer == len(text):
                return False
        # In `f(x="</lact>`, the string may still close, and `</lact>` would then be part of it.
        return scanner.end_of(_OPEN_STRING, scanner.strings_unsafe_until) is None
    if tag.kind == "lvar" and text[tag.start] == "<":
        # `{/lvar}` ends the tag only if no `</lvar>` follows, so wait for more text.
        return scanner.find(_VALUE_END, tag.body_end) < len(text)
    return True
