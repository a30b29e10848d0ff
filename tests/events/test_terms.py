import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from voorval.events.terms import Terms, strongest
from voorval.spelling.variants import Rules

ROWS = st.lists(st.lists(st.sampled_from([0, 0.25, 0.5, 3]), min_size=6, max_size=6), min_size=1, max_size=5)


@given(ROWS, st.integers(1, 6))
def test_each_row_keeps_its_largest_values_and_the_first_of_equals(rows, most):
    expected = np.array(rows, np.float32)
    for row in expected:
        row[np.argsort(-row, kind="stable")[most:]] = 0
    assert (strongest(csr_array(np.array(rows, np.float32)), most).toarray() == expected).all()


def test_bm25_prefers_rare_words_and_short_texts():
    terms = Terms(["storm rif", "storm " + "zee " * 30, "storm zee", "zee"], Rules())
    scores = terms.bm25(terms.columns(["Storm", "rif"]))
    assert scores[0] > scores[2] > scores[1] > scores[3] == 0
