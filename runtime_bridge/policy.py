"""The rules and bounds of a turn."""

import math
from collections.abc import Iterable
from typing import Any

import attrs
from attrs import frozen

from lndl_compiler.internal import prompt

DEFAULT = "agent"
_NAMED: dict[str, dict[str, Any]] = {
    "agent": {"round_budget": 50, "max_calls_per_round": 16, "max_repairs": 3},
    "inline": {"round_budget": 3, "max_calls_per_round": 100},
    "lndl": {"round_budget": 11, "max_calls_per_round": 16},
    "lndl-calls": {"round_budget": 11, "max_calls_per_round": 16},
}
NAMES = prompt.POLICIES
_COUNTS = (
    "round_budget",
    "max_calls_per_round",
    "max_total_calls",
    "max_result_chars",
    "max_kept_chars",
)


def _tool_names(given: Iterable[str]) -> tuple[str, ...]:
    listed = [given] if isinstance(given, str) else given
    if not isinstance(listed, list | tuple | set | frozenset) or not all(
        isinstance(name, str) for name in listed
    ):
        raise ValueError(f"terminal_tools and read_only_tools list tool names, not {given!r}")
    return tuple(sorted(listed))


def _check_name(name: Any) -> None:
    if name not in NAMES:
        raise ValueError(f"there is no policy {name!r}; the policies are {', '.join(NAMES)}")


@frozen(kw_only=True)
class Policy:
    """What a round may do, and the turn's bounds. Make one with `Policy.named`."""

    name: str
    round_budget: int
    max_calls_per_round: int
    max_total_calls: int = 100
    #: The turn ends when more rounds than this in a row are repairs.
    max_repairs: int | None = None
    #: How many rounds in a row may have the same calls and results. The next repeat is refused.
    max_identical_rounds: int | None = 5
    #: How many characters of one result the model is shown at a time.
    max_result_chars: int = 20_000
    #: How many characters of notes and results are kept for later replies. The oldest go first.
    max_kept_chars: int = 1_000_000
    #: Seconds for the whole of `run` or `arun`.
    timeout: float | None = None
    #: What to do with a call in a provider's own format: ask for LNDL ("repair"), or "run" it.
    foreign_calls: str = "repair"
    #: Whether calls run one at a time, so that the host's `guard` hook can stop the rest.
    sequential: bool = False
    #: Tools after which no call in the round runs. If one supplies the answer, the turn ends.
    terminal_tools: tuple[str, ...] = attrs.field(default=(), converter=_tool_names)
    #: Tools that change nothing, so that their calls can overlap, or run again.
    read_only_tools: tuple[str, ...] = attrs.field(default=(), converter=_tool_names)
    #: The syntax that the prompt teaches: "compact", or "tags", which the lionagi library can read.
    form: str = "compact"
    #: Whether a call's argument may refer to another call's result before the model has read it.
    chains: bool = False

    @classmethod
    def named(cls, /, name: str = DEFAULT, **overrides: Any) -> "Policy":
        """Returns the policy `name` with `overrides`. A bad name or setting is a `ValueError`.

        >>> Policy.named("lndl", round_budget=5).max_calls_per_round
        16
        """
        _check_name(name)
        settings = [field for field in attrs.fields_dict(cls) if field != "name"]
        for key in overrides:
            if key not in settings:
                raise ValueError(f"a policy has no setting {key!r}; it has {', '.join(settings)}")
        return cls(name=name, **_NAMED[name] | overrides)

    def __attrs_post_init__(self) -> None:
        _check_name(self.name)
        for key in _COUNTS:
            if type(count := getattr(self, key)) is not int or count < 1:
                raise ValueError(f"{key} must be a whole number of at least 1, not {count!r}")
        for key, least in (("max_repairs", 0), ("max_identical_rounds", 1)):
            if not ((most := getattr(self, key)) is None or (type(most) is int and most >= least)):
                raise ValueError(f"{key} must be a whole number from {least} or None, not {most!r}")
        timeout = self.timeout
        if timeout is not None and not (type(timeout) in (int, float) and 0 < timeout < math.inf):
            raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        if self.foreign_calls not in ("repair", "run"):
            raise ValueError(f"foreign_calls must be 'repair' or 'run', not {self.foreign_calls!r}")
        if self.form not in prompt.FORMS:
            raise ValueError(f"form must be 'compact' or 'tags', not {self.form!r}")
        for key in ("sequential", "chains"):
            if not isinstance(flag := getattr(self, key), bool):
                raise ValueError(f"{key} must be true or false, not {flag!r}")


class FrameworkPolicy(Policy):
    """The policy for a framework that runs all of a reply's calls at once and keeps the results."""

    __slots__ = ()


def as_policy(given: Policy | str) -> Policy:
    return given if isinstance(given, Policy) else Policy.named(given)


def is_batched(policy: Policy) -> bool:
    """Whether a round must either call tools or answer, so `OUT` can't name a call's result."""
    return policy.name != "inline"


def is_agent(policy: Policy) -> bool:
    """Whether plain prose counts as an answer, and the prompt lists tools as signatures."""
    return policy.name == "agent"


def is_ordered(policy: Policy) -> bool:
    """Whether calls run in the order written, and a long result can be paged."""
    return is_agent(policy) and not isinstance(policy, FrameworkPolicy)
