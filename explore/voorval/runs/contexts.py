"""Reads the text around places in a run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from voorval.corpus.kept_text import line_ids_in
from voorval.document import Page
from voorval.runs.folder import number_of
from voorval.runs.layout import page_document
from voorval.runs.nearness import Occurrences, Reach
from voorval.runs.stored import StoredRun
from voorval.spelling.fold import Offsets
from voorval.tagger.batch import BATCH_SIZE, Batch
from voorval.tagger.table import as_an_item, context_spans, on_one_line
from voorval.tagger.words import Words
from voorval.wordindex.finding import FILE_SPAN

OPEN, CLOSE = "\ue000", "\ue001"
"""Around the marked words of a context. They are for private use, and a text's own are blanked."""
_CHARACTERS_AT_ONCE = 4 * BATCH_SIZE


class Excerpts:
    """Some rows with `at`, `stop` and `stretch`, and the pages that they lie on."""

    def __init__(self, run: StoredRun, rows: pl.DataFrame, pages: pl.DataFrame) -> None:
        self._run = run
        self.rows = rows
        self._pages = pages
        self._batch = Batch(
            [
                replace(page_document(text, has_markers), pages=(Page(0, page),), line_ids=line_ids_in(ids))
                for page, text, has_markers, ids in pages.select("page", "text", "has_markers", "line_ids").iter_rows()
            ]
        )
        self._owners = pages["at"].to_numpy().searchsorted(rows["at"].to_numpy(), "right") - 1
        self._shifts = (self._batch.starts - pages["at"].to_numpy())[self._owners]
        self._starts = rows["at"].to_numpy() + self._shifts
        self._ends = np.minimum(rows["stop"].to_numpy() + self._shifts, len(self._batch.text) - 1)

    def places(self) -> pl.DataFrame:
        """For rows that are words: `document`, `page`, `line`, `start`, `end` and `text`."""
        self._ends = self._word_ends(self._ends)
        pages = self._pages[self._owners]
        shifts = pages["start"] - self._batch.starts[self._owners]
        return pages.select(
            "document",
            "page",
            line=self._batch.pages_and_lines(self._starts)[1],
            start=shifts + self._starts,
            end=shifts + self._ends,
            text=self.texts(),
        )

    def texts(self) -> pl.Series:
        """Of the rows themselves."""
        return self._batch.slices(self._starts, self._ends)

    def contexts(
        self, width: int, nearby: Sequence[Occurrences] = (), within: int = 0, marked: bool = False
    ) -> pl.DataFrame:
        """`left` and `right`, in whole words. With words to look for `nearby`, those that are `near` too."""
        batch = self._batch
        limits = context_spans(batch, self._starts, self._ends, width)
        first, last = batch.folded.whole_words(*limits)
        first, last = np.minimum(first, self._starts), np.maximum(last, self._ends)
        words = self._words_nearby(nearby, within) if nearby else None
        sides = {"left": (first, self._starts), "right": (self._ends, last)}
        if marked:
            columns = {side: self._marked(*edges, words) for side, edges in sides.items()}
        else:
            columns = {side: batch.slices(*edges) for side, edges in sides.items()}
        found = pl.DataFrame({side: on_one_line(texts) for side, texts in columns.items()})
        if words is None:
            return found
        written = words.with_columns(text=batch.slices(words["start"].to_numpy(), words["end"].to_numpy()))
        near = written.group_by("row").agg(near=as_an_item(pl.col("text")).unique(maintain_order=True).str.join("; "))
        return found.with_row_index("row").join(near, on="row", how="left", maintain_order="left").drop("row")

    def _words_nearby(self, nearby: Sequence[Occurrences], within: int) -> pl.DataFrame:
        reach = Reach.of(self._run, self.rows, within)
        pieces = []
        for occurrences in nearby:
            rows, found = occurrences.near(reach)
            starts, ends = (occurrences.rows[name].to_numpy()[found] + self._shifts[rows] for name in ("at", "stop"))
            pieces.append(pl.DataFrame({"row": rows.astype(np.uint32), "start": starts, "end": self._word_ends(ends)}))
        return pl.concat(pieces).sort("row", "start")

    def _marked(self, starts: Offsets, ends: Offsets, words: pl.DataFrame | None) -> pl.Series:
        text = self._batch.text.replace(OPEN, " ").replace(CLOSE, " ")
        pieces: list[list[str]] = [[] for _ in starts]
        done = starts.tolist()
        for row, start, end in () if words is None else words.iter_rows():
            if done[row] <= start and end <= ends[row]:
                pieces[row] += [text[done[row] : start], OPEN, text[start:end], CLOSE]
                done[row] = end
        texts = ["".join(own) + text[at:end] for own, at, end in zip(pieces, done, ends.tolist(), strict=True)]
        return pl.Series(texts, dtype=pl.String)

    def _word_ends(self, stops: Offsets) -> Offsets:
        """The index knows how long a word is, but not how it is broken."""
        folded = self._batch.folded
        words = Words.of(folded)
        own = words.starts.searchsorted(folded.offsets(stops - 1), "right") - 1
        return folded.source_offsets(words.ends[own] - 1) + 1


