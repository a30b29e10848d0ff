import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voorval.learn.chain import marginals


@given(st.integers(0, 10_000), st.integers(1, 4))
def test_marginals_equal_a_sum_over_all_paths(seed, length):
    rng = np.random.default_rng(seed)
    emissions, transitions = rng.normal(size=(4, 1, 3)).astype(np.float32), rng.normal(size=(3, 3)).astype(np.float32)
    tags, moves = np.zeros((length, 3)), np.zeros((3, 3))
    for path in itertools.product(range(3), repeat=length):
        weight = np.exp(emissions[range(length), 0, path].sum() + transitions[path[:-1], path[1:]].sum())
        tags[range(length), path] += weight
        np.add.at(moves, (list(path[:-1]), list(path[1:])), weight)
    found = marginals(emissions, transitions, np.arange(4)[:, None] < length)
    assert np.allclose(found[0][:length, 0], tags / tags[0].sum(), atol=1e-4)
    assert np.allclose(found[1], moves / tags[0].sum(), atol=1e-4)
