"""A part of a run without its apparatus, and with the dates of its text."""

import polars as pl

from voorval.corpus.metadata import DATES
from voorval.editions.kinds import TextKind
from voorval.runs.stored import StoredRun


def source_mentions(run: StoredRun, part: str) -> pl.DataFrame:
    """The mention table, with `doc`, `stretch`, the dates, and whether those are `from_text`."""
    places = run.index([part]).select("row", "doc", "stretch").collect().sort("row")
    dates = [run.column(name)[places["stretch"]] for name in (*DATES, "from_text")]
    mentions = run.scan("mentions", [part]).collect().with_columns(places["doc"], places["stretch"], *dates)
    return mentions.filter(run.column("kind")[places["stretch"]] == TextKind.SOURCE)


def dated_pages(run: StoredRun, part: str, documents: pl.Series | None, source_only: bool) -> pl.DataFrame:
    """`document`, `page`, `start`, `text` and the dates of its source, for these documents or all.

    With `source_only`, spaces take the place of the apparatus.
    """
    texts = run.scan("texts", [part]).select("document", "page", "start", "text", page_at="at")
    pages = (texts if documents is None else texts.filter(pl.col("document").is_in(documents.implode()))).collect()
    settled = [run.column(name)[run.stretches_of(part)] for name in ("kind", *DATES)]
    stretches = run.scan("stretches", [part]).select("at", "page_at", "page_end").collect().with_columns(settled)
    is_source = pl.col("kind") == TextKind.SOURCE
    stop = pl.min_horizontal(pl.col("at").shift(-1), "page_end")
    about = (
        stretches.with_columns(first=pl.col("at") - pl.col("page_at"), stop=stop - pl.col("page_at"))
        .group_by("page_at")
        .agg(
            pl.coalesce(pl.col("date_start").filter(is_source).min(), pl.min("date_start")),
            pl.coalesce(pl.col("date_end").filter(is_source).max(), pl.max("date_end")),
            pl.col("first", "stop").filter(~is_source),
        )
    )
    pages = pages.join(about, on="page_at", maintain_order="left")
    if source_only:
        blanked = [_blanked(*row) for row in pages.select("text", "first", "stop").iter_rows()]
        pages = pages.with_columns(text=pl.Series(blanked, dtype=pl.String))
    return pages.drop("page_at", "first", "stop")


def _blanked(text: str, firsts: list[int], stops: list[int]) -> str:
    pieces = []
    done = 0
    for first, stop in zip(firsts, stops, strict=True):
        pieces += [text[done:first], " " * (stop - first)]
        done = stop
    return "".join(pieces) + text[done:]
