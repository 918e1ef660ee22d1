"""Literal data that is valid comes back unchanged, from a run or from single values."""

import json
from copy import deepcopy
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, create_model

from lndl_compiler import Compiler, loads
from lndl_compiler.syntax import parser
from tests.compiler.checks import Refused, check, holder
from tests.compiler.runs import check_runs


class Colour(Enum):
    RED = "red"
    NONE = "none"


class Level(IntEnum):
    ONE = 1


TEXTS = ["", "a", "80", "1.50", "null", "none", "true", "Red", "red", "2026-01-31", "[1]", "a\nb"]
texts, numbers = st.sampled_from(TEXTS), st.sampled_from([0, 1, -7, 1.5, 12.0])
any_json = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab1"), inner),
    max_leaves=4,
)
#: Types, each with the JSON data that is valid for it as written.
LEAVES = [
    (str, texts),
    (int, st.integers(-9, 99)),
    (float, numbers),
    (bool, st.booleans()),
    (None, st.none()),
    (Literal["true", True, 1, "80"], st.sampled_from(["true", True, 1, "80"])),
    (Annotated[int, Field(gt=0)], st.integers(1, 9)),
    (Any, any_json),
]
OTHERS = [
    (Decimal, numbers),
    (date, st.just("2026-01-31")),
    (Colour, st.sampled_from(["red", "none"])),
    (Level, st.just(1)),
    (Annotated[list[int], BeforeValidator(lambda data: data)], st.just([1])),
]


def containers(inner):
    def model(a, b):
        made = create_model("Made", a=(a[0], ...), b=(b[0], None))
        return made, st.fixed_dictionaries({"a": a[1]}, optional={"b": b[1]})

    return st.one_of(
        inner.map(lambda a: (list[a[0]], st.lists(a[1], max_size=3))),
        inner.map(lambda a: (dict[str, a[0]], st.dictionaries(texts, a[1], max_size=2))),
        st.builds(lambda a, b: (tuple[a[0], b[0]], st.tuples(a[1], b[1])), inner, inner),
        st.builds(lambda a, b: (Annotated[a[0], 0] | b[0], a[1] | b[1]), inner, inner),
        st.builds(model, inner, inner),
    )


def types(leaves):
    return st.recursive(st.sampled_from(leaves), containers, max_leaves=4)


@settings(max_examples=80)
@given(types(LEAVES), st.data())
def test_valid_data_comes_back_unchanged(made, data):
    target = holder(made[0])
    for _ in range(3):
        text = json.dumps({"x": data.draw(made[1])})
        by_type = target.model_validate_json(text)
        # An alias beside the data leaves it all to the binder.
        for reply in (f"OUT{text}", f"<lvar note.unused>1</lvar>OUT{text}"):
            assert loads(reply, target.model_json_schema()) == json.loads(text)
            assert loads(reply, target).model_dump() == by_type.model_dump()


@settings(max_examples=80)
@given(types(LEAVES + OTHERS), st.data())
def test_a_run_gives_what_its_opened_values_would(made, data):
    annotation = list[create_model("Row", a=(made[0], ...), b=(int, 0))]
    for target in (annotation, holder(annotation), TypeAdapter(annotation).json_schema(), None):
        compiler = Compiler(target)
        rows = data.draw(st.lists(st.tuples(made[1] | any_json, numbers | st.none()), max_size=2))
        objects = json.dumps({"x": [{"a": a, "b": b or 0} for a, b in rows]})
        for reply in (f"OUT{objects}", f"OUT{{x(a,b):{json.dumps(rows)}}}"):
            check_runs(compiler, reply)


@pytest.mark.parametrize("as_schema", [False, True])
def test_usual_data_builds_no_nodes(as_schema, monkeypatch):
    monkeypatch.setattr(parser, "_open_out", pytest.fail)
    row = create_model("Row", a=str | None, b=float, c=Colour, d=list[int], e=date, f=Decimal)
    target = holder(list[row] | None)
    compiler = Compiler(target.model_json_schema() if as_schema else target)
    result = compiler.compile('OUT{x(a,b,c,d,e,f):[[null,1,"red",[2],"2026-01-31",1.50]]}')
    assert result.ok


def test_a_validator_runs_once_though_the_data_is_refused():
    seen = []
    target = holder(list[Annotated[int, Field(gt=0), AfterValidator(seen.append)]])
    (found,) = Compiler(target).compile("OUT{x:[1,-2]}").diagnostics
    assert (found.span, seen) == ((9, 11), [1])


THING = {"type": "object", "properties": {"a": {"type": "integer"}}}
LIST_OF = {"type": "array", "items": THING}


@pytest.mark.parametrize(
    ("schema", "data"),
    [
        ({"anyOf": [{"type": "integer"}, {"type": "string", "format": "port"}]}, "80"),
        ({"type": ["string", "null"], "format": "uri"}, ""),
        ({"anyOf": [LIST_OF, THING]}, {"a": 1}),
        ({"properties": {"a": {"type": "string"}}}, ["no", "object"]),
        ({"items": {"type": "integer"}}, 5),
        ({"anyOf": [{"items": {"$ref": "#/properties/x"}, "type": "array"}, THING]}, {"a": 1}),
    ],
)
def test_data_that_a_json_schema_accepts_is_not_converted(schema, data):
    assert loads(f"OUT{json.dumps({'x': data})}", {"properties": {"x": schema}}) == {"x": data}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [("OUT{a: 1}", {"a": 1}), ("OUT{value: [1]}", [1]), ("OUT{numbers: [1]}", [1])],
)
def test_a_dict_or_list_target_accepts_either_as_a_type_or_a_json_schema(reply, expected):
    target = dict[str, int] | list[int]
    assert loads(reply, target) == loads(reply, TypeAdapter(target).json_schema()) == expected


def test_valid_data_under_the_targets_own_name_is_not_unwrapped():
    check("OUT{thing: {a: 1}}", THING | {"title": "Thing"}, Refused("unknown-field"))
    check("OUT{thing: {a: 1}}", THING | {"title": "Thing", "required": ["a"]}, {"a": 1})


@pytest.mark.parametrize("written", ["64.90", "1.234567890123456789"])
@pytest.mark.parametrize("before", ["", "<lvar note.unused>1</lvar>"])
def test_a_decimals_schema_gives_a_number_that_keeps_its_digits(written, before):
    target = holder(Decimal)
    data = deepcopy(loads(f"{before}OUT{{x: {written}}}", target.model_json_schema()))
    assert json.dumps(data) == json.dumps({"x": float(written)})
    assert str(target.model_validate(data).x) == written
