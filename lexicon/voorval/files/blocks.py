"""Takes rows a block at a time, since a Python step for each short row would cost more than all the rest."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
_MOST_ROWS = 512
_LARGE = 1 << 20


def in_blocks(rows: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Long rows come in smaller blocks. If reading fails, the rows before that come first."""
    remaining = iter(rows)
    count = 1
    while True:
        block: list[T] = []
        try:
            block.extend(islice(remaining, count))
        finally:
            if block:
                yield block
        if len(block) < count:
            return
        is_large = count * size_of(block[-1]) > _LARGE
        count = max(count // 2, 1) if is_large else min(2 * count, _MOST_ROWS)
