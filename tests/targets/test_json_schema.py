"""JSON Schemas as targets: their references, their dialects, and data that is not JSON."""

import json
import threading
from datetime import date
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lndl_compiler import Compiler, decoding_grammar, loads
from lndl_compiler.schema.dialects import normalized
from lndl_compiler.schema.document import Document
from lndl_compiler.targets.analysis import analyse

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
INTEGER, TEXT, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}


def holding(member, **more):
    return {"type": "object", "properties": {"x": member}, "required": ["x"], **more}


def fits(schema, data):
    return not analyse(schema).validate(data)[1]


def complaint(member, literal):
    (found,) = Compiler(holding(member)).compile(f"OUT{{x: {literal}}}").diagnostics
    return found.message


INNER = {"$id": "https://example.test/in", "$defs": {"n": INTEGER}, "$ref": "#/$defs/n"}


@pytest.mark.parametrize(
    "schema",
    [
        holding(INNER, **{"$defs": {"n": TEXT}}),
        holding({"$ref": "https://example.test/in"}, **{"$defs": {"n": TEXT, "in": INNER}}),
        holding({"$ref": "in"}, **{"$id": "https://example.test/out", "$defs": {"in": INNER}}),
        holding({"$ref": "#n"}, **{"$defs": {"a": {"$anchor": "n", **INTEGER}}}),
        holding({"$dynamicRef": "#n"}, **{"$defs": {"a": {"$dynamicAnchor": "n", **INTEGER}}}),
        holding({"$ref": "#n"}, definitions={"a": {"id": "#n", **INTEGER}}, **DRAFT_4),
        holding({"$ref": "#/definitions/a", **TEXT}, definitions={"a": INTEGER}, **DRAFT_7),
        holding({"$ref": "#/$defs/a%20b~1%C3%A9"}, **{"$defs": {"a b/é": INNER}}),
        holding({"$ref": "#/components/schemas/N"}, components={"schemas": {"N": INTEGER}}),
        holding({"allOf": [{"type": ["string", "number"]}, {"type": ["integer", "null"]}]}),
        holding(INTEGER, **{"$schema": "https://example.test/our-own-draft"}),
        holding({"$ref": "#/$defs/a"}, **{"$defs": {"a": INTEGER, "b": {"$ref": "unused.json"}}}),
        holding({"$ref": "#/$defs/a"}, **{"$id": "My schema", "$defs": {"a": INTEGER}}),
        {"allOf": [{"$ref": "#"}, holding(INTEGER)]},
        {"name": "n", "strict": True, "schema": holding(INTEGER)},
        {"type": "json_schema", "json_schema": {"name": "n", "schema": holding(INTEGER)}},
        {"type": "json_schema", "name": "n", "schema": holding(INTEGER)},
        {"type": "OBJECT", "properties": {"x": {"type": "INTEGER"}}},
    ],
)
def test_binding_validation_and_grammars_find_the_same_type(schema):
    assert loads("<lvar a>7</lvar>OUT{x: a}", schema) == {"x": 7}
    assert not Compiler(schema).compile('OUT{x: "seven"}').ok
    grammar = decoding_grammar(schema, dialect="gbnf").text
    assert "\ninteger ::=" in grammar and "\ncharacter ::=" not in grammar


def test_a_reference_to_a_url_or_file_is_never_fetched(tmp_path):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (file := tmp_path / "n.json").write_text(json.dumps(INTEGER))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/n.json"
        for reference in (url, f"{url}#/a", file.as_uri(), str(file)):
            for member in ({"$ref": reference}, {"not": {"$ref": reference}}):
                with pytest.raises(ValueError, match="which is not in it"):
                    Compiler(holding(member))
        assert fits({"$schema": url, "items": {"$schema": url, "$id": "a", **INTEGER}}, [1])
        server.shutdown()
    assert requests == []


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf", "allOf"])
def test_a_schema_may_refer_to_itself_in_place(keyword):
    looping = {keyword: [{"$ref": "#/$defs/b"}, INTEGER]}
    schema = holding({"$ref": "#/$defs/a"}, **{"$defs": {"a": looping, "b": {"$ref": "#/$defs/a"}}})
    document = Document(schema)
    assert [form["type"] for form in document.forms(document.root["properties"]["x"])] == [
        "integer"
    ]
    assert loads("<lvar a>7</lvar>OUT{x: a}", schema) == {"x": 7}


