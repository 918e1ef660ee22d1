"""A function's parameter whose union has members that look alike."""

from dataclasses import dataclass

import pytest
from pydantic import BaseModel, field_validator

from lndl_compiler import Compiler
from lndl_compiler.internal import read_tools
from tests.targets.support import invoke

validated = []


class Approve(BaseModel):
    reason: str


class Reject(BaseModel):
    reason: str
    code: int = 0

    @field_validator("reason")
    @classmethod
    def _count(cls, reason):
        validated.append(reason)
        return reason


@dataclass
class Count:
    reason: int


class Case(BaseModel):
    verdicts: list[Approve | Reject]
    appeal: "Case | None" = None


def decide(verdict: Approve | Reject | Count | str | None = None, case: Case | None = None):
    return verdict or case


COMPILER = Compiler(tools=[decide], chains=True)
LATE = Reject(reason="late")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('verdict={Reject:{reason:"late"}}', LATE),
        ('verdict={Approve:{reason:"fine"}}', Approve(reason="fine")),
        ("verdict={Reject:r}", LATE),
        ('verdict={reason:"late",code:2}', Reject(reason="late", code=2)),
        ("verdict={reason:3}", Count(3)),
        ('verdict="Reject"', "Reject"),
        (
            'case={verdicts:[],appeal:{verdicts:[{Reject:{reason:"late"}}]}}',
            Case(verdicts=[], appeal=Case(verdicts=[LATE])),
        ),
    ],
)
def test_the_member_is_the_one_that_is_named_or_shown_by_its_data(written, expected):
    validated.clear()
    (call,) = COMPILER.compile(f"<lact d>decide({written})</lact>", {"r": LATE}).calls
    assert validated == []
    assert invoke(read_tools([decide])["decide"], call.arguments) == expected
    assert len(validated) <= 1


@pytest.mark.parametrize(
    "written", ['verdict={reason:"late"}', "verdict=r", 'case={verdicts:[{reason:"late"}]}']
)
def test_data_that_fits_several_members_is_refused(written):
    result = COMPILER.compile(f"<lact d>decide({written})</lact>", {"r": Approve(reason="fine")})
    (found,) = result.diagnostics
    assert (found.code, result.calls) == ("invalid-argument", [])
    assert "`{Approve: …}` or `{Reject: …}`" in found.message


def test_a_named_member_that_does_not_fit_becomes_no_other():
    assert not COMPILER.compile("<lact d>decide(verdict={Reject:{reason:3.5}})</lact>").ok


def test_a_tools_schema_requires_the_class_name_of_each_look_alike_member():
    members = read_tools([decide])["decide"].parameters["properties"]["verdict"]["anyOf"]
    assert [each["required"] for each in members[:3]] == [["Approve"], ["Reject"], ["Count"]]


def test_lists_of_members_that_look_alike_are_named_too():
    def file(all_of: list[Approve] | list[Reject]):
        return all_of

    compiler = Compiler(tools=[file])
    assert not compiler.compile('<lact f>file([{reason:"late"}])</lact>').ok
    for written, expected in [('{Reject:[{reason:"late"}]}', [LATE]), ("[]", [])]:
        (call,) = compiler.compile(f"<lact f>file({written})</lact>").calls
        assert invoke(read_tools([file])["file"], call.arguments) == expected
