"""Shows how time and memory grow with ten times the input, broken input included.

python -m tests.benchmarks.scaling [NAME ...]
"""

import sys
import time
import tracemalloc

from pydantic import BaseModel

from lndl_compiler import Compiler

SMALL = 1000


class Row(BaseModel):
    text: str


class Table(BaseModel):
    rows: list[Row] = []
    lists: list[list[int]] = []
    text: str = ""


def block(text):
    return f"```lndl\n{text}\n```"


def rows(count, prefix):
    tags = "".join(f"<lvar Row.text a{n}>x</lvar>\n" for n in range(count))
    return block(f"{tags}OUT{{rows: [{', '.join(f'{prefix}{n}' for n in range(count))}]}}")


def table(rows):
    return block(f"<lvar a>x</lvar>OUT{{rows(text):[{rows}]}}")


def repeated(unit, wrap=block):
    return lambda count: wrap(unit * count)


def before_a_call(text):
    return text + block("<lact a>f()</lact>")


OPEN_MARKS = [
    *("[THINK]", "[Thought]", "<seed:think>", "<my_thought>", "◁think▷", "<|channel>thought"),
    *("<|channel|>analysis<|message|>", "<|START_THINKING|>", "[BEGIN FINAL RESPONSE]", "analysis"),
    *("<draft>", "</draft>", "[BEGIN NOTES]", '"', "“", "/*", "<result a", "a <result> of"),
    *("<|im_start|>", "Observation:", "[TOOL_CALLS]f[ARGS]{", '<tool_call>{"a": "', "```tool_code"),
    *('<｜DSML｜invoke name="f">', "<｜tool▁call▁begin｜>f", "<|tool_call_begin|>functions.f:0"),
    *("<|python_tag|>f(", "<|channel|>commentary to=functions.f", '<|tool_call>call:f{a:<|"|>'),
    "<tool_call>f<arg_key>a</arg_key><arg_value>",
]

INPUTS = {
    "declarations": lambda count: rows(count, "a"),
    "mistyped aliases": lambda count: rows(count, "b"),
    "curly tags": lambda count: block("".join(f"{{lact a{n}}}f(){{/lact}}" for n in range(count))),
    "unclosed tags": repeated("<lvar a>x\n"),
    "unclosed tags on one line": repeated("<lvar a>x "),
    "unclosed tags in prose": repeated("see <lvar a>x ", str),
    "unclosed tags, a block each": repeated("```lndl\nx <lvar a>\n```\n", str),
    "unclosed calls": repeated("<lact a>f(x=1) "),
    "curly quotes in a word": repeated(
        "他说“好”", lambda text: block(f"<lvar a>{text}</lvar>OUT{{}}")
    ),
    "open CDATA": repeated("<lvar a><![CDATA[x</lvar>"),
    "open comments": repeated("<!-- x "),
    "open fences": repeated("```lndl\n", str),
    "other open fences": repeated("```python\n", str),
    "open quotes in calls": repeated('<lact a>f(x="</lact>\n'),
    "mixed quotes in calls": repeated("""<lact a>f(',",',"</lact>"""),
    "open quotes in OUT": repeated("""OUT{a: "x OUT{a: 'x """),
    "escaped quotes": lambda count: block('OUT{text: "' + '\\", ' * count),
    "open OUTs": repeated("OUT{a: ", str),
    "bad values": lambda count: block(f"OUT{{lists: [{'1%, ' * count}]}}"),
    "open reasoning": repeated("<think>", str),
    "reasoning closers": repeated("x</think>", str),
    "open foreign calls": repeated('<invoke name="f"><parameter name="x">', str),
    **{f"open {mark}": repeated(f"{mark} x\n", before_a_call) for mark in OPEN_MARKS},
    "calls in sentences": lambda count: "".join(
        f'See "<lact a{n}>f()</lact> ' for n in range(count)
    ),
    "calls in sections": lambda count: "".join(
        f"<s{n}><lact a{n}>f()</lact></s{n}>\n" for n in range(count)
    ),
    "calls outside the fence": repeated("<lact b>g()</lact>\n", before_a_call),
    "OUTs after the fence": lambda count: block("OUT{text: 1}") + "\nOUT{text: 2}" * count,
    "a long chain": lambda count: block(
        "<lact a0>f()</lact>" + "".join(f"<lact a{n + 1}>f(x=a{n}.id)</lact>" for n in range(count))
    ),
    "spaces in OUT": lambda count: block(f"OUT{{text: 1{' ' * count * 10}x}}"),
    "table rows": lambda count: table('["x"],' * count + '["y"]'),
    "table rows with aliases": lambda count: table("[a]," * count),
    "table rows of wrong length": lambda count: table('["x",1],' * count),
    "table columns": lambda count: block(
        f"OUT{{rows({','.join(f'c{n}' for n in range(count))}):[[{'1,' * count}]]}}"
    ),
    "objects": lambda count: block("OUT{rows:[" + '{text:"x"},' * count + '{text:"y"}]}'),
    "a table left open": lambda count: "```lndl\nOUT{rows(text):[" + '["x"],' * count,
    "open headers": lambda count: block(f"OUT{{{'a(b c, ' * count}}}"),
    "stranded entries": repeated("OUT{text: 1} a: {b} ", str),
    "paths in a string": lambda count: block('OUT{text: "' + r"C:\Users a\nb.c" * count + '"}'),
    "steps of an argument": lambda count: block(f"<lact a>f(x=b{'[0].c' * count})</lact>"),
    "one body used often": lambda count: block(
        f"<lvar a>[{'1, ' * count}1]</lvar>OUT{{lists: [{'a, ' * count}]}}"
    ),
}


def cost(compiler, reply):
    seconds = []
    for _ in range(3):
        started = time.process_time()
        compiler.compile(reply)
        seconds.append(time.process_time() - started)
    return min(seconds), peak_bytes(compiler, reply)


def peak_bytes(compiler, reply):
    tracemalloc.start()
    compiler.compile(reply)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(names):
    compiler = Compiler(Table, chains=True)
    print(f"{SMALL:,} against {SMALL * 10:,} repeats\n\n| Input | ms | Time | Memory |")
    print("|---|--:|--:|--:|")
    for name in names or INPUTS:
        small, large = (cost(compiler, INPUTS[name](count)) for count in (SMALL, SMALL * 10))
        time_ratio, memory_ratio = (big / little for big, little in zip(large, small, strict=True))
        print(f"| {name} | {large[0] * 1000:.0f} | {time_ratio:.1f}× | {memory_ratio:.1f}× |")
    print("\n| A 10 MB value | Extra memory |\n|---|--:|")
    line = "    if a < b: return '<b>x</b>'  # note\n"
    for name, reply in {
        "on one line": block(f"<lvar a>{'x' * 10**7}</lvar>OUT{{text: [a]}}"),
        "of indented code": block(f"<lvar a>\n{line * 250_000}</lvar>OUT{{text: [a]}}"),
        "with CRLF": block(f"<lvar a>\n{line * 250_000}</lvar>OUT{{text: [a]}}").replace(
            "\n", "\r\n"
        ),
        "in a string": block(f'OUT{{text: "{line * 250_000}"}}'),
        "in a call": block(f'<lact a>f(text="{line * 250_000}")</lact>'),
    }.items():
        assert compiler.compile(reply).ok
        print(f"| {name} | {peak_bytes(compiler, reply) / 1e6:.0f} MB |")


if __name__ == "__main__":
    main(sys.argv[1:])
