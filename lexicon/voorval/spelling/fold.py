"""Folds text into the bytes that patterns are matched against, with no Python step per word.

Words become case-folded, decomposed UTF-8, and broken words are joined. Everything between words gets a
code up to GAP, so one comparison finds word boundaries while the codes still tell a space from a comma.
"""

import re
import string
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.spelling import BREAK_MARKS, is_word_character
from voorval.spelling.ligatures import JOINERS, LETTERS_OF

Offsets = NDArray[np.intp]
Bytes = NDArray[np.uint8]

_LAST_SOFT_MARK = BREAK_MARKS.index("„")
_LAST_MARK = len(BREAK_MARKS) - 1
SPACE = _LAST_MARK + 1
_DELETE = SPACE + 1
BARRIER = _DELETE + 1
_CODES = {mark: code for code, mark in enumerate(BREAK_MARKS)}
_CODES |= {c: code for code, c in enumerate(sorted(set(string.punctuation) - set(_CODES)), BARRIER + 1)}
_CODES["’"] = _CODES["'"]
GAP = ord("0") - 1
GAP_BYTE = bytes([GAP])
FIRST_WIDE_CODE = GAP - 7
_LEVEL = bytes(max(code, GAP) for code in range(256))
_LONGEST_WORD = 48
_IOTA_SUBSCRIPT = "\u0345"


@cache
def _fold_character(character: str) -> bytes:
    if is_word_character(character) or character in JOINERS:
        # The iota subscript turns into a letter when folded, so that waits until marks are in order.
        parts = (c if c == _IOTA_SUBSCRIPT else c.casefold() for c in unicodedata.normalize("NFD", character))
        return unicodedata.normalize("NFD", "".join(parts).translate(LETTERS_OF)).encode()
    if character.isspace():
        return bytes([SPACE])
    if character in _CODES:
        return bytes([_CODES[character]])
    if character.isascii():
        return bytes([BARRIER])
    # Any other symbol: its code point in octal, in the eight highest gap codes.
    return bytes(GAP - int(digit) for digit in f"{ord(character):07o}")


_ASCII = b"".join(_fold_character(chr(code)) for code in range(128)) * 2


class Shift(NamedTuple):
    """Maps offsets back through one pass that changed lengths."""

    at: Offsets
    total: Offsets

    @classmethod
    def after_removing(cls, starts: Offsets, lengths: Offsets) -> "Shift":
        """For a pass that took out so many bytes at each of these places."""
        total = np.concatenate(([0], np.cumsum(lengths)))
        return cls(starts - total[:-1], total)

    def back(self, offsets: Offsets, in_order: bool = False) -> Offsets:
        """Where these offsets were before the pass. It is faster for many that are known to be `in_order`."""
        if in_order:
            return offsets + self.total.repeat(np.diff(offsets.searchsorted(self.at), prepend=0, append=len(offsets)))
        return offsets + self.total[self.at.searchsorted(offsets, "right")]

    def forward(self, offsets: Offsets) -> Offsets:
        """Where these offsets are after the pass."""
        passed = (self.at + self.total[:-1]).searchsorted(offsets, "right")
        return np.asarray(np.maximum(offsets - self.total[passed], np.append(0, self.at)[passed]))


