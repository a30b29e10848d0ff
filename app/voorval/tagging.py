"""`voorval.tag` and `voorval.retag`. They live up here because they may use a model, and may fill a run."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

import polars as pl

from voorval.corpus import Job, Notice, Reading, tag_stream
from voorval.corpus.destinations import check_output
from voorval.corpus.frames import Texts
from voorval.corpus.inputs import Paths
from voorval.corpus.metadata import Metadata, MetadataSource
from voorval.corpus.reading import NoticeHandler
from voorval.corpus.skipped import Skipped
from voorval.corpus.tagging import Summary
from voorval.document.marking import TaggedText
from voorval.errors import NoDocumentsError, VoorvalError, counted, warn
from voorval.files import StrPath
from voorval.files.frames import is_frame
from voorval.files.results import save_table
from voorval.formats.left_out import left_out_note
from voorval.lexicon import LexiconSource
from voorval.options import Options, check_range, listed
from voorval.tagger.recipe import LexiconRecipe, TaggerSource
from voorval.workers.choosing import pool_for
from voorval.workers.pool import Pool

if TYPE_CHECKING:
    from voorval.runs import Run
    from voorval.runs.share import RunSummary

Shard = str | tuple[int, int] | None


@overload
def tag(*, text: str, lexicon: TaggerSource = None, **options: Any) -> TaggedText: ...
@overload
def tag(inputs: Texts = None, lexicon: TaggerSource = None, *, run: StrPath, **options: Any) -> "Run": ...
@overload
def tag(inputs: Texts, lexicon: TaggerSource = None, **options: Any) -> pl.DataFrame: ...
def tag(
    inputs: Texts = None,
    lexicon: TaggerSource = None,
    *,
    text: str | None = None,
    output: StrPath | None = None,
    run: StrPath | None = None,
    metadata: MetadataSource = None,
    on_notice: NoticeHandler | None = None,
    **options: Any,
) -> "pl.DataFrame | Run | TaggedText":
    """Find the events in files, folders, archives, or a polars or pandas frame with `id` and `text`.

        voorval.tag("archive/", lexicon="lexicon.csv", context=60)      the mention table, as a polars frame
        voorval.tag("archive/", metadata="dates.csv", run="run")        a Run, to search and count
        voorval.tag(text="Het schip is vertrocken.")                    the mentions, highlighted in a notebook

    The further options are those of the command:

        what is found    types, variants, language, model, threshold, ontology, layer, status
        the table        context, boxes
        reading          region, encoding, id_column, text_column
        runs             restart, forget, shard
        work             workers, scheduler, progress

    A file that cannot be read is an error. With `on_notice=print` it is named, and the rest are done.
    """
    if text is not None:
        if listed(inputs) or output or run or listed(metadata):
            raise VoorvalError("one text= goes without inputs, output, run and metadata.")
        with Options(options) as given:
            recipe = _recipe(lexicon, given)
        return recipe.build().tag(text)
    _refuse_a_sentence(inputs)
    skipped = Skipped()

    def refuse_failures(notice: Notice) -> None:
        if notice.failed:
            raise VoorvalError(f"{notice} To go on past such files, give on_notice=print.")
        skipped.add(notice)

    on_notice = on_notice or refuse_failures
    tagging = Tagging(inputs, lexicon, output=output, run=run, metadata=metadata, **options)
    with closing(tagging):
        try:
            result = _run(tagging, run, on_notice) if run else _table(tagging, on_notice)
        finally:
            for line in skipped.lines():
                warn(line)
    if undescribed := tagging.summary.undescribed:
        warn(f"{counted(undescribed, 'document')} found no row in the metadata.")
    if note := left_out_note(tagging.summary.left_out):
        warn(note)
    return result


def retag(run: StrPath, lexicon: LexiconSource = None, **options: Any) -> pl.DataFrame:
    """Bring a run up to date with its lexicon, from its stored text. Returns what each type gained and lost.

        voorval.retag("run")                          with the files that it was made with, as they are now
        voorval.retag("run", lexicon="other.csv")

    The further options are `ontology`, `variants`, `language`, `model`, `threshold`, `workers` and `progress`.
    """
    from voorval.runs.folder import RunFolder
    from voorval.runs.recipe import remembered, to_remember, with_changes
    from voorval.runs.retagging import retag_run
    from voorval.runs.stored import readable_manifest
    from voorval.spelling.variants import Rules

    with Options(options) as given:
        changes: dict[str, Any] = {"lexicon": listed(lexicon) + given.many("lexicon"), "model": given.many("model")}
        changes |= {name: given.one(name) for name in ("ontology", "variants", "language", "threshold")}
        pool = pool_for((), given.one("workers"))
        progress = given.one("progress", True)
    folder = RunFolder(run)
    recipe = _recipe(None, Options(with_changes(remembered(readable_manifest(folder), run), changes, folder.path)))
    language = Rules.load(changes["language"]) if changes["language"] else None
    with closing(pool):
        return retag_run(folder, recipe.build(), to_remember(recipe, run), language, pool, progress)


def _table(tagging: "Tagging", on_notice: NoticeHandler) -> pl.DataFrame:
    table = pl.concat(tagging.frames(on_notice))
    if tagging.output:
        save_table([table], tagging.output)
    return table


def _run(tagging: "Tagging", folder: StrPath, on_notice: NoticeHandler) -> "Run":
    from voorval.runs import Run

    for line in tagging.fill_run(on_notice).caveats():
        warn(line)
    return Run(folder)


def _refuse_a_sentence(inputs: Texts) -> None:
    for given in listed(inputs):
        looks_like_words = isinstance(given, str) and " " in given and not re.search(r"[/\\]|\.\w+$", given)
        if looks_like_words and not os.path.exists(given):
            raise VoorvalError(
                f"there is no file or folder {given[:40]!r}. Give one text as text=, and many as a frame."
            )


class Tagging:
    """One call of `tag` with its options checked. The command takes its table in pieces, and `tag` takes it whole."""

    def __init__(self, inputs: Texts, lexicon: TaggerSource = None, **options: Any) -> None:
        self._inputs = listed(inputs)
        with Options(options) as given:
            recipe = _recipe(lexicon, given)
            reading = Reading.of(given)
            reading = replace(reading, boxes=given.one("boxes", reading.boxes))
            context = given.one("context", 0)
            metadata = given.one("metadata")
            workers: int | Pool | None = given.one("workers")
            scheduler = given.one("scheduler")
            self.output: StrPath | None = given.one("output")
            self._run: StrPath | None = given.one("run")
            self._shard: Shard = given.one("shard")
            self._restart: bool = given.one("restart", False)
            self._forget: Paths = given.many("forget")
            self._progress: bool = given.one("progress", True)
        check_range("context", context, 0)
        if self._run and (self.output or context):
            raise VoorvalError(
                "a run keeps its own mentions and context. Export them with `voorval search RUN -o FILE`."
            )
        if not self._run and (self._shard or self._restart or self._forget):
            raise VoorvalError("--shard, --restart and --forget need --run.")
        if not self._run and not self._inputs:
            raise VoorvalError("there is no INPUT. Name the files, folders or archives to tag.")
        check_output(self.output, [*self._inputs, *listed(recipe.lexicons), recipe.ontology, *listed(metadata)])
        self._recipe = recipe
        self._job = Job(recipe.build(), reading, context)
        self._metadata = Metadata.of(metadata, recipe.language, reading.id_column)
        self._pool = pool_for(self._inputs, workers, scheduler, is_busy=bool(self._run))
        self.summary = Summary()

    def close(self) -> None:
        """Stop the workers."""
        self._pool.close()

    def frames(self, on_notice: NoticeHandler) -> Iterator[pl.DataFrame]:
        """The mention table in pieces."""
        for frame in tag_stream(
            self._inputs,
            self._job,
            metadata=self._metadata,
            pool=self._pool,
            on_notice=on_notice,
            summary=self.summary,
            progress=self._progress,
            ignore=listed(self.output),
        ):
            if not self.summary.documents and not all(map(is_frame, self._inputs)):
                raise NoDocumentsError
            yield frame

    def fill_run(self, on_notice: NoticeHandler) -> "RunSummary":
        """Add the inputs to the run, and bring it up to date."""
        from voorval.runs.write import tag_run

        assert self._run
        self.summary = done = tag_run(
            self._inputs,
            self._run,
            self._job,
            shard=_share(self._shard),
            metadata=self._metadata,
            restart=self._restart,
            forget=self._forget,
            pool=self._pool,
            on_notice=on_notice,
            progress=self._progress,
            recipe=self._recipe,
        )
        return done


def _recipe(lexicon: TaggerSource, options: Options) -> LexiconRecipe:
    """Without a model, nothing of `learn` is imported."""
    if not any(options.has(name) for name in ("model", "layer", "status")):
        return LexiconRecipe.of(lexicon, options)
    from voorval.learn.recipe import Recipe

    return Recipe.of(lexicon, options)


def _share(shard: Shard) -> tuple[int, int]:
    if not isinstance(shard, str):
        return shard or (1, 1)
    if not (found := re.fullmatch(r"(\d{1,6})/(\d{1,6})", shard)):
        raise VoorvalError(f"'{shard}' is not a shard. Write I/N, such as 3/40.")
    return int(found[1]), int(found[2])
