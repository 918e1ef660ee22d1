"""Tables and the rest of the compact form, against targets."""

from typing import Literal, NotRequired

import pytest
from pydantic import BaseModel, Field, RootModel
from typing_extensions import TypedDict

from lndl_compiler import Compiler, loads
from tests.compiler.checks import Refused, check_both, holder
from tests.conformance.targets import Address, Bank, Card


class Part(BaseModel):
    name: str
    count: int = Field(1, gt=0)
    tags: list[str] = []
    size: Literal["s", "l"] | None = "s"


PEN = {"name": "pen", "count": 1, "tags": [], "size": "s"}


@pytest.mark.parametrize(
    ("annotation", "reply", "expected"),
    [
        (list[Part], 'OUT{x(name,count,tags,size):[["pen",null,null,null]]}',
         [PEN | {"size": None}]),
        (list[Part], 'OUT{x:[{name:"pen",count:null}]}', Refused("invalid-value")),
        (list[Part], "OUT{x(name):[[null]]}", Refused("invalid-value")),
        (list[Part], "<lvar a>pen</lvar><lvar n>2</lvar>OUT{x(name,count,size):[[a,n,l]]}",
         [PEN | {"count": 2, "size": "l"}]),
        (list[Part], '<lvar a>new</lvar>OUT{x(name,tags):[["pen",[a]],["pen",a]]}',
         [PEN | {"tags": ["new"]}] * 2),
        (list[Part], "OUT{x(name,count):[[r,n]]}", [PEN | {"count": 3}]),
        (list[Part] | None, 'OUT{x(name):[["pen"]]}', [PEN]),
        (list[Part] | None, "OUT{x(name):null}", None),
        (Part, 'OUT{x(name):[["pen"]]}', PEN),
        (list[dict[str, int]], "OUT{x(a,b):[[1,null]]}", [{"a": 1}]),
        (list[Card | Bank], 'OUT{x(kind,last4,iban):[["card","1",null],["bank",null,"D"]]}',
         [{"kind": "card", "last4": "1"}, {"kind": "bank", "iban": "D"}]),
        (Part, "<lvar a>pen</lvar><lvar b>a, b</lvar>OUT{x:{name:a,count:2,tags:[b]}}",
         PEN | {"count": 2, "tags": ["a, b"]}),
        (list[str], '<lvar a>one\ntext</lvar>OUT{x:[a,"b"]}', ["one\ntext", "b"]),
        (dict[str, str], '<lvar a>{"k": 1}</lvar>OUT{x:{"a.py":a}}', {"a.py": '{"k": 1}'}),
    ],
)  # fmt: skip
def test_table_cells_and_compact_values_convert_to_the_fields_type_or_are_refused(
    annotation, reply, expected
):
    expected = expected if isinstance(expected, Refused) else {"x": expected}
    check_both(reply, holder(annotation), expected, results={"r": "pen", "n": 3})


@pytest.mark.parametrize("target", [list[Part], RootModel[list[Part]], tuple[Part, ...]])
def test_a_table_in_out_fills_a_target_that_is_itself_a_list(target):
    check_both('OUT{parts(name):[["pen"]]}', target, [PEN])


def test_a_null_cell_leaves_out_a_key_that_is_not_required():
    class Row(TypedDict):
        a: NotRequired[int]
        at: NotRequired[Address]

    assert loads("OUT{x(a,at):[[null,null],[1,null]]}", list[Row]) == [{}, {"a": 1}]


def test_a_call_in_a_cell_waits_for_its_result():
    reply, compiler = '<lact n>count()</lact>OUT{x(name,count):[["pen",n]]}', Compiler(list[Part])
    assert [call.name for call in compiler.compile(reply).calls] == ["n"]
    assert compiler.compile(reply, {"n": 4}).value == [Part(name="pen", count=4)]


@pytest.mark.parametrize("as_schema", [False, True])
@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        ("name,count", '["a",1],["b",-7],["c","x"]',
         [("invalid-value", "-7"), ("invalid-value", '"x"')]),
        ("name,count", '["a",1],["b",-7]', [("invalid-value", "-7")]),
        ("name,cuont", ",".join(['["a",1]'] * 40), [("unknown-field", "cuont")]),
        ("nmae,count", '["a",1],["b",2]', [("unknown-field", "nmae")]),
        ("count", "[1],[2],[3]", [("missing-field", "count")]),
        ("name,count", '["a"],["b",2]', [("row-length", '["a"]')]),
    ],
)  # fmt: skip
def test_an_error_is_placed_once_at_its_cell_or_column(columns, rows, expected, as_schema):
    target, reply = holder(list[Part]), f"OUT{{x({columns}):[{rows}]}}"
    result = Compiler(target.model_json_schema() if as_schema else target).compile(reply)
    assert [(found.code, reply[slice(*found.span)]) for found in result.diagnostics] == expected
