"""Writes a stream of frames as Parquet, CSV, TSV, JSON Lines or a workbook."""

import codecs
import io
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Full, Queue
from typing import IO, Any

import polars as pl
from polars.io.plugins import register_io_source

from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.sheets import FORMULA_START, escape

SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl", ".xlsx")
About = dict[str, str] | None
_WORKSHEET_ROWS = 1_048_576
_WORKSHEET_CELL = 32_767


def table_suffix(path: StrPath) -> str:
    """The path's suffix in lower case. One that names no format of ours is refused."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise VoorvalError(f"{path}: the name does not tell the format. End it in {', '.join(SUFFIXES)}.")
    return suffix


def write_table(
    frames: Iterable[pl.DataFrame], path: Path, suffix: str, *, bom: bool = False, about: About = None
) -> None:
    """Write at least one frame to a new file, in the format of the suffix. `bom` tells Excel that a CSV is UTF-8.

    What is said `about` the table goes in Parquet's metadata, or on a last sheet, or else in the last columns.
    """
    if suffix == ".parquet":
        _write_parquet(frames, path, about)
    elif suffix == ".xlsx":
        _write_workbook(frames, path, about)
    else:
        with open(path, "wb") as file:
            if bom and suffix != ".jsonl":
                file.write(codecs.BOM_UTF8)
            write_lines((_with_about(frame, about) for frame in frames) if about else frames, file, suffix)


def _with_about(frame: pl.DataFrame, about: dict[str, str]) -> pl.DataFrame:
    """In each row, so that sorting and filtering keep it."""
    names = {name: f"{name}_used" if name in frame.columns else name for name in about}
    return frame.with_columns(pl.lit(value).alias(names[name]) for name, value in about.items())


def parquet_bytes(frame: pl.DataFrame, **options: Any) -> bytes:
    """A whole Parquet file, lightly compressed."""
    content = io.BytesIO()
    frame.write_parquet(content, compression="lz4", **options)
    return content.getvalue()


def write_lines(frames: Iterable[pl.DataFrame], file: IO[bytes], suffix: str) -> None:
    """Write frames as CSV, TSV or JSON Lines to an open file or a pipe."""
    for number, frame in enumerate(frames):
        if suffix == ".jsonl":
            text = frame.write_ndjson()
        else:
            safe = frame.with_columns(pl.col(pl.String).str.replace(f"^{FORMULA_START}", "'$0")).rename(escape)
            text = safe.write_csv(separator="," if suffix == ".csv" else "\t", include_header=number == 0)
        file.write(text.encode())


def _write_parquet(frames: Iterable[pl.DataFrame], path: Path, about: About) -> None:
    """polars cannot append to Parquet, only pull from a source; so it runs in a thread and is fed."""
    frames = iter(frames)
    first = next(frames)
    queue: Queue[pl.DataFrame | None] = Queue(4)

    def source(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := queue.get()) is not None:
            yield frame

    def feed(frame: pl.DataFrame | None) -> None:
        while not writing.done():
            with suppress(Full):
                return queue.put(frame, timeout=0.2)
        with suppress(Full):
            queue.put_nowait(None)
        return writing.result()

    table = register_io_source(source, schema=first.schema)
    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(_sink, table, path, about)
        try:
            for frame in chain([first], frames):
                feed(frame)
        finally:
            feed(None)
        writing.result()


def _sink(table: pl.LazyFrame, path: Path, about: About) -> None:
    try:
        table.sink_parquet(path, compression="snappy", statistics=False, row_group_size=50_000, metadata=about)
    except pl.exceptions.ComputeError as error:
        # polars reports a full disk under this name.
        raise OSError(str(error)) from error


def _write_workbook(frames: Iterable[pl.DataFrame], path: Path, about: About) -> None:
    """Rows past a worksheet's limit go on to the next."""
    import xlsxwriter

    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    workbook = xlsxwriter.Workbook(path, options | {"nan_inf_to_errors": True, "use_zip64": True})
    bold = workbook.add_format({"bold": True})

    def start_sheet(columns: list[str]) -> xlsxwriter.worksheet.Worksheet:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns) - 1, 16)
        sheet.write_row(0, 0, columns, bold)
        return sheet

    sheet = None
    row = 1
    for frame in frames:
        sheet = sheet or start_sheet(frame.columns)
        # Dates as text, because spreadsheets know none before 1900.
        for values in frame.with_columns(pl.col(pl.Date).cast(pl.String)).iter_rows():
            if row == _WORKSHEET_ROWS:
                sheet = start_sheet(frame.columns)
                row = 1
            for column, value in enumerate(values):
                if isinstance(value, str):
                    if len(value) > _WORKSHEET_CELL:
                        raise VoorvalError("a text is too long for a worksheet's cell. Write .csv or .jsonl.")
                    sheet.write_string(row, column, value)
                elif value is not None:
                    sheet.write(row, column, value)
            row += 1
    if about:
        sheet = workbook.add_worksheet("About")
        for row, cells in enumerate(about.items()):
            sheet.write_row(row, 0, [cell[:_WORKSHEET_CELL] for cell in cells])
    try:
        workbook.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error


def empty_table(columns: Iterable[str], suffix: str, bom: bool = False) -> bytes:
    """A file that has only a header."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table{suffix}")
        write_table([pl.DataFrame(schema=dict.fromkeys(columns, pl.String))], path, suffix, bom=bom)
        return path.read_bytes()
