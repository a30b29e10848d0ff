"""Tables with one document a row: CSV, TSV, .xlsx, JSON Lines and Parquet."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from voorval.errors import ContentError
from voorval.files.frames import Frame
from voorval.files.sheets import Columns, MissingColumnsError, Sheet, find_columns, frame_sheet, read_sheets, unescape
from voorval.files.text import ENCODING_REMEDY, text_lines
from voorval.files.workbooks import cell_text
from voorval.formats.options import Reading

TableRow = tuple[str, int, str, str, Sequence[str]]
"""The sheet's name if there are several, the row's number, its id (empty where it has none), its text, and the cells
of any extra columns that were asked for."""
IsExtra = Callable[[str], bool] | None
"""Chooses further columns by their headings."""
MENTION_HEADINGS = {"document", "start", "end", "label"}
_PAGES_OF_A_RUN = {"document", "page", "start", "text"}
_OTHER_RESULTS = ({"document", "left", "right"}, {"document", "cluster", "duplicate_of"})


class _Columns(NamedTuple):
    id: int | None
    text: int
    extra: list[int]


def row_name(file: str, sheet: str, number: int) -> str:
    """The id of a row that has none."""
    return f"{file}#{sheet}#{number}" if sheet else f"{file}#{number}"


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
        _refuse_our_results(set(header), has_ids=not missing)
    extra = [position for position, heading in enumerate(header) if is_extra and is_extra(heading)]
    return _Columns(positions.get("id"), positions["text"], extra)


def _refuse_our_results(headings: set[str], has_ids: bool) -> None:
    if headings >= MENTION_HEADINGS:
        raise MissingColumnsError("this is a table of mentions, not of documents.")
    if not has_ids and (headings == _PAGES_OF_A_RUN or any(headings >= kind for kind in _OTHER_RESULTS)):
        raise MissingColumnsError("this is a table of voorval's results, not of documents.")


def read_sheet_rows(stream: io.BufferedReader, reading: Reading, is_extra: IsExtra = None) -> Iterator[TableRow]:
    """The rows of a CSV, TSV or .xlsx file."""
    try:
        sheets = read_sheets(stream, _wanted(reading), ["text"], reading.encoding)
    except MissingColumnsError as error:
        raise MissingColumnsError(f"{error} --text-column names another.") from error
    for sheet in sheets:
        yield from _rows_of_sheet(sheet, reading, is_extra)


def read_frame_rows(frame: Frame, reading: Reading, is_extra: IsExtra = None) -> Iterator[TableRow]:
    """The rows of a polars or pandas frame, numbered from 0."""
    return _rows_of_sheet(frame_sheet(frame, _wanted(reading), ["text"]), reading, is_extra)


def _rows_of_sheet(sheet: Sheet, reading: Reading, is_extra: IsExtra) -> Iterator[TableRow]:
    columns = _columns(sheet.header, reading, is_extra)
    for number, cells in sheet.rows:
        row_id = "" if columns.id is None else unescape(cells[columns.id].strip())
        extra = [unescape(cells[position]) for position in columns.extra]
        yield sheet.title, number, row_id, unescape(cells[columns.text]), extra


def json_objects(lines: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line that is not empty, with the line's number."""
    number = 0
    try:
        for number, line in enumerate(lines, 1):
            if line := line.removeprefix("\ufeff").strip():
                if not isinstance(item := json.loads(line), dict):
                    raise ValueError("not an object")
                yield number, item
    except UnicodeError as error:
        raise ContentError(f"line {number + 1}: the encoding changes near here. {ENCODING_REMEDY}") from error
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise ContentError(f"line {number}: broken JSON ({cause}). Put one object on each line.") from error


def read_json_rows(stream: io.BufferedReader, reading: Reading, is_extra: IsExtra = None) -> Iterator[TableRow]:
    """The rows of a JSON Lines file, whose objects may differ in their keys."""
    keys: list[str] = []
    for number, item in json_objects(text_lines(stream, reading.encoding)):
        if list(item) != keys or not keys:
            try:
                columns = _columns(list(item), reading, is_extra)
            except MissingColumnsError as error:
                raise (ContentError if keys else MissingColumnsError)(f"line {number}: {error}") from error
            keys = list(item)
        text = item[keys[columns.text]]
        if isinstance(text, list | dict):
            raise ContentError(f"line {number}: '{reading.text_column}' is not a string. Join it into one.")
        row_id = "" if columns.id is None else cell_text(item[keys[columns.id]])
        yield "", number, row_id, cell_text(text), [cell_text(item[keys[position]]) for position in columns.extra]


def read_parquet_rows(path: str, reading: Reading, is_extra: IsExtra = None) -> Iterator[TableRow]:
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
            for number, name, text, *cells in batch.iter_rows():
                yield "", number, name, text, list(map(cell_text, cells))
    except pl.exceptions.PolarsError as error:
        raise ContentError(f"broken Parquet ({str(error).splitlines()[0]}). Write it again.") from error
