"""A conditional random field over sparse features, with one hidden layer.

It is written on numpy because tagging an archive needs each distinct word scored once, not each token.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, issparse

from voorval.learn.features import Block
from voorval.learn.tokens import View
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix

IGNORED = -1


class Head(NamedTuple):
    """One thing to predict for each item."""

    size: int
    chained: bool
    """Whether neighbours' tags bear on each other, as B and I do."""


class Schedule(NamedTuple):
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


def _marginals(emissions: Matrix, transitions: Matrix, present: Any) -> tuple[Matrix, Matrix]:
    """Forward-backward over (position, window, tag): each tag's probability, and each transition's expected count."""
    scores = np.exp(emissions - emissions.max(-1, keepdims=True)) + np.float32(1e-20)
    moves = np.exp(transitions)
    forward = scores.copy()
    backward = np.ones_like(scores)
    norms = np.empty((*scores.shape[:2], 1), np.float32)
    for step in range(len(scores)):
        if step:
            forward[step] *= forward[step - 1] @ moves
        norms[step] = forward[step].sum(-1, keepdims=True)
        forward[step] /= norms[step]
    onward = np.zeros_like(scores)
    for step in range(len(scores) - 1, 0, -1):
        onward[step] = scores[step] * backward[step] / norms[step] * present[step, :, None]
        backward[step - 1] = np.where(present[step, :, None], onward[step] @ moves.T, 1)
    tags = scores.shape[-1]
    return forward * backward, moves * (forward[:-1].reshape(-1, tags).T @ onward[1:].reshape(-1, tags))


def _grid(starts: Offsets, stops: Offsets) -> tuple[Offsets, Any]:
    """The items of some windows by (position, window), and where there really is one."""
    items = starts + np.arange((stops - starts).max())[:, None]
    return np.minimum(items, stops - 1), items < stops


