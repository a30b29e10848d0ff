"""Counts a corpus's words, and the phrases around chosen ones."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from voorval.spelling.fold import SPACE, Folded, Offsets, spaced
from voorval.spelling.variants import Rules
from voorval.tagger.words import WordCache, Words

LONGEST_PHRASE = 3
_MOST_KEPT = 3_000_000


class Vocabulary(NamedTuple):
    """How often each folded word and phrase occurs."""

    words: Counter[bytes]
    phrases: Counter[bytes]

    @classmethod
    def of(cls, texts: Iterable[bytes], anchors: Iterable[bytes], rules: Rules) -> "Vocabulary":
        """Phrases are counted around every spelling of the anchor words."""
        vocabulary = cls(Counter(), Counter())
        cache = WordCache()
        keys = set(rules.keys(anchors))

        def is_anchor(words: list[bytes]) -> Offsets:
            return np.array([key in keys for key in rules.keys(words)], np.intp)

        for text in texts:
            vocabulary.words.update(spaced(text).split())
            words = Words.of(Folded(text, np.empty(0, np.intp), ()))
            vocabulary.phrases.update(_phrases(words, np.flatnonzero(cache.numbers(words, is_anchor))))
            for counts in vocabulary:
                _prune(counts)
        return vocabulary


def _phrases(words: Words, anchors: Offsets) -> list[bytes]:
    is_spaced = (words.starts[1:] - words.ends[:-1] == 1) & (
        np.frombuffer(words.text, np.uint8)[words.ends[:-1]] == SPACE
    )
    stretch = np.append(0, np.cumsum(~is_spaced))
    phrases = []
    for more in range(1, LONGEST_PHRASE):
        firsts = np.unique(anchors[:, None] - np.arange(more + 1))
        firsts = firsts[(firsts >= 0) & (firsts + more < len(words.starts))]
        firsts = firsts[stretch[firsts] == stretch[firsts + more]]
        phrases += Words(words.text, words.starts, words.ends[more:]).spelt(firsts)
    return phrases


def _prune(counts: Counter[bytes]) -> None:
    """Forget the rarest half when there are too many, so that memory stays flat on any corpus."""
    if len(counts) > _MOST_KEPT:
        median = np.median(np.fromiter(counts.values(), np.intp))
        for rare in [item for item, count in counts.items() if count <= median]:
            del counts[rare]
