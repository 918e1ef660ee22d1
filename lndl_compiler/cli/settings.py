"""The linter's settings: `[tool.lndl]` in the nearest pyproject.toml, overridden by flags."""

import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from ..diagnostics import Code, Report, quote
from .inputs import InputError, Setup, read_text, relative_to, warn

_VERSION = 1
_SETUP_TYPES = {"schema": str, "tools": str, "chains": bool, "allow": list}
_TYPES = {
    "version": int,
    "select": list,
    "ignore": list,
    "strict": bool,
    "exclude": list,
    "embedded": bool,
    **_SETUP_TYPES,
}
_TYPE_NAMES = {int: "a number", list: "a list of strings", bool: "true or false", str: "a string"}


@frozen
class Settings:
    codes: frozenset[Code] = frozenset(Code)
    strict: bool = False
    setup: Setup = Setup()  # noqa: RUF009
    exclude: tuple[str, ...] = ()
    root: Path = Path()
    #: Whether examples inside source and data files are linted too.
    embedded: bool = False
    #: Each override's file patterns, and the fields of `setup` that it replaces for those files.
    overrides: tuple[tuple[list[str], dict[str, Any]], ...] = ()

    def at(self, path: Path) -> "Settings":
        """The settings for one file. Where several overrides match it, the later wins."""
        setup = self.setup
        for patterns, own in self.overrides:
            setup = setup._replace(**own) if self._matches(patterns, path) else setup
        return evolve(self, setup=setup)

    def under(
        self,
        select: tuple[str, ...],
        ignore: tuple[str, ...],
        strict: bool | None,
        setup: Setup,
        embedded: bool | None,
    ) -> "Settings":
        """Applies command-line flags. `select` replaces the codes, and `ignore` removes some."""
        codes = (_codes(select) if select else self.codes) - _codes(ignore)
        setup = Setup._make(flag or own for flag, own in zip(setup, self.setup, strict=True))
        strict = self.strict if strict is None else strict
        embedded = self.embedded if embedded is None else embedded
        return evolve(self, codes=codes, strict=strict, setup=setup, embedded=embedded)

    def excludes(self, path: Path) -> bool:
        return self._matches(self.exclude, path)

    def _matches(self, given: Sequence[str], path: Path) -> bool:
        """Whether a glob matches the root-relative `path`, a parent of it, or any one component."""
        if not (given and path.is_relative_to(self.root)):
            return False
        inside = path.relative_to(self.root)
        names = [*inside.parts, *(each.as_posix() for each in (inside, *inside.parents[:-1]))]
        patterns = [pattern.removeprefix("./").rstrip("/") for pattern in given]
        patterns += [pattern.replace("**/", "") for pattern in patterns]  # `**/a` also matches `a`
        return any(fnmatch(name, pattern) for name in names for pattern in patterns)


def code_named(name: str) -> Code:
    try:
        return Code(name.lower())
    except ValueError:
        nearest = Report().nearest(name, Code)
        advice = f"did you mean {quote(nearest)}?" if nearest else "`lndl explain` lists them"
        raise InputError(f"there is no code {quote(name)}; {advice}") from None


def _codes(names: tuple[str, ...]) -> frozenset[Code]:
    return frozenset(Code) if "ALL" in names else frozenset(map(code_named, names))


def settings_for(folder: Path) -> Settings:
    return _nearest(folder) or _nearest(Path.cwd()) or Settings()


def forget_settings() -> None:
    _nearest.cache_clear()


def warn_of_unused_settings(path: str, setup: Setup) -> None:
    """Warns that the schema and tools in `[tool.lndl]` apply only to `lint`."""
    with suppress(InputError):  # settings that aren't used needn't be valid
        named = settings_for(Path(os.path.abspath(path)).parent).setup
        for key in ("schema", "tools"):
            if (reference := getattr(named, key)) and not getattr(setup, key):
                warn(f"`{key}` in [tool.lndl] is for lint only; to use it, add --{key} {reference}")


@cache
def _nearest(folder: Path) -> Settings | None:
    file = folder / "pyproject.toml"
    if file.is_file():
        try:
            tool = tomllib.loads(read_text(str(file))).get("tool")
            if isinstance(tool, dict) and "lndl" in tool:
                return _from_table(tool["lndl"], folder)
        except (ValueError, InputError) as failure:
            raise InputError(f"{file}: {failure}") from None
    return _nearest(folder.parent) if folder.parent != folder else None


def _from_table(table: Any, root: Path) -> Settings:
    if not isinstance(table, dict):
        raise ValueError("tool.lndl must be a table")
    if table.get("version", _VERSION) != _VERSION:
        raise ValueError(f"[tool.lndl] has version {table['version']!r}; this reads {_VERSION}")
    table, overrides = dict(table), []
    listed = table.pop("overrides", [])
    if type(listed) is not list or not all(type(e) is dict and "files" in e for e in listed):
        raise ValueError("each override is a [[tool.lndl.overrides]] table with `files`")
    for each in listed:
        _check(each, {"files": list, **_SETUP_TYPES}, "[[tool.lndl.overrides]]")
        overrides.append((each["files"], _setup_in(each, root)))
    _check(table, _TYPES | {"overrides": list}, "[tool.lndl]")
    select, ignore = tuple(table.get("select", ())), tuple(table.get("ignore", ()))
    base = Settings(exclude=tuple(table.get("exclude", ())), root=root, overrides=tuple(overrides))
    setup = Setup(**_setup_in(table, root))
    return base.under(select, ignore, table.get("strict"), setup, table.get("embedded"))


def _check(table: dict[str, Any], types: dict[str, type], title: str) -> None:
    for key, value in table.items():
        if key not in types:
            raise ValueError(f"{title} has no setting {key!r}; it has {', '.join(types)}")
        members = value if isinstance(value, list) else ()
        if type(value) is not types[key] or not all(isinstance(each, str) for each in members):
            raise ValueError(f"{key} in {title} must be {_TYPE_NAMES[types[key]]}")


def _setup_in(table: dict[str, Any], root: Path) -> dict[str, Any]:
    """The `Setup` fields in a settings table. An empty `schema` or `tools` becomes None."""
    given = {key: table[key] for key in _SETUP_TYPES if key in table}
    for key in given.keys() & {"schema", "tools"}:
        given[key] = relative_to(root, given[key]) if given[key] else None
    return given | ({"allow": tuple(given["allow"])} if "allow" in given else {})
