"""A batch's tokens, and sequences of them to label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from voorval.spelling.fold import BARRIER, Offsets, ranges
from voorval.spelling.tokens import token_spans
from voorval.tagger.batch import Batch
from voorval.tagger.words import Words


class Tokens:
    """Words, with broken ones whole, and single symbols. A model sees these, whatever the source's own tokens."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        folded = batch.folded
        words = Words.of(batch.folded)
        word_starts, word_ends = folded.source_spans(words.starts, words.ends)
        starts, ends = token_spans(batch.codes)
        outside = word_starts.searchsorted(starts, "right") == word_ends.searchsorted(starts, "right")
        outside &= np.frombuffer(folded.exact, np.uint8)[folded.offsets(starts)] != BARRIER
        self.starts: Offsets = np.sort(np.append(word_starts, starts[outside]))
        self.ends: Offsets = np.sort(np.append(word_ends, ends[outside]))
        texts = [batch.text[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]
        numbers = dict(zip(dict.fromkeys(["", *texts]), count()))
        self.distinct = list(numbers)
        """As they are written. The first is empty, and stands for what lies beyond a document."""
        self.kinds: Offsets = np.fromiter(map(numbers.__getitem__, texts), np.intp, len(texts))
        self.owners = batch.owners(self.starts)
        self.bounds: Offsets = np.append(self.starts.searchsorted(batch.starts), len(texts))

    def __len__(self) -> int:
        return len(self.starts)

    def beside(self, values: Offsets, step: int) -> Offsets:
        """For each token, the value of the one `step` further; 0 beyond its document."""
        at = np.arange(len(self)) + step
        inside = (at >= self.bounds[self.owners]) & (at < self.bounds[self.owners + 1])
        return np.where(inside, values[at.clip(0, max(len(self) - 1, 0))], 0)

    def covering(self, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """The first token of each span of the batch's text, and the one after its last."""
        return self.ends.searchsorted(starts, "right"), self.starts.searchsorted(ends)


class Focus(NamedTuple):
    """For each sequence, the trigger whose arguments are sought."""

    firsts: Offsets
    stops: Offsets
    labels: Sequence[str]


@dataclass(frozen=True)
class View:
    """Sequences of tokens. Their items, one after another, are what a labeller gives probabilities for."""

    tokens: Tokens
    firsts: Offsets
    lengths: Offsets
    focus: Focus | None = None

    @classmethod
    def of_documents(cls, tokens: Tokens) -> "View":
        """A sequence for each document."""
        return cls(tokens, tokens.bounds[:-1], np.diff(tokens.bounds))

    @classmethod
    def around(cls, tokens: Tokens, focus: Focus, reach: int) -> "View":
        """A sequence for each trigger, with up to `reach` tokens on each side."""
        owners = tokens.owners[focus.firsts]
        firsts = np.maximum(focus.firsts - reach, tokens.bounds[owners])
        return cls(tokens, firsts, np.minimum(focus.stops + reach, tokens.bounds[owners + 1]) - firsts, focus)

    @property
    def positions(self) -> Offsets:
        """Each item's token."""
        return ranges(self.firsts, self.lengths)

    @property
    def sequences(self) -> Offsets:
        """Each item's sequence."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def item_starts(self) -> Offsets:
        """Each sequence's first item."""
        return np.asarray(np.cumsum(self.lengths) - self.lengths)

    def windows(self, size: int, margin: int) -> Iterator[tuple[int, int, int, int]]:
        """Overlapping stretches of items: start and stop, and the part in the middle that each one decides."""
        for first, length in zip(self.item_starts.tolist(), self.lengths.tolist(), strict=True):
            step = size if length <= size else size - 2 * margin
            for start in range(first, first + length, step):
                stop = min(start + step, first + length)
                yield max(start - margin, first), min(stop + margin, first + length), start, stop
