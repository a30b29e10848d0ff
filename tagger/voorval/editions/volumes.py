"""Puts a run's pages in the order of their volumes, and settles what each stretch is and when it stands."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.editions.cues import Cue, Role
from voorval.editions.dating import Placed, dated
from voorval.editions.kinds import TextKind
from voorval.editions.stretches import CUE

_FEWEST_REPEATS = 4
_MOST_DRIFT = 9
_VOLUME_STEP = 1 << 32


def settled(stretches: pl.DataFrame) -> pl.DataFrame:
    """With each one's final `kind`, its dates, whether those are `from_text`, and its `printed` page number.

    The stretches are in the order of their `series` and `number`, and have their document's dates and `is_scan`.
    """
    series = pl.struct("series", "date_start", "date_end").rle_id()
    stretches = stretches.with_columns(series=series, page=pl.col("opens_page").cum_sum())
    stretches = _in_volumes(_with_repeated_lines(stretches))
    is_apparatus = pl.col("kind") != TextKind.SOURCE
    of_the_source = pl.col("words").filter(pl.col("kind") != TextKind.EDITOR).sum() >= 0.3 * pl.col("words").sum()
    is_confirmed = pl.col("is_sure") | (
        pl.col("is_edition") & ((pl.col("kind") != TextKind.EDITOR) | of_the_source.over("series"))
    )
    stretches = stretches.with_columns(
        kind=pl.when(is_confirmed).then("kind").otherwise(TextKind.SOURCE).cast(pl.UInt8)
    )
    has_cue = (pl.col("role") != Role.NONE) & (~is_apparatus | (pl.col("role") == Role.HEAD))
    return _with_dates(stretches.with_columns(has_cue=has_cue, printed=_printed_pages(stretches)))


def _printed_pages(stretches: pl.DataFrame) -> pl.Series:
    """A number counts where a neighbour's follows on from it, and so do the pages between two such."""
    lead = pl.col("lead")
    pages = stretches.filter("opens_page").select(
        "volume", "page", lead=pl.col("printed").replace(0, None).cast(pl.Int64) - pl.col("page")
    )
    # With its volume in it, a lead is never that of another volume's page.
    pages = pages.with_columns(lead + pl.col("volume").cast(pl.Int64) * _VOLUME_STEP)
    agrees = (lead == lead.forward_fill().shift()) | (lead == lead.backward_fill().shift(-1))
    # OCR may read a whole hundred pages as another hundred, so a number must also be near the volume's usual one.
    usual = lead.drop_nulls().mode().min().over("volume")
    pages = pages.with_columns(lead=pl.when(agrees & ((lead - usual).abs() <= _MOST_DRIFT)).then(lead))
    printed = lead.forward_fill() - pl.col("volume").cast(pl.Int64) * _VOLUME_STEP + pl.col("page")
    known = pages.select(pl.when(lead.forward_fill() == lead.backward_fill()).then(printed).cast(pl.UInt16))
    return known.to_series()[stretches["page"] - 1]


def _pages_with(condition: pl.Expr) -> pl.Expr:
    return pl.col("page").filter(condition).n_unique()


def _with_repeated_lines(stretches: pl.DataFrame) -> pl.DataFrame:
    """A short line at the edge of a quarter of the pages is a library's stamp, or at the top a running head."""
    pages = stretches.group_by("series").agg(pages=pl.col("opens_page").sum(), all_words=pl.col("words").sum())
    marked = stretches.filter(pl.col("mark") != 0).group_by("series", "mark").agg(pl.len(), pl.col("words").sum())
    repeated = marked.join(pages, on="series").filter(
        pl.col("len") >= _FEWEST_REPEATS,
        pl.col("len") * 4 >= pl.col("pages"),
        pl.col("words") * 5 < pl.col("all_words"),
    )
    repeated = repeated.select("series", "mark", is_repeated=True)
    joined = stretches.join(repeated, on=["series", "mark"], how="left", maintain_order="left")
    is_repeated = pl.col("is_repeated").fill_null(False) & ~pl.col("role").is_in([Role.ENTRY, Role.HEADING])
    kind = pl.when("opens_page").then(TextKind.HEAD).otherwise(TextKind.STAMP)
    return joined.with_columns(
        kind=pl.when(is_repeated).then(kind).otherwise("kind"), is_sure=pl.col("is_sure") | is_repeated
    ).drop("is_repeated", "mark")


