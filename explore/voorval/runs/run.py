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
from voorval.files.frames import Table
from voorval.files.results import save_table
from voorval.files.workbooks import cell_text
from voorval.options import OneOrMany, check_range, names_in
from voorval.runs import pairs
from voorval.runs.caveats import warn_of_caveats
from voorval.runs.counts import Counts, counted_by
from voorval.runs.hits import Hits
from voorval.runs.judging import FOR_PEOPLE, sheet_to_judge, take_sheet, unjudged
from voorval.runs.manifest import Manifest
from voorval.runs.provenance import provenance
from voorval.runs.query import Query, When
from voorval.runs.reader import MarkedPage, marked_page
from voorval.runs.selection import Selection
from voorval.runs.shelves import documents_named, place_of_day, place_of_page, volume_table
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
    `documents`, `where`, `text`, `near`, `near_types`, `within`, `exact`, `without`, `arguments`, `apparatus` and
    `verdict`. A `Query` holds a set of them.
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
        context: int | None = None,
        events: bool = False,
        place: str | None = None,
        participant: str | None = None,
        output: StrPath | None = None,
        metadata: MetadataSource = None,
        **filters: Any,
    ) -> pl.DataFrame:
        """The mentions or words that fit, with their context, dates and links. With `events`, the clustered events."""
        check_output(output)
        check_range("limit", limit, 0)
        run = self._with(metadata)
        query = Query.of(query, filters)
        if events or place or participant:
            if sample or context or run._metadata or sort not in ("input", "date"):
                raise VoorvalError("events go without --sample, --context and --metadata, and sort by date only.")
            from voorval.runs.events import search_events

            found = search_events(run.stored, query, place, participant, sort, link)[:limit]
        else:
            found = pl.concat(run.hits(query, sort=sort, sample=sample, seed=seed).rows(0, limit, link, context))
        if output:
            options = {"events": events, "place": place, "participant": participant, "sample": sample, "seed": seed}
            save_table([found], output, about=provenance(run.stored, "search", query, options | {"limit": limit}))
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
        hits = Hits(self.stored, Query.of(query, filters), sort, sample, seed)
        _warn(hits.selection)
        return hits

    def count(self, query: Query | None = None, **filters: Any) -> int:
        """How many hits there are."""
        selection = Selection(self.stored, Query.of(query, filters))
        _warn(selection)
        return selection.rows.height

    def spellings(self, query: Query | None = None, **filters: Any) -> pl.DataFrame:
        """Those of `text` and `near` that the hits have, with their counts. `without` drops some."""
        return Selection(self.stored, Query.of(query, filters)).spellings

    def to_judge(
        self,
        query: Query | None = None,
        *,
        size: int = 50,
        link: str | None = None,
        context: int | None = None,
        output: StrPath | None = None,
        **filters: Any,
    ) -> pl.DataFrame:
        """The next hits of a random sample, with an empty `verdict` and `note`. `judge` takes them back."""
        check_output(output)
        check_range("size", size, 1)
        query = Query.of(query, filters)
        hits = unjudged(self.stored, query)
        _warn(hits.selection)
        sheet = sheet_to_judge(hits, size, link, context)
        if output:
            save_table([sheet], output, for_people=FOR_PEOPLE, bom=True, about=provenance(self.stored, "judge", query))
        return sheet

    def judge(self, sheet: Table, curator: str | None = None) -> int:
        """Record the verdicts in a file or a frame from `to_judge` or `search`. Returns how many were new."""
        return take_sheet(self.stored, sheet, curator)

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

        `by` is type (the default), form, status, document, volume, month, year, decade, period (of `years`) or a
        metadata column. With `cooccurrence`, the rows are pairs of types with the pages that they share.
        """
        return self.counts(query, by, years, cooccurrence=cooccurrence, output=output, metadata=metadata, **filters)[0]

    def counts(
        self,
        query: Query | None = None,
        by: OneOrMany[str] = None,
        years: int = 1,
        *,
        cooccurrence: bool = False,
        output: StrPath | None = None,
        metadata: MetadataSource = None,
        **filters: Any,
    ) -> tuple[pl.DataFrame, Counts | None]:
        """As `stats`, with the object that the table came from, which has its notes."""
        is_chart = Path(output or "").suffix.lower() in CHART_SUFFIXES
        check_output(output, table=not is_chart)
        query = Query.of(query, filters)
        run = self._with(metadata)
        counts = run._counts(query, by, years, cooccurrence)
        table = counts.table() if isinstance(counts, Counts) else counts
        options = {"by": ",".join(names_in(by)), "years": years > 1 and years, "cooccurrence": cooccurrence}
        about = provenance(run.stored, "stats", query, options) if output else {}
        if output and is_chart:
            from voorval.runs.charts import save_chart

            save_chart(counts, query.title, output, about)
        elif output:
            save_table([table], output, about=about)
        return table, counts if isinstance(counts, Counts) else None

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

    def volumes(self) -> pl.DataFrame:
        """Each `volume` with its dates, its `pages` and its `words`."""
        return volume_table(self.stored)

    def read(
        self,
        document: str | Mapping[str, Any] | None = None,
        at: int | None = None,
        page: str | int | None = None,
        *,
        volume: str | None = None,
        day: When = None,
    ) -> MarkedPage:
        """A page with its mentions: that of a row of `search`, the one of this id, or the one with the offset `at`.

        Without a document, it is that of a `day`, or the `page` of a `volume`.
        """
        if isinstance(document, str | int):
            return marked_page(self.stored, str(document), at or 0, None if page is None else str(page))._replace(
                chosen=at
            )
        if document is not None:
            return self.read(document["document"], document["start"])
        if day:
            return marked_page(self.stored, *place_of_day(self.stored, cell_text(day), volume))
        if not (volume and page):
            raise VoorvalError("name a document, a day, or a volume and a page.")
        return marked_page(self.stored, *place_of_page(self.stored, volume, str(page)))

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


def _warn(selection: Selection) -> None:
    warn_of_caveats(selection.run, selection.query, selection.notes())
