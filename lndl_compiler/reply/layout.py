"""The parts of a reply: what is read as LNDL, and what stands round it."""

from typing import NamedTuple

from attrs import Factory, define

from ..diagnostics import Span


@define
class Block:
    """A stretch of the reply to parse, and the indent that comes off its lines."""

    start: int
    end: int
    indent: int = 0
    #: Where the opening `lndl` fence is; None for text outside such fences.
    fence: int | None = None
    #: Where the closing fence ends; None if there is none.
    fence_end: int | None = None

    @property
    def closed(self) -> bool:
        return self.fence is None or self.fence_end is not None


@define
class ForeignMarkup:
    start: int
    end: int
    #: Whether it may be only an example: it is in a fence, a quote or code, or follows a result.
    quoted: bool


class Construct(NamedTuple):
    """A closed tag, OUT, comment or non-LNDL call. `kind` is the scanner's name for its opener."""

    kind: str
    start: int
    end: int


@define
class Layout:
    #: The text to parse: the `lndl` fences or, if there are none, the reply without its reasoning.
    blocks: list[Block] = Factory(list)
    #: The text outside `lndl` fences, minus reasoning and any other fence that nests an `lndl` one.
    outside: list[Block] = Factory(list)
    #: The tags, OUTs, comments and non-LNDL calls that stand outside `lndl` fences.
    unfenced: list[Construct] = Factory(list)
    other_fences: list[Span] = Factory(list)
    #: The sections of reasoning that stand outside any fence.
    reasoning: list[Span] = Factory(list)
    foreign: list[ForeignMarkup] = Factory(list)
    #: The opening mark of the fence or reasoning that is still open when the reply ends.
    left_open: Span | None = None
    #: Where the last closed OUT ends, or 0.
    out_end: int = 0

    def outside_prose(self) -> list[tuple[int, int]]:
        """The text around the fences, without its tags, OUTs, comments and non-LNDL calls."""
        prose, constructs = [], self.unfenced[::-1]
        for block in self.outside:
            start = block.start
            while constructs and constructs[-1].start < block.end:
                construct = constructs.pop()
                prose.append((start, construct.start))
                start = construct.end
            prose.append((start, block.end))
        return prose
