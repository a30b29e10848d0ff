"""The gradient of a network's loss on one minibatch. Nothing here is random, so a test can check it by differences."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voorval.learn.chain import marginals
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix


class Parameters(NamedTuple):
    """A network's weights, or their gradients. In the first two, the columns are the tags and then the hidden units."""

    sparse: Matrix
    dense: Matrix
    output: Matrix
    transitions: Matrix


class Minibatch(NamedTuple):
    """Windows of items, with dropout already drawn."""

    present: NDArray[np.bool_]
    """By (position, window): where there really is an item."""
    targets: Offsets
    """The right tags, in the same shape."""
    sparse: Any
    dense: Matrix
    """Both have a row of features for each item."""
    kept_units: Matrix
    """For each item and hidden unit: 0 if it is dropped out, else what makes up for those that are."""
    miss: float
    """What is added to the score of O where that is wrong, so that the network learns to avoid it by a margin."""


def gradients(weights: Parameters, batch: Minibatch) -> Parameters:
    """Of the negative log-likelihood of the right tags."""
    tags = weights.output.shape[1]
    summed = batch.sparse @ weights.sparse + batch.dense @ weights.dense
    gate = (summed[:, tags:] > 0) * batch.kept_units
    hidden = summed[:, tags:] * gate
    emissions = np.zeros((*batch.present.shape, tags), weights.output.dtype)
    emissions[batch.present] = summed[:, :tags] + hidden @ weights.output
    emissions[..., 0] += np.where(batch.targets > 0, batch.miss, 0.0)

    # Each gradient is what the network expects, less what is right.
    probabilities, moves = marginals(emissions, weights.transitions, batch.present)
    error = probabilities[batch.present]
    error[np.arange(len(error)), batch.targets[batch.present]] -= 1
    continued = batch.present[1:]
    np.subtract.at(moves, (batch.targets[:-1][continued], batch.targets[1:][continued]), 1)

    summed_error = np.hstack([error, error @ weights.output.T * gate])
    return Parameters(batch.sparse.T @ summed_error, batch.dense.T @ summed_error, hidden.T @ error, moves)
