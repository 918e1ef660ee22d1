"""`Compiler`, `loads` and the stage functions as a program sees them."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import BaseModel

import lndl_compiler as lndl
from lndl_compiler import (
    ActionCall,
    Compiler,
    Lact,
    LNDLError,
    Lvar,
    OutBlock,
    Program,
    RLvar,
    loads,
)
from lndl_compiler.syntax.grammar import grammar_text, lark_parser
from tests.compiler.checks import codes, fenced
from tests.conformance.targets import Address, AnswerCaveat, Row, WithAddress

CALL = ActionCall("a", "f", {}, "f()")


def parse(text, **options):
    return lndl.Parser(lndl.Lexer(text).tokenize(), source_text=text).parse(**options)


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


def test_limits():
    assert codes(Compiler(max_chars=8).compile("OUT{x: 1}")) == ["too-large"]
    assert codes(Compiler().compile("OUT{}" + " " * 16 * 1024 * 1024)) == ["too-large"]
    result = Compiler().compile("<lact a f()</lact>" * 500)
    assert (len(codes(result)), len(codes(result, "info"))) == (100, 100)


def test_misuse_is_an_exception():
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


def test_extract_and_normalize():
    reply = "Hi\r\n  ```lndl\r\n  a\r\n   b\r\n  ```\n~~~LNDL\nc\n~~~\n```text\nd\n```\n```lndl\ne"
    assert lndl.extract_lndl_blocks(reply) == ["a\n b\n", "c\n"]
    assert lndl.extract_lndl_blocks("<lvar a>1</lvar>") == []
    assert lndl.normalize_lndl_text(fenced("a") + "\n" + fenced("b")) == "a\n\n\nb\n"
    for text in ("", "plain\r\n```py\nx\n```\n"):
        assert lndl.normalize_lndl_text(text) == text


def test_tokens_are_the_grammars_terminals_and_cover_the_text():
    text = "Hi\n<lvar a>1</lvar> <lact b>f()</lact>OUT{x: [a], y: {z: [1, 'q', b]}} </lvar> end"
    tokens = lndl.Lexer(text).tokenize()
    assert "".join(token.value for token in tokens) == text
    assert tokens[2] == lndl.Token(lndl.TokenType.LACT, "<lact b>f()</lact>", 2, 18)
    assert tokens[-1].type is lndl.TokenType.EOF
    defined = {line.split(":")[0].split(".")[0].lstrip("_") for line in grammar_text().split("\n")}
    assert {kind.name for kind in lndl.TokenType} - defined == {"EOF"}


def test_the_grammar_has_no_conflicts():
    from lark.parsers.lalr_analysis import LALR_Analyzer

    analysis = LALR_Analyzer(lark_parser().parser.parser_conf, strict=True)
    analysis.compute_lalr()
    assert analysis.parse_table.states


def test_the_parser_gives_plain_nodes():
    text = (
        "<lvar A.b.c a>1</lvar><lvar h r>2</lvar><lact A.d l>f()</lact>"
        "OUT{x: a, y: 's', z: [[r], [1.5]], l, r} <lvar late>3</lvar>"
    )
    fields = {"x": ["a"], "y": "s", "z": [["r"], [1.5]], "d": ["l"], "h": ["r"]}
    lvars = [Lvar("A", "b.c", "a", "1"), RLvar("r", "2", "h")]
    assert parse(text) == Program(lvars, [Lact("A", "d", "l", "f()")], OutBlock(fields))
    assert parse(text + "<lvar").lvars == lvars
    assert parse(text, read_past_out=True).lvars[-1] == RLvar("late", "3")
    assert parse("only prose") == Program([], [], None)
    assert parse("OUT{x: [a, b").out_block.fields == {"x": ["a", "b"]}
    assert parse("OUT{x: [a], y: ").out_block.fields == {"x": ["a"]}


def test_the_parser_raises_with_a_position():
    with pytest.raises(lndl.ParseError) as caught:
        parse("<lvar a>1</lvar>\n <lvar a>2</lvar>")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.line, error.column, error.token.line) == (2, 2, 2)
    with pytest.raises(lndl.ParseError, match="source_text"):
        lndl.Parser([]).parse()
    with pytest.warns(UserWarning, match="`lambda` is a reserved word"):
        parse("<lact lambda>f()</lact>")


def test_assemble_is_lenient_and_does_not_validate():
    program = parse("<lact a>f()</lact>OUT{answer: [a, note.gone], other: 1}")
    assert lndl.assemble(program, AnswerCaveat) == {"answer": CALL, "other": 1}
    assert lndl.assemble(program, AnswerCaveat, {"a": "x"})["answer"] == "x"
    assert lndl.assemble(parse("OUT{desc: 'a', qty: 'many'}"), Row)["qty"] == "many"
    assert lndl.assemble(parse("<lvar a>1</lvar>"), Row) == {}
    with pytest.raises(lndl.MissingFieldError):
        lndl.assemble(parse("OUT{desc: 'a'}"), Row)
    with pytest.raises(lndl.MissingLvarError):
        lndl.assemble(parse("OUT{desc: [a]}"), None)


def test_the_stages_take_nodes_made_by_hand():
    lvars = {"c": Lvar("Address", "city", "c", "Lyon"), "k": Lvar("note", "land", "k", "FR")}
    program = Program(list(lvars.values()), [], OutBlock({"address": ["c", "note.land"]}))
    lyon = {"city": "Lyon", "country": "FR"}
    assert lndl.assemble(program, WithAddress) == {"address": lyon}
    assert lndl.assemble_spec_value(["c", "k"], list[Address], lvars, {}) == [lyon]
    assert lndl.collect_notes(program) == {"land": "FR"}
    assert lndl.build_action_call("a", Lact(None, None, "b", "f()")) == CALL
    with pytest.raises(lndl.InvalidConstructorError):
        lndl.build_action_call("a", Lact(None, None, "a", "f(x)"))


def test_finding_and_replacing_calls():
    class Report(BaseModel):
        row: Row
        sure: bool
        text: str
        more: list[int]

    other = ActionCall("b", "g", {}, "g()")
    assert lndl.collect_actions({"x": [CALL, {"y": other}]}) == [CALL, other]
    assert lndl.replace_actions({"x": [CALL, other]}, {"a": None}) == {"x": [None, other]}
    row = Row.model_construct(desc=CALL, qty=CALL)
    report = Report.model_construct(row=row, sure=CALL, text=other, more=[CALL])
    with pytest.raises(ValueError, match=r"row\.desc, row\.qty, sure and 2 more"):
        lndl.ensure_no_action_calls(report)
    with pytest.raises(ValueError, match="no result for the call 'b'"):
        lndl.revalidate_with_action_results(report, {"a": "0"})
    done = lndl.revalidate_with_action_results(report, {"a": "0", "b": {"z": 1, "a": 2}})
    assert done == Report(row=Row(desc="0", qty=0), sure=False, text='{"a": 2, "z": 1}', more=[0])
    assert (lndl.has_action_calls(report), lndl.ensure_no_action_calls(done)) == (True, done)


def test_a_trace_sums_up_its_rounds():
    trace = lndl.LndlTrace()
    trace.append(lndl.LndlRoundRecord("<lvar a>1\nOUT{a}", "retry", "unclosed"))
    trace.append(lndl.LndlRoundRecord("<lact a>f()</lact>", "continue", actions_executed=1))
    trace.append(lndl.LndlRoundRecord("OUT{a}", "success"))
    assert trace.health() == {"clean": 1, "malformed": 1, "no_out": 1}
    assert trace.errors() == [(0, "unclosed")]
    assert trace.summary() == "3 round(s): 1 retry, 1 continue, 1 success"


def test_an_output_gives_its_fields():
    output = pickle.loads(pickle.dumps(lndl.LNDLOutput({"x": 1}, {}, {}, {}, "OUT{x: 1}")))
    assert (output["x"], output.x, hasattr(output, "y")) == (1, 1, False)


def test_loads_takes_the_finish_reason():
    assert loads("OUT{n: 1}", truncated="stop") == {"n": 1}
    with pytest.raises(LNDLError, match="truncated"):
        loads("OUT{n: 1}", truncated="length")


@pytest.mark.parametrize("body", ['["x"]]', '{"a":1}}', '["x",\n]]]'])
def test_a_body_with_a_closer_too_many_is_refused(body):
    with pytest.raises(LNDLError, match="not valid JSON"):
        loads(f"<lvar a>{body}</lvar> OUT{{n: [a]}}", list[dict])