def test_members_may_inherit_from_their_own_union():
    pet = {"properties": {"name": TEXT}, "anyOf": [{"$ref": "#/$defs/Cat"}]}
    cat = {"allOf": [{"$ref": "#/$defs/Pet"}, {"properties": {"lives": INTEGER}}]}
    schema = {"$ref": "#/$defs/Pet", "$defs": {"Pet": pet, "Cat": cat}}
    assert loads('<lvar a>9</lvar>OUT{name: "a", lives: a}', schema) == {"name": "a", "lives": 9}


def test_schemas_with_600_chained_references_or_30_unions_still_load_a_reply():
    chain = {f"d{n}": {"properties": {"x": {"$ref": f"#/$defs/d{n + 1}"}}} for n in range(600)}
    schema = {"$ref": "#/$defs/d0", "$defs": chain | {"d600": INTEGER}}
    assert loads("OUT{x: {x: {}}}", schema) == {"x": {"x": {}}}
    unions = [{"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(30)]
    data = {f"b{n}": n for n in range(30)}
    assert loads(f"OUT{json.dumps(data)}", {"properties": {}, "allOf": unions}) == data


def test_a_key_that_only_a_condition_names_is_no_typo():
    schema = holding(INTEGER, then={"properties": {"y": TEXT}}, dependentRequired={"y": ["z"]})
    assert loads('OUT{x: 1, y: "a", z: 2}', schema) == {"x": 1, "y": "a", "z": 2}
    assert Compiler(schema).compile("OUT{x: 1, w: 2}").diagnostics[0].code == "unknown-field"


def test_a_pattern_also_applies_to_a_named_property():
    schema = holding({}, patternProperties={"^x": INTEGER})
    assert loads("<lvar a>7</lvar>OUT{x: a}", schema) == {"x": 7}


def test_openapi_and_gemini_schema_dialects_are_understood():
    unset = dict.fromkeys(("any_of", "default", "enum", "items", "max_items", "nullable", "ref"))
    tags = unset | {"type": "ARRAY", "items": unset | {"type": "STRING"}, "max_items": 2}
    either = unset | {"type": None, "any_of": [{"type": "NULL"}, unset | {"ref": "#/defs/n"}]}
    members = {"tags": tags | {"nullable": True}, "max_items": either, "nullable": TEXT}
    assert normalized({"type": "OBJECT", "properties": members, "defs": {"n": INTEGER}}) == {
        "type": "object",
        "properties": {
            "tags": {"type": ["array", "null"], "items": TEXT, "maxItems": 2},
            "max_items": {"anyOf": [NULL, {"$ref": "#/$defs/n"}]},
            "nullable": TEXT,
        },
        "$defs": {"n": INTEGER},
    }
    assert not fits({"minimum": 1, "exclusiveMinimum": True}, 1)
    assert not fits({"type": "ARRAY", "minItems": "1"}, [])
    for member in ({"enum": ["a"], **TEXT}, {"$ref": "#/$defs/n"}, {"allOf": [INTEGER]}):
        schema = holding(member | {"nullable": True}, **{"$defs": {"n": INTEGER}})
        assert fits(schema, {"x": None}) and not fits(schema, {"x": "b"})
        assert not fits(schema | DRAFT_7, {"x": None})


@pytest.mark.parametrize("draft", [{}, DRAFT_4])
@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("date", "2026-01-31", "2026-02-31"),
        ("time", "09:30:00Z", "09:30"),
        ("date-time", "2026-01-31T09:30:00+01:00", "2026-01-31"),
        ("email", "a@example.com", "a"),
        ("ipv4", "192.0.2.1", "192.0.2"),
        ("ipv6", "2001:db8::1", "2001"),
        ("uuid", "00000000-0000-4000-8000-000000000000", "0"),
    ],
)
def test_seven_formats_are_checked(name, right, wrong, draft):
    assert fits({"format": name, **draft}, right) and not fits({"format": name, **draft}, wrong)
    assert all(fits({"format": other, **draft}, "a (") for other in ("uri", "regex", "hostname"))


