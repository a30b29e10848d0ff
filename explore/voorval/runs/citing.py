"""Says where each row stands, so that it can be cited: its volume, page and date, and a link to its scan."""

import polars as pl

from voorval.corpus.metadata import DATES
from voorval.editions.naming import page_name
from voorval.errors import VoorvalError, did_you_mean
from voorval.lexicon.links import page_link, placeholders_in
from voorval.runs.stored import StoredRun
from voorval.spelling.dates import period_text
from voorval.tagger.table import with_facts

_OF_EVERY_ROW = ("page", "number", "document", "printed_page", *DATES)


def check_link(run: StoredRun, template: str | None) -> None:
    """Refuse a template that names what the run does not know."""
    known = [*_OF_EVERY_ROW, *run.facts]
    for name in placeholders_in(template or ""):
        if name not in known and f"meta_{name}" not in known:
            raise VoorvalError(f"--link has {{{name}}}.{did_you_mean(name, known)} It can use {', '.join(known)}.")


def cited(
    run: StoredRun, rows: pl.DataFrame, link: str | None = None, dates: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Rows that have a `document`, a `page` and a `stretch`.

    They get a `link`, the dates, the metadata, `volume`, `date_from`, `printed_page` and a `citation`. The `dates`
    are those of their stretches, unless they are given.
    """
    check_link(run, link)
    stretches = rows["stretch"]
    listed = run.column("listed")[stretches]
    documents = run.catalogue().with_row_index("entry").filter(pl.col("entry").is_in(listed.unique().implode()))
    facts = listed.to_frame("entry").join(
        documents.select("entry", *run.facts).collect(), on="entry", maintain_order="left"
    )
    dates = pl.DataFrame([run.column(name)[stretches] for name in DATES]) if dates is None else dates
    origin = pl.when(run.column("from_text")[stretches]).then(pl.lit("text")).otherwise(pl.lit("metadata"))
    place = dates.select(
        date_from=pl.when(pl.col("date_start").is_not_null()).then(origin),
        printed_page=run.column("printed")[stretches].cast(pl.Int64),
    )
    names = rows.select("document", page=pl.coalesce("page", page_name(pl.col("document"))))
    own = pl.concat([names, dates, place, facts.select(pl.exclude(place.columns))], how="horizontal")
    place = place.with_columns(citation=_citations(own))
    rows = pl.concat([rows.with_columns(link=_links(own, link)), dates, place], how="horizontal")
    rows = with_facts(rows.with_columns(entry=listed), facts.unique("entry"), "entry")
    return rows.select(pl.exclude("entry", *place.columns), *place.columns)


def _links(rows: pl.DataFrame, template: str | None) -> pl.Series:
    rows = rows.with_columns(
        pl.col(name).alias(name[5:])
        for name in rows.columns
        if name.startswith("meta_") and name[5:] not in rows.columns and name != "meta_number"
    )
    needed = rows.select({"page", *placeholders_in(template or "")} & set(rows.columns))
    distinct = needed.unique()
    links = [page_link(row["page"], template, row) for row in distinct.iter_rows(named=True)]
    distinct = distinct.with_columns(pl.Series("the link", links, pl.String))
    return needed.join(distinct, on=needed.columns, how="left", nulls_equal=True, maintain_order="left")["the link"]


def _citations(rows: pl.DataFrame) -> pl.Series:
    """Such as: 1105, p. 204 (scan 210), 1661-08-17."""
    periods = rows.select(DATES).unique().drop_nulls()
    periods = periods.with_columns(
        pl.Series("the period", [period_text(*row) for row in periods.iter_rows()], pl.String)
    )
    page = pl.col("page")
    number = page.str.strip_prefix(pl.col("volume")).str.extract(r"^[-_ .](?:\pL{1,6}[-_ .]?)?0*(\d+)$")
    scan = pl.coalesce(pl.format("scan {}", number), page)
    place = pl.coalesce(pl.format("p. {} ({})", "printed_page", scan), scan)
    dated = rows.join(periods, on=DATES, how="left", maintain_order="left")
    return dated.select(pl.concat_str("volume", place, "the period", separator=", ", ignore_nulls=True)).to_series()
