import random

from pygments.lexers import get_lexer_by_name

from lndl_compiler.syntax.words import words
from tests.conformance.cases import CASES


def test_each_token_gets_the_highlighting_kind_for_its_role():
    text = 'Say OUT. <lact A.b c>f(x=r"y", n=u.id)</lact> OUT{t(a,b):[[1,null]], # c\n "k":c}'
    assert [f"{word.kind} {text[word.start : word.end]}" for word in words(text)] == [
        *("macro <lact", "type A.b", "variable c", "macro >", "function f", "parameter x"),
        *('string r"y"', "parameter n", "variable u.id", "macro </lact>", "keyword OUT"),
        *("property t", "property a", "property b", "number 1", "keyword null", "comment # c"),
        *('property "k"', "variable c"),
    ]


def test_the_registered_lexer_gives_back_any_text_whole():
    lexer, rng = get_lexer_by_name("lndl"), random.Random(0)
    for case in CASES.values():
        text = case["text"][:5000]
        start, end = sorted(rng.randrange(len(text) + 1) for _ in range(2))
        for each in (text, text[:end], text[:start] + text[end:]):
            assert "".join(token[2] for token in lexer.get_tokens_unprocessed(each)) == each
