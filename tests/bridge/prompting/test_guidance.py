import os
import re
import subprocess
import sys
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, Field, HttpUrl

from examples.invoice.schema import Invoice
from examples.review.schema import Review
from lndl_compiler import Compiler, Retry, Success, lint
from lndl_compiler.linting.prompts import is_guidance
from runtime_bridge import Policy, Turn
from tests.bridge.support import TOOLS, Stock, calls, say, start
from tests.compiler.strategies import texts

POLICIES = ["inline", "lndl", "lndl-calls"]
FORMS = ["compact", "tags"]
READER = Compiler(tools=TOOLS)
MARKUP = [
    "\n",
    "  ",
    "\t",
    "]]",
    "</lvar>",
    "\n```\n",
    "```lndl\n",
    "</think>",
    "<!--",
    "\\n",
    "7",
]


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(ge=7, le=9, description="How many\nare left")


class Dog(BaseModel):
    kind: Literal["dog"]


class Strict(BaseModel):
    """Everything at once."""

    code: str = Field(pattern=r"^(INV|CRN)-\d{4}[^a-z]+$", min_length=12)
    share: float = Field(gt=0, lt=1)
    debt: int = Field(lt=-10, multiple_of=5)
    tags: set[str] = Field(min_length=3)
    pair: tuple[int, UUID]
    link: HttpUrl
    at: datetime
    pet: Cat | Dog = Field(discriminator="kind")
    scores: dict[str, float]
    parts: "list[Strict]" = []
    parent: "Strict | None"


class Approve(BaseModel):
    reason: str


class Reject(BaseModel):
    reason: str


class User(BaseModel):
    id: int = Field(description="For `orders`")
    pets: list[Dog]


def shown_out(**options):
    (block,) = re.findall(r"^```lndl\n(OUT.*?|<lvar.*?)\n```$", guide(**options), re.M | re.S)
    return block


def guide(policy="lndl-calls", **options):
    return start(policy, **{"tools": ()} | options).guidance


def filled(out):
    """The OUT that is shown, with a value for each type and the first of any alternatives."""
    out = re.sub(r'(?:\|(?:"[^"]*"|[\w.-]+))+|, \.\.\.', "", out)
    out = out.replace("YYYY-MM-DD", "2026-01-31").replace("...", "FR")
    out = re.sub(r"(?<! \[)(?<=[:,\[>])(integer|number)(?=[,\]}<])", "1", out)
    return out.replace("boolean", "true")


def object_of(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    ("target", "out"),
    [
        (None, 'OUT{answer:"..."}'),
        (int, "OUT{value:integer}"),
        (dict[str, int], 'OUT{"...":integer}'),
        ({}, 'OUT{"...":any}'),
        (list[Cat], 'OUT{value:[{kind:"cat",lives:integer}]}'),
        (list[User], 'OUT{value:[{id:integer,pets:[{kind:"dog"}]}]}'),
        (Cat | Dog, 'OUT{value:{kind:"cat",lives:integer}|{kind:"dog"}}'),
        (Approve | Reject, 'OUT{value:{Approve:{reason:"..."}}|{Reject:{reason:"..."}}}'),
        (object_of(**{"a\n```": {"enum": [1, None]}}), 'OUT{"a\\n```":1|null}'),
        (
            object_of(a={"allOf": [object_of(x={"type": "integer"}), object_of(y=True)]}),
            "OUT{a:{x:integer,y:any}}",
        ),
        (
            object_of(a={"$id": "urn:a", "$ref": "#/$defs/b", "$defs": {"b": {"type": "boolean"}}}),
            "OUT{a:boolean}",
        ),
    ],
)
def test_the_target_is_shown_as_the_out_to_write(target, out):
    assert f"```lndl\n{out}\n```" in guide(target=target)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "target", [None, int, Invoice, Review, list[User], Invoice.model_json_schema()]
)
def test_the_guidances_out_template_compiles_cleanly_once_filled_in(target, form):
    reply = filled(shown_out(target=target, form=form))
    assert ("<lvar" in reply) == (form == "tags")
    assert Compiler(target).compile(reply).diagnostics == (), reply


def test_tables_are_taught_where_there_is_a_list_of_objects():
    assert "as a table, naming the fields once: `pets(kind):[[...],[...]]`" in guide(target=User)
    assert "table" not in guide(target=Cat) + guide(target=User, form="tags")


def test_the_tags_form_names_each_field():
    assert shown_out(target=list[Approve | Reject], form="tags") == (
        "<lvar Approve.reason reason>...</lvar>\n<lvar Reject.reason reason2>...</lvar>\n"
        "OUT{value: [{Approve: [reason]}|{Reject: [reason2]}, ...]}"
    )


