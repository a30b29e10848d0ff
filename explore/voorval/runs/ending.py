"""What a job does to a run when its share is done. A run is complete when it holds all that its inputs do."""

from typing import NamedTuple

import polars as pl

from voorval.runs.beginning import Request, contents_digest
from voorval.runs.calendar import Calendar
from voorval.runs.catalogue import CatalogueMaker
from voorval.runs.folder import RunFolder
from voorval.runs.keys import ABSENT, first_places
from voorval.runs.manifest import Catalogue, Failure, Manifest
from voorval.runs.settling import Settlement
from voorval.runs.stored import catalogue_origin, has_catalogue, stored_metadata
from voorval.runs.survey import Survey
from voorval.spelling.variants import Rules
from voorval.wordindex.vocabulary import vocabulary_of
from voorval.workers.pool import Pool, release_freed_memory

_MOST_FAILURES_LISTED = 10_000


class Outcome(NamedTuple):
    """What a job saw of the inputs."""

    survey: Survey
    inputs: list[str]
    fruitless: dict[str, Failure | None]


class End(NamedTuple):
    """How a job left the run."""

    manifest: Manifest
    is_settled: bool = False
    has_leftovers: bool = False
    """Whether every job has done its share, and yet sources are left."""
    removed: int = 0


def end(run: RunFolder, request: Request, outcome: Outcome, is_last_try: bool) -> End:
    """The caller holds the lock."""
    manifest = run.manifest()
    manifest["fruitless"] |= outcome.fruitless
    if outcome.inputs != [own["id"] for own in manifest["inputs"]]:
        # Another job changed the inputs, so this one's view of them is out of date.
        run.save(manifest)
        return End(manifest)
    release_freed_memory()
    wanted = outcome.survey.keys
    settlement = Settlement(run, manifest, wanted, outcome.survey.renamed)
    lacking = set(map(str, wanted[first_places(settlement.keys, wanted) == ABSENT].tolist()))
    if is_last_try or lacking <= manifest["fruitless"].keys():
        _settle(run, manifest, request, settlement)
        _note_failures(manifest, outcome.survey, lacking)
        removed = settlement.removed
        # The catalogue needs their memory.
        del settlement, wanted
        release_freed_memory()
        _finish(run, manifest, request, outcome.survey)
        return End(manifest, is_settled=True, removed=removed)
    manifest["complete"] = False
    manifest["finished_jobs"] = sorted({*manifest["finished_jobs"], request.job_name})
    run.save(manifest)
    jobs = request.shard[1]
    return End(manifest, has_leftovers=sum(name.endswith(f"/{jobs}") for name in manifest["finished_jobs"]) == jobs)


def _settle(run: RunFolder, manifest: Manifest, request: Request, settlement: Settlement) -> None:
    before = {part["id"] for part in manifest["parts"]}
    manifest["parts"] = settlement.parts(request.job_name)
    parts = [part["id"] for part in manifest["parts"]]
    if before != set(parts):
        manifest["complete"] = False
        manifest["contents"] = ""
        run.save(manifest)
        run.delete_parts(before.difference(parts))
    run.show(enumerate(parts))
    manifest["contents"] = contents_digest(manifest, settlement.kept_keys)


def _note_failures(manifest: Manifest, survey: Survey, lacking: set[str]) -> None:
    manifest["fruitless"] = {key: failure for key, failure in manifest["fruitless"].items() if key in lacking}
    failures = [Failure(input=notice.place, cause=notice.cause) for notice in survey.failures]
    failures += filter(None, manifest["fruitless"].values())
    manifest["failures"] = failures[:_MOST_FAILURES_LISTED]


def _finish(run: RunFolder, manifest: Manifest, request: Request, survey: Survey) -> None:
    for own in manifest["inputs"]:
        own["unfinished"] = own["unfinished"] and own["id"] in survey.absent_inputs
    if not has_catalogue(run, manifest, thorough=True):
        manifest["catalogue"] = new_catalogue(run, manifest, request.pool) if manifest["parts"] else None
    manifest["finished_jobs"] = []
    manifest["complete"] = not any(own["unfinished"] for own in manifest["inputs"])
    run.save(manifest)
    if run.live_jobs() == [request.job_name]:
        run.sweep(manifest)


def new_catalogue(run: RunFolder, manifest: Manifest, pool: Pool) -> Catalogue:
    """Write one for the manifest's parts."""
    parts = [part["id"] for part in manifest["parts"]]
    maker = CatalogueMaker(run, manifest, parts, stored_metadata(run, manifest))
    files = {"catalogue": run.write_table("catalogue", maker.frames())}
    calendar = Calendar(run, parts, pl.scan_parquet(run.path / files["catalogue"]["name"], glob=False))
    files["calendar"] = run.write_table("calendar", calendar.frames(pool))
    words = [own["words"] for own in run.files(parts).values()]
    files["vocabulary"] = run.write_table("vocabulary", vocabulary_of(words, Rules.from_table(manifest["language"])))
    return Catalogue(
        files=files,
        made_from=catalogue_origin(manifest),
        dates=f"{calendar.checksum:08x}",
        words=dict(calendar.words),
        undescribed=maker.undescribed,
        ambiguity=maker.ambiguity,
    )
