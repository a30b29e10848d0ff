"""One job's work on a run: it tags its share of what is not done yet, a part at a time."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from voorval.corpus.inputs import Inputs
from voorval.corpus.reading import NoticeHandler
from voorval.corpus.shards import Job, Tagged, located, shard_name, shards, tag_shard
from voorval.corpus.sources import Item, Notice, Source
from voorval.corpus.stitching import Stitcher
from voorval.corpus.tagging import Summary
from voorval.editions.kinds import IN_WORDS
from voorval.errors import counted
from voorval.runs.beginning import Request
from voorval.runs.ending import Outcome
from voorval.runs.folder import RunFolder
from voorval.runs.layout import Layout, Typesetter
from voorval.runs.manifest import Failure, Manifest
from voorval.runs.parts import Content
from voorval.runs.survey import NO_KEY, Found, Survey
from voorval.workers.pool import Pool
from voorval.workers.progress import Progress


@dataclass
class RunSummary(Summary):
    """What one job did to a run."""

    kept: int = 0
    """Documents that were already done."""
    removed: int = 0
    elsewhere: int = 0
    """Documents that are for other jobs of the array."""
    out_of_reach: dict[str, int] = field(default_factory=dict)
    """How many documents were kept from each place that cannot be read just now."""
    inputs: int = 0
    lacking: list[str] = field(default_factory=list)
    """Inputs that are out of reach, and of which the run does not have all."""
    failures: list[Notice] = field(default_factory=list)
    words: dict[str, int] = field(default_factory=dict)
    """Of the whole run, as its catalogue counts them."""

    def text_notes(self) -> list[str]:
        """How much of the run is dated by its text, and how much is no source."""
        apparatus = {what: self.words.get(kind.name.lower(), 0) for kind, what in IN_WORDS.items()}
        source = max(self.words.get("source", 0), 1)
        lines = []
        if dated := self.words.get("dated"):
            lines.append(f"The text's own dates hold for {dated / source:.1%} of its words.")
        if left_out := sum(apparatus.values()):
            kinds = ", ".join(f"{count:,} in {what}" for what, count in apparatus.items() if count)
            lines.append(
                f"Counts leave out {counted(left_out, 'word')} ({left_out / (left_out + source):.1%}): {kinds}."
            )
        return lines

    def caveats(self) -> list[str]:
        """What keeps the run from being just its inputs as they are now."""
        places = islice(self.out_of_reach.items(), 10)
        lines = [
            f"Kept {counted(count, 'document')} of {place}, which cannot be read just now." for place, count in places
        ]
        if self.lacking:
            lines.append(f"The run is not complete: it lacks documents of {self.lacking[0]}.")
        return lines


class _Worked(NamedTuple):
    """What a worker made of a shard."""

    results: list[Tagged | Notice]
    layout: Layout | None
    pages: int

    def layout_for(self, content: Content, typesetter: Typesetter) -> Layout:
        """A part of a long text is dropped after one that failed, and the layout then no longer fits."""
        return self.layout if self.layout and self.pages == content.texts.height else typesetter.layout(content.texts)


def _work(job: Job, typesetter: Typesetter, shard: list[Item]) -> _Worked:
    draft = typesetter.draft()
    results = tag_shard(job, shard, draft.add)
    return _Worked(results, draft.finished() if draft.pages else None, draft.pages)


class _Done:
    """The sources that the run had when a job began."""

    def __init__(self, run: RunFolder, manifest: Manifest, fruitless_too: bool) -> None:
        keys = np.array(list(manifest["fruitless"]) if fruitless_too else [], np.int64)
        self._names = np.empty(0, np.int64)
        self.seams = {}
        if parts := [part["id"] for part in manifest["parts"]]:
            documents = run.scan("documents", parts)
            numbers = documents.select("key", "doc").collect()
            keys = np.append(keys, numbers["key"].to_numpy())
            self._names = np.sort(numbers["doc"].to_numpy())
            self.seams = dict(documents.drop_nulls("seam").select("key", "seam").collect().iter_rows())
        self._keys = np.sort(keys)

    def has_keys(self, keys: list[int]) -> list[bool]:
        return _among(self._keys, np.array(keys, np.int64)).tolist()  # type: ignore[no-any-return]

    def has_any_name(self, numbers: pl.Series) -> bool:
        return bool(_among(self._names, numbers.to_numpy()).any())


def _among(ordered: NDArray[np.int64], values: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.asarray(ordered.searchsorted(values, "right") > ordered.searchsorted(values))


class Share:
    """Tags one job's share, and stores each shard as a part."""

    def __init__(
        self,
        run: RunFolder,
        request: Request,
        spelt: dict[str, str],
        pool: Pool,
        on_notice: NoticeHandler,
        progress: bool,
    ) -> None:
        self.summary = RunSummary()
        self._run = run
        self._request = request
        self._spelt = spelt
        self._pool = pool
        self._on_notice = on_notice
        self._progress = progress

    def report_unused(self, path: str) -> None:
        """A named input that the run did not take in, because it holds nothing to read."""
        for item in Inputs(path, self._request.job.reading).items(path):
            if isinstance(item, Notice):
                self._report(item)

    def do_share(self, manifest: Manifest, shard: tuple[int, int], leftovers_only: bool = False) -> Outcome:
        """Walk all the inputs, and tag what this job owns and the run lacks."""
        with self._run.locked():
            done = _Done(self._run, self._run.manifest(), leftovers_only)
        survey = Survey(self._run, manifest, self._spelt, self._request.job.reading)
        outcome = Outcome(survey, [own["id"] for own in manifest["inputs"]], {})
        stitcher = Stitcher()
        typesetter = Typesetter(manifest["language"])
        under_way: deque[list[Found]] = deque()
        self.summary.elsewhere = 0

        def tasks() -> Iterator[list[Item]]:
            for owner, chunk in _shared_out(survey, shard[1]):
                todo = self._still_to_do(chunk, done, stitcher, leftovers_only)
                if owner != shard[0]:
                    self.summary.elsewhere += sum(_starts_a_document(found.item) for found in todo)
                elif todo:
                    under_way.append([found._replace(item=_without_content(found.item)) for found in todo])
                    yield located([found.item for found in todo], self._pool)
                bar.reach(survey.inputs.position)

        with Progress("Tagging", survey.inputs.size, shown=self._progress) as bar:
            for worked in self._pool.map(partial(_work, self._request.job, typesetter), tasks(), shard_name):
                if content := self._content_of(under_way.popleft(), worked.results, stitcher, outcome):
                    self._store(content, worked.layout_for(content, typesetter), done)
                # They would else be held until the next part has come.
                del worked, content
        return outcome

    def _still_to_do(self, chunk: list[Found], done: _Done, stitcher: Stitcher, leftovers_only: bool) -> list[Found]:
        todo = []
        for found, is_done in zip(chunk, done.has_keys([found.key for found in chunk]), strict=True):
            if isinstance(found.item, Notice):
                if not leftovers_only:
                    todo.append(found)
            elif not is_done:
                todo.append(found)
            else:
                self.summary.kept += found.item.is_first and not leftovers_only
                if found.key in done.seams:
                    stitcher.resume(found.item.name, done.seams[found.key])
        return todo

    def _content_of(
        self, chunk: list[Found], results: list[Tagged | Notice], stitcher: Stitcher, outcome: Outcome
    ) -> Content | None:
        notices = [result for result in results if isinstance(result, Notice)]
        for notice in notices:
            self._report(notice)
        tagged = [result for result in results if isinstance(result, Tagged)]
        for piece in tagged:
            self.summary.left_out.update(piece.left_out)
        fruitful = {number for piece in tagged for number in piece.documents["item"]}
        failures = {os.path.abspath(n.place): Failure(input=n.place, cause=n.cause) for n in notices if n.failed}
        for number, found in enumerate(chunk):
            if number not in fruitful and found.key != NO_KEY:
                outcome.fruitless[str(found.key)] = failures.get(os.path.abspath(found.item.place))
        placed = [stitcher.place(piece) for piece in tagged]
        return _content(chunk, placed) if sum(piece.documents.height for piece in placed) else None

    def _store(self, content: Content, layout: Layout, done: _Done) -> None:
        tables = content.tables(layout)
        self._commit(tables, hidden=done.has_any_name(tables["documents"].filter("first")["doc"]))
        self.summary.count(tables["mentions"], tables["documents"])

    def _commit(self, tables: dict[str, Any], hidden: bool) -> None:
        part = self._run.write_part(tables, self._request.job_name)
        with self._run.locked():
            manifest = self._run.manifest()
            is_behind_hidden = len(self._run.shown_parts(manifest)) < len(manifest["parts"])
            manifest["parts"].append(part)
            manifest["complete"] = False
            manifest["contents"] = ""
            self._run.save(manifest)
            if not (hidden or is_behind_hidden):
                self._run.show([(len(manifest["parts"]) - 1, part["id"])])

    def _report(self, notice: Notice) -> None:
        if notice.failed:
            self.summary.failures.append(notice)
        self._on_notice(notice)