@pytest.mark.parametrize("form", FORMS)
def test_writing_the_guidance_runs_no_validator(form):
    seen = []
    Word = Annotated[str, AfterValidator(seen.append)]

    def say_it(word: Word):
        pass

    assert "say_it(" in guide(target=list[Word], tools=[say_it], form=form) and seen == []


def test_descriptions_and_constraints_are_kept():
    guidance = guide(target=Strict)
    for line in (
        "- Everything at once.",
        "- pet (as Cat).lives: How many are left (maximum 9; minimum 7)",
        "- tags: minItems 3; uniqueItems true",
        "- parts: default []",
        '- pair[1]: format "uuid"',
        "Strict = the whole object above",
    ):
        assert f"\n{line}\n" in guidance
    assert "parts:[Strict],parent:Strict|null}" in guidance


def test_what_a_constraint_refers_to_is_shown():
    schema = object_of(a={"not": {"$ref": "#/$defs/Bad"}}) | {"$defs": {"Bad": {"enum": [7, 8]}}}
    assert "#/$defs/Bad = 7|8" in guide(target=schema)


def test_a_reference_to_another_document_is_shown_as_it_is():
    class Place(BaseModel):
        shape: dict = Field(json_schema_extra={"$ref": "https://example.com/shape.json"})

    assert '"$ref":"https://example.com/shape.json"' in guide(target=Place)


def test_a_type_that_is_used_again_and_again_is_shown_once():
    refer = lambda number: {"$ref": f"#/$defs/T{number}"}  # noqa: E731
    types = {f"T{n}": object_of(left=refer(n + 1), right=refer(n + 1)) for n in range(40)}
    guidance = guide(target=refer(0) | {"$defs": types | {"T40": {"type": "integer"}}})
    assert "T7 = {left:T8,right:T8}" in guidance and len(guidance) < 3000


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "member",
    [
        False,
        {"enum": []},
        {"type": ["array", "null"], "items": [True], "additionalItems": {"type": "string"}},
        {"type": "array", "items": {"type": "object", "additionalProperties": False}},
        {"anyOf": [{"$ref": "#/properties/a"}, {"type": "string"}]},
        {"patternProperties": {"^x": {"$ref": "#"}}},
    ],
)
def test_odd_schemas_have_guidance(member, form):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#"} | object_of(a=member)
    assert "```lndl\n" in guide(target=schema, form=form)


def test_tools_appear_as_calls_except_where_the_host_sends_them():
    def find(text: Annotated[str, Field(description="What to find")], pet: Dog | None = None):
        """Search.

        Slowly."""

    shown = '- Search.\n\n  Slowly.\n<lact r1>find(text="...",pet={kind:"dog"}|null)</lact>\n'
    guidance = guide(tools=[find], max_calls_per_round=5)
    assert shown + "  - text: What to find\n  - pet: null if not given\n" in guidance
    assert guidance.index("<lact") < guidance.index("OUT")
    assert "every read that you already know you need, up to 5 calls" in guidance
    assert shown not in guide("lndl", tools=[find])
    assert "every read" not in start("lndl").guidance + start("inline").guidance


@pytest.mark.parametrize("form", FORMS)
def test_a_tag_is_offered_as_an_argument_where_a_tool_takes_text(form):
    def add(a: int, b: int):
        pass

    assert "argument" in guide(tools=TOOLS, form=form).partition("\n\n")[0]
    assert "argument" not in guide(tools=[add], form=form).partition("\n\n")[0]


@pytest.mark.parametrize("policy", POLICIES)
def test_chains_show_what_a_tool_returns(policy):
    def find_user(email: str) -> User:
        pass

    guidance = guide(policy, tools=[find_user], chains=True)
    assert "`r1.id`" in guidance and "- result.id: For `orders`" in guidance
    assert 'returns {id:integer,pets:[{kind:"dog"}]}' in guidance
    assert not re.search(r"r1\.id|returns", guide(policy, tools=[find_user]))


@settings(max_examples=300)
@given(st.lists(texts | st.sampled_from(MARKUP), max_size=4).map("".join))
def test_text_passed_as_the_guidance_says_arrives_unchanged_or_is_refused(text):
    assume("\r" not in text and "]]>" not in text)
    wrapped = re.search(r"^[ \t]*\n|</?(?:lvar|lact)", text)
    body = f"<![CDATA[{text}]]>" if wrapped else text
    reply = f"```lndl\n<lvar a>{body}</lvar>\n<lact r1>read(path=a)</lact>\n```"
    result = READER.compile(reply)
    assert not result.ok or [call.arguments for call in result.calls] == [{"path": text}]


