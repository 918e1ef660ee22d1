import ast
import json
import pickle

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lndl_compiler import Compiler, dumps, normalize_lndl_text
from lndl_compiler.linting.fixing import fixed
from lndl_compiler.syntax.nodes import walk
from tests.compiler.strategies import noise, texts
from tests.compiler.support import replies
from tests.conformance.cases import CASES, earlier_rounds, target_of


@settings(max_examples=1000)
@given(replies)
def test_any_text_gives_a_result_whose_spans_lie_in_it(pair):
    reply, target = pair
    result = Compiler(target).compile(reply)
    assert result.ok or (result.value is None and not result.calls)
    assert pickle.loads(pickle.dumps(result)).diagnostics == result.diagnostics
    for start, end in [node.span for node in (*walk(result.program), *result.diagnostics)]:
        assert 0 <= start <= end <= len(reply)
    for found in result.diagnostics:
        assert found.line == reply.count("\n", 0, found.span.start) + 1
        assert found.message.isprintable()
    for node in (*result.program.lvars, *result.program.lacts):
        assert reply[node.start + 1 : node.start + 5] in ("lvar", "lact")
        assert reply[node.end - 1] in ">}"


def assert_no_prefix_differs(compiler, reply, **options):
    whole = compiler.compile(reply, **options)
    for end in range(len(reply)):
        cut = compiler.compile(reply[:end], **options)
        assert not cut.ok or (cut.value, cut.calls) == (whole.value, whole.calls), reply[:end]


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=name)
        for name, case in CASES.items()
        if not case.keys() & {"error", "or_refused"} and case["text"].startswith("```lndl")
    ],
)
def test_no_prefix_of_a_case_compiles_to_another_value(case):
    assert_no_prefix_differs(Compiler(target_of(case)), case["text"], **earlier_rounds(case))


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from("xyz"), noise | st.lists(noise | st.integers(), max_size=2)))
def test_no_prefix_of_a_written_reply_compiles_to_another_value(value):
    assert_no_prefix_differs(Compiler(), dumps(value))


@settings(max_examples=500)
@given(replies)
def test_normalization_is_idempotent(pair):
    once = normalize_lndl_text(pair[0])
    assert normalize_lndl_text(once) == once


@pytest.mark.parametrize("depth", [2, 8, 9, 30])
def test_normalization_is_idempotent_under_any_depth_of_fences(depth):
    text = "OUT {a: 1}"
    for width in range(3, 3 + depth):
        text = f"{'`' * width}lndl\n{text}\n{'`' * width}"
    once = normalize_lndl_text(text)
    assert normalize_lndl_text(once) == once


@settings(max_examples=400)
@given(texts, st.sampled_from(["<lvar a>", '<lvar name="a">', "<lvar Note.a>"]))
def test_normalization_never_changes_a_body(body, opener):
    clean = Compiler().compile(f"<lvar a>{body}</lvar>\nOUT{{x: [a]}}")
    assume(clean.ok and clean.program.lvars[0].span == (0, len(f"<lvar a>{body}</lvar>")))
    normalized = normalize_lndl_text(f"{opener}{body}</lvar>\nOUT {{x = [a]}}")
    assert normalized.partition(">")[2] == f"{body}</lvar>\nOUT{{x : [a]}}"


scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)
literals = st.recursive(
    scalars | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(scalars | texts, inner, max_size=3)
    ),
    max_leaves=6,
)


def argument(written):
    calls = Compiler().compile(f"```lndl\n<lact a>f(x={written})</lact>\n```").calls
    return [call.arguments for call in calls]


@given(literals)
def test_a_call_takes_what_python_writes(value):
    assert repr(argument(repr(value))) == repr([{"x": value}])


@given(texts)
def test_a_call_takes_what_json_writes(text):
    assert argument(json.dumps(text)) == [{"x": text}]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::SyntaxWarning")
@settings(max_examples=1500)
@given(
    st.sampled_from(["{}", "'{}'", '"{}"', "r'{}'", "'''{}'''", "[{}]", "({})", "{{{}}}"]),
    st.lists(st.sampled_from([*"0179_.e-+,: \n'\"\\nxabu#()[]", "True", "None"]), max_size=6),
)
def test_call_literals_agree_with_python_wherever_both_accept(frame, pieces):
    written = frame.format("".join(pieces))
    try:
        (keyword,) = ast.parse(f"f(x={written})", mode="eval").body.keywords
        expected = ast.literal_eval(keyword.value)
    except (SyntaxError, ValueError, TypeError, AttributeError):
        return
    assert repr(argument(written)) in ("[]", repr([{"x": expected}]))


@pytest.mark.parametrize("left_open", ["<lvar a>x", "{lvar a}x", "<lvar a>x\nOUT{a}"])
@pytest.mark.parametrize("later", ["{lvar b}y{/lvar}", "{lvar b}y{/lvar} {lvar c}z{/lvar}"])
def test_a_repair_never_closes_a_tag_that_was_left_open(left_open, later):
    reply = f"{left_open} {later} OUT{{a}}"
    for text in (reply, normalize_lndl_text(reply), fixed(reply, Compiler())[0]):
        first = Compiler().compile(text).diagnostics[0]
        assert (first.code, first.span[0]) == ("unclosed-tag", 0)


@pytest.mark.parametrize("opener", ["<lvar a>", "{lvar a}"])
def test_a_repair_never_closes_a_tag_whose_closer_is_wrong(opener):
    result = Compiler().compile(opener + "x</lvaR>{/lvar}{lvar b}y{/lvar} OUT{a}")
    assert (result.ok, result.diagnostics[0].span[0]) == (False, 0)


def test_one_fix_leaves_nothing_for_a_second():
    once = fixed("{lvar e}{lvar e}</lvaR>", Compiler())[0]
    assert fixed(once, Compiler()) == (once, 0)
