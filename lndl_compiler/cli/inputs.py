"""Reads the files that a command is given."""

import importlib
import importlib.util
import json
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NamedTuple

import click

from ..compiler import Compiler
from ..diagnostics import printable
from ..passes import MAX_CHARS
from ..syntax.grammar import pattern

STDIN = "-"
#: The size limit for a file or record. It fits the longest reply with every character escaped.
MAX_BYTES = 8 * MAX_CHARS


class InputError(click.ClickException):
    """A bad option or an unreadable file, which exits with 2. A bad reply exits with 1."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)


class Setup(NamedTuple):
    """The options that a compiler is built from. Each worker process builds its own compiler."""

    schema: str | None = None
    tools: str | None = None
    chains: bool = False
    allow: tuple[str, ...] = ()

    def compiler(self) -> Compiler[Any]:
        return _compiler(self)

    def files(self) -> list[str]:
        """The file paths or module names in `schema` and `tools`, without any `:name` suffix."""
        given = filter(None, (self.schema, self.tools))
        return [each.rpartition(":")[0] if names_python_object(each) else each for each in given]

    def new_compiler(self) -> Compiler[Any]:
        with as_input_error():
            target, tools = load_schema(self.schema), load_tools(self.tools)
            return Compiler(target, tools=tools, allow=self.allow, chains=self.chains)


_compiler = cache(Setup.new_compiler)


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as failure:
        raise InputError(str(failure)) from None


def open_bytes(path: str) -> AbstractContextManager[IO[bytes]]:
    try:
        return nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb")
    except OSError as failure:
        raise InputError(f"can't read {path}: {failure.strerror}") from None


def read_bytes(path: str) -> bytes:
    with open_bytes(path) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes; only a log may be that large")
    return data


def decoded(data: bytes, path: str) -> str:
    """Decodes UTF-8 and keeps the line endings, so that offsets match the file's."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as failure:
        raise InputError(f"{path} is not UTF-8 (byte {failure.start}); save it as UTF-8") from None
    if "\n" not in text and pattern("$LINE_AFTER_BARE_CR").search(text):
        raise InputError(f"{path} ends its lines with a bare CR; save it with LF or CRLF")
    return text


def read_text(path: str) -> str:
    return decoded(read_bytes(path), path)


def read_json(path: str) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as failure:
        raise InputError(f"{path} is not valid JSON: {failure}") from None


def load_schema(reference: str | None) -> Any:
    """Loads the target from a reference: `module:Class`, `file.py:Class` or `schema.json`."""
    if reference is None:
        return None
    if names_python_object(reference):
        return _load_object(reference)
    if reference.endswith(".py"):
        raise InputError(f"name a class in the file, as in {reference}:Invoice")
    schema = read_json(reference)
    if not isinstance(schema, dict):
        raise InputError(f"{reference} is not a JSON Schema: it holds no object")
    return schema


def load_tools(reference: str | None) -> Any:
    """Loads tools from a JSON file, or from the list or function that `module:name` refers to."""
    if reference is None:
        return None
    tools = _load_object(reference) if names_python_object(reference) else read_json(reference)
    return [tools] if callable(tools) else tools or []


def relative_to(folder: Path, reference: str) -> str:
    """Resolves a schema or tools reference against `folder`. A module's name is unchanged."""
    is_module = names_python_object(reference) and ".py:" not in reference
    return reference if is_module else str(folder / reference)


def names_python_object(reference: str) -> bool:
    _, colon, name = reference.rpartition(":")
    return bool(colon) and name.replace(".", "_").isidentifier() and not name.endswith(".json")


def _load_object(reference: str) -> Any:
    source, _, name = reference.rpartition(":")
    try:
        with redirect_stdout(sys.stderr):  # the module's prints must not corrupt our JSON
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
    # A unique name keeps a user's `types.py` or `json.py` from shadowing a real module.
    name = f"_lndl_user_{path.resolve().with_suffix('').as_posix().encode().hex()}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.path.append(str(path.resolve().parent))
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return sys.modules[name]
