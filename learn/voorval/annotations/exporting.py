"""Pre-annotates documents, and writes them for an annotation tool."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from voorval.annotations.folder import ExportFolder, without_endings
from voorval.corpus.frames import Texts, as_files
from voorval.corpus.inputs import Inputs, is_covered
from voorval.corpus.reading import File, NoticeHandler, raise_failure
from voorval.corpus.sources import READ_ERRORS, Notice, Source
from voorval.document import Annotated, Mention, in_order
from voorval.document.pages import grouped
from voorval.document.segments import all_spans, cut, segmented, token_range, trimmed, widened
from voorval.errors import ContentError, NoDocumentsError, VoorvalError, counted, warn
from voorval.files import StrPath
from voorval.files.blocks import in_blocks
from voorval.files.frames import is_frame
from voorval.files.outputs import OutputFolder, refuse_an_input
from voorval.files.receipts import fingerprint
from voorval.formats import table
from voorval.formats.left_out import left_out_note
from voorval.formats.options import Reading
from voorval.formats.project import Original, Project
from voorval.formats.xmi import Cas
from voorval.gold.loading import Loaded, load_annotated, text_paths
from voorval.learn.recipe import Recipe
from voorval.options import OneOrMany, Options, check_range, listed, one_of, texts_of
from voorval.spelling.tokens import is_blank
from voorval.tagger import Tagger
from voorval.tagger.recipe import TaggerSource
from voorval.workers.progress import Progress

MAX_SENTENCES = 20_000
MAX_TOKENS = 2_000_000


@dataclass
class Exported:
    """What an export did."""

    documents: int = 0
    mentions: int = 0
    """Those that were added."""
    dropped: int = 0
    empty: int = 0
    kept: list[str] = field(default_factory=list)
    """The files that someone changed since an earlier export. They stay, and are not counted above."""

    def __repr__(self) -> str:
        kept = f"; {counted(len(self.kept), 'changed file')} kept" if self.kept else ""
        return f"<Exported {counted(self.mentions, 'mention')} in {counted(self.documents, 'document')}{kept}>"


def export(
    inputs: Texts,
    format: str,
    output: StrPath,
    lexicon: TaggerSource = None,
    *,
    group: str | None = None,
    scans: OneOrMany[str] = (),
    max_sentences: int = MAX_SENTENCES,
    link: str | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = True,
    **options: Any,
) -> Exported:
    """Pre-annotate documents for INCEpTION or another tool: all of them, or none if that would destroy anyone's work.

        voorval.export("archive/", format="xmi", output="for-inception", lexicon="lexicon.csv")

    `group` is "page" or "inventory", and each of `scans` a range such as 3598_0797-0809 that becomes a document.
    The further options are those of `voorval export`: `model`, `types`, `variants`, `language`, `threshold`,
    `layer`, `status`, `ontology`, and those for layers and for reading, such as `event_layer`.
    """
    target = table.EXPORTS[one_of(table.EXPORTS, format, "format")]
    with Options(options) as given:
        recipe = Recipe.of(lexicon, given)
        reading = Reading.of(given)
    check_range("max_sentences", max_sentences, 1)
    tagger = recipe.build()
    with as_files(inputs, reading) as paths:
        sources = Inputs(text_paths(paths), reading, split=False, sidecars=True)
        _check_folder(Path(output), sources)
        loaded = load_annotated(sources, sources, reading, on_notice)
        left_out: Counter[str] = Counter()
        loaded = _counting(loaded, left_out)
        if group or listed(scans):
            loaded = _regrouped(loaded, target, group, texts_of(scans), sources.paths)
        exporter = _Exporter(target, Project(reading, tagger.ontology, link), tagger, sources, max_sentences)
        # Standard input and frames are other texts each time, so their documents are known by their content.
        exporter.has_lasting_origins = "-" not in paths and not any(map(is_frame, listed(inputs)))
        done = exporter.write(loaded, Path(output), on_notice, progress)
    if not done.documents and not done.kept:
        raise NoDocumentsError("the documents are empty." if done.empty else "no documents in the input.")
    if note := left_out_note(left_out):
        warn(note)
    return done


def _counting(loaded: Iterable[Loaded], left_out: Counter[str]) -> Iterator[Loaded]:
    for item in loaded:
        left_out.update(dict(item.annotated.document.left_out))
        yield item


def _check_folder(folder: Path, inputs: Inputs) -> None:
    refuse_an_input(folder, inputs.paths)
    # Without receipts, an earlier export there could not be told from transcriptions.
    is_among_inputs = is_covered(os.path.realpath(folder), set(map(os.path.realpath, inputs.paths)))
    if is_among_inputs and (others := sorted(path.name for path in folder.glob("[!.]*"))):
        raise VoorvalError(
            f"{folder} lies among the inputs, and holds {others[0]}. Give the export a folder of its own."
        )


class _Exporter:
    def __init__(self, target: table.Format, project: Project, tagger: Tagger, inputs: Inputs, max_sentences: int):
        assert target.writer
        self.has_lasting_origins = True
        self._format = target
        self._writer = target.writer
        self._project = project
        self._tagger = tagger
        self._inputs = inputs
        self._max_sentences = max_sentences
        self._documents: Counter[str] = Counter()
        self._mentions: Counter[str] = Counter()
        """Both by the name that a document's files share."""
        self._empty = 0

    def write(self, loaded: Iterable[Loaded], folder: Path, on_notice: NoticeHandler, progress: bool) -> Exported:
        self._writer.recall(folder, self._project)
        output = OutputFolder(folder, keep_changed=True)
        with output.writing(), ExitStack() as stack, Progress("Exporting", self._inputs.size, shown=progress) as bar:
            files = ExportFolder(output, self._writer.collected, self._inputs.paths, stack)
            for item, found in self._tagged(loaded):
                source = item.file.source if item.file else Source("", item.annotated.document.id, 0)
                try:
                    self._add(item, found, files)
                except READ_ERRORS as error:
                    on_notice(Notice.of(source, error))
                bar.reach(self._inputs.position)
            for name, content in self._writer.companions(self._project) if self._documents else ():
                files.write(name, content)
        written = self._documents.keys() - output.kept_groups
        return Exported(
            documents=sum(self._documents[group] for group in written),
            mentions=sum(self._mentions[group] for group in written),
            dropped=self._project.dropped,
            empty=self._empty,
            kept=output.kept,
        )

    def _tagged(self, loaded: Iterable[Loaded]) -> Iterator[tuple[Loaded, list[Mention]]]:
        """Small documents are tagged together."""
        for block in in_blocks(map(self._trimmed, loaded), _size):
            yield from zip(block, self._tagger.annotate([item.annotated for item in block]), strict=True)

    def _trimmed(self, loaded: Loaded) -> Loaded:
        if self._writer.inception and not self._is_in_own_format(loaded):
            return loaded._replace(annotated=trimmed(loaded.annotated))
        return loaded

    def _is_in_own_format(self, loaded: Loaded) -> bool:
        return self._writer.edits and loaded.file is not None and loaded.file.format is self._format

    def _add(self, loaded: Loaded, found: list[Mention], files: ExportFolder) -> None:
        target = self._writer
        text = loaded.annotated.document.text
        in_own_format = self._is_in_own_format(loaded)
        if target.edits and not target.inception and not in_own_format:
            raise ContentError(f"not {self._format.name}, so mentions cannot be written into it.")
        if all(map(is_blank, text)) and (target.inception or not in_own_format):
            self._empty += 1
            return
        original = self._original(loaded.file) if loaded.file and in_own_format else None
        whole = pre_annotated(loaded.annotated, found, target.tokens)
        origins = loaded.origins if self.has_lasting_origins else [fingerprint(text.encode())]
        for part in _parts(whole, self._max_sentences) if target.inception and not original else [whole]:
            added = sum(mention.source is not None for mention in part.mentions)
            group = files.add(part.document.id, target.render(part, original, self._project), origins, added > 0)
            self._documents[group] += 1
            self._mentions[group] += added
            for mention in all_spans(part.mentions):
                self._project.labels[mention.layer].add(mention.label)
            self._project.declare({"status": {mention.status for mention in part.mentions if mention.status}})

    def _original(self, file: File) -> Original:
        if file.format is not table.XMI:
            return Original(file.data, None)
        if types := self._inputs.beside(file.source, "TypeSystem.xml"):
            self._project.type_system.merge(types)
        return Original(file.data, Cas(file.data))


