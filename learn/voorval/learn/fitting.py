"""Fits a network by Adagrad, on minibatches with dropout."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from voorval.learn.chain import window_grid
from voorval.learn.features import Block
from voorval.learn.gradients import Minibatch, Parameters, gradients
from voorval.learn.labellers import Head
from voorval.learn.network import IGNORED, Network
from voorval.learn.tokens import View
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix

_TRANSITION_RATE = 0.3
_BESIDE_A_BASE = np.float32(0.5)


class Schedule(NamedTuple):
    """How a network is trained."""

    hidden: int = 48
    epochs: int = 10
    rate: float = 0.08
    dropout: float = 0.3
    window: int = 32
    batch: int = 512
    dense: float = 4.0
    """The weight of a word's own vector."""
    context: float = 0.5
    """The weight of its neighbours' features."""
    lexicon: float = 4.0
    """The weight of its match in the lexicon. Features that weigh over 1 are never dropped out."""
    rarity: float = 2.0
    """A feature that was seen this often is hidden half of the time, as most new words' features are."""
    miss: float = 2.0
    """What it costs to overlook a token of a span."""


def fit_network(
    blocks: Sequence[Block], view: View, head: Head, targets: Offsets, schedule: Schedule, seed: int
) -> Network:
    """`targets` has each item's right tag, or IGNORED."""
    rng = np.random.default_rng(seed)
    examples = _Examples(blocks, head, targets, schedule)
    start = _first_weights(examples, head, schedule, rng)
    sparse = _Adagrad(start.sparse, schedule.rate)
    dense = _Adagrad(start.dense, schedule.rate)
    output = _Adagrad(start.output, schedule.rate)
    transitions = _Adagrad(start.transitions, _TRANSITION_RATE if head.chained else 0)
    for starts, stops in _windows(view, head, targets, schedule, rng):
        batch, columns = examples.minibatch(starts, stops, rng)
        slope = gradients(Parameters(sparse.value[columns], dense.value, output.value, transitions.value), batch)
        sparse.step(slope.sparse, columns)
        dense.step(slope.dense)
        output.step(slope.output)
        transitions.step(slope.transitions)
    return examples.network(Parameters(sparse.value, dense.value, output.value, transitions.value))


class _Examples:
    """All blocks' features side by side, each block at its own scale."""

    def __init__(self, blocks: Sequence[Block], head: Head, targets: Offsets, schedule: Schedule) -> None:
        self._sparse_blocks = [block for block in blocks if issparse(block.matrix)]
        self._dense_blocks = [block for block in blocks if not issparse(block.matrix)]
        self._scales = {block.name: _scale(block, schedule) for block in blocks}
        # Beside a base model, single words have less to add, and would mostly be learned by heart.
        if "base" in self._scales:
            self._scales |= {block.name: self._scales[block.name] * _BESIDE_A_BASE for block in self._sparse_blocks}
        self._targets = targets
        self._schedule = schedule
        self._miss = schedule.miss if head.chained else 0.0
        self._sparse = hstack([self._scaled(block, block.rows) for block in self._sparse_blocks], format="csr")
        self.sparse_width: int = self._sparse.shape[1]
        self.dense_width: int = sum(block.matrix.shape[1] for block in self._dense_blocks)
        seen = np.bincount(self._sparse[targets != IGNORED].indices, minlength=self.sparse_width)
        self._chance_of_showing = (seen / (seen + schedule.rarity + 1e-9)).astype(np.float32)

    def minibatch(self, starts: Offsets, stops: Offsets, rng: np.random.Generator) -> tuple[Minibatch, Offsets]:
        """These windows, and the sparse columns that they use. Their own matrix has only those."""
        grid, present = window_grid(starts, stops)
        items = grid[present]
        own = self._sparse[items]
        columns, compact = np.unique(own.indices, return_inverse=True)
        # One draw for each token, so that a rare word loses all its rare features together.
        draws = rng.random(len(items), np.float32).repeat(np.diff(own.indptr))
        is_shown = draws < self._chance_of_showing[own.indices]
        kept = np.where(own.data > 1, 1, _dropout(rng, own.nnz, self._schedule.dropout)) * is_shown
        sparse = csr_array((own.data * kept, compact, own.indptr), (len(items), len(columns)))
        vectors = [self._scaled(block, block.rows[items]) for block in self._dense_blocks]
        dense = np.hstack([np.empty((len(items), 0), np.float32), *vectors])
        kept_units = _dropout(rng, (len(items), self._schedule.hidden), self._schedule.dropout)
        return Minibatch(present, self._targets[grid], sparse, dense, kept_units, self._miss), columns

    def network(self, fitted: Parameters) -> Network:
        """The weights by block, with the scales worked into them."""
        weights = {"output": fitted.output, "transitions": fitted.transitions}
        for blocks, matrix in ((self._sparse_blocks, fitted.sparse), (self._dense_blocks, fitted.dense)):
            pieces = np.split(matrix, np.cumsum([block.matrix.shape[1] for block in blocks]))
            for block, piece in zip(blocks, pieces, strict=False):
                weights[block.name] = piece * self._scales[block.name]
        return Network(weights)

    def _scaled(self, block: Block, rows: Offsets) -> Any:
        return block.matrix[rows] * self._scales[block.name]


