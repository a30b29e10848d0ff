"""Finds forms in folded text, by the matching rules in docs/tagging.md."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voorval.spelling.fold import GAP, GAP_BYTE, Bytes, Folded, Offsets, levelled, ranges
from voorval.tagger.engine import DEFAULT_ENGINE, ENGINES

_BY_CONTENT = -2


class Matches(NamedTuple):
    """Spans of folded text, each with the number of its form."""

    starts: Offsets
    ends: Offsets
    forms: Offsets

    def take(self, which: Offsets | NDArray[np.bool_]) -> "Matches":
        """Some of them, by number or by mask."""
        return Matches(self.starts[which], self.ends[which], self.forms[which])

    def join(self, other: "Matches") -> "Matches":
        """These and the others, not yet in order."""
        return Matches(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))

    def merged(self, other: "Matches") -> "Matches":
        """These, which are in order, and a few others."""
        return self.join(other).ordered() if len(other.starts) else self

    def ordered(self) -> "Matches":
        """By start, and the longest first."""
        return self.take(np.lexsort((-self.ends, self.starts)))


class Matcher:
    """Finds whole words and phrases with an automaton, and applies what that cannot: soft breaks and exclusions."""

    def __init__(
        self, forms: Sequence[bytes], exclusions: Iterable[tuple[int, int]] = (), engine: str = DEFAULT_ENGINE
    ) -> None:
        """The forms are folded and distinct. An exclusion is the number of a phrase and of a form in it."""
        # The automaton sees one kind of gap; which gap a phrase really has is checked on its few hits.
        patterns: dict[bytes, int] = {}
        self._phrases: dict[bytes, int] = {}
        for number, form in enumerate(forms):
            if GAP_BYTE in (level := levelled(form)):
                self._phrases[form] = number
                number = _BY_CONTENT
            patterns[GAP_BYTE + level + GAP_BYTE] = number
        self._automaton = ENGINES[engine](list(patterns) or [GAP_BYTE + b"\xff"])
        self._form_of_pattern = np.fromiter(patterns.values(), np.intp, len(patterns))
        self._count = len(forms)
        # Each pair as one number, so that np.isin can look it up.
        self._exclusions = np.array([phrase * self._count + form for phrase, form in exclusions], np.intp)
        self._excludes = np.zeros(self._count, bool)
        self._excludes[self._exclusions // max(self._count, 1)] = True

    def find(self, folded: Folded) -> Matches:
        """Every match that no exclusion forbids, by start and then longest first. They may overlap."""
        hits = self._all(folded)
        return hits.take(~self._is_excluded(hits)) if len(self._exclusions) else hits

    def excluded(self, folded: Folded) -> Matches:
        """The matches that `find` leaves out."""
        hits = self._all(folded)
        return hits.take(self._is_excluded(hits))

    def _all(self, folded: Folded) -> Matches:
        level = folded.levelled()
        starts, ends, patterns = self._automaton.scan(level.tobytes())
        hits = self._identify(folded, starts + 1, ends - 1, patterns)
        if len(folded.soft_breaks):
            hits = hits.join(self._before_soft_breaks(folded, level, hits))
        return hits.ordered()

    def _identify(self, folded: Folded, starts: Offsets, ends: Offsets, patterns: Offsets) -> Matches:
        forms = self._form_of_pattern[patterns]
        phrases = np.flatnonzero(forms == _BY_CONTENT)
        spans = zip(starts[phrases].tolist(), ends[phrases].tolist(), strict=True)
        forms[phrases] = [self._phrases.get(folded.exact[start:end], -1) for start, end in spans]
        return Matches(starts, ends, forms).take(forms >= 0)

    def _before_soft_breaks(self, folded: Folded, level: Bytes, joined: Matches) -> Matches:
        """Matches that end at a mark which may be a dash, where the joined word did not match."""
        breaks = folded.soft_breaks
        first = breaks.searchsorted(joined.starts, "right")
        last = breaks.searchsorted(joined.ends)
        breaks = np.delete(breaks, ranges(first, last - first))
        # The stretch before each break, closed with a gap, is scanned once more.
        width = self._automaton.longest
        padded = np.concatenate((np.full(width - 1, GAP, np.uint8), level))
        windows = np.lib.stride_tricks.sliding_window_view(padded, width)[breaks]
        windows[:, -1] = GAP
        starts, ends, patterns = self._automaton.scan(windows.tobytes())
        # The windows lie end to end, so a match that closes one ends at a multiple of their width.
        closing = ends % width == 0
        at = breaks[ends[closing] // width - 1]
        without_gaps = (ends - starts)[closing] - 2
        return self._identify(folded, at - without_gaps, at, patterns[closing])

    def _is_excluded(self, hits: Matches) -> NDArray[np.bool_]:
        phrases = hits.take(self._excludes[hits.forms])
        first = hits.starts.searchsorted(phrases.starts)
        last = hits.starts.searchsorted(phrases.ends)
        inner = ranges(first, last - first)
        outer = phrases.take(np.repeat(np.arange(len(first)), last - first))
        listed = np.isin(outer.forms * self._count + hits.forms[inner], self._exclusions)
        is_excluded = np.zeros(len(hits.starts), bool)
        is_excluded[inner[listed & (hits.ends[inner] <= outer.ends)]] = True
        return is_excluded


def leftmost_longest(hits: Matches) -> NDArray[np.bool_]:
    """Which of some matches that are in order win their overlaps."""
    keep = np.ones(len(hits.starts), bool)
    keep[1:] = hits.starts[1:] >= np.maximum.accumulate(hits.ends)[:-1]
    # Only a hit that starts after the end of the last sure one can still be free.
    sure_end = np.maximum.accumulate(np.where(keep, hits.ends, 0))
    end = 0
    for index in np.flatnonzero(hits.starts >= sure_end).tolist():
        if hits.starts[index] >= end:
            keep[index] = True
            end = hits.ends[index]
    return keep