class Network:
    def __init__(self, weights: Mapping[str, Matrix]) -> None:
        """A matrix for each block, whose first columns go straight to the tags; `output`; and `transitions`."""
        self.weights = weights

    def predict(self, blocks: Sequence[Block], view: View, chained: bool, items: Offsets | None = None) -> Matrix:
        """For a head that is not chained, `items` may name the only ones that are wanted."""
        output = self.weights["output"]
        summed = sum(_scores(block, self.weights[block.name], items) for block in blocks)
        tags = output.shape[1]
        emissions = summed[:, :tags] + np.maximum(summed[:, tags:], 0) @ output  # type: ignore[index]
        if not chained or not len(emissions):
            scores = np.exp(emissions - emissions.max(-1, keepdims=True))
            return np.asarray(scores / scores.sum(-1, keepdims=True))
        starts, stops, own_starts, own_stops = np.array(list(view.windows(80, 10))).T
        grid, present = _grid(starts, stops)
        own = present & (grid >= own_starts) & (grid < own_stops)
        probabilities = np.empty_like(emissions)
        probabilities[grid[own]] = _marginals(emissions[grid], self.weights["transitions"], present)[0][own]
        return np.asarray(probabilities)

    @classmethod
    def fit(
        cls, blocks: Sequence[Block], view: View, head: Head, targets: Offsets, schedule: Schedule, seed: int
    ) -> "Network":
        rng = np.random.default_rng(seed)
        width = head.size + schedule.hidden
        sparse, dense = ([block for block in blocks if issparse(block.matrix) is kind] for kind in (True, False))
        scales = {block.name: _scale(block, schedule) for block in blocks}
        features = hstack([block.matrix[block.rows] * scales[block.name] for block in sparse], format="csr")
        seen = np.bincount(features[targets != IGNORED].indices, minlength=features.shape[1])
        shown = (seen / (seen + schedule.rarity + 1e-9)).astype(np.float32)
        wide = _Adagrad(np.zeros((features.shape[1], width)), schedule.rate)
        deep = _Adagrad(np.zeros((sum(block.matrix.shape[1] for block in dense), width)), schedule.rate)
        wide.value[:, head.size :] += rng.normal(0, 0.1, schedule.hidden) * (np.arange(len(wide.value)) == 0)[:, None]
        deep.value[:, head.size :] = rng.normal(0, 0.1, (len(deep.value), schedule.hidden))
        output = _Adagrad(rng.normal(0, 0.2, (schedule.hidden, head.size)), schedule.rate)
        transitions = _Adagrad(np.zeros((head.size, head.size)), 0.3 * head.chained)
        for starts, stops in _minibatches(view, head, targets, schedule, rng):
            grid, present = _grid(starts, stops)
            items = grid[present]
            own = features[items]
            columns, compact = np.unique(own.indices, return_inverse=True)
            # One draw for each token, so that a rare word loses all its rare features together.
            draws = rng.random(len(items), np.float32).repeat(np.diff(own.indptr))
            kept = np.where(own.data > 1, 1, _dropout(rng, own.nnz, schedule.dropout)) * (draws < shown[own.indices])
            own = csr_array((own.data * kept, compact, own.indptr), (len(items), len(columns)))
            vectors = np.hstack(
                [np.empty((len(items), 0), np.float32), *(b.matrix[b.rows[items]] * scales[b.name] for b in dense)]
            )
            summed = own @ wide.value[columns] + vectors @ deep.value
            gate = (summed[:, head.size :] > 0) * _dropout(rng, (len(items), schedule.hidden), schedule.dropout)
            hidden = summed[:, head.size :] * gate
            emissions = np.zeros((*grid.shape, head.size), np.float32)
            emissions[present] = summed[:, : head.size] + hidden @ output.value
            emissions[..., 0] += schedule.miss * head.chained * (targets[grid] > 0)
            probabilities, moves = _marginals(emissions, transitions.value, present)
            error = probabilities[present]
            error[np.arange(len(items)), targets[items]] -= 1
            np.subtract.at(moves, (targets[grid[:-1]][present[1:]], targets[grid[1:]][present[1:]]), 1)
            back = np.hstack([error, error @ output.value.T * gate])
            wide.step(own.T @ back, columns)
            deep.step(vectors.T @ back)
            output.step(hidden.T @ error)
            transitions.step(moves)
        weights = {"output": output.value, "transitions": transitions.value}
        for group, value in ((sparse, wide.value), (dense, deep.value)):
            pieces = np.split(value, np.cumsum([block.matrix.shape[1] for block in group]))
            weights |= {block.name: piece * scales[block.name] for block, piece in zip(group, pieces, strict=False)}
        return cls(weights)


def _scale(block: Block, schedule: Schedule) -> np.float32:
    if block.name == "listed+0":
        return np.float32(schedule.lexicon)
    beside = block.name[-2:] in ("-2", "-1", "+1", "+2") or block.name.startswith("pair")
    return np.float32((schedule.context if beside else 1) * (1 if issparse(block.matrix) else schedule.dense))


def _scores(block: Block, weights: Matrix, items: Offsets | None) -> Any:
    return (block.matrix @ weights)[block.rows] if items is None else block.matrix[block.rows[items]] @ weights


def _dropout(rng: np.random.Generator, shape: Any, share: float) -> Matrix:
    return np.asarray((rng.random(shape, np.float32) >= share) / np.float32(1 - share), np.float32)


def _minibatches(view: View, head: Head, targets: Offsets, schedule: Schedule, rng: np.random.Generator) -> Any:
    """Windows that are cut anew in each epoch. A small set gets more epochs and smaller batches."""
    size = 1 if not head.chained else schedule.window * 4 if view.focus else schedule.window
    known = int((targets != IGNORED).sum())
    batch = min(schedule.batch // (1 if head.chained else 4), max(known // 10, 1))
    for _ in range(schedule.epochs * (2 if known < 5000 else 1)):
        within = np.arange(len(targets)) - view.item_starts[view.sequences]
        shift = rng.integers(size) * (view.lengths[view.sequences] > size)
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
