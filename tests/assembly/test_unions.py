"""Which member of a union a value is, and what the user's validators see."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    WrapValidator,
    create_model,
    field_validator,
    model_validator,
)
from typing_extensions import TypeAliasType, TypedDict

from lndl_compiler import Compiler, loads
from lndl_compiler.passes import Passes
from lndl_compiler.targets.analysis import analyse
from lndl_compiler.targets.shapes import members_to_name
from tests.compiler.checks import Refused, check, codes, holder
from tests.conformance.targets import Address, Bank, Card

AMBIGUOUS = Refused("ambiguous-value")


class Approve(BaseModel):
    reason: str


class Reject(BaseModel):
    reason: str


class Defer(BaseModel):
    reason: str
    until: str | None = None


@dataclasses.dataclass
class Yes:
    pass


@dataclasses.dataclass
class No:
    pass


class Count(BaseModel):
    of: int


class Word(BaseModel):
    of: str


class Cash(BaseModel):
    kind: Literal["cash"] = "cash"
    amount: int


class Credit(BaseModel):
    kind: Literal["credit"] = "credit"
    amount: int


Verdict = Approve | Reject
Money = Annotated[Cash | Credit, Field(discriminator="kind")]
APPROVED, REJECTED = Approve(reason="late"), Reject(reason="late")
LATE = '{reason: "late"}'


@pytest.mark.parametrize(
    ("annotation", "reply", "expected"),
    [
        (Verdict, f"OUT{{x: {LATE}}}", AMBIGUOUS),
        (Verdict, 'OUT{x: "late"}', AMBIGUOUS),
        (Verdict, 'OUT{x.reason: "late"}', AMBIGUOUS),
        (Verdict, '<lvar r>{"reason": "late"}</lvar>OUT{x: r}', AMBIGUOUS),
        (Verdict | None, "<lvar r>late</lvar>OUT{x: [r]}", AMBIGUOUS),
        (Approve | Defer, f"OUT{{x: {LATE}}}", AMBIGUOUS),
        (Count | create_model("Name", text=str), "OUT{x: [5]}", AMBIGUOUS),
        (dict[str, Approve] | dict[str, Reject], f"OUT{{x: {{a: {LATE}}}}}", AMBIGUOUS),
        (dict[str, Approve] | dict[str, Reject], f"OUT{{x.a.Reject: {LATE}}}", {"a": REJECTED}),
        (Yes | No, "OUT{x: {}}", AMBIGUOUS),
        (Money, "OUT{x: {amount: 1}}", AMBIGUOUS),
        (Count | Word, "<lvar a>5</lvar>OUT{x: {of: a}}", AMBIGUOUS),
        (list[Approve] | list[Reject], f"OUT{{x: [{LATE}]}}", AMBIGUOUS),
        (list[Verdict], 'OUT{x(reason): [["late"]]}', AMBIGUOUS),
        (Verdict, "<lvar Approve.reason r>late</lvar>OUT{x: {Reject: {reason: r}}}", AMBIGUOUS),
        (Verdict, "<lvar Approve r>late</lvar>OUT{x: {Reject: r}}", AMBIGUOUS),
        (Verdict, f"OUT{{x: {{Reject: {LATE}}}}}", REJECTED),
        (Verdict, f'OUT{{"x": {{"reject": {LATE}}}}}', REJECTED),
        (Verdict, f"OUT{{x: [{{Reject: {LATE}}}]}}", REJECTED),
        (Verdict, f"OUT{{x.Reject: {LATE}}}", REJECTED),
        (Verdict, 'OUT{x: {Reject.reason: "late"}}', REJECTED),
        (Verdict, 'OUT{x: {Reject: "late"}}', REJECTED),
        (Verdict, '<lvar r>{"Reject": {"reason": "late"}}</lvar>OUT{x: r}', REJECTED),
        (Verdict, '<lvar Reject r>{"reason": "late"}</lvar>OUT{x: r}', REJECTED),
        (Verdict, "<lvar Reject r>late</lvar>OUT{x: {reason: r}}", REJECTED),
        (Verdict, "<lvar Reject.reason r>late</lvar>OUT{r}", REJECTED),
        (Verdict | str, "<lvar Reject r>late</lvar>OUT{x: r}", REJECTED),
        (Verdict | dict, f"OUT{{x: {{Reject: {LATE}}}}}", REJECTED),
        (Reject | dict, f"OUT{{x: {{Reject: {LATE}}}}}", {"Reject": {"reason": "late"}}),
        (Reject | None, f"OUT{{x: {{Reject: {LATE}}}}}", REJECTED),
        (Verdict, "OUT{x: {Reject: {}}}", Refused("missing-field")),
        (Verdict, 'OUT{x: {Reject: {reasn: "late"}}}', Refused("unknown-field")),
        (Verdict, f"OUT{{x: {{Rejct: {LATE}}}}}", Refused("missing-field", "unknown-field")),
        (Yes | No, "OUT{x: {No: {}}}", No()),
        (Money, "OUT{x: {Credit: {amount: 1}}}", Credit(amount=1)),
        (Money, 'OUT{x: {kind: "credit", amount: 1}}', Credit(amount=1)),
        (Money, 'OUT{x: {Cash: {kind: "credit", amount: 1}}}', Refused("invalid-value")),
        (Count | Word, 'OUT{x: {of: "5"}}', Word(of="5")),
        (Word | Count, "OUT{x: {of: 5}}", Count(of=5)),
        (Approve | Defer, 'OUT{x: {reason: "late", until: null}}', Defer(reason="late")),
        (list[Verdict], 'OUT{x: [{Reject: "late"}, {Approve: "late"}]}', [REJECTED, APPROVED]),
        (Sequence[Verdict], 'OUT{x: [{Reject: "late"}]}', [REJECTED]),
        (Sequence[list[Verdict] | int], 'OUT{x: [[{Reject: "late"}]]}', [[REJECTED]]),
        (Mapping[str, Verdict], 'OUT{x: {a: {Reject: "late"}}}', {"a": REJECTED}),
        (list[Verdict], 'OUT{x(Reject.reason): [["late"]]}', [REJECTED]),
        (list[Verdict], "<lvar Reject a>late</lvar><lvar Approve b>late</lvar>OUT{x: [a, a, b]}",
         [REJECTED, REJECTED, APPROVED]),
        (list[Verdict], '<lvar Reject a>{"reason": "late"}</lvar>OUT{x: [a]}', [REJECTED]),
        (list[Approve] | list[Reject], f"OUT{{x: [{{Reject: {LATE}}}]}}", [REJECTED]),
        (list[Approve] | list[Reject], "OUT{x: []}", []),
        (dict[str, Verdict], f"OUT{{x: {{a: {{Reject: {LATE}}}}}}}", {"a": REJECTED}),
        (tuple[Verdict, int], f"OUT{{x: [{{Reject: {LATE}}}, 1]}}", (REJECTED, 1)),
        (TypeAliasType("Alias", Verdict) | Address, f"OUT{{x: {{Reject: {LATE}}}}}", REJECTED),
    ],
)  # fmt: skip
def test_members_that_look_alike_must_be_named(annotation, reply, expected):
    if isinstance(expected, Refused):
        check(reply, holder(annotation), expected)
    else:
        assert loads(reply, holder(annotation)).x == expected


@pytest.mark.parametrize("entries", [f"Reject: {LATE}", f"value: {{Reject: {LATE}}}"])
def test_a_target_that_is_a_union_is_named_in_out(entries):
    assert loads(f"OUT{{{entries}}}", Verdict) == REJECTED
    check(f"OUT{LATE}", Verdict, AMBIGUOUS)


def test_a_schemas_members_give_the_same_data_so_a_name_is_optional():
    schema = holder(Verdict).model_json_schema()
    for written in (LATE, f"{{Reject: {LATE}}}"):
        assert loads(f"OUT{{x: {written}}}", schema) == {"x": {"reason": "late"}}


def test_a_result_that_fits_two_members_must_be_named():
    target, results = holder(list[Verdict]), {"r": {"reason": "late"}}
    check("OUT{x: [r]}", target, AMBIGUOUS, results=results)
    named = loads("OUT{x: [{Reject: r}, {Approve: r}]}", target, results=results)
    assert named.x == [REJECTED, APPROVED]
    assert loads("OUT{x: [r]}", target, results={"r": REJECTED}).x == [REJECTED]
    listed = {"r": [{"reason": "late"}] * 2}
    check("OUT{x: r}", target, AMBIGUOUS, results=listed)
    assert loads("<lact Reject r>f()</lact>OUT{x: r}", target, results=listed).x == [REJECTED] * 2
    assert loads("<lact Reject r>f()</lact>OUT{x: r}", target, results={"r": "late"}).x == [
        REJECTED
    ]
    assert loads("OUT{x: r}", target, results={"r": [REJECTED, APPROVED]}).x == [REJECTED, APPROVED]


def test_the_member_that_the_data_fills_is_taken_with_a_warning():
    result = Compiler(holder(Cash | create_model("Plain", amount=int))).compile("OUT{x:{amount:1}}")
    assert (type(result.value.x).__name__, codes(result, "warning")) == ("Plain", AMBIGUOUS.codes)


class Cents(TypedDict):
    cents: int


@pytest.mark.parametrize(
    ("annotation", "names"),
    [
        (Verdict | Address | None, ["Approve", "Reject"]),
        (Approve | Defer, ["Approve", "Defer"]),
        (Money, ["Cash", "Credit"]),
        (Card | Bank, []),
        (Cents | TypedDict("Pence", {"cents": int}), []),
        (holder(Verdict).model_json_schema()["$defs"]["Reject"], []),
    ],
)
def test_only_look_alike_members_that_build_different_classes_need_a_class_name(annotation, names):
    assert [model.names[0] for model in members_to_name(analyse(annotation).shape)] == names


def test_validators_and_constraints_tell_members_apart_and_run_once():
    seen = []

    def with_remainder(wanted):
        def checked(number):
            seen.append(wanted)
            assert number % 2 == wanted
            return number * 10

        return Annotated[int, AfterValidator(checked)]

    even, odd = create_model("Even", n=with_remainder(0)), create_model("Odd", n=with_remainder(1))
    value = loads("OUT{x: {n: 3}}", holder(even | odd)).x
    assert (type(value), value.n, seen) == (odd, 30, [0, 1])


def test_a_discriminator_function_chooses_the_union_member():
    members = Annotated[Approve, Tag("ok")] | Annotated[Reject, Tag("late")]
    target = holder(Annotated[members, Discriminator(lambda data: data["reason"])])
    assert loads(f"OUT{{x: {LATE}}}", target).x == REJECTED


@pytest.mark.parametrize(
    ("make", "written", "plain"),
    [
        (lambda m: m | Address, "{n: 1}", {"n": 1}),
        (lambda m: m | str | None, "{n: 1}", {"n": 1}),
        (lambda m: m | Count | create_model("Twin", n=int), "{Seen: {n: 1}}", {"n": 1}),
        (lambda m: list[m] | str, "[{n: 1}]", [{"n": 1}]),
        (lambda m: list[m] | list[Address], "[{n: 1}]", [{"n": 1}]),
        (lambda m: dict[str, list[m | Address] | int], "{a: [{n: 1}]}", {"a": [{"n": 1}]}),
    ],
)
@pytest.mark.parametrize("outer", ["before", "after"])
def test_each_validator_runs_once_on_what_pydantic_would_give_it(make, written, plain, outer):
    calls = []

    def record(name, data, info):
        calls.append((name, type(data) if name.endswith("after") else deepcopy(data), info.context))
        return data

    class Seen(BaseModel):
        n: Annotated[int, AfterValidator(lambda data, info: record("field", data, info) * 100)]

        @model_validator(mode="before")
        @classmethod
        def before(cls, data, info):
            return record("before", data, info)

        @model_validator(mode="after")
        def after(self, info):
            return record("after", self, info)

    class Outer(BaseModel):
        x: make(Seen)

        @field_validator("x", mode=outer)
        @classmethod
        def around(cls, data, info):
            return record(f"outer {outer}", data, info)

    value = loads(f"OUT{{x: {written}}}", Outer, context="c")
    ours = calls.copy()
    assert [name for name, _, _ in ours].count("field") == 1
    calls.clear()
    assert value == Outer.model_validate({"x": plain}, context="c")
    assert ours == [call for call in calls if call in ours]
    assert len(ours) == 4


def shouted(rows):
    return [{"reason": row["reason"].upper()} for row in rows]


@pytest.mark.parametrize(
    ("prepare", "expected"),
    [
        (deepcopy, "Reject:b Approve:a Reject:a"),
        (lambda rows: rows[::-1], "Reject:a Approve:a Reject:b"),
        (lambda rows: deepcopy(rows[1:]), "Approve:a Reject:a"),
        (shouted, None),
        (lambda rows: shouted(rows[1:]), None),
    ],
)  # fmt: skip
def test_member_choices_survive_a_validators_copy_or_reorder_or_are_refused(prepare, expected):
    target = holder(Annotated[list[Verdict], BeforeValidator(prepare)])
    value = Compiler(target).compile('OUT{x: [{Reject: "b"}, {Approve: "a"}, {Reject: "a"}]}').value
    assert (value and " ".join(f"{type(v).__name__}:{v.reason}" for v in value.x)) == expected


def test_the_only_named_member_is_still_chosen_after_a_validator_edits_its_data():
    target = holder(Annotated[list[Verdict], BeforeValidator(shouted)])
    assert loads('OUT{x: [{Reject: "b"}]}', target).x == [Reject(reason="B")]


def test_member_choices_stay_with_their_fields_when_a_validator_copies_the_data():
    class Both(BaseModel):
        first: Verdict
        second: Verdict

        @model_validator(mode="before")
        @classmethod
        def copied(cls, data):
            return deepcopy(data)

    both = loads('OUT{second: {Approve: "late"}, first: {Reject: "late"}}', Both)
    assert (both.first, both.second) == (REJECTED, APPROVED)


def test_the_named_member_is_chosen_under_a_custom_init_or_a_lazy_iterable():
    class Own(BaseModel):
        x: list[Verdict]

        def __init__(self, **data):
            super().__init__(**data)

    assert loads('OUT{x: [{Reject: "late"}]}', Own).x == [REJECTED]
    assert list(loads('OUT{x: [{Reject: "late"}]}', holder(Iterable[Verdict])).x) == [REJECTED]


class Colour(Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("annotation", "written", "given", "cleaned"),
    [
        (list[str], '"a, b"', "a, b", ["a", "b"]),
        (Address, '"Lyon, FR"', "Lyon, FR", {"city": "Lyon", "country": "FR"}),
        (Count, '{of: "$5"}', {"of": "$5"}, {"of": 5}),
        (Count, '{of: "5"}', {"of": "5"}, {"of": 5}),
        (Count, "{of: null}", {"of": None}, {"of": 0}),
        (list[Colour], '["red"]', ["red"], ["red"]),
        (Colour | None, '""', "", None),
        (Card | Bank, '{iban: "D"}', {"iban": "D"}, {"kind": "bank", "iban": "D"}),
        (Card | Bank, '{kind: "wire", iban: "D"}', {"kind": "wire", "iban": "D"},
         {"kind": "bank", "iban": "D"}),
    ],
)  # fmt: skip
def test_a_validator_that_runs_first_gets_literals_as_written(annotation, written, given, cleaned):
    seen = []
    first = BeforeValidator(lambda data: seen.append(data) or cleaned)
    around = WrapValidator(lambda data, handler: seen.append(data) or handler(cleaned))
    for validator in (first, around):
        assert Compiler(holder(Annotated[annotation, validator])).compile(f"OUT{{x: {written}}}").ok
    assert repr(seen) == repr([given, given])


@pytest.mark.parametrize("written", ["true", '"nan"', '"12.000"'])
def test_a_doubtful_number_is_still_refused_under_a_before_validator(written):
    target = holder(Annotated[list[int], BeforeValidator(lambda data: data)])
    assert not Compiler(target).compile(f"OUT{{x: [{written}]}}").ok


@pytest.mark.parametrize("reply", ["OUT{x: {of: 1}}", "<lvar a>1</lvar>OUT{x: {of: a}}"])
@pytest.mark.parametrize("rival", [None, Count])
@pytest.mark.parametrize(("error", "is_kept"), [(OSError("down"), True), (KeyError(1), False)])
def test_a_validators_own_failure_is_kept_for_the_host(reply, rival, error, is_kept):
    runs = []

    def fail(value: Any):
        runs.append(value)
        raise error

    checked = create_model("Checked", of=Annotated[int, AfterValidator(fail)])
    passes = Passes(holder(checked | rival if rival else checked))
    compiled = passes.assemble(passes.read(reply), {})
    assert (compiled.host_failure, runs) == (error if is_kept else None, [1])
    assert not compiled.result.ok or (rival and not is_kept)
