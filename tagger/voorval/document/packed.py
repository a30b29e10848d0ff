"""Many spans in little memory."""

from array import array
from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np

from voorval.document import Span
from voorval.spelling.fold import Offsets


class PackedSpans(Sequence[Span]):
    """Stands for a tuple of spans, which would take eight times the memory."""

    def __init__(self, starts: Offsets, ends: Offsets) -> None:
        self._starts = array("q", starts.astype(np.int64).tobytes())
        self._ends = array("q", ends.astype(np.int64).tobytes())

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Span]:
        return zip(self._starts, self._ends, strict=True)

    @overload
    def __getitem__(self, at: int) -> Span: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[Span, ...]: ...
    def __getitem__(self, at: int | slice) -> Span | tuple[Span, ...]:
        if isinstance(at, slice):
            return tuple(zip(self._starts[at], self._ends[at], strict=True))
        return self._starts[at], self._ends[at]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | PackedSpans) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))
