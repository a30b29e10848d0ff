import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voorval.runs.keys import ABSENT, distinct_keys, first_places

KEYS = st.lists(st.integers(-5, 5))


@given(KEYS, KEYS)
def test_keys_are_found_as_in_a_list(keys, sought):
    array = np.array(keys, np.int64)
    expected = [keys.index(key) if key in keys else ABSENT for key in sought]
    assert first_places(array, np.array(sought, np.int64)).tolist() == expected
    assert distinct_keys(array).tolist() == sorted(set(keys))