class Folded(NamedTuple):
    """A text as patterns see it, with the way back to its source."""

    exact: bytes
    soft_breaks: Offsets
    """Where a lone `-` or `„` was taken for a break, though it may be a dash or a comma."""
    shifts: tuple[Shift, ...]

    def levelled(self) -> Bytes:
        """The folded text with every code between words made GAP."""
        # numpy vectorises maximum for two arrays, not for an array and a number.
        level = np.full(len(self.exact), GAP, np.uint8)
        return np.maximum(np.frombuffer(self.exact, np.uint8), level, out=level)

    def source_spans(self, starts: Offsets, ends: Offsets, in_order: bool = False) -> tuple[Offsets, Offsets]:
        """Spans of the folded text, as spans of the source."""
        return self.source_offsets(starts, in_order), self.source_offsets(ends - 1, in_order) + 1

    def source_offsets(self, offsets: Offsets, in_order: bool = False) -> Offsets:
        """Where these bytes of the folded text stand in the source."""
        for shift in reversed(self.shifts):
            offsets = shift.back(offsets, in_order)
        return offsets

    def offsets(self, source_offsets: Offsets) -> Offsets:
        """Offsets of the source, as offsets of the folded text."""
        for shift in self.shifts:
            source_offsets = shift.forward(source_offsets)
        return source_offsets

    def word_counts(self, starts: Offsets, ends: Offsets) -> Offsets:
        """How many words start between each pair of offsets of the source."""
        in_word = np.frombuffer(self.exact, np.uint8) > GAP
        firsts = Tally(np.append(False, in_word[1:] & ~in_word[:-1]))
        return firsts.before(self.offsets(ends)) - firsts.before(self.offsets(starts))

    def whole_words(self, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """These spans of the source without the words that their edges cut, also between a broken word's halves."""
        padding = GAP_BYTE * _LONGEST_WORD
        in_word = np.frombuffer(padding + self.exact + padding, np.uint8) > GAP
        # Row i has what comes before offset i, and row i + _LONGEST_WORD what comes after it.
        windows = np.lib.stride_tricks.sliding_window_view(in_word, _LONGEST_WORD)
        firsts = self.offsets(starts)
        stops = self.offsets(ends)
        # With no gap in sight argmin is 0, so a script that is written without spaces is cut anywhere.
        rest = windows[firsts + _LONGEST_WORD].argmin(1) * in_word[firsts + _LONGEST_WORD - 1]
        begun = windows[stops][:, ::-1].argmin(1) * in_word[stops + _LONGEST_WORD]
        # Two unrelated offsets in one call: the start of the word cut at the end, and the end of that cut at the start.
        cut_words_start, cut_words_end = self.source_spans(stops - begun, firsts + rest)
        return np.where(rest, cut_words_end, starts), np.where(begun, cut_words_start, ends)

    def words_between(self, start: int, end: int) -> bytes:
        """The folded text of the words that start between two offsets of the source."""
        level = self.levelled().tobytes()
        first, last = (level.find(GAP_BYTE, offset - 1) for offset in self.offsets(np.array([start, end])).tolist())
        return self.exact[first : last + 1]


class Tally:
    """Counts the true values before any offset of a mask, without listing them."""

    def __init__(self, mask: NDArray[np.bool_]) -> None:
        packed = np.concatenate((np.packbits(mask, bitorder="little"), np.zeros(16, np.uint8)))
        self._bits = packed[: len(packed) // 8 * 8].view("<u8")
        counts = np.bitwise_count(self._bits).astype(np.intp)
        self._totals = np.cumsum(counts) - counts

    def before(self, offsets: Offsets) -> Offsets:
        words = offsets >> 6
        below = (np.uint64(1) << (offsets & 63).astype(np.uint64)) - np.uint64(1)
        return np.asarray(self._totals[words] + np.bitwise_count(self._bits[words] & below), np.intp)


def as_text(words: bytes) -> str:
    """Folded words, spelt as `normalise` spells them."""
    return unicodedata.normalize("NFC", words.decode())


def rejoined(text: str) -> str:
    """The text as it is written, but with its broken words whole."""
    padded = f"\0{text}\0"
    folded = fold(code_points(padded))
    folded_widths = np.diff(folded.offsets(np.arange(1, len(padded))))
    return "".join(text[at] for at in np.flatnonzero(folded_widths).tolist())


def levelled(folded: bytes) -> bytes:
    """With every code between words made GAP. `Folded.levelled` is the same for a long text."""
    return folded.translate(_LEVEL)


def spaced(folded: bytes, barrier: bytes = b" ") -> bytes:
    """Folded text with a space for all that stands between its words, and `barrier` between documents."""
    return folded.translate(_spacing(barrier))


@cache
def _spacing(barrier: bytes) -> bytes:
    table = bytearray(b" " * (GAP + 1) + bytes(range(GAP + 1, 256)))
    table[BARRIER] = ord(barrier)
    return bytes(table)


def code_points(text: str) -> NDArray[np.uint32]:
    """The text as an array, a number for each character."""
    return np.array([text]).view(np.uint32)[: len(text)]


def fold(codes: NDArray[np.uint32], hidden: Iterable[tuple[int, int]] = ()) -> Folded:
    """Fold text that starts and ends with a NUL. No match touches a hidden span or crosses a NUL."""
    data = bytearray(codes.astype(np.uint8)).translate(_ASCII)
    wide = _rare(codes > 127)
    spans = np.array(list(hidden), np.intp).reshape(-1, 2)
    if len(spans):
        np.frombuffer(data, np.uint8)[ranges(spans[:, 0], spans[:, 1] - spans[:, 0])] = BARRIER
        wide = wide[spans.ravel().searchsorted(wide, "right") % 2 == 0]
    data, widened = _fold_wide(data, wide, codes[wide])
    data, collapsed = _collapse_spaces(data)
    data, joined, soft_breaks = _join_breaks(data)
    return Folded(bytes(data), soft_breaks, (widened, collapsed, joined))


def fold_forms(forms: Iterable[str]) -> list[bytes]:
    """Each form as it stands in `Folded.exact`. The forms hold no control characters."""
    return fold(code_points("\0".join(["", *forms, ""]))).exact.split(bytes([BARRIER]))[1:-1]


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> Offsets:
    """The concatenation of range(start, start + length) for each pair."""
    before = np.cumsum(lengths) - lengths
    return np.asarray(np.repeat(starts - before, lengths) + np.arange(lengths.sum()), np.intp)


def _rare(mask: NDArray[np.bool_]) -> Offsets:
    """np.flatnonzero for a mask that is mostly false: it looks at eight places at a time."""
    packed = np.packbits(mask)
    groups = np.flatnonzero(packed != 0)
    within = np.flatnonzero(np.unpackbits(packed[groups]).view(bool))
    return np.asarray((groups[within >> 3] << 3) + (within & 7))


def _fold_wide(data: bytearray, positions: Offsets, codes: NDArray[np.uint32]) -> tuple[bytearray, Shift]:
    """Put in the characters beyond ASCII, which may take several bytes each."""
    counts = np.bincount(codes)
    distinct = np.flatnonzero(counts)
    counts[distinct] = np.arange(len(distinct))
    kinds = counts[codes]
    replacements = [_fold_character(chr(code)) for code in distinct.tolist()]
    sizes = np.array([len(replacement) for replacement in replacements], np.intp)
    widths = sizes[kinds]
    # bytes.replace makes room far faster than np.insert: a placeholder byte stands for each width.
    np.frombuffer(data, np.uint8)[positions] = 0x80 + widths
    for width in set(sizes.tolist()) - {1}:
        data = data.replace(bytes([0x80 + width]), b"\xff" * width)
    removed = Shift.after_removing(positions, 1 - widths)
    pool = np.frombuffer(b"".join(replacements), np.uint8)
    sources = ranges((np.cumsum(sizes) - sizes)[kinds], widths)
    np.frombuffer(data, np.uint8)[ranges(removed.at, widths)] = pool[sources]
    if _marks_need_ordering(distinct, kinds, positions):
        data = bytearray(re.sub(rb"[\x80-\xff]+", _in_canonical_order, data))
    return data, Shift(removed.at + (widths > 0), removed.total)


def _marks_need_ordering(distinct: Offsets, kinds: Offsets, positions: Offsets) -> bool:
    parts = [unicodedata.normalize("NFD", chr(code)) for code in distinct.tolist()]
    if any(_IOTA_SUBSCRIPT in part for part in parts):
        return True
    first = np.array([unicodedata.combining(part[0]) or 256 for part in parts])
    if (first == 256).all():
        return False
    last = np.array([unicodedata.combining(part[-1]) for part in parts])
    return bool(((np.diff(positions) == 1) & (last[kinds[:-1]] > first[kinds[1:]])).any())


def _in_canonical_order(run: re.Match[bytes]) -> bytes:
    return unicodedata.normalize("NFD", run[0].decode()).casefold().encode()


def _collapse_spaces(data: bytearray) -> tuple[bytearray, Shift]:
    view = np.frombuffer(data, np.uint8)
    space = view == SPACE
    is_kept = np.ones(len(view), bool)
    np.invert(space[1:] & space[:-1], out=is_kept[1:])
    edges = _rare(is_kept[1:] != is_kept[:-1]) + 1
    shift = Shift.after_removing(edges[::2], edges[1::2] - edges[::2])
    # polars filters five times as fast as numpy or bytes.replace.
    return bytearray(pl.Series(view).filter(pl.Series(is_kept)).to_numpy().data) if len(edges) else data, shift


def _join_breaks(data: bytearray) -> tuple[bytearray, Shift, Offsets]:
    """Remove each mark + space (+ mark) that stands between two word characters."""
    view = np.frombuffer(data, np.uint8)
    marks = _rare(view <= _LAST_MARK)
    marks = marks[(view[marks + 1] == SPACE) & (view[marks - 1] > GAP)]
    lengths = 2 + (view[marks + 2] <= _LAST_MARK).astype(np.intp)
    continued = view[marks + lengths] > GAP
    marks = marks[continued]
    lengths = lengths[continued]
    soft = (lengths == 2) & (view[marks] <= _LAST_SOFT_MARK)
    view[ranges(marks, lengths)] = _DELETE
    shift = Shift.after_removing(marks, lengths)
    return data.replace(bytes([_DELETE]), b""), shift, shift.at[soft]
