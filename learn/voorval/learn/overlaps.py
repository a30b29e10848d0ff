"""Who wins where a model's events and a lexicon's overlap."""

import polars as pl


def _is_free(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Whether each row overlaps none of the others."""
    begun = others["start"].sort().search_sorted(rows["end"])
    return begun == others["end"].sort().search_sorted(rows["start"], "right")


def filling_gaps(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """All of the first, and those of the second that overlap none of them."""
    return pl.concat([first, second.filter(_is_free(second, first))]).sort("start", maintain_order=True)


def under_the_lexicon(found: pl.DataFrame, listed: pl.DataFrame, refusals: pl.DataFrame) -> pl.DataFrame:
    """A curator's entries and `refusals` go before the model. A variant is a guess, and goes after it."""
    for (label,), own in refusals.group_by("label"):
        is_spared = pl.lit(False) if label is None else pl.col("label") != label
        found = found.filter(is_spared | _is_free(found, own))
    is_entry = pl.col("source") == "lexicon"
    return filling_gaps(filling_gaps(listed.filter(is_entry), found), listed.filter(~is_entry))
