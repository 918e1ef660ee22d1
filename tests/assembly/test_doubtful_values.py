"""Values with two readings, and the neighbours that have only one."""

from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field, OnErrorOmit

from lndl_compiler import ActionCall, Compiler, collect_actions, loads, replace_actions
from tests.assembly.support import Shipment, Tree, tags
from tests.compiler.checks import Refused, check, check_both, codes, holder
from tests.conformance.targets import Address, Contact

AMBIGUOUS = Refused("ambiguous-value")


class Person(BaseModel):
    title: str | None = None
    name: str
    age: int | None = None


class Topic(BaseModel):
    name: str
    about: str | None = None


class Stock(BaseModel):
    name: str
    unit_count: int = Field(1, alias="unitCount")


class Bug(BaseModel):
    title: str
    level: Literal["low", "high"] = "low"


class Route(BaseModel):
    origin: str
    dest: str
    stops: list[str] = []


def field_gives(annotation, declared, written, expected):
    expected = expected if isinstance(expected, Refused) else {"x": expected}
    check_both(f"{tags(declared)}OUT{{x: {written}}}", holder(annotation), expected)


ANN, BOB = ({"title": None, "name": name, "age": age} for name, age in (("Ann", 30), ("Bob", 40)))
CONTACT = {"name": "Ann", "email": "a@x"}


@pytest.mark.parametrize(
    ("annotation", "declared", "written", "expected"),
    [
        (Contact, "email2=a@x; name_2=Ann", "[email2, name_2]", CONTACT),
        (Contact, "Email=a@x; b=Ann", "[Email, b]", CONTACT),
        (Contact, "E-Mail a=a@x; b=Ann", "[a, b]", CONTACT),
        (Stock, "unit_count1=2; a=pen", "[unit_count1, a]", {"name": "pen", "unitCount": 2}),
        (list[Person], "name=Ann; age=30; name2=Bob; age2=40", "[name, age, name2, age2]",
         [ANN, BOB]),
        (Contact, "a=Ann; b=a@x", "[a, b]", CONTACT),
        (Contact, "n=Ann; e=a@x", "[n, e]", CONTACT),
        (Contact, "user_name=Ann; mail=a@x", "[user_name, mail]", CONTACT),
        (Contact, "name=Ann; name_mail=a@x", "[name, name_mail]", CONTACT),
        (Contact, "name=Ann", "[name, name]", {"name": "Ann", "email": "Ann"}),
        (Person, "a=Dr; b=Ann; c=30", "[a, b, c]", ANN | {"title": "Dr"}),
        *[
            (Contact, f"{header} a=a@x; b=Ann", "[a, b]", AMBIGUOUS)
            for header in ("userEmail", "emial", "eml", "mail", "emails")
        ],
        (Contact, "e1=a@x; n1=Ann", "[e1, n1]", AMBIGUOUS),
        (Contact, "name=Ann; name2=Bob", "[name, name2]", AMBIGUOUS),
        (Contact, "Contact.name n=Ann; name=Bob", "[n, name]", AMBIGUOUS),
        (Route, "destination=Oslo; b=Lyon", "[destination, b]", AMBIGUOUS),
        (Person, "", '["Ann", 30]', AMBIGUOUS),
    ],
)  # fmt: skip
def test_listed_aliases_fill_fields_by_name_before_position_or_are_refused(
    annotation, declared, written, expected
):
    field_gives(annotation, declared, written, expected)


def test_an_earlier_results_alias_names_its_field():
    results = {"email": "a@x", "who": "Ann"}
    check_both("OUT{x: [email, who]}", holder(Contact), {"x": CONTACT}, results=results)


