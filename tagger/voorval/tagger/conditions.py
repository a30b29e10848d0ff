"""Checks matches against the conditions of their entries."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from voorval.lexicon import Entry
from voorval.lexicon.conditions import WITHIN, phrase_parts
from voorval.spelling.fold import Offsets, ranges
from voorval.tagger.batch import Batch
from voorval.tagger.surroundings import Surroundings

Mask = NDArray[np.bool_]


class ConditionChecker:
    """A row is a form with a label. Where it has several entries, the conditions of any one will do."""

    def __init__(self, by_row: Mapping[int, Sequence[Entry]], row_count: int, engine: str) -> None:
        """`by_row` has only the rows that do not count everywhere."""
        self._entries = [entry for row in sorted(by_row) for entry in by_row[row]]
        self.counts = np.bincount([row for row, entries in by_row.items() for _ in entries], minlength=row_count)
        self._firsts = np.cumsum(self.counts) - self.counts
        conditions = [entry.conditions for entry in self._entries]
        self._minds_case = np.array([own.match_case for own in conditions])
        self._needs_company = np.array([bool(own.near) for own in conditions])
        self._reach = np.array([own.within or WITHIN if own.near or own.not_near else 0 for own in conditions])
        words = [word for own in conditions for word in (*own.near, *own.not_near)]
        self._surroundings = Surroundings(words, engine) if words else None
        self._wanted = self._pairs([own.near for own in conditions])
        self._unwanted = self._pairs([own.not_near for own in conditions])

    def holds(self, batch: Batch, starts: Offsets, ends: Offsets, rows: Offsets) -> Mask:
        """For each span of the folded text, whether its row counts there."""
        counts = self.counts[rows]
        spans = np.repeat(np.arange(len(rows)), counts)
        entries = ranges(self._firsts[rows], counts)
        is_met = self._has_its_capitals(batch, starts[spans], ends[spans], entries)
        asking = np.flatnonzero(is_met & (self._reach[entries] > 0))
        is_met[asking] = self._has_its_company(batch, starts[spans[asking]], ends[spans[asking]], entries[asking])
        holds: Mask = counts == 0
        holds[spans[is_met]] = True
        return holds

    def _pairs(self, words_by_entry: list[tuple[str, ...]]) -> Offsets:
        """Each entry with each of its words as one number, so that np.isin can look it up."""
        if not (around := self._surroundings):
            return np.empty(0, np.intp)
        pairs = [n * around.count + around.numbers[word] for n, words in enumerate(words_by_entry) for word in words]
        return np.array(pairs, np.intp)

    def _has_its_capitals(self, batch: Batch, starts: Offsets, ends: Offsets, entries: Offsets) -> Mask:
        is_met = np.ones(len(entries), bool)
        asking = np.flatnonzero(self._minds_case[entries])
        firsts, stops = batch.folded.source_spans(starts[asking], ends[asking])
        spans = zip(firsts.tolist(), stops.tolist(), entries[asking].tolist(), strict=True)
        is_met[asking] = [_same_capitals(batch.text[first:stop], self._entries[n].form) for first, stop, n in spans]
        return is_met

    def _has_its_company(self, batch: Batch, starts: Offsets, ends: Offsets, entries: Offsets) -> Mask:
        is_met: Mask = ~self._needs_company[entries]
        if not self._surroundings or not len(entries):
            return is_met
        reach = self._reach[entries]
        nearby = self._surroundings.find(batch.folded, starts, ends, reach, reach)
        is_close = nearby.between < reach[nearby.anchors]
        pairs = entries[nearby.anchors] * self._surroundings.count + nearby.words
        is_met[nearby.anchors[is_close & np.isin(pairs, self._wanted)]] = True
        is_met[nearby.anchors[is_close & np.isin(pairs, self._unwanted)]] = False
        return is_met


@lru_cache(maxsize=1 << 16)
def _same_capitals(text: str, form: str) -> bool:
    """In a phrase with other words inside it, only its first part is compared."""
    first, *later = phrase_parts(form)
    written = _capitals(text)
    if later:
        written = [at for at in written if at < sum(map(str.isalpha, first))]
    return written == _capitals(first)


def _capitals(text: str) -> list[int]:
    return [at for at, letter in enumerate(filter(str.isalpha, text)) if letter.isupper()]
