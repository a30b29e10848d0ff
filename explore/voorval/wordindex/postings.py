"""The file that says where each word of some texts stands. It is read through a memory map, a word at a time.

It is a row of blocks. Each has four numbers, and then the arrays of `WordBlock` in their order, padded to eight bytes.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voorval.spelling.fold import Offsets, ranges
from voorval.tagger.batch import Batch
from voorval.tagger.words import PlacedWords

Hashes = NDArray[np.uint64]
_STEP_BITS = 8
_LONGEST_STEP = (1 << _STEP_BITS) - 1
_BLOCK = 1 << 32 - _STEP_BITS
"""Characters: a posting has its offset and its step in 32 bits."""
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

    def find(self, hashes: Hashes) -> Postings:
        """Of the words with these hashes."""
        rows = self.hashes.searchsorted(hashes).clip(max=len(self.hashes) - 1)
        present = np.flatnonzero(self.hashes[rows] == hashes)
        firsts = self.firsts[rows[present]].astype(np.intp)
        counts = self.firsts[rows[present] + 1] - firsts
        found = self.postings[ranges(firsts, counts)].astype(np.intp)
        return Postings(present.repeat(counts), (found >> _STEP_BITS) + self.base, found & _LONGEST_STEP)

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
        is_capital = np.strings.isupper(batch.codes[placed.starts].view("U1"))
        first = 0
        while first < len(steps):
            if offset + min(placed.starts[-1], placed.starts[first] + _BLOCK - 1) >= self._base + _BLOCK:
                self._close()
                self._begin(offset + int(placed.starts[first]))
            own = slice(first, int(placed.starts.searchsorted(self._base + _BLOCK - offset)))
            postings = (placed.starts[own] + (offset - self._base) << _STEP_BITS) + steps[own]
            self._postings.append(postings.astype(np.uint32))
            self._hashes.append(placed.hashes[own])
            self._letter_starts.append((placed.words.starts[own] + len(self._letters)).astype(np.uint32))
            self._lengths.append((placed.words.ends[own] - placed.words.starts[own]).astype(np.uint32))
            self._is_capital.append(is_capital[own])
            self._letters += placed.words.text
            first = own.stop

    def content(self) -> bytes:
        """Once all is added."""
        self._close()
        return b"".join(self._blocks)

    def _begin(self, base: int) -> None:
        self._base = base
        self._letters = bytearray()
        self._hashes: list[Hashes] = []
        self._postings: list[NDArray[np.uint32]] = []
        self._letter_starts: list[NDArray[np.uint32]] = []
        self._lengths: list[NDArray[np.uint32]] = []
        self._is_capital: list[NDArray[np.bool_]] = []

    def _close(self) -> None:
        if not self._hashes:
            return
        hashes, order = _sorted(np.concatenate(self._hashes))
        firsts = np.append(0, np.flatnonzero(hashes[1:] != hashes[:-1]) + 1)
        examples = order[firsts]
        lengths = np.concatenate(self._lengths)[examples].astype(np.intp) + 1
        letters = np.frombuffer(self._letters, np.uint8)[ranges(np.concatenate(self._letter_starts)[examples], lengths)]
        ends = np.cumsum(lengths)
        letters[ends - 1] = ord("\n")
        postings = np.concatenate(self._postings)[order]
        capitals = np.add.reduceat(np.concatenate(self._is_capital)[order], firsts, dtype=np.uint32)
        edges = (np.append(firsts, len(order)), np.append(0, ends))
        block = WordBlock(self._base, hashes[firsts], *edges, capitals, postings, letters)
        self._blocks.append(block.as_bytes())


def _sorted(hashes: Hashes) -> tuple[Hashes, Offsets]:
    """With the stable order that sorts them. numpy sorts values several times as fast as it finds an order."""
    bits = np.uint64((1 << len(hashes).bit_length()) - 1)
    keys = hashes & ~bits
    keys |= np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    keys &= bits
    order = keys.view(np.intp)
    hashes = hashes[order]
    if (hashes[1:] < hashes[:-1]).any():
        finer = hashes.argsort(kind="stable")
        return hashes[finer], order[finer]
    return hashes, order
