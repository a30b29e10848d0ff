"""Passages of inputs or of a run, with their mentions and dates, as one kind of table."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import polars as pl

from voorval.corpus import Job, Notice, Reading
from voorval.corpus.frames import Texts, as_files
from voorval.corpus.inputs import Inputs, as_paths
from voorval.corpus.metadata import DATES, Describer, Metadata
from voorval.corpus.reading import NoticeHandler, raise_failure, read_traced
from voorval.corpus.shards import batches, listing, with_trace
from voorval.document import STATUSES, Document
from voorval.document.pages import page_spans
from voorval.errors import counted, warn
from voorval.files.frames import is_frame
from voorval.gold.passages import read_bare_lines
from voorval.gold.verdict_log import RIGHT, UNSURE, WRONG
from voorval.learn.recipe import Recipe
from voorval.lexicon import Ontology
from voorval.options import Options, listed, one_of
from voorval.runs.caveats import warn_of_caveats
from voorval.runs.events import AROUND
from voorval.runs.query import Query
from voorval.runs.source import dated_pages, source_mentions
from voorval.runs.stored import StoredRun, is_run
from voorval.runs.verdicts import has_verdicts, with_verdicts
from voorval.tagger import Tagger
from voorval.tagger.batch import Batch
from voorval.tagger.recipe import TaggerSource
from voorval.tagger.table import with_argument_column
from voorval.workers.progress import Progress

UNITS = ("document", "page", "mention")
_SPANS = pl.Schema({"document": pl.String, "page": pl.String, "start": pl.Int64, "text": pl.String})
MENTION = pl.Schema(
    {
        "start": pl.Int64(),
        "end": pl.Int64(),
        "text": pl.String(),
        "label": pl.String(),
        "layer": pl.String(),
        "score": pl.Float64(),
        "arguments": pl.String(),
        "trigger": pl.Int64(),
        "status": pl.String(),
        "verdict": pl.String(),
        "date_start": pl.Date(),
        "date_end": pl.Date(),
        "from_text": pl.Boolean(),
    }
)
"""The fields of a passage's mentions. The dates are those under which one stands in a run."""
_NO_DATES = [pl.lit(None, pl.Date).alias(name) for name in DATES]


