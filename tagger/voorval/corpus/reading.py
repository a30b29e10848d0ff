"""Turns sources into documents."""

import io
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from voorval.corpus.frames import Texts, as_files
from voorval.corpus.inputs import Inputs, Paths
from voorval.corpus.names import Names
from voorval.corpus.sources import MARGIN, PART_SIZE, READ_ERRORS, Item, Notice, Part, Source
from voorval.corpus.unpack import Unpacker, printable
from voorval.document import Document
from voorval.errors import VoorvalError
from voorval.files.text import character_start, decode
from voorval.formats.options import Reading
from voorval.formats.recognising import recognise
from voorval.formats.table import Format
from voorval.formats.text import text_document
from voorval.options import Options

NoticeHandler = Callable[[Notice], None]


def raise_failure(notice: Notice) -> None:
    """The default for `on_notice`: an input that cannot be read is an error, and a stray file is passed over."""
    if notice.failed:
        raise VoorvalError(str(notice))


class File(NamedTuple):
    """A source's content, with its format."""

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
    def text_between(first: int, stop: int) -> str:
        if first >= stop:
            return ""
        is_files_start = not (part.offset or first)
        mark = b"" if is_files_start else part.byte_order_mark
        return decode(mark + data[first:stop], reading.encoding).text

    margin = min(part.offset, MARGIN)
    first = character_start(data, 0) if margin else 0
    start = character_start(data, margin) if margin else 0
    end = len(data) if part.last else character_start(data, margin + PART_SIZE)
    stop = len(data) if part.last else character_start(data, margin + PART_SIZE + MARGIN - 64)
    before = text_between(first, start)
    own = text_between(start, end)
    document = text_document(name, before + own + text_between(end, stop), part.inventory)
    return Excerpt(document, len(before), len(before) + len(own), part)


def read(items: Iterable[Item], reading: Reading) -> Iterator[Document | Excerpt | Notice]:
    """The documents in these sources. A long text comes as excerpts, and what fails as a notice."""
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
    inputs: Texts, reading: Reading | None = None, on_notice: NoticeHandler = raise_failure, **options: Any
) -> Iterator[Document]:
    """Every document in the inputs, each one whole. The options are those of `voorval text`."""
    with Options({"reading": reading, **options}) as given:
        reading = Reading.of(given)
    with as_files(inputs, reading) as paths:
        for item in read(Inputs(paths, reading, split=False), reading):
            if isinstance(item, Document):
                yield item
            elif isinstance(item, Notice):
                on_notice(item)


def read_texts(
    paths: Paths, reading: Reading, on_notice: NoticeHandler, left_out: Counter[str] | None = None
) -> Iterator[tuple[str, str]]:
    """Each document's id and text; a long text in several pieces. `left_out` gets the words that were not read."""
    for item in read(Inputs(paths, reading), reading):
        if isinstance(item, Notice):
            on_notice(item)
        elif isinstance(item, Excerpt):
            yield item.document.id, item.document.text[item.start : item.end]
        else:
            if left_out is not None:
                left_out.update(dict(item.left_out))
            yield item.id, item.text
