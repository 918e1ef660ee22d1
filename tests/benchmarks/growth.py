"""How a turn's time grows with ten times the prose, the calls in a chain, and the rounds.

python -m tests.benchmarks.growth
"""

import time

from runtime_bridge import Policy, run

ROOM = {"max_calls_per_round": 10**4, "max_total_calls": 10**4, "round_budget": 10**4}


def step(n: int) -> dict:
    return {"n": n + 1}


def seconds(replies, **options):
    times = []
    for _ in range(3):
        said, started = iter([*replies, 'OUT{answer:"done"}']), time.process_time()
        run("Count.", chat=lambda messages, said=said: next(said), tools=[step], **options)
        times.append(time.process_time() - started)
    return min(times)


def chain(calls, **policy):
    tags = (f"<lact r{n + 1}>step(n={f'r{n}.n' if n else 0})</lact>\n" for n in range(calls))
    return seconds(["".join(tags)], policy=Policy.named(chains=True, **policy, **ROOM))


def checkpointed(rounds):
    """The time, and the characters in all the checkpoints."""
    sizes = []
    replies = [f"<lact r{n}>step(n={n})</lact>" for n in range(rounds)]
    took = seconds(replies, policy=Policy.named(**ROOM), checkpoint=lambda s: sizes.append(len(s)))
    return took, sum(sizes)


def prose(unit, length):
    return seconds([f"See {unit * (length // len(unit))} here.\n"])


def main():
    units = [*"\0 \n\t-*#<>[{(`~|\"'\\.:=_/a1é", "a ", "a(", "a.", "\n ", "<a", "<|", '{"', "- "]
    ratio, unit = max((prose(unit, 50_000) / prose(unit, 5_000), unit) for unit in units)
    print(f"ten times the prose, at worst: {ratio:.1f}× the time, for {unit!r}")
    kinds = {"changes": {}, "reads": {"read_only_tools": ["step"]}, "inline": {"name": "inline"}}
    for kind, policy in kinds.items():
        ratio = chain(2000, **policy) / chain(200, **policy)
        print(f"a chain of 2,000 calls over 200, {kind}: {ratio:.1f}× the time")
    times, sizes = (
        large / small for small, large in zip(*map(checkpointed, (30, 300)), strict=True)
    )
    print(f"300 checkpointed rounds over 30: {times:.0f}× the time, {sizes:.0f}× the characters")


if __name__ == "__main__":
    main()
