"""What must hold between fast.lark's tokens and the plain rules, for any text."""

import attrs

from lndl_compiler.syntax.grammar import lark_parser, plain_parser
from lndl_compiler.syntax.nodes import OutBlock
from lndl_compiler.syntax.parser import parse_block


def check_fast_tokens(text, offset=7, indent=0):
    """Asserts that `text`, as a block, gives the same nodes, spans and problems both ways.

    Returns the block as the fast tokens read it.
    """
    fast, plain = (
        parse_block(text, offset, indent, parser=parser)
        for parser in (lark_parser(), plain_parser())
    )
    for quick, slow in zip(fast.outs, plain.outs, strict=True):
        if quick.data is not None:
            assert in_full(quick.data) == in_full(slow.fields) == in_full(quick.data_with(float))
    for part in ("declarations", "outs", "prose", "problems", "broken_aliases"):
        assert in_full(getattr(fast, part)) == in_full(getattr(plain, part)), part
    return fast


def in_full(value):
    """With the types, the order of keys and the fields that `==` leaves out, such as spans."""
    if isinstance(value, OutBlock):
        return in_full(value.entries), value.span
    if attrs.has(type(value)):
        return type(value), in_full(attrs.asdict(value, recurse=False))
    if isinstance(value, dict):
        return dict, [(key, in_full(member)) for key, member in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [in_full(member) for member in value]
    return type(value), value
