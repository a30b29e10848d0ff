"""The distinct words of an index."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from voorval.spelling.variants import Rules
from voorval.wordindex.postings import WordBlock, blocks_in

_SCHEMA = pl.Schema({"hash": pl.UInt64, "word": pl.String, "count": pl.Int64, "capitals": pl.Int64})
_ROWS_AT_ONCE = 1_000_000


def vocabulary_of(files: Sequence[Path], rules: Rules) -> Iterator[pl.DataFrame]:
    """At least one frame of `hash`, folded `word`, `count`, `capitals`, loose `key` and `skeleton`."""
    rows = sum(len(block.hashes) for file in files for block in blocks_in(file))
    shares = rows // _ROWS_AT_ONCE + 1
    for edges in pairwise([share * ((1 << 64) - 1) // shares for share in range(shares + 1)]):
        pieces = (_between(block, *edges) for file in files for block in blocks_in(file))
        words = (
            pl.concat([_SCHEMA.to_frame(), *pieces])
            .group_by("hash")
            .agg(pl.col("word").first(), pl.sum("count", "capitals"))
        )
        keys = rules.loose_keys(words["word"].cast(pl.Binary).to_list())
        words = words.with_columns(key=pl.Series(keys, dtype=pl.Binary).cast(pl.String))
        yield words.with_columns(skeleton=skeleton(pl.col("key"), rules))


def _between(block: WordBlock, low: int, high: int) -> pl.DataFrame:
    first, stop = block.hashes.searchsorted(np.array([low, high], np.uint64), "right")
    letters = block.letters[block.letter_starts[first] : block.letter_starts[stop]].tobytes()
    words = pl.Series([letters.decode()]).str.split("\n").explode()[:-1]
    counts = np.diff(block.firsts[first : stop + 1]).astype(np.int64)
    capitals = block.capitals[first:stop].astype(np.int64)
    return pl.DataFrame([block.hashes[first:stop].copy(), words, counts, capitals], _SCHEMA)


def skeleton(key: pl.Expr, rules: Rules) -> pl.Expr:
    """With one sign for each run of vowels."""
    return key.str.replace_all(vowels_pattern(rules), "_")


def vowels_pattern(rules: Rules) -> str:
    """For a run of them."""
    return f"[{b''.join(rules.short_vowels).decode() or '_'}]+"
