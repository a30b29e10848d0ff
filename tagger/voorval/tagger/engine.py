"""The Aho-Corasick scan. Everything around it is shared by all engines."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import chain

import numpy as np
import polars as pl

from voorval.spelling.fold import Offsets


class Automaton(ABC):
    """Finds many patterns in one pass. They are distinct, and there is at least one."""

    def __init__(self, patterns: Sequence[bytes]) -> None:
        self._lengths = np.fromiter(map(len, patterns), np.intp, len(patterns))
        self.longest = int(self._lengths.max())

    @abstractmethod
    def scan(self, haystack: bytes) -> tuple[Offsets, Offsets, Offsets]:
        """The start, end and pattern of every match, overlapping ones included."""


class _Daachorse(Automaton):
    def __init__(self, patterns: Sequence[bytes]) -> None:
        import daachorse

        super().__init__(patterns)
        self._automaton = daachorse.DoubleArrayAhoCorasick(list(patterns))

    def scan(self, haystack: bytes) -> tuple[Offsets, Offsets, Offsets]:
        hits = np.fromiter(chain.from_iterable(self._automaton.find_overlapping(haystack)), np.intp)
        return hits[0::3], hits[1::3], hits[2::3]


class _Pyahocorasick(Automaton):
    def __init__(self, patterns: Sequence[bytes]) -> None:
        import ahocorasick

        super().__init__(patterns)
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
        for index, pattern in enumerate(patterns):
            self._automaton.add_word(pattern.decode("latin-1"), index)
        self._automaton.make_automaton()

    def scan(self, haystack: bytes) -> tuple[Offsets, Offsets, Offsets]:
        # Not iter_long, which loses a short match inside an unfinished longer one.
        hits = np.fromiter(chain.from_iterable(self._automaton.iter(haystack.decode("latin-1"))), np.intp)
        ends = hits[0::2] + 1
        patterns = hits[1::2]
        return ends - self._lengths[patterns], ends, patterns


class _Polars(Automaton):
    """For platforms that have no wheel of the others. It builds its automaton anew for each scan."""

    def __init__(self, patterns: Sequence[bytes]) -> None:
        super().__init__(patterns)
        self._patterns = [pattern.hex() for pattern in patterns]

    def scan(self, haystack: bytes) -> tuple[Offsets, Offsets, Offsets]:
        # polars searches only text. In hexadecimal, a match at an even offset is a match of whole bytes.
        text = pl.Series([haystack.hex()])
        found = text.str.extract_many(self._patterns, overlapping=True)[0]
        offsets = text.str.find_many(self._patterns, overlapping=True)[0].to_numpy().astype(np.intp)
        is_whole = offsets % 2 == 0
        patterns = found.cast(pl.Enum(self._patterns)).to_physical().to_numpy().astype(np.intp)[is_whole]
        starts = offsets[is_whole] // 2
        return starts, starts + self._lengths[patterns], patterns


ENGINES: dict[str, type[_Daachorse | _Pyahocorasick | _Polars]] = {
    "daachorse": _Daachorse,
    "pyahocorasick": _Pyahocorasick,
    "polars": _Polars,
}
DEFAULT_ENGINE = "daachorse" if find_spec("daachorse") else "pyahocorasick" if find_spec("ahocorasick") else "polars"
