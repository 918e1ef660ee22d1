"""Shorthand for tests that compile one reply."""

from pydantic import BaseModel, TypeAdapter, create_model
from pydantic_core import to_jsonable_python

from lndl_compiler import Compiler


class Refused:
    """Expect exactly these error codes, in the order of the reply."""

    def __init__(self, *codes):
        self.codes = list(codes)


def fenced(text):
    return f"```lndl\n{text}\n```"


def holder(annotation) -> type[BaseModel]:
    return create_model("Holder", x=(annotation, ...))


def codes(result, severity="error"):
    return [found.code for found in result.diagnostics if found.severity == severity]


def check(reply, target, expected, **options):
    result = Compiler(target).compile(reply, **options)
    if isinstance(expected, Refused):
        assert codes(result) == expected.codes, result
        assert (result.ok, result.value, result.calls) == (False, None, [])
        return result
    assert result.ok, result.diagnostics
    if result.calls:
        assert [(call.function, call.arguments) for call in result.calls] == expected
    else:
        assert to_jsonable_python(result.value) == expected
    return result


def check_both(reply, target, expected, **options):
    """The Python type and its JSON Schema must agree."""
    check(reply, target, expected, **options)
    adapter = TypeAdapter(target)
    if isinstance(expected, Refused):
        check(reply, adapter.json_schema(), expected, **options)
        return
    result = Compiler(adapter.json_schema()).compile(reply, **options)
    assert result.ok, result.diagnostics
    assert to_jsonable_python(adapter.validate_python(result.value)) == expected
