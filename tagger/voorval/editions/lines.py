"""The lines of many pages as one table, with counts of their words."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.editions.conventions import Conventions
from voorval.tagger.batch import Batch
from voorval.tagger.words import PlacedWords

_LONGEST_LOOKED_AT = 400


def lines_of(batch: Batch, texts: pl.Series, placed: PlacedWords, conventions: Conventions) -> pl.DataFrame:
    """A row for each line, with its offset `at`, its `text`, and the counts of `Conventions`.

    `texts` are those of the batch's documents. A line `opens_page` at a document's start, and at a form feed.
    """
    lines = texts.str.split("\n").explode()
    lengths = lines.str.len_chars().to_numpy().astype(np.intp) + 1
    starts = np.cumsum(lengths) - lengths + 1
    opens_page = np.zeros(len(starts), bool)
    opens_page[starts.searchsorted(batch.starts)] = True
    if "\f" in batch.text:
        opens_page |= lines.str.contains("\f", literal=True).to_numpy()
    if lengths.max() > _LONGEST_LOOKED_AT:
        lines = lines.str.head(_LONGEST_LOOKED_AT)
    counts = conventions.counts(placed, np.append(placed.starts.searchsorted(starts), len(placed.starts)))
    return pl.DataFrame({"at": starts, "text": lines.str.strip_chars(), "opens_page": opens_page, **counts})


def line_table(pieces: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Those lines that are not blank. `page` numbers their pages, and `top` and `bottom` count from its edges."""
    table = pl.concat(pieces).with_columns(page=pl.col("opens_page").cum_sum().cast(pl.Int64))
    table = table.filter((pl.col("text").str.len_bytes() > 0) | (pl.col("words") > 0)).rechunk()
    pages = table["page"].to_numpy()
    counts = np.bincount(pages)
    top = np.arange(len(pages)) - (np.cumsum(counts) - counts)[pages]
    return table.with_columns(top=top, bottom=counts[pages] - 1 - top)


def matches_among(lines: pl.DataFrame, among: NDArray[np.bool_], pattern: str) -> NDArray[np.bool_]:
    """Which lines of a mask match."""
    rows = np.flatnonzero(among)
    matches = np.zeros(lines.height, bool)
    # A word boundary that minds all of Unicode makes the search many times as slow.
    matches[rows] = lines["text"].gather(rows).str.contains(pattern.replace(r"\b", r"(?-u:\b)")).to_numpy()
    return matches