class Collection:
    """The passages that `classify`, `sample` or `cluster` is asked to work on."""

    def __init__(self, inputs: Texts, lexicon: TaggerSource, options: Options, default_unit: str = "") -> None:
        """Takes the options that these share. With no default, the unit is the mention if types are asked for."""
        self.inputs = listed(inputs)
        self.recipe = Recipe.of(lexicon, options)
        self.types = self.recipe.type_names
        default_unit = default_unit or ("mention" if self.types else "document")
        self.unit = one_of(UNITS, options.one("unit", default_unit), "unit")
        """A run's documents come a page at a time."""
        self.around: int = options.one("around", AROUND)
        self.reading = Reading.of(options)
        self.metadata = Metadata.of(options.one("metadata"), self.recipe.language, self.reading.id_column)
        self.on_notice: NoticeHandler = options.one("on_notice", raise_failure)
        self.progress: bool = options.one("progress", True)
        self._tagging, self.classifiers = self.recipe.split()
        is_a_run = len(self.inputs) == 1 and not is_frame(self.inputs[0]) and is_run(as_paths(self.inputs)[0])
        self.run = StoredRun(self.inputs[0], self.metadata) if is_a_run else None

    @cached_property
    def tagger(self) -> Tagger:
        """For inputs that are no run."""
        return self._tagging.build()

    @property
    def ontology(self) -> Ontology:
        """The types of the mentions."""
        return self.run.ontology if self.run else self.tagger.ontology

    @property
    def place_columns(self) -> list[str]:
        """What is needed beside `document` to say where a passage is."""
        return [] if self.unit == "document" and not self.run else ["page", "start", "end"]

    def warn_of_idle_options(self, uses_lexicon: bool = False) -> None:
        """A run is not tagged again."""
        tagging = self._tagging
        if self.run and (tagging.variants or tagging.models or (listed(tagging.lexicons) and not uses_lexicon)):
            warn("A run has its own mentions, so -l, --variants and models of mentions do nothing here.")

    def frames(self, source_only: bool = False) -> Iterator[pl.DataFrame]:
        """`document`, `page`, `start`, `end`, `text`, the dates, and lists of its `mentions`.

        A run gives no mentions in its apparatus; with `source_only`, it gives spaces for that text too.
        """
        done = 0
        with (
            Progress("Reading", lambda: None, "passage", self.progress) as bar,
            as_files(None if self.run else self.inputs, self.reading) as paths,
        ):
            for spans, mentions in self._of_run(self.run, source_only) if self.run else self._of_inputs(paths):
                mentions = mentions.match_to_schema(
                    {"document": pl.String(), **MENTION}, missing_columns="insert", extra_columns="ignore"
                )
                spans = spans.with_columns(end=pl.col("start") + pl.col("text").str.len_chars())
                if self.unit == "mention":
                    spans = _around(spans, mentions.filter(layer="event"), self.around)
                done += spans.height
                if self.place_columns:
                    spans = spans.filter(pl.col("text").str.contains(r"\S"))
                yield _with_mentions(spans, mentions)
                bar.reach(done)

    def _of_run(self, run: StoredRun, source_only: bool) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        warn_of_caveats(run, Query(self.types))
        wanted = sorted(run.ontology.select(self.types))
        for part in run.parts:
            mentions = source_mentions(run, part)
            if has_verdicts(run):
                mentions = _as_judged(with_verdicts(run, mentions, Query()))
            if wanted:
                mentions = mentions.filter(pl.col("label").is_in(wanted) | (pl.col("layer") != "event"))
            # Only the documents with such events are read.
            documents = mentions.filter(layer="event")["document"] if self.unit == "mention" else None
            if documents is not None:
                mentions = mentions.filter(pl.col("document").is_in(documents.implode()))
            yield dated_pages(run, part, documents, source_only), with_argument_column(mentions)

    def _documents(self, inputs: Inputs, trace: deque[tuple[int, str]]) -> Iterator[Document]:
        paths = inputs.paths
        # Lines of text and labels have no header by which to know them.
        if len(paths) == 1 and paths[0].lower().endswith(".tsv"):
            rows = read_bare_lines(paths[0], self.reading)
            for row in rows:
                trace.append((0, f"{paths[0]}/{row.id}"))
                yield Document(row.id, row.text)
            if rows:
                return
        for found in read_traced(inputs, self.reading, trace):
            if isinstance(found, Notice):
                self.on_notice(found)
            elif isinstance(found, Document):
                yield found

    def _of_inputs(self, paths: list[str]) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        job = Job(self.tagger)
        inputs = Inputs(paths, self.reading, split=False)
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
            yield spans, with_argument_column(job.table(batch))
        if describer and describer.undescribed:
            warn(f"{counted(describer.undescribed, 'document')} found no row in the metadata.")


def _as_judged(mentions: pl.DataFrame) -> pl.DataFrame:
    """Without those that people found wrong, and with the type or the status that they gave."""
    verdict = pl.col("verdict")
    status = pl.col("status") if "status" in mentions.columns else pl.lit(None, pl.String)
    return mentions.filter(verdict.ne_missing(WRONG)).with_columns(
        label=pl.when(~verdict.is_in([RIGHT, UNSURE, *STATUSES])).then(verdict).otherwise("label"),
        status=pl.when(verdict.is_in(STATUSES)).then(verdict).otherwise(status),
    )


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
    bounds = stretches.agg(start.min(), end.max()).select("span", "start", "end")
    for span, own in groupby(bounds.iter_rows(), key=itemgetter(0)):
        text = spans["text"][span]
        offset = spans["start"][span]
        for _, first, last in own:
            a, b = with_reach(text, first - offset, last - offset, reach)
            rows.append((span, offset + a, offset + b, text[a:b]))
    cut = pl.DataFrame(rows, {"span": pl.UInt32, "start": pl.Int64, "end": pl.Int64, "text": pl.String}, orient="row")
    return spans.drop("text")[cut["span"]].with_columns(cut.drop("span")).select(spans.columns)


def with_reach(text: str, first: int, last: int, reach: int) -> tuple[int, int]:
    """The span with up to `reach` characters more on each side, cut at spaces."""
    start = max(first - reach, 0)
    if start and (space := text.find(" ", start, first)) >= 0:
        start = space + 1
    if last + reach >= len(text):
        return start, len(text)
    return start, max(text.rfind(" ", last, last + reach), last)


def _with_mentions(spans: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    own = _placed(spans, mentions).group_by("span").agg(mentions=pl.struct(MENTION.names()))
    joined = spans.with_row_index("span").join(own, on="span", how="left", maintain_order="left").drop("span")
    return joined.with_columns(pl.col("mentions").fill_null([]))


def event_labels() -> pl.Expr:
    """For a table of passages: the types of each one's events, as often as they occur."""
    mention = pl.element().struct
    return pl.col("mentions").list.eval(mention.field("label").filter(mention.field("layer") == "event"))
