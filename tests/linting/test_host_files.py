"""Examples inside Python, YAML, TOML, notebooks and templates."""

import json
import os
import re
import textwrap
from pathlib import Path

import pytest
import yaml
from hypothesis import given

from lndl_compiler.linting.host_files import HOST_SUFFIXES
from tests.compiler.strategies import noise
from tests.fuzz.embedded import HOSTS, fix_embedded, notebook

ROOT = Path(__file__).parents[2]
SCHEMA = {
    "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
    "required": ["city", "days"],
}


def prompt(body, label="lndl"):
    return f'Say "é" 😀 like\\so:\n```{label}\n{body}\n```\nDone.\n'


def found(lndl, *arguments, **given):
    done = lndl("lint", "--format", "json", *arguments, **given)
    return [(each["line"], each["column"], each["code"]) for each in json.loads(done.stdout)]


def place_of(word, text):
    before = text[: text.index(word)].removeprefix("\ufeff")
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("name", HOSTS)
def test_a_broken_example_is_found_at_its_own_place(lndl, name, saved):
    text = saved(HOSTS[name](prompt('<lvar a>"é"\t\\d</lvar>\nOUT{x: [a, zzz]}')))
    assert found(lndl, "--embedded", files={name: text}) == [
        (*place_of("zzz", text), "undeclared-alias")
    ]
    assert found(lndl, name) == found(lndl, "--embedded") or name.endswith(".txt")


@pytest.mark.parametrize("name", HOSTS)
def test_a_fix_changes_only_the_example(lndl, name):
    done = lndl("lint", "--embedded", "--fix", files={name: HOSTS[name](prompt("OUT {a = 1}"))})
    assert (done.exit_code, Path(name).read_text()) == (0, HOSTS[name](prompt("OUT{a : 1}")))


def test_a_fix_that_would_break_the_file_is_left(lndl):
    text = 'P = "```lndl\\nOUT{a = “x”}\\n```"\n'
    text += 'F = f"```lndl\\n{{lvar a}}{P}{{/lvar}} OUT{{a}}\\n```"\n'
    done = lndl("lint", "p.py", "--fix", "--format", "json", files={"p.py": text})
    assert Path("p.py").read_text() == text.replace("a = ", "a : ")
    left = [(each["code"], each["fixable"]) for each in json.loads(done.stdout)]
    assert left == [("curly-quotes", False), ("curly-tag", False)]


@given(noise)
def test_a_fix_never_breaks_a_host_file(text):
    fix_embedded(text)


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ('OUT{city: "{{ name }}", days: {{ n | int }} }', []),
        ("<lvar d>{{ n }}</lvar>\nOUT{city: {{ c }}, days: d}", []),
        ("OUT{ {{ entries }} }", []),
        ("{{ declarations }}\nOUT{city: c, days: d}", []),
        ("{{ example }}", []),
        ("{% if a %}OUT{city: 'x', days: 1}{% else %}OUT{city: 'y', days: 2}{% endif %}", []),
        ("{# why #}{% raw %}OUT{city: 'x', days: 1}{% endraw %}", []),
        (
            "<lvar a{{i}}>x</lvar>\n<lvar a{{j}}>1</lvar>\nOUT{city: a{{i}}, days: a{{j}} }",
            [],
        ),
        ("<lact a>f({{ arguments }})</lact>\n<lact b>{{ call }}</lact>", []),
        ("OUT{{city: {city}, days: {days:d}}}", []),
        ("OUT{city: ${city}, days: %(days)d}", []),
        ("OUT{city: $city, days: %.0f}", []),
        ("OUT{city: {trip[0]!r}, days: {days:>3}}", []),
        ("OUT{city: {% if a %}'x'{% elif b %}'y'{% else %}'z'{% endif %}, days: 1}", []),
        ("{% include 'tags.lndl' %}\nOUT{city: c, days: d}", []),
        ("{% if a %}OUT{{ answer | tojson }}{% endif %}", []),
        ("{{#if a}}OUT{city: 'x', days: 1}{{else}}OUT{city: 'y', days: 2}{{/if}}", []),
        ("...", []),
        ("{% if a %}OUT{city: 'x', days: 1}{% else %}OUT{city: 'y'}{% endif %}", ["missing-field"]),
        ("OUT{city: {{ c }} }", ["missing-field"]),
        ("OUT{city: {{ c }}, days: 'many'}", ["invalid-value"]),
        ("OUT{{city: {city}, days: d}}", ["undeclared-alias"]),
        ("<lvar c>{{ c }}\nOUT{city: c, days: 1}", ["unclosed-tag"]),
    ],
)
def test_a_placeholder_is_an_unknown_value(lndl, body, codes):
    files = {"p.j2": prompt(body), "s.json": json.dumps(SCHEMA)}
    assert [code for *_, code in found(lndl, "p.j2", "--schema", "s.json", files=files)] == codes


