"""Finds the way in a run: its volumes, their pages in order, and the page of a number or a day."""

import re
from datetime import timedelta

import polars as pl

from voorval.corpus.metadata import DATES
from voorval.editions.kinds import TextKind
from voorval.editions.naming import page_name
from voorval.errors import VoorvalError, did_you_mean
from voorval.runs.catalogue import INNER_COLUMNS, NUMBER, SERIES
from voorval.runs.folder import number_of
from voorval.runs.stored import StoredRun
from voorval.spelling.dates import parse_period

Place = tuple[str, int]
"""A document, and an offset in it."""
_END = 10**11
_MONTH = timedelta(days=31)


def documents_named(run: StoredRun, part_of_name: str) -> pl.LazyFrame:
    """The catalogue's rows for the documents that have this in their name, whatever its case."""
    documents = run.catalogue().drop(*INNER_COLUMNS, *(() if run.metadata else DATES))
    if not part_of_name:
        return documents
    return documents.filter(pl.col("document").str.to_lowercase().str.contains(part_of_name.lower(), literal=True))


def volume_table(run: StoredRun) -> pl.DataFrame:
    """Each `volume` with its dates, its `pages`, and the `words` of its source. The earliest comes first."""
    names = run.catalogue().select(pl.col("volume").cast(pl.Categorical)).collect()["volume"]
    stretches = pl.DataFrame([run.column(name) for name in ("page_at", "kind", "words", *DATES)])
    is_source = pl.col("kind") == TextKind.SOURCE
    opens_page = pl.col("page_at").ne_missing(pl.col("page_at").shift())
    rows = stretches.lazy().select(
        pl.when(is_source).then(pl.col("words", *DATES)), pages=opens_page, volume=names[run.column("listed")]
    )
    sums = rows.group_by("volume").agg(
        pl.min("date_start"), pl.max("date_end"), pl.col("pages", "words").cast(pl.Int64).sum()
    )
    table = sums.collect().with_columns(pl.col("volume").cast(pl.String))
    return table.sort("date_start", _naturally(pl.col("volume")), nulls_last=True)


def _naturally(name: pl.Expr) -> pl.Expr:
    """A key by which page10 comes after page9."""
    return name.str.to_lowercase().str.replace_all(r"\d+", "0" * 11 + "${0}").str.replace_all(r"0*(\d{12})", "${1}")


def volume_pages(run: StoredRun, volume: str) -> pl.DataFrame:
    """In reading order: `document`, `start`, `page`, `printed_page`, the dates, and the `words` of the source."""
    stretches = _stretches_of(run, volume)
    is_source = pl.col("kind") == TextKind.SOURCE
    pages = stretches.group_by("page_at", maintain_order=True).agg(
        pl.first("document", "start", "part"),
        pl.col("date_start").filter(is_source).min(),
        pl.col("date_end").filter(is_source).max(),
        pl.col("words").filter(is_source).sum(),
        printed_page=pl.first("printed"),
    )
    texts = run.scan("texts", _parts_with(run, volume)).select("document", "start", "page").collect()
    pages = pages.join(texts.unique(["document", "start"]), on=["document", "start"], how="left", maintain_order="left")
    return pages.with_columns(pl.coalesce("page", page_name(pl.col("document")))).drop("page_at", "part")


def _parts_with(run: StoredRun, volume: str) -> list[str]:
    own = run.catalogue().filter(volume=volume).select("part", "later_parts").collect()
    return sorted({*own["part"].unique(), *own["later_parts"].explode().drop_nulls().unique()})


def _stretches_of(run: StoredRun, volume: str) -> pl.DataFrame:
    documents = (
        run.catalogue().with_row_index("listed").filter(volume=volume).select("listed", "document", "part").collect()
    )
    if documents.is_empty():
        known = run.catalogue().select(pl.col("volume").unique()).collect()["volume"]
        raise VoorvalError(f"the run has no volume '{volume}'.{did_you_mean(volume, known[:5000])}")
    numbers = run.column("listed").is_in(documents["listed"].implode()).arg_true()
    columns = [run.column(name)[numbers] for name in ("listed", "start", "page_at", "kind", "words", "printed", *DATES)]
    return pl.DataFrame(columns).join(documents, on="listed").sort(_naturally(pl.col("document")), "listed", "start")