def _size(loaded: Loaded) -> int:
    return len(loaded.file.data if loaded.file else loaded.annotated.document.text)


def pre_annotated(annotated: Annotated, found: Sequence[Mention], on_tokens: bool) -> Annotated:
    """Add a tagger's mentions wherever their layer has no annotation yet."""
    text = annotated.document.text
    known = tuple(m for m in annotated.mentions if m.text)
    if on_tokens:
        annotated = segmented(replace(annotated, mentions=(*known, *found)))
        found = widened(found, text, annotated.tokens)
        known = widened(known, text, annotated.tokens)
    taken = {layer: np.zeros(len(text), bool) for layer in ("event", "entity")}
    for mention in known:
        taken[mention.layer][mention.start : mention.end] = True
    free = (mention for mention in found if not taken[mention.layer][mention.start : mention.end].any())
    return replace(annotated, mentions=in_order([*known, *free]))


def _regrouped(
    loaded: Iterable[Loaded], target: table.Format, group: str | None, scans: list[str], inputs: list[str]
) -> Iterator[Loaded]:
    """Documents that carry annotations are not taken apart."""
    if target.writer and target.writer.edits and not target.writer.inception:
        raise VoorvalError(f"{target.writer.name} is written into each source file, so pages cannot be grouped.")
    by = one_of(("page", "inventory"), group, "group") if group else ""
    for has_layers, items in groupby(loaded, lambda item: item.has_layers):
        if has_layers:
            warn("Documents that have annotations are not taken apart, so --group and --scans pass them by.")
            yield from items
        else:
            documents = grouped((item.annotated.document for item in items), by, scans)
            yield from (Loaded(Annotated(document), None, False, tuple(inputs)) for document in documents)


def _parts(whole: Annotated, max_sentences: int) -> list[Annotated]:
    starts = [0]
    sentences = 0
    tokens = 0
    for span in whole.sentences:
        size = len(token_range(whole.tokens, *span))
        if sentences and (sentences >= max_sentences or tokens + size > MAX_TOKENS):
            starts.append(span[0])
            sentences = tokens = 0
        sentences = sentences + 1
        tokens = tokens + size
    if len(starts) == 1:
        return [whole]
    stem = without_endings(whole.document.id)
    ends = [*starts[1:], len(whole.document.text)]
    return [cut(whole, a, b, f"{stem}_part{n:03}") for n, (a, b) in enumerate(zip(starts, ends, strict=True), 1)]
