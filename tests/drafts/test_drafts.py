import json
import pickle
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, model_validator

from lndl_compiler import Compiler, Draft, lint
from lndl_compiler.writer.as_json import result_json
from tests.compiler.checks import codes
from tests.drafts.support import Line, Statement, expected, reply_to, rows
from tests.streaming.agreement import chunked

STATEMENT = Compiler(Statement)
TABLE = 'OUT{lines(desc,qty,price):[["Pen",1,2],%s,["Pad",4,3]],total:3}'


def after(compiler, *replies):
    draft = None
    for reply in replies:
        result = compiler.compile(reply, draft=draft)
        draft = result.draft and Draft.restore(result.draft.save())
    return result


@pytest.mark.parametrize("count", [3, 12])
def test_a_cut_at_any_character_loses_and_repeats_nothing(count):
    listed = rows(count)
    whole = reply_to("", listed)
    for end in range(len(whole)):
        result = STATEMENT.compile(whole[:end], truncated=True)
        rest = reply_to(result.draft.prompt if result.draft else "", listed)
        for most in (len(rest), len(rest) - 9, len(rest) // 2):
            now = STATEMENT.compile(rest[:most], truncated=most < len(rest), draft=result.draft)
            if not now.ok:
                last = reply_to(now.draft.prompt if now.draft else "", listed)
                now = STATEMENT.compile(last, draft=now.draft)
            assert (now.value, now.draft) == (expected(listed), None), (end, most)


@pytest.mark.parametrize(
    ("row", "path", "edit"),
    [
        ('["Ink","some",9]', ("lines", 1, "qty"), "lines[1].qty:2"),
        ('["Ink",2 kg,9]', ("lines", 1, "qty"), "lines[-2].qty:2"),
        ('["Ink",2]', ("lines", 1), 'lines[1]:["Ink",2,9]'),
        ('["desc","qty","price"]', ("lines", 1), 'lines[1:2]:[["Ink",2,9]]'),
        (r'["\frac",2,9]', ("lines", 1, "desc"), 'lines[1].desc:"Ink"'),
        ("[Ink,2,9]", ("lines", 1, "desc"), 'lines[1]["desc"]:"Ink"'),
    ],
)
def test_a_fault_has_its_path_and_stays_until_it_is_mended(row, path, edit):
    first = STATEMENT.compile(TABLE % row)
    (found,) = first.diagnostics
    assert found.value_path == path and "`lines[1]" in found.message
    assert result_json(first)["diagnostics"][0]["value_path"] == list(path)
    assert first.draft.faults == [path] and "It is in [" in first.draft.prompt
    unmended = after(STATEMENT, TABLE % row, "EDIT{total:4}")
    assert [each.value_path for each in unmended.diagnostics] == [path]
    mended = after(STATEMENT, TABLE % row, "EDIT{total:4}", f"EDIT{{{edit}}}").value
    assert (mended.lines[1], mended.total) == (Line(desc="Ink", qty=2, price=9), 4)
    assert pickle.loads(pickle.dumps(first)).draft == first.draft


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("EDIT{lines[3].qty:1}", "invalid-edit"),
        ("EDIT{lines[1:9]:[]}", "invalid-edit"),
        ("EDIT{lines[2:1]:[]}", "invalid-edit"),
        ("EDIT{lines[1]:{},lines[1].qty:1}", "invalid-edit"),
        ("EDIT{total[0]:1}", "invalid-edit"),
        ("EDIT{lines[1:2]:5}", "invalid-edit"),
        ("EDIT{[5]}", "invalid-edit"),
        ("EDIT{totl:5}", "invalid-edit"),
        ("EDIT{lines[1].price:2}", "invalid-edit"),
        ('EDIT{lines:[["Ink",2,9]]}', "lost-items"),
        ('OUT{lines:[["Ink",2,9]],total:1}', "lost-items"),
        ("EDIT{lines[1].qty:1} EDIT{total:1}", "multiple-out"),
        ("OUT{lines[1].qty:1}", "syntax"),
        ("<think>EDIT{lines[1].qty:1}</think>", "no-lndl"),
        ("Sorry.", "no-lndl"),
    ],
)
def test_a_refused_reply_leaves_the_draft_as_it_was(reply, code):
    draft = STATEMENT.compile(TABLE % '["Ink","some",9]').draft
    result = STATEMENT.compile(reply, draft=draft)
    assert (code in codes(result), result.draft) == (True, draft)


