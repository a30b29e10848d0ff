"""Looks for words around a few matches, so that words which matter only there cost nothing elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voorval.spelling.fold import (
    BARRIER,
    GAP,
    GAP_BYTE,
    SPACE,
    Bytes,
    Folded,
    Offsets,
    Tally,
    fold_forms,
    levelled,
    ranges,
)
from voorval.tagger.engine import ENGINES

_BYTES_A_WORD = 24
# No folded text has this byte, so it ends a window without ending a word.
_EDGE = 0xFF
_STOPS = np.zeros(256, bool)
_STOPS[[BARRIER, *b"".join(fold_forms(".,;:!?"))]] = True


class Nearby(NamedTuple):
    """Words that were found around anchors, in the same document and on the same side of a page marker."""

    anchors: Offsets
    words: Offsets
    """Their numbers."""
    ends: Offsets
    """In the folded text."""
    between: Offsets
    """How many other words stand between the two."""
    in_clause: NDArray[np.bool_]
    """Whether no punctuation that ends a clause does."""


class Surroundings:
    """An automaton of its own, for some words and phrases. A `*` at either end stands for any letters."""

    def __init__(self, words: Sequence[str], engine: str) -> None:
        patterns = []
        forms = fold_forms(word.strip("*") for word in words)
        for word, folded in zip(words, forms, strict=True):
            opening = b"" if word.startswith("*") else GAP_BYTE
            closing = b"" if word.endswith("*") else GAP_BYTE
            patterns.append(opening + levelled(folded) + closing)
        distinct = {pattern: number for number, pattern in enumerate(dict.fromkeys(patterns))}
        self.numbers = {word: distinct[pattern] for word, pattern in zip(words, patterns, strict=True)}
        self.count = len(distinct)
        self._marks = np.zeros(self.count, np.intp)
        """How many bytes of punctuation each may have inside it."""
        for word, folded in zip(words, forms, strict=True):
            marks = sum(code <= GAP and code != SPACE for code in folded)
            self._marks[self.numbers[word]] = max(self._marks[self.numbers[word]], marks)
        self._automaton = ENGINES[engine](list(distinct))
        self._opens = np.array([pattern.startswith(GAP_BYTE) for pattern in distinct], np.intp)
        self._closes = np.array([pattern.endswith(GAP_BYTE) for pattern in distinct], np.intp)

    def find(self, folded: Folded, starts: Offsets, ends: Offsets, before: Offsets, after: Offsets) -> Nearby:
        """Around these spans of the folded text, as far as about so many words before and after each."""
        text = np.frombuffer(folded.exact, np.uint8)
        margin = self._automaton.longest
        firsts = np.maximum(starts - np.where(before, before * _BYTES_A_WORD + margin, 0), 0)
        stops = np.minimum(ends + after * _BYTES_A_WORD + margin, len(text))
        sizes = stops - firsts + 1
        window_starts = np.cumsum(sizes) - sizes
        windows = text[np.minimum(ranges(firsts, sizes), len(text) - 1)]
        windows[window_starts + sizes - 1] = _EDGE
        found_starts, found_ends, words = self._automaton.scan(levelled(windows.tobytes()))
        found_starts = found_starts + self._opens[words]
        found_ends = found_ends - self._closes[words]

        anchors = window_starts.searchsorted(found_starts, "right") - 1
        to_window = (window_starts - firsts)[anchors]
        is_after = found_starts >= ends[anchors] + to_window
        is_before = found_ends <= starts[anchors] + to_window
        low = np.where(is_after, ends[anchors] + to_window, found_ends)
        high = np.where(is_after, found_starts, starts[anchors] + to_window)

        def count_between(mask: NDArray[np.bool_]) -> Offsets:
            tally = Tally(mask)
            return tally.before(high) - tally.before(low)

        # Each stretch of spaces and punctuation counts once, at its last byte.
        is_gap = windows <= GAP
        gaps = count_between(is_gap & ~np.append(is_gap[1:], False))
        is_kept = (is_after | is_before) & (gaps > 0) & (count_between(windows == BARRIER) == 0)
        is_kept &= self._are_unbroken(windows, found_starts, found_ends, words)
        in_clause = count_between(_STOPS[windows]) == 0
        text_ends = found_ends - to_window
        return Nearby(anchors[is_kept], words[is_kept], text_ends[is_kept], gaps[is_kept] - 1, in_clause[is_kept])

    def _are_unbroken(self, text: Bytes, starts: Offsets, ends: Offsets, words: Offsets) -> NDArray[np.bool_]:
        """The automaton takes punctuation, or the end of a document, for the space inside a phrase."""
        owners = np.repeat(np.arange(len(words)), ends - starts)
        inside = text[ranges(starts, ends - starts)]
        marks = np.bincount(owners[(inside <= GAP) & (inside != SPACE)], minlength=len(words))
        are_unbroken: NDArray[np.bool_] = marks <= self._marks[words]
        are_unbroken[owners[inside == BARRIER]] = False
        return are_unbroken
