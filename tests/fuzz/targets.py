"""What the fuzzer checks. Each function takes any text, and raises only for a fault of ours."""

import io
import json

from lndl_compiler import Compiler, Draft, normalize_lndl_text
from lndl_compiler.diagnostics import printable
from lndl_compiler.linting.fixing import fixed, meaning
from lndl_compiler.linting.linter import as_markdown, diagnose
from lndl_compiler.reply.documents import find_examples
from lndl_compiler.reply.foreign import as_lact
from lndl_compiler.syntax.nodes import walk
from runtime_bridge import Policy, Turn
from runtime_bridge.rpc import serve
from tests.assembly.support import Add, Shipment, Tree
from tests.bridge.rounds.chained_turns import chained_turn
from tests.compiler.runs import check_runs
from tests.conformance import targets
from tests.conformance.cases import CASES
from tests.fuzz.agent_turns import SAMPLES, agent_turn
from tests.fuzz.embedded import fix_embedded
from tests.reply.support import FORMS
from tests.streaming.agreement import check_stream, chunked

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
    Compiler(chains=True, allow={"bare-json"}),
]
WITH_TOOLS = Compiler(tools=TOOLS)
LONGEST_CHUNK = 7
#: A text's length picks its compiler and its chunk size. Lengths this far apart pick the same.
PERIOD = len(COMPILERS) * LONGEST_CHUNK


def compiler_for(text):
    return COMPILERS[len(text) % len(COMPILERS)]


def compile_reply(text):
    check_runs(Compiler(), text)
    for compiler in (COMPILERS[0], compiler_for(text)):
        result = compiler.compile(text, results={"b": [1]}, notes={"f1": "x"})
        assert result.ok or (result.value is None and not result.calls)
        assert not result.ok or "Hole()" not in repr(result.data) or "Hole()" in text
        for start, end in [node.span for node in (*walk(result.program), *result.diagnostics)]:
            assert 0 <= start <= end <= len(text)
        assert all(printable(found.message) == found.message for found in result.diagnostics)
        json.dumps([call.arguments for call in result.calls], allow_nan=False)
    once = normalize_lndl_text(text)
    assert normalize_lndl_text(once) == once


def stream(text):
    check_stream(compiler_for(text), text, [1 + len(text) % LONGEST_CHUNK])


def fix(text):
    compiler = compiler_for(text)
    after, count = fixed(text, compiler)
    assert (after != text) == bool(count)
    assert meaning(after, compiler) == meaning(text, compiler)
    assert compiler.compile(after).ok == compiler.compile(text).ok
    assert fixed(after, compiler)[0] == after
    document = fixed(text, compiler, reader=as_markdown)[0]
    meanings = [[meaning(e.reply, compiler) for e in find_examples(t)] for t in (text, document)]
    assert meanings[0] == meanings[1]
    for found in diagnose(text, compiler, reader=as_markdown):
        assert 0 <= found.span.start <= found.span.end <= len(text)
        assert found.line == text.count("\n", 0, found.span.start) + 1


def foreign(text):
    for policy in ("inline", "lndl-calls"):
        turn = Turn("", tools=TOOLS, policy=Policy.named(policy, foreign_calls="run"))
        turn.next_instruction()
        turn.receive_reply(text)
        for call in turn.pending:
            # Whatever runs is a call that the model could have written as LNDL.
            again = WITH_TOOLS.compile(as_lact("a", call.function, call.arguments))
            assert [each.arguments for each in again.calls] == [call.arguments]
        assert Turn.restore(turn.save()).pending == turn.pending


foreign.samples = [
    *(form.replace("@", "a") for form in FORMS),
    '<invoke name="read"><parameter name="path">a</parameter>'
    '<parameter name="limit">3</parameter></invoke>',
    '<tool_call>{"name": "read", "arguments": {"path": "a", "limit": 1}}</tool_call>',
    '<tool_call>{"name": "read", "arguments": "{\\"path\\": \\"a\\"}"}</tool_call>',
    "<function=read>\n<parameter=path>\na\n</parameter>\n</function>",
    '<think><function=read>{"path": "a"}</function></think>```lndl\n<lact a>read()</lact>\n```',
]


