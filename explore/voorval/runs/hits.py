"""The rows of a search, in order."""

from collections.abc import Iterator

import polars as pl

from voorval.lexicon.links import page_link
from voorval.options import check_range, one_of
from voorval.runs.filters import matching, require_dates
from voorval.runs.query import Query
from voorval.runs.stored import StoredRun
from voorval.tagger.table import with_facts

ORDERS = ("input", "date", "document", "form", "label", "left", "right", "score")
_ROWS_AT_ONCE = 200_000


class Hits:
    """The mentions that fit a query, in order. Only the rows that are asked for are read whole."""

    def __init__(
        self, run: StoredRun, query: Query, order: str = "input", sample: int | None = None, seed: int = 0
    ) -> None:
        order = one_of(ORDERS, order, "sort")
        check_range("sample", sample, 1)
        self._run = run
        found = matching(run, query)
        if order == "date":
            require_dates(run)
            found = found.join(run.catalogue().select("doc", "date_start"), on="doc", how="left")
        keys = {
            "input": pl.lit(0),
            "date": pl.col("date_start"),
            "score": -pl.col("score"),
            "left": pl.col("left").str.tail(24).str.strip_chars().str.to_lowercase().str.reverse(),
            "right": pl.col("right").str.head(24).str.strip_chars().str.to_lowercase(),
        }
        position = pl.col("part").cast(pl.Enum(run.parts)).to_physical().cast(pl.Int64) * (1 << 32) + pl.col("row")
        self._keys = found.select(key=keys.get(order, pl.col(order)), position=position).collect()
        self._by = ["position"] if order == "input" else ["key", "position"]
        self.total = self._keys.height
        if sample is not None and sample < self.total:
            self._keys = self._keys.sort("position").sample(sample, seed=seed)

    def rows(self, offset: int = 0, limit: int | None = None, link: str | None = None) -> Iterator[pl.DataFrame]:
        """At least one frame: the mention table with context, links and metadata."""
        keys = self._keys.lazy().sort(self._by, nulls_last=True)
        positions = (keys if limit is None else keys.head(offset + limit)).collect()["position"][offset:]
        for start in range(0, max(len(positions), 1), _ROWS_AT_ONCE):
            yield self._fetch(positions[start : start + _ROWS_AT_ONCE], link)

    def _fetch(self, positions: pl.Series, link: str | None) -> pl.DataFrame:
        run = self._run
        wanted = pl.DataFrame(
            {"part": pl.Series(run.parts)[positions // (1 << 32)], "row": (positions % (1 << 32)).cast(pl.UInt32)}
        )
        index = run.index(wanted["part"].unique().to_list() or run.parts[:1]).filter(
            pl.col("row").is_in(wanted["row"].implode())
        )
        rows = wanted.join(index.collect(), on=["part", "row"], maintain_order="left")
        links = {page: page_link(page, link) for page in rows["page"].drop_nulls().unique()}
        rows = rows.with_columns(link=pl.col("page").replace_strict(links, default=None, return_dtype=pl.String))
        if run.metadata:
            documents = run.catalogue().filter(pl.col("doc").is_in(rows["doc"].implode()))
            facts = documents.select("doc", *run.metadata.columns).unique("doc").collect()
            rows = with_facts(rows, facts, "doc")
        rows = rows.drop("part", "row", "doc")
        return rows if run.has_models else rows.drop("arguments")
