"""Vectors from counting which words stand together: positive mutual information, cut down by an SVD.

They take seconds where word2vec takes a minute, and the two together rank better than either.
"""

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array

from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix, unit

# Chosen on the themes of benchmarks/themes.csv that are marked for tuning.
_DIMENSIONS = 300
_WINDOW = 5
_COMMON_SHARE = 1e-4
_ROW_DAMPING = 0.7
_WELL_ATTESTED = 50
_HUB_SAMPLE = 1500
_HUB_NEIGHBOURS = 5
_FUNCTION_WORDS = 150
_ROLE_DIMENSIONS = 40


def counted_vectors(words: Offsets, roots: Offsets) -> Matrix:
    """A row for each word. `words` is the text, as numbers from 0; `roots` has each word's root, as its context."""
    rng = np.random.default_rng(0)
    counts = np.bincount(words, minlength=len(roots))
    # As in word2vec, very common words are thinned out, which also lets the window reach further.
    is_kept = rng.random(len(words)) < np.sqrt(max(_COMMON_SHARE * len(words), 300) / np.maximum(counts, 1))[words]
    together = _together(words[is_kept], roots)
    vectors = _reduced(_mutual_information(together.copy()), rng)
    return unit(vectors + _from_contexts(vectors, together, roots, counts))


def role_vectors(words: Offsets, size: int) -> Matrix:
    """A row for each of so many words, from the commonest words just before and after it: much like its word class."""
    columns = np.full(size, _FUNCTION_WORDS)
    commonest = np.argsort(-np.bincount(words, minlength=size), kind="stable")[:_FUNCTION_WORDS]
    columns[commonest] = np.arange(len(commonest))
    ones = np.ones(len(words), np.float32)
    shape = (size, _FUNCTION_WORDS + 1)
    sides = [coo_array((ones, (words, np.roll(columns[words], step))), shape).toarray() for step in (-2, -1, 1, 2)]
    for side in sides:
        # All other words together would drown these.
        side[:, _FUNCTION_WORDS] /= 10
    profiles = unit(np.sqrt(np.hstack(sides)))
    profiles -= profiles.mean(0)
    return unit(profiles @ np.linalg.eigh(profiles.T @ profiles)[1][:, -_ROLE_DIMENSIONS:])


def hubness(vectors: Matrix) -> Matrix:
    """How much closer than usual each word lies to its neighbours. A hub is near to everything, and so says little."""
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[:_HUB_SAMPLE]]
    nearest = min(_HUB_NEIGHBOURS, len(sample))
    chunks = (vectors[start : start + 4096] @ sample.T for start in range(0, len(vectors), 4096))
    closeness = np.concatenate([np.partition(chunk, -nearest, 1)[:, -nearest:].mean(1) for chunk in chunks])
    return np.asarray(closeness - closeness.mean())


def _together(words: Offsets, roots: Offsets) -> Any:
    shape = (len(roots), int(roots.max()) + 1)
    contexts = roots[words]
    total = csr_array(shape, dtype=np.float32)
    for distance in range(1, _WINDOW + 1):
        weights = np.full(max(len(words) - distance, 0), (_WINDOW + 1 - distance) / _WINDOW, np.float32)
        total += coo_array((weights, (words[:-distance], contexts[distance:])), shape).tocsr()
        total += coo_array((weights, (words[distance:], contexts[:-distance])), shape).tocsr()
    return total


def _from_contexts(vectors: Matrix, together: Any, roots: Offsets, counts: Offsets) -> Matrix:
    """Each word as the sum of the words around it, mapped so that common words land on their own vectors.

    That is steadier for rare words (Khodak and others, 2018: "A la carte embedding").
    """
    pooling = csr_array((np.sqrt(counts, dtype=np.float32), (roots, np.arange(len(roots)))))
    summed = unit(together @ unit(pooling @ vectors))
    is_common = counts >= _WELL_ATTESTED
    if is_common.sum() < 4 * vectors.shape[1]:
        return vectors
    return unit(summed @ np.linalg.lstsq(summed[is_common], vectors[is_common], rcond=1e-3)[0])


def _mutual_information(together: Any) -> Any:
    of_words = together.sum(1)
    of_contexts = together.sum(0)
    expected = np.repeat(of_words, np.diff(together.indptr)) * (of_contexts / of_contexts.sum())[together.indices]
    together.data = np.maximum(np.log(together.data / expected), 0).astype(np.float32)
    together.eliminate_zeros()
    # Without this, the SVD would spend its dimensions on the commonest words.
    lengths = np.sqrt(np.maximum((together * together).sum(1), 1e-9))
    return csr_array(diags_array((lengths**-_ROW_DAMPING).astype(np.float32)) @ together)


def _reduced(matrix: Any, rng: np.random.Generator) -> Matrix:
    """A randomised SVD. scipy's own takes minutes for this many dimensions."""
    size = min(_DIMENSIONS, max(min(matrix.shape) // 4, 1))
    transposed = matrix.T.tocsr()
    basis = matrix @ rng.standard_normal((matrix.shape[1], size + size // 15), np.float32)
    for _ in range(2):
        basis = matrix @ (transposed @ _orthonormal(basis))
    basis = _orthonormal(basis)
    projected = transposed @ basis
    squares, directions = np.linalg.eigh((projected.T @ projected).astype(np.float64))
    weighted = directions[:, -size:] * np.maximum(squares[-size:], 0) ** 0.25
    return unit(basis @ weighted.astype(np.float32))


def _orthonormal(columns: Matrix) -> Matrix:
    squares, directions = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    scales = 1 / np.sqrt(np.maximum(squares, squares[-1] * 1e-7 + 1e-30))
    return np.asarray(columns @ (directions * scales).astype(np.float32))
