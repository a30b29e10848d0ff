"""Groups reports of one event, online, by average link.

A cluster is the mean of its reports' vectors, so the product of two means is their average similarity.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from voorval.events.terms import neighbours
from voorval.spelling.fold import Offsets

UNPLACED = -1
# Reports this many days apart count for half.
_HALF_LIFE = 45
_FARTHEST = 0.1
# Two clusters are one event only if they are this alike, compared with their own reports.
_COHESION = 0.6
_BATCH = 5000
_LARGEST_SPLIT = 2000


def means(vectors: Any, clusters: Offsets, count: int) -> Any:
    """Each cluster's mean vector."""
    members = np.flatnonzero(clusters != UNPLACED)
    sizes = np.bincount(clusters[members], minlength=count)
    shares = (1 / sizes[clusters[members]]).astype(np.float32)
    return csr_array((shares, (clusters[members], members)), (count, len(clusters))) @ vectors


def _of_clusters(trait: Offsets, clusters: Offsets) -> Offsets:
    found = np.zeros(len(clusters), np.intp)
    np.maximum.at(found, clusters[clusters != UNPLACED], trait[clusters != UNPLACED])
    return found


class Linker:
    """Places reports in clusters, by their vectors and their dates."""

    def __init__(self, vectors: Any, days: Any, threshold: Any, traits: Sequence[Offsets] = ()) -> None:
        """`days` has each report's first and last possible day, or NaN.

        Reports that differ in one of the `traits` stay apart. 0 differs from nothing.
        The `threshold` may be each report's.
        """
        self._traits = traits
        self._vectors = vectors
        self._days = days
        self._thresholds = np.broadcast_to(threshold, len(days))

    def add(self, clusters: Offsets, new: Offsets) -> Offsets:
        """Place new reports. A cluster is numbered by one of its reports."""
        clusters = clusters.copy()
        size = max(_BATCH, len(new) // 5)
        for start in range(0, len(new), size):
            batch = new[start : start + size]
            before = np.bincount(clusters[clusters != UNPLACED], minlength=len(clusters))
            clusters[batch] = batch
            self.merge(clusters, batch)
            # A cluster that has doubled is taken apart and built again, which splits what grew together by accident.
            sizes = np.bincount(clusters[clusters != UNPLACED], minlength=len(clusters))
            doubled = (
                (before > 0)
                & (np.log2(sizes + 1e-9) // 1 > np.log2(before + 1e-9) // 1)
                & (sizes > 3)
                & (sizes <= _LARGEST_SPLIT)
            )
            members = np.flatnonzero((clusters != UNPLACED) & doubled[clusters])
            clusters[members] = members
            self.merge(clusters, members)
        return clusters

    def merge(self, clusters: Offsets, changed: Offsets) -> None:
        """In rounds, join the pairs of clusters that are each other's best match."""
        pairs = np.empty((0, 3))
        while len(changed):
            centres = means(self._vectors, clusters, len(clusters))
            dated = np.where(np.isnan(self._days[:, 0]), UNPLACED, clusters)
            periods = means(np.nan_to_num(self._days), dated, len(clusters))
            sizes = np.bincount(clusters[clusters != UNPLACED], minlength=len(clusters))
            # How alike a cluster's own reports are; a lone report sets no standard.
            within = np.maximum(sizes * (centres * centres).sum(1) - 1, 0) / np.maximum(sizes - 1, 1)
            within[sizes <= 2] = 0
            found = [pairs]
            traits = [_of_clusters(trait, clusters) for trait in self._traits]
            for rows, others, products in neighbours(centres[changed], centres):
                own = changed[rows]
                gaps = np.maximum(periods[own, 0] - periods[others, 1], periods[others, 0] - periods[own, 1])
                both_dated = (periods[own, 0] > 0) & (periods[others, 0] > 0)
                gaps = np.where(both_dated, np.maximum(gaps, 0), 0)
                products = products * np.maximum(0.5 ** (gaps / _HALF_LIFE), _FARTHEST)
                for trait in traits:
                    products[(trait[own] != trait[others]) & (trait[own] > 0) & (trait[others] > 0)] = 0
                least = np.maximum(_COHESION * np.minimum(within[own], within[others]), self._thresholds[own])
                found.append(np.column_stack([own, others, products])[(products >= least) & (own != others)])
            pairs = np.concatenate(found)
            pairs = pairs[np.argsort(-pairs[:, 2], kind="stable")]
            ends = np.sort(pairs[:, :2].astype(np.intp), axis=1)
            best = np.full(len(clusters), len(pairs))
            np.minimum.at(best, ends.ravel(), np.arange(len(pairs)).repeat(2))
            joined = ends[(best[ends[:, 0]] == np.arange(len(pairs))) & (best[ends[:, 1]] == np.arange(len(pairs)))]
            renamed = np.arange(len(clusters))
            renamed[joined[:, 1]] = joined[:, 0]
            clusters[clusters != UNPLACED] = renamed[clusters[clusters != UNPLACED]]
            changed = joined[:, 0]
            pairs = pairs[~np.isin(ends, joined).any(1)]
