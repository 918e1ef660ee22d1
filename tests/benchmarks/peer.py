"""Compares results with lionagi's on generated replies, in the forms that lionagi documents.

python -m tests.benchmarks.peer [COUNT]

Each reply is written from a known value, in the plain forms and with at most one feature added,
so a difference has a name and a side that is right.
"""

import json
import random
import sys
import warnings
from collections import Counter, defaultdict

from lionagi import lndl as peer
from pydantic import BaseModel

from lndl_compiler import Compiler, replace_actions


class Finding(BaseModel):
    title: str
    line: int


class Report(BaseModel):
    summary: str
    score: float
    passed: bool
    tags: list[str]
    lead: Finding
    findings: list[Finding]
    counts: dict[str, int]


WORDS = ["cache", "pool", "retry", "leak", "index", "café", "naïve", "数据", "v2", "x_y"]
TEXTS = {
    "apostrophe in a value": "it's {}",
    "quotes in a value": 'the "{}" flag',
    "one double quote in a value": '5" of {}',
    "comparison in a value": "a < {} && b > 0",
    "HTML in a value": '<a href="/x">{}</a>',
    "braces in a value": "{{'k': [{}]}}",
    "line break in a value": "{}\n  second line",
    "OUT{ in a value": "ends with OUT{{ {}",
    "fence in a value": "see\n```py\n{}\n```\nabove",
    "curly tag in a value": "write {{lvar {}}} never",
    "backslash in a value": "C:\\new\\{}",
}
FEATURES = [
    *("plain", "tilde fence", "two blocks", "CRLF", "no fence", "prose in the block", "notes"),
    *(
        "hints",
        "shortcuts",
        "flat list of models",
        "raw values in order",
        "JSON list",
        "Python list",
    ),
    *("list of lines", "bracketed list", "literals", "exponent", "string escapes", "curly tags"),
    *("XML attributes", "Note.", "missing >", "positional arguments", "reserved argument"),
    *("service call", "nested arguments", "earlier result", "unused declaration"),
    *("declaration after OUT", "second OUT", "unclosed OUT", "missing note", "unknown field"),
    *("unkeyed value", "duplicate alias", "undeclared alias", "missing field", "name as argument"),
    *TEXTS,
]


