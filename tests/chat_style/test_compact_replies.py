import json
import tomllib
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from lndl_compiler import Compiler
from tests.chat_style import compact_targets
from tests.compiler.checks import codes

REPLIES = tomllib.loads(Path(__file__).with_name("compact_replies.toml").read_text("utf-8"))
TOOL_SCHEMAS = [
    {"name": tool.__name__, "input_schema": TypeAdapter(tool).json_schema()}
    for tool in compact_targets.TOOLS
]


@pytest.mark.parametrize("as_schema", [False, True], ids=["python", "json-schema"])
@pytest.mark.parametrize("name", REPLIES)
def test_a_compact_reply_is_read_as_meant_or_refused(name, as_schema):
    case = REPLIES[name]
    if "calls" in case:
        compiler = Compiler(tools=TOOL_SCHEMAS if as_schema else compact_targets.TOOLS)
    else:
        model = getattr(compact_targets, case["target"])
        compiler = Compiler(model.model_json_schema() if as_schema else model, allow=["bare-json"])
    result = compiler.compile(case["text"])
    if "error" in case:
        assert codes(result)[:1] == [case["error"]], result.diagnostics
        assert case.get("says", "") in result.diagnostics[0].message
    elif "calls" in case:
        assert [[c.function, c.arguments] for c in result.calls] == json.loads(case["calls"])
    else:
        assert result.ok, result.diagnostics
        value = model.model_validate(result.value)
        assert value.model_dump() == model.model_validate_json(case["value"]).model_dump()
        assert as_schema or case.get("member", "") in repr(value)
