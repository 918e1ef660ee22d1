"""Windows paths and doubtful escapes, in OUT and in calls."""

import json

import pytest

from lndl_compiler import Compiler
from tests.compiler.checks import codes


@pytest.fixture(params=['OUT{%s:"%s"}', "OUT{%s: '%s'}", '<lact a>f(%s="%s")</lact>'])
def read(request):
    """Gives the string's value, which is None if it is refused, and any doubt."""

    def read(content, key="x"):
        result = Compiler().compile(request.param % (key, content))
        values = result.calls[0].arguments if result.calls else result.value
        return values[key] if result.ok else None, [
            code for code in codes(result) if code != "syntax"
        ]

    return read


@pytest.mark.parametrize(
    "path",
    [
        *(r"C:\temp\notes.txt", r"C:\Users\tom\new", r"C:\Program Files (x86)\test", r"D:\x86\bin"),
        *(r"\\server\share\new", r"..\tests\run.py", r"%APPDATA%\npm\bin", r"\\?\C:\temp\a.txt"),
        *(r"C:\temp", r"x:\tools"),
    ],
)
def test_an_obvious_windows_path_is_refused_until_its_backslashes_are_doubled(read, path):
    assert read(path)[0] is read(path, "path")[0] is None
    assert read(path.replace("\\", "\\\\")) == (path, [])


@pytest.mark.parametrize(
    "content",
    [
        *(r"C:\team", r"src\tests", r"web\node_modules", r"HKCU\network"),
        *(r"c:\new", r"\\nas\team", r".\test", r"C:\\temp\notes.txt", r"src\bin"),
        *(r"src\new\table.py", r"My Documents\notes.txt", r"\temp\notes.txt", r"src\tests\*.py"),
        *(r"cd C:\temp && dir", r"python scripts\test.py -q", r"Saved.\nSee C:\temp"),
    ],
)
def test_a_likely_path_is_refused(read, content):
    assert read(content)[0] is None


@pytest.mark.parametrize("key", ["path", "out_dir", "fileName", "cwd"])
def test_a_key_can_show_that_a_string_is_a_path(read, key):
    assert read(r"src\team", key)[0] is None
    assert read(r"src\\tests", key)[0] == r"src\tests"


def test_a_column_or_a_lists_key_can_show_that_a_string_is_a_path():
    for entry in (r't(path,n):[["src\team",1]]', r'paths:["a","src\new"]'):
        assert codes(Compiler().compile(f"OUT{{{entry}}}")) == ["syntax"]


@pytest.mark.parametrize(
    "content",
    [
        *(r"one\ntwo", r"name\tage\nann\t3", r"a.txt\nb.txt", r"a\r\nb", r"caf\u00e9.txt"),
        *(r"Plan B:\nwait", r"Q:\nwhy\nA:\nso", r"A:\nfoo\nOption C:\nbar", r"class C:\n\tpass"),
        *(r"if x:\nfoo.bar()", r"git add .\ngit commit", r"Thanks\nexample.com", r"\\hline\n1 & 2"),
        *(r"C:\\temp\\notes.txt\nnext", r"\\d+\n", r"See the file\nreadme.md for more"),
    ],
)
def test_ordinary_escapes_are_decoded_in_silence(read, content):
    assert read(content) == (json.loads(f'"{content}"'), [])


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (r"\d+\.\d+", r"\d+\.\d+"),
        (r"C:\Users\xyz", r"C:\Users\xyz"),
        (r"\033[0m", "\x1b[0m"),
        (r"caf\xe9", "café"),
        (r"a\N{BULLET}", "a•"),
        (r"a\U0001f600", "a😀"),
    ],
)
def test_other_backslashes_with_one_reading_are_taken(read, content, value):
    assert read(content) == (value, [])


@pytest.mark.parametrize(
    "content", [r"\bfoo\b", r"\1", r"\frac{a}{b}", r"$\theta$", r"a \right)", r"\sum \top"]
)
def test_a_doubtful_escape_is_refused(read, content):
    assert read(content) == (None, ["suspicious-escape"])


def test_the_error_says_how_to_write_either_meaning(read):
    (error,) = Compiler().compile(r'<lact a>f(x="\f")</lact>').diagnostics
    assert r"`\\`" in error.advice and r"`\u000c`" in error.advice
    assert read(r"\u000c") == ("\f", [])
