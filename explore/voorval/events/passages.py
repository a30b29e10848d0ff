"""Passages of inputs or of a run, with their mentions and dates, as one kind of table."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from voorval.corpus import Job, Notice, Reading
from voorval.corpus.inputs import Inputs, Paths, as_paths
from voorval.corpus.metadata import DATES, Describer, Metadata
from voorval.corpus.reading import NoticeHandler, raise_failure, read_traced
from voorval.corpus.shards import batches, listing, with_trace
from voorval.document import Document
from voorval.document.pages import page_spans
from voorval.errors import counted, warn
from voorval.events.defaults import AROUND
from voorval.learn.labelled import labelled_rows
from voorval.runs.run import Run, is_run
from voorval.runs.search import Query, warn_of_caveats
from voorval.tagger import LexiconTagger, Tagger
from voorval.tagger.base import with_arguments
from voorval.tagger.batch import Batch
from voorval.workers.progress import Progress

_SPANS = pl.Schema({"document": pl.String, "page": pl.String, "start": pl.Int64, "text": pl.String})
_MENTION = ("document", "start", "end", "text", "label", "layer", "score", "arguments")
_NO_DATES = [pl.lit(None, pl.Date).alias(name) for name in DATES]


@dataclass(frozen=True)
class Collection:
    """Where passages come from, and how large they are."""

    paths: Paths
    unit: str = "document"
    """Or "page"; or "mention", for the text around events. A run's documents come a page at a time."""
    around: int = AROUND
    tagger: Tagger | None = None
    types: tuple[str, ...] = ()
    """In a run, the events that count."""
    metadata: Metadata | None = None
    reading: Reading = field(default_factory=Reading)
    on_notice: NoticeHandler = raise_failure
    progress: bool = False

    def run(self) -> Run | None:
        return self._run

    @cached_property
    def _run(self) -> Run | None:
        paths = as_paths(self.paths)
        return Run(paths[0], self.metadata) if len(paths) == 1 and is_run(paths[0]) else None

    def frames(self) -> Iterator[pl.DataFrame]:
        """`document`, `page`, `start`, `end`, `text`, the dates, and lists of its `mentions`."""
        run = self.run()
        done = 0
        with Progress("Reading", lambda: None, "passage", self.progress) as bar:
            for spans, mentions in self._of_run(run) if run else self._of_inputs():
                spans = spans.with_columns(end=pl.col("start") + pl.col("text").str.len_chars())
                if self.unit == "mention":
                    spans = _around(spans, mentions.filter(layer="event"), self.around)
                every_one = self.unit == "document" and not run
                yield _with_mentions(spans.filter(pl.col("text").str.contains(r"\S") | every_one), mentions)
                bar.reach(done := done + spans.height)

    def _of_run(self, run: Run) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        warn_of_caveats(run, Query(self.types))
        dates = run.documents().select("document", *DATES).collect() if run.metadata else None
        wanted = sorted(run.ontology.select(self.types))
        for part in run.parts:
            spans = run.folder.scan("texts", [part]).collect()
            mentions = run.index([part]).select(_MENTION)
            if wanted:
                mentions = mentions.filter(pl.col("label").is_in(wanted) | (pl.col("layer") != "event"))
            dated = (
                spans.with_columns(_NO_DATES)
                if dates is None
                else spans.join(dates, on="document", how="left", maintain_order="left")
            )
            yield dated, mentions.collect()

    def _documents(self, inputs: Inputs, trace: deque[tuple[int, str]]) -> Iterator[Document]:
        paths = inputs.paths
        # Lines of text and labels have no header by which to know them.
        if len(paths) == 1 and paths[0].lower().endswith(".tsv"):
            rows = labelled_rows(paths[0], self.reading, bare=True)
            for row in rows or ():
                trace.append((0, f"{paths[0]}/{row.id}"))
                yield Document(row.id, row.text)
            if rows:
                return
        for found in read_traced(inputs, self.reading, trace):
            if isinstance(found, Notice):
                self.on_notice(found)
            elif isinstance(found, Document):
                yield found

    def _of_inputs(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        job = Job(self.tagger or LexiconTagger())
        inputs = Inputs(self.paths, self.reading, split=False)
        describer = Describer(self.metadata, inputs.paths) if self.metadata else None
        trace: deque[tuple[int, str]] = deque()
        for documents in batches(self._documents(inputs, trace)):
            assert isinstance(documents, list)
            rows = [
                (document.id, page, start, document.text[start:end])
                for document in documents
                for page, start, end in (page_spans(document) if self.unit != "document" else [_whole(document)])
            ]
            spans = pl.DataFrame(rows, _SPANS, orient="row")
            batch = Batch(documents)
            listed = with_trace(listing(batch, True), batch, trace)
            if describer:
                dates = describer.describe(listed).select("document", *DATES)
                spans = spans.join(dates, on="document", how="left", maintain_order="left")
            else:
                spans = spans.with_columns(_NO_DATES)
            yield spans, with_arguments(job.table(batch)).select(_MENTION)
        if describer and describer.undescribed:
            warn(f"{counted(describer.undescribed, 'document')} found no row in the metadata.")


def _whole(document: Document) -> tuple[str | None, int, int]:
    return document.pages[0].id if document.pages else None, 0, len(document.text)


def _placed(spans: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """The mentions, each with the number of the span that it starts in."""
    numbered = spans.with_row_index("span").select("document", "span", "start", span_end="end").sort("start")
    joined = mentions.sort("start").join_asof(numbered, on="start", by="document", check_sortedness=False)
    return joined.filter(pl.col("start") < pl.col("span_end"))


def _around(spans: pl.DataFrame, events: pl.DataFrame, reach: int) -> pl.DataFrame:
    """The text on both sides of events, in whole words. Stretches that would overlap are one."""
    start = pl.col("start")
    end = pl.col("end")
    found = _placed(spans, events).sort("span", "start")
    apart = (pl.col("span") != pl.col("span").shift()) | (start - end.shift() > 2 * reach)
    stretches = found.group_by("span", apart.fill_null(True).cum_sum().alias("number"), maintain_order=True)
    rows = []
    for span, first, last in stretches.agg(start.min(), end.max()).select("span", "start", "end").iter_rows():
        text = spans["text"][span]
        offset = spans["start"][span]
        a = text.find(" ", first - offset - reach, first - offset) + 1 if first - offset > reach else 0
        a = a or max(first - offset - reach, 0)
        b = (
            max(text.rfind(" ", last - offset, last - offset + reach), last - offset)
            if last - offset + reach < len(text)
            else len(text)
        )
        rows.append((span, offset + a, offset + min(b, len(text)), text[a:b]))
    cut = pl.DataFrame(rows, {"span": pl.UInt32, "start": pl.Int64, "end": pl.Int64, "text": pl.String}, orient="row")
    return spans.drop("text")[cut["span"]].with_columns(cut.drop("span")).select(spans.columns)


def _with_mentions(spans: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    own = _placed(spans, mentions).group_by("span").agg(mentions=pl.struct(_MENTION[1:]))
    joined = spans.with_row_index("span").join(own, on="span", how="left", maintain_order="left").drop("span")
    return joined.with_columns(pl.col("mentions").fill_null([]))


def event_labels() -> pl.Expr:
    """For a table of passages: the types of each one's events, as often as they occur."""
    mention = pl.element().struct
    return pl.col("mentions").list.eval(mention.field("label").filter(mention.field("layer") == "event"))