def _shared_out(survey: Survey, jobs: int) -> Iterator[tuple[int, list[Found]]]:
    """The survey in shards, each with the number of the job that owns it."""
    waiting: list[Found] = []

    def items() -> Iterator[Item]:
        for found in survey:
            waiting.append(found)
            yield found.item

    owner = 0
    for number, shard in enumerate(shards(items(), growing=True)):
        # The parts of a long text stay with one job, because each continues the one before.
        if isinstance(shard[0], Notice) or shard[0].is_first:
            owner = number % jobs + 1
        yield owner, waiting[:]
        waiting.clear()


def _starts_a_document(item: Item) -> bool:
    return isinstance(item, Source) and item.is_first


def _without_content(item: Item) -> Item:
    return item._replace(held=None) if isinstance(item, Source) and item.held else item


def _content(chunk: list[Found], placed: list[Tagged]) -> Content:
    origins = pl.DataFrame(
        {
            "key": pl.Series([found.key for found in chunk], dtype=pl.Int64),
            "input": [found.input for found in chunk],
            "path": [found.path for found in chunk],
        }
    )
    documents = pl.concat(piece.documents for piece in placed)
    texts = pl.concat(piece.texts for piece in placed if piece.texts is not None)
    return Content(documents.hstack(origins[documents["item"]]), texts, pl.concat(p.mentions for p in placed))