def test_patterns_are_enforced_without_hanging_and_a_bad_one_is_refused():
    assert not fits({"pattern": r"^(\w+\s?)*$"}, "a" * 5000 + "!")
    assert not fits({"pattern": r"^(?=(\w+\s?)*\1$)"}, "a" * 50 + " b!")
    assert fits({"pattern": r"^\p{L}+$"}, "é") and not fits({"pattern": "^a$"}, "a\n")
    assert fits({"pattern": r"^a{,2}\Z"}, "aa") and not fits({"pattern": r"^a{,2}\Z"}, "aaa")
    with pytest.raises(ValueError, match=r"invalid JSON Schema.*\(a"):
        Compiler({"pattern": "(a"})


def test_cyclic_deep_huge_or_non_json_data_is_validated_without_crashing():
    circle, deep = [], []
    circle.append(circle)
    for _ in range(100_000):
        deep = [deep]
    lists = {"items": {"$ref": "#"}, "uniqueItems": True}
    assert not fits(lists, [circle, circle]) and not fits(lists, deep)
    assert fits({"multipleOf": 0.01, "maximum": 2}, Decimal("1.07"))
    assert fits({"minimum": 0}, 10**4000)
    assert not any(fits({"maximum": 9}, n) for n in (10**4000, 10**5000, Decimal("9" * 5000)))
    assert fits({"additionalProperties": {"maxLength": 1}}, {"\ud800": "\ud800", 1: "a"})
    assert fits(holding({}), {"x": date.max})
    (failure,) = analyse(holding({"type": ["string", "null"]})).validate({"x": date.max})[1]
    assert (failure.path, failure.message) == (("x",), "It is a Python date, which JSON can't hold")


def test_a_pending_call_hides_no_other_error():
    schema = {"properties": {"x": INTEGER, "1": {"maximum": 1}}}
    reply = '<lact a>f()</lact>OUT{x: a, "1": 2}'
    (found,) = Compiler(schema).compile(reply).diagnostics
    assert reply[slice(*found.span)] == "2" and "maximum of 1" in found.message


def test_failures_are_worded_for_a_model():
    assert "such as 2026-01-31T09:30:00Z" in complaint({"format": "date-time"}, '"2026-01-31"')
    assert "only one" in complaint({"oneOf": [{"minimum": 1}, {"minimum": 2}]}, 3)
    either = {"anyOf": [{"maximum": 1}, {"minimum": 5}]}
    assert "maximum of 1; it is less than the minimum of 5" in complaint(either, 3)
    assert 'The key "ab" is longer' in complaint({"propertyNames": {"maxLength": 1}}, "{ab: 1}")
    cat, dog = ({"properties": {"is": {"const": c}, "n": {"maximum": 1}}} for c in ("cat", "dog"))
    (failure,) = analyse({"oneOf": [cat, dog]}).validate({"is": "dog", "n": 2})[1]
    assert failure.path == ("n",)


def test_an_equal_schema_is_analysed_once_and_a_changed_one_anew():
    schema = holding({"const": 1})
    first = analyse(schema)
    assert analyse(holding({"const": 1})) is first
    schema["properties"]["x"]["const"] = True
    first.json_schema()["properties"].clear()
    assert fits(schema, {"x": True}) and not fits(holding({"const": 1}), {"x": True})
    assert first.json_schema() == holding({"const": 1})


@pytest.mark.parametrize(
    ("entries", "value"),
    [
        ("a:1,b:2", {"a": 1, "b": 2}),
        ("a:1", {"a": 1}),
        ("", {}),
        ("rows:[1]", [1]),
        ("value:1", 1),
    ],
)
def test_a_root_with_items_and_no_type_takes_an_object_as_written(entries, value):
    assert Compiler({"items": {"type": "integer"}}).compile(f"OUT{{{entries}}}").value == value


