"""Fence extraction and normalization, from text to text."""

from ..normalize import EditedText, edits_of, find_repairs
from ..reply.blocks import block_text, find_blocks

# Taking a block out of its fence can bare another fence that it quoted.
_MOST_PASSES = 8


def extract_lndl_blocks(text: str) -> list[str]:
    """The code in each complete `lndl` fence, in order."""
    blocks = find_blocks(text).blocks
    return [block_text(text, block) for block in blocks if block.fence is not None and block.closed]


def normalize_lndl_text(text: str) -> str:
    """The part of a reply that is read as LNDL, with its slips repaired.

    >>> normalize_lndl_text("{lvar a}42{/lvar} OUT {answer = [a]}")
    '<lvar a>42</lvar> OUT{answer : [a]}'
    """
    current = text
    for _ in range(_MOST_PASSES):
        current, before = _normalize_once(current), current
        if current == before:
            return current
    return text  # it never settles, and a half-peeled text would change on the next call


def _normalize_once(text: str) -> str:
    pieces = []
    previous = None
    for block in find_blocks(text).blocks:
        if previous and block.start > previous.end:
            pieces.append("\n\n")
        code = text[block.start : block.end] if block.fence is None else block_text(text, block)
        pieces.append(EditedText(code, edits_of(find_repairs(code))).text)
        previous = block
    return "".join(pieces)