def excerpts_of(run: StoredRun, rows: pl.DataFrame) -> Iterator[Excerpts]:
    """At least one, each of a few megabytes of text. Their rows keep their order in `number`."""
    edges = {name: run.column(name)[rows["stretch"]] for name in ("page_at", "page_end")}
    rows = rows.with_row_index("number").with_columns(**edges).sort("at")
    size = (pl.col("page_end") - pl.col("page_at")) * pl.col("page_at").is_first_distinct()
    groups = rows.with_columns(group=size.cum_sum() // _CHARACTERS_AT_ONCE).partition_by("group")
    for own in groups or [rows]:
        yield Excerpts(run, own, pages_at(run, own["page_at"].unique(maintain_order=True)))


def pages_at(run: StoredRun, places: pl.Series) -> pl.DataFrame:
    """The rows of text that begin at these places, which are in order."""
    scans = [run.scan("texts", run.parts[:1]).head(0)]
    for (number,), own in places.to_frame("at").group_by(
        pl.col("at").floordiv(FILE_SPAN).alias("part"), maintain_order=True
    ):
        local = own["at"] % FILE_SPAN
        texts = run.scan("texts", [run.parts[number]]).filter(pl.col("at").is_between(local[0], local[-1]))
        scans.append(texts.filter(pl.col("at").is_in(local.implode())).with_columns(pl.col("at") + number * FILE_SPAN))
    return pl.concat(pl.collect_all(scans))


def with_contexts(run: StoredRun, rows: pl.DataFrame, width: int) -> pl.DataFrame:
    """Rows of the run's index, with `left` and `right`."""
    spans = rows.select("at", "stretch", stop=pl.col("at") + pl.col("end") - pl.col("start"))
    pieces = (own.contexts(width).with_columns(own.rows["number"]) for own in excerpts_of(run, spans))
    return rows.hstack(pl.concat(pieces).sort("number").drop("number"))


def run_places(run: StoredRun, documents: Iterable[str], offsets: Iterable[int]) -> pl.DataFrame:
    """For each offset of a document: `at`, `stretch` and `page_end`. They are null if the run lacks the document."""
    asked = pl.DataFrame(
        {"doc": list(map(number_of, documents)), "offset": list(offsets)}, dict.fromkeys(("doc", "offset"), pl.Int64)
    )
    numbers = run.column("doc").is_in(asked["doc"].implode()).arg_true()
    stretches = pl.DataFrame([run.column(name)[numbers] for name in ("doc", "start", "at", "page_end")])
    found = (
        asked.with_row_index("order")
        .sort("offset")
        .join_asof(
            stretches.with_columns(stretch=numbers).sort("start"),
            left_on="offset",
            right_on="start",
            by="doc",
            check_sortedness=False,
        )
    )
    return found.sort("order").select(pl.col("at") + pl.col("offset") - pl.col("start"), "stretch", "page_end")
