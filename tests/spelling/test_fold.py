import pytest
from hypothesis import given
from hypothesis import strategies as st

from voorval.spelling.fold import rejoined


@pytest.mark.parametrize(
    ("written", "whole"),
    [("—", "—"), ("ƒ ver„\n„kogt", "ƒ verkogt"), ("aan¬\ngé — x", "aangé — x"), ("a \n b", "a b"), ("", "")],
)
def test_broken_words_are_rejoined_beside_any_symbol(written, whole):
    assert rejoined(written) == whole


@given(st.text("aéß—§.,ƒ"))
def test_a_text_without_breaks_stays_as_it_is(text):
    assert rejoined(text) == text
