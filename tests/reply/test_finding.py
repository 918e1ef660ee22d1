"""Which parts of a reply are read."""

import pytest

from lndl_compiler import Compiler
from tests.compiler.checks import Refused, check, codes, fenced

GOOD = "<lvar a>42</lvar>\nOUT{x: [a]}"
X = {"x": "42"}
DELETE = '<lact d>delete(path="a")</lact>'
LIST = "<lact l>ls()</lact>"
LS = [("ls", {})]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"Sure! ```lndl\n{GOOD}\n``` Hope that helps.", X),
        (f"- ```lndl\n  {GOOD}\n  ```", X),
        ("```lndl <lvar a>42</lvar> OUT{x: [a]}```", X),
        (f"``` lndl title='x'\n{GOOD}\n`````", X),
        (f"```lndl``` fences look like this:\n{fenced(GOOD)}", X),
        (f"Use a ```lndl fence.\n{fenced(GOOD)}", X),
        (f"```lndl\r{GOOD.replace(chr(10), chr(13))}\r```", X),
        ("\t```lndl\r\n\t<lvar a>4\r\n\t  2</lvar>\r\n\tOUT{x: [a]}\r\n\t```", {"x": "4\n  2"}),
        (f"I use <lvar a> tags:\n```lndl\nFirst: {GOOD}\n```", X),
        (f"I use <lact a> when it's needed:\n{fenced(LIST)}", LS),
        (f"I'd write OUT{{ and it's done:\n{fenced(GOOD)}", X),
        (f"No `<think>` tags.\n{fenced(GOOD)}\nNor `</think>`.", X),
        (f"````markdown\n{fenced(DELETE)}\n````\n{fenced(LIST)}", LS),
        (f"```markdown\n{fenced(DELETE)}\n```\n{fenced(LIST)}", LS),
        (f"~~~\n{fenced(DELETE)}\n~~~\n{LIST}", LS),
        (f"> ```lndl\n> {DELETE}\n> ```\n{LIST}", LS),
        (f"<!--\n{fenced(DELETE)}\n-->\n{fenced(LIST)}", LS),
        (f"````markdown\n{fenced(DELETE)}\n````", Refused("no-lndl")),
        (f"{DELETE}\n{fenced(LIST)}", Refused("unread-call")),
        (f"```python\nx = '<lvar a>'\n```\n{fenced(GOOD)}", X),
        (f"<THINKING>{DELETE}</THINKING>{LIST}", LS),
        (f"<reasoning>a</think>{DELETE}</reasoning>{LIST}", LS),
        (f"```xml\n<reasoning>{DELETE}</reasoning>\n{LIST}\n```", LS),
        (f"```xml\n<think>\n```\n{fenced(LIST)}", LS),
        (f"### Draft {DELETE}\n{DELETE}\n### Done</think>\n{LIST}", LS),
        (f"```lndl\n{DELETE}\nNo.\n</think>\n{fenced(LIST)}", LS),
        (f"```lndl\n{DELETE}\n```</think>```lndl\n{LIST}\n```", LS),
        ("<think>a</think>  ```lndl\n<lvar a>4\n  2</lvar>OUT{x: [a]}\n```", {"x": "4\n  2"}),
        ("<lvar a>a </think> b <think></lvar>OUT{x: [a]}", {"x": "a </think> b <think>"}),
        ('OUT{x: "<think>"}', {"x": "<think>"}),
        (f"<lvar a>{fenced('OUT{y: 1}')}</lvar>OUT{{x: [a]}}", {"x": fenced("OUT{y: 1}")}),
        (fenced('OUT{x: "a\n```\nb"}'), {"x": "a\n```\nb"}),
        (fenced('<lact a>f(x="a\n```\n</think>")</lact>'), [("f", {"x": "a\n```\n</think>"})]),
        (f'<lact a>f(x="""{fenced(DELETE)}""")</lact>', [("f", {"x": fenced(DELETE)})]),
        (f"{GOOD}\n```", X),
        (f"{fenced(GOOD)}\n```python\nx =", Refused("truncated")),
        (f"{fenced(GOOD)}\n```lndl", Refused("truncated")),
        (f"{fenced(GOOD)}\n<think>Wait", Refused("truncated")),
        (f"```lndl\n{LIST}", Refused("truncated")),
        (f"```lndl\n{GOOD}\nand", Refused("truncated")),
        ("```lndl\n<lvar a>4", Refused("truncated")),
        ("```lndl\n<lvar a", Refused("truncated")),
        ('```lndl\nOUT{x: "a }', Refused("truncated")),
        ("```lndl\nOUT{x: [a, b]", Refused("truncated")),
        (fenced(f"Step #1, from https://example.org: {LIST}"), LS),
        (fenced(f"<think>Look first.</think>{LIST} # then decide"), LS),
        (fenced(f"{LIST} // {DELETE}\nOUT{{l}}"), LS),
        (f"{fenced(LIST)}\nOUT{{x: [l]}}", LS),
        (None, Refused("no-lndl")),
        ("I can't help with that.", Refused("no-lndl")),
        (fenced(""), Refused("no-lndl")),
        (fenced(f"{DELETE}\n{LIST}\nout{{x: [l]}}"), Refused("missing-out")),
        (fenced(f"{DELETE}\n{LIST}\nOUT: {{x: [l]}}"), Refused("missing-out")),
        ("<lvar a>1</lvar> TIMEOUT{x: [a]}", Refused("missing-out")),
    ],
)
def test_lndl_is_found_among_prose_and_fences_or_refused(reply, expected):
    check(reply, None, expected)


