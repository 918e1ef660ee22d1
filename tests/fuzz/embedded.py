"""Puts a text into each kind of host file, and checks that `--fix` breaks none of them."""

import ast
import json
import textwrap
import tomllib
from contextlib import suppress

import yaml

from lndl_compiler import Compiler
from lndl_compiler.linting.fixing import fixed
from lndl_compiler.linting.host_files import HostSyntaxError, as_template, reader_for
from lndl_compiler.linting.linter import diagnose


def notebook(kind, source):
    cell = {"cell_type": kind, "metadata": {"source": "x"}, "source": source.splitlines(True)}
    return json.dumps({"cells": [{"cell_type": "code", "source": []}, cell]}, indent=1)


def long_string(text):
    return '"""\n' + text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"') + '"""\n'


HOSTS = {
    "p.py": lambda text: f"# é\nPROMPT = {long_string(text)}",
    "one_line.py": lambda text: f"é = [1, {text!a}]\n",
    "f_string.py": lambda text: f"P = f{text.replace('{', '{{').replace('}', '}}')!r}\n",
    "block.yaml": lambda text: (
        f"a: 1\n---\nprompts:\n  - text: |\n{textwrap.indent(text, ' ' * 6)}"
    ),
    "quoted.yml": lambda text: yaml.safe_dump({"prompt": text}, width=1000),
    "p.toml": lambda text: f"# it's\nname = 'x'\nprompt = {long_string(text)}",
    "markdown.ipynb": lambda text: notebook("markdown", text),
    "code.ipynb": lambda text: notebook("code", f"%pip install x\nP = {long_string(text)}"),
    "p.jinja": lambda text: "{% set a = 1 %}\nHi {{ name }}.\n" + text,
    "p.txt": lambda text: "Use <lvar> tags.\n" + text,
}
PARSERS = {
    "py": ast.parse,
    "yaml": lambda text: list(yaml.safe_load_all(text)),
    "yml": yaml.safe_load,
    "toml": tomllib.loads,
    "ipynb": json.loads,
}


def fix_embedded(text):
    # By the text's end, so that the check of growth compares two sizes of one kind of file.
    name = list(HOSTS)[sum(map(ord, text.rstrip()[-1:])) % len(HOSTS)]
    host, compiler = HOSTS[name](f"```lndl\n{text}\n```\n"), Compiler()
    reader, parse = reader_for(name) or as_template, PARSERS.get(name.rpartition(".")[2], str)
    with suppress(HostSyntaxError):  # the text has a character that this format can't hold
        for found in diagnose(host, compiler, reader):
            assert 0 <= found.span.start <= found.span.end <= len(host) + 1
        after, count = fixed(host, compiler, reader)
        assert (after != host) == bool(count)
        if count:
            parse(after)
            assert len(reader(after)) == len(reader(host))
