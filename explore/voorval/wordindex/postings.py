"""The file that says where each word of some texts stands. It is read through a memory map, a word at a time.

It is a row of blocks. Each has four numbers, and then the arrays of `WordBlock` in their order, padded to eight bytes.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voorval.spelling.fold import Bytes, Offsets, ranges
from voorval.tagger.batch import Batch
from voorval.tagger.words import PlacedWords

Hashes = NDArray[np.uint64]
_STEP_BITS = 8
_LONGEST_STEP = (1 << _STEP_BITS) - 1
_ZONE_BITS = 12
"""A zone has more characters than a phrase can span."""
_BLOCK = 1 << 23
"""Characters. A posting has its offset and its step in 32 bits; and sorting a larger block takes much memory."""
_TYPES = ("<u8", "<u4", "<u4", "<u4", "<u4", "u1")
_HEADER = 32


class Postings(NamedTuple):
    """Places of words."""

    words: Offsets
    """Which of those that were asked for."""
    starts: Offsets
    steps: Offsets
    """How far on the next word starts; 0 if none follows closely on its page."""


class WordBlock(NamedTuple):
    """The words of some text, in the order of their hashes."""

    base: int
    """The offset that its postings count from."""
    hashes: Hashes
    firsts: NDArray[np.uint32]
    """Where each word's postings begin, and where the last one's end."""
    letter_starts: NDArray[np.uint32]
    """The same for its letters."""
    capitals: NDArray[np.uint32]
    """How often each is written with one."""
    postings: NDArray[np.uint32]
    letters: NDArray[np.uint8]
    """The folded words, each with a line end after it."""

    def find(self, hashes: Hashes, around: Offsets | None = None) -> Postings:
        """Of the words with these hashes. With `around`, only those in or beside the zones of those offsets."""
        rows = self.hashes.searchsorted(hashes).clip(max=len(self.hashes) - 1)
        present = np.flatnonzero(self.hashes[rows] == hashes)
        firsts = self.firsts[rows[present]].astype(np.intp)
        counts = self.firsts[rows[present] + 1] - firsts
        found = self.postings[ranges(firsts, counts)]
        if around is None:
            words = present.repeat(counts)
        else:
            kept = np.flatnonzero(self._zones_around(around).take(found >> (_STEP_BITS + _ZONE_BITS)))
            words = present[counts.cumsum().searchsorted(kept, "right")]
            found = found[kept]
        wide = found.astype(np.intp)
        return Postings(words, (wide >> _STEP_BITS) + self.base, wide & _LONGEST_STEP)

    def _zones_around(self, offsets: Offsets) -> NDArray[np.bool_]:
        zones = np.add.outer((offsets - self.base) >> _ZONE_BITS, [-1, 0, 1])
        is_near = np.zeros(_BLOCK >> _ZONE_BITS, bool)
        is_near[zones[(zones >= 0) & (zones < len(is_near))]] = True
        return is_near

    def as_bytes(self) -> bytes:
        """As it stands in the file."""
        header = np.array([self.base, len(self.hashes), len(self.postings), len(self.letters)], "<i8")
        content = b"".join(
            np.asarray(array, kind).data for array, kind in zip((header, *self[1:]), ("<i8", *_TYPES), strict=True)
        )
        return content + bytes(-len(content) % 8)


def blocks_in(path: Path) -> Iterator[WordBlock]:
    """Their arrays are views of the file."""
    if not path.stat().st_size:
        return
    content = np.asarray(np.memmap(path, np.uint8, "r"))
    at = 0
    while at < len(content):
        base, words, postings, letters = np.frombuffer(content, "<i8", 4, at).tolist()
        at += _HEADER
        arrays: list[Any] = []
        for kind, count in zip(_TYPES, (words, words + 1, words + 1, words, postings, letters), strict=True):
            arrays.append(np.frombuffer(content, kind, count, at))
            at += arrays[-1].nbytes
        at += -at % 8
        yield WordBlock(base, *arrays)


@cache
def _capitals() -> NDArray[np.bool_]:
    """By code point, up to those of the scripts that have none."""
    return np.strings.isupper(np.arange(0x3000, dtype=np.uint32).view("U1"))


class Indexer:
    """Takes batches of pages, and gives the content of the file."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._begin(0)

    def add(self, batch: Batch, placed: PlacedWords, offset: int) -> None:
        """`offset` is that of the batch among all that are indexed."""
        steps = np.diff(placed.starts, append=0)
        steps[steps > _LONGEST_STEP] = 0
        steps[placed.starts.searchsorted(batch.starts)[: None if len(steps) else 0] - 1] = 0
        is_capital = _capitals().take(batch.codes.take(placed.starts), mode="clip")
        first = 0
        while first < len(steps):
            if offset + min(placed.starts[-1], placed.starts[first] + _BLOCK - 1) >= self._base + _BLOCK:
                self._close()
                self._begin(offset + int(placed.starts[first]))
            own = slice(first, int(placed.starts.searchsorted(self._base + _BLOCK - offset)))
            postings = (placed.starts[own] + (offset - self._base) << _STEP_BITS) + steps[own]
            letter_starts = placed.words.starts[own] + len(self._letters)
            lengths = placed.words.ends[own] - placed.words.starts[own]
            numbers = (array.astype(np.uint32) for array in (letter_starts, lengths, postings))
            self._pieces.append((placed.hashes[own], *numbers, is_capital[own]))
            self._letters += placed.words.text
            first = own.stop

    def content(self) -> bytes:
        """Once all is added."""
        self._close()
        return b"".join(self._blocks)

    def _begin(self, base: int) -> None:
        self._base = base
        self._letters = bytearray()
        self._pieces: list[tuple[NDArray[Any], ...]] = []

    def _close(self) -> None:
        if not self._pieces:
            return
        hashes, starts, lengths, postings, is_capital = map(np.concatenate, zip(*self._pieces, strict=True))
        self._pieces = []
        words = DistinctWords.of(hashes)
        letters, edges = words.letters(np.frombuffer(self._letters, np.uint8), starts, lengths)
        firsts = np.append(words.firsts, len(postings))
        block = WordBlock(
            self._base, words.hashes, firsts, edges, words.sums(is_capital), postings.take(words.order), letters
        )
        self._blocks.append(block.as_bytes())