@pytest.mark.parametrize(
    ("reply", "echoes"),
    [
        ('```lndl\nOUT{item:"...",count:integer}\n```', True),
        ('OUT{\n  item: "...",\n  count: integer\n}', True),
        ('<lact r1>read(path="...",limit=integer)</lact>', True),
        (calls(a='read(path="a")', b='tap(button="...")'), True),
        ('Sure!\n```lndl\nOUT{item:"...",count:integer}\n```', True),
        ('OUT{item:"...",count:integer}\nis the form.\n```lndl\nOUT{item:"a",count:3}\n```', False),
        ('Sure: OUT{item:"...",count:integer} That is all.', True),
        ('{"item": "...", "count": integer}', True),
        ('Let me look.\n<lact r1>tap(button="...")</lact>', True),
        ('<think>\n<lact r1>tap(button="...")</lact>\n</think>OUT{item:"a",count:3}', False),
        ('OUT{item:"...",count:3}', False),
        ('OUT{item:"pen",count:3}', False),
        (calls(r1="...", r2="...", r3="..."), True),
        ("<lact r1>...</lact>", True),
        ("<lact r1>count()</lact>", False),
        ('[THINK]OUT{item:"...",count:integer}[/THINK]OUT{item:"a",count:3}', False),
        ("The answer", False),
        ("", False),
    ],
)
def test_a_copy_of_the_guidance_is_told_apart_from_a_real_reply(reply, echoes):
    def count():
        pass

    step = say(start(target=Stock, tools=[*TOOLS, count]), reply)
    assert (isinstance(step, Retry) and "only repeats" in step.error) == echoes


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("policy", POLICIES)
def test_a_reply_that_copies_the_whole_guidance_is_refused(policy, form):
    turn = start(policy, form=form)
    assert "only repeats" in say(turn, turn.guidance).error


@pytest.mark.parametrize("reply", ['{"answer": "..."}', '```json\n{"answer": "..."}\n```'])
def test_the_guidances_placeholder_answer_is_refused_as_bare_json_too(reply):
    assert "only repeats" in say(start(), reply).error


@pytest.mark.parametrize("policy", POLICIES)
def test_the_example_round_names_no_tool_and_keeps_to_the_limit(policy):
    assert guide(policy, tools=TOOLS).endswith(calls(r1="...", r2="...", r3="..."))
    assert guide(policy, tools=TOOLS, max_calls_per_round=1).endswith(calls(r1="..."))


def test_a_copy_of_the_guidance_runs_no_tool_that_takes_no_arguments():
    def reset():
        pass

    turn = start(tools=[reset])
    assert "\n- reset\n<lact r1>reset()</lact>\n" in turn.guidance
    assert "only repeats" in say(turn, turn.guidance).error


@pytest.mark.parametrize("form", FORMS)
def test_a_turn_asks_again_after_an_echo(form):
    assert isinstance(say(start(form=form), f"Sure.\n{shown_out(form=form)}"), Retry)


def test_a_targets_only_valid_answer_is_not_taken_for_a_copy_of_the_guidance():
    assert isinstance(say(start(target=Dog), 'OUT{kind:"dog"}'), Success)


def test_only_what_the_policy_allows_is_taught():
    assert not re.search("lact|note|round", start(tools=()).guidance.replace("around", ""))
    assert "stands for its result" not in start().guidance
    assert "never both" not in start("inline").guidance
    assert "To see results first" not in start("inline", round_budget=1).guidance


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("policy", POLICIES)
def test_the_fixed_part_is_short_and_comes_first(policy, form):
    options = {"form": form, "chains": True, "sequential": True, "terminal_tools": "done"}
    for one, other in ((None, Cat), (list[str], Invoice)):
        rules = start(policy, one, **options).guidance.partition("\n\n")[0]
        assert 500 < len(rules) < 1000
        assert start(policy, other, **options).guidance.startswith(rules)


def test_the_command_prints_the_same_bytes_in_any_process():
    command = [sys.executable, "-c", "from runtime_bridge.cli.main import main; main()", "prompt"]
    command += ["--schema", "examples/invoice/schema.py:Invoice"]
    command += ["--tools", "tests.bridge.support:TOOLS"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "1"})
    assert printed.decode() == start("agent", Invoice).guidance + "\n"


def list_of(row):
    return {"type": "array", "items": row}


TEXT = {"type": "string"}
TAX = object_of(code=TEXT, rate={"type": "number"})
TEAMS = list_of(object_of(name=TEXT, members=list_of(object_of(name=TEXT, email=TEXT)), tax=TAX))


def taught_header(**options):
    return re.search(r"once: `(.*?):\[\[", guide(**options))[1]


def test_the_most_nested_table_header_is_the_one_shown_in_full():
    target = object_of(flat=list_of(TAX), teams=TEAMS)
    assert taught_header(target=target) == "teams(name,members(name,email),tax.code,tax.rate)"
    assert "A cell of `members` is its own rows: `[[...],[...]]`." in guide(target=target)
    assert "A cell" not in guide(target=User)
    tool = {"name": "save", "inputSchema": target}
    assert "teams(name,members(name,email),tax)=[[" in guide("agent", tools=[tool])


