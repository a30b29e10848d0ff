"""Pre-annotates documents, and writes them for an annotation tool."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from voorval.annotations.folder import ExportFolder, without_endings
from voorval.annotations.loading import Loaded, load_annotated, text_paths
from voorval.annotations.targets import TARGETS, Original, Project, Target
from voorval.corpus.inputs import Inputs, Paths, is_covered
from voorval.corpus.reading import File, NoticeHandler, raise_failure
from voorval.corpus.sources import READ_ERRORS, Notice, Source
from voorval.document import Annotated, Mention, in_order
from voorval.document.pages import grouped
from voorval.document.segments import cut, segmented, token_range, trimmed, widened, with_arguments
from voorval.errors import ContentError, VoorvalError, did_you_mean, warn
from voorval.files import StrPath
from voorval.files.outputs import OutputFolder, refuse_an_input
from voorval.files.receipts import fingerprint
from voorval.formats import table
from voorval.formats.options import Reading
from voorval.formats.xmi import Cas
from voorval.spelling.tokens import is_blank
from voorval.tagger import LexiconTagger, Tagger
from voorval.workers.progress import Progress

MAX_TOKENS = 2_000_000


@dataclass(frozen=True)
class ExportOptions:
    group: str | None = None
    """"page" or "inventory". By default each input document stays one."""
    scans: tuple[str, ...] = ()
    """Ranges such as 3598_0797-0809, each of which becomes a document. Other pages are left out."""
    max_sentences: int = 20_000
    link: str | None = None


@dataclass
class Exported:
    documents: int = 0
    mentions: int = 0
    """Those that were added."""
    dropped: int = 0
    empty: int = 0
    kept: list[str] = field(default_factory=list)
    """The files that someone changed since an earlier export. They stay, and are not counted above."""


def export(
    paths: Paths,
    format: str,
    folder: StrPath,
    tagger: Tagger | None = None,
    *,
    reading: Reading | None = None,
    options: ExportOptions | None = None,
    on_notice: NoticeHandler = raise_failure,
    progress: bool = False,
) -> Exported:
    """Write pre-annotated documents into a folder: all of them, or none if that would destroy anyone's work."""
    if format not in TARGETS:
        raise VoorvalError(
            f"unknown format '{format}'.{did_you_mean(format, TARGETS)} Choose from {', '.join(TARGETS)}."
        )
    reading = reading or Reading()
    options = options or ExportOptions()
    tagger = tagger or LexiconTagger()
    target = TARGETS[format]
    inputs = Inputs(text_paths(paths), reading, split=False, sidecars=True)
    _check_folder(Path(folder), inputs)
    loaded = load_annotated(inputs, inputs, reading, on_notice)
    if options.group or options.scans:
        if target.edits and not target.inception:
            raise VoorvalError(f"{format} is written into each source file, so pages cannot be grouped.")
        loaded = _regrouped(loaded, options, inputs.paths)
    project = Project(reading, tagger.ontology, options.link)
    target.recall(Path(folder), project)
    output = OutputFolder(folder, keep_changed=True)
    with output.writing(), ExitStack() as stack, Progress("Exporting", inputs.size, shown=progress) as bar:
        files = ExportFolder(output, target.collected, inputs.paths, stack)
        exporter = _Exporter(target, project, tagger, inputs, files, options.max_sentences)
        for item in loaded:
            source = item.file.source if item.file else Source("", item.annotated.document.id, 0)
            try:
                exporter.add(item)
            except READ_ERRORS as error:
                on_notice(Notice.of(source, error))
            bar.reach(inputs.position)
        for name, content in target.companions(project) if exporter.documents else ():
            files.write(name, content)
    written = exporter.documents.keys() - output.kept_groups
    return Exported(
        documents=sum(exporter.documents[group] for group in written),
        mentions=sum(exporter.mentions[group] for group in written),
        dropped=project.dropped,
        empty=exporter.empty,
        kept=output.kept,
    )


def _check_folder(folder: Path, inputs: Inputs) -> None:
    refuse_an_input(folder, inputs.paths)
    # Without receipts, an earlier export there could not be told from transcriptions.
    is_among_inputs = is_covered(os.path.realpath(folder), set(map(os.path.realpath, inputs.paths)))
    if is_among_inputs and (others := sorted(path.name for path in folder.glob("[!.]*"))):
        raise VoorvalError(
            f"{folder} lies among the inputs, and holds {others[0]}. Give the export a folder of its own."
        )


class _Exporter:
    def __init__(
        self, target: Target, project: Project, tagger: Tagger, inputs: Inputs, files: ExportFolder, max_sentences: int
    ) -> None:
        self._target = target
        self._project = project
        self._tagger = tagger
        self._inputs = inputs
        self._files = files
        self._max_sentences = max_sentences
        self.documents: Counter[str] = Counter()
        self.mentions: Counter[str] = Counter()
        """Both by the name that a document's files share."""
        self.empty = 0

    def add(self, loaded: Loaded) -> None:
        target = self._target
        text = loaded.annotated.document.text
        in_own_format = loaded.file is not None and loaded.file.format is target.edits
        if target.edits and not target.inception and not in_own_format:
            raise ContentError(f"not {target.edits.name}, so mentions cannot be written into it.")
        if all(map(is_blank, text)) and (target.inception or not in_own_format):
            self.empty += 1
            return
        original = self._original(loaded.file) if loaded.file and in_own_format else None
        annotated = trimmed(loaded.annotated) if target.inception and not original else loaded.annotated
        whole = pre_annotated(annotated, self._tagger, target.tokens)
        # Standard input is another text each time.
        origins = [fingerprint(text.encode())] if "-" in self._inputs.paths else loaded.origins
        for part in _parts(whole, self._max_sentences) if target.inception and not original else [whole]:
            added = sum(mention.source is not None for mention in part.mentions)
            group = self._files.add(part.document.id, target.render(part, original, self._project), origins, added > 0)
            self.documents[group] += 1
            self.mentions[group] += added
            for mention in with_arguments(part.mentions):
                self._project.labels[mention.layer].add(mention.label)

    def _original(self, file: File) -> Original:
        if file.format is not table.XMI:
            return Original(file.data, None)
        if types := self._inputs.beside(file.source, "TypeSystem.xml"):
            self._project.type_system.merge(types)
        return Original(file.data, Cas(file.data))


def pre_annotated(annotated: Annotated, tagger: Tagger, on_tokens: bool) -> Annotated:
    """Add the tagger's mentions wherever their layer has no annotation yet."""
    found: Iterable[Mention] = tagger.annotate([annotated])[0]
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


def _regrouped(loaded: Iterable[Loaded], options: ExportOptions, inputs: list[str]) -> Iterator[Loaded]:
    """Documents that carry annotations are not taken apart."""
    for has_layers, items in groupby(loaded, lambda item: item.has_layers):
        if has_layers:
            warn("Documents that have annotations are not taken apart, so --group and --scans pass them by.")
            yield from items
        else:
            documents = grouped((item.annotated.document for item in items), options.group or "", options.scans)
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
