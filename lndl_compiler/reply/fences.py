"""Decides what a run of backticks or tildes is, from the line that it stands on."""

from ..syntax.grammar import pattern
from ..syntax.scanner import Scanner

LONGEST_PREFIX = 200


class FenceLines:
    __slots__ = ("floor", "scanner")

    def __init__(self, scanner: Scanner, floor: int = 0) -> None:
        self.scanner = scanner
        #: This offset counts as the start of a line: it is after a BOM, or where reasoning ended.
        self.floor = floor

    def prefix(self, start: int) -> str:
        """The text before `start` on its line."""
        floor = max(self.floor, start - LONGEST_PREFIX, 0)
        return self.scanner.text[floor:start].rpartition("\n")[2]

    def opening(self, start: int, end: int) -> tuple[str, int, int]:
        """Classifies the backticks or tildes from `start` to `end` as the opening of a fence.

        Returns its kind ("lndl", "other", "quoted", or "" if none), content offset and indent.
        """
        scanner, text, prefix = self.scanner, self.scanner.text, self.prefix(start)
        if not prefix and text.startswith("lndl\n", end):  # the usual case, for speed
            return "lndl", end + len("lndl\n"), 0
        label_end = scanner.end_of("$LNDL_LABEL", end)
        if prefix and pattern("$QUOTE_MARKER").fullmatch(prefix):
            return "quoted" if label_end else "", end, 0
        if prefix.endswith("|>"):  # ignore a special token, such as <|message|>, before the fence
            prefix = ""
        starts_line = not prefix or bool(pattern("$INDENT|$LIST_MARKER").fullmatch(prefix))
        after_reasoning = start - len(prefix) == self.floor > 1
        indent = len(prefix) if starts_line and not after_reasoning else 0
        line_end = min(scanner.find("\\n", end) + 1, len(text))
        if label_end and (ahead := scanner.end_of("$LNDL_AHEAD", label_end)):
            return "lndl", label_end if ahead <= line_end else line_end, indent
        if not starts_line or (text[start] == "`" and scanner.find("`", end) < line_end):
            return "", end, 0
        if label_end:
            same_line = scanner.find("$TAG_START|$OUT_START", label_end) < line_end
            return "lndl", label_end if same_line else line_end, indent
        return "other", line_end, indent

    def inner(self, marker: str, start: int, end: int) -> str:
        """Classifies a fence inside an open fence. `marker` is the outer one's backticks or tildes.

        Returns "closes" if it ends the open fence. If it is labelled `lndl`, returns "nests" when
        its closer could be taken for the outer fence's, or else "lndl". Otherwise returns "".
        """
        scanner = self.scanner
        is_as_long = scanner.text.startswith(marker, start)
        if is_as_long and scanner.text[start - 1] + scanner.text[end : end + 1] in "\n\n":
            return "closes"  # fast path: the fence is alone on its line
        if scanner.end_of("$LNDL_LABEL", end):
            return "nests" if is_as_long and not self.prefix(start).strip() else "lndl"
        if not is_as_long or self.prefix(start).rstrip()[-1:] not in ("", "}", ">"):
            return ""
        return "" if scanner.end_of("$CLOSING_FENCE_END", end) is None else "closes"

    def is_quoted(self, start: int) -> bool:
        """Whether `start` is in inline code, a blockquote or a comment, or follows a quote mark."""
        prefix = self.prefix(start)
        return bool(
            prefix.count("`") % 2
            or prefix.endswith(('"', "'", "“"))
            or pattern("$QUOTE_MARKER|$LINE_COMMENT").match(prefix)
        )
