"""A run, and the questions that it answers."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from voorval.corpus.destinations import check_output
from voorval.corpus.metadata import Metadata, MetadataSource
from voorval.errors import VoorvalError, counted
from voorval.files import StrPath
from voorval.files.results import save_table
from voorval.options import OneOrMany, check_range, names_in
from voorval.runs import pairs
from voorval.runs.counts import Counts, counted_by
from voorval.runs.filters import matching, warn_of_caveats
from voorval.runs.hits import Hits
from voorval.runs.manifest import Manifest
from voorval.runs.query import Query
from voorval.runs.reader import MarkedPage, documents_named, marked_page
from voorval.runs.stored import StoredRun

if TYPE_CHECKING:
    from voorval.runs.charts import Chart

CHART_SUFFIXES = (".png", ".svg")


class Run:
    """An archive's mentions and text, as `tag` stored them.

        run = voorval.Run("run")
        run.search(types="Sinking", near="schip", start=1660)
        run.stats(types="Uprising", by="year")

    The filters are those of the commands: `types`, `forms`, `status`, `relation`, `layer`, `start`, `end`, `overlap`,
    `documents`, `where`, `near`, `near_types`, `within` and `arguments`. A `Query` holds a set of them.
    """

    def __init__(self, path: StrPath, metadata: MetadataSource = None) -> None:
        """`metadata` takes the place of the run's own."""
        self.path = Path(path)
        self._metadata = Metadata.of(metadata)
        self._opened = (self._last_change(), StoredRun(path, self._metadata))

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        stored = self.stored
        documents = counted(stored.catalogue().select(pl.len()).collect().item(), "document")
        mentions = counted(stored.index().select(pl.len()).collect().item(), "mention")
        return f"<Run '{self.path}': {mentions} in {documents}{'' if stored.manifest['complete'] else ', unfinished'}>"

    @property
    def stored(self) -> StoredRun:
        """The run as it stands now, also if it was tagged again since it was opened."""
        change, stored = self._opened
        if change == self._last_change():
            stored.check()
        else:
            self._opened = (self._last_change(), StoredRun(self.path, self._metadata))
        return self._opened[1]

    @property
    def manifest(self) -> Manifest:
        """Its settings, inputs and failures, and whether it is complete."""
        return self.stored.manifest

    def search(
        self,
        query: Query | None = None,
        *,
        sort: str = "input",
        sample: int | None = None,
        seed: int = 0,
        limit: int | None = None,
        link: str | None = None,
        events: bool = False,
        place: str | None = None,
        participant: str | None = None,
        output: StrPath | None = None,
        metadata: MetadataSource = None,
        **filters: Any,
    ) -> pl.DataFrame:
        """The mentions that fit, with their context, dates and links. With `events`, the clustered events."""
        check_output(output)
        check_range("limit", limit, 0)
        run = self._with(metadata)
        if events or place or participant:
            if sample or link or run._metadata or sort not in ("input", "date"):
                raise VoorvalError("events go without --sample, --link and --metadata, and sort by date only.")
            from voorval.runs.events import search_events

            found = search_events(run.stored, Query.of(query, filters), place, participant, sort)[:limit]
        else:
            hits = run.hits(query, sort=sort, sample=sample, seed=seed, **filters)
            found = pl.concat(hits.rows(limit=limit, link=link))
        if output:
            save_table([found], output)
        return found

    def hits(
        self,
        query: Query | None = None,
        *,
        sort: str = "input",
        sample: int | None = None,
        seed: int = 0,
        **filters: Any,
    ) -> Hits:
        """As `search`, for more rows than fit in memory: the result has their `total`, and gives `rows()` in pieces."""
        stored = self.stored
        query = Query.of(query, filters)
        warn_of_caveats(stored, query)
        return Hits(stored, query, sort, sample, seed)

    def count(self, query: Query | None = None, **filters: Any) -> int:
        """How many mentions fit."""
        stored = self.stored
        query = Query.of(query, filters)
        warn_of_caveats(stored, query)
        return int(matching(stored, query).select(pl.len()).collect().item())

    def stats(
        self,
        query: Query | None = None,
        by: OneOrMany[str] = None,
        years: int = 1,
        *,
        cooccurrence: bool = False,
        output: StrPath | None = None,
        metadata: MetadataSource = None,
        **filters: Any,
    ) -> pl.DataFrame:
        """Counts, and rates per 10,000 words. `output` is a table, or a .png or .svg chart.

        `by` is type (the default), form, status, document, month, year, decade, period (of `years`) or a metadata
        column. With `cooccurrence`, the rows are pairs of types with the pages that they share.
        """
        is_chart = Path(output or "").suffix.lower() in CHART_SUFFIXES
        check_output(output, table=not is_chart)
        query = Query.of(query, filters)
        counts = self._with(metadata)._counts(query, by, years, cooccurrence)
        table = counts.table() if isinstance(counts, Counts) else counts
        if output and is_chart:
            from voorval.runs.charts import save_chart

            save_chart(counts, query.title, output)
        elif output:
            save_table([table], output)
        return table

    def chart(
        self,
        query: Query | None = None,
        by: OneOrMany[str] = None,
        years: int = 1,
        *,
        cooccurrence: bool = False,
        **filters: Any,
    ) -> "Chart":
        """What `stats` counts, as a picture for a notebook. `stats(output="chart.png")` saves one."""
        from voorval.runs.charts import Chart

        query = Query.of(query, filters)
        return Chart(self._counts(query, by, years, cooccurrence), query.title)

    def documents(self, name: str = "") -> pl.DataFrame:
        """Each `document` that has this in its name, with its number of `words` and its metadata."""
        return documents_named(self.stored, name).collect()

    def read(self, document: str | Mapping[str, Any], at: int | None = None, page: str | None = None) -> MarkedPage:
        """A page with its mentions: that of a row of `search`, the one of this id, or the one with the offset `at`."""
        if isinstance(document, str | int):
            return marked_page(self.stored, str(document), at or 0, page)._replace(chosen=at)
        return self.read(document["document"], document["start"])

    def _counts(self, query: Query, by: OneOrMany[str], years: int, cooccurrence: bool) -> Counts | pl.DataFrame:
        check_range("years", years, 1)
        if not cooccurrence:
            return counted_by(self.stored, query, names_in(by) or ["type"], years)
        if names_in(by) or years > 1:
            raise VoorvalError("--cooccurrence counts pairs of types, so it goes without --by and --years.")
        return pairs.cooccurrence(self.stored, query)

    def _with(self, metadata: MetadataSource) -> "Run":
        given = Metadata.of(metadata)
        return Run(self.path, given) if given else self

    def _last_change(self) -> list[tuple[int, int]]:
        """The manifest is replaced at every change, and mentions come into view just after it."""
        paths = [path for path in (self.path / "manifest.json", self.path / "mentions") if path.exists()]
        return [(status.st_mtime_ns, status.st_ino) for status in map(os.stat, paths)]