class Reply:
    """A reply, and what its writer meant: a value and calls, or None where it has no meaning."""

    def __init__(self, rng, feature):
        self.rng, self.feature, self.tags, self.calls, self.results = rng, feature, [], [], {}
        findings = [self.finding() for _ in range(rng.randint(1, 3))]
        value = {
            "summary": TEXTS.get(feature, "{}").format(self.text()),
            "score": rng.randrange(1000) / 10,
            "passed": rng.random() < 0.5,
            "tags": [self.text() for _ in range(rng.randint(2, 4))],
            "lead": self.finding(),
            "findings": findings,
            "counts": {f"k{n}": rng.randrange(99) for n in range(rng.randint(1, 3))},
        }
        if feature == "string escapes":
            value["summary"] += '\n"a"\t\\ \u00e9'
        entries = [self.entry(name, member) for name, member in value.items()]
        rng.shuffle(entries)
        rng.shuffle(self.tags)
        self.meant = Report(**value), self.calls
        self.reply = self.written(entries)

    def text(self):
        return " ".join(self.rng.choices(WORDS, k=self.rng.randint(1, 3)))

    def finding(self):
        return {"title": self.text(), "line": self.rng.randrange(500)}

    def tag(self, path, value, kind="lvar"):
        alias, feature = f"a{len(self.tags)}", self.feature
        path = path.rpartition(".")[2] if feature == "hints" else path
        header = f"{path} {alias}".strip()
        text = value if isinstance(value, str) else json.dumps(value)
        if feature == "XML attributes":
            header = f'{path} name="{alias}" type="str"'.strip()
        if feature == "curly tags":
            self.tags.append(f"{{{kind} {header}}}{text}{{/{kind}}}")
        else:
            gap = " " if kind == "lact" and feature == "missing >" else ">"
            self.tags.append(f"<{kind} {header}{gap}{text}</{kind}>")
        return alias

    def call(self, result):
        text, number = self.text(), self.rng.randrange(99)
        written, function, arguments = {
            "positional arguments": (
                f"f({text!r}, -{number})",
                "f",
                {"_pos_0": text, "_pos_1": -number},
            ),
            "reserved argument": (f"f(from={text!r})", "f", {"from_": text}),
            "service call": (f"db.get(id={number})", "db.get", {"id": number}),
            "nested arguments": (
                'f(x={"a": [null, true, (1, 2.5)]})',
                "f",
                {"x": {"a": [None, True, (1, 2.5)]}},
            ),
            "name as argument": ("f(x=y)", "f", {}),
        }.get(self.feature, (f'f(q="{text}", n={number})', "f", {"q": text, "n": number}))
        alias = self.tag("", written, "lact")
        self.results[alias] = result
        if self.feature == "earlier result":
            self.tags[-1] = ""
        else:
            self.calls.append((function, arguments))
        return alias

    def group(self, finding):
        raw = self.feature == "raw values in order"
        return ", ".join(self.tag("" if raw else f"Finding.{k}", v) for k, v in finding.items())

    def entry(self, name, value):
        feature = self.feature
        if name == "lead":
            return f"lead: [{self.group(value)}]"
        if name == "findings":
            form = "{}" if feature == "flat list of models" else "[{}]"
            return f"findings: [{', '.join(form.format(self.group(each)) for each in value)}]"
        if name == "counts":
            aliases = [self.tag(f"counts.{key}", count) for key, count in value.items()]
            aliases += [self.tag("", 1)] if feature == "unkeyed value" else []
            return f"counts: [{', '.join(aliases)}]"
        if name == "tags":
            body = {
                "JSON list": json.dumps(value),
                "Python list": repr(value),
                "list of lines": "\n".join(value),
                "bracketed list": f"[{', '.join(value)}]",
            }.get(feature)
            aliases = [self.tag("", each) for each in ([body] if body else value)]
            aliases += {"missing note": ["note.gone"], "undeclared alias": ["zz"]}.get(feature, [])
            return f"tags: [{', '.join(aliases)}]"
        if name == "score":
            if feature in ("literals", "exponent"):
                return f"score: {value:e}" if feature == "exponent" else f"score: {value}"
            return f"score: [{self.call(value)}]"
        if feature in ("literals", "string escapes"):
            return f"{name}: {json.dumps(value, ensure_ascii=feature == 'string escapes')}"
        if feature in ("notes", "Note."):
            self.tag(f"{'Note' if feature == 'Note.' else 'note'}.{name}", value)
            return f"{name}: [note.{name}]"
        alias = self.tag(f"Report.{name}", value)
        return alias if feature == "shortcuts" else f"{name}: [{alias}]"

    def written(self, entries):
        feature, tags = self.feature, self.tags
        entries = entries[1:] if feature == "missing field" else entries
        entries += ["other: 1"] if feature == "unknown field" else []
        out = f"OUT{{{', '.join(entries)}{'' if feature == 'unclosed OUT' else '}'}"
        lines = {
            "two blocks": [*tags, "```", "And so:", "```lndl", out],
            "prose in the block": ["First, the values (all of them).", *tags, "That is all.", out],
            "unused declaration": [*tags, "<lvar spare>x</lvar>", out],
            "duplicate alias": [*tags, "<lvar a0>x</lvar>", out],
            "declaration after OUT": [*tags[1:], out, tags[0]],
            "second OUT": [*tags, out, 'OUT{summary: "No, this."}'],
        }.get(feature, [*tags, out])
        if feature in REFUSED:
            self.meant = None
        fence = "~~~" if feature == "tilde fence" else "```"
        lines = lines if feature == "no fence" else ["Here it is.", f"{fence}lndl", *lines, fence]
        return ("\r\n" if feature == "CRLF" else "\n").join(lines)


REFUSED = FEATURES[FEATURES.index("second OUT") : FEATURES.index("name as argument") + 1]
COMPILER = Compiler(Report)


def ours(reply, earlier):
    result = COMPILER.compile(reply, earlier)
    return (result.data, result.calls) if result.ok else None


def theirs(reply, earlier):
    try:
        text = peer.normalize_lndl_text(reply)
        program = peer.Parser(peer.Lexer(text).tokenize(), source_text=text).parse()
        data = peer.assemble(program, Report, earlier)
    except peer.LNDLError:
        return None
    return data, peer.collect_actions(data)


def verdict(read, replace, written):
    outcome = read(written.reply, written.results if written.feature == "earlier result" else {})
    try:
        value = outcome and Report.model_validate(replace(outcome[0], written.results))
    except ValueError:
        value = None
    if value is None:
        return "refused"
    calls = [(call.function, call.arguments) for call in outcome[1]]
    return (
        "right" if (value, calls) == written.meant else "misread" if written.meant else "accepted"
    )


def main(count=10_000):
    warnings.simplefilter("ignore")
    rng, verdicts = random.Random(0), defaultdict(Counter)
    for index in range(int(count)):
        written = Reply(rng, FEATURES[index % len(FEATURES)])
        pair = (
            verdict(ours, replace_actions, written),
            verdict(theirs, peer.replace_actions, written),
        )
        verdicts[pair][written.feature] += 1
    print("| This compiler | lionagi | Replies | Features |\n|---|---|--:|---|")
    for (mine, other), features in sorted(verdicts.items()):
        listed = ", ".join(f"{name} ({number})" for name, number in features.items())
        print(f"| {mine} | {other} | {features.total()} | {listed} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
