"""The words that tell most about where an entry is used, from which a curator can make a condition."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voorval.spelling.fold import Offsets

_MOST_SHOWN = 6
_TELLING = 3
"""How many times commoner than elsewhere a neighbour must be."""


def commonest_neighbours(
    around: Offsets, usual: NDArray[np.float64], texts: Sequence[str], itself: Sequence[int] = ()
) -> str:
    """Such as `schip 31%; jacht 12%`: the share of the uses that each stands near.

    `around` has a row of word numbers for each use, padded with 0. `usual` has each word's share of ordinary text.
    """
    ordered = np.sort(around, axis=1)
    is_first = np.diff(ordered, axis=1, prepend=0) != 0
    words, uses = np.unique(ordered[is_first], return_counts=True)
    shares = uses / max(len(around), 1)
    lifts = shares / np.maximum(usual[words] * around.shape[1], 1e-9)
    is_telling = (uses > 1) & (lifts > _TELLING) & ~np.isin(words, itself)
    weights = np.where(is_telling, shares * np.log(np.minimum(lifts, 50)), 0)
    best = [at for at in np.argsort(-weights, kind="stable")[: 3 * _MOST_SHOWN].tolist() if weights[at] > 0]
    best = [at for at in best if len(texts[words[at]]) > 2 and texts[words[at]].isalpha()][:_MOST_SHOWN]
    return "; ".join(f"{texts[words[at]]} {shares[at]:.0%}" for at in sorted(best, key=lambda at: -shares[at]))