def test_examples_in_docstrings_f_strings_and_joined_strings_are_linted(lndl):
    text = textwrap.dedent('''\
        def prompt(city, reply):
            """
            ```lndl
            OUT{a: bad1}
            ```
            """
            if reply.startswith("```lndl"):
                return f"```lndl\\nOUT{{a: {city!r}, b: bad2}}\\n```"
            one = ("```lndl\\n"  # an example
                   r'<lvar x>\\n</lvar>' "\\nOUT{x, b: bad3}\\n```")
            two = "```lndl\\nOUT{a: " + city + ", b: bad4}\\n```"
            return "\\n".join(["```lndl", f"<lvar a>{city}</lvar>", "OUT{a, b: bad5}", "```"])
        last = dedent("```lndl\\nOUT{a: bad6}\\n```") + "."
        ''')
    expected = [(*place_of(f"bad{n}", text), "undeclared-alias") for n in range(1, 7)]
    assert found(lndl, "p.py", files={"p.py": text}) == expected


FENCED = "```lndl\nOUT{a: zzz}\n```\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.py", 'P = ("```lndl\\n"  # OUT{a: z z z}\n     "OUT{a: zzz}\\n```")'),
        ("p.py", 'P = f"""```lndl\nOUT{{a: {", b: z z z"}, b: zzz}}\n```"""'),
        ("p.py", 'P = f"\\N{BULLET} {n=}\\n```lndl\\nOUT{{a: zzz}}\\n```"'),
        ("p.py", 'P = "\\\\u00e9 \\\\1\\n```lndl\\nOUT{a: zzz}\\n```"'),
        ("p.py", 'P = "\\n".join(["```lndl", "OUT{a: zzz}", "```"])'),
        ("p.py", f'P = """{FENCED}Never write OUT{{{{a}}}}."""'),
        ("p.yaml", "p: |  # ```lndl OUT{a: z z z}\n" + textwrap.indent(FENCED, "  ")),
        ("p.j2", "```lndl\nOUT{a: {% if z_z_z %}\nzzz{% endif %} }\n```"),
        (
            "p.j2",
            "{% if a %}{% if b %}\n{% else %}\n" + FENCED + "{% endif %}{% else %}{% endif %}",
        ),
        ("p.j2", FENCED + "{% if a %}Be brief.{% else %}Be full.{% endif %}"),
        ("p.ipynb", notebook("code", f"%%writefile prompt.txt\nReply so:\n{FENCED}")),
        ("p.ipynb", notebook("code", f'files = !ls\nprint?\nP = """{FENCED}"""')),
        ("p.md", f"{FENCED}```lndl wrong\nOUT{{{{a: 1}}}}\n```"),
        ("reply.txt", "Here it is.\nOUT{a: zzz}"),
    ],
)
def test_what_stands_near_an_example_neither_hides_nor_moves_it(lndl, name, text):
    assert found(lndl, "--embedded", files={name: text}) == [
        (*place_of("zzz", text), "undeclared-alias")
    ]


def test_a_fragment_in_code_is_not_a_cut_reply(lndl):
    text = 'assert reply.startswith("```lndl\\nOUT{")\nBLOCK = re.compile("```lndl\\n(.*?)\\n```")'
    assert found(lndl, "p.py", files={"p.py": text}) == []


