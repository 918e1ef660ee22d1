"""Reads the files that a command is given."""

import importlib
import importlib.util
import json
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from ..compiler import Compiler
from ..diagnostics import printable

STDIN = "-"


class InputError(click.ClickException):
    """The invocation is at fault, and not a reply."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


def read_text(path: str) -> str:
    """A file's text with its line ends as they are, so that positions are the file's own."""
    try:
        data = sys.stdin.buffer.read() if path == STDIN else Path(path).read_bytes()
        return data.decode("utf-8-sig")
    except OSError as failure:
        raise InputError(f"can't read {path}: {failure.strerror}") from None
    except UnicodeDecodeError as failure:
        raise InputError(f"{path} is not UTF-8 (byte {failure.start}); save it as UTF-8") from None


def read_json(path: str) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as failure:
        raise InputError(f"{path} is not valid JSON: {failure}") from None


def load_schema(reference: str | None) -> Any:
    """The target that `module:Class`, `file.py:Class` or `schema.json` names."""
    if reference is None:
        return None
    if _names_python_object(reference):
        return _load_object(reference)
    if reference.endswith(".py"):
        raise InputError(f"name a class in the file, as in {reference}:Invoice")
    schema = read_json(reference)
    if not isinstance(schema, dict):
        raise InputError(f"{reference} is not a JSON Schema: it holds no object")
    return schema


def load_tools(reference: str | None) -> Any:
    """The tools in a JSON file, or the list or function that `module:name` names."""
    if reference is None:
        return None
    tools = _load_object(reference) if _names_python_object(reference) else read_json(reference)
    return [tools] if callable(tools) else tools or []


def build_compiler(schema: str | None, tools: str | None = None, **options: Any) -> Compiler[Any]:
    try:
        return Compiler(load_schema(schema), tools=load_tools(tools), **options)
    except (TypeError, ValueError) as failure:
        raise InputError(str(failure)) from None


def _names_python_object(reference: str) -> bool:
    _, colon, name = reference.rpartition(":")
    return bool(colon) and name.replace(".", "_").isidentifier() and not name.endswith(".json")


def _load_object(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    try:
        found: Any = _import_file(Path(source)) if source.endswith(".py") else _import(source)
    except (Exception, SystemExit) as failure:  # the user's module can raise anything
        raise InputError(f"can't import {source}: {type(failure).__name__}: {failure}") from None
    for part in name.split("."):
        if not hasattr(found, part):
            raise InputError(f"{source} has nothing named {name}")
        found = getattr(found, part)
    return found


def _import(name: str) -> ModuleType:
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    # A name of its own, so that a `types.py` or `json.py` replaces no module.
    name = f"_lndl_user_{path.resolve().with_suffix('').as_posix().encode().hex()}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.path.append(str(path.resolve().parent))
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return sys.modules[name]
