"""What all parts of one grammar share: its form, its bounds, and what it leaves unenforced."""

from functools import cached_property

from attrs import Factory, define

from .expressions import Expression, named, repeat
from .texts import BODY_CHARACTER


@define
class Style:
    compact: bool
    max_text: int | None
    max_items: int | None
    #: What a schema asks for and the grammar does not enforce, as an ordered set.
    unenforced: dict[str, None] = Factory(dict)

    @property
    def comma(self) -> str:
        return "," if self.compact else ", "

    @property
    def colon(self) -> str:
        return ":" if self.compact else ": "

    @cached_property
    def body(self) -> Expression:
        return named("body", repeat(BODY_CHARACTER, 0, self.max_text))
