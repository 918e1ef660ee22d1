"""`decoding_grammar`."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from ..diagnostics import printable
from ..syntax.grammar import grammar_text
from ..targets.analysis import analyse
from ..tools.checking import Toolbox
from .answers import answer
from .calls import calls
from .expressions import Expression, choice, named, optional, repeat, sequence
from .printing import Gbnf, Llguidance, Printer
from .style import Style
from .texts import PROSE_CHARACTER

_PRINTERS: dict[str, type[Printer]] = {"llguidance": Llguidance, "gbnf": Gbnf}
DIALECTS = ("lark", *_PRINTERS)
FORMS = ("compact", "tags")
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
) -> DecodingGrammar:
    """A grammar under which a model can only answer for `target`, or call `tools`.

    `dialect` is "llguidance" or "gbnf"; "lark" gives the language's own grammar. `max_text` bounds
    the prose and each text, and `max_items` each list and dict. `form` is "compact" or "tags", as
    in the guidance. With `chains`, an argument may be the result of an earlier call.
    """
    if dialect not in DIALECTS:
        raise ValueError(f"there is no dialect {dialect!r}; the dialects are {', '.join(DIALECTS)}")
    if dialect == "lark":
        if target is not None or tools is not None:
            raise ValueError(
                "the `lark` grammar is the language's own, and takes no schema or tools"
            )
        return DecodingGrammar(dialect, grammar_text(fast=False))
    for name, bound in {"max_text": max_text, "max_items": max_items}.items():
        if bound is not None and bound < 1:
            raise ValueError(f"{name} must be at least 1")
    if not 1 <= max_calls <= MOST_CALLS:
        raise ValueError(f"max_calls must be from 1 to {MOST_CALLS}")
    if form not in FORMS:
        raise ValueError(f"there is no form {form!r}; the forms are {', '.join(FORMS)}")
    style = Style(form == "compact", max_text, max_items)
    listed = list(Toolbox(tools or ()).tools.values())
    try:
        # With no fence to write first, a small model's `<lndl>` is steered into `<lvar`.
        blocks = [_fenced(calls(listed, style, max_calls, chains))] if listed else []
        if target is not None or not listed:
            block = answer(analyse(_PLAIN_ANSWER if target is None else target), style)
            blocks.append(_fenced(block))
            if style.compact:  # a fence costs tokens, so a prompt may do without one
                blocks.append(sequence(block, optional("\n")))
        unenforced = tuple(map(printable, style.unenforced))
        remarks = [f"Not enforced: {each}" for each in unenforced]
        text = _PRINTERS[dialect]().grammar(_reply(choice(*blocks), style, prose), remarks)
    except RecursionError:
        raise ValueError("no grammar can be made for a schema that is nested so deeply") from None
    return DecodingGrammar(dialect, text, unenforced)


def _fenced(block: Expression) -> Expression:
    return sequence("```lndl\n", block, "\n```")


def _reply(block: Expression, style: Style, prose: bool) -> Expression:
    text = sequence(repeat(PROSE_CHARACTER, 0, style.max_text), "\n")
    return sequence(named("prose", optional(text)) if prose else "", block)