@pytest.mark.parametrize(
    ("target", "declared", "entries", "conflicts"),
    [
        (Route, "Route.origin a=A; Route.dest b=B", "origin: [b], dest: a", 2),
        (Route, "dest a=A", 'origin: a, dest: "B"', 1),
        (Route, "dest=A; origin=B", "origin: dest, dest: origin", 2),
        (Route, "Route.dest a=A", 'origin: "O", dest: "D", stops: [a, "C"]', 1),
        (list[Route], "Route.dest a=A", 'routes(origin, dest): [[a, "B"]]', 1),
        (Shipment, "billing.city a=A",
         'billing: ["B", "C"], shipping: {city: a, country: "D"}', 1),
        (Route, "dest=A", "origin: dest, dest: dest", 0),
        (Route, "Trip.origin a=A; place b=B", "origin: a, dest: b", 0),
        (Tree, "Tree.name a=A", "name: a, children: [[a]]", 0),
    ],
)  # fmt: skip
def test_a_label_that_contradicts_its_key_is_refused(target, declared, entries, conflicts):
    result = Compiler(target).compile(f"{tags(declared)}OUT{{{entries}}}")
    assert (result.ok, codes(result)) == (not conflicts, ["label-conflict"] * conflicts)


@pytest.mark.parametrize(
    ("item", "declared", "written", "expected"),
    [
        (Topic, "", '["go", "rust"]', AMBIGUOUS),
        (Topic, "", '["go", "rust", "c"]', AMBIGUOUS),
        (Topic | None, "a=go; b=rust", "[a, b]", AMBIGUOUS),
        (Person, "", '["Ann", "Bob"]', AMBIGUOUS),
        (Bug, "", '["leak", "crash"]', AMBIGUOUS),
        (Topic, "", '[["go", "fast"]]', [{"name": "go", "about": "fast"}]),
        (Topic, "", '["go", null]', [{"name": "go", "about": None}]),
        (Topic, "name=go; b=fast", "[name, b]", [{"name": "go", "about": "fast"}]),
        (Topic, "name1=go; name2=c", "[name1, name2]",
         [{"name": "go", "about": None}, {"name": "c", "about": None}]),
        (Stock, "", '["pen", 2]', [{"name": "pen", "unitCount": 2}]),
        (Stock, "a=pen; b=2", "[a, b]", [{"name": "pen", "unitCount": 2}]),
        (Bug, "", '["leak", high]', [{"title": "leak", "level": "high"}]),
        (Address, "", '["Lyon", "FR"]', [{"city": "Lyon", "country": "FR"}]),
    ],
)  # fmt: skip
def test_a_flat_list_is_refused_if_it_could_be_one_item_or_several(
    item, declared, written, expected
):
    field_gives(list[item], declared, written, expected)


@pytest.mark.parametrize(
    ("annotation", "declared", "written", "expected"),
    [
        *[(str | None, f"a={word}", "a", AMBIGUOUS) for word in ("null", "NULL", "None")],
        (str | list[str] | None, "a=null", "a", AMBIGUOUS),
        (Topic, "Topic.name n=go; Topic.about a=null", "[n, a]", AMBIGUOUS),
        (str | None, "", '"null"', "null"),
        (str | None, "a=none of them", "a", "none of them"),
        (str, "a=null", "a", "null"),
        *[(int, "a=-1.000", written, AMBIGUOUS) for written in ("a", "12.000", '"120.000"')],
        (list[int], "a=[5, 12.000]", "a", AMBIGUOUS),
        *[(int, "", written, 12) for written in ("12.0", "12.00", "1.2e1")],
        (float, "a=12.000", "a", 12.0),
        (int | str, "", "00742", "00742"),
        (list[float | str], "", "[01.50, 0.5, 0]", ["01.50", 0.5, 0]),
        (Literal["07", 7], "", "07", "07"),
        (int, "", "09", 9),
        (Any, "", "00742", AMBIGUOUS),
    ],
)
def test_null_bodies_dotted_thousands_and_leading_zeros_are_refused_if_ambiguous(
    annotation, declared, written, expected
):
    field_gives(annotation, declared, written, expected)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        *[(f"{bullet} a\n{bullet} b", ["a", "b"]) for bullet in "-*+•"],
        ("- a\n\n- b", ["a", "b"]),
        ("- a", ["a"]),
        ("-1\n-2", ["-1", "-2"]),
        ("1. a\n\n2. b", ["a", "b"]),
        *[
            (body, AMBIGUOUS)
            for body in (
                "Steps:\n- a\n- b",
                "- a\n  and more\n- b",
                "\n- a\n  - b\n- c",
                "- old\n+ new",
                "One paragraph.\n\nAnother.",
                "def f():\n    return 1",
            )
        ],
    ],
)
def test_a_lone_body_in_a_list_is_split_into_items_by_line_or_refused_if_unclear(body, expected):
    field_gives(list[str], f"a={body}", "[a]", expected)
    field_gives(list[str], f"a={body}", "[[a]]", [body.strip()])