def test_the_edit_keyword_inside_a_string_or_tag_is_plain_text():
    reply = '<lvar a>EDIT{x}</lvar> EDIT{lines[1]:[a,2,9],lines[0].desc:"EDIT{y}"}'
    lines = after(STATEMENT, TABLE % "[1]", reply).value.lines
    assert [line.desc for line in lines] == ["EDIT{y}", "EDIT{x}", "Pad"]


def test_a_whole_answer_may_mend_what_a_cut_draft_had_wrong():
    cut = (TABLE % '["Ink","some",9.5]')[:-14]
    objects = '{desc:"Pen",qty:1,price:2.0},{desc:"Ink",qty:2,price:9.5}'
    assert after(STATEMENT, cut, f"OUT{{lines:[{objects}],total:2}}").ok


def test_a_correction_may_shorten_a_list_only_if_the_list_itself_was_at_fault():
    class Few(BaseModel):
        names: list[str] = Field(max_length=3)

        @model_validator(mode="after")
        def has_ann(self):
            assert "Ann" in self.names
            return self

    assert after(Compiler(Few), 'OUT{names:["a","b","c","d"]}', 'OUT{names:["Ann"]}').ok
    assert not after(Compiler(Few), 'OUT{names:["a","b"]}', 'OUT{names:["Ann"]}').ok
    mended = after(Compiler(Few), 'OUT{names:["a","b"]}', 'EDIT{names[1:1]:["Ann"]}')
    assert mended.value.names == ["a", "Ann", "b"]


def test_a_list_inside_a_faulty_item_is_kept_too():
    compiler = Compiler(dict[str, list[list[int]]])
    assert codes(after(compiler, 'OUT{a:[[1,2,"x"]]}', "OUT{a:[[3]]}")) == ["lost-items"]


def test_a_draft_of_a_list_or_dict_target_can_be_mended_or_continued():
    first = Compiler(list[int]).compile('OUT{value:[1,"x"]}')
    assert first.diagnostics[0].value_path == (1,) and "EDIT{value[1]:" in first.draft.prompt
    assert after(Compiler(list[int]), 'OUT{value:[1,"x"]}', "EDIT{value[1]:2}").value == [1, 2]
    assert after(Compiler(list[int]), "OUT{value:[1,2,", "OUT{all:[1,2,3]}").value == [1, 2, 3]
    rates = Compiler(dict[str, int])
    assert after(rates, "OUT{a:1,b:2,c:3", "EDIT{c:35}").value == {"a": 1, "b": 2, "c": 35}
    assert codes(after(rates, "OUT{a:1,b:2,c:3", "OUT{c:35}")) == ["lost-items"]


@pytest.mark.parametrize(
    "reply",
    [
        '<lvar j>[{"desc":"Pen","qty":1,"price":2},{"desc":"Ink"}]</lvar> OUT{lines:[j],total:1}',
        'OUT{lines:["Pen",1,2,"Ink","some",9],total:1}',
        'OUT{lines:[["Pen",1,2], # 40 more rows\n["Ink",1,2]],total:1}',
        "OUT{total:1,total:2,lines:[]}",
        "```lndl\nOUT{total:1,lines:[\n```\nDone.",
    ],
)
def test_no_draft_is_kept_where_an_edit_could_miss_its_mark(reply):
    result = STATEMENT.compile(reply)
    assert (result.ok, result.draft) == (False, None)


@pytest.mark.parametrize("saved", ["", "[]", '{"version": 3}', '{"version": 1, "tree": 5}'])
def test_a_damaged_draft_is_refused(saved):
    with pytest.raises(ValueError, match="no saved draft"):
        Draft.restore(saved)


@pytest.mark.parametrize("size", [1, 7, 9999])
@pytest.mark.parametrize("as_schema", [False, True])
def test_validated_items_stream_once_each_across_a_cut(size, as_schema):
    compiler, listed = Compiler(Statement.model_json_schema() if as_schema else Statement), rows(30)
    listed[4][1], draft, items = "some", None, []
    for most in (400, None):
        stream = compiler.stream(draft=draft, items=True)
        reply = reply_to(draft.prompt if draft else "", listed)[:most]
        items += [e for e in stream.events(chunked(reply, [size])) if e.kind == "item"]
        draft = stream.close().draft
    assert [each.value_path for each in items] == [("lines", n) for n in range(30) if n != 4]
    line = items[-1].value
    assert (Line(**line) if as_schema else line) == expected(rows(30)).lines[-1]


