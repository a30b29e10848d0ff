"""What a job does to a run before it tags: it checks the settings, takes in its inputs, and drops damaged parts."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from voorval.corpus.metadata import Metadata
from voorval.corpus.shards import Job
from voorval.errors import VoorvalError, warn
from voorval.files.receipts import digest
from voorval.runs import membership, version1
from voorval.runs.folder import RunFolder
from voorval.runs.frames import keep_frame
from voorval.runs.keys import distinct_keys
from voorval.runs.manifest import Manifest, new_manifest
from voorval.runs.recipe import as_arguments, remembered
from voorval.runs.stored import stored_metadata
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.workers.pool import Pool

_SETTING_NAMES = {
    "lexicon_hash": "lexicon",
    "types": "--type",
    "regions": "--region",
    "models": "set of models",
    "spelling_rules": "--variants or --language",
}
_FOR_RETAG = {_SETTING_NAMES[name] for name in ("lexicon_hash", "models", "spelling_rules")}


@dataclass(frozen=True)
class Request:
    """What one `tag` command asks of a run."""

    job: Job
    shard: tuple[int, int]
    named: Sequence[membership.Named]
    forget: Sequence[str]
    metadata: Metadata | None
    restart: bool
    language: Rules
    pool: Pool
    """For the work that is done when all is tagged."""
    frame: pl.DataFrame | None = None
    """Ids and texts that came from no file."""
    recipe: dict[str, Any] | None = None

    @property
    def job_name(self) -> str:
        """Such as 3/40."""
        return "{}/{}".format(*self.shard)

    def settings(self) -> dict[str, Any]:
        """Whatever, if changed, would change the mentions."""
        reading = asdict(self.job.reading) | {"regions": sorted(self.job.reading.regions)}
        del reading["layers"]
        return self.job.tagger.settings() | reading


def contents_digest(manifest: Manifest, keys: Any) -> str:
    """The same for the same documents, however they were shared out and in whatever order they were done."""
    return digest([sorted(manifest["settings"].items()), int(np.bitwise_xor.reduce(distinct_keys(np.abs(keys))))])


def begin(run: RunFolder, request: Request) -> tuple[Manifest, dict[str, str]]:
    """The saved manifest, and how the named inputs are spelt. The caller holds the lock."""
    others = run.live_jobs()
    manifest = _current_manifest(run, request, others)
    inputs_before = [own["id"] for own in manifest["inputs"]]
    named = list(request.named)
    if request.frame is not None:
        named.append(membership.Named.of(keep_frame(run, manifest, request.frame), request.job.reading, run.path))
    spelt = membership.admit(manifest["inputs"], named, run.path)
    membership.forget(manifest["inputs"], request.forget, run.path)
    manifest["inputs"] = membership.without_absorbed(manifest["inputs"], request.job.reading, run.path)
    membership.warn_of_copies(manifest["inputs"], spelt.keys() - inputs_before)
    if request.named and not spelt:
        raise VoorvalError(f"{request.named[0].path} holds no documents, so {run.path} is left as it is.")
    if [own["id"] for own in manifest["inputs"]] != inputs_before:
        manifest["finished_jobs"] = []
    # Reading every byte is left to one job of an array.
    damaged = _drop_damaged(run, manifest, thorough=request.shard[0] == 1)
    _take_metadata(run, manifest, request.metadata, replace=len(spelt) == len(manifest["inputs"]) or not spelt)
    manifest["complete"] = False
    manifest["finished_jobs"] = [name for name in manifest["finished_jobs"] if name != request.job_name]
    manifest["recipe"] = request.recipe or manifest["recipe"]
    manifest["labels"] = request.job.tagger.labels()
    manifest["ontology"] = request.job.tagger.ontology.rows()
    run.save(manifest)
    run.delete_parts(damaged)
    if not others:
        run.sweep(manifest)
    return manifest, spelt


def _current_manifest(run: RunFolder, request: Request, others: list[str]) -> Manifest:
    settings = request.settings()
    if not run.manifest_path.exists():
        return new_manifest(settings, request.language)
    stored = run.manifest()
    is_first_format = stored["format_version"] == 1
    earlier = version1.as_manifest(run, stored) if is_first_format else stored
    names = settings | earlier["settings"]
    changed = [
        _SETTING_NAMES.get(n, n.replace("_", " ")) for n in names if settings.get(n) != earlier["settings"].get(n)
    ]
    # Without --language, a run goes on in its own.
    is_other_language = (
        request.language.language != DEFAULT_LANGUAGE and request.language.content != earlier["language"]
    )
    if is_other_language and not is_first_format and "spelling_rules" not in settings:
        changed.append(_SETTING_NAMES["spelling_rules"])
    if changed and (others or (earlier["parts"] and not request.restart)):
        remedy = "Use a new folder." if others else "Use a new folder, or --restart to discard its results."
        if not others and _FOR_RETAG.issuperset(changed):
            remedy = f"Bring it up to date with `voorval retag {run.path}`. Or u{remedy[1:]}"
        if earlier["recipe"] and request.recipe and earlier["recipe"] != request.recipe:
            remedy = f"To go on as it was made, {_how_it_was_made(earlier, run)}. Else: {remedy}"
        raise VoorvalError(f"{run.path} was made with another {' and '.join(changed)}. {remedy}")
    if others and (request.restart or request.job_name in others):
        raise VoorvalError(f"another `voorval tag` is at work in {run.path}. Try again when it has ended.")
    if changed or request.restart:
        return _afresh(run, earlier, request)
    return upgrade(run, stored, request.job_name, request.language) if is_first_format else stored


def _how_it_was_made(manifest: Manifest, run: RunFolder) -> str:
    words = as_arguments(remembered(manifest, run.path))
    return f"add `{shlex.join(words)}`" if words else "leave out the options that choose what is found"


def _afresh(run: RunFolder, earlier: Manifest, request: Request) -> Manifest:
    """The dates are no result, so they stay."""
    manifest = new_manifest(request.settings(), request.language)
    manifest["metadata"] = earlier["metadata"]
    if earlier["format_version"] == 1 and (metadata := version1.metadata(run)):
        manifest["metadata"] = run.write_table("metadata", [metadata.table])
    return manifest


def upgrade(run: RunFolder, stored: Manifest, job: str, language: Rules) -> Manifest:
    """Rewrite a run of format version 1. The caller holds the lock."""
    manifest = version1.upgraded(run, stored, run, job, language)
    parts = [part["id"] for part in manifest["parts"]]
    if parts:
        keys = run.scan("documents", parts).select("key").collect()["key"].to_numpy()
        manifest["contents"] = manifest["contents_when_upgraded"] = contents_digest(manifest, keys)
    manifest["complete"] = stored["complete"] and not any(own["unfinished"] for own in manifest["inputs"])
    run.save(manifest)
    run.sweep(manifest)
    run.show(enumerate(parts))
    version1.delete_leftovers(run)
    return manifest


def _drop_damaged(run: RunFolder, manifest: Manifest, thorough: bool) -> list[str]:
    damaged = run.damaged_parts(manifest["parts"], thorough)
    lacking = {input_id for part in manifest["parts"] if part["id"] in damaged for input_id in part["inputs"]}
    for own in manifest["inputs"]:
        own["unfinished"] = own["unfinished"] or own["id"] in lacking
    if damaged:
        warn(f"{next(iter(damaged.values()))} is missing or damaged, so its documents are tagged again.")
        manifest["parts"] = [part for part in manifest["parts"] if part["id"] not in damaged]
        manifest["contents"] = ""
    return list(damaged)


def _take_metadata(run: RunFolder, manifest: Manifest, given: Metadata | None, replace: bool) -> None:
    """Metadata that comes with only some of the inputs adds to what the others have.

    With all of them it replaces the earlier rows, but for the columns that it lacks.
    """
    try:
        earlier = stored_metadata(run, manifest)
    except VoorvalError:
        if given is None:
            raise
        earlier = None
    if given is None:
        return
    rest = earlier.without_facts_of(given) if earlier and replace else earlier
    metadata = rest.updated(given) if rest else given
    if earlier is None or not metadata.table.equals(earlier.table):
        manifest["metadata"] = run.write_table("metadata", [metadata.table])
