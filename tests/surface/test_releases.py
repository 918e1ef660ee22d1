import pytest

from tests.surface.describe import surface
from tests.surface.releases import RELEASED, extends


def test_every_released_line_still_holds():
    assert surface()[: len(RELEASED)] == RELEASED


@pytest.mark.parametrize(
    ("new", "holds"),
    [
        ("f(a, b=1, c=2, *, e=3, d=4)", True),
        ("f(a, c=2, b=1, *, d=4)", False),
        ("f(a, b=2, *, d=4)", False),
        ("f(a, b=1, *, d=4, e)", False),
        ("f(a, b=1)", False),
        ("g(a, b=1, *, d=4)", False),
    ],
)
def test_a_signature_may_only_gain_what_is_optional(new, holds):
    assert extends(new, "f(a, b=1, *, d=4)") == holds


def test_a_flag_may_only_gain_choices():
    assert extends("lint --format a|b|c a", "lint --format a|b a")
    assert not extends("lint --format a|c a", "lint --format a|b a")
    assert not extends("lint --format a|b b", "lint --format a|b a")
