"""`decoding_grammar`."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from ..assembly.analysis import analyse
from ..diagnostics import printable
from ..syntax.grammar import grammar_text
from ..tools.checking import Toolbox
from .printing import Gbnf, Llguidance, Printer
from .replies import Replies

_PRINTERS: dict[str, type[Printer]] = {"llguidance": Llguidance, "gbnf": Gbnf}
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
) -> DecodingGrammar:
    """A grammar under which a model can only answer for `target`, or call `tools`.

    `dialect` is "llguidance" or "gbnf"; "lark" gives the language's own grammar. `max_text` bounds
    the prose and each text, and `max_items` each list and dict.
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
    replies, listed = Replies(max_text, max_items), list(Toolbox(tools or ()).tools.values())
    try:
        blocks = [replies.calls(listed, max_calls)] if listed else []
        if target is not None or not listed:
            blocks.append(replies.answer(analyse(_PLAIN_ANSWER if target is None else target)))
        unenforced = tuple(map(printable, replies.unenforced))
        remarks = [f"Not enforced: {each}" for each in unenforced]
        text = _PRINTERS[dialect]().grammar(replies.reply(blocks, prose), remarks)
    except (LookupError, RecursionError) as failure:
        raise ValueError(f"no grammar can be made for this schema: {failure}") from None
    return DecodingGrammar(dialect, text, unenforced)
