"""One function tags one shard. Pools and clusters only decide where it runs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from voorval.corpus.kept_text import TEXT_SCHEMA, text_rows
from voorval.corpus.reading import Excerpt, read, read_traced
from voorval.corpus.sources import Item, ManyRows, Notice, Part, Source
from voorval.corpus.unpack import printable
from voorval.document import Document
from voorval.formats.left_out import LeftOut
from voorval.formats.options import Reading
from voorval.tagger import LexiconTagger, Tagger
from voorval.tagger.batch import Batch, RowBatch, in_batches
from voorval.tagger.recipe import TaggerSource
from voorval.tagger.table import mention_table
from voorval.workers.pool import Pool

SHARD_SIZE = 4 << 20
# What opening a file costs, in bytes of text that could be tagged in that time.
_FILE_COST = 4096
_XML_DISCOUNT = 6
SEAM = pl.Struct({"stamp": pl.Int64, "next": pl.Int64, "offset": pl.Int64, "page": pl.String, "line": pl.Int64})

Position = tuple[int, str | None, int]
"""An offset, its page and its line number."""


@dataclass(frozen=True)
class Job:
    """All that a worker needs to tag a shard."""

    tagger: Tagger
    reading: Reading = field(default_factory=Reading)
    context: int = 0
    traced: bool = False
    """Whether to note where each document lies, as metadata needs."""
    for_run: bool = False
    """Whether to keep the texts too."""

    @classmethod
    def of(cls, tagger: "Job | TaggerSource") -> "Job":
        """A job for a lexicon or a tagger. A job stands for itself."""
        if isinstance(tagger, Job):
            return tagger
        return cls(tagger if isinstance(tagger, Tagger) else LexiconTagger(tagger))

    def table(self, batch: Batch) -> pl.DataFrame:
        """The mention table of a batch."""
        return mention_table(self.tagger, batch, context=self.context, boxes=self.reading.boxes)


class Seam(NamedTuple):
    """What is needed to continue the offsets, pages and lines of a long text from one part to the next."""

    part: Part
    first_line: int
    """The number that the part's own count gave its first line."""
    end: Position


class Tagged(NamedTuple):
    """What tagging one batch gave."""

    mentions: pl.DataFrame
    documents: pl.DataFrame
    """See `listing`."""
    texts: pl.DataFrame | None = None
    seam: Seam | None = None
    left_out: Mapping[str, int] = {}
    """Words, by kind."""


