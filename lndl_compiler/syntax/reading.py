"""What reading a reply gives to assembly."""

from attrs import Factory, define

from .nodes import Declaration, Program


@define
class Reading:
    program: Program
    declared: dict[str, Declaration] = Factory(dict)
    notes: dict[str, Declaration] = Factory(dict)
    #: Names whose declarations were reported as broken; a reference to one is no new error.
    broken: set[str] = Factory(set)
    #: The text outside declarations, as spans of the reply.
    prose: list[tuple[int, int]] = Factory(list)
    #: The reply was cut, so what it lacks is no new error.
    truncated: bool = False
