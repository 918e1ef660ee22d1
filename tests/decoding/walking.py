"""Random walks through the token masks of llguidance and xgrammar."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from itertools import takewhile

import numpy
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
            # xgrammar lets the bytes of a surrogate through. Each run stands for one character.
            return written.decode(errors="surrogatepass").encode(errors="replace").decode()
        assert matcher.consume_token(token), matcher.get_error()
        written += Vocabulary.tokens[token]


def accepts(matcher, text):
    matcher, tokens = matcher.deep_copy(), list(text.encode())
    return matcher.try_consume_tokens(tokens) == len(tokens) and matcher.is_accepting()


@cache
def xgrammar_engine():
    """xgrammar's compiled engine, without the package's `__init__`, which needs PyTorch."""
    sys.modules.setdefault("xgrammar", module_from_spec(find_spec("xgrammar")))
    import_module("xgrammar.load_binding")
    return import_module("xgrammar.base")._core


class XGrammar:
    """A matcher with the methods of llguidance's that `walk` and `accepts` use."""

    def __init__(self, matcher):
        self.matcher = matcher

    @classmethod
    def of(cls, grammar):
        engine, tokens = xgrammar_engine(), Vocabulary.tokens
        tokenizer = engine.TokenizerInfo(tokens, 0, len(tokens), [Vocabulary.eos_token_id], False)
        compiler = engine.GrammarCompiler(tokenizer, 1, False, -1, False)
        compiled = compiler.compile_grammar_from_strings(grammar.text, "root")
        return cls(engine.GrammarMatcher(compiled, None, False, -1, None))

    def deep_copy(self):
        return XGrammar(self.matcher.fork())

    def compute_logit_bias(self):
        size = len(Vocabulary.tokens)
        mask = numpy.zeros((1, (size + 31) // 32), numpy.int32)
        self.matcher.fill_next_token_bitmask(mask, 0, False)
        return numpy.unpackbits(mask.view(numpy.uint8), bitorder="little")[:size].tolist()

    def consume_token(self, token):
        return self.matcher.accept_token(token, False)

    def try_consume_tokens(self, tokens):
        return sum(1 for _ in takewhile(self.consume_token, tokens))

    def is_accepting(self):
        return self.matcher.is_completed()

    def get_error(self):
        return "xgrammar refused a token that its mask allowed"
