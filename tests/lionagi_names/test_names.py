"""The stage functions and records that lionagi has too, as a program sees them."""

import pickle

import pytest
from pydantic import BaseModel

import lndl_compiler as lndl
from lndl_compiler import (
    ActionCall,
    Lact,
    Lvar,
    OutBlock,
    Program,
    RLvar,
)
from lndl_compiler.syntax.grammar import grammar_text
from tests.compiler.checks import fenced
from tests.conformance.targets import Address, AnswerCaveat, Row, WithAddress

CALL = ActionCall("a", "f", {}, "f()")


def parse(text, **options):
    return lndl.Parser(lndl.Lexer(text).tokenize(), source_text=text).parse(**options)


def test_extract_and_normalize_take_the_text_of_lndl_fences():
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


def test_pending_calls_are_found_and_replaced_by_their_results():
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