def place_of_page(run: StoredRun, volume: str, page: str) -> Place:
    """A page's name; or the number of its scan; or, as `p. 204`, the number that is printed on it."""
    pages = volume_pages(run, volume)
    asked = page.strip().lower()
    conditions = [pl.col("page").str.to_lowercase() == asked]
    if found := re.fullmatch(r"(p(?:age|\.)?|scan)? ?0*([0-9]{1,9})", asked):
        is_printed = pl.col("printed_page").cast(pl.String) == found[2]
        is_scan = pl.col("page").str.extract(r"0*(\d+)\D*$") == found[2]
        means_printed = (found[1] or "").startswith("p") and pages["printed_page"].is_not_null().any()
        if means_printed and pages.filter(is_printed).is_empty():
            distance = (pl.col("printed_page").cast(pl.Int64) - int(found[2])).abs()
            nearest = pages.row(pages.select(distance.arg_min()).item(), named=True)
            raise VoorvalError(
                f"no page of {volume} is known to be p. {found[2]}. "
                f"The nearest is p. {nearest['printed_page']}, which is {nearest['page']}."
            )
        conditions += [is_printed] if means_printed else [is_scan, is_printed]
    for condition in conditions:
        if (own := pages.filter(condition)).height:
            return own["document"][0], own["start"][0]
    raise VoorvalError(f"{volume} has no page '{page}'. It runs from {pages['page'][0]} to {pages['page'][-1]}.")


def place_of_day(run: StoredRun, day: str, volume: str | None = None) -> Place:
    """Where the text of that day, month or year begins; or else that of the first day within a month after it."""
    first, last = parse_period(day, months=run.rules.months)
    stretches = pl.DataFrame([run.column(name) for name in ("listed", "start", "kind", "words", *DATES)])
    stretches = stretches if volume is None else _stretches_of(run, volume)
    later = stretches.filter(pl.col("date_end") >= first, pl.col("words") > 0, kind=TextKind.SOURCE)
    # Text of the month goes before that of a volume which only spans it.
    distance = (pl.col("date_start") - first).abs() + pl.max_horizontal(pl.col("date_end") - last, pl.duration(days=0))
    if later.is_empty() or stretches.filter(pl.col("date_start") <= last).is_empty():
        raise VoorvalError(f"{volume or 'the run'} has no text of {day}.")
    best = later.row(later.select(distance.arg_min()).item(), named=True)
    if best["date_start"] - last > _MONTH:
        raise VoorvalError(f"{volume or 'the run'} has no text of {day}. It goes on at {best['date_start']}.")
    return run.catalogue().select("document").slice(best["listed"], 1).collect().item(), best["start"]


def neighbours_of(run: StoredRun, document: str) -> tuple[Place | None, Place | None]:
    """The last page of the document before this one, and the first of the next. A series goes by its numbers."""
    listed = run.catalogue().select("doc", SERIES, NUMBER).with_row_index("listed")
    own = listed.filter(doc=number_of(document)).collect().row(0, named=True)
    series = listed.filter(pl.col(SERIES) == own[SERIES]).sort(NUMBER, "listed").collect()["listed"]
    at = series.index_of(own["listed"]) or 0

    def edge_of_next_series(beyond: pl.Expr, side: int) -> int | None:
        nearest = listed.filter(beyond).select(pl.col(SERIES).get(side, null_on_oob=True)).collect().item()
        members = listed.filter(pl.col(SERIES).eq_missing(nearest)).sort(NUMBER, "listed").collect()["listed"]
        return members[side] if len(members) else None

    before = series[at - 1] if at else edge_of_next_series(pl.col("listed") < series.min(), -1)
    after = series[at + 1] if at + 1 < len(series) else edge_of_next_series(pl.col("listed") > series.max(), 0)
    names = run.catalogue().select("document")
    earlier, later = (None if row is None else names.slice(row, 1).collect().item() for row in (before, after))
    return earlier and (earlier, _END), later and (later, 0)