@pytest.mark.parametrize(
    "row",
    [
        {"properties": {"tax": TAX}},
        object_of(tax=TAX | {"type": ["object", "null"]}),
        object_of(tax=object_of()),
        object_of(tax={"anyOf": [TAX, object_of(exempt=TEXT)]}),
        object_of(tax={"additionalProperties": TEXT}),
        object_of(tax=TAX | {"additionalProperties": TEXT}),
        object_of(tax=object_of(**{"a b": TEXT})),
    ],
)
def test_an_object_that_columns_can_not_say_stays_one_cell(row):
    assert taught_header(target=object_of(rows=list_of(row))) == "rows(tax)"


def test_a_recursive_type_is_expanded_only_once_in_a_table_header():
    class Person(BaseModel):
        name: str
        friends: "list[Person]"

    class Club(BaseModel):
        members: list[Person]
        guests: list[Person]

    assert taught_header(target=Club) == "members(name,friends)"
    assert taught_header(target=list[Club]) == "value(members(name,friends),guests(name,friends))"


def test_a_long_header_keeps_its_own_names_and_its_inner_table():
    wide = {f"column_{number}": TEXT for number in range(60)}
    row = object_of(**wide, parts=list_of(object_of(**wide)), tax=TAX)
    shown = taught_header(target=object_of(rows=list_of(row)))
    assert len(shown) <= 200 and shown.startswith("rows(column_0,column_1,")
    assert ",...,parts(column_0," in shown and shown.endswith(",...),tax.code,...)")


@pytest.mark.parametrize("policy", [*POLICIES, "agent"])
def test_an_answer_that_may_be_cut_is_offered_no_tags(policy):
    for target in (User, list[str], dict[str, set[int] | None]):
        guidance = guide(policy, target=target)
        assert "inside OUT, as JSON strings" in guidance and "<lvar" not in guidance
    with_tools = guide(policy, target=User, tools=TOOLS)
    assert "<lvar a>text</lvar>" in with_tools and "as the value" not in with_tools
    for target in (Approve, tuple[str, int]):
        assert "Then write `a` as the value" in guide(policy, target=target)


def guidance_for(properties, required=(), policy="agent", **settings):
    tool = {"name": "f", "parameters": {"properties": properties, "required": list(required)}}
    return Turn("", tools=[tool], policy=Policy.named(policy, **settings)).guidance


@pytest.mark.parametrize("policy", ["agent", "lndl-calls"])
@pytest.mark.parametrize("union", ["oneOf", "anyOf"])
def test_each_choice_keeps_its_own_title_and_description(policy, union):
    choices = [
        {"const": 1, "title": "Urgent", "description": "Wakes someone."},
        {"const": 2, "title": "Later"},
        {"const": 3},
    ]
    text = guidance_for({"level": {union: choices, "description": "How soon."}}, policy=policy)
    assert "level: How soon.\n" in text and "level (as 1): Urgent: Wakes someone.\n" in text
    assert "level (as 2): Later\n" in text and "(as 3)" not in text


@pytest.mark.parametrize("policy", ["agent", "lndl-calls"])
def test_a_required_parameter_with_a_default_does_not_read_as_optional(policy):
    text = guidance_for({"n": {"type": "integer", "default": 50}}, ["n"], policy)
    assert "n: usually 50" in text and "=50" not in text and "default" not in text


def test_definitions_inside_a_property_are_found_if_only_one_can_be_meant():
    def pasted(kind):
        return {"$defs": {"Id": {"type": kind}}, "properties": {"id": {"$ref": "#/$defs/Id"}}}

    properties = {"a": pasted("integer"), "b": pasted("integer")}
    assert "{id?:int}" in guidance_for(properties)
    compiler = Compiler(tools=[{"name": "f", "parameters": {"properties": properties}}])
    assert [compiler.compile(f"<lact r>f(b={{id:{n}}})</lact>").ok for n in ("7", "1.5")] == [
        True,
        False,
    ]
    with pytest.raises(ValueError, match="not in it"):
        guidance_for({"a": pasted("integer"), "b": pasted("string")})


@pytest.mark.parametrize("policy", ["agent", "lndl-calls", "inline"])
def test_the_guidance_shows_no_more_calls_than_are_allowed_and_lints_clean(policy):
    for most in (1, 2, 16):
        text = guidance_for({"text": {"type": "string"}}, policy=policy, max_calls_per_round=most)
        assert ("<lact r2>" in text, "<lact r3>" in text) == (most > 1, most > 2)
        assert ("for each" in text) == (most > 1) and "with <lact" not in text
        assert not lint(text, markdown=True) and is_guidance(text)
