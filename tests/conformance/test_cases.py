import json

import pytest

from lndl_compiler import Compiler
from lndl_compiler.assembly import short_cuts
from tests.conformance.cases import CASES, earlier_rounds, options_of, target_of

RUNS = [
    pytest.param(case, as_schema, id=f"{name}-{'schema' if as_schema else 'python'}")
    for name, case in CASES.items()
    for as_schema in (False, True)
    if not (as_schema and case.get("python_only"))
]


@pytest.fixture(params=["short cuts", "binder alone"])
def route(request, monkeypatch):
    """A rule that a short cut forgets makes a case pass by one route and fail by the other."""
    if request.param == "binder alone":
        monkeypatch.setattr(short_cuts, "needs_binder", lambda *_: True)


@pytest.mark.parametrize(("case", "as_schema"), RUNS)
def test_each_conformance_case_compiles_as_it_specifies(case, as_schema, route):
    model = target_of(case)
    target = model.model_json_schema() if model and as_schema else model
    compiler = Compiler(target, **options_of(case))
    result = compiler.compile(case["text"], **earlier_rounds(case, compiler))

    def lines_of(severity, code):
        return [
            d.line for d in result.diagnostics if d.severity == severity and code in (d.code, "*")
        ]

    if "error" in case or (case.get("or_refused") and not result.ok):
        assert (result.ok, result.value, result.calls) == (False, None, [])
        lines = lines_of("error", case.get("error", "*"))
        assert lines, result.diagnostics
        assert case.get("line", lines[0]) in lines
        return
    assert result.ok, result.diagnostics
    if "calls" in case:
        assert [[c.name, c.function, c.arguments] for c in result.calls] == json.loads(
            case["calls"]
        )
    else:
        value = model.model_validate(result.value) if model and as_schema else result.value
        plain = value.model_dump(mode="json", by_alias=True) if model else value
        assert plain == json.loads(case["value"])
    if "warns" in case:
        assert lines_of("warning", case["warns"]), result.diagnostics
