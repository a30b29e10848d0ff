"""Asks the two questions, of meaning and of spelling, and merges their answers into one list."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, islice
from operator import itemgetter

import numpy as np

from voorval.errors import counted, warn
from voorval.expand.by_meaning import MeaningRanker
from voorval.expand.by_spelling import rare_ones_together, relatives, variants
from voorval.expand.phrases import collocations, phrase_variants
from voorval.expand.seeds import Candidate, Seeds, Settled
from voorval.expand.spaces import spaces_of
from voorval.expand.study import Study
from voorval.spelling.variants import Rules
from voorval.vectors import Vectors

DEFAULT_KINDS = ("variant", "inflection", "synonym")
KINDS = (*DEFAULT_KINDS, "phrase")
_LEAST_SHARE = 0.2
_MOST_SHARE = 0.8
_MANY_SEEDS = 200


class Finder:
    """The candidates that a corpus has for some seeds."""

    def __init__(self, study: Study, vectors: Vectors | None, rules: Rules, seeds: Seeds, rejected: Seeds) -> None:
        self._study = study
        self._spaces = spaces_of(study, vectors)
        self._rules = rules
        self._seeds = seeds
        self._rejected = rejected

    def best(
        self, labels: Sequence[str], kinds: Collection[str], settled: Settled, most: int, min_count: int
    ) -> list[Candidate]:
        """The two lists take turns, so that neither crowds out the other."""
        study = self._study
        seeds = self._seeds
        wanted = np.flatnonzero(np.isin(seeds.labels, labels))

        def fitting(candidates: Iterable[Candidate]) -> Iterable[Candidate]:
            return (candidate for candidate in candidates if candidate.kind in kinds and candidate.count >= min_count)

        spellings = [*variants(study, seeds, wanted, settled), *relatives(study, self._spaces, seeds, wanted, settled)]
        taken = {candidate.word for candidate in spellings}.union(seeds.words.tolist())
        spellings = [*rare_ones_together(spellings), *phrase_variants(study, seeds, labels, settled, self._rules)]
        if "phrase" in kinds:
            spellings += collocations(study, seeds, wanted, settled)
        spellings = sorted(fitting(spellings), key=lambda candidate: (-candidate.quality, candidate.spellings))
        new_words: Iterable[Candidate] = []
        if "synonym" in kinds:
            ranker = MeaningRanker(study, self._spaces, seeds, self._rejected)
            self._warn_of(ranker.seeds_without_vectors(labels))
            new_words = fitting(ranker.candidates(labels, settled, taken, most))
        # The more seeds, the more spellings are worth having, and the fewer words are still missing.
        share = _LEAST_SHARE + (_MOST_SHARE - _LEAST_SHARE) * len(wanted) / (len(wanted) + _MANY_SEEDS)
        return list(islice(_in_turns(spellings, new_words, share), most))

    def _warn_of(self, forms: list[str]) -> None:
        if not self._spaces:
            warn("The corpus is too small to show what its words mean, so only spellings are suggested.")
        elif forms:
            examples = ", ".join(forms[:8]) + (" and others" if len(forms) > 8 else "")
            seeds = counted(len(forms), "seed")
            warn(f"The corpus hardly has {seeds}, which can lead to spellings but not to new words: {examples}.")


def _in_turns(spellings: Iterable[Candidate], new_words: Iterable[Candidate], share: float) -> Iterator[Candidate]:
    """With this share of spellings while both last. No row scores higher than the one before it."""
    ceiling = 1.0
    turns = (zip(count(0, 1 / share), spellings), zip(count(0, 1 / (1 - share)), new_words))
    for _, candidate in heapq.merge(*turns, key=itemgetter(0)):
        ceiling = min(ceiling, candidate.quality)
        yield candidate._replace(quality=ceiling)
