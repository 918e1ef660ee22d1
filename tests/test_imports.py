"""Imports go one way, dependencies are pinned, and the compiler stays off the network."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from lndl_compiler import Compiler

ROOT = Path(__file__).parent.parent
NETWORK = {"socket", "ssl", "http", "urllib", "urllib3", "requests", "httpx", "httpx2", "aiohttp"}
RUNTIMES = {"openai", "anthropic", "mcp", "langgraph", "langchain_core", "pydantic_ai", "lionagi"}


def imports_of(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (
                f"{base}.{a.name}" if f"{base}.{a.name}" in FILES else base for a in node.names
            )


FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("lndl_compiler", "runtime_bridge")
    for path in (ROOT / package).rglob("*.py")
}
IMPORTS = {module: set(imports_of(path)) for module, path in FILES.items()}


def within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def importers(*packages):
    return {module for module, names in IMPORTS.items() if any(within(n, *packages) for n in names)}


@pytest.mark.parametrize(
    ("imported", "allowed_in"),
    [
        (["runtime_bridge", *NETWORK], ["runtime_bridge"]),
        (["lark"], ["lndl_compiler.syntax"]),
        (["click", "rich"], ["lndl_compiler.cli", "runtime_bridge.cli"]),
        (["lndl_compiler.cli"], ["lndl_compiler.cli", "runtime_bridge.cli"]),
        (["runtime_bridge.trial"], ["runtime_bridge.trial", "runtime_bridge.cli"]),
        (
            ["runtime_bridge.adapters", *RUNTIMES],
            ["runtime_bridge.adapters", "runtime_bridge.trial"],
        ),
    ],
)
def test_restricted_modules_are_imported_only_by_the_packages_allowed_to(imported, allowed_in):
    assert {module for module in importers(*imported) if not within(module, *allowed_in)} == set()


def test_the_bridge_takes_private_names_from_one_module():
    for module in importers("lndl_compiler"):
        if within(module, "runtime_bridge"):
            taken = {name for name in IMPORTS[module] if within(name, "lndl_compiler")}
            if within(module, "runtime_bridge.cli"):
                taken = {name for name in taken if not within(name, "lndl_compiler.cli")}
            assert taken <= {"lndl_compiler", "lndl_compiler.internal"}, module


def test_the_bridge_reads_no_private_attribute_of_a_compiler():
    private = {name for name in {*vars(Compiler), *vars(Compiler())} if name[0] == "_" != name[1]}
    for module, path in FILES.items():
        for node in (
            ast.walk(ast.parse(path.read_bytes())) if within(module, "runtime_bridge") else ()
        ):
            if isinstance(node, ast.Attribute) and node.attr in private:
                assert "compiler" not in ast.unparse(node.value).lower(), module


def test_versions_txt_pins_each_direct_dependency_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = chain(project["dependencies"], *project["optional-dependencies"].values())
    # `run` installs xgrammar by itself, without its requirements.
    wanted = [r for r in map(Requirement, [*declared, "xgrammar"]) if r.name != project["name"]]
    lines = (ROOT / "versions.txt").read_text().splitlines()
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+", line) for line in lines)
    pinned = dict(line.split("==") for line in lines)
    assert list(pinned) == sorted({each.name.lower() for each in wanted})
    assert [each for each in wanted if pinned[each.name.lower()] not in each.specifier] == []


def test_syntax_knows_nothing_of_targets():
    assert not any(within(m, "lndl_compiler.syntax") for m in importers("lndl_compiler.assembly"))


def test_no_import_goes_in_a_circle():
    assert set(FILES) <= set(TopologicalSorter(IMPORTS).static_order())


def test_no_test_module_or_conftest_is_imported():
    """What tests share lives in a support module, so that a test file can move or go."""
    for path in (ROOT / "tests").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not re.search(r"\b(test_\w+|conftest)\b", ast.unparse(node)), path


def test_compiling_loads_no_command_line_or_schema_library():
    code = "import sys, lndl_compiler as c; c.loads('OUT{x: 1}', dict); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert not {"click", "rich", "jsonschema_rs", "runtime_bridge"} & set(loaded)
