import os
import re
import subprocess
import sys
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, HttpUrl, field_validator

from examples.invoice.schema import Invoice
from examples.review.schema import Review
from lndl_compiler import Compiler, Success
from tests.bridge.support import TOOLS, say, start
from tests.conformance import targets

POLICIES = ["inline", "lndl", "lndl-calls"]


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


class Picky(BaseModel):
    word: str

    @field_validator("word")
    @classmethod
    def only_one(cls, word):
        assert word == "swordfish"
        return word


def examples(guidance):
    return re.findall(r"^```lndl\n.*?^```$", guidance, re.MULTILINE | re.DOTALL)


MODELS = [Invoice, Review, Strict]
MODELS += [
    value
    for value in vars(targets).values()
    if isinstance(value, type) and issubclass(value, BaseModel)
    if value.__module__ == targets.__name__
]
SCHEMAS = [model.model_json_schema() for model in (Invoice, Review, Strict)]


@pytest.mark.parametrize("target", [None, int, list[Cat], dict[str, int], *MODELS, *SCHEMAS])
def test_the_example_is_an_answer(target):
    turn = start(target=target, tools=())
    (example,) = examples(turn.guidance)
    assert isinstance(say(turn, example), Success)


@pytest.mark.parametrize("policy", POLICIES)
def test_the_example_round_calls(policy):
    turn = start(policy)
    assert [call.function for call in say(turn, examples(turn.guidance)[1]).calls] == ["read"]


def test_an_example_that_the_target_would_refuse_is_not_shown():
    guidance = start(target=Picky, tools=()).guidance
    assert "another schema" in guidance and Compiler().compile(examples(guidance)[0]).ok


def test_the_whole_schema_is_shown():
    guidance = start(target=Strict).guidance
    for line in (
        "Strict:  # Everything at once.",
        "  lives: integer (maximum 9, minimum 7)  # How many are left",
        '  kind: "dog"',
        "  pet: Cat | Dog",
        "  tags: list[string] (minItems 3, uniqueItems true)",
        "  parts: list[Strict] = []",
        "  scores: dict[string, number]",
    ):
        assert f"\n{line}\n" in guidance


def test_tools_appear_as_calls_except_where_the_host_sends_them():
    def find(text: Annotated[str, Field(description="What to find")], pet: Dog | None = None):
        """Search.

        Slowly."""

    shown = "find(text: string, pet: Dog | null = null)\n  Search.\n\n  Slowly.\n  text: What to"
    guidance = start(tools=[find], max_calls_per_round=5).guidance
    assert shown in guidance and '  Dog:\n    kind: "dog"' in guidance
    assert "every read that you already know you need, up to 5 calls" in guidance.split("\n")[-1]
    assert shown not in start("lndl", tools=[find]).guidance
    assert "every read" not in start("lndl").guidance + start("inline").guidance


def test_only_what_the_policy_allows_is_taught():
    assert not re.search("lact|note|round", start(tools=()).guidance.replace("around", ""))
    assert "stands for its result" not in start().guidance
    assert "never both" not in start("inline").guidance
    assert "To see results first" not in start("inline", round_budget=1).guidance


@pytest.mark.parametrize("policy", POLICIES)
def test_the_fixed_part_is_short_and_comes_first(policy):
    guidance = start(policy, tools=TOOLS[2:], sequential=True, terminal_tools="done").guidance
    assert len(guidance) < 2000
    rules = start(policy).guidance.partition("\n\n")[0]
    assert len(rules) > 500 and start(policy, Invoice).guidance.startswith(rules)


def test_the_command_prints_the_same_bytes_in_any_process():
    command = [sys.executable, "-c", "from runtime_bridge.cli.main import main; main()", "prompt"]
    command += ["--schema", "examples/invoice/schema.py:Invoice"]
    command += ["--tools", "tests.bridge.support:TOOLS"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "1"})
    assert printed.decode() == start(target=Invoice).guidance + "\n"