def test_an_item_comes_as_soon_as_it_ends():
    stream = Compiler(list[int]).stream(items=True)
    fed = [[e.value for e in stream.feed(chunk)] for chunk in ("OUT{n:[1", "2,", '"3"', ",4")]
    assert fed == [[], [12], [3], []]


def test_a_tags_text_streams_where_only_one_field_can_take_it():
    class Note(BaseModel):
        text: str
        stars: int

    def partial(target, reply):
        (stream := Compiler(target).stream()).feed(reply)
        return stream.partial

    assert partial(Note, "<lvar a>Dear Ann") == {"text": "Dear Ann"}
    assert partial(str, "<lvar a>Dear Ann") == "Dear Ann"
    assert partial(Note, '<lvar a>5</lvar>OUT{text:"Hi",') == {"text": "Hi"}
    assert partial(Note, "<lvar a>x</lvar>\n<lact b>f(a)</lact>") == {}
    assert partial(Statement, "<lvar a>Dear Ann") == {}


@pytest.mark.parametrize("value", ["1,249", "12 kg", "[1,249.50]", r'"C:\temp"', "{a[0]:1}"])
def test_a_doubtful_value_is_refused_in_an_edit_too(value):
    assert not after(Compiler(), "OUT{a:[1,2,", f"EDIT{{a[2:]:[],a[0]:{value}}}").ok


class Tax(BaseModel):
    code: str
    rate: int


class Team(BaseModel):
    name: str
    members: list[Line]
    tax: Tax | None = None
    room: int = 0


TEAMS = Compiler(list[Team])
CUT_TEAM = 'OUT{value(name,members(desc,qty,price),room):[["A",[["x",1,2],["y",1,2],["z"'


def test_a_cut_in_an_inner_table_prompts_for_the_rest_of_both_tables():
    draft = TEAMS.compile(CUT_TEAM).draft
    inner, outer = "(desc,qty,price)", "(name,members(desc,qty,price),room)"
    template = f"EDIT{{value[0].members[2:]{inner}:[...],value[0].room:...,value[1:]{outer}:[...]}}"
    assert template in draft.prompt and draft.faults == [("value", 0, "room")]
    rest = 'EDIT{value[0].members[2:]:[["z",1,2]],value[1:]:[]}'
    assert codes(after(TEAMS, CUT_TEAM, rest)) == ["missing-field"]
    (team,) = after(TEAMS, CUT_TEAM, rest, "EDIT{value[0].room:7}").value
    assert ([each.desc for each in team.members], team.room) == (["x", "y", "z"], 7)


def test_dotted_columns_are_mended_by_the_cell_or_by_the_object():
    first = 'OUT{value(name,members,tax.code,tax.rate):[["A",[],"v","x"]]}'
    whole = 'OUT{value:[{name:"A",members:[],tax:{code:"v",rate:7}}]}'
    for mend in ("EDIT{value[0].tax.rate:7}", 'EDIT{value[0].tax:{code:"v",rate:7}}', whole):
        assert after(TEAMS, first, mend).value[0].tax == Tax(code="v", rate=7)


def test_a_faulty_row_is_shown_in_the_columns_that_an_edit_will_use():
    cut, rest = (
        'OUT{lines(desc,qty,price):[["Ink","x",9],["P',
        'EDIT{lines[1:](price,qty,desc):[[3,4,"Pad"]],total:2}',
    )
    assert 'It is in [9,"x","Ink"]' in after(STATEMENT, cut, rest).draft.prompt
    assert after(STATEMENT, cut, rest, 'EDIT{lines[0]:[9,2,"Ink"]}').value.lines[0].price == 9


@pytest.mark.parametrize("row", ['["Ink",2,9,["Cup",1,5]]', '["Ink",2,["Cup",1,5]]'])
def test_the_rows_inside_a_row_must_be_given_again(row):
    assert "1 later row" in STATEMENT.compile(TABLE % row).draft.prompt
    for slip in ('EDIT{lines[1]:["Ink",2,9]}', "EDIT{lines[1:2]:[]}", TABLE % '["Ink",2,9]'):
        assert "lost-items" in codes(after(STATEMENT, TABLE % row, slip))
    assert (
        len(after(STATEMENT, TABLE % row, 'EDIT{lines[1:2]:[["Ink",2,9],["Cup",1,5]]}').value.lines)
        == 4
    )


