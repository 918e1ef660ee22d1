"""Lint names what it didn't read, takes settings for each glob, and passes our own guidance."""

import json
from itertools import product
from pathlib import Path

import pytest
from click.testing import CliRunner

from runtime_bridge.cli.main import main as bridge

BROKEN = "OUT{n: x}"
FENCED = f"Like this:\n```lndl\n{BROKEN}\n```"
INVOICE = Path(__file__).parents[2] / "examples" / "invoice" / "schema.py"
SHOP = """
from typing import Literal
from pydantic import BaseModel
class Order(BaseModel):
    size: Literal["S", "L"]
Either = Order | str
def find(name: str, limit: int = 3) -> list[Order]:
    '''Finds orders.

    It takes a `name`.'''
"""


def reported(lndl, *arguments, **given):
    done = lndl("lint", "--strict", "--format=json", *arguments, **given)
    return [(each["path"], each["line"], each["code"]) for each in json.loads(done.stdout)]


@pytest.mark.parametrize(
    ("name", "text", "line", "code"),
    [
        ("a.yaml", f"shots:\n- '{BROKEN}'\n", 2, "undeclared-alias"),
        ("a.yaml", f"a: |\n  Answer like this.\n  {BROKEN}\n", 3, "unchecked-lndl"),
        ("a.yaml", "a: {{ helm }} OUT{n: 1}: b: c\n", 1, "unchecked-lndl"),
        ("a.json", json.dumps([{"content": FENCED}, {"content": "OUT{n: 1}"}], indent=1), 3, "undeclared-alias"),
        ("a.json", json.dumps({"role": "assistant", "content": BROKEN}), 1, "undeclared-alias"),
        ("a.json", '{"a": "Say\\n\\u003clvar a\\u003e1"}', 1, "unchecked-lndl"),
        ("a.json", '{"text": "OUT{n: 1}", "finish_reason": "length"}', 1, "truncated"),
        ("a.py", 'A = "OUT{{n: x, m: {m}}}"', 1, "undeclared-alias"),
        ("a.ts", f"// x\nconst a = `{BROKEN}`;", 2, "unchecked-lndl"),
        ("a.md", f"```lndl\nOUT{{n: 1}}\n```\n```\n{BROKEN}\n```\n", 5, "unchecked-lndl"),
        (".github/prompts/a.prompt.md", FENCED, 3, "undeclared-alias"),
    ],
)  # fmt: skip
def test_a_broken_example_is_checked_or_named(lndl, name, text, line, code):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    assert reported(lndl, "--embedded", files={name: text}) == [(name, line, code)]
    assert lndl("lint", "--embedded", "--strict").exit_code == 1


def test_a_mere_mention_of_lndl_is_not_reported_as_an_unchecked_example(lndl):
    files = {
        "a.yaml": "a: 'End with OUT{...}, as in `OUT{n: 1}`.'\n",
        "a.md": f"```lndl wrong\n{BROKEN}\n```\n",
        "a.pl": "print $OUT{name}; print STDOUT{1};",
        "tsconfig.json": "{ // not JSON\n}",
    }
    assert reported(lndl, "--embedded", files=files) == []


def test_without_the_embedded_flag_a_warning_lists_files_with_unchecked_lndl(lndl):
    files = {"a.ts": BROKEN, "b.md": f"Say {BROKEN}", "c.yaml": BROKEN, "d.py": ""}
    assert "the LNDL in a.ts, b.md, c.yaml was not checked" in lndl("lint", files=files).stderr


def test_linting_yaml_with_bare_cr_line_ends_reports_them(lndl):
    text = "# one\na: |\r  ```lndl\r  OUT{n: 1}\r  ```\r"
    for each in (text, text.replace("\n", "\r")):
        Path("a.yaml").write_bytes(each.encode())
        assert "bare CR" in lndl("lint", "a.yaml").stderr


def test_each_glob_has_its_own_schema_and_tools(lndl):
    settings = """[tool.lndl]
schema = "shop.py:Order"
[[tool.lndl.overrides]]
files = ["**/agent*.lndl", "free.lndl"]
schema = ""
tools = "shop.py:find"
"""
    files = {"pyproject.toml": settings, "shop.py": SHOP, "order.lndl": 'OUT{size: "M"}'}
    files |= {"free.lndl": 'OUT{size: "M"}', "agent.lndl": "<lact r>lose()</lact>"}
    found = reported(lndl, files=files)
    assert found == [("agent.lndl", 1, "unknown-tool"), ("order.lndl", 1, "invalid-value")]


@pytest.mark.parametrize("policy", ["agent", "inline", "lndl", "lndl-calls"])
def test_our_own_guidance_is_clean_and_an_example_added_to_it_is_checked(lndl, policy):
    Path("shop.py").write_text(SHOP)
    schemas = [[], [f"--schema={INVOICE}:Invoice"], ["--schema=shop.py:Either"]]
    kinds = product(schemas, [[], ["--tools=shop.py:find"]], ["compact", "tags"])
    for schema, tools, form in kinds:
        given = [*schema, *tools]
        done = CliRunner().invoke(
            bridge, ["prompt", *given, f"--policy={policy}", f"--form={form}"]
        )
        assert done.exit_code == 0
        text = done.stdout
        files = {"p.txt": text, "p.md": text.replace("\n", "\r\n"), "p.json": json.dumps([text])}
        assert reported(lndl, "-", *given, stdin=text) == []
        assert reported(lndl, "p.txt", "p.md", *given, files=files) == []
        assert reported(lndl, "--embedded", *files, *given) == []
        added = text.replace("\n\n", f"\n\n{FENCED}\n\n", 1) + f"\n{FENCED}"
        assert len(reported(lndl, "p.md", files={"p.md": added})) == added.count(BROKEN)
