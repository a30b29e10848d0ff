"""Labelled documents as arrays, and minibatches of them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voorval.context.model import Meanings
from voorval.context.networks import Vocabulary
from voorval.context.stream import BLANKS, Stream
from voorval.document import Annotated, Mention
from voorval.spelling.fold import Offsets
from voorval.tagger.batch import Batch

_LONGEST_PIECE = 400


class Placed(NamedTuple):
    """A mention's first token, and the one after its last."""

    first: int
    stop: int
    mention: Mention


class Minibatch(NamedTuple):
    """Pieces of documents, with blanks between them."""

    tokens: Offsets
    """Their numbers among all the examples."""
    kinds: Offsets
    """As rows of the vocabulary."""
    vocabulary: Vocabulary


class Examples:
    """All documents as one stream."""

    def __init__(self, documents: Sequence[Annotated], meanings: Meanings) -> None:
        self.documents = documents
        self._batch = Batch([annotated.document for annotated in documents])
        self.stream = Stream(self._batch)
        self._vocabulary = meanings.vocabulary(self.stream)
        is_token = np.concatenate([[False], self.stream.kinds > 0, [False]])
        self._pieces = [
            piece
            for first, stop in np.flatnonzero(np.diff(is_token)).reshape(-1, 2).tolist()
            for piece in pairwise(np.linspace(first, stop, (stop - first) // _LONGEST_PIECE + 2).astype(int))
        ]

    def placed(self, document: int, mentions: Sequence[Mention]) -> list[Placed]:
        """Those that have tokens."""
        spans = np.array([(m.start, m.end) for m in mentions], np.intp).reshape(-1, 2) + self._batch.starts[document]
        firsts, stops = self.stream.covering(spans[:, 0], spans[:, 1])
        return [Placed(*own) for own in zip(firsts.tolist(), stops.tolist(), mentions, strict=True) if own[0] < own[1]]

    def layer(self, name: str) -> Iterator[tuple[int, Placed]]:
        """The mentions of a layer, each with the number of its document."""
        for number, annotated in enumerate(self.documents):
            yield from ((number, placed) for placed in self.placed(number, annotated.layer(name)))

    def minibatches(self, size: int, rng: np.random.Generator) -> Iterator[Minibatch]:
        """One pass over all, in pieces of about so many tokens."""
        blanks = np.zeros(BLANKS, np.intp)
        for chosen in np.array_split(rng.permutation(len(self._pieces)), self.count(size)):
            parts = (part for number in chosen for part in (np.arange(*self._pieces[number]), blanks))
            tokens = np.concatenate([blanks, *parts])
            distinct, kinds = np.unique(self.stream.kinds[tokens], return_inverse=True)
            meanings, pieces = self._vocabulary
            yield Minibatch(tokens, kinds, Vocabulary(meanings[distinct], pieces[:, distinct]))

    def count(self, size: int) -> int:
        """How many minibatches one pass has."""
        return min(max(len(self.stream) // size, 1), len(self._pieces))