@pytest.mark.parametrize(
    "cut", ['{"n": [20,149.99,3', '```json\n{"n": [20,149.99,', "<think>Hm.</think>[20,149.99,3"]
)
def test_cut_json_is_a_draft(cut):
    key = "value" if "think" in cut else "n"
    compiler = Compiler(
        list[float] if key == "value" else dict[str, list[float]], allow=["bare-json"]
    )
    assert compiler.compile(cut).draft.data == {key: [20, 149.99]}
    assert "lost-items" in codes(after(compiler, cut, "[3]" if key == "value" else '{"n": [3]}'))
    assert after(compiler, cut, f"EDIT{{{key}[2:]:[3]}}").ok


def test_a_number_that_may_have_a_comma_in_it_is_not_kept_in_part():
    assert Compiler().compile("OUT{a:[1],total:1,24").draft.data == {"a": [1]}


def test_an_edit_with_no_draft_is_an_error_and_lint_checks_its_syntax():
    assert codes(Compiler().compile('EDIT{lines[0]:"a"}')) == ["invalid-edit"]
    assert Compiler().compile("I could use EDIT{a[0]:...} later.\nOUT{a:1}").value == {"a": 1}
    assert not lint("```lndl\nEDIT{lines[4:](a,b):[[1,2]]}\n```", Statement, markdown=True)
    assert [found.code for found in lint("EDIT{lines[4].qty:3 kg}")] == ["syntax"]


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("cut", 'EDIT{lines[2:]:[["c",3]],total:6}'),
        ("faulty", "EDIT{lines[1].qty:2}"),
        ("unreadable", "EDIT{lines[1].qty:2}"),
        ("repeated", "EDIT{lines[2:3]:[]}"),
    ],
)
def test_a_draft_of_version_1_goes_on(name, edit):
    stored = json.loads((Path(__file__).parents[1] / "bridge" / "turns_v3.json").read_text())
    draft = Draft.restore(stored["drafts"][name])
    lines = [{"item": item, "qty": qty} for qty, item in enumerate("abc", 1)]
    assert Compiler().compile(edit, draft=draft).value == {"lines": lines, "total": 6}


def test_a_streamed_item_is_the_final_one_or_is_taken_back():
    def items(target, reply):
        stream, kept = Compiler(target).stream(items=True), []
        for event in stream.events(reply):
            kept = [] if event.kind == "reset" else kept + [event.value] * (event.kind == "item")
        return kept, stream.close().value

    tags = '<lvar a>x</lvar><lvar b>- a</lvar><lvar c>["p"]</lvar>'
    assert items(list[str], f"{tags}OUT{{value:[a,b,c]}}") == (["x", "- a", '["p"]'],) * 2
    assert items(list[str], f"{tags}OUT{{value:[b,a]}}") == (["x"], ["- a", "x"])
    assert items(Annotated[list[int], AfterValidator(sorted)], "OUT{value:[2,1]}") == ([1, 2],) * 2


def test_continuing_a_just_opened_item_is_not_mistaken_for_repeating_items():
    rest = "EDIT{value[2][0:]:[5,6],value[3:]:[[7,8]]}"
    assert len(after(Compiler(list[list[int]]), "OUT{value:[[1,2],[3,4],[", rest).value) == 4


@pytest.mark.parametrize(
    "replies",
    [
        [(TABLE % '["Ink","x",9]')[:-17], 'EDIT{lines[1].qty:2,lines[2:]:[["Ink",2,9]],total:2}'],
        [TABLE % '["Ink","x",9]', 'EDIT{lines[1:2]:[["Ink",2,9],["Pad",4,3]]}'],
        [TABLE % '["Pad","x",3]', "EDIT{lines[1].qty:4}"],
    ],
)
def test_repeated_items_are_reported_even_when_the_edit_also_fixes_a_cell(replies):
    assert codes(after(STATEMENT, *replies)) == ["repeated-items"]
    assert after(STATEMENT, *replies, "EDIT{}").ok


def test_a_cut_dict_is_asked_for_its_further_keys():
    assert (
        'EDIT{a[1:]:[...],"each further key":...}'
        in Compiler(dict[str, list[int]]).compile("OUT{a:[1,2").draft.prompt
    )
