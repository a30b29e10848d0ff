"""Tags a run's stored text again. The run changes at one moment, when all of it is done."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import polars as pl

from voorval.corpus.kept_text import TEXT_SCHEMA, restored
from voorval.corpus.reading import Excerpt
from voorval.corpus.shards import Job, tag_excerpt
from voorval.corpus.sources import MARGIN, Part
from voorval.corpus.stitching import Stitcher
from voorval.errors import VoorvalError
from voorval.runs.beginning import contents_digest, upgrade
from voorval.runs.differences import differences, tallied
from voorval.runs.ending import new_catalogue
from voorval.runs.folder import RunFolder
from voorval.runs.layout import Typesetter
from voorval.runs.manifest import Manifest, StoredPart
from voorval.runs.parts import Content
from voorval.runs.stored import has_catalogue
from voorval.spelling.variants import Rules
from voorval.tagger import Tagger
from voorval.tagger.batch import Batch, in_batches
from voorval.workers.pool import Pool
from voorval.workers.progress import Progress

# The name of a whole `tag`, so that the two do not start together.
_JOB = "1/1"
_OF_THE_TAGGER = ("lexicon_hash", "types", "spelling_rules", "threshold", "models", "layers", "statuses")


class _Task(NamedTuple):
    part: StoredPart
    around: list[str]
    """The parts before and after it too, where a long text goes on."""


def retag_run(
    run: RunFolder, tagger: Tagger, recipe: dict[str, Any] | None, language: Rules | None, pool: Pool, progress: bool
) -> pl.DataFrame:
    """Returns what each type gained and lost. Without a `language`, the run keeps its own."""
    with run.locked():
        manifest = _ready(run, language or Rules.load())
        working = run.job_lock(_JOB).acquire()
    with working:
        settings = {name: value for name, value in manifest["settings"].items() if name not in _OF_THE_TAGGER}
        settings |= tagger.settings()
        parts = manifest["parts"]
        tallies = []
        rules = language.content if language else manifest["language"]
        if (settings, rules) != (manifest["settings"], manifest["language"]):
            parts = []
            work = partial(_retagged, run, Job(tagger), Typesetter(rules), bool(manifest["contents_when_upgraded"]))
            with Progress("Tagging", lambda: len(manifest["parts"]), "part", progress) as bar:
                for part, tally in pool.map(work, _tasks(manifest), lambda task: task.part["id"], ahead=1):
                    parts.append(part)
                    tallies.append(tally)
                    bar.reach(len(parts))
        with run.locked():
            current = run.manifest()
            if run.live_jobs() != [_JOB] or current["contents"] != manifest["contents"]:
                raise VoorvalError(f"another command changed {run.path} meanwhile. Try again when it has ended.")
            current["recipe"] = recipe
            current["labels"] = tagger.labels()
            current["ontology"] = tagger.ontology.rows()
            current["language"] = rules
            _switch(run, current, settings, parts if tallies else current["parts"], pool.local())
    return differences(tallies)


def _ready(run: RunFolder, language: Rules) -> Manifest:
    if run.live_jobs():
        raise VoorvalError(f"another command is at work in {run.path}. Try again when it has ended.")
    manifest = run.manifest()
    if manifest["settings"].get("boxes"):
        raise VoorvalError(f"{run.path} has boxes, which its text lacks. Use `voorval tag` with --restart.")
    remedy = "Run its `voorval tag` command again; or with --restart, if the lexicon has changed."
    if manifest["format_version"] == 1 and manifest["complete"]:
        manifest = upgrade(run, manifest, _JOB, language)
    if not manifest.get("contents"):
        raise VoorvalError(f"{run.path} is not finished. {remedy}")
    for path in run.damaged_parts(manifest["parts"]).values():
        raise VoorvalError(f"{path} is missing or damaged. {remedy}")
    return manifest


def _tasks(manifest: Manifest) -> Iterator[_Task]:
    ids = [part["id"] for part in manifest["parts"]]
    for number, part in enumerate(manifest["parts"]):
        yield _Task(part, ids[max(number - 1, 0) : number + 2])


def _switch(run: RunFolder, manifest: Manifest, settings: dict[str, Any], parts: list[StoredPart], pool: Pool) -> None:
    ids = [part["id"] for part in parts]
    if parts != manifest["parts"]:
        manifest["settings"] = settings
        manifest["lexicon_hash"] = settings.get("lexicon_hash")
        manifest["parts"] = parts
        manifest["contents"] = contents_digest(manifest, run.scan("documents", ids).select("key").collect()["key"])
    if parts and not has_catalogue(run, manifest):
        manifest["catalogue"] = new_catalogue(run, manifest, pool)
    run.save(manifest)
    run.sweep(manifest)
    run.show(enumerate(ids))
    run.sweep(manifest)


def _retagged(
    run: RunFolder, job: Job, typesetter: Typesetter, lacks_line_ids: bool, task: _Task
) -> tuple[StoredPart, pl.DataFrame]:
    """Write the part anew, as a pending one."""
    for path in run.damaged_parts([task.part], thorough=True).values():
        raise VoorvalError(f"{path} is damaged. Use `voorval tag` with --restart.")
    documents, texts, before = Content.read(run, task.part["id"])
    after = pl.concat(_mentions(run, job, documents, texts, task.around))
    if lacks_line_ids:
        known = before.select("document", "start", known="line").unique(["document", "start"])
        after = after.join(known, on=["document", "start"], how="left", maintain_order="left")
        after = after.with_columns(line=pl.coalesce("known", "line")).drop("known")
    tables = Content(documents, texts, after).tables(typesetter.layout(texts))
    return run.write_part(tables, _JOB), tallied(before, after)


def _mentions(
    run: RunFolder, job: Job, documents: pl.DataFrame, texts: pl.DataFrame, around: list[str]
) -> Iterator[pl.DataFrame]:
    yield job.table(Batch([]))
    long_ones = documents.drop_nulls("seam").group_by("document").agg("seam")
    seams = dict(long_ones.iter_rows())
    by_document = groupby(texts.select(TEXT_SCHEMA.names()).iter_rows(), itemgetter(0))
    for group in in_batches((name if name in seams else restored(list(rows)) for name, rows in by_document), str):
        if isinstance(group, str):
            yield from _of_a_long_text(run, job, group, seams[group], around)
        else:
            yield job.table(Batch(group))


def _of_a_long_text(
    run: RunFolder, job: Job, name: str, own_seams: list[dict[str, Any]], around: list[str]
) -> Iterator[pl.DataFrame]:
    """Stretch by stretch, each with margins, as it was tagged at first."""
    seams = run.scan("documents", around).filter(document=name).select("seam").collect()["seam"].to_list()
    texts = run.scan("texts", around).filter(document=name).select(TEXT_SCHEMA.names()).collect()
    ends = texts["start"] + texts["text"].str.len_chars()
    for seam in own_seams:
        earlier = seams[seams.index(seam) - 1] if seams.index(seam) else None
        start = earlier["offset"] if earlier else 0
        first = max(start - MARGIN, 0)
        last = seam["offset"] + MARGIN
        cut = (first - pl.col("start")).clip(0)
        rows = texts.filter((ends >= first) & (texts["start"] < last)).with_columns(
            text=pl.col("text").str.slice(cut, last - pl.col("start") - cut), start=pl.col("start") + cut
        )
        if rows.is_empty():
            continue
        document = restored(rows.rows(), first, is_long=True)
        part = Part(earlier["next"] if earlier else 0, False, b"", False, seam["stamp"])
        excerpt = Excerpt(document, start - first, min(seam["offset"] - first, len(document.text)), part)
        stitcher = Stitcher()
        if earlier:
            stitcher.resume(name, earlier)
        yield stitcher.place(tag_excerpt(job, Batch([document]), excerpt)).mentions
