"""Reads calls written in a model's own markup, and shows them as `<lact>`s."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from ..diagnostics import Message, Span, printable
from ..syntax.exact_numbers import exact_json, exact_number
from ..syntax.grammar import MAX_DEPTH, pattern
from ..syntax.literals import without_repeats
from ..syntax.scanner import Scanner
from .layout import ForeignMarkup

_LONGEST_EXAMPLE = 2000
_encode = json.JSONEncoder(ensure_ascii=False).encode
_HEAD = "(?:$INVOKE_HEAD|$PAIRED_HEAD|$LONE_HEAD|$TOOL_CODE_HEAD)"
_NAMING = "\\s*+($FOREIGN_NAME)$FOREIGN_JOINT"
_PARAMETER = "$PARAMETER_HEAD($FOREIGN_NAME)$PARAMETER_JOINT($FOREIGN_TEXT)"
_GEMMA_WORD = (
    "$GEMMA_QUOTE([\\s\\S]*?)(?:$GEMMA_QUOTE|\\Z)|$JSON_STRING|($SEGMENT)(?=\\s*+:)|$SEGMENT"
)
_NAME_KEYS, _ARGUMENT_KEYS = ("name", "tool_name"), ("arguments", "parameters")
_IDLE_KEYS = frozenset({"id", "tool_call_id", "type"})

_Call = tuple[str, dict[str, Any]]


@frozen
class ForeignCall:
    """A call in a model's own markup. `function` is None if the markup is malformed."""

    span: Span
    quoted: bool
    function: str | None = None
    arguments: dict[str, Any] | None = None
    #: The arguments came from `<parameter>` tags, so each is text whatever its type.
    untyped: bool = False


def read_foreign_calls(reply: str, markup: ForeignMarkup) -> list[ForeignCall]:
    span = Span(markup.start, markup.end)
    try:
        calls, untyped = _read(reply[markup.start : markup.end].replace("\r\n", "\n"))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        calls, untyped = [], False
    found = [ForeignCall(span, markup.quoted, *call, untyped) for call in calls]
    return found or [ForeignCall(span, markup.quoted)]


def unended_calls(reply: str, markups: list[ForeignMarkup]) -> Iterator[Span]:
    """Yields the span from each malformed call's start to the next end marker or `lndl` fence."""
    scanner = Scanner(reply)
    for markup in markups:
        if scanner.end_of("$FOREIGN_CALL_BEGUN", markup.start):
            if read_foreign_calls(reply, markup)[0].function is None:
                yield Span(markup.start, scanner.find("$FOREIGN_END|$LNDL_FENCE", markup.start))


def _read(written: str) -> tuple[list[_Call], bool]:
    head = pattern(f"{_HEAD}(?:{_NAMING})?").match(written)
    if not (head and pattern("$FOREIGN_CALL|$TOOL_CODE_CALL").fullmatch(written)):
        raise ValueError("not a whole call")
    body = pattern("$FOREIGN_END\\Z").sub("", written[head.end() :]).strip()
    body = pattern("\\A$JSON_FENCE|(?<![`~])$FENCE\\Z").sub("", body).strip()
    if head[1] is None:
        if not pattern("$JSON_RUN").match(body):
            return _python_calls(body), False
        listed = json_object(f'{{"calls": {body}}}', nesting=2)
        (calls,) = listed.values()
        return [_unwrap(call) for call in (calls if isinstance(calls, list) else [calls])], False
    name = re.sub(r":\d+\Z", "", head[1].strip("\"'"))  # Kimi numbers its calls: read:0
    if not body.startswith("{"):
        return [(name, _parameters(body))], True
    if head[0].endswith(f"call:{head[1]}"):
        body = pattern(_GEMMA_WORD).sub(_gemma_word_as_json, body)
    return [(name, json_object(body))], False


def _gemma_word_as_json(found: re.Match[str]) -> str:
    return json.dumps(found[found.lastindex]) if found.lastindex else found[0]


def _parameters(body: str) -> dict[str, Any]:
    if not pattern("$PARAMETERS").fullmatch(body):
        raise ValueError("not parameters")
    # Models put a value on its own line, so drop one line break from each end.
    return without_repeats(
        [
            (name.strip("\"'"), text[1:].removesuffix("\n") if text[:1] == "\n" else text)
            for name, text in pattern(_PARAMETER).findall(body)
        ]
    )


def json_object(text: str, nesting: int = 0) -> dict[str, Any]:
    """Parses an object that a `<lact>` can hold, or raises `ValueError` or `RecursionError`.

    `nesting` is how many extra levels of depth to allow, for wrappers around the arguments.
    """
    value = json.loads(
        text, object_pairs_hook=without_repeats, parse_float=exact_number, strict=False
    )
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # raises on NaN or a surrogate
    if not isinstance(value, dict) or _depth(value) > MAX_DEPTH + 2 + nesting:
        raise ValueError("not an object of arguments")
    return value


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _unwrap(envelope: Any) -> _Call:
    if not isinstance(envelope, dict):
        raise ValueError("not a call")
    name = next((envelope.pop(key) for key in _NAME_KEYS if key in envelope), None)
    arguments: Any = next((envelope.pop(key) for key in _ARGUMENT_KEYS if key in envelope), {})
    if not isinstance(name, str) or set(envelope) - _IDLE_KEYS:
        raise ValueError("not a call")
    return name, json_object(arguments if isinstance(arguments, str) else exact_json(arguments))


def _python_calls(body: str) -> list[_Call]:
    """The calls in `f(x=1)`, `[f(x=1), g()]` or `print(f(x=1))`, whose arguments are named."""
    if re.search(r"\\[^\\nt\"'u]", body.replace("\\\\", "")):
        raise ValueError("an escape that may have been meant as written")
    tree = ast.parse(body, mode="eval").body
    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "print" and len(tree.args) == 1:
        tree = tree.args[0]
    calls = []
    for call in tree.elts if isinstance(tree, ast.List) else [tree]:
        if not isinstance(call, ast.Call) or call.args or not all(k.arg for k in call.keywords):
            raise ValueError("not a call with named arguments")
        pairs = [(each.arg, ast.literal_eval(each.value)) for each in call.keywords]
        # Llama calls its built-in tools as `brave_search.call(…)`.
        name = ast.unparse(call.func).removesuffix(".call")
        calls.append((name, json_object(json.dumps(without_repeats(pairs)))))
    return calls


def call_text(function: str, arguments: dict[str, Any]) -> str:
    written = (
        f"{_argument_name(name)}={exact_json(value, _encode)}" for name, value in arguments.items()
    )
    return f"{function}({', '.join(written)})"


def _argument_name(name: str) -> str:
    plain = pattern("$ARGUMENT_WORD").fullmatch(name)
    return name if plain else json.dumps(name, ensure_ascii=False)


def as_lact(alias: str, function: str, arguments: dict[str, Any]) -> str:
    return f"<lact {alias}>{call_text(function, arguments)}</lact>"


def foreign_call_message(call: ForeignCall, alias: str) -> Message:
    example = as_lact(alias, call.function or "tool", call.arguments or {})
    if call.function is None or len(example) > _LONGEST_EXAMPLE:
        example = as_lact(alias, (call.function or "tool")[:100], {"name": "value"})
    return Message(
        "This call is not LNDL, so it does not run.",
        f"Write it inside an `lndl` fence as `{printable(example)}`.",
    )
