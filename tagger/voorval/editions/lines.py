"""The lines of many pages as one table, with counts of their words."""

import numpy as np
import polars as pl

from voorval.editions.conventions import Conventions
from voorval.tagger.batch import Batch
from voorval.tagger.words import PlacedWords

_LONGEST_LOOKED_AT = 400


def line_table(batch: Batch, texts: pl.Series, placed: PlacedWords, conventions: Conventions) -> pl.DataFrame:
    """A row for each line that is not blank. `texts` are those of the batch's documents.

    `at` is its offset in the batch. `page` numbers the documents and their form feeds, and `top` and `bottom` count the
    lines from the page's edges. `odds` are those that it is an editor's; `words`, `months` and `numbers` are counts.
    """
    lines = texts.str.split("\n").explode()
    lengths = lines.str.len_chars().to_numpy().astype(np.intp) + 1
    starts = np.cumsum(lengths) - lengths + 1
    firsts = np.append(placed.starts.searchsorted(starts), len(placed.starts))
    sums = (np.diff(np.append(0, np.cumsum(values, dtype=np.int32))[firsts]) for values in conventions.classes(placed))
    opens_page = np.zeros(len(starts), bool)
    opens_page[starts.searchsorted(batch.starts)] = True
    if "\f" in batch.text:
        opens_page |= lines.str.contains("\f", literal=True).to_numpy()
    if lengths.max() > _LONGEST_LOOKED_AT:
        lines = lines.str.head(_LONGEST_LOOKED_AT)
    columns = {"at": starts, "text": lines.str.strip_chars(), "page": np.cumsum(opens_page), "words": np.diff(firsts)}
    table = pl.DataFrame(columns | dict(zip(("odds", "months", "numbers"), sums, strict=True)))
    table = table.filter(pl.col("text") != "")
    pages = table["page"].to_numpy()
    counts = np.bincount(pages)
    top = np.arange(len(pages)) - (np.cumsum(counts) - counts)[pages]
    return table.with_columns(top=top, bottom=counts[pages] - 1 - top)
