import json

import pytest

from lndl_compiler import Compiler
from tests.conformance.cases import CASES, earlier_rounds, target_of

RUNS = [
    pytest.param(case, as_schema, id=f"{name}-{'schema' if as_schema else 'python'}")
    for name, case in CASES.items()
    for as_schema in (False, True)
    if not (as_schema and case.get("python_only"))
]


@pytest.mark.parametrize(("case", "as_schema"), RUNS)
def test_case(case, as_schema):
    model = target_of(case)
    target = model.model_json_schema() if model and as_schema else model
    result = Compiler(target).compile(case["text"], **earlier_rounds(case))
    found = [(d.severity, d.code, d.line) for d in result.diagnostics]

    if "error" in case:
        assert (result.ok, result.value, result.calls) == (False, None, [])
        lines = [line for *kind, line in found if kind == ["error", case["error"]]]
        assert lines, found
        assert case.get("line", lines[0]) in lines
        return
    assert result.ok, result.diagnostics
    if "calls" in case:
        assert [[c.name, c.function, c.arguments] for c in result.calls] == json.loads(
            case["calls"]
        )
    else:
        value = model.model_validate(result.value) if as_schema else result.value
        assert value.model_dump(mode="json", by_alias=True) == json.loads(case["value"])
    if "warns" in case:
        assert ("warning", case["warns"]) in [(severity, code) for severity, code, _ in found]
