"""Learns a vector for each piece of a word from unlabelled text, so that a word's pieces add up to its meaning."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from gensim.models import FastText
from scipy.sparse import csr_array

from voorval.context.pieces import keys_of, pieces_of
from voorval.context.stream import Stream
from voorval.document import Document
from voorval.spelling.variants import Rules
from voorval.tagger.batch import Batch, in_batches
from voorval.vectors import Matrix, unit

ROWS = 1 << 17
WIDTH = 80
_LENGTH = 6
"""Of a word's vector, so that its values are about as large as a network expects."""
_RIDGE = 3.0
_STEPS = 40


def word_table(documents: Iterable[Document], rules: Rules) -> Matrix:
    """fastText's vectors, which are far too large to ship, fitted into a small table."""
    counts: Counter[bytes] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "keys.txt")
        with path.open("w", encoding="utf-8") as file:
            for batch in in_batches(documents):
                stream = Stream(Batch(batch))
                for spelling, count in zip(stream.spellings, np.bincount(stream.kinds).tolist(), strict=True):
                    counts[spelling] += count
                tokens = np.array(_as_text(keys_of(stream.spellings, rules)), object)[stream.kinds]
                file.writelines(
                    " ".join(segment) + "\n" for segment in np.split(tokens, np.flatnonzero(stream.kinds == 0))
                )
        model = FastText(corpus_file=str(path), vector_size=WIDTH, sg=1, window=3, min_count=3, sample=1e-4, epochs=6)
    spellings = list(counts)
    vectors = model.wv[_as_text(keys_of(spellings, rules))]
    weights = np.array(list(counts.values()), np.float32) ** 0.6
    targets = unit(vectors - np.average(vectors, 0, weights))
    return _LENGTH * _fitted(pieces_of(spellings, rules) % ROWS, targets, weights)


def _as_text(keys: list[bytes]) -> list[str]:
    # One letter a byte, and none of them white space.
    return [key.decode("cp437") for key in keys]


def _fitted(pieces: np.ndarray, targets: Matrix, weights: Matrix) -> Matrix:
    """Weighted ridge regression by conjugate gradients, for all columns at once."""
    slots, words = np.nonzero(pieces)
    has_piece = csr_array((np.ones(len(words), np.float32), (words, pieces[slots, words])), (len(targets), ROWS))
    weighted = csr_array(has_piece.T * weights)
    diagonal = weighted.sum(1)[:, None] + _RIDGE
    table = np.zeros((ROWS, WIDTH), np.float32)
    residual = weighted @ targets
    direction = residual / diagonal
    size = (residual * direction).sum()
    for _ in range(_STEPS):
        change = weighted @ (has_piece @ direction) + _RIDGE * direction
        step = size / (direction * change).sum()
        table += step * direction
        residual -= step * change
        last_size = size
        size = (residual * residual / diagonal).sum()
        direction = residual / diagonal + size / last_size * direction
    return table
