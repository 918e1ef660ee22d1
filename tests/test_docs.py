"""Runs the docs' code: `python` blocks as scripts, `pycon` as doctests, `console` as commands."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().parse(page.read_text(encoding="utf-8"))


@each_page
def test_code_samples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    namespace = {"__name__": "__main__"}
    for block in tokens(page):
        if block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)
        elif block.info == "pycon":
            test = doctest.DocTestParser().get_doctest(block.content, {}, page.name, None, 0)
            test.globs = namespace
            assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0


@pytest.mark.parametrize("page", [p for p in PAGES if "```console" in p.read_text("utf-8")])
def test_commands_print_what_is_shown(page, lndl):
    """A block whose label has a file's name after its language is saved as that file."""
    if "examples/logs" in page.read_text("utf-8"):
        shutil.copytree(ROOT / "examples" / "logs", "examples/logs")
    for block in tokens(page):
        if block.info == "console":
            for step in re.split(r"(?m)^\$ lndl ", block.content)[1:]:
                command, _, shown = step.partition("\n")
                done = lndl(*shlex.split(command))
                assert done.exit_code == ("error[" in shown) and done.stdout.startswith(shown)
        elif (name := block.info.partition(" ")[2]) and "." in name:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(block.content)


def anchors(page):
    listed = tokens(page)
    headings = [listed[i + 1].content for i, t in enumerate(listed) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    for link in (child.attrs["href"] for child in inline if child.type == "link_open"):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
