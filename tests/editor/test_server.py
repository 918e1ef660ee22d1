"""`lndl server`, over the real protocol."""

import asyncio
import json

import pytest
import pytest_lsp
from lsprotocol import types as lsp

from lndl_compiler.syntax.words import KINDS
from tests.editor.support import COMMAND, PARTS, SETTINGS, Editor, write_project

pytestmark = pytest.mark.asyncio
BAD_CELL = 'OUT{lines(qty):[["two"]]}'


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=COMMAND))
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await asyncio.wait_for(lsp_client.shutdown_session(), 30)


@pytest.fixture
def editor(client, tmp_path):
    write_project(tmp_path)
    return Editor(client, tmp_path)


def span(found):
    return found.start.line, found.start.character, found.end.line, found.end.character


async def test_findings_and_fixes_are_those_of_lndl_lint(editor, lndl):
    await editor.start()
    fenced = '```lndl\nOUT {lines(qty):[["two"]], total = 1}\n```'
    files = {
        "p.md": f"# A\n\n{fenced}\n",
        "p.py": f"x = {json.dumps(fenced)!s}\ny = {fenced!r}\n",
        "p.yaml": "a: |\n" + "".join(f"  {line}\n" for line in fenced.split("\n")),
    }
    for name, text in files.items():
        await editor.open(name, text)
        (editor.folder / name).write_text(text)
        printed = json.loads(lndl("lint", str(editor.folder / name), "--format", "json").stdout)
        keys = ("line", "column", "end_line", "end_column")
        assert len(printed) >= 3
        assert [(d.code, d.message, span(d.range)) for d in editor.published.diagnostics] == [
            (each["code"], each["message"], tuple(each[k] - 1 for k in keys)) for each in printed
        ]
        *fixes, fix_all = await editor.actions()
        edits = [(*(e[k] - 1 for k in keys), e["text"]) for each in printed for e in each["edits"]]
        for actions in (fixes, [fix_all]):
            changes = [e for each in actions for e in each.edit.changes[editor.document.uri]]
            assert [(*span(each.range), each.new_text) for each in changes] == edits != []
    assert [each.kind for each in await editor.actions(["source.fixAll"])] == ["source.fixAll.lndl"]
    for name in ("old/p.md", "main.rs", "requirements.txt", "log.jsonl"):
        assert await editor.open(name, fenced) == []
    assert await editor.open("shopping.txt", "milk") == []
    await editor.open("bom.py", "\ufeffx = '```lndl\\nOUT {lines:[]}\\n```'")
    assert span(editor.published.diagnostics[0].range) == (0, 15, 0, 20)
    assert await editor.open("broken.py", f"x = ({fenced!r}") == [None]


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 32), ("utf-16", 28), ("utf-32", 27)])
async def test_columns_are_in_the_agreed_encoding(editor, encoding, column):
    await editor.start(encoding=encoding)
    await editor.open("a.lndl", "a\u2028\fb\r\n<lvar a>é😀 1</lvar> OUT{a: zz}".replace("é", "€"))
    found = next(d for d in editor.published.diagnostics if d.code == "undeclared-alias")
    assert span(found.range) == (1, column, 1, column + 2)


async def test_quick_keystrokes_end_in_the_last_texts_findings(editor):
    await editor.start()
    assert await editor.open("a.lndl", BAD_CELL) == ["invalid-value"]
    for count in range(50):
        editor.type(f"OUT{{lines(qty):[[{count}]]}}")
    published = 1
    while await editor.codes() != [] or editor.published.version < 50:
        published += 1
    assert published < 50


