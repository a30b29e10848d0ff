"""Tables with one document a row: CSV, TSV, .xlsx, JSON Lines and Parquet."""

import io
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

from voorval.errors import ContentError
from voorval.files.frames import Frame
from voorval.files.sheets import (
    Columns,
    MissingColumnsError,
    Sheet,
    find_columns,
    frame_sheet,
    read_sheets,
    unescape_all,
)
from voorval.files.text import text_lines
from voorval.files.workbooks import cell_text
from voorval.formats.json_lines import json_blocks
from voorval.formats.options import Reading

IsExtra = Callable[[str], bool] | None
"""Chooses further columns by their headings."""
MENTION_HEADINGS = {"document", "start", "end", "label"}
_TESSERACTS_WORDS = {"level", "page_num", "line_num", "word_num", "conf"}
_PAGES_OF_A_RUN = {"document", "page", "start", "text"}
_OTHER_RESULTS = ({"document", "left", "right"}, {"document", "cluster", "duplicate_of"})


class RowBlock(NamedTuple):
    """Some rows of a table, by column."""

    sheet: str
    """Its name, if there are several."""
    numbers: Sequence[int]
    ids: list[str]
    """Empty where a row has none."""
    texts: list[str]
    extra: Sequence[list[str]] = ()
    """The further columns that were asked for."""

    def names(self, file: str) -> list[str]:
        """The ids. A row that has none is named after its file and its number."""
        if all(self.ids):
            return self.ids
        start = f"{file}#{self.sheet}#" if self.sheet else f"{file}#"
        return [name or f"{start}{number}" for name, number in zip(self.ids, self.numbers, strict=True)]


class _Columns(NamedTuple):
    id: int | None
    text: int
    extra: list[int]


def _wanted(reading: Reading) -> Columns:
    return {"id": [reading.id_column], "text": [reading.text_column]}


def _columns(header: list[str], reading: Reading, is_extra: IsExtra) -> _Columns:
    positions = find_columns(header, _wanted(reading))
    missing = [name for name in ("text", "id") if name not in positions]
    if "text" in missing or (missing and reading.id_column != Reading.id_column):
        raise MissingColumnsError(
            f"no column '{_wanted(reading)[missing[0]][0]}' among {', '.join(header[:12])}. "
            f"Name the right one with --{missing[0]}-column."
        )
    if reading.text_column == Reading.text_column and not is_extra:
        _refuse_results(set(header), has_ids=not missing)
    extra = [position for position, heading in enumerate(header) if is_extra and is_extra(heading)]
    return _Columns(positions.get("id"), positions["text"], extra)


def _refuse_results(headings: set[str], has_ids: bool) -> None:
    if headings >= _TESSERACTS_WORDS:
        raise MissingColumnsError("this is Tesseract's table of words, not of documents. Give its hOCR, ALTO or text.")
    if headings >= MENTION_HEADINGS:
        raise MissingColumnsError("this is a table of mentions, not of documents.")
    if not has_ids and (headings == _PAGES_OF_A_RUN or any(headings >= kind for kind in _OTHER_RESULTS)):
        raise MissingColumnsError("this is a table of voorval's results, not of documents.")


def read_sheet_rows(stream: io.BufferedReader, reading: Reading, is_extra: IsExtra = None) -> Iterator[RowBlock]:
    """The rows of a CSV, TSV or .xlsx file."""
    try:
        sheets = read_sheets(stream, _wanted(reading), ["text"], reading.encoding)
    except MissingColumnsError as error:
        raise MissingColumnsError(f"{error} --text-column names another.") from error
    for sheet in sheets:
        yield from _rows_of_sheet(sheet, reading, is_extra)


def read_frame_rows(frame: Frame, reading: Reading, is_extra: IsExtra = None) -> Iterator[RowBlock]:
    """The rows of a polars or pandas frame, numbered from 0."""
    return _rows_of_sheet(frame_sheet(frame, _wanted(reading), ["text"]), reading, is_extra)


def _rows_of_sheet(sheet: Sheet, reading: Reading, is_extra: IsExtra) -> Iterator[RowBlock]:
    columns = _columns(sheet.header, reading, is_extra)
    for numbers, rows in sheet.blocks:
        ids = [""] * len(rows) if columns.id is None else list(map(str.strip, _column(rows, columns.id)))
        texts, *extra = (unescape_all(_column(rows, position)) for position in (columns.text, *columns.extra))
        yield RowBlock(sheet.title, numbers, unescape_all(ids), texts, extra)


def _column(rows: Sequence[Any], key: int | str) -> list[Any]:
    return list(map(itemgetter(key), rows))


def read_json_rows(stream: io.BufferedReader, reading: Reading, is_extra: IsExtra = None) -> Iterator[RowBlock]:
    """The rows of a JSON Lines file, whose objects may differ in their keys."""
    known: dict[tuple[str, ...], _Columns] = {}
    for numbers, objects in json_blocks(text_lines(stream, reading.encoding)):
        remaining = iter(numbers)
        for keys, alike in groupby(objects, key=tuple):
            own = list(alike)
            own_numbers = list(islice(remaining, len(own)))
            if keys not in known:
                try:
                    known[keys] = _columns(list(keys), reading, is_extra)
                except MissingColumnsError as error:
                    kind = ContentError if known else MissingColumnsError
                    raise kind(f"line {own_numbers[0]}: {error}") from error
            yield _json_rows(own_numbers, own, keys, known[keys])


def _json_rows(numbers: list[int], objects: list[dict[str, Any]], keys: Sequence[str], columns: _Columns) -> RowBlock:
    texts = _column(objects, keys[columns.text])
    if {list, dict}.intersection(map(type, texts)):
        number = next(number for number, text in zip(numbers, texts, strict=True) if isinstance(text, list | dict))
        raise ContentError(f"line {number}: '{keys[columns.text]}' is not a string. Join it into one.")
    ids = [""] * len(objects) if columns.id is None else _as_texts(_column(objects, keys[columns.id]))
    extra = [_as_texts(_column(objects, keys[position])) for position in columns.extra]
    return RowBlock("", numbers, ids, _as_texts(texts), extra)


def _as_texts(values: list[Any]) -> list[str]:
    kinds = set(map(type, values))
    return values if kinds == {str} else list(map(str if kinds == {int} else cell_text, values))


def read_parquet_rows(path: str, reading: Reading, is_extra: IsExtra = None) -> Iterator[RowBlock]:
    """The rows of a Parquet file."""
    import polars as pl

    try:
        table = pl.scan_parquet(path, glob=False)
        header = table.collect_schema().names()
        columns = _columns(header, reading, is_extra)
        ids = pl.lit("") if columns.id is None else pl.nth(columns.id)
        own = [column.cast(pl.String).fill_null("") for column in (ids, pl.nth(columns.text))]
        extra = {f"extra {position}": pl.nth(position) for position in columns.extra}
        chosen = table.select(id=own[0], text=own[1], **extra).with_row_index(offset=1)
        for batch in chosen.collect_batches(chunk_size=2000):
            numbers, names, texts, *cells = (column.to_list() for column in batch)
            yield RowBlock("", numbers, names, texts, list(map(_as_texts, cells)))
    except pl.exceptions.PolarsError as error:
        raise ContentError(f"broken Parquet ({str(error).splitlines()[0]}). Write it again.") from error
