"""The passes that `Compiler` runs, one at a time, under the names that lionagi gives them.

These functions don't validate, and accept errors that `Compiler` accepts only with `allow=`.
"""

import warnings
from collections.abc import Container, Iterator, Mapping
from copy import deepcopy
from enum import Enum
from typing import Any

from attrs import define, evolve, frozen
from pydantic import BaseModel

from ..assembly.actions import ActionCall
from ..assembly.bind import Binder, Settings
from ..assembly.scalars import from_result
from ..assembly.scope import host_values_from
from ..codes import Trait, codes_with
from ..diagnostics import Code, Problem, Severity, first_problems, placed, quote_all
from ..errors import MissingFieldError, ParseError, error_from, error_type
from ..normalize import normalize
from ..parsed_reply import join, parsed_reply_of
from ..passes import Passes
from ..reply.blocks import block_text, find_blocks
from ..reply.layout import Block
from ..syntax.nodes import (
    Group,
    Lact,
    Literal,
    Lvar,
    OutBlock,
    Program,
    Reference,
    RLvar,
    expand_runs,
    note_key,
    walk,
)
from ..syntax.parser import parse, readable_tokens
from ..targets.analysis import analyse
from ..targets.shapes import Model, Scalar
from .actions import ModelT

# Removing a fence can expose another one quoted inside it, so normalizing may take several passes.
_MOST_PASSES = 8
_TOLERATED = codes_with(Trait.ALLOWABLE) - {Code.BARE_JSON}
_warned_aliases: set[str] = set()


def extract_lndl_blocks(text: str) -> list[str]:
    """The code in each complete `lndl` fence, in order."""
    blocks = find_blocks(text).blocks
    return [block_text(text, block) for block in blocks if block.fence is not None and block.closed]


def normalize_lndl_text(text: str, target: Any = None) -> str:
    """The part of a reply that is read as LNDL, with its syntax mistakes repaired.

    Pass the `target` if it may have a class named `Note`, so that `Note.text` is left as it is.

    >>> normalize_lndl_text("{lvar a}42{/lvar} OUT {answer = [a]}")
    '<lvar a>42</lvar> OUT{answer : [a]}'
    """
    current, classes = text, analyse(target).class_names
    for _ in range(_MOST_PASSES):
        current, before = _normalize_once(current, classes), current
        if current == before:
            return current
    return text  # the repairs never converged; returning the input keeps this function idempotent


def _normalize_once(text: str, classes: Container[str]) -> str:
    pieces = []
    previous = None
    for block in find_blocks(text).blocks:
        if previous and block.start > previous.end:
            pieces.append("\n\n")
        code = text[block.start : block.end] if block.fence is None else block_text(text, block)
        pieces.append(normalize(code, Block(0, len(code)), classes).text)
        previous = block
    return "".join(pieces)


#: The grammar's terminals, under the same names, plus `EOF`.
TokenType = Enum(
    "TokenType",
    "LVAR LACT PROSE OUT_OPEN EDIT_OPEN KEY WORD NAMES ROWS LITERALS STRING NUMBER MISTAKE "
    "SEPARATOR BRACKET_OPEN BRACKET_CLOSE BRACE_OPEN BRACE_CLOSE EOF",
)


@define
class Token:
    type: TokenType
    value: str
    line: int
    column: int


class Lexer:
    def __init__(self, text: str) -> None:
        self.text = text

    def tokenize(self) -> list[Token]:
        """Every token, then EOF. The text from the first unreadable token on is one MISTAKE."""
        tokens = []
        line = column = 1
        for kind, value in self._pieces():
            tokens.append(Token(kind, value, line, column))
            line += value.count("\n")
            column = len(value) - value.rindex("\n") if "\n" in value else column + len(value)
        return tokens

    def _pieces(self) -> Iterator[tuple[TokenType, str]]:
        read = 0
        for terminal, value in readable_tokens(self.text):
            read += len(value)
            yield TokenType[terminal], value
        if read < len(self.text):
            yield TokenType.MISTAKE, self.text[read:]
        yield TokenType.EOF, ""


class Parser:
    """Parses `source_text`, not `tokens`, because Lark's lexer depends on the parser's state."""

    def __init__(self, tokens: list[Token], source_text: str | None = None) -> None:
        self.tokens = tokens
        self.source_text = source_text

    def parse(self, read_past_out: bool = False) -> Program:
        """Parses through the first `OUT`, or all text if `read_past_out`. Raises `ParseError`."""
        text = self.source_text
        if text is None:
            raise ParseError("Parser needs source_text", self.tokens[0] if self.tokens else None)
        parsed = join(text, [parse(text)], _TOLERATED)
        if (out := parsed.program.out_block) and not read_past_out and out.end < len(text):
            parsed = join(text[: out.end], [parse(text[: out.end])], _TOLERATED)
        program, diagnostics = parsed.program, placed(first_problems(parsed.problems), text)
        if errors := [found for found in diagnostics if found.severity is Severity.ERROR]:
            first = errors[0]
            token = Token(TokenType.MISTAKE, text[slice(*first.span)], first.line, first.column)
            raise ParseError(str(error_from(diagnostics)), token, diagnostics)
        for found in diagnostics:
            if found.code is Code.RESERVED_ALIAS and found.message not in _warned_aliases:
                _warned_aliases.add(found.message)
                warnings.warn(found.message, stacklevel=2)
        return program


