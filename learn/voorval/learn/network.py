"""A conditional random field over sparse features, with one hidden layer.

It is written on numpy because tagging an archive needs each distinct word scored once, not each token.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voorval.learn.chain import marginals, window_grid
from voorval.learn.features import Block
from voorval.learn.tokens import View
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix

IGNORED = -1


class Network:
    """Predicts one head."""

    def __init__(self, weights: Mapping[str, Matrix]) -> None:
        """A matrix for each block, whose first columns go straight to the tags; `output`; and `transitions`."""
        self.weights = weights

    def predict(self, blocks: Sequence[Block], view: View, chained: bool, items: Offsets | None = None) -> Matrix:
        """Each item's probability of each tag.

        For a head that is not chained, `items` may name the only ones that are wanted.
        """
        output = self.weights["output"]
        summed = sum(_scores(block, self.weights[block.name], items) for block in blocks)
        tags = output.shape[1]
        emissions = summed[:, :tags] + np.maximum(summed[:, tags:], 0) @ output  # type: ignore[index]
        if not chained or not len(emissions):
            scores = np.exp(emissions - emissions.max(-1, keepdims=True))
            return np.asarray(scores / scores.sum(-1, keepdims=True))
        starts, stops, own_starts, own_stops = np.array(list(view.windows(80, 10))).T
        grid, present = window_grid(starts, stops)
        own = present & (grid >= own_starts) & (grid < own_stops)
        probabilities = np.empty_like(emissions)
        in_windows, _ = marginals(emissions[grid], self.weights["transitions"], present)
        probabilities[grid[own]] = in_windows[own]
        return np.asarray(probabilities)


def _scores(block: Block, weights: Matrix, items: Offsets | None) -> Any:
    return (block.matrix @ weights)[block.rows] if items is None else block.matrix[block.rows[items]] @ weights
