"""Reads a reply that is only JSON as the `OUT` that it stands for."""

import json
from collections.abc import Callable
from typing import Any

from ..diagnostics import Code, Edit, Message, Problem, Report, Severity
from ..reply.blocks import find_blocks
from .grammar import pattern
from .nodes import Node, Program
from .parser import parse_block
from .reader import Reading

_OPENING = "[\\s\ufeff]*+(?:(?=(?P<fence>$FENCE))$JSON_FENCE_OPEN\\s*+)?(?=$JSON_START)"
_MESSAGE = Message("Read a reply of only JSON as its `OUT`.", "Write it as `OUT{…}`.")


def read_bare_json(reply: str, report: Report, is_answer: Callable[[Any], bool]) -> Reading | None:
    """None unless all of the reply, after any reasoning, is JSON for which `is_answer` holds."""
    opening = pattern(_OPENING).match(reply) or pattern(_OPENING).match(reply, _read_from(reply))
    if opening is None:
        return None
    start = opening.end()
    try:
        data, end = json.JSONDecoder(strict=False).raw_decode(reply, start)
    except (ValueError, RecursionError):
        return None
    if reply[end:].strip() != (opening["fence"] or "") or not is_answer(data):
        return None
    before, after = ("OUT", "") if isinstance(data, dict) else ("OUT{value: ", "}")
    # The offset is such that the JSON keeps its own place in the reply.
    block = parse_block(before + reply[start:end] + after, start - len(before), 0, False)
    if len(block.outs) != 1 or block.declarations:
        return None
    (out,) = block.outs
    placed: list[Node | Problem] = [out, *block.problems, *(out.entries if after else ())]
    for node in placed:
        node.start, node.end = max(node.start, start), min(node.end, end)
    fix = (Edit(start, start, before), *([Edit(end, end, after)] if after else []))
    report.problems += [Problem(Code.BARE_JSON, _MESSAGE, start, start + 1, Severity.INFO, fix)]
    report.problems += block.problems
    return Reading(Program([], [], out, 0, len(reply)))


def _read_from(reply: str) -> int:
    """Where the text after any reasoning starts. A reply that has LNDL isn't searched twice."""
    if not pattern("$LNDL_FENCE").search(reply):
        for block in find_blocks(reply).blocks:
            if reply[block.start : block.end].strip():
                return block.start
    return len(reply)
