"""Joins clusters across languages, with a multilingual encoder's embeddings."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from voorval.events.linking import means
from voorval.events.terms import Terms
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix, unit

_COMMON_WORDS = 120
_SAME_LANGUAGE = 0.7
_SAME_EVENT = 0.7


def language_numbers(terms: Terms) -> Offsets:
    """Numbers the texts' languages, which differ in their commonest words."""
    common = np.argsort(np.where(terms.is_name, 0, -terms.frequency), kind="stable")[:_COMMON_WORDS]
    profiles = unit(np.sqrt(terms.counts[:, common].toarray()))
    spoken = np.zeros(len(profiles), np.intp)
    groups = [np.flatnonzero(profiles.any(1))]
    while groups:
        if len(group := groups.pop()) > 1 and (second := _second_language(profiles[group])) is not None:
            spoken[group[second]] = spoken.max() + 1
            groups += [group[second], group[~second]]
    return spoken


def _second_language(profiles: Matrix) -> NDArray[np.bool_] | None:
    """Split along the direction in which the texts differ most; the halves must be far apart."""
    centred = profiles - profiles.mean(0)
    second = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
    for _ in range(4):
        if second.all() or not second.any():
            return None
        centres = unit(np.array([profiles[~second].mean(0), profiles[second].mean(0)]))
        second = (profiles @ centres.T).argmax(1) == 1
    return second if centres[0] @ centres[1] < _SAME_LANGUAGE and 0 < second.sum() < len(second) else None


def across_languages(clusters: Offsets, spoken: Offsets, embeddings: Matrix) -> Offsets:
    """Two clusters of different languages are one event when each is the other's nearest."""
    names, numbers = np.unique(clusters, return_inverse=True)
    centres = unit(means(embeddings, numbers, len(names)))
    firsts = []
    seconds = []
    for a, b in combinations(np.unique(spoken).tolist(), 2):
        own = np.flatnonzero(spoken[names] == a)
        other = np.flatnonzero(spoken[names] == b)
        if len(own) and len(other):
            forth = _nearest(centres[own], centres[other])
            back = _nearest(centres[other], centres[own])
            mutual = (back[forth] == np.arange(len(own))) & (
                (centres[own] * centres[other[forth]]).sum(1) >= _SAME_EVENT
            )
            firsts += own[mutual].tolist()
            seconds += other[forth[mutual]].tolist()
    links = csr_array(
        (np.ones(len(firsts)), (np.array(firsts, np.intp), np.array(seconds, np.intp))), (len(names),) * 2
    )
    groups = connected_components(links, directed=False)[1]
    return np.asarray(names[np.unique(groups, return_index=True)[1]][groups][numbers])


def _nearest(queries: Matrix, targets: Matrix) -> Offsets:
    return np.concatenate([(queries[at : at + 512] @ targets.T).argmax(1) for at in range(0, len(queries), 512)])