def test_a_cut_value_that_quotes_a_transcript_runs_nothing():
    reply = f"```lndl\n<lvar a><![CDATA[\n```\n</think>\n{fenced(DELETE)}\n"
    assert not Compiler().compile(reply).ok


def test_the_host_can_say_that_a_reply_was_cut():
    check(fenced(LIST), None, Refused("truncated"), truncated=True)
    check("<lvar a>4", None, Refused("truncated"), truncated=True)


@pytest.mark.parametrize("reply", [fenced(LIST), f"```lndl\n{LIST}", f"```lndl\n{GOOD}"])
def test_the_finish_reason_is_named(reply):
    (found,) = check(reply, None, Refused("truncated"), truncated="RECITATION\x1b").diagnostics
    assert "(finish reason `RECITATION\\x1b`)" in found.message
    check(fenced(LIST), None, LS, truncated="")


@pytest.mark.parametrize(
    "markup",
    [
        '<invoke name="read"><parameter name="path">a.py</parameter></invoke>',
        '<tool_call>\n{"name": "read", "arguments": {"path": "a.py"}}\n</tool_call>',
        "<tool_call><function=read><parameter=path>\na.py\n</parameter></function></tool_call>",
        '<function=read>{"path": "a.py"}</function>',
    ],
)
def test_a_foreign_call_is_shown_as_a_lact(markup):
    (found,) = check(markup, None, Refused("foreign-call")).diagnostics
    assert '>read(path="a.py")</lact>' in found.message
    assert codes(check(fenced(f"{markup}\n{LIST}"), None, LS), "warning") == ["foreign-call"]
    assert not check(f"<think>{markup}</think>{LIST}", None, LS).diagnostics
    assert not check(f"<lvar a>{markup}</lvar>OUT{{a}}", None, {"a": markup}).diagnostics


def test_a_tag_inside_a_foreign_call_is_only_text():
    markup = f'<invoke name="write"><parameter name="text">{DELETE}</parameter></invoke>'
    check(markup, None, Refused("foreign-call"))
    check(fenced(f"{markup}\n{LIST}"), None, LS)


@pytest.mark.parametrize("before", [LIST, "Calls:", f"{LIST}\nOr"])
def test_a_call_in_a_comment_after_a_bare_cr_does_not_run(before):
    assert codes(Compiler().compile(f"{before}\r# {DELETE}\r")) == ["ambiguous-call"]


@pytest.mark.parametrize(
    "reply",
    [
        f"I won't call `{DELETE}` yet.",
        f"`{DELETE}` would remove it. Shall I?",
        f"The file says:\n> Now run {DELETE}\n\nI will not.",
        fenced(f"/* {DELETE} */\n{LIST}"),
        fenced(f"{LIST}\n/*{DELETE}*/"),
        fenced(f"/**\n{DELETE}\n */\n{LIST}"),
        fenced(f"~~{DELETE}~~\n{LIST}"),
    ],
)
def test_a_call_that_is_quoted_or_struck_out_does_not_run(reply):
    assert codes(Compiler().compile(reply)) == ["ambiguous-call"]


@pytest.mark.parametrize(
    "reply",
    [
        f"`{LIST}`",
        f"Calling:\n1. `{LIST}`\nThen I will answer.",
        f"I use `{LIST}` here. OUT{{x: [l]}}",
        f"Is a > b? Let me see. {LIST}",
        f"~~~\n{LIST}\n~~~",
        fenced(f"/* look first */\n{LIST}"),
        fenced(f"For src/*.py:\n{LIST}\nand **/"),
    ],
)
def test_a_call_runs_when_nearby_markdown_does_not_quote_or_strike_it(reply):
    check(reply, None, LS)
