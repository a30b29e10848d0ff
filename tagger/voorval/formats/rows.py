"""Tables with one document a row: CSV, TSV, .xlsx, JSON Lines and Parquet."""

import io
import json
from collections.abc import Iterator
from typing import Any

from voorval.errors import ContentError
from voorval.files.sheets import Columns, MissingColumnsError, find_columns, read_sheets, unescape
from voorval.files.text import ENCODING_REMEDY, text_lines
from voorval.files.workbooks import cell_text
from voorval.formats.options import Reading

TableRow = tuple[str, int, str, str]
"""The sheet's name if there are several, the row's number, its id (empty where it has none), and its text."""
_MENTIONS = {"document", "start", "end", "label"}
_PAGES_OF_A_RUN = {"document", "page", "start", "text"}
_OTHER_RESULTS = ({"document", "left", "right"}, {"document", "cluster", "duplicate_of"})


def columns(reading: Reading) -> Columns:
    return {"id": [reading.id_column], "text": [reading.text_column]}


def _positions(header: list[str], reading: Reading) -> dict[str, int]:
    positions = find_columns(header, columns(reading))
    missing = [name for name in ("text", "id") if name not in positions]
    if "text" in missing or (missing and reading.id_column != Reading.id_column):
        raise MissingColumnsError(
            f"no column '{columns(reading)[missing[0]][0]}' among {', '.join(header[:12])}. "
            f"Name the right one with --{missing[0]}-column."
        )
    if reading.text_column == Reading.text_column:
        headings = set(header)
        if headings >= _MENTIONS:
            raise MissingColumnsError("this is a table of mentions, not of documents.")
        if "id" in missing and (headings == _PAGES_OF_A_RUN or any(headings >= kind for kind in _OTHER_RESULTS)):
            raise MissingColumnsError("this is a table of voorval's results, not of documents.")
    return positions


def read_sheet_rows(stream: io.BufferedReader, reading: Reading) -> Iterator[TableRow]:
    try:
        sheets = read_sheets(stream, columns(reading), ["text"], reading.encoding)
    except MissingColumnsError as error:
        raise MissingColumnsError(f"{error} --text-column names another.") from error
    for sheet in sheets:
        positions = _positions(sheet.header, reading)
        for number, cells in sheet.rows:
            row_id = unescape(cells[positions["id"]].strip()) if "id" in positions else ""
            yield sheet.title, number, row_id, unescape(cells[positions["text"]])


def json_objects(lines: Iterator[str]) -> Iterator[tuple[int, dict[str, Any]]]:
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


def read_json_rows(stream: io.BufferedReader, reading: Reading) -> Iterator[TableRow]:
    keys: list[str] = []
    for number, item in json_objects(text_lines(stream, reading.encoding)):
        if list(item) != keys or not keys:
            try:
                positions = _positions(list(item), reading)
            except MissingColumnsError as error:
                raise (ContentError if keys else MissingColumnsError)(f"line {number}: {error}") from error
            keys = list(item)
        text = item[keys[positions["text"]]]
        if isinstance(text, list | dict):
            raise ContentError(f"line {number}: '{reading.text_column}' is not a string. Join it into one.")
        yield "", number, cell_text(item[keys[positions["id"]]]) if "id" in positions else "", cell_text(text)


def read_parquet_rows(path: str, reading: Reading) -> Iterator[TableRow]:
    import polars as pl

    try:
        table = pl.scan_parquet(path, glob=False)
        header = table.collect_schema().names()
        positions = _positions(header, reading)
        ids = pl.nth(positions["id"]) if "id" in positions else pl.lit("")
        chosen = table.select(id=ids, text=pl.nth(positions["text"])).cast(pl.String).fill_null("")
        for batch in chosen.with_row_index(offset=1).collect_batches(chunk_size=2000):
            yield from (("", number, name, text) for number, name, text in batch.iter_rows())
    except pl.exceptions.PolarsError as error:
        raise ContentError(f"broken Parquet ({str(error).splitlines()[0]}). Write it again.") from error
