"""Cuts words into hashed pieces, so that a word that was never seen is known by its letters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voorval.spelling.fold import GAP, GAP_BYTE, Offsets
from voorval.spelling.variants import Rules

Hashes = NDArray[np.uint64]
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SIZES = (3, 5)
_PLACES = 12
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
# Spelling rules take the codes of symbols for gaps between words.
_SYMBOLS_AS_LETTERS = bytes(range(0x80, 0x81 + GAP)) + bytes(range(GAP + 1, 256))
_DIGITS_ALIKE = bytes.maketrans(b"012345678", b"9" * 9)


def keys_of(spellings: Sequence[bytes], rules: Rules) -> list[bytes]:
    """What the spellings of each folded token have in common. Numbers of one length are alike."""
    table = _SYMBOLS_AS_LETTERS.translate(_DIGITS_ALIKE)
    return rules.keys([spelling.translate(table) for spelling in spellings])


def pieces_of(spellings: Sequence[bytes], rules: Rules) -> Offsets:
    """A column of numbers for each folded token: its spelling, its key, their ends and its key's runs of letters.

    A short word's column is filled up with 0.
    """
    spelt = _Letters(spellings)
    keyed = _Letters(keys_of(spellings, rules))
    wholes = [spelt.whole(), keyed.whole(), spelt.last(3), keyed.last(5)]
    pieces = [_numbers(hashes + np.uint64(salt << 56)) for salt, hashes in enumerate(wholes, 1)]
    for size in _SIZES:
        for place in range(_PLACES):
            fits = place + size <= keyed.lengths
            pieces.append(_numbers(keyed.run(place, size)) * fits)
    return np.stack(pieces)


class _Letters:
    """Words, each with a gap before and after it, of which any eight bytes can be read as a number."""

    def __init__(self, words: Sequence[bytes]) -> None:
        text = GAP_BYTE.join([b"", *words, b""])
        self._eights = np.ndarray(len(text) + _PLACES, "<u8", text + bytes(_PLACES + 8), strides=(1,))
        self.lengths = np.fromiter(map(len, words), np.intp, len(words)) + 2
        self._starts = np.cumsum(self.lengths - 1) - (self.lengths - 1)

    def run(self, place: int | Offsets, size: int | Offsets) -> Hashes:
        return np.asarray(self._eights[self._starts + place] & _FIRST_BYTES[size])

    def last(self, most: int) -> Hashes:
        sizes = np.minimum(self.lengths, most)
        return self.run(self.lengths - sizes, sizes)

    def whole(self) -> Hashes:
        first = self.run(0, np.minimum(self.lengths, 8)) * _MIX
        return np.asarray((first ^ first >> np.uint64(29) ^ self.last(8)) * _MIX + self.lengths.view(np.uint64))


def _numbers(hashes: Hashes) -> Offsets:
    mixed = hashes * _MIX
    mixed = (mixed ^ mixed >> np.uint64(32)) * _MIX
    return np.asarray(mixed >> np.uint64(40)).view(np.intp)
