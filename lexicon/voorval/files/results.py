"""Saves a table of results under the name that the user gave, unless that file holds someone's work."""

import json
from collections.abc import Collection, Iterable
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.outputs import check_replaceable, output_file
from voorval.files.sheets import Sheet, loose, open_sheets
from voorval.files.tables import About, table_suffix, write_table
from voorval.files.workbooks import WORKBOOK_START, was_saved_again

_SAME_KIND = 0.75
"""The share of a result's columns that an earlier result of its kind has."""


def check_table_output(path: StrPath) -> None:
    """Before the work starts: refuse what can be refused without knowing the result's columns."""
    table_suffix(path)
    check_replaceable(path, lambda file, changed: changed and _holds_work((), file, changed))


def save_table(
    frames: Iterable[pl.DataFrame],
    path: StrPath,
    *,
    for_people: Collection[str] = (),
    bom: bool = False,
    about: About = None,
) -> None:
    """Write at least one frame, in the format that the suffix names.

    `for_people` are the columns that people are meant to fill or change. An earlier table is work if it has
    anything in those, or in columns that this one lacks.
    """
    suffix = table_suffix(path)
    frames = iter(frames)
    first = next(frames)
    computed = [name for name in (*first.columns, *(about or ())) if name not in for_people]
    with output_file(path, partial(_holds_work, computed), editable=suffix != ".parquet") as temporary:
        write_table(chain([first], frames), temporary, suffix, bom=bom, about=about)


def _holds_work(computed: Collection[str], path: Path, changed: bool) -> bool:
    ours = set() if changed else set(map(loose, computed))
    with path.open("rb") as file:
        first_line = file.readline(1 << 20)
    try:
        if first_line.startswith(b"PAR1"):
            return _parquet_holds_work(path, ours)
        if first_line.startswith(b"{"):
            return _has_other_columns(json.loads(first_line), ours)
        if first_line.startswith(WORKBOOK_START) and was_saved_again(path.read_bytes()):
            return True
        with open_sheets(path, {name: [name] for name in ours}, []) as sheets:
            return any(_has_other_cells(sheet, ours) for sheet in sheets)
    except (VoorvalError, ValueError):
        # What cannot be read as a table is no table of ours.
        return True


def _result_columns(header: Iterable[str], ours: set[str]) -> set[str]:
    """A lexicon shares a few headings with a table of mentions, and is none."""
    shared = ours.intersection(map(loose, header))
    return shared if len(shared) >= _SAME_KIND * len(ours) else set()


def _has_other_columns(header: Collection[str], ours: set[str]) -> bool:
    return not _result_columns(header, ours).issuperset(map(loose, header))


def _parquet_holds_work(path: Path, ours: set[str]) -> bool:
    try:
        return _has_other_columns(pl.scan_parquet(path, glob=False).collect_schema().names(), ours)
    except pl.exceptions.PolarsError:
        return False


def _has_other_cells(sheet: Sheet, ours: set[str]) -> bool:
    if sheet.header_row > 1:
        return True
    computed = _result_columns(sheet.header, ours)
    known = {position for position, heading in enumerate(sheet.header) if loose(heading) in computed}
    if len(known) == len(sheet.header):
        return False
    return any(cell.strip() for _, cells in sheet.rows for position, cell in enumerate(cells) if position not in known)
