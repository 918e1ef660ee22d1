"""Texts that are dense in LNDL's own delimiters, which random text would never hit."""

from hypothesis import strategies as st

PIECES = [
    *("<lvar a>", "<lvar A.x b>", "<lvar note.k c>", "<lvar ", "</lvar>", "<lact d>", "<lact d "),
    *("</lact>", "{lvar e}", "{/lvar}", "{lact g}", "{/lact}", '<lvar name="h">', "Note.k", "f("),
    *("OUT{", "OUT {", "x:", "x=", "a", "b", "d", "null", "1", "1.5", "249", "<![CDATA[", "]]>"),
    *("```lndl\n", "```", "\n```\n", "~~~", "````", "<think>", "</think>", "<!--", "-->", "//"),
    *('<invoke name="f">', "</invoke>", "<tool_call>", '"""', "\r\n", "\n  ", "\ufeff", "\u2028"),
    *"{}[]()<>,:=#\"'\\ \n\r\t“”‘’，：−é\x00",
]
noise = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
texts = st.one_of(noise, st.lists(st.sampled_from(PIECES), max_size=4).map("".join), st.text())

KEYS = ["a", "b", "c_1", "true", "é", "a.b", "x-y", '"a"', '"b c"', '"f(x)"', '""', "7", "path"]
SCALARS = [
    *("1", "0", "-0", "249", "249.50", "-2.5", "007", "1e3", "1" * 19, "true", "null", "None", "a"),
    *('"x"', '""', '"a:b, c"', '"})"', "'y'", r'"a\nb"', r'"q\"k:"', r'"src\new"', r'"\d"', '"é"'),
    *(r'"\ud83d\ude00"', r'"\ud83d"', r'"\b"', r'"C:\temp\a.txt"', '"two\n  lines"', '"\t\r"'),
]
HEADERS = ["a", "b", "A.x c", "A.x", "A.x.y d", "hint e", "note.k", "Note.k", "é", "a€", " a "]
BODIES = ["", "x", " x ", "\n  x\n  y\n", "a\r", "a\r\nb", "a <b> c", "<![CDATA[</lvar>]]>"]
ARGUMENTS = ["a=", "b=", "from=", "é=", "a€=", "x-y=", "", "$top=", "a ="]


def write_block(rng):
    """A block that is mostly well-formed and near the fast tokens, with at most one slip."""

    def usual(choices, count):
        return rng.choice(choices[:count] if rng.random() < 0.8 else choices)

    def joined(items):
        comma = usual([",", ", ", ",\n  ", "\n", " ,", ",\u00a0", ", # c\n"], 3)
        return comma.join(items) + usual(["", "\n", ","], 2)

    def some(write, *arguments):
        return joined(write(*arguments) for _ in range(rng.randrange(4)))

    def value(depth):
        kind = rng.randrange(8) if depth else 0
        if kind < 5:
            return rng.choice(SCALARS) if rng.random() < 0.3 else usual(SCALARS, 6)
        if kind == 5:
            return f"[{some(value, depth - 1)}]"
        return f"{{{some(member, depth - 1)}}}" if kind == 6 else f"[{some(names)}]"

    def names():
        return f"[{some(usual, ['a', 'b', 'null', 'a€'], 2)}]"

    def table(key, depth):
        """The header, and a function that writes rows for it."""
        keys = rng.sample(KEYS[: usual([4, len(KEYS)], 1)], rng.randint(1, 3))
        columns = [
            table(key, depth - 1)
            if depth and rng.random() < 0.2
            else (key, lambda: value(min(depth, 1)))
            for key in keys
        ]
        header = f"{key}({joined(name for name, _ in columns)})"
        return header, lambda: f"[{some(lambda: f'[{joined(cell() for _, cell in columns)}]')}]"

    def member(depth):
        key = usual(KEYS, 4)
        if rng.random() < 0.7:
            return f"{key}{usual([':', ': ', ' :', '='], 2)}{value(depth)}"
        header, rows = table(key, depth)
        return f"{header}:{rows()}"

    def tag():
        if rng.random() < 0.5:
            return f"<lvar {usual(HEADERS, 4)}>{usual(BODIES, 3)}</lvar>"
        arguments = some(lambda: usual(ARGUMENTS, 3) + value(usual([0, 2], 1)))
        return f"<lact {usual(HEADERS, 4)}>f({arguments})</lact>"

    def keyed_names():
        return f"{usual(KEYS, 4)}: {names() if rng.random() < 0.7 else f'[{some(names)}]'}"

    entries = some(member, 3) if rng.random() < 0.7 else some(keyed_names)
    parts = [tag() for _ in range(usual([0, 1, 4], 2))] + [f"OUT{{{entries}}}"]
    text = "".join(part + usual(["\n", "", " ", "\n# c\n", " so "], 2) for part in parts)
    if rng.random() < 0.3:
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.randrange(2) :]
    return text
