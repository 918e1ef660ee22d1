"""Each sentence of a docstring goes to a parameter or stays in the description."""

import importlib
import inspect
import re
from collections import Counter
from functools import partial

import pytest

from lndl_compiler.targets.docstrings import without_parameters
from lndl_compiler.targets.functions import described

BOTH = {"x": "Where.", "y": "Where."}


@pytest.mark.parametrize(
    ("text", "rest", "parameters"),
    [
        ("Parameters\n---\nx, y : int\n    Where.\ndb : str\n    Secret.", "", BOTH),
        ("Parameters\n---\nx, db, tenant, y\n    Where.", "", BOTH),
        ("Parameters\n---\nx : int, in cm\n    Where.", "", {"x": "Where. (int, in cm)"}),
        ("Args:\n    - x: Where.\n    - db: Secret.\n    y (int) : Where.", "", BOTH),
        ("Args:\n- `x`: Where.\nReturns:\n- y: New.", "Returns:\n- y: New.", {"x": "Where."}),
        ("Args:\n  x: Where.\n  Warning: Slow.", "Args:\n  Warning: Slow.", {"x": "Where."}),
        ("Args:\n  tenant: Secret, and\n  more secret.\n  old: Gone.", "Args:\n  old: Gone.", {}),
        ("@param x: Where.\n@type x: even\n@type db: Secret", "", {"x": "Where. (even)"}),
        (":param int x, y: Where.\n:param db: Secret.\n:return: It.", ":return: It.", BOTH),
    ],
)
def test_each_docstring_style_gives_its_parameter_descriptions(text, rest, parameters):
    def move(db, tenant, x: int, y: int): ...

    move.__doc__ = f"Move.\n\n{text}"
    tool = described(partial(move, "db", tenant="a"))
    assert tool["description"] == f"Move.\n\n{rest}".strip()
    properties = tool["parameters"]["properties"].items()
    assert {k: p["description"] for k, p in properties if "description" in p} == parameters


def documented_functions():
    modules = "pandas numpy rich.console rich.table click jinja2 pydantic sqlalchemy pyarrow"
    for module in map(importlib.import_module, modules.split()):
        owners = [module, *filter(inspect.isclass, vars(module).values())]
        for function in (each for owner in owners for each in list(vars(owner).values())):
            if inspect.isfunction(function) and (text := inspect.getdoc(function)):
                yield text, tuple(inspect.signature(function).parameters)


def test_no_word_of_a_real_docstring_is_lost():
    markup = (
        "args arguments parameters params kwargs keyword other param type optional default or of"
    )
    with_parameters = 0
    for text, names in set(documented_functions()):
        rest, parameters = without_parameters(text, dict.fromkeys(names, ""))
        before, after = (
            Counter(re.findall(r"\w+", each.lower()))
            for each in (text, " ".join([rest, *parameters.values()]))
        )
        assert set(before - after) <= {*markup.split(), *map(str.lower, names)}, text
        with_parameters += bool(parameters)
    assert with_parameters > 300
