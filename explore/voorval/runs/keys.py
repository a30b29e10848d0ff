"""Looks up millions of keys. np.isin and np.unique would take several times the memory."""

import numpy as np
from numpy.typing import NDArray

ABSENT = -1
_AT_ONCE = 1 << 17


def first_places(keys: NDArray[np.int64], sought: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each that is sought first stands among the keys; or ABSENT."""
    places = np.full(len(sought), ABSENT, np.int64)
    if len(keys):
        order = keys.argsort(kind="stable")
        ordered = keys[order]
        for start in range(0, len(sought), _AT_ONCE):
            some = sought[start : start + _AT_ONCE]
            at = ordered.searchsorted(some).clip(max=len(keys) - 1)
            places[start : start + _AT_ONCE] = np.where(ordered[at] == some, order[at], ABSENT)
    return places


def distinct_keys(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """In order."""
    ordered = np.sort(keys)
    is_new = np.ones(len(keys), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]