async def test_the_server_answers_hover_completion_definition_and_colour_requests(editor):
    await editor.start()
    await editor.open("a.md", "")
    client, fence = editor.client, "Text.\n\n```lndl\n{}\n```\n".format
    for marked, said in {
        "OUT{lines:[],to|tal:1}": "total: integer\nIn cents.",
        "OUT{li|nes(qty):[[1]]}": "lines: list of Line",
        "OUT{lines(q|ty):[[1]]}": "qty: integer",
        "<lvar Line.q|ty q>1</lvar>": "qty: integer",
        '<lact a>st|ock(item="x")</lact>': "stock(item:str,shop:int=1)->int How many are left.",
        "OUT{lines:[],total:z|z}": "**undeclared-alias**",
    }.items():
        hover = await client.text_document_hover_async(lsp.HoverParams(*editor.at(fence(marked))))
        assert said in hover.contents.value
    for marked, labels in {
        "OUT{|": ["lines", "total"],
        "OUT{lines:[{qty:1},{|}]}": ["qty"],
        "OUT{lines(|):[]}": ["qty"],
        "OUT{lines(qty):[[1]], t|}": ["lines", "total"],
        "<lvar n>1</lvar><lvar note.k>1</lvar> OUT{total: |}": ["n", "note.k", "k"],
        "<lact a>|</lact>": ["stock"],
        '<lact a>stock(item="x", |': ["item", "shop"],
        "<lvar Line.|": ["qty"],
        "EDIT{lines[0].|}": ["qty"],
        "<lvar note.k>1</lvar> OUT{total:note.|}": ["k"],
        "<lvar Line.|>1</lvar>": ["qty"],
        'OUT{total:"|"}': [],
        "<lvar a>|</lvar>": [],
    }.items():
        params = lsp.CompletionParams(*editor.at(fence(marked)))
        assert [
            each.label for each in await client.text_document_completion_async(params)
        ] == labels
    params = lsp.DefinitionParams(*editor.at(fence("<lvar n>1\n2</lvar>\nOUT{total:|n}")))
    assert span((await client.text_document_definition_async(params)).range) == (3, 6, 3, 7)
    params = lsp.SemanticTokensParams(editor.document)
    data = (await client.text_document_semantic_tokens_full_async(params)).data
    assert list(data[:3]) == [3, 0, 5] and [KINDS[kind] for kind in data[3::5]] == [
        *("macro", "variable", "macro", "string", "string", "macro"),
        *("keyword", "property", "variable"),
    ]


async def test_a_changed_or_broken_schema_and_settings_are_picked_up(editor):
    await editor.start()
    assert await editor.open("a.lndl", BAD_CELL) == ["invalid-value"]
    for name, text, codes, messages in [
        ("parts.py", PARTS.replace("int", "str"), [], 0),
        ("parts.py", "class (", [], 1),
        ("parts.py", PARTS, ["invalid-value"], 1),
        ("pyproject.toml", "[tool.lndl", [], 2),
        ("pyproject.toml", SETTINGS, ["invalid-value"], 2),
    ]:
        (editor.folder / name).write_text(text)
        assert (await editor.codes(), len(editor.client.messages)) == (codes, messages)


@pytest.mark.parametrize("trusted", [[], ["."], ["/elsewhere"]])
async def test_python_in_an_untrusted_folder_is_not_run(editor, trusted):
    await editor.start(trusted)
    assert await editor.open("a.lndl", BAD_CELL) == []
    assert await editor.open("b.lndl", "OUT{a: zz}") == ["undeclared-alias"]
    assert ["`trusted`" in each.message for each in editor.client.messages] == [True]
    assert not (editor.folder / "ran").exists()


async def test_two_projects_keep_their_own_modules_and_an_exit_is_survived(editor):
    await editor.start()
    (other := editor.folder / "other").mkdir()
    write_project(other)
    exits = "    def model_post_init(self, context):\n        raise SystemExit(1)\n"
    (other / "parts.py").write_text(PARTS.replace("int", "str") + exits)
    assert await editor.open("a.lndl", BAD_CELL) == ["invalid-value"]
    assert await editor.open("other/a.lndl", BAD_CELL) == [None]
    assert await editor.open("b.lndl", BAD_CELL) == ["invalid-value"]
