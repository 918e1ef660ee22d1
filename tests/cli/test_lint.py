import json
import os
from pathlib import Path

import pytest

from lndl_compiler import lint

ROOT = Path(__file__).parents[2]
BAD, WARNED, REPAIRED = "OUT{a: [b]}", "<lvar x>1</lvar> OUT{a: 1}", "OUT {a = 1}"


def fence(text, label="lndl", marks="```"):
    return f"{marks}{label}\n{text}\n{marks}\n"


def found(lndl, *arguments, **given):
    done = lndl("lint", "--format", "json", *arguments, **given)
    return [(each["path"], each["line"], each["code"]) for each in json.loads(done.stdout)]


def test_the_projects_own_docs_and_examples_lint_clean(lndl):
    done = lndl("lint", *(str(ROOT / name) for name in ("README.md", "docs", "examples")))
    assert (done.exit_code, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (BAD, [], 1),
        (BAD, ["--ignore", "syntax,undeclared-alias"], 0),
        (BAD, ["--select", "syntax"], 0),
        (BAD, ["--select", "sintax"], 2),
        (WARNED, [], 0),
        (WARNED, ["--strict"], 1),
        (REPAIRED, ["--strict"], 0),
    ],
)
def test_the_exit_status_follows_the_findings_and_flags(lndl, text, flags, status):
    assert lndl("lint", "-", *flags, stdin=text).exit_code == status


def test_folders_are_searched(lndl):
    skipped = [".git/a.lndl", "node_modules/a.md", "requirements.txt", "a.py"]
    files = dict.fromkeys(["a.lndl", "é b/c.TXT", "d.md", *skipped], fence(BAD))
    assert [path for path, _, _ in found(lndl, files=files)] == ["a.lndl", "d.md", "é b/c.TXT"]


def test_each_fence_stands_alone_unless_the_file_is_a_reply(lndl):
    files = {"p.md": fence("<lvar a>1</lvar>") + "\n" + fence("OUT{n: [a]}")}
    assert found(lndl, files=files) == [("p.md", 2, "missing-out"), ("p.md", 6, "undeclared-alias")]
    assert found(lndl, "--reply") == []


@pytest.mark.parametrize(
    ("before", "lines"),
    [
        ("Reason in <think>, and write `<lvar a>` and OUT{\n", [3]),
        (fence(BAD) + "Then </think> ends it.\n", [2, 6]),
        (fence(BAD, "lndl wrong"), [5]),
        (fence(fence(BAD), "markdown", "````"), [8]),
        (fence("<lvar a>x") + "Close it with `</lvar>`.\n", [2, 6]),
        (fence('OUT{a: "x}') + 'It lacks a ", see {x}.\n', [2, 6]),
        (fence(f"<lvar a>\n{fence('x = 1', 'py')}</lvar>\nOUT{{a}}"), [10]),
        ("<example>\n", [3]),
    ],
)
def test_what_comes_before_an_example_does_not_hide_it(before, lines):
    assert sorted({each.line for each in lint(before + fence(BAD), markdown=True)}) == lines


def test_positions_and_fixes_count_from_the_start_of_the_document():
    text = "\ufeffSay ```lndl OUT {a: 1}```\r\n\r\n1. ```lndl\r\n   OUT{a = 1}\r\n   ```\r\n"
    first, second = lint(text, markdown=True)
    assert [(d.line, d.column) for d in (first, second)] == [(1, 13), (4, 10)]
    assert [text[d.fix[0].start : d.fix[0].end] for d in (first, second)] == ["OUT {", "="]


def test_a_schema_and_tools_add_their_checks(lndl):
    files = {
        "s.json": '{"properties": {"n": {"type": "integer"}}}',
        "t.json": '[{"name": "read", "input_schema": {"properties": {"path": {}}}}]',
        "r.lndl": "<lact a>raed()</lact>\nOUT{n: [a], zzz: 1}",
    }
    assert found(lndl, files=files) == []
    codes = [code for _, _, code in found(lndl, "--schema", "s.json", "--tools", "t.json")]
    assert codes == ["unknown-tool", "unknown-field"]


def test_the_nearest_pyproject_applies_and_flags_override_it(lndl):
    files = {
        "p/pyproject.toml": '[tool.lndl]\nstrict = true\nschema = "s.json"\n'
        'ignore = ["out-space"]\nexclude = ["old/", "*.draft.lndl"]',
        "p/s.json": '{"properties": {"a": {"type": "integer"}}}',
        "p/sub/pyproject.toml": "[project]",
        "p/sub/w.lndl": WARNED,
        "p/r.lndl": 'OUT {a: "x"}',
        **dict.fromkeys(["p/old/a.lndl", "p/sub/a.draft.lndl"], BAD),
    }
    assert found(lndl, files=files) == [
        ("p/r.lndl", 1, "invalid-value"),
        ("p/sub/w.lndl", 1, "unused-declaration"),
    ]
    assert lndl("lint", "p/sub").exit_code == 1
    assert lndl("lint", "p/sub", "--no-strict").exit_code == 0
    assert found(lndl, "--select", "out-space") == [("p/r.lndl", 1, "out-space")]
    assert len(found(lndl, "p/old/a.lndl")) == 1
    assert found(lndl, "p/old/a.lndl", "--force-exclude") == []


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("stirct = true", "no setting 'stirct'"),
        ('strict = "yes"', "true or false"),
        ('ignore = ["sintax"]', "did you mean `syntax`"),
        ("version = 2", "version 2"),
        ("strict = ", "line 2"),
    ],
)
def test_a_bad_setting_is_named(lndl, table, message):
    done = lndl("lint", files={"pyproject.toml": f"[tool.lndl]\n{table}\n", "a.lndl": BAD})
    assert done.exit_code == 2
    assert message in done.stderr and "pyproject.toml" in done.stderr


