"""What each event type gained and lost when a run was tagged again."""

from collections.abc import Sequence

import polars as pl

_SAME = ["document", "start", "end", "label"]
_FORMS_NAMED = 3
_TALLY = pl.Schema({"label": pl.String, "form": pl.String, "kept": pl.Int64, "gained": pl.Int64, "lost": pl.Int64})


def tallied(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """Of two mention tables of the same text, by label and form."""
    form = pl.coalesce("form", pl.col("text").str.to_lowercase())
    old, new = (table.filter(layer="event").select(*_SAME, form) for table in (before, after))
    both = new.join(old, on=_SAME, how="full", coalesce=True, suffix="_before")
    is_new = pl.col("form_before").is_null()
    is_gone = pl.col("form").is_null()
    counts = {"kept": (~is_new & ~is_gone).sum(), "gained": is_new.sum(), "lost": is_gone.sum()}
    return both.group_by("label", own=pl.coalesce("form", "form_before")).agg(**counts).rename({"own": "form"})


def differences(tallies: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A row for each type that changed, the largest change first, with the forms that did most of it."""
    tally = pl.concat([_TALLY.to_frame(), *(own.cast(_TALLY) for own in tallies)]).group_by("label", "form").sum()
    kept, gained, lost = (pl.col(name).sum() for name in ("kept", "gained", "lost"))
    table = tally.group_by("label").agg(
        before=kept + lost,
        after=kept + gained,
        gained=gained,
        lost=lost,
        gained_by=_most_of("gained"),
        lost_by=_most_of("lost"),
    )
    change = pl.col("gained") + pl.col("lost")
    return table.filter(change > 0).sort(-change, "label")


def _most_of(column: str) -> pl.Expr:
    described = pl.when(pl.col(column) > 0).then(pl.format("{} {}", "form", column))
    joined = described.sort_by(-pl.col(column), "form").drop_nulls().head(_FORMS_NAMED).str.join("; ")
    return joined.replace("", None)
