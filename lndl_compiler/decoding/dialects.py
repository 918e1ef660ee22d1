"""`decoding_grammar`, and the dialects that it prints: llguidance's Lark, and GBNF."""

import json
import re
import string
from collections.abc import Iterable
from typing import Any

from attrs import frozen

from ..assembly.calls import Toolbox
from ..checks.prose import prose_key
from ..diagnostics import printable
from ..prompting.prompt import FORMS, POLICIES
from ..syntax.grammar import grammar_text
from ..targets.analysis import analyse
from .blocks import NEXT_PART, answer, calls, edit
from .expressions import (
    IMPOSSIBLE,
    LAST_CHARACTER,
    Characters,
    Choice,
    Expression,
    Named,
    Repeat,
    Sequence,
    choice,
    named,
    optional,
    repeat,
    sequence,
)
from .scalars import PROSE_CHARACTER, Style

# llama.cpp refuses a repeat that it would have to unroll 2,000 times.
_LONGEST_GBNF_REPEAT = 1000
_SHORT_REPEATS = {(0, 1): "?", (0, None): "*", (1, None): "+"}


class _Printer:
    """Prints an expression as rules. Each dialect sets how they are spelled."""

    comment: str
    start: str
    rule: str
    characters: str

    def __init__(self) -> None:
        self._names: dict[Named, str] = {}
        self._rules: dict[str, str] = {}
        self._pending: list[Named] = []

    def _spelled(self, name: str) -> str:
        return name

    def grammar(self, reply: Expression, remarks: list[str]) -> str:
        self._define(Named("reply", reply))
        # `_body` appends to this queue. Recursion could overflow the stack on deep rules.
        for rule in self._pending:
            self._rules[self._names[rule]] = self._body(rule.part)
        lines = [f"{self.comment} {remark}" for remark in remarks] + [self.start]
        lines += [self.rule.format(*rule) for rule in self._rules.items()]
        return "\n".join(lines) + "\n"

    def _body(self, part: Expression) -> str:
        return self._repeat(part) if isinstance(part, Repeat) else self._text(part)

    def _text(self, expression: Expression) -> str:
        if isinstance(expression, Named):
            return self._names.get(expression) or self._define(expression)
        if isinstance(expression, Characters):
            negated = expression.ranges[-1][1] == LAST_CHARACTER and bool((~expression).ranges)
            ranges = (~expression if negated else expression).ranges
            return self.characters.format(f"[{'^' * negated}{_in_class(ranges)}]")
        if isinstance(expression, Sequence):
            return " ".join(self._enclosed(part, Choice) for part in expression.parts)
        if isinstance(expression, Choice):
            return " | ".join(map(self._text, expression.options))
        return self._repeat(expression) if isinstance(expression, Repeat) else _quoted(expression)

    def _enclosed(self, expression: Expression, *kinds: type) -> str:
        text = self._text(expression)
        return f"({text})" if isinstance(expression, kinds) else text

    def _repeat(self, expression: Repeat) -> str:
        least, most = expression.least, expression.most
        counts = f"{{{least}}}" if least == most else f"{{{least},{most or ''}}}"
        part = self._enclosed(expression.part, Choice, Sequence, Repeat)
        return part + _SHORT_REPEATS.get((least, most), counts)

    def _define(self, rule: Named) -> str:
        stem = "-".join(re.findall("[a-z]+", rule.name.lower())) or "value"
        name = self._spelled(stem)
        if name in self._rules or stem == "root":
            name = self._spelled(f"{stem}-{len(self._rules)}")
        self._names[rule], self._rules[name] = name, ""
        self._pending.append(rule)
        return name


class _Llguidance(_Printer):
    """Prints the grammar as one terminal, so llguidance's greedy lexer can't split it wrongly."""

    comment, start, rule, characters = "//", "start: REPLY", "{}: {}", "/{}/"

    def _spelled(self, name: str) -> str:
        return name.upper().replace("-", "_")


class _Gbnf(_Printer):
    comment, start, rule, characters = "#", "root ::= reply", "{} ::= {}", "{}"

    def __init__(self) -> None:
        super().__init__()
        self._counted: dict[Repeat, Named] = {}

    def _text(self, expression: Expression) -> str:
        if not isinstance(expression, Repeat) or _is_short(expression):
            return super()._text(expression)
        # llama.cpp multiplies the counts of repeats that stand in one rule, so each gets its own.
        if expression not in self._counted:
            self._counted[expression] = Named("times", expression)
        return super()._text(self._counted[expression])

    def _repeat(self, expression: Repeat) -> str:
        part, least, most = expression.part, expression.least, expression.most
        size = _LONGEST_GBNF_REPEAT
        if _is_short(expression):
            return super()._repeat(expression)
        part = part if isinstance(part, Characters) else named("item", part)
        if (most or least) <= size:
            return super()._repeat(Repeat(part, least, most))
        block = named("block", repeat(part, size, size))

        def exactly(count: int) -> Expression:
            blocks, rest = divmod(count, size)
            return sequence(repeat(block, blocks, blocks), repeat(part, rest, rest))

        more = repeat(part, 0, None)
        if most is not None:
            blocks, rest = divmod(most - least, size)
            more = choice(
                sequence(repeat(block, 0, blocks - 1), repeat(part, 0, size - 1)),
                sequence(exactly(blocks * size), repeat(part, 0, rest)),
            )
        return self._text(sequence(exactly(least), more))


