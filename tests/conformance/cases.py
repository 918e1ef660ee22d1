"""Loads the conformance cases: the `.toml` files beside this one.

A case has a `text`, maybe a `target` from targets.py, maybe `results` and `notes` from earlier
rounds, and one of `value`, `calls` (rows of alias, function, arguments) or `error` (a code, with
its `line`). `warns` names a warning that must be there too, and "*" stands for any code. `tools`
names a list in targets.py, `chains` turns those on, and with `or_refused` an error is right too.
`after` lists earlier replies, each of which passes its draft to the next.
"""

import json
import tomllib
from pathlib import Path

from lndl_compiler import Compiler, Draft
from tests.conformance import targets

CASES = {
    f"{path.stem}/{name}": case
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
}


def target_of(case):
    return getattr(targets, case["target"]) if "target" in case else None


def options_of(case):
    """The keyword arguments for `Compiler`."""
    tools = getattr(targets, case["tools"]) if "tools" in case else None
    return {"tools": tools, "chains": case.get("chains", False)}


def earlier_rounds(case, compiler=None):
    """The keyword arguments for `compile`."""
    given = {key: json.loads(case.get(key, "{}")) for key in ("results", "notes")}
    for reply in case.get("after", ()):
        draft = (compiler or Compiler(target_of(case))).compile(reply, **given).draft
        given["draft"] = Draft.restore(draft.save())
    return given
