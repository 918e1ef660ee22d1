"""How names, keys, literals and tags are written so that they read back the same."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..syntax.calls import RESERVED_ARGUMENTS
from ..syntax.grammar import pattern
from ..syntax.literals import KEYWORDS, is_name, read_number, reads_plainly
from ..syntax.nodes import NOTE
from ..targets.shapes import Model, Union, members_to_name, reachable, without_null
from ..targets.target import VALUE_KEY, Target

# Maps `\n` to `\u000a` and so on, so that "docs\notes.txt" isn't mistaken for a Windows path.
_BY_NUMBER = {json.dumps(control)[1:-1]: f"\\u{ord(control):04x}" for control in "\b\f\n\r\t"}


def class_name(model: Model) -> str | None:
    return next((name for name in model.names if is_word(name) and name != NOTE), None)


def look_alike_names(target: Target) -> dict[str, str]:
    """For union members that fit the same data, maps each name to the key in `{Reject: …}`."""
    members = (model for shape in reachable(target.shape) for model in members_to_name(shape))
    return {name: model.names[0] for model in members for name in model.names}


def whole_key(target: Target) -> str:
    """The OUT key for the whole value: `value`, with `_` added while a field has that name."""
    shape, key = without_null(target.shape), VALUE_KEY
    members = shape.models if isinstance(shape, Union) else [shape]
    while any(isinstance(member, Model) and key in member.by_name for member in members):
        key += "_"
    return key


def is_word(text: str) -> bool:
    return bool(pattern("$NAME").fullmatch(text)) and is_name(text)


def key_text(name: str) -> str:
    return name if is_word(name) else literal_text(name)


def argument_name(name: str) -> str:
    """Writes an argument's name. A reserved word is quoted, since a bare `from` becomes `from_`."""
    return literal_text(name) if name in RESERVED_ARGUMENTS else key_text(name)


def body_text(text: str) -> str | None:
    """Writes `text` as the body of a tag used in OUT, with CDATA if needed. None if impossible."""
    return _body(text, is_kept=text == text.strip() and not pattern("$FILLER").fullmatch(text))


def argument_body(text: str) -> str | None:
    """Like `body_text`, for an argument. Text with a leading line break or a fence needs CDATA."""
    is_doubted = text.lstrip(" \t").startswith("\n") or pattern("$FENCED_BODY").fullmatch(text)
    return _body(text, is_kept=not is_doubted)


def _body(text: str, is_kept: bool) -> str | None:
    if "\r" in text:  # a reply's CRLF is read as LF, so only an escape can keep it
        return None
    if is_kept and not (pattern("$ANY_TAG").search(text) or pattern("$CDATA_OPEN").match(text)):
        return text
    return None if pattern("$CDATA_CLOSE").search(text) else f"<![CDATA[{text}]]>"


def jsonable(value: Any) -> Any:
    if hasattr(value, "get_secret_value"):
        raise ValueError(f"a {type(value).__name__} would be written as asterisks")
    try:
        return value if type(value) is str else to_jsonable_python(value)
    except PydanticSerializationError as failure:
        raise TypeError(f"a {type(value).__name__} can't be written as LNDL") from failure


def literal_text(value: Any, key: str = "") -> str:
    """Writes a scalar as a literal that parses back unchanged when it is the value of `key`."""
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        raise ValueError(f"LNDL has only finite numbers, and {value!r} is not one")
    plain = jsonable(value)
    if isinstance(plain, int) and not isinstance(plain, bool):
        read_number(str(plain))  # raises if the number has too many digits to be read back
    written = json.dumps(plain, ensure_ascii=False)
    if pattern('"$FILLER"').fullmatch(written):
        return f"r{written}"
    if "\\" not in written or (isinstance(plain, str) and reads_plainly(written, key)):
        return written
    return pattern("$ESCAPE").sub(lambda found: _BY_NUMBER.get(found[0], found[0]), written)


def fenced(block: str) -> str:
    fence = "`" * max([2, *(len(run) for run in pattern("$FENCE").findall(block))]) + "`"
    return f"{fence}lndl\n{block}\n{fence}"


class Tags:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.lines: list[str] = []
        self.aliases = set(taken)
        self._counts: Counter[str] = Counter()

    def new_alias(self, stem: str) -> str:
        """Reserves and returns an unused alias: `desc`, then `desc2`, `desc3` and so on."""
        alias = stem
        while alias in self.aliases or alias.lower() in KEYWORDS:
            self._counts[stem] += 1
            alias = f"{stem}{self._counts[stem] + 1}"
        self.aliases.add(alias)
        return alias

    def declare(self, path: str, body: str) -> str:
        """Adds a tag for `path` (`Model.field` or `field`), and returns its alias."""
        alias = self.new_alias(path.rpartition(".")[2])
        header = f"{path} {alias}" if "." in path else alias
        self.lines.append(f"<lvar {header}>{body}</lvar>")
        return alias
