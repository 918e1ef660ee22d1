import pytest
from pydantic import BaseModel

from lndl_compiler import Compiler
from lndl_compiler.linting.fixing import fixed


class Trip(BaseModel):
    city: str


def compiled(reply, target=Trip, **options):
    return Compiler(target, allow=["bare-json"], tools=[{"name": "city"}]).compile(reply, **options)


@pytest.mark.parametrize(
    ("reply", "target", "value"),
    [
        ('{"city": "Lyon"}', Trip, Trip(city="Lyon")),
        ('\ufeff```json\r\n{\r\n  "city": "Lyon"\r\n}\r\n```\r\n', Trip, Trip(city="Lyon")),
        ('<think>{"city": "Oslo"}</think>\n```\n{"city": "Lyon"}\n```', Trip, Trip(city="Lyon")),
        ('{"city": "<lact a>city()</lact> OUT{}"}', Trip, Trip(city="<lact a>city()</lact> OUT{}")),
        ('[{"city": "Lyon"}]', list[Trip], [Trip(city="Lyon")]),
        ("42", int, 42),
        ('```lndl\n{"city": "Lyon"}\n```', Trip, Trip(city="Lyon")),
        ('{"a.b": [1]}', None, {"a.b": [1]}),
    ],
)
def test_json_alone_is_the_answer(reply, target, value):
    result = compiled(reply, target)
    assert (result.value, [found.code for found in result.diagnostics]) == (value, ["bare-json"])
    mended = fixed(reply, Compiler(target, allow=["bare-json"]))[0]
    assert Compiler(target).compile(mended).value == value


@pytest.mark.parametrize(
    "reply",
    [
        'For example: {"city": "Lyon"}',
        '{"city": "Lyon"} or so',
        '{"city": "Lyon"}\n{"city": "Oslo"}',
        '{"city": "Lyon"',
        '```json\n{"city": "Lyon"}',
        '{"city": "Lyon", "city": "Oslo"}',
        '{"city": NaN}',
        '"Lyon"',
    ],
)
def test_anything_but_exactly_one_complete_valid_json_object_is_refused(reply):
    assert not compiled(reply).ok


def test_a_call_is_no_answer():
    assert not compiled('{"name": "city", "arguments": {}}', dict).ok


def test_bare_json_is_refused_unless_allowed_and_not_truncated():
    assert [found.code for found in Compiler().compile('{"a": 1}').diagnostics] == ["no-lndl"]
    assert not compiled('{"city": "Lyon"}', truncated=True).ok


def test_an_error_is_placed_in_the_json():
    reply = '{"city": "Lyon",\n "days": 3}'
    (found,) = [each for each in compiled(reply).diagnostics if each.severity == "error"]
    assert (found.code, found.line, found.column) == ("unknown-field", 2, 2)
