import pytest

from lndl_compiler import decoding_grammar
from tests.decoding.walking import accepts, matcher_for


def grammar_for(pattern):
    return decoding_grammar({"type": "string", "pattern": pattern}, dialect="llguidance")


@pytest.mark.parametrize(
    ("pattern", "taken", "refused"),
    [
        ("b", "b abc", "a"),
        ("^a|b$", "ax xb", "xa bx"),
        ("^a$|^b$", "a b", "ab"),
        ("(?:^(a|bc)+?$)", "a bca", "b ax"),
        (r"^a{2}b{1,2}c{2,}\{$", "aabcc{ aabbccc{", "abcc{ aabbbcc{ aabc{"),
        (r"^[\]a-c-][^\d.]\x41\.$", "]xA. -yA.", "dxA. a1A. a.A. axAx"),
    ],
)
def test_a_pattern_is_enforced(pattern, taken, refused):
    matcher = matcher_for(grammar_for(pattern))
    texts = f"{taken} {refused}".split()
    assert [text for text in texts if accepts(matcher, f'OUT{{value:"{text}"}}')] == taken.split()


@pytest.mark.parametrize(
    "pattern",
    [
        "(?=a)a",
        "(?i)a",
        r"(a)\1",
        r"a\b",
        "a^b",
        "(^a|b)c",
        "a*+",
        "^[[:alpha:]]+$",
        "[a-z&&[^c]]",
        r"\<a",
        "a{1, 2}",
    ],
)
def test_any_other_pattern_is_reported(pattern):
    assert grammar_for(pattern).unenforced == (f"value: pattern {pattern}",)
