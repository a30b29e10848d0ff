"""The Aho-Corasick scan. Everything around it is shared by both engines."""

from collections.abc import Sequence
from importlib.util import find_spec
from itertools import chain

import numpy as np

from voorval.spelling.fold import Offsets

DEFAULT_ENGINE = "daachorse" if find_spec("daachorse") else "pyahocorasick"


class Automaton:
    def __init__(self, patterns: Sequence[bytes], engine: str = DEFAULT_ENGINE) -> None:
        """The patterns are distinct, and there is at least one."""
        self._engine = engine
        self._lengths = np.fromiter(map(len, patterns), np.intp, len(patterns))
        self.longest = int(self._lengths.max())
        if engine == "daachorse":
            import daachorse

            self._fast = daachorse.DoubleArrayAhoCorasick(list(patterns))
        else:
            import ahocorasick

            self._plain = ahocorasick.Automaton(ahocorasick.STORE_INTS)
            for index, pattern in enumerate(patterns):
                self._plain.add_word(pattern.decode("latin-1"), index)
            self._plain.make_automaton()

    def scan(self, haystack: bytes) -> tuple[Offsets, Offsets, Offsets]:
        """The start, end and pattern of every match, overlapping ones included."""
        if self._engine == "daachorse":
            hits = np.fromiter(chain.from_iterable(self._fast.find_overlapping(haystack)), np.intp)
            return hits[0::3], hits[1::3], hits[2::3]
        # Not iter_long, which loses a short match inside an unfinished longer one.
        hits = np.fromiter(chain.from_iterable(self._plain.iter(haystack.decode("latin-1"))), np.intp)
        ends = hits[0::2] + 1
        patterns = hits[1::2]
        return ends - self._lengths[patterns], ends, patterns
