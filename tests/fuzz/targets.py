"""What the fuzzer checks. Each function takes any text, and raises only for a fault of ours."""

import json

from lndl_compiler import Compiler, normalize_lndl_text
from lndl_compiler.syntax.nodes import walk
from tests.compiler.test_assembly import Add, Shipment, Tree
from tests.conformance import targets
from tests.streaming.agreement import check_stream

MODELS = [
    *(targets.Answer, targets.WithInvoice, targets.WithOrder, targets.Findings, targets.Items),
    *(targets.Payments, targets.Sites, targets.Period, targets.Rows, targets.InvoiceHeader),
    *(Add, Shipment, Tree),
]
TOOLS = [
    {
        "name": "read",
        "parameters": {"properties": {"path": {"type": "string"}, "limit": {"type": "integer"}}},
    }
]
COMPILERS = [
    *(Compiler(target) for target in [None, list[targets.Finding], dict[str, int], *MODELS]),
    *(Compiler(model.model_json_schema()) for model in MODELS[1:7]),
    Compiler(tools=TOOLS, allow={"unclosed-out", "multiple-out", "missing-note", "unkeyed-value"}),
]


def compiler_for(text):
    return COMPILERS[len(text) % len(COMPILERS)]


def compile_reply(text):
    for compiler in (COMPILERS[0], compiler_for(text)):
        result = compiler.compile(text, results={"b": [1]}, notes={"f1": "x"})
        assert result.ok or (result.value is None and not result.calls)
        assert not result.ok or "Hole()" not in repr(result.data) or "Hole()" in text
        for start, end in [node.span for node in (*walk(result.program), *result.diagnostics)]:
            assert 0 <= start <= end <= len(text)
        assert all(found.message.isprintable() for found in result.diagnostics)
        json.dumps([call.arguments for call in result.calls], allow_nan=False)
    once = normalize_lndl_text(text)
    assert normalize_lndl_text(once) == once


def stream(text):
    check_stream(compiler_for(text), text, [1 + len(text) % 7])


TARGETS = {"compile": compile_reply, "stream": stream}
