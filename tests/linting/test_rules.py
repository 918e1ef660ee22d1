from pathlib import Path

import pytest
from hypothesis import given

from lndl_compiler import Code, Compiler
from lndl_compiler.linting.fixing import fixed
from lndl_compiler.linting.host_files import as_markdown
from lndl_compiler.linting.linter import unchecked
from lndl_compiler.linting.rules import rules, setting
from lndl_compiler.logs.records import compile_record
from tests.compiler.strategies import noise
from tests.fuzz import targets


@pytest.mark.parametrize("code", Code)
def test_each_rules_examples_do_what_it_says(code):
    rule = rules()[code]
    compiler = Compiler(**{k: v for k, v in setting(rule).items() if k not in ("shown", "after")})
    draft = compiler.compile(setting(rule).get("after")).draft

    def found(text):
        if code is Code.UNCHECKED_LNDL:
            return {(each.code, each.severity) for each in unchecked(text, as_markdown)}
        if code is Code.BAD_RECORD:
            result = compile_record(1, text.encode(), compiler, None).result
        else:
            result = compiler.compile(text, draft=draft)
        return {(each.code, each.severity) for each in result.diagnostics}

    assert (found(rule.bad), found(rule.good)) == ({(code, rule.severity)}, set())
    if rule.severity == "info":
        assert found(fixed(rule.bad, compiler)[0]) == set()


def test_the_reference_is_what_explain_writes(lndl):
    page = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
    assert lndl("explain", "--all").stdout == page
    assert lndl("explain", "syntax").stdout in page
    assert lndl("explain", "sintax").exit_code == 2


@given(noise)
def test_a_fix_never_changes_what_a_reply_compiles_to(text):
    targets.fix(text)


def test_with_no_schema_a_fix_leaves_what_may_be_a_class_named_note():
    field = "<lvar Note.text a>x</lvar> OUT{notes: [a]}"
    assert fixed(field, Compiler()) == (field, 0)
    assert fixed(field.replace("[a]", "[Note.text]"), Compiler())[0].count("note.text") == 2
