"""Turns sources into documents."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from voorval.corpus.inputs import Inputs, Paths
from voorval.corpus.sources import MARGIN, PART_SIZE, READ_ERRORS, Item, Names, Notice, Part, Source
from voorval.corpus.unpack import Unpacker, printable
from voorval.document import Document
from voorval.errors import VoorvalError
from voorval.files.text import character_start, decode
from voorval.formats.options import Reading
from voorval.formats.table import Format, recognise
from voorval.formats.text import text_document

NoticeHandler = Callable[[Notice], None]


def raise_failure(notice: Notice) -> None:
    if notice.failed:
        raise VoorvalError(str(notice))


class File(NamedTuple):
    source: Source
    format: Format
    data: bytes


class Excerpt(NamedTuple):
    """A part of a long text. The document has the margins too; the part itself is start to end."""

    document: Document
    start: int
    end: int
    part: Part


def load(items: Iterable[Item], reading: Reading) -> Iterator[File | Document | Excerpt | Notice]:
    """Fetch each source's content, and tell its format."""
    for item in items:
        if isinstance(item, Notice):
            yield item
        elif isinstance(item.held, str):
            yield Document(item.name, item.held)
        else:
            try:
                data = item.content()
                if item.part:
                    yield _excerpt(item.name, data, item.part, reading)
                elif not (found := recognise(data, _inner_name(item.name), reading)).is_container:
                    yield File(item, found, data)
                else:
                    # An archive or a table under the name of a single document.
                    inner = Unpacker(reading, split=False).stream(item, io.BytesIO(data))
                    yield from load(Names().assign(_under(item.name, inner), ""), reading)
            except READ_ERRORS as error:
                yield Notice.of(item, error)


def _inner_name(name: str) -> str:
    stem, _, ending = name.rpartition(".")
    return stem if ending.lower() in ("gz", "bz2", "xz") else name


def _under(name: str, items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        yield (
            item._replace(name=f"{name}/{item.name}")
            if isinstance(item, Source) and isinstance(item.held, str)
            else item
        )


def _excerpt(name: str, data: bytes, part: Part, reading: Reading) -> Excerpt:
    start = min(part.offset, MARGIN)
    cuts = [character_start(data, 0), character_start(data, start)] if start else [0, 0]
    cuts += [len(data)] * 2 if part.last else [character_start(data, start + PART_SIZE + n) for n in (0, MARGIN - 64)]
    before, own, after = (
        decode(part.byte_order_mark * bool(part.offset or a) + data[a:b], reading.encoding).text if a < b else ""
        for a, b in pairwise(cuts)
    )
    return Excerpt(text_document(name, before + own + after, part.inventory), len(before), len(before + own), part)


def read(items: Iterable[Item], reading: Reading) -> Iterator[Document | Excerpt | Notice]:
    for loaded in load(items, reading):
        if isinstance(loaded, File):
            try:
                yield from loaded.format.read(loaded.data, loaded.source.name, reading)
            except READ_ERRORS as error:
                yield Notice.of(loaded.source, error)
        else:
            yield loaded


def read_traced(
    items: Iterable[Item], reading: Reading, trace: deque[tuple[int, str]]
) -> Iterator[Document | Excerpt | Notice]:
    """As `read`. Before each document or excerpt is given, `trace` gets its item's number and location."""
    for number, item in enumerate(items):
        for found in read([item], reading):
            if isinstance(item, Source) and not isinstance(found, Notice):
                trace.append((number, printable(item.location)))
            yield found


def read_documents(
    paths: Paths, reading: Reading | None = None, on_notice: NoticeHandler = raise_failure
) -> Iterator[Document]:
    """Every document in the inputs, each one whole."""
    reading = reading or Reading()
    for item in read(Inputs(paths, reading, split=False), reading):
        if isinstance(item, Document):
            yield item
        elif isinstance(item, Notice):
            on_notice(item)


def read_texts(paths: Paths, reading: Reading, on_notice: NoticeHandler) -> Iterator[tuple[str, str]]:
    """Each document's id and text; a long text in several pieces."""
    for item in read(Inputs(paths, reading), reading):
        if isinstance(item, Notice):
            on_notice(item)
        elif isinstance(item, Excerpt):
            yield item.document.id, item.document.text[item.start : item.end]
        else:
            yield item.id, item.text