@pytest.mark.parametrize(
    ("annotation", "reply", "advice"),
    [
        (str, "<var c>Lyon</var>OUT{x: c}", "Write `<lvar c>…</lvar>`"),
        (str, "&lt;lvar c&gt;Lyon&lt;/lvar&gt;\nOUT{x: [c]}", "Write `<lvar c>…</lvar>`"),
        (int, "OUT{x: c}", "or write a whole number"),
        (Literal["a", "b"], "OUT{x: c}", "or write one of `a`, `b`"),
    ],
)
def test_advice_for_an_undeclared_alias_omits_quoting_where_it_would_mislead(
    annotation, reply, advice
):
    (found,) = Compiler(holder(annotation)).compile(reply).diagnostics
    assert (found.code, advice in found.advice) == ("undeclared-alias", True)
    assert "quotes" not in found.advice


def tangled():
    """Twenty dicts that each hold all twenty, and a list far deeper than Python recurses."""
    nodes = [{} for _ in range(20)]
    for node in nodes:
        node.update(name="a", children=nodes)
    deep = []
    for _ in range(5000):
        deep = [deep]
    return nodes[0], nodes, deep


@pytest.mark.parametrize("annotation", [Any, str, dict, list, Tree, Topic | Tree, list[Tree] | int])
def test_a_result_that_holds_itself_compiles_or_is_refused(annotation):
    for target in (holder(annotation), holder(annotation).model_json_schema()):
        for result in tangled():
            compiled = Compiler(target).compile("<lact a>f()</lact>OUT{x: a}", {"a": result})
            assert compiled.ok or codes(compiled)


def test_calls_are_found_and_replaced_in_what_holds_itself():
    call = ActionCall("a", "f", {}, "f()")
    shared = [call]
    data = {"one": shared, "two": shared}
    data["self"] = data
    assert collect_actions(data) == [call, call]
    replaced = replace_actions(data, {"a": 1})
    assert (replaced["two"], replaced["self"] is replaced) == ([1], True)


class Link(BaseModel):
    next: "Link | None" = None


@pytest.mark.parametrize(
    "target",
    [
        holder(Link),
        {"properties": {"x": {"$ref": "#/$defs/L"}},
         "$defs": {"L": {"type": "array", "items": {"$ref": "#/$defs/L"}}}},
    ],
)  # fmt: skip
def test_a_scalar_for_a_recursive_type_is_not_too_deep(target):
    check("OUT{x: 5}", target, Refused("invalid-value"))


def test_an_optional_model_can_be_null():
    assert loads("OUT{value: null}", Address | None) is None


def test_a_windows_path_in_a_json_body_is_not_decoded():
    field_gives(list[str], r'a=["C:\temp\notes.txt", "a\nb"]', "a", [r"C:\temp\notes.txt", "a\nb"])


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (list[str], r'"[\"a\", \"b\"]"', ["a", "b"]),
        (list[str], '"[]"', []),
        (Topic, """'{"name": "go"}'""", {"name": "go", "about": None}),
        (list[Topic], """'[{"name": "go"}]'""", [{"name": "go", "about": None}]),
        (list[Topic], """['{"name": "go"}']""", [{"name": "go", "about": None}]),
        (dict[str, int], """'{"a": 1}'""", {"a": 1}),
        (list[str], """'["a", "b'""", Refused("invalid-value")),
        (list[str], """['["a"]']""", ['["a"]']),
        (str | list[str], """'["a"]'""", '["a"]'),
        (list[str], '"[1] Smith, 2020"', ["[1] Smith, 2020"]),
        (list[str], '"None"', AMBIGUOUS),
        (list[str], '""', AMBIGUOUS),
        (Topic | None, '"N/A"', AMBIGUOUS),
        (list[str], '["None"]', ["None"]),
    ],
)
def test_a_json_string_given_for_a_list_or_object_is_decoded_unless_in_doubt(
    annotation, value, expected
):
    check_both(f"OUT{{x:{value}}}", holder(annotation), _held(expected))


