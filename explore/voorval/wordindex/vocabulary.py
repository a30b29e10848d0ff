"""The distinct words of an index."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.spelling.variants import Rules
from voorval.wordindex.postings import DistinctWords, Hashes, WordBlock, blocks_in

_SCHEMA = pl.Schema({"hash": pl.UInt64, "word": pl.String, "count": pl.Int64, "capitals": pl.Int64, "key": pl.String})
_ROWS_AT_ONCE = 600_000
_FEWEST_SHARES = 4


def vocabulary_of(files: Sequence[Path], rules: Rules) -> Iterator[pl.DataFrame]:
    """At least one frame of `hash`, folded `word`, `count`, `capitals`, loose `key` and `skeleton`."""
    rows = sum(len(block.hashes) for file in files for block in blocks_in(file))
    shares = rows // _ROWS_AT_ONCE + min(rows // 50_000 + 1, _FEWEST_SHARES)
    for edges in pairwise([share * ((1 << 64) - 1) // shares for share in range(shares + 1)]):
        pieces = [_between(block, np.array(edges, np.uint64)) for file in files for block in blocks_in(file)]
        words = _merged(pieces, rules) if any(len(piece[0]) for piece in pieces) else _SCHEMA.to_frame()
        yield words.with_columns(skeleton=skeleton(pl.col("key"), rules))


def _between(block: WordBlock, hashes: Hashes) -> tuple[NDArray[Any], ...]:
    """Copies, so that the file need not stay open."""
    first, stop = block.hashes.searchsorted(hashes, "right")
    edges = block.letter_starts[first : stop + 1]
    counts = block.firsts[first + 1 : stop + 1] - block.firsts[first:stop]
    own = (block.hashes[first:stop], block.capitals[first:stop], block.letters[edges[0] : edges[-1]])
    return *(array.copy() for array in own), counts, edges[1:] - edges[:-1]


def _merged(pieces: list[tuple[NDArray[Any], ...]], rules: Rules) -> pl.DataFrame:
    hashes, capitals, letters, counts, sizes = map(np.concatenate, zip(*pieces, strict=True))
    distinct = DistinctWords.of(hashes)
    words = distinct.letters(letters, np.cumsum(sizes, dtype=np.intp) - sizes, sizes - 1)[0].tobytes().split(b"\n")[:-1]
    spelt, keys = (pl.Series(own, dtype=pl.Binary).cast(pl.String) for own in (words, rules.loose_keys(words)))
    return pl.DataFrame(
        [distinct.hashes, spelt, distinct.sums(counts, np.int64), distinct.sums(capitals, np.int64), keys], _SCHEMA
    )


def skeleton(key: pl.Expr, rules: Rules) -> pl.Expr:
    """With one sign for each run of vowels."""
    return key.str.replace_all(vowels_pattern(rules), "_")


def vowels_pattern(rules: Rules) -> str:
    """For a run of them."""
    return f"[{b''.join(rules.short_vowels).decode() or '_'}]+"