def _first_weights(examples: _Examples, head: Head, schedule: Schedule, rng: np.random.Generator) -> Parameters:
    width = head.size + schedule.hidden
    sparse = np.zeros((examples.sparse_width, width), np.float32)
    # The first feature is the bias.
    sparse[0, head.size :] = rng.normal(0, 0.1, schedule.hidden)
    dense = np.zeros((examples.dense_width, width), np.float32)
    dense[:, head.size :] = rng.normal(0, 0.1, (examples.dense_width, schedule.hidden))
    output = rng.normal(0, 0.2, (schedule.hidden, head.size)).astype(np.float32)
    return Parameters(sparse, dense, output, np.zeros((head.size, head.size), np.float32))


def _scale(block: Block, schedule: Schedule) -> np.float32:
    if block.name == "listed+0":
        return np.float32(schedule.lexicon)
    beside = block.name[-2:] in ("-2", "-1", "+1", "+2") or block.name.startswith("pair")
    return np.float32((schedule.context if beside else 1) * (1 if issparse(block.matrix) else schedule.dense))


def _dropout(rng: np.random.Generator, shape: Any, share: float) -> Matrix:
    return np.asarray((rng.random(shape, np.float32) >= share) / np.float32(1 - share), np.float32)


def _windows(
    view: View, head: Head, targets: Offsets, schedule: Schedule, rng: np.random.Generator
) -> Iterator[tuple[Offsets, Offsets]]:
    """Each minibatch's windows, cut anew in each epoch. A small set gets more epochs and smaller batches."""
    if head.chained:
        size = schedule.window * 4 if view.focus else schedule.window
        largest_batch = schedule.batch
    else:
        size = 1
        largest_batch = schedule.batch // 4
    known = int((targets != IGNORED).sum())
    batch = min(largest_batch, max(known // 10, 1))
    within = np.arange(len(targets)) - view.item_starts[view.sequences]
    is_cut = view.lengths[view.sequences] > size
    for _ in range(schedule.epochs * (2 if known < 5000 else 1)):
        shift = np.where(is_cut, rng.integers(size), 0)
        starts = np.flatnonzero((within == 0) | ((within + shift) % size == 0))
        stops = np.append(starts[1:], len(targets))
        order = rng.permutation(np.flatnonzero(targets[starts] != IGNORED))
        for chosen in np.array_split(order, min(max(known // batch, 1), len(order))):
            yield starts[chosen], stops[chosen]


class _Adagrad:
    def __init__(self, value: Any, rate: float) -> None:
        self.value: Matrix = value.astype(np.float32)
        self._squares = np.full_like(self.value, 0.1)
        self._rate = np.float32(rate)

    def step(self, gradient: Matrix, rows: Offsets | slice = slice(None)) -> None:
        squares = self._squares[rows] + gradient * gradient
        self._squares[rows] = squares
        self.value[rows] -= self._rate * gradient / np.sqrt(squares)