@pytest.mark.parametrize(
    ("annotation", "entry", "expected"),
    [
        (dict[str, str], 'x(key,value):[["a","b"]]', Refused("invalid-value")),
        (dict[str, str], 'x:[{key:"a",value:"b"}]', Refused("invalid-value")),
        (dict[str, Any], "x:[{a:1},{a:2}]", Refused("invalid-value")),
        (dict[str, int], "x:[{a:1},{b:2}]", {"a": 1, "b": 2}),
        (dict[str, list[str]], 'x:{example.com:["a"]}', {"example.com": ["a"]}),
        (dict[str, list[str]], 'x:{hosts.0:"a"}', {"hosts": ["a"]}),
        (dict[str, Any], "x:{main.py:1}", AMBIGUOUS),
        (dict[str, Any], 'x:{"main.py":1}', {"main.py": 1}),
        (dict[str, Any], "x.a.b:1", {"a": {"b": 1}}),
    ],
)
def test_a_dicts_keys_are_read_as_meant_or_refused(annotation, entry, expected):
    check_both(f"OUT{{{entry}}}", holder(annotation), _held(expected))


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('x:[["About","name"],["a language","go"]]', AMBIGUOUS),
        ('x(name,about):[["Name","About"],["go","a language"]]', AMBIGUOUS),
        ('x(name,about):[{name:"name",about:"about"}]', [{"name": "name", "about": "about"}]),
        ('x(name,about):[["name","a word"]]', [{"name": "name", "about": "a word"}]),
        ('x:[["name","a word"]]', [{"name": "name", "about": "a word"}]),
    ],
)
def test_a_header_is_not_taken_for_a_row(entry, expected):
    check_both(f"OUT{{{entry}}}", holder(list[Topic]), _held(expected))


def test_columns_in_the_quotes_of_a_key_are_not_dropped():
    reply = 'OUT{"topics(about,name)":[["a language","go"]]}'
    check_both(reply, list[Topic], Refused("unknown-field"))
    check(reply, None, {"topics(about,name)": [["a language", "go"]]})


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('<lvar a>go</lvar>OUT{name:"a"}', AMBIGUOUS),
        ('<lact a>f()</lact>OUT{name:"a"}', AMBIGUOUS),
        ('<lvar a>go</lvar>OUT{name:a,about:"a"}', {"name": "go", "about": "a"}),
        ('<lvar go>go</lvar>OUT{name:"go"}', {"name": "go", "about": None}),
        ('<lvar note.go>x</lvar>OUT{name:"go"}', {"name": "go", "about": None}),
        ('<lvar q>x</lvar><lact r>f(q)</lact>OUT{name:["q"],about:r}', {"name": "q", "about": "y"}),
    ],
)
def test_a_string_that_spells_an_unused_alias_is_refused_as_ambiguous(reply, expected):
    check_both(reply, Topic, expected, results={"r": "y"})


def _held(expected):
    return expected if isinstance(expected, Refused) else {"x": expected}


@pytest.mark.parametrize(
    "rest",
    ['; about:"a"', '{about:"a"}', ',{name:"c"}', '\nabout:"a" # why', '\nabout:"a", rank:1'],
)
def test_entries_after_the_brace_are_not_lost(rest):
    check(f'OUT{{name:"go"}}{rest}', Topic, Refused("syntax"))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ('n = "go"\nOUT{name:n}', "`n =` is not a tag"),
        ('OUT{name:"go";about:"a"}', "A comma is missing"),
        ('OUT{name:"go" /* sure */}', "`/* */`"),
    ],
)
def test_the_error_message_names_the_mistake(reply, said):
    assert said in Compiler(Topic).compile(reply).diagnostics[0].message


@pytest.mark.parametrize("bad", ['["ink","many"]', '["ink",1.5]'])
def test_a_bad_row_under_on_error_omit_is_left_out_with_a_warning(bad):
    reply = f'OUT{{value(name,unitCount):[["pen",2],{bad},["pad",3]]}}'
    result = Compiler(list[OnErrorOmit[Stock]]).compile(reply)
    assert [row.name for row in result.value] == ["pen", "pad"]
    assert codes(result, "warning") == ["invalid-value"]
