"""The values of the strings, numbers, keywords and names that the grammar has matched."""

import math
import re
import unicodedata
from itertools import pairwise
from typing import Any

from ..diagnostics import Message, quote
from .grammar import pattern

KEYWORDS = {"true": True, "false": False, "null": None, "none": None}
MAX_DIGITS = 4000


class LiteralError(ValueError):
    """Says why a token has no value, and what to write instead."""

    def __init__(self, message: Message) -> None:
        super().__init__(str(message))
        self.message = message


def read_number(text: str) -> int | float:
    if len(text) > MAX_DIGITS:
        cause = f"This number is longer than {MAX_DIGITS} characters."
        raise LiteralError(Message(cause, "Write it as a quoted string."))
    if "." not in text and "e" not in text and "E" not in text:
        return int(text)
    number = float(text)
    if not math.isfinite(number):
        cause = f"{quote(text)} is too large to be a number."
        raise LiteralError(Message(cause, "Write a finite number."))
    return number


def has_leading_zero(text: str) -> bool:
    """Whether reading `text` as a number would lose a digit, as in a postal code."""
    digits = text.lstrip("+-")
    return digits[:1] == "0" and digits[1:2].isdigit()


def is_name(path: str, digit_first: bool = False) -> bool:
    """Whether a dotted path that the grammar admitted is made of Unicode identifiers."""
    if path.isascii():
        return True
    return ("_" * digit_first + path.replace("-", "_").replace(".", "_")).isidentifier()


