"""The grammar's devices, and its tokens for runs of literals."""

import json
import pickle
import random
from copy import deepcopy
from typing import Annotated, Any

import pytest
from hypothesis import given
from lark import Lark
from pydantic import BeforeValidator, create_model

from lndl_compiler import Compiler, Lexer
from lndl_compiler.syntax.grammar import grammar_text
from lndl_compiler.syntax.nodes import Run, walk
from tests.compiler.checks import codes, holder
from tests.compiler.runs import check_runs
from tests.compiler.strategies import SCALARS, noise, write_block

ROW = create_model("Row", name=str, count=(int, 1))


def test_lark_compiles_keep_not_and_then_to_possessive_and_lookahead_regexes():
    devices = [
        line
        for line in grammar_text().split("\n")
        if line.startswith(("KEEP:", "NOT:", "THEN:", "END:"))
    ]
    terminals = (
        'A: "a"+ KEEP\nB: "b"* KEEP "c"? KEEP "d"\nC: NOT "a" END "c"\nD: "d" THEN ("a" | "b") END'
    )
    built = Lark("\n".join([*devices, terminals, "start: A B C D"]), parser="lalr")
    assert {each.name: each.pattern.to_regexp() for each in built.terminals} == {
        "A": "(?:a)++",
        "B": "(?:b)*+(?:c)?+d",
        "C": "(?!a)c",
        "D": "d(?=(?:a|b))",
    }


def runs_in(reply):
    return sum(type(node) is Run for node in walk(Compiler().compile(reply).program))


def test_generated_blocks_compile_the_same_with_runs_opened_or_not():
    rng = random.Random(0)
    blocks = [write_block(rng) for _ in range(600)]
    for block in blocks:
        check_runs(Compiler(), block)
    assert sum(map(bool, map(runs_in, blocks))) > 50


@pytest.mark.parametrize("target", [None, holder(list[ROW]), holder(list[ROW]).model_json_schema()])
@pytest.mark.parametrize(
    "frame", ["OUT{x:[%s]}", "OUT{x(name,count):[%s]}", "OUT {x=[%s]}", "<lact c>f(x=[%s])</lact>"]
)
def test_mixed_lists_compile_the_same_with_runs_opened_or_not(frame, target):
    rng, compiler, runs = random.Random(0), Compiler(target), 0
    for _ in range(40):
        usual = rng.choice(['["n",2]', '{name:"n",count:249}', "1", '"x"'])
        odd = [*SCALARS, *(f'["n",{each}]' for each in SCALARS), '["name","count"]', "{count:1}"]
        items = [rng.choice(odd) if rng.random() < 0.08 else usual for _ in range(20)]
        reply = "<lvar a>5</lvar>" + frame % rng.choice([",", ", "]).join([*items, "[a,a]"])
        check_runs(compiler, reply)
        runs += runs_in(reply)
    assert runs > 5


@given(noise)
def test_random_text_compiles_the_same_with_runs_opened_or_not(text):
    check_runs(Compiler(), text)


@pytest.mark.parametrize(("inner", "levels"), [("1", 0), ("[a]", 1), ("[[a]]", 2), ("[1]," * 9, 1)])
@pytest.mark.parametrize("depth", [30, 31, 32, 33])
def test_a_run_counts_towards_the_limit_of_depth(depth, inner, levels):
    result = Compiler().compile(f"<lvar a>1</lvar>OUT{{x:{'[' * depth}{inner}{']' * depth}}}")
    assert codes(result) == ["too-deep"] * (depth + levels > 32)


def test_one_alias_leaves_the_rest_of_a_table_in_runs():
    rows = ",".join(['["n",1]'] * 20)
    reply = f"<lvar a>m</lvar>OUT{{x(name,count):[{rows},[a,2],{rows}]}}"
    assert runs_in(reply) == 2
    result = pickle.loads(pickle.dumps(Compiler().compile(reply)))
    assert [row["name"] for row in result.value["x"]] == ["n"] * 20 + ["m"] + ["n"] * 20
    assert result.program.out_block.fields["x"][40] == {"name": "n", "count": 1}


@pytest.mark.parametrize("other", ["", ",y:'z'"])
def test_a_validator_cannot_change_the_ast(other):
    def spoil(rows):
        rows[0]["a"].clear()
        return rows

    target = create_model("Spoiled", x=Annotated[Any, BeforeValidator(spoil)], y=(str, ""))
    reply = f"OUT{{x:{json.dumps([{'a': [1]}] * 9)}{other}}}"
    runs = [n for n in walk(Compiler(target).compile(reply).program) if type(n) is Run]
    assert runs == deepcopy([n for n in walk(Compiler().compile(reply).program) if type(n) is Run])


def test_the_lexer_shows_no_fast_token_and_gives_a_header_as_a_key():
    tokens = Lexer("OUT{a:1,b(c,d(e)):[]}").tokenize()
    assert [(token.type.name, token.value) for token in tokens] == [
        *(("OUT_OPEN", "OUT{"), ("KEY", "a:"), ("NUMBER", "1"), ("SEPARATOR", ",")),
        *(("KEY", "b(c,d(e)):"), ("BRACKET_OPEN", "["), ("BRACKET_CLOSE", "]")),
        *(("BRACE_CLOSE", "}"), ("EOF", "")),
    ]


def test_an_ellipsis_written_as_a_unicode_escape_is_still_refused_as_ambiguous():
    result = Compiler(list[dict[str, str]]).compile('OUT{rows:[{a:"x"},{a:"\\u2026"}]}')
    assert [each.code for each in result.diagnostics] == ["ambiguous-value"]