def test_the_encoding_matters_only_in_a_file_with_an_example(lndl):
    source = "# coding: latin-1\nname = 'é'\n".encode("latin-1")
    assert lndl("lint", "--embedded", files={"old.py": source, "old.txt": source}).exit_code == 0
    assert lndl("lint", "--stdin-filename", "old.py", "--fix", stdin=source).stdout_bytes == source
    done = lndl("lint", "--embedded", files={"p.j2": FENCED.encode("utf-16")})
    assert (done.exit_code, "p.j2 is not UTF-8" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("OUT {# why #} {a = 1}", "OUT {# why #} {a : 1}"),
        ("OUT{a: “{{ x }}”}", 'OUT{a: "{{ x }}"}'),
        (
            "OUT {a: {% if x %}“b”{% else %}“c”{% endif %}}",
            'OUT{a: {% if x %}"b"{% else %}"c"{% endif %}}',
        ),
    ],
)
def test_a_fix_keeps_a_templates_own_marks(lndl, before, after):
    lndl("lint", "p.j2", "--fix", files={"p.j2": prompt(before)})
    assert Path("p.j2").read_text() == prompt(after)


def test_other_files_are_read_only_when_asked(lndl):
    done = lndl("lint", files={"p.py": HOSTS["p.py"](prompt("OUT{a: b}")), "odd.py": "def ("})
    assert (done.exit_code, "no file was checked; --embedded" in done.stderr) == (0, True)
    assert lndl("lint", files={"pyproject.toml": "[tool.lndl]\nembedded = true"}).exit_code == 1
    assert lndl("lint", "--no-embedded").exit_code == 0


@pytest.mark.parametrize("name", ["p.py", "p.yaml", "p.toml", "p.ipynb"])
def test_a_host_file_that_does_not_parse_is_named(lndl, name):
    done = lndl("lint", name, "--fix", files={name: "a: [\n```lndl\nOUT {a: 1}\n```"})
    assert (done.exit_code, f"can't read the examples in {name}" in done.stderr) == (2, True)


def test_one_example_can_ignore_a_code(lndl):
    body = "<lvar x>1</lvar>\nOUT {a: 1}"
    text = prompt(body, "lndl ignore=unused-declaration,syntax") + prompt(body)
    codes = [code for *_, code in found(lndl, files={"p.md": text})]
    assert codes == ["out-space", "unused-declaration", "out-space"]


def test_standard_input_can_stand_for_a_file(lndl):
    files = {"app/pyproject.toml": "[tool.lndl]\nignore = ['out-space']\nexclude = ['old.py']"}
    text = HOSTS["p.py"](prompt("OUT {a: b}"))
    done = lndl(
        "lint", "--stdin-filename", "app/p.py", "--format", "concise", stdin=text, files=files
    )
    assert re.findall(r"(\S+):\d+:\d+: error\[(.*?)\]", done.stdout) == [
        ("app/p.py", "undeclared-alias")
    ]
    done = lndl("lint", "--stdin-filename", "app/old.py", "--force-exclude", "--fix", stdin=text)
    assert (done.exit_code, done.stdout) == (0, text)


def test_sarif_output_gives_rules_and_locations(lndl):
    done = lndl("lint", "--format", "sarif", files={"my notes.md": prompt("OUT {a: b}")})
    (run,) = json.loads(done.stdout)["runs"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [
        "out-space",
        "undeclared-alias",
    ]
    assert [result["level"] for result in run["results"]] == ["note", "error"]
    assert run["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20notes.md"},
        "region": {"startLine": 3, "startColumn": 9},
    }


def test_the_hook_takes_every_kind_of_host_file():
    hooks = {
        hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    }
    taken = re.compile(hooks["lndl-embedded"]["files"])
    assert all(taken.search(f"a{suffix}") for suffix in (*HOST_SUFFIXES, ".txt"))


@pytest.mark.skipif(os.name != "posix", reason="needs FIFOs, links and owners")
def test_fix_skips_fifos_and_keeps_hard_links_and_owners(lndl):
    Path("a.lndl").write_text("OUT {a: 1}")
    Path("b.lndl").write_text("OUT {a: 1}")
    os.mkfifo("pipe.txt")
    os.link("a.lndl", "a.link")
    owner = 1234 if os.geteuid() == 0 else os.geteuid()
    os.chown("b.lndl", owner, -1)
    assert lndl("lint", "--fix").exit_code == 0
    assert Path("a.link").read_text() == Path("b.lndl").read_text() == "OUT{a: 1}"
    assert Path("b.lndl").stat().st_uid == owner
