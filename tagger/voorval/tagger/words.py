"""The words of a folded text as arrays, so that work per word needs no Python step."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.document import Document
from voorval.spelling import WORD_CHARACTER
from voorval.spelling.fold import GAP, Folded, Offsets
from voorval.tagger.batch import Batch, in_batches

_MIX = (np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F))
_FIRST_BYTES = np.array([(1 << 8 * min(n, 8)) - 1 for n in range(18)], np.uint64)
_LONGEST_HASHED = 16
_SLOT_BITS = 21


class Words(NamedTuple):
    """Where the words of a folded text are. A broken word is one."""

    text: bytes
    starts: Offsets
    ends: Offsets

    @classmethod
    def of(cls, folded: Folded, shortest: int = 1) -> "Words":
        """The words of at least so many bytes."""
        is_gap = np.frombuffer(folded.exact, np.uint8) <= GAP
        if shortest == 1:
            edges = np.flatnonzero(is_gap[1:] != is_gap[:-1]).reshape(-1, 2)
            return cls(folded.exact, edges[:, 0] + 1, edges[:, 1] + 1)
        gaps = np.flatnonzero(is_gap)
        before = np.flatnonzero(np.diff(gaps) > shortest)
        return cls(folded.exact, gaps[before] + 1, gaps[before + 1])

    def spelt(self, which: Offsets) -> list[bytes]:
        """The folded spelling of some of them."""
        text = self.text
        return [text[a:b] for a, b in zip(self.starts[which].tolist(), self.ends[which].tolist(), strict=True)]

    def hashes(self) -> NDArray[np.uint64]:
        """Never 0, and the same on every machine: runs store them.

        Made of the first and last eight bytes, and for the few longer words, of all of them.
        """
        eights = np.ndarray(len(self.text), "<u8", self.text + bytes(8), strides=(1,))
        lengths = self.ends - self.starts
        hashes = eights[self.starts]
        hashes &= _FIRST_BYTES.take(lengths, mode="clip")
        # Most words end within those eight bytes.
        longer = np.flatnonzero(lengths > 8)
        hashes[longer] = _mixed(hashes[longer]) ^ (eights[self.ends[longer] - 8] + lengths[longer].view(np.uint64))
        hashes = _mixed(hashes)
        long = longer[lengths[longer] > _LONGEST_HASHED]
        hashes[long] ^= np.array([zlib.crc32(word) for word in self.spelt(long)], np.uint64) * _MIX[0]
        hashes |= np.uint64(1)
        return np.asarray(hashes, np.uint64)


def _mixed(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Changes them in place."""
    numbers *= _MIX[0]
    numbers ^= numbers >> np.uint64(29)
    numbers *= _MIX[1]
    return numbers


class PlacedWords(NamedTuple):
    """A batch's words, with their hashes and where they start in its text."""

    words: Words
    hashes: NDArray[np.uint64]
    starts: Offsets

    @classmethod
    def of(cls, batch: Batch) -> "PlacedWords":
        """All of them."""
        words = Words.of(batch.folded)
        return cls(words, words.hashes(), batch.folded.source_offsets(words.starts, in_order=True))


class WordCache:
    """Remembers a number for each word in a table of fixed size, so most words are judged only once."""

    def __init__(self) -> None:
        self._slots: NDArray[np.uint64] | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return WordCache, ()

    def numbers(
        self, words: Words, judge: Callable[[list[bytes]], NDArray[np.intp]], hashes: NDArray[np.uint64] | None = None
    ) -> Offsets:
        """`judge` gives each of some distinct words a number from 0 to two million."""
        if self._slots is None:
            self._slots = np.zeros(1 << _SLOT_BITS, np.uint64)
        # A hash's top bits choose the slot, which holds the other bits and, in their place, the number.
        hashes = words.hashes() if hashes is None else hashes
        rest = np.uint64(64 - _SLOT_BITS)
        slots = (hashes >> rest).view(np.intp)
        checks = hashes << np.uint64(_SLOT_BITS)
        numbers = self._slots.take(slots)
        numbers ^= checks
        unknown = np.flatnonzero(numbers >= np.uint64(1 << _SLOT_BITS))
        _, first, inverse = np.unique(hashes[unknown], return_index=True, return_inverse=True)
        judged = judge(words.spelt(unknown[first])).astype(np.uint64)
        self._slots[slots[unknown[first]]] = checks[unknown[first]] | judged
        numbers[unknown] = judged[inverse]
        return numbers.view(np.intp)


def written_words(texts: Iterable[str]) -> Iterator[tuple[Offsets, pl.Series]]:
    """The words as they are written, with broken ones whole, in batches. Each comes with the number of its text."""
    done = 0
    for documents in in_batches(Document("", text) for text in texts):
        batch = Batch(documents)
        words = Words.of(batch.folded)
        starts, ends = batch.folded.source_spans(words.starts, words.ends)
        yield batch.owners(starts) + done, batch.slices(starts, ends).str.replace_all(f"[^{WORD_CHARACTER}]", "")
        done += len(documents)
