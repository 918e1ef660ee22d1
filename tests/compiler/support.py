"""Conformance cases with random damage, and other replies for properties."""

from hypothesis import strategies as st

from tests.compiler.strategies import PIECES, texts
from tests.conformance.cases import CASES, target_of

CASE_LIST = list(CASES.values())


@st.composite
def damaged_cases(draw):
    case = draw(st.sampled_from(CASE_LIST))
    text = case["text"]
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(text)))
        text = (
            text[:at] + draw(st.sampled_from(["", *PIECES])) + text[at + draw(st.integers(0, 3)) :]
        )
    return text, target_of(case)


replies = st.one_of(damaged_cases(), st.tuples(texts, st.none()))