def test_each_output_format_prints_the_finding(lndl):
    def shown(style):
        return lndl("lint", "--format", style, files={"a,b:%.lndl": "OUT {a: 1}"}).stdout

    message = "Read `OUT {` as `OUT{`. Write `OUT{`."
    assert shown("concise") == f"a,b:%.lndl:1:1: info[out-space] {message}\n"
    properties = "title=lndl (out-space),file=a%2Cb%3A%25.lndl,line=1,col=1"
    assert shown("github") == f"::notice {properties}::{message}\n"
    fields = {"code": "out-space", "severity": "info", "message": message, "line": 1, "column": 1}
    edit = {"line": 1, "column": 1, "end_line": 1, "end_column": 6, "text": "OUT{"}
    fields |= {"end_line": 1, "end_column": 6, "fixable": True, "edits": [edit]}
    assert json.loads(shown("json")) == [{"path": "a,b:%.lndl", **fields}]


@pytest.mark.parametrize("style", ["full", "concise", "github"])
def test_control_codes_and_ci_commands_in_a_reply_are_printed_harmlessly(lndl, style):
    text = 'OUT{"[red]\x1b[2J\r::error::x ##[error]y": 1, "[red]\x1b[2J\r::error::x ##[error]y": 2}'
    shown = lndl("lint", "--format", style, files={"::stop\n::x.lndl": text}).stdout
    assert "[red]" in shown and "##[" not in shown and shown.replace("\n", "").isprintable()
    commands = [line for line in shown.split("\n") if line.lstrip().startswith("::")]
    assert len(commands) == (style == "github")


def test_no_color_is_obeyed(lndl, monkeypatch):
    from lndl_compiler.cli.findings import console

    def shown():
        console.cache_clear()
        return lndl("lint", "-", stdin=BAD).stdout

    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "31m" in shown()
    monkeypatch.setenv("NO_COLOR", "1")
    assert "31m" not in shown()
    console.cache_clear()


def test_a_fix_changes_only_the_slips(lndl):
    def document(tag, out):
        examples = fence(f"{tag}\n{out}") + "OUT {prose}\n" + fence(REPAIRED, "lndl wrong")
        return ("\ufeff# É\n" + examples.replace("\n", "\r\n").rstrip()).encode()

    before = document("{lvar a}OUT {x = “y”}{/lvar}", "OUT {n = [a]}")
    shown = lndl("lint", "--diff", files={"real.txt": before, "p.md": before})
    assert (shown.exit_code, Path("p.md").read_bytes()) == (1, before)
    assert b"-OUT {n = [a]}\r\n" in shown.stdout_bytes
    Path("link.md").symlink_to("real.txt")
    os.chmod("real.txt", 0o640)
    assert lndl("lint", "--fix", "link.md").exit_code == 0
    after = document("<lvar a>OUT {x = “y”}</lvar>", "OUT{n : [a]}")
    assert Path("real.txt").read_bytes() == after
    assert Path("link.md").is_symlink() and os.stat("real.txt").st_mode & 0o777 == 0o640
    assert sorted(os.listdir()) == ["link.md", "p.md", "real.txt"]
    assert lndl("lint", "--diff", "link.md").exit_code == 0


def test_fix_on_standard_input_prints_the_text(lndl):
    many = "OUT{" + ", ".join(f"k{n}= {n}" for n in range(150)) + ", z: [no]}"
    done = lndl("lint", "--fix", "-", stdin=many)
    assert (done.exit_code, done.stdout) == (1, many.replace("=", ":"))
    assert lndl("lint", "--fix", "--ignore=out-space", "-", stdin=REPAIRED).stdout == "OUT {a : 1}"


def test_a_failed_write_leaves_the_file_whole(lndl, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    done = lndl("lint", "--fix", files={"a.lndl": REPAIRED})
    assert (done.exit_code, os.listdir(), Path("a.lndl").read_text()) == (2, ["a.lndl"], REPAIRED)
    assert "No space left" in done.stderr


def test_markup_in_a_reply_is_escaped_in_sarif(lndl, tmp_path):
    (file := tmp_path / "a.lndl").write_text('OUT{n:1,"[a](b) {0}":1,"[a](b) {0}":2}')
    log = json.loads(lndl("lint", str(file), "--format", "sarif").stdout)
    assert r"\[a\](b) {{0}}" in log["runs"][0]["results"][0]["message"]["text"]