def _is_short(expression: Repeat) -> bool:
    return (expression.least, expression.most) in _SHORT_REPEATS


def _in_class(ranges: tuple[tuple[int, int], ...]) -> str:
    """Writes the inside of a `[…]` class, escaping any hex digit that follows a `\\x` escape.

    xgrammar reads `\\x2Fa` as one character, and llguidance's GBNF reader fails on `\\u002F`.
    """
    text = ""
    for low, high in ranges:
        is_joined = text[-4:-2] == "\\x" and chr(low) in string.hexdigits
        text += _escape(low) if is_joined else _character(low)
        text += f"-{_character(high)}" if high > low else ""
    return text


def _character(code: int) -> str:
    is_plain = chr(code).isalnum() or (code > 0xFF and chr(code).isprintable())
    return chr(code) if is_plain else _escape(code)


def _escape(code: int) -> str:
    if code < 0x100:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"


def _quoted(text: str) -> str:
    def escaped(character: str) -> str:
        if character.isprintable() or character in "\n\t\r" or ord(character) > 0xFFFF:
            return json.dumps(character, ensure_ascii=False)[1:-1]
        return f"\\u{ord(character):04X}"

    return f'"{"".join(map(escaped, text))}"'


_PRINTERS: dict[str, type[_Printer]] = {"llguidance": _Llguidance, "gbnf": _Gbnf}
DIALECTS = ("lark", *_PRINTERS)
MOST_CALLS = 100
_PLAIN_ANSWER = {"properties": {"answer": {"type": "string"}}, "required": ["answer"]}


@frozen
class DecodingGrammar:
    dialect: str
    text: str
    #: What the schemas ask for and the grammar does not enforce, each as "place: constraint".
    unenforced: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


def decoding_grammar(
    target: Any = None,
    *,
    dialect: str,
    tools: Iterable[Any] | None = None,
    max_text: int | None = None,
    max_items: int | None = None,
    max_calls: int = 16,
    prose: bool = True,
    form: str = "compact",
    chains: bool = False,
    policy: str | None = None,
) -> DecodingGrammar:
    """A grammar under which a model can only answer for `target`, or call `tools`.

    `dialect` is "llguidance" or "gbnf"; "lark" gives the language's own grammar. `max_text` bounds
    the prose and each text, and `max_items` each list and dict. `form` is "compact" or "tags", as
    in the guidance. With `chains`, an argument may be the result of an earlier call. `policy` is
    the name of the bridge's policy that will read the reply.
    """
    if dialect not in DIALECTS:
        raise ValueError(f"there is no dialect {dialect!r}; the dialects are {', '.join(DIALECTS)}")
    if dialect == "lark":
        if target is not None or tools is not None:
            raise ValueError(
                "the `lark` grammar is the language's own, and takes no schema or tools"
            )
        return DecodingGrammar(dialect, grammar_text())
    for name, bound in {"max_text": max_text, "max_items": max_items}.items():
        if bound is not None and bound < 1:
            raise ValueError(f"{name} must be at least 1")
    if not 1 <= max_calls <= MOST_CALLS:
        raise ValueError(f"max_calls must be from 1 to {MOST_CALLS}")
    if form not in FORMS:
        raise ValueError(f"there is no form {form!r}; the forms are {', '.join(FORMS)}")
    if policy not in (None, *POLICIES):
        raise ValueError(f"there is no policy {policy!r}; the policies are {', '.join(POLICIES)}")
    style = Style(form == "compact", max_text, max_items)
    listed = list(Toolbox(tools or ()).tools.values())
    try:
        blocks: list[Expression] = []
        plain: Expression = IMPOSSIBLE
        if listed and policy == "agent":
            blocks.append(choice(calls(listed, style, max_calls, chains), NEXT_PART))
        elif listed:  # require a fence, or the grammar would steer a model's `<lndl>` into `<lvar`
            blocks.append(_fenced(calls(listed, style, max_calls, chains)))
        if target is not None or not listed:
            answered = analyse(_PLAIN_ANSWER if target is None else target)
            blocks.append(_fenced(block := answer(answered, style)))
            if style.compact:  # also allow a reply with no fence, which saves tokens
                blocks.append(sequence(block, optional("\n")))
            if policy:  # the bridge may ask for an EDIT in a repair
                blocks += [amendment := named("edit", edit(style)), _fenced(amendment)]
            if policy == "agent" and (target is None or prose_key(answered)):
                plain = named("plain", repeat(PROSE_CHARACTER, 1, max_text))
        unenforced = tuple(map(printable, style.unenforced))
        remarks = [f"Not enforced: {each}" for each in unenforced]
        reply = choice(_reply(choice(*blocks), style, prose), plain)
        text = _PRINTERS[dialect]().grammar(reply, remarks)
    except RecursionError:
        raise ValueError("no grammar can be made for a schema that is nested so deeply") from None
    return DecodingGrammar(dialect, text, unenforced)


def _fenced(block: Expression) -> Expression:
    return sequence("```lndl\n", block, "\n```")


def _reply(block: Expression, style: Style, prose: bool) -> Expression:
    text = sequence(repeat(PROSE_CHARACTER, 0, style.max_text), "\n")
    return sequence(named("prose", optional(text)) if prose else "", block)
