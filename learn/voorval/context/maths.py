"""The arithmetic of the networks, on numpy. Training swaps it for torch's, so each network is written once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix

Array = Any
"""Of numpy or of torch."""


def scan(keep: Matrix, new: Matrix) -> Matrix:
    """Along the first axis, each state is `keep` times the last one, plus `new`. They take the place of `new`."""
    kept = np.empty_like(new[0])
    for step in range(1, len(new)):
        new[step] += np.multiply(keep[step], new[step - 1], out=kept)
    return new


def summed_rows(table: Array, pieces: Offsets) -> Matrix:
    """For each column of pieces, the sum of their rows in a table of small whole numbers."""
    total = np.zeros((pieces.shape[1], table.shape[1]), np.int16)
    for rows in pieces & (len(table) - 1):
        total += table.take(rows, 0)
    return total.astype(np.float32)


class Maths:
    """Weights by name, and what is done with them. A `width` matters only where weights are first made."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def dense(self, name: str, inputs: Array, width: int) -> Array:
        """A linear layer."""
        outputs = inputs @ self.weights[name]
        outputs += self.weights[f"{name} bias"]
        return outputs

    def embedded(self, name: str, numbers: Offsets, shape: tuple[int, int]) -> Array:
        """A learned vector for each number."""
        return self.rows(self.weights[name], numbers)

    def spelt(self, name: str, pieces: Offsets, shape: tuple[int, int]) -> Array:
        """A learned vector for each word, from its pieces."""
        return summed_rows(self.weights[name], pieces) * self.weights[f"{name} scale"]

    def constant(self, values: Array) -> Array:
        """Values that are not learned."""
        return values.astype(np.float32, copy=False)

    def rows(self, table: Array, numbers: Offsets) -> Array:
        """The table's row for each number."""
        return table.take(numbers, 0)

    def joined(self, arrays: Sequence[Array], axis: int = -1) -> Array:
        """Side by side."""
        return np.concatenate(arrays, axis)

    def relu(self, values: Array) -> Array:
        """May overwrite the values."""
        # numpy vectorises maximum for two arrays, not for an array and a number.
        return np.maximum(values, np.zeros(values.shape[-1], np.float32), out=values)

    def share(self, values: Array, most: float) -> Array:
        """Squeezed to between 0 and `most`. May overwrite the values."""
        np.tanh(values, out=values)
        values += 1
        values *= most / 2
        return values

    def zeroed(self, values: Array, rows: Array) -> Array:
        """With 0 in the rows of a mask. May overwrite the values."""
        values[rows] = 0
        return values

    def dropped(self, values: Array) -> Array:
        """Where training leaves some values out at random."""
        return values

    def scanned(self, keep: Array, new: Array) -> Array:
        """As `scan`. May overwrite `new`."""
        return scan(keep, new)
