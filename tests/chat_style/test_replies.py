import json
import tomllib
from pathlib import Path

import pytest

from lndl_compiler import Compiler
from tests.chat_style import targets
from tests.compiler.checks import codes

REPLIES = tomllib.loads(Path(__file__).with_name("replies.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_is_read_as_meant_or_refused(name):
    case = REPLIES[name]
    target = getattr(targets, case["target"]) if "target" in case else None
    result = Compiler(target).compile(case["text"])
    if "error" in case:
        assert set(codes(result)) == {case["error"]}, result.diagnostics
    elif "calls" in case:
        assert [[c.function, c.arguments] for c in result.calls] == json.loads(case["calls"])
    else:
        assert result.value == target.model_validate_json(case["value"]), result.diagnostics
