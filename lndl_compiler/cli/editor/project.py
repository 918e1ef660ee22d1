"""The settings and the compiler for each open file, loaded again when their files change."""

import importlib
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ...compiler import Compiler
from ...linting.host_files import Reader
from ..inputs import InputError, Setup, names_python_object
from ..lint_files import is_prompt_or_reply, reader_of
from ..settings import Settings, forget_settings, settings_for

_SUFFIXES = {"lndl": ".lndl", "markdown": ".md", "python": ".py", "yaml": ".yaml"}


class Checker(NamedTuple):
    compiler: Compiler[Any]
    reader: Reader | None
    settings: Settings


class Project:
    """Caches settings and compilers for the editor's files, until a file that they use changes.

    `say` shows the user a message. A message is not repeated until such a change.
    """

    def __init__(self, trusted: Iterable[str], say: Callable[[str], None]) -> None:
        folders = (Path(each).expanduser() for each in trusted)
        # A relative path would trust whichever folder happens to be open.
        self._trusted = [each.resolve() for each in folders if each.is_absolute()]
        self._say, self._said = say, set[str]()
        self._stamps: dict[Path, object] = {}
        self._compilers: dict[Setup, Compiler[Any]] = {}
        #: The names of the user's own modules that a schema or tools have imported.
        self._modules: set[str] = set()
        self._search_path = list(sys.path)

    def checker(self, path: Path, text: str, language: str | None) -> Checker | None:
        """Returns the file's checker, or None to skip it. `language` supplies a missing suffix."""
        if not path.suffix or language == "lndl":
            path = path.with_suffix(_SUFFIXES.get(language or "", ""))
        self._watch(folder / "pyproject.toml" for folder in (*path.parents, Path.cwd()))
        try:
            settings = settings_for(path.parent).at(path)
        except InputError as failure:
            self._say_once(f"{failure.message}. Only the syntax is checked.")
            settings = Settings()
        if settings.excludes(path) or not is_prompt_or_reply(path, text, settings):
            return None
        setup = self._allowed(settings)
        if setup not in self._compilers:
            self._compilers[setup] = self._loaded(setup)
        reader = reader_of(path.name, text, settings.embedded)
        return Checker(self._compilers[setup], reader, settings)

    def refresh(self) -> bool:
        """Clears cached settings and compilers if a loaded file has changed. True if it did so."""
        if all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
            return False
        self._stamps, self._compilers = {}, {}
        self._said = {each for each in self._said if each.endswith(_HOW_TO_TRUST)}
        forget_settings()
        return True

    def _allowed(self, settings: Settings) -> Setup:
        """Returns the setup, without a Python schema or tools from an untrusted folder."""
        setup = settings.setup
        for key in ("schema", "tools"):
            if (reference := getattr(setup, key)) and names_python_object(reference):
                # A module name may be imported from the current folder, so that needs trust too.
                folders = [settings.root, *[Path.cwd()] * (".py:" not in reference)]
                if not all(map(self._is_trusted, folders)):
                    self._say_once(f"The Python in {settings.root} was not imported{_HOW_TO_TRUST}")
                    setup = setup._replace(**dict[str, Any]({key: None}))
        return setup

    def _is_trusted(self, folder: Path) -> bool:
        return any(folder.resolve().is_relative_to(each) for each in self._trusted)

    def _loaded(self, setup: Setup) -> Compiler[Any]:
        self._watch(map(Path, setup.files()))
        # Start afresh, since a module may have changed, or be another project's.
        while self._modules:
            sys.modules.pop(self._modules.pop(), None)
        sys.path[:] = self._search_path
        importlib.invalidate_caches()
        before = set(sys.modules)
        try:
            return setup.new_compiler()
        except BaseException as failure:  # the user's code may even exit
            self._say_once(f"{str(failure) or repr(failure)}. Only the syntax is checked.")
            self._watch(filter(self._is_users, _files_in(failure)))
            return Compiler()
        finally:
            for name in set(sys.modules) - before:
                file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
                if file and self._is_users(Path(file)):
                    self._modules.add(name)
                    self._watch([Path(file)])

    def _is_users(self, file: Path) -> bool:
        is_installed = (
            file.is_relative_to(Path(os.__file__).parent) or "site-packages" in file.parts
        )
        return self._is_trusted(file) and not (is_installed or "lndl_compiler" in file.parts)

    def _watch(self, paths: Iterable[Path]) -> None:
        self._stamps |= {path: _stamp(path) for path in paths if path not in self._stamps}

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._say(message)


_HOW_TO_TRUST = (
    ", so its schema or tools are not checked. List it in the editor's option `trusted`."
)


def _stamp(path: Path) -> object:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino


def _files_in(failure: BaseException | None) -> Iterable[Path]:
    """Yields the files in a failed import's traceback, since `sys.modules` no longer lists them."""
    while failure:
        yield from (Path(frame.filename) for frame in traceback.extract_tb(failure.__traceback__))
        yield from [Path(failure.filename or "")] if isinstance(failure, SyntaxError) else ()
        failure = failure.__context__
