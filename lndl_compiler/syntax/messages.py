"""The messages for syntax errors. Each tells the model what is wrong, then what to write."""

from ..diagnostics import Message, quote
from .grammar import MAX_DEPTH, pattern
from .scanner import Tag

INDEXED_KEY = Message(
    "Only the keys of an `EDIT` may hold an index.", "Write the whole list, as `key:[…]`."
)
TOO_DEEP = Message(f"This is nested more than {MAX_DEPTH} levels deep.", "Write a flatter value.")
OPEN_COMMENT = Message("This comment is never closed.", "End it with `-->`.")
UNCLOSED_OUT = Message("This `OUT{` is never closed.", "End it with `}`, and keep tags outside it.")
NOT_A_LITERAL = Message("This is not a literal.", "Write it as JSON.")
_CALL_FORM = 'Write one call, with no expression in it, such as `search(query="text", limit=3)`.'
_TABLE_FORM = 'Write a table as `items(name,count):[["lamp",2],["desk",1]]`.'
_PARENTHESES = Message(
    "Parentheses don't group values in `OUT`.", "Write a group or a row as `[a, b]`."
)
_DOUBLED_BRACES = Message(
    "The braces are doubled here, as in a prompt template.",
    "Write single ones: `OUT{field:value}`.",
)
_BLOCK_COMMENT = Message("`/* */` is no comment here.", "Remove it, or end the line with `# …`.")
_NEARBY = 200


def thousands(written: str) -> Message:
    return Message(
        f"{quote(written)} has a comma between digits.",
        "Write one number without separators and with a decimal point, such as `1249.50`, "
        "or put a space after a comma between two values.",
    )


def leading_zero(written: str) -> Message:
    return Message(f"{quote(written)} starts with a zero.", "Put it in quotes, or drop the zero.")


def duplicate_key(key: str) -> Message:
    advice = "Give it once, with all its values in one list."
    return Message(f"The key {quote(key)} is given twice.", advice)


def duplicate_column(key: str) -> Message:
    return Message(f"The column {quote(key)} is named twice.", "Name each column once.")


def duplicate_argument(name: str) -> Message:
    return Message(f"The argument {quote(name)} is given twice.", "Give it once.")


def bad_value(written: str) -> Message:
    if pattern("$SLASH_STAR").match(written):
        return _BLOCK_COMMENT
    if found := pattern("$BEFORE_MISSING_COMMA").match(written):
        return _missing_comma("after", found[0])
    if written[0] in "\"'“‘" or written[:2] in ('r"', "r'"):
        advice = (
            "Close the string, escape the quotes inside it with `\\`, and put a comma after it."
        )
        if pattern("$ROOTED_PATH\\\\[\"']").search(written[:_NEARBY]):
            advice = "Write each backslash of a path as `\\\\`, or the last one hides the quote."
        return Message(f"The quotes in {quote(written)} don't enclose one string.", advice)
    if written.lstrip("+-−.$€£¥")[:1].isdigit():
        advice = "Write digits only, such as `1249.50`, or put text and dates in quotes."
        return Message(f"{quote(written)} is not a number.", advice)
    if written[0] == "(":
        return _PARENTHESES
    if "(" in written:
        advice = "Declare a call in a `<lact>`, and use its alias."
    else:
        advice = (
            "Write an alias, a quoted string, a number or a `[list]`, with commas between values."
        )
    return Message(f"{quote(written)} is not a value.", advice)


def _missing_comma(side: str, written: str) -> Message:
    return Message(f"A comma is missing {side} {quote(written)}.", "Add it.")


def bad_entry(written: str) -> Message:
    if pattern("$SLASH_STAR").match(written):
        return _BLOCK_COMMENT
    advice = "Write `field: value`, with commas between entries."
    return Message(f"{quote(written)} is not an entry.", advice)


def stranded(written: str) -> Message:
    return Message(
        f"{quote(written)} comes after the `}}` that closes `OUT`, so it would be lost.",
        "Put every entry inside `OUT{…}`, and close it once, at the end.",
    )


def bad_out(text: str, position: int, expected: set[str]) -> Message:
    """Explains an OUT's syntax error at `position`. `expected` names the tokens valid there."""
    rest = text[position : position + _NEARBY].partition("\n")[0].strip()
    before = text[max(position - _NEARBY, 0) : position].rstrip()
    if rest.startswith("{") and before.endswith("{"):
        return _DOUBLED_BRACES
    if pattern("$SLASH_STAR").match(rest) or pattern("\\*/[^\"'\\n]*+\\Z").search(before):
        return _BLOCK_COMMENT
    if message := _bad_table(before, rest, expected):
        return message
    if before.endswith(":") or not rest:
        return Message("A value is missing here.", 'Write `field: [alias]` or `field: "text"`.')
    if rest[0] in "]}":
        cause = f"This `{rest[0]}` does not match what is open."
        return Message(cause, "Close each `[` with one `]`.")
    if rest[0] == ")":
        return _PARENTHESES
    if rest[0] == ",":
        return Message("There is no value before this comma.", "Remove it, or write the value.")
    if before.endswith(("]", "}")) and (rest[0] in "[{" or pattern("$ENTRY_START").match(rest)):
        return _missing_comma("before", rest)
    return Message(
        f"{quote(rest)} can't stand here.",
        "Write entries as `field: value`, "
        "with a comma between entries and between the values of a list.",
    )


