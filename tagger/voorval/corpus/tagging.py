"""Tags whole corpora, as a stream of frames."""

from collections import Counter, deque
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from voorval.corpus.inputs import Inputs, Paths
from voorval.corpus.metadata import Describer, Metadata
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.corpus.shards import Job, Stitcher, Tagged, describe, listing, located, shards, tag_shard, with_trace
from voorval.corpus.sources import Notice
from voorval.files import StrPath
from voorval.formats.options import Reading
from voorval.tagger import LexiconTagger, Tagger
from voorval.tagger.batch import Batch
from voorval.workers.pool import Pool
from voorval.workers.progress import Progress


@dataclass
class Summary:
    documents: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    undescribed: int | None = None
    """Documents for which the metadata has no row."""

    def count(self, mentions: pl.DataFrame, documents: pl.DataFrame) -> None:
        self.documents += int(documents["first"].sum())
        self.labels.update(dict(mentions["label"].value_counts().iter_rows()))


def tag_stream(
    paths: Paths,
    job: Job,
    *,
    metadata: Metadata | None = None,
    pool: Pool | None = None,
    on_notice: NoticeHandler = raise_failure,
    summary: Summary | None = None,
    progress: bool = False,
    ignore: Iterable[StrPath] = (),
) -> Generator[pl.DataFrame, None, None]:
    """The mention table in pieces, in input order. There is always at least one piece."""
    inputs = Inputs(paths, job.reading, ignore=ignore)
    stitcher = Stitcher()
    pool = pool or Pool()
    summary = summary or Summary()
    job = replace(job, traced=metadata is not None)
    describer = Describer(metadata, inputs.paths) if metadata else None

    def finished(tagged: list[Tagged]) -> pl.DataFrame:
        mentions = pl.concat(piece.mentions for piece in tagged)
        documents = pl.concat(piece.documents for piece in tagged)
        summary.count(mentions, documents)
        if not describer:
            return mentions
        facts = describer.describe(documents)
        summary.undescribed = describer.undescribed
        return mentions.join(facts, on="document", how="left", maintain_order="left")

    empty = True
    with Progress("Tagging", inputs.size, shown=progress) as bar:
        for results in pool.map(partial(tag_shard, job), (located(shard, pool) for shard in shards(inputs)), describe):
            for notice in (result for result in results if isinstance(result, Notice)):
                on_notice(notice)
            bar.reach(inputs.position)
            if tagged := [stitcher.place(result) for result in results if isinstance(result, Tagged)]:
                empty = False
                yield finished(tagged)
    if empty:
        nothing = Batch([])
        yield finished([Tagged(job.table(nothing), with_trace(listing(nothing, True), nothing, deque()))])


def tag(
    paths: Paths,
    tagger: Tagger | None = None,
    *,
    reading: Reading | None = None,
    context: int = 0,
    metadata: Metadata | None = None,
    workers: int | None = None,
    on_notice: NoticeHandler = raise_failure,
) -> pl.DataFrame:
    """The mention table of files, folders and archives. A broken file raises, unless `on_notice` takes it."""
    job = Job(tagger or LexiconTagger(), reading or Reading(), context)
    return pl.concat(tag_stream(paths, job, metadata=metadata, pool=Pool(workers), on_notice=on_notice))