def _in_volumes(stretches: pl.DataFrame) -> pl.DataFrame:
    """With `volume`, a number. Numbered files are pages of one volume only if they look it: they may be letters."""
    pages = pl.col("opens_page").sum()
    role = pl.col("role")
    is_dated_head = (role == Role.HEAD) & (pl.col("year") > 0)
    is_edition = (_pages_with(pl.col("is_sure")) >= 0.25 * pages) | (
        is_dated_head.sum() >= pl.max_horizontal(0.6 * pages, 3)
    )
    open_with_dates = (pl.col("opens_page") & role.is_in([Role.DATELINE, Role.HEAD])).sum() >= 0.5 * pages
    flows = (pl.col("goes_on").sum() >= 0.15 * pages) | (pl.col("is_scan").any() & ~open_with_dates)
    about = stretches.group_by("series").agg(is_edition=is_edition, flows=flows)
    joined = stretches.join(about, on="series", how="left", maintain_order="left")
    own = pl.when(pl.col("is_edition") | pl.col("flows")).then(0).otherwise("doc")
    return joined.with_columns(volume=pl.struct("series", own=own).rle_id())


def _with_dates(stretches: pl.DataFrame) -> pl.DataFrame:
    limits = pl.col("date_start", "date_end").cast(pl.Int32)
    cues = stretches.with_row_index("cue").filter("has_cue").select("cue", "volume", "page", limits, *CUE)
    if cues.is_empty():
        return stretches.with_columns(from_text=False)
    pages = np.bincount(stretches["volume"].to_numpy(), stretches["opens_page"].to_numpy())
    schema = {"row": pl.UInt32, "first": pl.Int32, "last": pl.Int32, "carries": pl.Boolean}
    found = [pl.DataFrame(list(_dated_cues(own, pages)), schema, orient="row") for own in _in_shares(cues)]
    periods = pl.concat(found)
    # Each stretch takes after the last cue before it.
    last_cue = periods["row"].to_numpy().searchsorted(np.arange(stretches.height), "right") - 1
    own = periods[last_cue.clip(0)]
    cue_rows = own["row"]
    holds = (stretches["volume"][cue_rows] == stretches["volume"]) & pl.Series(last_cue >= 0)
    holds &= own["carries"] | (stretches["page"][cue_rows] == stretches["page"])
    first = pl.max_horizontal(own["first"].cast(pl.Date), "date_start")
    last = pl.min_horizontal(own["last"].cast(pl.Date), "date_end")
    is_narrower = first.ne_missing(pl.col("date_start")) | last.ne_missing(pl.col("date_end"))
    from_text = pl.lit(holds & own["first"].is_not_null()).fill_null(False) & is_narrower
    return stretches.with_columns(
        date_start=pl.when(from_text).then(first).otherwise("date_start"),
        date_end=pl.when(from_text).then(last).otherwise("date_end"),
        from_text=from_text,
    )


def _in_shares(cues: pl.DataFrame) -> list[pl.DataFrame]:
    """Whole volumes, a few at a time."""
    volumes = cues["volume"].to_numpy()
    edges = np.unique(volumes.searchsorted(volumes[::20_000])).tolist()
    return [cues[first:stop] for first, stop in zip(edges, [*edges[1:], cues.height], strict=False)]


def _dated_cues(
    cues: pl.DataFrame, pages: NDArray[np.float64] | NDArray[np.intp]
) -> Iterator[tuple[int, int | None, int | None, bool]]:
    for volume, group in groupby(cues.iter_rows(), itemgetter(1)):
        rows = list(group)
        limits = None if rows[0][3] is None else rows[0][3:5]
        periods, carries = dated([Placed(Cue._make(row[5:]), row[2]) for row in rows], int(pages[volume]), limits)
        for row, period in zip(rows, periods, strict=True):
            first, last = period or (None, None)
            yield row[0], first, last, carries
