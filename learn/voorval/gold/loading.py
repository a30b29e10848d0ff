"""Reads documents together with the annotations that they carry, whoever made those."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from voorval.corpus.inputs import Inputs, Paths, as_paths
from voorval.corpus.reading import File, NoticeHandler, load
from voorval.corpus.sources import READ_ERRORS, Item, Notice, Source
from voorval.corpus.unpack import is_sidecar
from voorval.document import Annotated, Document
from voorval.files.text import decode
from voorval.formats import brat, table
from voorval.formats.options import Reading


class Loaded(NamedTuple):
    """A document with its annotations, and where it came from."""

    annotated: Annotated
    file: File | None
    """None for a table's row."""
    has_layers: bool
    """Whether its format can hold annotations."""
    origins: tuple[str, ...] = ()
    """The files that it came from."""


def text_paths(paths: Paths) -> list[str]:
    """A brat .ann file stands for the text beside it."""
    return [path[:-3] + "txt" if path.endswith(".ann") else path for path in as_paths(paths)]


def load_annotated(
    items: Iterable[Item], inputs: Inputs, reading: Reading, on_notice: NoticeHandler
) -> Iterator[Loaded]:
    """The documents of these items. The items are of these inputs, which know what lies beside each."""
    for item in items:
        origins = (item.table or item.place,) if isinstance(item, Source) else ()
        for found in load([item], reading):
            if isinstance(found, Notice):
                if not is_sidecar(found.place):
                    on_notice(found)
            elif isinstance(found, Document):
                yield Loaded(Annotated(found), None, False, origins)
            elif isinstance(found, File):
                try:
                    yield from [loaded._replace(origins=origins) for loaded in _read_file(found, inputs, reading)]
                except READ_ERRORS as error:
                    on_notice(Notice.of(found.source, error))


def _read_file(file: File, inputs: Inputs, reading: Reading) -> list[Loaded]:
    found = file.format.read_annotated(file.data, file.source.name, reading)
    stem = os.path.splitext(os.path.basename(file.source.place))[0]
    if file.format is table.TEXT and (spans := inputs.beside(file.source, f"{stem}.ann")) is not None:
        configuration = decode(inputs.beside(file.source, "annotation.conf") or b"").text
        annotated = brat.read(found[0].document, decode(spans).text, configuration, reading.layers.unnamed)
        return [Loaded(annotated, file, True)]
    return [Loaded(annotated, file, bool(file.format.annotation_reader)) for annotated in found]