def without_repeats(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is given twice")
    return members


def unindent(text: str, indent: int) -> str:
    """Read CRLF as LF, and take a fence's indent off every line but the first."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return re.sub(rf"\n[ \t]{{1,{indent}}}", "\n", text) if indent else text


def indent_in(body: str, indent: int) -> int:
    """Returns the fence's `indent` if every line after the first starts with it, or else 0."""
    return 0 if indent and re.search(rf"\n(?![ \t]{{{indent}}})[ \t]*+(?:\S|\Z)", body) else indent


def may_split_a_number(text: str) -> bool:
    """A quick test of whether `split_number` could object to a `[…]` list. False is certain."""
    return bool(pattern(",(?<=[0-9],)[0-9]{3}").search(text)) and bool(
        "\n" in text
        or pattern(",(?:\\s|(?<=\\s,)|0[0-9]{2})").search(text)
        or pattern("\\[\\s*+$THOUSANDS(?<=\\.[0-9]{2})").search(text)
    )


def split_number(
    written: list[tuple[int, int]], text: str, takes_cents: bool = False
) -> tuple[int, int] | None:
    """The span of two list items that may be one number, like `1,249.50`. `written` are item spans.

    `[100,200,300]` is three numbers. A pair is suspect if other commas have spaces, if its second
    part starts with 0, or (unless `takes_cents`) if it is the whole list and ends in cents.
    """
    pairs = list(pairwise(written))
    spaced = any(right[0] - left[1] > 1 for left, right in pairs)
    for (start, comma), (after, end) in pairs:
        if after - comma == 1 and (found := pattern("$THOUSANDS").fullmatch(text, start, end)):
            cents = not takes_cents and len(pairs) == 1 and found[0][-3] == "."
            if spaced or cents or text[after] == "0":
                return start, end
    return None


_ESCAPES = dict(zip("\\/'\"abfnrtv", "\\/'\"\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}
_WRITE_BACKSLASHES = 'For a backslash, write `\\\\` or a raw string: `r"…"`.'
_HALF_A_PAIR = Message("This string holds half of a surrogate pair.", "Write the character itself.")


def read_string(written: str) -> tuple[str, Message | None]:
    r"""Returns a string's value and any warning about a backslash. Raises if it is ambiguous.

    >>> read_string(r'"one\ntwo"')
    ('one\ntwo', None)
    >>> print(read_string(r'"C:\temp\notes.txt"')[0])
    C:\temp\notes.txt
    """
    raw = written[0] in "rR"
    quotes = 3 if written.startswith(('"""', "'''"), raw) else 1
    content = written[raw + quotes : -quotes]
    if raw or "\\" not in content:
        return content, None
    if path := _spoiled_path(content):
        if path != content or not _is_surely_a_path(path):
            raise LiteralError(_path_or_escapes(path))
        cause = f"{quote(path)} looks like a Windows path, but its backslashes make escapes."
        return content, Message(cause, _WRITE_BACKSLASHES)
    return decode_escapes(content), _doubtful_escape(content)


def refusal_under_key(key: str, written: str) -> Message | None:
    r"""Refuses a string like `"src\team"` if its key, such as `path`, suggests a file's path."""
    content = written.strip("\"'")
    if not (pattern("$PATH_KEY\\Z").search(key[-20:]) and pattern("$ONE_PATH").fullmatch(content)):
        return None
    decoded = pattern("$ESCAPE").search(content) and not _is_surely_a_path(content)
    return _path_or_escapes(content) if decoded else None


def reads_plainly(written: str, key: str = "") -> bool:
    """Whether the string `written`, as the value of `key`, parses with no warning or error."""
    try:
        return read_string(written)[1] is None and refusal_under_key(key, written) is None
    except LiteralError:
        return False


def _spoiled_path(content: str) -> str | None:
    """The first Windows path that decoding would change."""
    first_break, last_break = content.find("\\n"), content.rfind("\\n")
    for template, is_path in (("$ROOTED_PATH", _is_rooted), ("$RELATIVE_PATH", _is_relative)):
        for found in pattern(template).finditer(content):
            # If the string has a \n outside the path, a \n inside the path may be a line break too.
            escapes_lines = 0 <= first_break < found.start() or last_break >= found.end()
            if is_path(found, escapes_lines):
                return found[0]
    return None


def _is_rooted(found: re.Match[str], escapes_lines: bool) -> bool:
    if not pattern("$ESCAPE").search(found[0]):
        return False
    if pattern("$SURE_STEP|$EXTENSION|$DRIVE_AND_TAB").search(found[0].split()[0]):
        return True
    return not escapes_lines and bool(pattern("$SURE_ROOT").match(found.string, found.start()))


def _is_relative(found: re.Match[str], escapes_lines: bool) -> bool:
    path, content = found[0], found.string
    if not pattern("(?=$PATH_STEP)$ESCAPE").search(path):
        return False
    if pattern("$SURE_STEP").search(path):
        return True
    # A path has no backslash after its extension: "docs\notes.txt" is one, "a.txt\nb.txt" is not.
    extension = pattern("$EXTENSION").search(path)
    if not extension or "\\" in path[extension.end() :]:
        return False
    if "\\t" in path:
        return not escapes_lines
    return found.end() == len(content) and bool(
        pattern("$PATH_LEAD").fullmatch(content, 0, found.start())
    )


def _is_surely_a_path(path: str) -> bool:
    rooted = pattern("$ROOTED_PATH").fullmatch(path)
    return bool(rooted and pattern("$SURE_STEP|$EXTENSION\\Z").search(path))


def _path_or_escapes(path: str) -> Message:
    return Message(
        f"{quote(path)} may be a Windows path, or text with escapes.",
        f"{_WRITE_BACKSLASHES} For a line break or a tab, write the character itself.",
    )


def _doubtful_escape(content: str) -> Message | None:
    lone = content.replace("\\\\", "  ")
    found = pattern("$CONTROL_ESCAPE|$LATEX_COMMAND").search(lone)
    if not found and pattern("$UNKNOWN_ESCAPE").search(lone):
        found = pattern("$TAB_BEFORE_WORD").search(lone)
    if not found:
        return None
    escape = pattern("$ESCAPE").findall(found[0])[0]
    by_number = f"\\u{ord(decode_escapes(escape)):04x}"
    advice = f"{_WRITE_BACKSLASHES} For that character, write `{by_number}`."
    return Message(
        f"{quote(escape)} makes a control character, but may be meant as a backslash.", advice
    )


def decode_escapes(content: str) -> str:
    decoded = pattern("$ESCAPE").sub(_decode_escape, content)
    try:
        return decoded.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
    except UnicodeDecodeError:
        raise LiteralError(_HALF_A_PAIR) from None


def _decode_escape(found: re.Match[str]) -> str:
    escape = found[0]
    letter = escape[1]
    if letter in _ESCAPES:
        return _ESCAPES[letter]
    try:
        if letter == "N":
            return unicodedata.lookup(escape[3:-1])
        return chr(int(escape[1:], 8) if letter.isdigit() else int(escape[2:], 16))
    except (KeyError, ValueError, OverflowError):
        return escape
