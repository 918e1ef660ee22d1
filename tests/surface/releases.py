"""A released line holds where today's surface has it, or has it with more that is optional."""

import ast
from functools import wraps
from pathlib import Path

RELEASED = (Path(__file__).parent / "surface_v1.txt").read_text(encoding="utf-8").splitlines()


def with_released_lines(describe):
    """The released lines that still hold, and then all that is new since."""

    @wraps(describe)
    def described():
        today = describe()
        holding = [old for old in RELEASED if old in today or any(extends(n, old) for n in today)]
        return holding + [line for line in today if line not in RELEASED]

    return described


def extends(new, old):
    """Whether every call or command line that `old` allowed means the same under `new`."""
    if "(" not in old:
        before, after = old.split(), new.split()
        pairs = zip(before, after, strict=False)
        return len(before) == len(after) and all(
            {*a.split("|")} <= {*b.split("|")} for a, b in pairs
        )
    if new.partition("(")[0] != old.partition("(")[0]:
        return False
    (was_ordered, was_named), (ordered, named) = parameters(old), parameters(new)
    added = ordered[len(was_ordered) :] + list(named - was_named)
    kept = ordered[: len(was_ordered)] == was_ordered and was_named <= named
    return kept and all("=" in each for each in added)


def parameters(line):
    """Those that may come by position, in order, and the others."""
    arguments = ast.parse(f"def f({line.partition('(')[2]}: ...").body[0].args
    listed = [each for each in ast.unparse(arguments).split(", ") if each not in ("/", "*", "")]
    count = len(arguments.posonlyargs + arguments.args)
    return listed[:count], set(listed[count:])
