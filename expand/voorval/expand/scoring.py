"""Scores words against every seed at once, by meaning and by spelling."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel
from scipy.sparse import csr_array

from voorval.lexicon import Entry
from voorval.spelling.fold import Offsets, as_text
from voorval.spelling.variants import Rules
from voorval.vectors import Matrix, Vectors, unit

# The terms of a logistic score. They are rounded from a fit to random thirds of GLOBALISE's second lexicon.
_BIAS = -10.5
_VECTOR = 1.2
_TYPE = 1.3
_SPELLING = 5.0
_ROOT = 6.0
_BOTH = 3.0
_REJECTED = 4.0
# Where a vector is missing, it neither speaks for a pair nor much against it.
_UNKNOWN = 0.35
_WORTH_A_LOOK = -8.3
_RIVAL_MARGIN = 0.3
_NEIGHBOURS = 10
_PAIRS_AT_ONCE = 1 << 21


class Groups(NamedTuple):
    """Words grouped by spelling key."""

    index: dict[bytes, int]  # type: ignore[assignment]
    numbers: Offsets
    counts: Matrix
    vectors: Matrix

    @classmethod
    def of(cls, keys: list[bytes], texts: list[str], counts: Offsets, vectors: Vectors) -> "Groups":
        """A group's vector is the mean of its words', in which frequent ones weigh more."""
        index = dict(zip(dict.fromkeys(keys), count()))
        numbers = np.array([index[key] for key in keys])
        rows = vectors.rows(texts)
        known = rows >= 0
        weights = (np.sqrt(counts[known], dtype=np.float32), (numbers[known], rows[known]))
        pooled = csr_array(weights, shape=(len(index), len(vectors.matrix))) @ vectors.matrix
        return cls(index, numbers, np.bincount(numbers, counts).astype(np.float32), unit(pooled))


class Match(NamedTuple):
    """The seed that a group of spellings fits best, and how well."""

    seed: int
    logit: float
    vector: float | None
    spelling: float
    root: float
    rival: Entry | None
    """A seed of another type that fits nearly as well."""


class Scorer:
    """Holds groups of spellings against the seeds."""

    def __init__(
        self,
        seeds: list[Entry],
        forms: list[bytes],
        rejected: Sequence[str],
        groups: Groups,
        vectors: Vectors,
        rules: Rules,
    ) -> None:
        """The seeds are sorted by label."""
        self._groups = groups
        self._rules = rules
        self._all_seeds = seeds
        # One seed stands for all its spellings.
        keys = rules.keys(forms)
        self._numbers = sorted({(seeds[n].label, keys[n]): n for n in reversed(range(len(seeds)))}.values())
        self._keys = [keys[n] for n in self._numbers]
        self._roots = rules.roots(self._keys)
        _, firsts, self._types = np.unique(
            [seeds[n].label for n in self._numbers], return_index=True, return_inverse=True
        )
        self._matrix = vectors.of(as_text(forms[n]) for n in self._numbers)
        for at, key in enumerate(self._keys):
            if key in groups.index and groups.vectors[groups.index[key]].any():
                self._matrix[at] = groups.vectors[groups.index[key]]
        common = np.asarray(vectors.matrix[:20_000])
        targets = (self._matrix, unit(np.add.reduceat(self._matrix, firsts)), vectors.of(rejected))
        self._near_seed, self._near_type, self._near_rejected = (_Nearness(matrix, common) for matrix in targets)

    def best(self, groups: Offsets) -> dict[int, Match]:
        """The match of each of these groups that is worth a look."""
        keys = list(self._groups.index)
        chunks = np.array_split(groups, 1 + len(groups) * len(self._keys) // _PAIRS_AT_ONCE)
        return dict(pair for chunk in chunks if len(chunk) for pair in self._score(chunk, [keys[n] for n in chunk]))

    def _score(self, groups: Offsets, keys: list[bytes]) -> Iterator[tuple[int, Match]]:
        own = self._groups.vectors[groups]
        rows = np.arange(len(groups))
        vector = self._near_seed(own)
        spelling = _likeness(keys, self._keys)
        root = _likeness(self._rules.roots(keys), self._roots)
        pairs = _VECTOR * vector + _TYPE * self._near_type(own)[:, self._types] + _SPELLING * spelling
        pairs += (_ROOT + _BOTH * vector) * root
        best = pairs.argmax(1)
        logits = _BIAS + pairs[rows, best]
        if (refused := self._near_rejected(own)).size:
            logits -= _REJECTED * np.maximum(refused.max(1) - np.maximum(vector[rows, best], _UNKNOWN), 0)
        at = np.flatnonzero(logits > _WORTH_A_LOOK)
        seeds = best[at]
        others = np.where(self._types == self._types[seeds, None], -np.inf, pairs[at])
        rivals = np.where(others.max(1) > pairs[at, seeds] - _RIVAL_MARGIN, others.argmax(1), -1)
        cosines = (own[at] * self._matrix[seeds]).sum(1)
        columns = (at, seeds, logits[at], cosines, root[at, seeds] + 0.5, rivals)
        for row, seed, logit, cosine, root_likeness, rival in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            likeness = Indel.normalized_similarity(keys[row], self._keys[seed])
            other = self._all_seeds[self._numbers[rival]] if rival >= 0 else None
            yield int(groups[row]), Match(self._numbers[seed], logit, cosine or None, likeness, root_likeness, other)


def _likeness(words: list[bytes], seeds: list[bytes]) -> Matrix:
    """From 0, where half the letters or fewer are shared, to 0.5."""
    shared = process.cdist(words, seeds, scorer=Indel.normalized_similarity, dtype=np.float32, workers=-1)
    return np.asarray(np.maximum(shared - np.float32(0.5), np.float32(0)), np.float32)


class _Nearness:
    """Cosines differ by model and by word. These are scaled: 0 is any word, and 1 a near neighbour."""

    def __init__(self, targets: Matrix, common: Matrix) -> None:
        usual, near = np.zeros((2, len(targets)), np.float32)
        rank = min(_NEIGHBOURS, len(common) // 4) + 1
        for start in range(0, len(targets), 500):
            cosines = targets[start : start + 500] @ common.T
            usual[start : start + 500] = cosines.mean(1)
            near[start : start + 500] = np.partition(cosines, -rank, axis=1)[:, -rank]
        scale = 1 / np.maximum(near - usual, np.float32(0.05))
        self._matrix = (targets * scale[:, None]).T
        self._shift = np.where(targets.any(1), -usual * scale, np.float32(_UNKNOWN))

    def __call__(self, words: Matrix) -> Matrix:
        scaled = np.clip(words @ self._matrix + self._shift, -1, 1.4)
        scaled[~words.any(1)] = _UNKNOWN
        return np.asarray(scaled, np.float32)
