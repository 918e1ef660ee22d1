"""The grammar's devices, and the tokens that exist only for speed."""

import pickle
import random
from collections import Counter
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from lark import Lark, UnexpectedInput

from lndl_compiler import Compiler, Lexer
from lndl_compiler.syntax.grammar import TooDeepError, grammar_text, lark_parser, plain_parser
from tests.compiler.fast_tokens import check_fast_tokens
from tests.compiler.strategies import noise, write_block

FAST = {"LVARS", "FLAT_LACTS", "LACT", "NAMES_OUT", "DATA_OUT", "NAMES", "ROWS"}


def test_lark_joins_the_devices_into_these_patterns():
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


def test_the_plain_parser_lacks_only_the_fast_tokens():
    fast, plain = ({each.name for each in p.terminals} for p in (lark_parser(), plain_parser()))
    assert fast ^ plain == FAST


def test_fast_tokens_agree_with_the_plain_rules():
    rng, met = random.Random(0), Counter()
    for _ in range(600):
        text = write_block(rng)
        block = check_fast_tokens(text, indent=rng.choice([0, 2]))
        met["data"] += any(out.data for out in block.outs)
        with suppress(UnexpectedInput, TooDeepError):
            tokens = lark_parser().parse_interactive(text, "program").iter_parse()
            met.update({token.type for token in list(tokens)})
    assert all(met[kind] > 20 for kind in [*FAST, "data"]), met


@given(noise)
def test_they_agree_on_noise(text):
    check_fast_tokens(text)


@pytest.mark.parametrize("depth", [5, 6, 30, 31, 32, 33])
@pytest.mark.parametrize("inner", ["1", "[a]", "[ [a]]"])
def test_they_agree_at_the_limits_of_depth(depth, inner):
    check_fast_tokens(f"OUT{{x:{'[' * depth}{inner}{']' * depth}}}")


def test_an_out_of_literals_gives_its_data_before_any_node_is_built():
    reply = 'Here.\n```lndl\nOUT{shop:"Deli",items(name,price):[["Tea",3.50],["Pie",120]]}\n```'
    (out,) = check_fast_tokens(reply).outs
    rows = [{"name": "Tea", "price": 3.5}, {"name": "Pie", "price": 120}]
    assert out.data == {"shop": "Deli", "items": rows}
    assert str(out.data_with(Decimal)["items"][0]["price"]) == "3.50"
    out = pickle.loads(pickle.dumps(Compiler().compile(reply).program)).out_block
    assert reply[slice(*out.entries[1].value.items[1].span)] == '["Pie",120]'


def test_the_lexer_shows_no_fast_token_and_gives_a_header_as_a_key():
    tokens = Lexer("OUT{a:1,b(c,d(e)):[]}").tokenize()
    assert [(token.type.name, token.value) for token in tokens] == [
        *(("OUT_OPEN", "OUT{"), ("KEY", "a:"), ("NUMBER", "1"), ("SEPARATOR", ",")),
        *(("KEY", "b(c,d(e)):"), ("BRACKET_OPEN", "["), ("BRACKET_CLOSE", "]")),
        *(("BRACE_CLOSE", "}"), ("EOF", "")),
    ]
