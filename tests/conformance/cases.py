"""Loads the conformance cases: the `.toml` files beside this one.

A case has a `text`, maybe a `target` from targets.py, maybe `results` and `notes` from earlier
rounds, and one of `value`, `calls` (rows of alias, function, arguments) or `error` (a code, with
its `line`). `warns` names a warning that must be there too.
"""

import json
import tomllib
from pathlib import Path

from tests.conformance import targets

CASES = {
    f"{path.stem}/{name}": case
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
}


def target_of(case):
    return getattr(targets, case["target"]) if "target" in case else None


def earlier_rounds(case):
    """The keyword arguments for `compile`."""
    return {key: json.loads(case.get(key, "{}")) for key in ("results", "notes")}
