import sys

import pytest

from examples.coding_agent.folder import Folder
from runtime_bridge import ToolError, run
from tests.bridge.support import ANSWER, Script, block, calls
from tests.support import output

SOURCE = 'import re\n\n\ndef words(text):\n    return text.split(" ")\n'
TEST = 'from words import words\n\nassert words("a\\tb") == ["a", "b"]\n'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch" / "words.py").write_text(SOURCE)
    return Folder(tmp_path / "scratch")


def test_the_agent_reads_edits_and_writes_with_nothing_escaped(provider, folder):
    change = block(
        '<lvar old>text.split(" ")</lvar>',
        '<lvar new>re.findall(r"\\b\\w+", text)</lvar>',
        f"<lvar test>\n{TEST}</lvar>",
        '<lact e>edit_file(path="words.py", old=old, new=new)</lact>',
        '<lact w>write_file(path="tests/test_words.py", content=test)</lact>',
    )
    look = calls(l="list_files()", r='read_file("words.py")', x='read_file("../other.txt")')
    provider.script = [look, change, 'OUT{answer: "Split at any gap."}']
    command = ["coding_agent/agent.py", provider.url, "small", folder.root, "Mend words."]
    assert "Split at any gap.\nspend: 3 request(s), 5 tool call(s)" in output(
        sys.executable, *command
    )
    shown = provider.requests[1]["messages"][-1]["content"]
    assert SOURCE in shown and "outside the folder" in shown
    assert folder.read_file("words.py").endswith('    return re.findall(r"\\b\\w+", text)\n')
    assert folder.read_file("tests/test_words.py") == TEST


def test_no_path_leaves_the_folder(folder, tmp_path):
    (other := tmp_path / "other.txt").write_text("kept")
    (folder.root / "link.txt").symlink_to(other)
    (folder.root / "up").symlink_to(tmp_path)
    (folder.root / "dangling").symlink_to(tmp_path / "new.txt")
    (folder.root / "loop").symlink_to("loop")
    for path in ("../other.txt", str(other), "link.txt", "up/new.txt", "dangling"):
        for tool, *rest in (
            [folder.read_file],
            [folder.write_file, ""],
            [folder.edit_file, "k", ""],
        ):
            with pytest.raises(ToolError):
                tool(path, *rest)
    assert folder.list_files() == ["words.py"] and other.read_text() == "kept"
    assert not (tmp_path / "new.txt").exists()


@pytest.mark.parametrize(("old", "said"), [("text", "more than once"), ("txet", "not in")])
def test_an_edit_needs_exactly_one_match(folder, old, said):
    with pytest.raises(ToolError, match=said):
        folder.edit_file("words.py", old, "x")
    assert folder.read_file("words.py") == SOURCE


def test_a_file_keeps_its_bom_and_line_endings(folder):
    (file := folder.root / "a.txt").write_bytes(b"\xef\xbb\xbfa\r\nb\r\nc\r\n")
    assert folder.read_file("a.txt") == "a\nb\nc\n"
    folder.edit_file("a.txt", "a\nb", "x")
    folder.edit_file("a.txt", "c", "y\nz")
    assert file.read_bytes() == b"\xef\xbb\xbfx\r\ny\r\nz\r\n"
    folder.write_file("a.txt", "p\nq\n")
    assert file.read_bytes() == b"\xef\xbb\xbfp\r\nq\r\n"


def test_a_file_of_mixed_endings_is_matched_as_the_model_read_it(folder):
    (file := folder.root / "a.txt").write_bytes(b"a\r\nb\r\na\nb\nc\r\n")
    with pytest.raises(ToolError, match="more than once"):
        folder.edit_file("a.txt", "a\nb", "x")
    folder.edit_file("a.txt", "\na\nb", "\nx")
    assert file.read_bytes() == b"a\r\nb\r\nx\nc\r\n"


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("a\n", "x\n", "x\nb\nc\n"),
        ("a\nb\n", "x\n", "a\nb\nc\n"),  # refused: it would join `x` and `c`
        ("a\n", "x\ny\n", "a\nb\nc\n"),
        ("a\nb\n", "x\ny\n", "x\ny\nc\n"),
        ("a\nb\n", "", "c\n"),
    ],
)
def test_a_whole_line_edit_given_in_tags_is_applied_as_whole_lines_or_refused(
    folder, old, new, edited
):
    folder.write_file("a.txt", "a\nb\nc\n")
    tags = f"<lvar old>\n{old}</lvar>", f"<lvar new>\n{new}</lvar>"
    chat = Script(block(*tags, '<lact e>edit_file("a.txt", old, new)</lact>'), ANSWER)
    run("Edit.", chat=chat, tools=folder.tools)
    assert folder.read_file("a.txt") == edited
