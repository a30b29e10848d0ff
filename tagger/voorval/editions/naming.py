"""Tells from their names which documents may be the pages of one volume."""

import polars as pl

_ENDINGS = r"(?:\.[a-zA-Z][a-zA-Z0-9]{1,6})+$"
_CONTAINER_ENDINGS = r"(?i)(?:\.(?:zip|tar|t?gz|bz2|xz|csv|tsv|jsonl|parquet|xlsx))+$"
_PAGE_WORD = r"(?i:page|pagina|pag|scan|seq|folio|fol|image|img|p)"


def page_name(document: pl.Expr) -> pl.Expr:
    """What stands for the page of a document that names none: its file's name, without the ending."""
    return _last_step(document).str.replace(_ENDINGS, "")


def volumes_of(documents: pl.DataFrame) -> pl.DataFrame:
    """For documents with a `location`, a `page` and a `last_page`: `volume`, `series`, `number` and `is_scan`.

    Documents of one page, whose names differ only in a closing number, are of one series. Any other is one by itself.
    A volume is called after what the names of its scans share, or its file if that has pages, or else its folder.
    """
    location = pl.col("location")
    name = pl.col("name")
    stem = pl.col("stem")
    digits = pl.col("digits")
    is_one_page = pl.col("page").eq_missing(pl.col("last_page"))
    named = documents.with_columns(location.str.replace_all("\\", "/", literal=True))
    named = named.with_columns(name=page_name(location), folder=location.str.strip_suffix(_last_step(location)))
    named = named.with_columns(digits=pl.when(is_one_page).then(name.str.extract(r"([0-9]{1,9})[rv]?$")))
    unnumbered = name.str.strip_chars_end("rv").str.strip_chars_end("0123456789")
    named = named.with_columns(stem=pl.when(digits.is_not_null()).then(unnumbered).otherwise(name + "/"))
    series = (
        named.select("folder", "stem")
        .unique()
        .with_columns(
            shared=stem.str.replace(rf"(?:(?:^|[-_ .]){_PAGE_WORD})?[-_ .]*$", "").replace("", None),
            of_folder=_last_step(pl.col("folder").str.strip_chars_end("/")).str.replace(_CONTAINER_ENDINGS, ""),
            says_page=stem.str.contains(rf"(?:^|\PL){_PAGE_WORD}[-_ .]?$"),
        )
    )
    is_scan = (digits.str.contains("^0..") | pl.col("says_page") | pl.col("page").is_not_null()) & digits.is_not_null()
    own = pl.when(~is_one_page).then(name).when(is_scan).then("shared")
    return named.join(series, on=["folder", "stem"], maintain_order="left").select(
        volume=pl.coalesce(own, "of_folder"),
        series=(pl.col("folder") + stem).hash(),
        number=digits.cast(pl.UInt32).fill_null(0),
        is_scan=is_scan.fill_null(False),
    )


def _last_step(path: pl.Expr) -> pl.Expr:
    return path.str.split("/").list.last()
