"""Regular expressions with named parts. A grammar is built of these, then printed in a dialect."""

from collections.abc import Iterable

from attrs import frozen

LAST_CHARACTER = 0x10FFFF


@frozen
class Characters:
    """Matches one character from inclusive code point ranges, which are sorted and disjoint."""

    ranges: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, ranges: Iterable[tuple[int, int]]) -> "Characters":
        joined: list[tuple[int, int]] = []
        for low, high in sorted(ranges):
            if joined and low <= joined[-1][1] + 1:
                low, high = joined[-1][0], max(high, joined.pop()[1])
            joined.append((low, high))
        return cls(tuple(joined))

    def __invert__(self) -> "Characters":
        starts = [0, *(high + 1 for _, high in self.ranges)]
        ends = [*(low - 1 for low, _ in self.ranges), LAST_CHARACTER]
        return Characters(tuple((a, b) for a, b in zip(starts, ends, strict=True) if a <= b))

    def __or__(self, other: "Characters") -> "Characters":
        return Characters.of(self.ranges + other.ranges)

    def __sub__(self, other: "Characters") -> "Characters":
        return ~(~self | other)

    def __contains__(self, character: str) -> bool:
        return any(low <= ord(character) <= high for low, high in self.ranges)


@frozen
class Sequence:
    parts: "tuple[Expression, ...]"


@frozen
class Choice:
    options: "tuple[Expression, ...]"


@frozen
class Repeat:
    part: "Expression"
    least: int
    most: int | None


@frozen(eq=False)
class Named:
    """An expression that is printed as one rule, however often it is used."""

    name: str
    part: "Expression"


Expression = str | Characters | Sequence | Choice | Repeat | Named
#: Never matches. A sequence that contains it is impossible too, and a choice leaves it out.
IMPOSSIBLE = Choice(())


def one_of(characters: str) -> Characters:
    return Characters.of((ord(each), ord(each)) for each in characters)


def between(first: str, last: str) -> Characters:
    return Characters(((ord(first), ord(last)),))


def sequence(*parts: Expression) -> Expression:
    flat: list[Expression] = []
    for part in (p for each in parts for p in (each.parts if type(each) is Sequence else [each])):
        if part == IMPOSSIBLE:
            return IMPOSSIBLE
        if isinstance(part, str) and flat and isinstance(flat[-1], str):
            flat[-1] += part
        elif part != "":
            flat.append(part)
    return Sequence(tuple(flat)) if len(flat) > 1 else flat[0] if flat else ""


def choice(*options: Expression) -> Expression:
    listed = (o for each in options for o in (each.options if type(each) is Choice else [each]))
    flat = dict.fromkeys(option for option in listed if option != Characters(()))
    if "" in flat:
        return optional(choice(*(option for option in flat if option != "")))
    return next(iter(flat)) if len(flat) == 1 else Choice(tuple(flat))


def repeat(part: Expression, least: int, most: int | None) -> Expression:
    if most is not None and most < least:
        return IMPOSSIBLE
    if part == IMPOSSIBLE and least:
        return IMPOSSIBLE
    if most == 0 or part in ("", IMPOSSIBLE):
        return ""
    return part if least == most == 1 else Repeat(part, least, most)


def optional(part: Expression) -> Expression:
    return repeat(part, 0, 1)


def named(name: str, part: Expression) -> Expression:
    return part if isinstance(part, str | Named) or part == IMPOSSIBLE else Named(name, part)


def separated(item: Expression, least: int, most: int | None, comma: str) -> Expression:
    """Matches `least` to `most` repeats of `item`, with `comma` between them."""
    if most == 0:
        return IMPOSSIBLE if least else ""
    more = repeat(sequence(comma, item), max(least - 1, 0), most and most - 1)
    return sequence(item, more) if least else optional(sequence(item, more))


def members(listed: list[tuple[Expression, bool]], comma: str) -> Expression:
    """Matches an object's members in order, with commas. `listed` has (member, is_required)."""
    anywhere_first: Expression = ""
    rest: Expression = ""
    for member, required in reversed(listed):
        # If the first is optional, several alternatives end in `rest`, so make it a shared rule.
        if not listed[0][1]:
            rest = named("rest", rest)
        first, later = sequence(member, rest), sequence(comma, member)
        anywhere_first = first if required else choice(first, anywhere_first)
        rest = sequence(later if required else optional(later), rest)
    return anywhere_first