def shards(items: Iterable[Item], growing: bool = False) -> Iterator[list[Item]]:
    """The items in lists of about equal work.

    With `growing`, later shards are up to four times as large, so that a large run has few files.
    """
    shard: list[Item] = []
    size = 0
    limit = SHARD_SIZE
    for item in items:
        shard.append(item)
        size += _FILE_COST
        if isinstance(item, Source):
            size += item.size // _XML_DISCOUNT if item.held is None and item.name.endswith("xml") else item.size
        if size >= limit:
            yield shard
            shard = []
            size = 0
            if growing:
                limit = min(limit + SHARD_SIZE // 8, 4 * SHARD_SIZE)
    if shard:
        yield shard


def located(shard: list[Item], pool: Pool) -> list[Item]:
    """The shard, with absolute paths if its worker is on another machine."""
    return [item.absolute() if isinstance(item, Source) else item for item in shard] if pool.remote else shard


def shard_name(shard: list[Item]) -> str:
    """What a message calls a shard."""
    return " to ".join(dict.fromkeys((shard[0].place, shard[-1].place)))


def tag_shard(
    job: Job, shard: list[Item], on_texts: Callable[[pl.DataFrame, Batch], None] | None = None
) -> list[Tagged | Notice]:
    """Read and tag a shard's sources. For a run, `on_texts` sees each batch with its rows of text."""
    # Freeing one large block tells glibc to keep the batches' buffers, not to fault them in anew each time.
    np.empty(30 << 20, np.uint8)
    trace: deque[tuple[int, str]] = deque()
    is_traced = job.traced or job.for_run
    results: list[Tagged | Notice] = []
    for group in batches(read_traced(shard, job.reading, trace) if is_traced else read(shard, job.reading)):
        if isinstance(group, Notice):
            results.append(group)
            continue
        if isinstance(group, Excerpt):
            batch = Batch([group.document])
            tagged = tag_excerpt(job, batch, group)
        else:
            batch = Batch(group)
            tagged = Tagged(job.table(batch), listing(batch, True), left_out=LeftOut.of(group))
        if is_traced:
            tagged = tagged._replace(documents=with_trace(tagged.documents, batch, trace))
        if job.for_run:
            bounds = [(group.start, group.end)] if isinstance(group, Excerpt) else [(0, len(d.text)) for d in group]
            tagged = _with_texts(tagged, batch, bounds)
        if on_texts and tagged.texts is not None:
            on_texts(tagged.texts, batch)
        results.append(tagged)
    return results


def tag_any_shard(job: Job, shard: list[Item]) -> list[Tagged | Notice]:
    """As `tag_shard`, also if some of the sources hold many rows. Not for a run."""
    results: list[Tagged | Notice] = []
    others: list[Item] = []
    for item in shard:
        if isinstance(item, Source) and isinstance(item.held, ManyRows):
            results += [*tag_shard(job, others), _tag_rows(job, item.held, item.table)]
            others = []
        else:
            others.append(item)
    return results + tag_shard(job, others)


def _tag_rows(job: Job, rows: ManyRows, table: str) -> Tagged:
    batch = RowBatch(rows.ids, rows.texts)
    documents = listing(batch, True)
    if job.traced:
        location = pl.lit(f"{printable(table)}/") + pl.col("document")
        documents = documents.with_columns(last_page="page", item=pl.lit(0, pl.Int64), location=location)
    return Tagged(job.table(batch), documents)


def batches(items: Iterable[Document | Excerpt | Notice]) -> Iterator[list[Document] | Excerpt | Notice]:
    """What is read, as it is tagged: whole documents together, and each part of a long text alone."""
    return in_batches(items, in_turn=Excerpt)


def listing(batch: Batch, first: bool) -> pl.DataFrame:
    """Each `document` with its first `page`, and whether this is its `first` part."""
    pages = pl.Series([None], dtype=pl.String).new_from_index(0, len(batch.ids))
    if batch.structured:
        pages = pl.Series([d.pages[0].id if d.pages else None for d in batch.documents], dtype=pl.String)
    return pl.DataFrame({"document": batch.ids, "page": pages, "first": np.full(len(pages), first)})


def with_trace(documents: pl.DataFrame, batch: Batch, trace: deque[tuple[int, str]]) -> pl.DataFrame:
    """A batch's listing with each document's `last_page`, and its `item` and `location` off the front of the trace."""
    own = [trace.popleft() for _ in batch.documents]
    return documents.with_columns(
        last_page=pl.Series([d.pages[-1].id if d.pages else None for d in batch.documents], dtype=pl.String),
        item=pl.Series([number for number, _ in own], dtype=pl.Int64),
        location=pl.Series([location for _, location in own], dtype=pl.String),
    )


def tag_excerpt(job: Job, batch: Batch, excerpt: Excerpt) -> Tagged:
    """The mentions that start in the part itself, with offsets from its start."""
    table = job.table(batch).filter(pl.col("start").is_between(excerpt.start, excerpt.end, "left"))
    pages, lines = batch.pages_and_lines(batch.starts[0] + np.array([excerpt.start, excerpt.end]))
    seam = Seam(excerpt.part, int(lines[0]), (excerpt.end - excerpt.start, pages[1], int(lines[1])))
    return Tagged(moved(table, -excerpt.start), listing(batch, excerpt.part.offset == 0), None, seam)


def moved(table: pl.DataFrame, by: int) -> pl.DataFrame:
    """The table with its offsets so many characters further on."""
    return table.with_columns(table[name] + by for name in ("start", "end", "trigger") if name in table.columns)


def _with_texts(tagged: Tagged, batch: Batch, bounds: list[tuple[int, int]]) -> Tagged:
    rows = [row for document, own in zip(batch.documents, bounds, strict=True) for row in text_rows(document, *own)]
    starts, ends = np.array(bounds).T + batch.starts
    words = pl.Series(batch.folded.word_counts(starts, ends))
    documents = tagged.documents.with_columns(words=words, seam=pl.lit(None, SEAM))
    return tagged._replace(documents=documents, texts=pl.DataFrame(rows, TEXT_SCHEMA, orient="row"))
