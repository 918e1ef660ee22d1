"""The wording of syntax errors: what is wrong in the writer's terms, then what to write."""

from ..diagnostics import quote
from .grammar import MAX_DEPTH, pattern
from .scanner import Tag

TOO_DEEP = f"This is nested more than {MAX_DEPTH} levels deep. Write a flatter value."
OPEN_COMMENT = "This comment is never closed. End it with `-->`."
UNCLOSED_OUT = "This `OUT{` is never closed. End it with `}`, and keep tags outside it."
_CALL_FORM = 'Write one call with literal arguments, such as `search(query="text", limit=3)`.'
_PARENTHESES = "Parentheses don't group values in `OUT`. Write a group as `[a, b]`."
_NEARBY = 200


def thousands(written: str) -> str:
    return (
        f"{quote(written)} has a comma between digits. Write one number without separators and "
        "with a decimal point, such as `1249.50`, or put a space after a comma between two values."
    )


def leading_zero(written: str) -> str:
    return f"{quote(written)} starts with a zero. Put it in quotes, or drop the zero."


def duplicate_key(key: str) -> str:
    return f"The key {quote(key)} is given twice. Give it once, with all its values in one list."


def bad_value(written: str) -> str:
    if written[0] in "\"'“‘" or written[:2] in ('r"', "r'"):
        return (
            f"The quotes in {quote(written)} don't enclose one string. Close the string, escape "
            "the quotes inside it with `\\`, and put a comma after it."
        )
    if written.lstrip("+-−.$€£¥")[:1].isdigit():
        return (
            f"{quote(written)} is not a number. Write digits only, such as `1249.50`, "
            "or put text and dates in quotes."
        )
    if written[0] == "(":
        return _PARENTHESES
    if "(" in written:
        return f"{quote(written)} is not a value. Declare a call in a `<lact>`, and use its alias."
    return (
        f"{quote(written)} is not a value. Write an alias, a quoted string, a number or "
        "a `[list]`, with commas between values."
    )


def bad_entry(written: str) -> str:
    return f"{quote(written)} is not an entry. Write `field: value`, with commas between entries."


def bad_out(text: str, position: int) -> str:
    rest = text[position : position + _NEARBY].partition("\n")[0].strip()
    before = text[max(position - _NEARBY, 0) : position].rstrip()
    if before.endswith(":") or not rest:
        return 'A value is missing here. Write `field: [alias]` or `field: "text"`.'
    if rest[0] in "]}":
        return f"This `{rest[0]}` does not match what is open. Close each `[` with one `]`."
    if rest[0] == ")":
        return _PARENTHESES
    if rest[0] == ",":
        return "There is no value before this comma. Remove it, or write the value."
    return (
        f"{quote(rest)} can't stand here. Write entries as `field: value`, "
        "with a comma between entries and between the values of a list."
    )


def bad_call(text: str, position: int) -> str:
    rest = text[position : position + _NEARBY].strip()
    if not text.strip():
        return f"This `<lact>` is empty. {_CALL_FORM}"
    if not pattern("$CALL_OPEN").match(text) or position == 0:
        return f"{quote(text)} is not a call. {_CALL_FORM}"
    if not rest:
        return "This call is never closed. End it with `)`."
    if rest[0] in "\"'":
        return bad_value(rest)
    if rest[0] == "*":
        return "A call can't unpack arguments. Write each one as `name=value`."
    if rest[0] not in ",)]}" and text[:position].rstrip().endswith(")"):
        return f"{quote(rest)} follows the call. Write one call in each `<lact>`, and nothing else."
    return f"{quote(rest)} can't be read as an argument. {_CALL_FORM}"


def name_as_argument(name: str) -> str:
    return (
        f"{quote(name)} is a name, and a call takes only literal values. "
        "Write the value itself, in quotes if it is text."
    )


def positional_after_keyword(written: str) -> str:
    advice = " A number takes no commas." if written[0].isdigit() else ""
    return (
        f"{quote(written)} has no name, but follows a named argument. Write `name=value`.{advice}"
    )


def bad_tag(text: str, tag: Tag) -> str:
    written = text[tag.start : min(tag.end, tag.start + _NEARBY)].partition("\n")[0]
    if tag.body_start > tag.name_end and text[tag.body_start - 1] in ">}":
        written = text[tag.start : tag.body_start]
    body = "name(argument=1)" if tag.kind == "lact" else "value"
    return (
        f"{quote(written)} is not a well-formed tag. Write `<{tag.kind} alias>{body}</{tag.kind}>` "
        f"or `<{tag.kind} Model.field alias>{body}</{tag.kind}>`, in lower case, where the alias "
        "is one word that starts with a letter."
    )


def unclosed_tag(text: str, tag: Tag) -> str:
    opener = quote(text[tag.start : tag.body_start])
    if pattern("$CDATA_OPEN").match(text, tag.body_start) and tag.left_open:
        return f"The CDATA section in {opener} is never closed. End it with `]]></{tag.kind}>`."
    return f"{opener} is never closed. End it with `</{tag.kind}>` before the next tag."


def stray_closer(written: str) -> str:
    return (
        f"{quote(written)} closes nothing, so a value before it was cut short or never opened. "
        "To have a closing tag inside a value, write the value as `<![CDATA[…]]>`."
    )
