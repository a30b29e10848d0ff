"""The arithmetic of a chain of tags, for many windows at once."""

from typing import Any

import numpy as np

from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix


def marginals(emissions: Matrix, transitions: Matrix, present: Any) -> tuple[Matrix, Matrix]:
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


def window_grid(starts: Offsets, stops: Offsets) -> tuple[Offsets, Any]:
    """The items of some windows by (position, window), and where there really is one."""
    items = starts + np.arange((stops - starts).max())[:, None]
    return np.minimum(items, stops - 1), items < stops
