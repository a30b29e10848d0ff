"""A corpus as a stream of words, by the tagger's own rules, and their counts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voorval.corpus.inputs import Inputs, Paths
from voorval.corpus.reading import Excerpt, NoticeHandler, read
from voorval.corpus.shards import batches
from voorval.corpus.sources import Notice
from voorval.formats.options import Reading
from voorval.spelling.fold import Offsets
from voorval.tagger.batch import Batch
from voorval.workers.progress import Progress

_MOST_WORDS = 2_000_000
FORGOTTEN = 0
"""The number of a word that was too rare to keep."""


class Helping(NamedTuple):
    """About a megabyte of a corpus. The words that start between two offsets of the batch are its own."""

    batch: Batch
    start: int
    end: int


def helpings(paths: Paths, reading: Reading, on_notice: NoticeHandler, progress: bool) -> Iterator[Helping]:
    """The whole corpus, in order."""
    inputs = Inputs(paths, reading)
    with Progress("Reading", inputs.size, shown=progress) as bar:
        for group in batches(read(inputs, reading)):
            if isinstance(group, Notice):
                on_notice(group)
            elif isinstance(group, Excerpt):
                yield Helping(Batch([group.document]), group.start + 1, group.end + 1)
            else:
                batch = Batch(group)
                yield Helping(batch, 1, len(batch.text))
            bar.reach(inputs.position)


class WordCounter:
    """Numbers folded words as it meets them, and counts them."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count(1).__next__, {b"": FORGOTTEN})
        self.counts: Offsets = np.zeros(1, np.intp)
        self.capitals: Offsets = np.zeros(1, np.intp)
        """How often each began with a capital."""

    @property
    def words(self) -> list[bytes]:
        """In the order of their numbers."""
        return list(self._numbers)

    def add(self, words: list[bytes], is_capital: NDArray[np.bool_] | None = None) -> NDArray[np.int32]:
        """Count these, and return their numbers."""
        numbers = np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words))
        size = len(self._numbers)
        new = (0, size - len(self.counts))
        self.counts = np.pad(self.counts, new) + np.bincount(numbers, minlength=size)
        self.capitals = np.pad(self.capitals, new)
        if is_capital is not None:
            self.capitals += np.bincount(numbers[is_capital], minlength=size)
        return numbers

    def prune(self) -> NDArray[np.int32] | None:
        """Forget the rarest half if there are too many, so that memory stays flat. Returns each word's new number."""
        if len(self.counts) <= _MOST_WORDS:
            return None
        is_kept = self.counts > np.median(self.counts)
        is_kept[FORGOTTEN] = True
        kept = list(compress(self._numbers, is_kept.tolist()))
        self._numbers = defaultdict(count(len(kept)).__next__, zip(kept, count()))
        self.counts = self.counts[is_kept]
        self.capitals = self.capitals[is_kept]
        return np.where(is_kept, np.cumsum(is_kept) - 1, FORGOTTEN).astype(np.int32)