class DistinctWords(NamedTuple):
    """Of some words with repeats: the order that groups them, where each group begins in it, and its hash."""

    order: Offsets
    firsts: Offsets
    hashes: Hashes

    @classmethod
    def of(cls, hashes: Hashes) -> "DistinctWords":
        """From the hashes of at least one word."""
        hashes, order = _sorted(hashes)
        firsts = np.append(0, np.flatnonzero(hashes[1:] != hashes[:-1]) + 1)
        return cls(order, firsts, hashes[firsts])

    def sums(self, values: NDArray[Any], kind: type = np.uint32) -> NDArray[Any]:
        """For each group."""
        return np.asarray(np.add.reduceat(values.take(self.order), self.firsts, dtype=kind))

    def letters(self, text: Bytes, starts: NDArray[Any], lengths: NDArray[Any]) -> tuple[Bytes, NDArray[Any]]:
        """Each word once, with a line end after it, out of a text that has a byte after each. And their edges there."""
        examples = self.order[self.firsts]
        lengths = lengths[examples].astype(np.intp) + 1
        letters = text[ranges(starts[examples], lengths)]
        ends = np.cumsum(lengths)
        letters[ends - 1] = ord("\n")
        return letters, np.append(0, ends)


def _sorted(hashes: Hashes) -> tuple[Hashes, Offsets]:
    """With the stable order that sorts them. numpy sorts values several times as fast as it finds an order."""
    bits = np.uint64((1 << len(hashes).bit_length()) - 1)
    keys = hashes & ~bits
    keys |= np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    keys &= bits
    order = keys.view(np.intp)
    hashes = hashes.take(order)
    if (hashes[1:] < hashes[:-1]).any():
        finer = hashes.argsort(kind="stable")
        return hashes[finer], order[finer]
    return hashes, order