def rpc(text):
    sink = io.BytesIO()
    requests = text.replace("@", SAVED) + '\n{"jsonrpc": "2.0", "id": 0, "method": "guidance"}'
    serve(io.BytesIO(requests.encode()), sink, 100_000)
    *answers, last = map(json.loads, sink.getvalue().splitlines())
    assert "result" in last
    for answer in answers:
        for each in answer if isinstance(answer, list) else [answer]:
            assert each.get("error", {}).get("code") != -32603, each


_turn = Turn("Go.", tools=TOOLS, policy="inline")
_turn.next_instruction()
SAVED = json.dumps(_turn.save())[1:-1]
_REPLY = '<lact a>read(path="x")</lact> OUT{answer: [a]}'
_SCHEMA = {"properties": {"n": {"type": "integer", "minimum": 1}, "t": {"$ref": "#"}}}
rpc.samples = [
    json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    for method, params in [
        ("compile", {"reply": _REPLY, "tools": TOOLS, "results": {"a": 1}, "notes": {}}),
        ("compile", {"reply": "OUT{n: 1}", "schema": _SCHEMA, "allow": ["unclosed-out"]}),
        ("lint", {"text": "```lndl\nOUT {a: 1}\n```", "markdown": True}),
        ("guidance", {"schema": _SCHEMA, "tools": TOOLS, "policy": {"name": "lndl"}}),
        ("turn.start", {"instruction": "Go.", "tools": TOOLS, "policy": "inline"}),
        ("turn.reply", {"turn": "@", "reply": _REPLY, "truncated": False}),
        ("turn.results", {"turn": "@", "results": {"a": 1}, "errors": {}, "denied": {}}),
    ]
]


def chains(text):
    chained_turn(text.encode())


chains.samples = [chr(n) * 40 for n in range(1, 8)]


def drafts(text):
    """Replies parted by `@`. A draft that is saved and restored must do as the draft does."""
    compiler, draft = DRAFTERS[len(text) % len(DRAFTERS)], None
    for reply in text.split("@")[:4]:
        cut = reply.endswith("!")
        result = compiler.compile(reply, truncated=cut, draft=draft)
        restored = draft and Draft.restore(draft.save())
        assert (
            compiler.compile(reply, truncated=cut, draft=restored).diagnostics == result.diagnostics
        )
        assert result.ok or (result.value is None and not result.calls)
        assert not result.ok or "Hole()" not in repr(result.data) or "Hole()" in text
        assert not (draft and not result.ok) or result.draft, "a draft was lost"
        assert all(0 <= d.span.start <= d.span.end <= len(reply) for d in result.diagnostics)
        stream = compiler.stream(draft=draft, items=True)
        list(stream.events(chunked(reply, [1 + len(text) % LONGEST_CHUNK])))
        assert stream.partial is not None or result.program.out_block
        assert stream.close(truncated=cut).diagnostics == result.diagnostics
        if draft := result.draft:
            assert draft.prompt.replace("\n", "").isprintable() and draft.data


DRAFTERS = [
    *map(Compiler, [None, list[int], targets.Statement, targets.WithOrder, targets.Items]),
    *map(Compiler, [targets.Amounts, targets.Statement.model_json_schema()]),
]
drafts.samples = [
    "@".join([*case["after"], case["text"]]) + " " * spaces
    for case in CASES.values()
    for spaces in range(len(DRAFTERS) * ("after" in case))
]
agent_turn.samples = SAMPLES

TARGETS = {
    "drafts": drafts,
    "agent": agent_turn,
    "compile": compile_reply,
    "stream": stream,
    "fix": fix,
    "embedded": fix_embedded,
    "foreign": foreign,
    "chains": chains,
    "rpc": rpc,
}