def build_action_call(alias: str, node: Lact) -> ActionCall:
    """The call in a `<lact>`. Raises `InvalidConstructorError`."""
    passes = Passes()
    bound = passes.bind(passes.resolve(parsed_reply_of(Program([], [node])), {}))
    _raise_errors([*bound.resolved.problems, *bound.problems])
    return evolve(bound.calls[0], name=alias)


def collect_notes(program: Program) -> dict[str, Any]:
    """The text of each `<lvar note.key>`, by key."""
    return {key: node.content for node in program.lvars if (key := note_key(node))}


def assemble(
    program: Program,
    target: Any,
    action_results: dict[str, Any] | None = None,
    scratchpad: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The mapping that `OUT` describes, with an `ActionCall` for each call that has no result."""
    if program.out_block is None:
        return {}
    passes = Passes(target, allow=_TOLERATED)
    parsed = parsed_reply_of(_with_quoted_aliases(program))
    resolved = passes.resolve(parsed, host_values_from(action_results, scratchpad))
    bound = passes.bind(resolved, validates=False)
    _raise_errors([*resolved.problems, *bound.problems])
    data: dict[str, Any] = bound.data
    if isinstance(shape := passes.target.shape, Model) and isinstance(data, dict):
        if missing := [f.key for f in shape.fields if f.required and f.key not in data]:
            raise MissingFieldError(f"`OUT` has no value for {quote_all(missing)}.")
    return data


def _with_quoted_aliases(program: Program) -> Program:
    """Reads `["c"]` as `[c]`, as lionagi does, if `c` is declared and otherwise unused."""
    assert program.out_block
    declared = parsed_reply_of(program).declared.keys()
    unused = declared - {node.name for node in walk(program) if type(node) is Reference}
    if not unused:
        return program
    body = deepcopy(program.out_block.as_object())
    for node in walk(body):
        if type(node) is Group:
            node.items = [
                Reference(str(item.value), *item.span)
                if type(item) is Literal and item.value in unused and not item.is_exact
                else item
                for item in expand_runs(node.items)
            ]
    return evolve(program, out_block=OutBlock.of(body))


def assemble_spec_value(
    refs: list[str],
    target_type: Any,
    lvars_by_alias: dict[str, Lvar | RLvar],
    lacts_by_alias: dict[str, Lact],
    action_results: dict[str, Any] | None = None,
    scratchpad: dict[str, Any] | None = None,
) -> Any:
    """The value that one list of aliases gives for `target_type`."""
    passes = Passes(Any if target_type is None else target_type, allow=_TOLERATED)
    lvars, lacts = list(lvars_by_alias.values()), list(lacts_by_alias.values())
    parsed = parsed_reply_of(Program(lvars, lacts, OutBlock({"value": refs})))
    resolved = passes.resolve(parsed, host_values_from(action_results, scratchpad))
    made, problems = passes.toolbox.bind(resolved.calls.values(), resolved.scope)
    binder = Binder(passes.target, resolved.scope, Settings(validates=False), _TOLERATED, made)
    assert resolved.out
    listed = resolved.out.content[0].under(())
    value = binder.fill(passes.target.shape, [listed], (((), ("value",)),))
    _raise_errors([*resolved.problems, *problems, *binder.errors.problems])
    return value


def revalidate_with_action_results(model: ModelT, action_results: dict[str, Any]) -> ModelT:
    """Validate `model` again, with each of its calls replaced by its result."""
    return type(model).model_validate(_with_results(model, action_results, None), by_name=True)


def _with_results(value: Any, results: Mapping[str, Any], shape: Any) -> Any:
    if isinstance(value, ActionCall):
        if value.name not in results:
            raise ValueError(f"there is no result for the call {value.name!r}")
        result = results[value.name]
        return from_result(shape, result) if isinstance(shape, Scalar) else result
    if isinstance(value, BaseModel):
        fields = getattr(analyse(type(value)).shape, "by_name", {})
        data = {
            name: _with_results(member, results, name in fields and fields[name].shape)
            for name, member in value
        }
        plain = data["root"] if value.__pydantic_root_model__ else data
        return plain if shape is None else type(value).model_validate(plain, by_name=True)
    if isinstance(value, dict):
        inner = getattr(shape, "value", False)
        return {key: _with_results(member, results, inner) for key, member in value.items()}
    if type(value) in (list, tuple):
        inner = getattr(shape, "item", None) or False
        return type(value)(_with_results(member, results, inner) for member in value)
    return value


def _raise_errors(problems: list[Problem]) -> None:
    # There is no reply here to count lines in, so the error has messages and no diagnostics.
    if errors := [problem for problem in problems if problem.severity is Severity.ERROR]:
        raise error_type(errors[0].code)("\n".join(str(error.message) for error in errors))


@frozen
class LvarMetadata:
    model: str
    field: str
    local_name: str
    value: str


@frozen
class RLvarMetadata:
    local_name: str
    value: str


@frozen
class LactMetadata:
    model: str | None
    field: str | None
    local_name: str
    call: str


@frozen
class LNDLOutput:
    """OUT's fields and the reply's declarations. Read a field as `out["name"]` or `out.name`."""

    fields: dict[str, Any]
    lvars: dict[str, str] | dict[str, LvarMetadata]
    lacts: dict[str, LactMetadata]
    actions: dict[str, ActionCall]
    raw_out_block: str

    def __getitem__(self, key: str) -> Any:
        return self.fields[key]

    def __getattr__(self, name: str) -> Any:
        if name == "fields" or name not in self.fields:
            raise AttributeError(name)
        return self.fields[name]
