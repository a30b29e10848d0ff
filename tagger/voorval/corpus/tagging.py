"""Tags whole corpora, as a stream of frames."""

from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from voorval.corpus.frames import Texts, as_files
from voorval.corpus.inputs import Inputs
from voorval.corpus.metadata import Describer, Metadata
from voorval.corpus.reading import NoticeHandler, raise_failure
from voorval.corpus.shards import Job, Tagged, listing, located, shard_name, shards, tag_any_shard, with_trace
from voorval.corpus.sources import Notice
from voorval.corpus.stitching import Stitcher
from voorval.files import StrPath
from voorval.formats.options import Reading
from voorval.tagger.batch import Batch
from voorval.tagger.recipe import TaggerSource
from voorval.tagger.table import with_facts
from voorval.workers.pool import Pool
from voorval.workers.progress import Progress


@dataclass
class Summary:
    """What a tagging job has done so far."""

    documents: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    layers: dict[str, str] = field(default_factory=dict)
    """That of each label."""
    undescribed: int | None = None
    """Documents for which the metadata has no row."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The words that the readers passed over, by kind."""

    def count(self, mentions: pl.DataFrame, documents: pl.DataFrame) -> None:
        """Take in one piece of the result."""
        self.documents += int(documents["first"].sum())
        self.labels.update(dict(mentions["label"].value_counts().iter_rows()))
        if len(self.layers) < len(self.labels):
            self.layers.update(mentions.select("label", "layer").unique().iter_rows())


def tag_stream(
    paths: Texts,
    tagger: "Job | TaggerSource" = None,
    *,
    context: int = 0,
    metadata: Metadata | None = None,
    pool: Pool | None = None,
    on_notice: NoticeHandler = raise_failure,
    summary: Summary | None = None,
    progress: bool = False,
    ignore: Iterable[StrPath] = (),
) -> Generator[pl.DataFrame, None, None]:
    """The mention table in pieces, in input order. There is always at least one piece."""
    job = Job.of(tagger)
    job = replace(job, context=context or job.context, traced=metadata is not None)
    with as_files(paths, job.reading) as files:
        inputs = Inputs(files, job.reading, ignore=ignore, many_rows=True)
        yield from _frames(inputs, job, metadata, pool or Pool(), on_notice, summary or Summary(), progress)


def _frames(
    inputs: Inputs,
    job: Job,
    metadata: Metadata | None,
    pool: Pool,
    on_notice: NoticeHandler,
    summary: Summary,
    progress: bool,
) -> Iterator[pl.DataFrame]:
    stitcher = Stitcher()
    describer = Describer(metadata, inputs.paths) if metadata else None

    def finished(tagged: list[Tagged]) -> pl.DataFrame:
        mentions = pl.concat(piece.mentions for piece in tagged)
        documents = pl.concat(piece.documents for piece in tagged)
        summary.count(mentions, documents)
        for piece in tagged:
            summary.left_out.update(piece.left_out)
        if not describer:
            return mentions
        facts = describer.describe(documents)
        summary.undescribed = describer.undescribed
        return with_facts(mentions, facts, "document")

    empty = True
    with Progress("Tagging", inputs.size, shown=progress) as bar:
        for results in pool.map(
            partial(tag_any_shard, job), (located(shard, pool) for shard in shards(inputs)), shard_name
        ):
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
    paths: Texts,
    tagger: TaggerSource = None,
    *,
    reading: Reading | None = None,
    context: int = 0,
    metadata: Metadata | None = None,
    workers: int | None = None,
    on_notice: NoticeHandler = raise_failure,
) -> pl.DataFrame:
    """The mention table of files, folders and archives. A broken file raises, unless `on_notice` takes it.

    `voorval.tag` has all of the command's options, runs and models among them.
    """
    job = Job(Job.of(tagger).tagger, reading or Reading(), context)
    return pl.concat(tag_stream(paths, job, metadata=metadata, pool=Pool(workers), on_notice=on_notice))
