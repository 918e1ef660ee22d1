"""`Compiler` and `loads` as a program sees them."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import lndl_compiler as lndl
from lndl_compiler import (
    Compiler,
    LNDLError,
    loads,
)
from lndl_compiler.syntax.grammar import lark_parser
from tests.compiler.checks import codes
from tests.conformance.targets import Address, Row, WithAddress


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("\nOUT{city: 1%}", lndl.ParseError),
        ("OUT{city: [a], country: 'x'}", lndl.MissingLvarError),
        ("OUT{city: 'x'}", lndl.MissingFieldError),
        ("<lvar Other.x a>1</lvar>OUT{address: [a]}", lndl.TypeMismatchError),
        ("<lact a>f(</lact>", lndl.InvalidConstructorError),
        ("<lact a>f()</lact>", lndl.LNDLError),
        ("<lvar note.a>1</lvar>", lndl.LNDLError),
    ],
)
def test_loads_raises_errors_that_pickle(reply, kind):
    with pytest.raises(lndl.LNDLError) as caught:
        loads(reply, Address)
    error, copy = caught.value, pickle.loads(pickle.dumps(caught.value))
    assert type(error) is type(copy) is kind
    assert (str(copy), copy.diagnostics) == (
        str(error),
        Compiler(Address).compile(reply).diagnostics,
    )


@pytest.mark.parametrize("target", [WithAddress, WithAddress.model_json_schema()])
def test_compilers_and_results_pickle(target):
    compiler = pickle.loads(pickle.dumps(Compiler(target, allow=["multiple-out"])))
    for reply in ("<lact a>f(1)</lact>OUT {address: [a, 'FR']} OUT{}", "OUT{address: [a]}"):
        result = compiler.compile(reply)
        assert result.ok == ("lact" in reply)
        assert pickle.loads(pickle.dumps(result)) == result


def test_threads_can_share_a_compiler():
    compiler = Compiler(Row)
    replies = [f"{' ' * n}{{lvar a}}{n}{{/lvar}} OUT{{desc: a, qty: a}}" for n in range(300)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(compiler.compile, replies)) == [*map(compiler.compile, replies)]


def test_reply_size_and_the_number_of_diagnostics_are_limited():
    assert codes(Compiler(max_chars=8).compile("OUT{x: 1}")) == ["too-large"]
    assert codes(Compiler().compile("OUT{}" + " " * 16 * 1024 * 1024)) == ["too-large"]
    result = Compiler().compile("<lact a f()</lact>" * 500)
    assert (len(codes(result)), len(codes(result, "info"))) == (100, 100)


def test_a_bad_option_target_or_reply_type_raises():
    with pytest.raises(ValueError, match="`syntax` can't be allowed"):
        Compiler(allow={"syntax"})
    with pytest.raises(TypeError, match="can't be a target"):
        Compiler(Compiler)
    with pytest.raises(TypeError, match="bytes"):
        Compiler().compile(b"OUT{}")


def test_small_model_replies_give_a_value_calls_or_placed_errors():
    log = Path(__file__).parents[2] / "examples/logs/small_model.jsonl"
    outcomes = {}
    for record in map(json.loads, log.read_text(encoding="utf-8").splitlines()):
        result = Compiler().compile(record["text"])
        outcomes[record["model"][8:12], record["task"]] = set(codes(result))
        assert result.ok == (result.value is not None or bool(result.calls))
    assert outcomes["360m", "book"] == set()
    assert outcomes["360m", "city"] == {"missing-out"}
    assert outcomes["360m", "weather"] == {"unclosed-tag", "truncated"}
    assert outcomes["360m", "two_calls"] == {"syntax"}
    assert outcomes["135m", "mixed"] == {"invalid-call"}


def test_the_default_prompt_holds_an_example_that_compiles():
    result = Compiler().compile(lndl.get_lndl_system_prompt())
    assert (result.diagnostics, [call.function for call in result.calls]) == ((), ["stock"])


def test_the_grammar_has_no_conflicts():
    from lark.parsers.lalr_analysis import LALR_Analyzer

    analysis = LALR_Analyzer(lark_parser().parser.parser_conf, strict=True)
    analysis.compute_lalr()
    assert analysis.parse_table.states


def test_loads_takes_the_finish_reason():
    assert loads("OUT{n: 1}", truncated="stop") == {"n": 1}
    with pytest.raises(LNDLError, match="truncated"):
        loads("OUT{n: 1}", truncated="length")


@pytest.mark.parametrize("body", ['["x"]]', '{"a":1}}', '["x",\n]]]'])
def test_a_body_with_a_closer_too_many_is_refused(body):
    with pytest.raises(LNDLError, match="not valid JSON"):
        loads(f"<lvar a>{body}</lvar> OUT{{n: [a]}}", list[dict])