def _bad_table(before: str, rest: str, expected: set[str]) -> Message | None:
    """Returns the message for a syntax error in or just after a table's header, or else None."""
    if "_COLON" in expected:
        return Message("These columns are not followed by `:` and their rows.", _TABLE_FORM)
    if "COLUMN" in expected or {"_SEPARATOR", "PAREN_CLOSE"} <= expected:
        cause = f"{quote(rest)} can't stand among columns." if rest else "The columns never end."
        advice = "Give only their names, with no types, and in quotes if they have spaces."
        return Message(cause, f"{advice} {_TABLE_FORM}")
    if pattern("$HEADER_IN_LIST").search(f"{before[-100:]}\0{rest}"):
        advice = "Name an inner table's columns in the header: `teams(name,members(name,age))`."
        return Message("A list or a row holds only values, with no key or columns.", advice)
    if pattern("$ALMOST_TABLE").search(f"{before[-100:]}\0{rest}"):
        return Message("A table's columns go in parentheses, straight after its key.", _TABLE_FORM)
    return None


def not_a_call(text: str) -> Message:
    return Message(f"{quote(text)} is not a call.", _CALL_FORM)


def bad_call(text: str, position: int, expected: set[str]) -> Message:
    rest = text[position : position + _NEARBY].strip()
    if not text.strip():
        return Message("This `<lact>` is empty.", _CALL_FORM)
    if not pattern("$CALL_OPEN").match(text) or position == 0:
        return not_a_call(text)
    if not rest:
        return Message("This call is never closed.", "End it with `)`.")
    if pattern("$BEFORE_MISSING_COMMA|[\"']").match(rest):
        return bad_value(text[position:])
    if rest[0] == "*":
        return Message("A call can't unpack arguments.", "Write each one as `name=value`.")
    if "_COLON" in expected or pattern("$CALL_OPEN").match(rest):
        return Message("An argument can't be a call.", "Give each call its own `<lact>`.")
    if "_COMMA" in expected and pattern("$ARGUMENT_NAME|$KEY").match(rest):
        return _missing_comma("before", rest)
    if "ARGUMENT_NAME" in expected and pattern("$KEY").match(rest):
        return Message("An argument's name is followed by `=`, not `:`.", _CALL_FORM)
    if rest[0] not in ",)]}" and text[:position].rstrip().endswith(")"):
        advice = "Write one call in each `<lact>`, and nothing else."
        return Message(f"{quote(rest)} follows the call.", advice)
    return _bad_table("", rest, expected) or Message(
        f"{quote(rest)} can't be read as an argument.", _CALL_FORM
    )


def bad_argument_name(written: str) -> Message:
    advice = "Write a plain word, or put the name in quotes."
    return Message(f"{quote(written)} can't name an argument.", advice)


def positional_after_keyword(written: str) -> Message:
    advice = "Write `name=value`." + " A number takes no commas." * written[0].isdigit()
    return Message(f"{quote(written)} has no name, but follows a named argument.", advice)


def bad_tag(text: str, tag: Tag) -> Message:
    written = text[tag.start : min(tag.end, tag.start + _NEARBY)].partition("\n")[0]
    if tag.body_start > tag.name_end and text[tag.body_start - 1] in ">}":
        written = text[tag.start : tag.body_start]
    body = "name(argument=1)" if tag.kind == "lact" else "value"
    return Message(
        f"{quote(written)} is not a well-formed tag.",
        f"Write `<{tag.kind} alias>{body}</{tag.kind}>` "
        f"or `<{tag.kind} Model.field alias>{body}</{tag.kind}>`, in lower case, where the alias "
        "is one word that starts with a letter.",
    )


def unclosed_tag(text: str, tag: Tag) -> Message:
    opener = quote(text[tag.start : tag.body_start])
    if pattern("$CDATA_OPEN").match(text, tag.body_start) and tag.left_open:
        cause = f"The CDATA section in {opener} is never closed."
        return Message(cause, f"End it with `]]></{tag.kind}>`.")
    return Message(
        f"{opener} is never closed.", f"End it with `</{tag.kind}>` before the next tag."
    )


def stray_closer(written: str) -> Message:
    return Message(
        f"{quote(written)} closes nothing, so a value before it was cut short or never opened.",
        "To have a closing tag inside a value, write the value as `<![CDATA[…]]>`.",
    )


_OPENER = (
    "(?P<tag>$ALMOST_TAG)(?P<header>[^<>\\]\\n]{0,200}?)(?:>|&gt;|\\]|＞)|<(?P<element>$NAME)>"
    "|(?<![^\\n])(?:(?:let|const|var|lvar) )?(?P<assigned>$NAME) ?=(?!=)"
)


def near_tag(reply: str, alias: str) -> Message | None:
    """Returns advice if the reply has a malformed tag that was meant to declare `alias`.

    >>> near_tag("<var c>Lyon</var> OUT{city: c}", "c").cause
    '`c` is not declared, since `<var c>` is not a tag.'
    """
    closed_as_element = f"</{alias}>" in reply
    for found in pattern(_OPENER).finditer(reply):
        if found["element"]:
            declares = closed_as_element and found["element"] == alias
        elif found["assigned"]:
            declares = found["assigned"] == alias
        else:
            well_spelled = pattern("$TAG_START").match(found[0])
            declares = not well_spelled and alias in pattern("$SEGMENT").findall(found["header"])
        if declares:
            kind = "lact" if "act" in (found["tag"] or "").lower() else "lvar"
            tag = quote(f"<{kind} {alias}>…</{kind}>")
            return Message(
                f"{quote(alias)} is not declared, since {quote(found[0])} is not a tag.",
                f"Write {tag}, spelled just so, with plain angle brackets.",
            )
    return None


TEXT_AFTER_CDATA = Message(
    "Text follows this body's CDATA section, so its marks could be content.",
    "Put the whole body in one `<![CDATA[…]]>`, in which `]]>` needs no escape.",
)
ITEMS_LEFT_OUT = Message(
    "This comment says that items were left out.", "Write every item, and remove the comment."
)
