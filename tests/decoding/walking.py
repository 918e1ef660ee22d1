"""Random walks through llguidance's token masks."""

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper
from llguidance.gbnf_to_lark import gbnf_to_lark

from tests.compiler.strategies import PIECES


class Vocabulary:
    """Every byte, and LNDL's own delimiters as whole tokens, which is what could break a reply."""

    tokens = [*(bytes([byte]) for byte in range(256)), *(p.encode() for p in PIECES if p[1:])]
    tokens += [
        b'\\"',
        b"\\\\",
        b"\\n",
        b"</LVAR>",
        b"<label>",
        "é".encode(),
        "😀".encode(),
        b"<end>",
    ]
    eos_token_id, bos_token_id = len(tokens) - 1, None
    special_token_ids = [eos_token_id]

    def __call__(self, text):
        return list(text)


TOKENIZER = LLTokenizer(TokenizerWrapper(Vocabulary()))


def matcher_for(grammar):
    text = gbnf_to_lark(grammar.text) if grammar.dialect == "gbnf" else grammar.text
    matcher = LLMatcher(TOKENIZER, LLMatcher.grammar_from_lark(text))
    assert not matcher.is_error(), matcher.get_error()
    return matcher


def walk(matcher, random):
    matcher, written = matcher.deep_copy(), b""
    while True:
        allowed = [token for token, bias in enumerate(matcher.compute_logit_bias()) if bias]
        whole = [token for token in allowed if token > 255]
        token = random.choice(whole if whole and random.random() < 0.4 else allowed)
        if token == Vocabulary.eos_token_id:
            assert matcher.is_accepting(), matcher.get_error()
            return written.decode()
        assert matcher.consume_token(token), matcher.get_error()
        written += Vocabulary.tokens[token]


def accepts(matcher, text):
    matcher, tokens = matcher.deep_copy(), list(text.encode())
    return matcher.try_consume_tokens(tokens) == len(tokens) and matcher.is_accepting()