def test_a_failure_deep_in_a_recursive_union_is_one_error():
    """Listed from the top, its failures would number 3 to the power of 25."""
    members = [{"properties": {"k": {"$ref": "#"}, key: {"type": "integer"}}} for key in "xyz"]
    schema = {"type": "object", "anyOf": members}
    result = Compiler(schema).compile("OUT" + "{k:" * 25 + "5" + "}" * 25)
    assert [found.code for found in result.diagnostics] == ["invalid-value"]


def test_a_unions_scalar_uses_another_key_when_a_member_has_a_field_named_value():
    schema = {"anyOf": [{"type": "string"}, {"properties": {"value": {"type": "integer"}}}]}
    assert Compiler(schema).compile('OUT{value_:"a"}').value == "a"


@pytest.mark.parametrize(
    "wrapper",
    [
        {"type": "function", "function": {"name": "f", "parameters": {"type": "integer"}}},
        {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"schema": {"type": "integer"}},
            }
        },
    ],
)
def test_a_schema_is_unwrapped_from_a_function_or_response_format_wrapper(wrapper):
    compiler = Compiler(wrapper)
    assert compiler.compile("OUT{value:1}").value == 1
    assert not compiler.compile('OUT{value:"x"}').ok


def test_a_failure_deep_in_a_recursive_union_is_placed():
    """Listed by the library alone, the errors here would number 3 to the power of 25."""
    term = {"$ref": "#/$defs/Term"}
    forms = [{"type": "object", "properties": {"arg": term, "op": {"const": op}}} for op in "abc"]
    schema = {
        "properties": {"e": term},
        "$defs": {"Term": {"anyOf": [*forms, {"type": "integer"}]}},
    }
    data = "x"
    for _ in range(25):
        data = {"op": "c", "arg": data}
    call = f"<lact a>f(e={json.dumps(data)})</lact>"
    (argument,) = Compiler(tools=[{"name": "f", "parameters": schema}]).compile(call).diagnostics
    (result,) = Compiler(schema).compile("OUT{e: a}", {"a": data}).diagnostics
    assert (argument.code, result.code) == ("invalid-argument", "invalid-value")
    assert all("e.arg.arg.arg" in each.message for each in (argument, result))


@pytest.mark.parametrize(
    "uri", ["urn:our-own", "http://json-schema.org/draft-03/schema#", "::", ""]
)
def test_an_unknown_draft_is_read_as_the_latest(uri):
    own = {"$schema": uri}
    defined = {"$defs": {"n": {**own, "$id": "n", **INTEGER}}}
    schema = own | defined | {"prefixItems": [{"$ref": "#/$defs/n"}, own | INTEGER]}
    assert fits(schema, [1, 2])
    assert not fits(schema, ["x", 2])
    assert Compiler(tools=[{"name": "f", "parameters": own | holding(INTEGER)}])


def test_a_dynamic_reference_is_validated_against_the_type_in_scope():
    def of(name, kind):
        return {"$id": name, "$ref": "list", "$defs": {"t": {"$dynamicAnchor": "T", "type": kind}}}

    anything = {"$defs": {"t": {"$dynamicAnchor": "T"}}}
    generic = {"$id": "list", "type": "array", "items": {"$dynamicRef": "#T"}, **anything}
    both = {"a": of("numbers", "integer"), "b": of("flags", "boolean")}
    two = {"$id": "https://example.test/two", "properties": both, "$defs": {"list": generic}}
    one = of("https://example.test/one", "integer")
    one["$defs"]["list"] = generic
    assert Compiler(two).compile("OUT{a:[1],b:[true]}").value == {"a": [1], "b": [True]}
    assert Compiler(one).compile("<lvar n>7</lvar> OUT{value:[n,8]}").value == [7, 8]
    for schema, reply in [(two, 'OUT{a:["x"]}'), (two, "OUT{b:[1]}"), (one, 'OUT{value:["x"]}')]:
        assert not Compiler(schema).compile(reply).ok
