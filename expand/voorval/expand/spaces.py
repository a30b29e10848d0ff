"""The vectors by which words are compared: those counted from the corpus, and any that the user gave."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from voorval.expand.study import Study, is_wordlike
from voorval.spelling.fold import Offsets
from voorval.vectors import Matrix, Vectors, unit

_OWN_WEIGHT = 0.65
# Below this many words, a corpus says less than vectors that may come from a larger one.
_ENOUGH_TOKENS = 1_000_000


class Space(NamedTuple):
    """Vectors for some of a study's words."""

    rows: Offsets
    """Each word's row of the matrix, or -1. It ends with one more -1, for a word that the corpus lacks."""
    matrix: Matrix
    hubs: Matrix | None
    weight: float
    given: Vectors | None = None

    def of(self, words: Offsets, texts: Sequence[str] = ()) -> Matrix:
        """A row for each word, of zeros if it has no vector. By its text, one may have a vector outside the corpus."""
        rows = self.rows[words]
        found = np.where((rows >= 0)[:, None], self.matrix[rows], np.float32(0))
        if self.given and len(texts):
            found[rows < 0] = self.given.of(texts)[rows < 0]
        return found


def spaces_of(study: Study, given: Vectors | None) -> list[Space]:
    """The most trusted first. A small corpus without given vectors has none."""
    spaces = []
    if len(study.described):
        weight = _OWN_WEIGHT * min(len(study.tokens) / _ENOUGH_TOKENS, 1)
        spaces.append(Space(_rows(study, study.described), study.vectors, study.hubs, weight))
    if given:
        spaces.append(_pooled(study, given))
    return sorted(spaces, key=lambda space: -space.weight)


def role_space(study: Study) -> Space:
    """Vectors in which words lie close if they are of one word class, whatever they are about."""
    return Space(_rows(study, study.described), study.roles, None, 1)


def _pooled(study: Study, given: Vectors) -> Space:
    """A word's vector is the mean of its spellings', in which frequent ones weigh more."""
    rows = given.rows(study.texts)
    known = np.array([n for n in np.flatnonzero(rows >= 0).tolist() if is_wordlike(study.spellings[n])], np.intp)
    words, own_rows = np.unique(study.words[known], return_inverse=True)
    weights = np.sqrt(study.counts[known], dtype=np.float32)
    # One row more, so that there is one also where no word has a vector.
    pooling = csr_array((weights, (own_rows, rows[known])), shape=(len(words) + 1, len(given.matrix)))
    return Space(_rows(study, words), unit(pooling @ given.matrix), None, 1 - _OWN_WEIGHT, given)


def _rows(study: Study, words: Offsets) -> Offsets:
    rows = np.full(len(study.heads) + 1, -1)
    rows[words] = np.arange(len(words))
    return rows
