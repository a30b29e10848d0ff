"""Phrases with room for a few words inside them, such as `quam ... aen`."""

from collections.abc import Mapping, Sequence

import numpy as np

from voorval.lexicon.conditions import GAP_WORDS
from voorval.spelling.fold import Folded, ranges
from voorval.tagger.matcher import Matches
from voorval.tagger.surroundings import Surroundings

_DONE = -1


class OpenPhrases:
    """The matcher finds each one's first part. This looks for the others after it, and takes the nearest."""

    def __init__(self, phrases: Mapping[int, tuple[int, Sequence[str]]], form_count: int, engine: str) -> None:
        """For each phrase's number as a form: the number of its first part, and its later parts."""
        ordered = sorted(phrases, key=lambda form: phrases[form][0])
        later = [phrases[form][1] for form in ordered]
        self._surroundings = Surroundings([part for parts in later for part in parts], engine)
        self._forms = np.array(ordered, np.intp)
        self._counts = np.bincount([phrases[form][0] for form in ordered], minlength=form_count)
        self._firsts = np.cumsum(self._counts) - self._counts
        self._parts = np.full((len(ordered), max(map(len, later))), _DONE)
        for row, parts in zip(self._parts, later, strict=True):
            row[: len(parts)] = [self._surroundings.numbers[part] for part in parts]

    def find(self, folded: Folded, matches: Matches) -> Matches:
        """The phrases that begin with one of these matches."""
        matches = matches.take(self._counts[matches.forms] > 0)
        counts = self._counts[matches.forms]
        phrases = ranges(self._firsts[matches.forms], counts)
        starts = matches.starts.repeat(counts)
        ends = matches.ends.repeat(counts)
        is_whole = np.ones(len(phrases), bool)
        for wanted in self._parts[phrases].T:
            waiting = np.flatnonzero(is_whole & (wanted != _DONE))
            reach = np.full(len(waiting), GAP_WORDS + 1)
            nearby = self._surroundings.find(folded, ends[waiting], ends[waiting], 0 * reach, reach)
            fits = (nearby.words == wanted[waiting[nearby.anchors]]) & nearby.in_clause & (nearby.between <= GAP_WORDS)
            continued, nearest = np.unique(nearby.anchors[fits], return_index=True)
            is_whole[waiting] = False
            is_whole[waiting[continued]] = True
            ends[waiting[continued]] = nearby.ends[fits][nearest]
        return Matches(starts, ends, self._forms[phrases]).take(is_whole)
