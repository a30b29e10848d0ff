"""The rows of a table as sources."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from voorval.corpus.sources import PART_SIZE, ManyRows, Source
from voorval.files.sheets import row_place
from voorval.formats.rows import RowBlock

# Fewer rows than this are tagged sooner in a batch with other documents.
_MANY = 200


def row_by_row(table: Source, blocks: Iterable[RowBlock]) -> Iterator[Source]:
    """A source for each row."""
    for block in map(_encodable, blocks):
        for name, number, text in zip(block.names(table.name), block.numbers, block.texts, strict=True):
            content = text.encode()
            place = f"{table.place}, {row_place(block.sheet, number)}"
            yield Source(name, place, len(content), zlib.crc32(content), held=text, table=table.place)


def rows_together(table: Source, blocks: Iterable[RowBlock]) -> Iterator[Source]:
    """A source for about each megabyte of short rows."""
    waiting: list[RowBlock] = []
    size = 0
    try:
        for block in blocks:
            waiting.append(block)
            size += sum(map(len, block.texts)) + len(block.texts)
            if size >= PART_SIZE:
                yield from _together(table, waiting, size)
                waiting = []
                size = 0
    except Exception:
        # What was read before a broken row still counts.
        yield from _together(table, waiting, size)
        raise
    yield from _together(table, waiting, size)


def _together(table: Source, blocks: list[RowBlock], size: int) -> Iterable[Source]:
    if sum(len(block.ids) for block in blocks) < _MANY:
        return row_by_row(table, blocks)
    rows = ManyRows([], [])
    for block in map(_encodable, blocks):
        rows.ids.extend(block.names(table.name))
        rows.texts.extend(block.texts)
    place = f"{table.place}, from {row_place(blocks[0].sheet, blocks[0].numbers[0])}"
    return [Source(table.name, place, size, held=rows, table=table.place)]


def _encodable(block: RowBlock) -> RowBlock:
    """JSON can spell half a surrogate pair, which no output could hold."""
    try:
        "".join(filterfalse(str.isascii, block.ids + block.texts)).encode()
    except UnicodeEncodeError:
        ids, texts = ([cell.encode(errors="replace").decode() for cell in cells] for cells in (block.ids, block.texts))
        return block._replace(ids=ids, texts=texts)
    return block
