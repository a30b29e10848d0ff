import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import logsumexp

from voorval.learn.gradients import Minibatch, Parameters, gradients

TAGS, HIDDEN = 3, 2


def loss(weights, batch):
    """The negative log-likelihood, by listing every path."""
    summed = batch.sparse @ weights.sparse + batch.dense @ weights.dense
    emissions = np.zeros((*batch.present.shape, TAGS))
    emissions[batch.present] = summed[:, :TAGS] + (np.maximum(summed[:, TAGS:], 0) * batch.kept_units) @ weights.output
    emissions[..., 0] += batch.miss * (batch.targets > 0)
    total = 0
    for window, length in enumerate(batch.present.sum(0)):
        paths = np.array([batch.targets[:length, window], *itertools.product(range(TAGS), repeat=length)])
        scores = emissions[range(length), window, paths].sum(1) + weights.transitions[paths[:, :-1], paths[:, 1:]].sum(
            1
        )
        total += logsumexp(scores[1:]) - scores[0]
    return total


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_the_gradients_are_the_slopes_of_the_loss(seed, lengths):
    rng = np.random.default_rng(seed)
    present = np.arange(max(lengths))[:, None] < np.array(lengths)
    items = sum(lengths)
    batch = Minibatch(
        present,
        targets=rng.integers(TAGS, size=present.shape),
        sparse=csr_array(rng.integers(2, size=(items, 4)).astype(float)),
        dense=rng.normal(size=(items, 2)),
        kept_units=rng.integers(2, size=(items, HIDDEN)) * 2.0,
        miss=1.5,
    )
    shapes = [(4, TAGS + HIDDEN), (2, TAGS + HIDDEN), (HIDDEN, TAGS), (TAGS, TAGS)]
    weights = Parameters(*(rng.normal(size=shape) for shape in shapes))
    for matrix, gradient in zip(weights, gradients(weights, batch), strict=True):
        for cell in np.ndindex(matrix.shape):
            matrix[cell] += 1e-6
            above = loss(weights, batch)
            matrix[cell] -= 1e-6
            assert abs((above - loss(weights, batch)) / 1e-6 - gradient[cell]) < 1e-3
