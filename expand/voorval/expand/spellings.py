"""Gathers a corpus's spellings into words."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from voorval.spelling.fold import Offsets
from voorval.spelling.variants import Rules

# Short words meet by accident.
_SHORTEST_KEY = 4
_SHORTEST_MISREAD = 6
_COMMON = 10


def spelling_keys(spellings: Sequence[bytes], rules: Rules) -> list[bytes]:
    """What the spellings of one word have in common."""
    keys = rules.keys(spellings)
    return [key if len(key) >= _SHORTEST_KEY else spelling for key, spelling in zip(keys, spellings, strict=True)]


def gathered(spellings: Sequence[bytes], counts: Offsets, rules: Rules) -> tuple[Offsets, Offsets]:
    """For each spelling the number of its word, and for each word the number of its commonest spelling."""
    keys = spelling_keys(spellings, rules)
    numbers = dict(zip(dict.fromkeys(keys), count()))
    words = np.fromiter(map(numbers.__getitem__, keys), np.intp, len(keys))
    totals = np.bincount(words, counts)
    heads = _commonest(words, counts)
    owners = np.arange(len(numbers))
    # A slip is rare beside the word that it comes from. The commoner of two such words comes last, and wins.
    common = [word for word in np.argsort(totals, kind="stable").tolist() if totals[word] >= _COMMON]
    slips = [(word, slip) for word in common for slip in _slips(spellings[heads[word]], rules)]
    for (word, _), key in zip(slips, rules.keys(slip for _, slip in slips), strict=True):
        other = numbers.get(key)
        if other is not None and len(key) >= _SHORTEST_MISREAD and _is_rare_beside(totals[other], totals[word]):
            owners[other] = word
    words = np.unique(owners[owners[words]], return_inverse=True)[1]
    return words, _commonest(words, counts)


def _slips(spelling: bytes, rules: Rules) -> list[bytes]:
    if len(spelling) < _SHORTEST_MISREAD - 1:
        return []
    return [*rules.misread(spelling), *(article + spelling for article in rules.glued)]


def _is_rare_beside(count: float, other: float) -> bool:
    """One that is common in itself may well be a word, however common the other is."""
    return count <= min(other / 3, 5 + other / 50, _COMMON)


def _commonest(words: Offsets, counts: Offsets) -> Offsets:
    order = np.lexsort((-counts, words))
    return order[np.unique(words[order], return_index=True)[1]]
