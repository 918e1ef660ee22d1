"""Replies whose fences hold whole declarations, with anything at all round and inside them."""

from tests.compiler.strategies import PIECES

MARKS = [
    *("<think>", "</think>", "[THINK]", "[/THINK]", "[Thought]", "[/Thought]", "<|end|>"),
    *("<|channel|>analysis<|message|>", "<|start|>assistant<|channel|>final<|message|>"),
    *("\n<my_think>", "</my_think>", "a <thought>", "</thought>", "[BEGIN FINAL RESPONSE]"),
    *("<|think|>", "<|begin|>assistant<|content|>", "<function_call>", "\nObservation: "),
    *("<tool_call>", "</tool_call>", '<tool_call>{"a":"', '[TOOL_CALLS]f[ARGS]{"a":'),
    *('<invoke name="f"><parameter name="x">', "</parameter>", "<|python_tag|>f(", "<|call|>"),
    *("<!--", "-->", "\n> ", "\n# ", "\n```xml\n", "\n```\n", "\n```lndl\n", "\n~~~\n"),
    *("<draft>", "</draft>", '<result alias="a">', "word ", "it's ", "x" * 250),
    *("<lvar a>", "<![CDATA[", '<lact d>f(x="', 'OUT{x: "', 't(a,b):[[1,"x"]]', "f(x=a)"),
]
FENCES = [
    ("\n```lndl\n", "\n```\n"),
    ("\n```lndl\n", "\n```"),
    ("```lndl ", "```"),
    ("\n  ~~~lndl\n", "\n~~~\n"),
]


def write_reply(random):
    def noise(most):
        count = random.choice([0, 0, 1, 1, 2, most])
        return "".join(random.choice(random.choice([PIECES, MARKS])) for _ in range(count))

    def declaration(alias):
        return random.choice(
            [
                f"<lvar {alias}>{noise(3)}</lvar>\n",
                f'<lact {alias}>f(x="{noise(3)}")</lact>\n',
                f"<lact {alias}>f()</lact>{noise(2)}",
                f"{{lvar {alias}}}x{{/lvar}}",
            ]
        )

    reply = noise(5)
    for block in "pq"[: random.choice([1, 1, 2])]:
        opener, closer = random.choice(FENCES)
        tags = "".join(declaration(f"{block}{n}") for n in range(random.randint(1, 3)))
        out = f'OUT{{n:"{noise(2)}"}}' if random.random() < 0.4 else ""
        reply += f"{opener}{tags}{out}{closer}{noise(4)}"
    return reply
