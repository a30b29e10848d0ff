"""Tags an archive into a run folder, doing only what is not done yet."""

import os
from contextlib import ExitStack
from dataclasses import replace

import polars as pl

from voorval.corpus.frames import Texts, documents_in, doubtful_id
from voorval.corpus.inputs import Inputs, Paths, as_paths
from voorval.corpus.metadata import Metadata
from voorval.corpus.reading import NoticeHandler, raise_failure, read
from voorval.corpus.shards import Job
from voorval.corpus.sources import Notice
from voorval.errors import NoDocumentsError, VoorvalError
from voorval.files import StrPath
from voorval.files.frames import Frame, is_frame
from voorval.files.receipts import is_within
from voorval.formats.options import Reading
from voorval.options import listed
from voorval.runs.beginning import Request, begin
from voorval.runs.ending import End, Outcome, end
from voorval.runs.folder import RunFolder
from voorval.runs.membership import Named
from voorval.runs.recipe import to_remember
from voorval.runs.share import RunSummary, Share
from voorval.spelling.variants import DEFAULT_LANGUAGE, Rules
from voorval.tagger.recipe import LexiconRecipe, TaggerSource
from voorval.workers.pool import Pool


def tag_run(
    inputs: Texts,
    folder: StrPath,
    tagger: "Job | TaggerSource" = None,
    *,
    shard: tuple[int, int] = (1, 1),
    metadata: Metadata | None = None,
    restart: bool = False,
    forget: Paths = (),
    pool: Pool | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = False,
    recipe: LexiconRecipe | None = None,
) -> RunSummary:
    """Add these inputs to a run, and bring it up to date with all of its inputs.

    `shard` is (I, N) for the I-th of N jobs that share the folder. `forget` takes inputs out of the run.
    `recipe` is what made the tagger, for `retag` to make it again.
    """
    run = RunFolder(folder)
    job = Job.of(tagger)
    given = listed(inputs)
    frame = _of_frames([item for item in given if is_frame(item)], job.reading)
    paths = as_paths([item for item in given if not is_frame(item)])
    paths = [path for path in paths if not is_within(os.path.realpath(path), os.path.realpath(folder))]
    _check(paths, run, shard, restart)
    if frame is None and (restart or not run.manifest_path.exists()):
        _require_a_document(paths, run, job, on_notice)
    named = [Named.of(path, job.reading, folder) for path in paths]
    job = replace(job, context=0, for_run=True)
    pool = pool or Pool()
    language = Rules.load(recipe.language if recipe else DEFAULT_LANGUAGE)
    remembered = to_remember(recipe, folder)
    request = Request(job, shard, named, as_paths(forget), metadata, restart, language, pool.local(), frame, remembered)
    with ExitStack() as stack:
        with run.locked():
            manifest, spelt = begin(run, request)
            stack.enter_context(run.job_lock(request.job_name))
        share = Share(run, request, spelt, pool, on_notice, progress)
        for unused in named:
            if not unused.sample and unused.path not in spelt.values():
                share.report_unused(unused.path)
        outcome = share.do_share(manifest, shard)
        with run.locked():
            ended = end(run, request, outcome, is_last_try=False)
        if ended.has_leftovers:
            # The inputs changed between the jobs of an array, and so did their shares.
            outcome = share.do_share(ended.manifest, (1, 1), leftovers_only=True)
            with run.locked():
                ended = end(run, request, outcome, is_last_try=True)
    return _completed(share.summary, outcome, ended)


def _of_frames(frames: list[Frame], reading: Reading) -> pl.DataFrame | None:
    if not frames:
        return None
    documents = pl.concat(documents_in(frame, reading, needs_ids=True) for frame in frames)
    if documents.is_empty():
        raise NoDocumentsError
    if doubt := doubtful_id(documents):
        raise VoorvalError(f"{doubt}. In a run, each row needs an id of its own.")
    return documents


def _check(paths: list[str], run: RunFolder, shard: tuple[int, int], restart: bool) -> None:
    if "-" in paths:
        raise VoorvalError("a run cannot resume on standard input. Give files, folders or archives.")
    if not 1 <= shard[0] <= shard[1]:
        raise VoorvalError(f"there is no shard {shard[0]} of {shard[1]}. Count from 1.")
    if restart and shard[1] > 1:
        raise VoorvalError("--restart would discard the other jobs' work. Use a new folder for the array.")
    if paths and not any(map(os.path.exists, paths)):
        raise VoorvalError(f"{paths[0]}: no such file or folder. Check the path.")
    # Another job may be starting the run, so the listing must come before the test.
    if run.holds_other_files() and not run.manifest_path.exists():
        raise VoorvalError(f"{run.path} holds other files. Give the run a folder of its own.")


def _require_a_document(paths: list[str], run: RunFolder, job: Job, on_notice: NoticeHandler) -> None:
    if not paths:
        raise VoorvalError(f"name the inputs that {run.path} is to be made from.")
    notices = []
    for found in read(Inputs(paths, job.reading, ignore=[run.path]), job.reading):
        if not isinstance(found, Notice):
            return
        notices.append(found)
    for notice in notices:
        on_notice(notice)
    raise NoDocumentsError


def _completed(summary: RunSummary, outcome: Outcome, ended: End) -> RunSummary:
    manifest = ended.manifest
    summary.removed = ended.removed
    summary.out_of_reach = outcome.survey.out_of_reach
    summary.inputs = len(manifest["inputs"])
    if ended.is_settled:
        summary.lacking = [own["path"] for own in manifest["inputs"] if own["unfinished"]]
    if ended.is_settled and (catalogue := manifest["catalogue"]):
        summary.undescribed = catalogue["undescribed"]
        summary.words = catalogue["words"]
        if catalogue["ambiguity"]:
            raise VoorvalError(f"{catalogue['ambiguity']} Until then, the run has no facts for such documents.")
    return summary
