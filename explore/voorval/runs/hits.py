"""The rows of a search, in order."""

from collections.abc import Iterator

import polars as pl

from voorval.options import check_range, one_of
from voorval.runs.citing import check_link, cited
from voorval.runs.contexts import excerpts_of
from voorval.runs.query import NEARBY, PAGE, Query
from voorval.runs.scope import require_dates
from voorval.runs.selection import Selection
from voorval.runs.stored import StoredRun
from voorval.runs.verdicts import has_verdicts, lots, with_verdicts
from voorval.tagger.found import FOUND
from voorval.wordindex.finding import FILE_SPAN

ORDERS = ("input", "date", "document", "form", "label", "left", "right", "score", "random")
_ROWS_AT_ONCE = 200_000
_SORTED_BY = 24
"""Characters of context."""
_INNER = ("row", "part", "doc", "at", "stop", "stretch", "position", "outcome")


class Hits:
    """The hits of a query, in order. Only the rows that are asked for are read whole."""

    def __init__(
        self, run: StoredRun, query: Query, order: str = "input", sample: int | None = None, seed: int = 0
    ) -> None:
        order = one_of(ORDERS, order, "sort")
        check_range("sample", sample, 1)
        self._run = run
        self._query = query
        columns = ["position", *(["doc", "start"] if sample or order == "random" else [])]
        columns += {"left": ["at", "stop"], "right": ["at", "stop"]}.get(order, [order] if order in FOUND else [])
        self.selection = Selection(run, query, columns)
        found = self.selection.rows
        self.total = found.height
        if sample is not None:
            found = found.bottom_k(sample, by=[lots(found, seed), "position"])
        self._keys = found if order == "input" else found.with_columns(key=self._sort_keys(found, order, seed))
        self._by = ["position"] if order == "input" else ["key", "position"]

    def keep_to(self, stretches: slice) -> None:
        """Leave out the hits that lie in other stretches."""
        self._keys = self._keys.filter(pl.col("stretch").is_between(stretches.start, stretches.stop, "left"))

    def _sort_keys(self, found: pl.DataFrame, order: str, seed: int) -> pl.Series:
        run = self._run
        if order == "date":
            require_dates(run)
            return run.column("date_start")[found["stretch"]]
        if order == "document":
            names = run.catalogue().select(pl.col("document").rank("ordinal")).collect().to_series()
            return names[run.column("listed")[found["stretch"]]]
        if order in ("left", "right"):
            sides = (own.contexts(2 * _SORTED_BY).select(own.rows["number"], order) for own in excerpts_of(run, found))
            words = pl.concat(sides).sort("number")[order].str.strip_chars().str.to_lowercase()
            return words.str.reverse() if order == "left" else words
        return lots(found, seed) if order == "random" else -found[order] if order == "score" else found[order]

    def rows(
        self,
        offset: int = 0,
        limit: int | None = None,
        link: str | None = None,
        context: int | None = None,
        marked: bool = False,
    ) -> Iterator[pl.DataFrame]:
        """At least one frame: the mention table with context, links, dates and metadata.

        The `context` reaches as far as `near` does, unless it is given. With `marked`, the words near are marked in it.
        """
        check_range("context", context, 0, PAGE)
        check_link(self._run, link)
        if context is None:
            context = min(max(NEARBY, self._query.within if self._query.near else 0), PAGE)
        keys = self._keys.lazy().sort(self._by, nulls_last=True)
        wanted = (keys if limit is None else keys.head(offset + limit)).collect()[offset:]
        for start in range(0, max(wanted.height, 1), _ROWS_AT_ONCE):
            yield self._fetch(wanted[start : start + _ROWS_AT_ONCE], link, context, marked)

    def _fetch(self, wanted: pl.DataFrame, link: str | None, context: int, marked: bool) -> pl.DataFrame:
        run = self._run
        query = self._query
        rows = self._words(wanted) if query.is_of_words else self._mentions(wanted["position"])
        pieces = []
        for own in excerpts_of(run, rows.select("at", "stop", "stretch")):
            places = own.places() if query.is_of_words else own.rows.select()
            contexts = own.contexts(context, self.selection.nearby, query.within, marked)
            pieces.append(contexts.with_columns(own.rows["number"], *places))
        read = pl.concat(pieces).sort("number").drop("number")
        rows = cited(run, rows.with_columns(read.drop("near", strict=False)), link).with_columns(
            read.select(pl.col("^near$"))
        )
        if has_verdicts(run):
            rows = with_verdicts(
                run, rows.rename({"verdict": "meta_verdict", "note": "meta_note"}, strict=False), query
            )
        return rows.drop(_INNER, strict=False)

    def _mentions(self, positions: pl.Series) -> pl.DataFrame:
        run = self._run
        parts = [run.parts[number] for number in (positions // FILE_SPAN).unique()] or run.parts[:1]
        index = run.index(parts).filter(pl.col("row").is_in((positions % FILE_SPAN).cast(pl.UInt32).implode()))
        rows = positions.to_frame().join(index.collect(), on="position", maintain_order="left")
        rows = rows.with_columns(stop=pl.col("at") + pl.col("end") - pl.col("start"))
        return rows if run.has_models else rows.drop("arguments")

    def _words(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """In the columns of the mention table, of which the text has yet to fill the first."""
        assert self.selection.sought
        found = wanted.select("at").join(self.selection.sought.everywhere, on="at", maintain_order="left")
        blanks = dict.fromkeys(("document", "page", "line", "start", "end", "text"), pl.String) | FOUND
        rows = found.with_columns(pl.lit(None, kind).alias(name) for name, kind in blanks.items())
        rows = rows.with_columns(self._run.column("doc")[found["stretch"]], form=found["spelling"].cast(pl.String))
        return rows.with_columns(source=pl.lit("text")).drop("spelling", "asked")
