"""A batch as a stream of tokens, with no Python step for each."""

from functools import cached_property

import numpy as np

from voorval.spelling.fold import BARRIER, FIRST_WIDE_CODE, GAP, Offsets, fold_forms
from voorval.spelling.fold import SPACE as SPACE_CODE
from voorval.tagger.batch import Batch
from voorval.tagger.words import Words

_BLANK, _WORD, _WIDE_SYMBOLS, _SYMBOL = range(4)
BLANKS = 2
"""In a row: as many as a network sees neighbours on each side."""
CASES = 3
"""No capital, one capital, and more."""
(_FULL_STOP,) = fold_forms(["."])
_SHORTEST_WHOLE_WORD = 6


def _class_of(code: int) -> int:
    if code > GAP:
        return _WORD
    if code >= FIRST_WIDE_CODE:
        return _WIDE_SYMBOLS
    return _BLANK if code in (SPACE_CODE, BARRIER) else _SYMBOL


_CLASSES = bytes(map(_class_of, range(256)))


class Stream:
    """Words, with broken ones whole, and symbols. Tokens of one spelling and case are of one *kind*.

    Blanks, which are of kind 0, stand around each document and at page markers. No context reaches past them.
    """

    def __init__(self, batch: Batch) -> None:
        folded = batch.folded
        classes = np.frombuffer(folded.exact.translate(_CLASSES), np.uint8)
        is_cut = (classes[1:] != classes[:-1]) | (classes[1:] == _SYMBOL)
        starts = np.flatnonzero(is_cut & (classes[1:] != _BLANK)) + 1
        ends = np.flatnonzero(is_cut & (classes[:-1] != _BLANK)) + 1
        source_starts, source_ends = folded.source_spans(starts, ends, in_order=True)
        cases = _cases(batch, source_starts)
        tokens = Words(folded.exact, starts, ends)
        distinct, kinds = np.unique(tokens.hashes() + cases.view(np.uint64), return_inverse=True)
        examples = np.empty(len(distinct), np.intp)
        examples[kinds] = np.arange(len(kinds))
        self.spellings = [b"", *tokens.spelt(examples)]
        """Of each kind, folded."""
        self.cases: Offsets = np.append(0, cases[examples])
        barriers = np.flatnonzero(np.frombuffer(folded.exact, np.uint8) == BARRIER)
        blanks = np.unique(starts.searchsorted(barriers)).repeat(BLANKS)
        blank_offsets = np.append(0, source_ends)[blanks]
        self.kinds: Offsets = np.insert(kinds + 1, blanks, 0)
        self.starts: Offsets = np.insert(source_starts, blanks, blank_offsets)
        self.ends: Offsets = np.insert(source_ends, blanks, blank_offsets)

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def sentences(self) -> Offsets:
        """A number for each token. Only a plain end counts: a word that is no abbreviation, a stop, and a capital."""
        is_stop = np.array([spelling == _FULL_STOP for spelling in self.spellings])
        is_whole_word = np.array([len(spelling) >= _SHORTEST_WHOLE_WORD for spelling in self.spellings])
        stops = np.flatnonzero(is_stop[self.kinds[:-1]])
        opens = np.zeros(len(self), np.intp)
        opens[stops + 1] = is_whole_word[self.kinds[stops - 1]] & (self.cases[self.kinds[stops + 1]] > 0)
        return opens.cumsum()

    def covering(self, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """The first token of each span of the batch's text, and the one after its last."""
        return self.ends.searchsorted(starts, "right"), self.starts.searchsorted(ends)


def _cases(batch: Batch, starts: Offsets) -> Offsets:
    is_capital = np.strings.isupper(batch.codes[starts].view("U1"))
    cases = is_capital.astype(np.intp)
    cases[is_capital] += np.strings.isupper(batch.codes[starts[is_capital] + 1].view("U1"))
    return np.asarray(cases)
