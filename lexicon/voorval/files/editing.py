"""Changes cells of a user's table, and leaves its layout and every other cell as they are."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from voorval.errors import VoorvalError
from voorval.files import StrPath
from voorval.files.atomic import locked, write_file
from voorval.files.outputs import create_file
from voorval.files.separated import split_records
from voorval.files.sheets import Columns, Sheet, escape, open_sheets, row_place, unescape
from voorval.files.text import UTF16_MARKS, decode

if TYPE_CHECKING:
    from voorval.files.workbook_editing import WorkbookFile


class FormulaInTheWayError(VoorvalError):
    """A change would replace a formula, so nothing was saved."""


class RowKey(NamedTuple):
    """Where a row is: the number of its sheet, and its own."""

    sheet: int
    number: int


@contextmanager
def editing(path: StrPath, columns: Columns, required: Sequence[str]) -> Iterator["Editor"]:
    """The changes are saved when the block ends well. Other editors of the file wait until then."""
    with locked(path):
        editor = Editor(Path(path), columns, required)
        yield editor
        editor.save()


class _Grid:
    """One sheet's cells, and what was done to them."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.rows = dict(sheet.rows)
        self.positions = dict(sheet.positions)
        # A new column must not land on notes that have no heading.
        width = max(map(len, [sheet.header, *self.rows.values()]))
        self.header = sheet.header + [""] * (width - len(sheet.header))
        self.last_row = max(self.rows, default=sheet.header_row)
        self.new_rows = 0
        self.changed: dict[int, set[int]] = {}
        self.removed: set[int] = set()

    def cells(self, number: int) -> list[str]:
        return self.header if number == self.sheet.header_row else self.rows[number]

    def put(self, number: int, position: int, text: str) -> None:
        cells = self.cells(number)
        cells += [""] * (max(len(self.header), position + 1) - len(cells))
        if cells[position] != text:
            cells[position] = text
            self.changed.setdefault(number, set()).add(position)


class Editor:
    """The rows of a CSV or TSV file, or of all the sheets of a workbook that fit."""

    def __init__(self, path: Path, columns: Columns, required: Sequence[str]) -> None:
        self._path = path
        self._columns = columns
        with open_sheets(path, columns, required) as sheets:
            self._grids = [_Grid(sheet) for sheet in sheets]
        self._data = path.read_bytes()
        self._workbook: WorkbookFile | None = None
        if sheets[0].worksheet:
            from voorval.files import workbook_editing

            self._workbook = workbook_editing.WorkbookFile(self._data)

    def heading(self, column: str) -> str:
        """How the file spells this column's heading."""
        grid = self._grids[0]
        return grid.header[grid.positions[column]]

    def place(self, key: RowKey) -> str:
        """The file and row, for a message."""
        return f"{self._path}, {row_place(self._grids[key.sheet].sheet.title, key.number)}"

    def records(self) -> dict[RowKey, dict[str, str]]:
        """Each row's cells in the wanted columns."""
        found = {}
        for index, grid in enumerate(self._grids):
            for number, cells in grid.rows.items():
                if number not in grid.removed:
                    padded = cells + [""] * len(grid.header)
                    found[RowKey(index, number)] = {
                        name: unescape(padded[position].strip()) for name, position in grid.positions.items()
                    }
        return found

    def has_notes(self, key: RowKey) -> bool:
        """Whether the row has anything outside the wanted columns."""
        grid = self._grids[key.sheet]
        known = grid.positions.values()
        return any(cell.strip() for position, cell in enumerate(grid.rows[key.number]) if position not in known)

    def is_formula(self, key: RowKey, column: str) -> bool:
        """Whether a workbook computes this cell, so that it must not be written over."""
        grid = self._grids[key.sheet]
        return (key.number, grid.positions[column] + 1) in self._formulas(grid)

    def set(self, key: RowKey, column: str, value: str) -> None:
        """A column that the sheet lacks is added."""
        grid = self._grids[key.sheet]
        if column not in grid.positions:
            grid.positions[column] = len(grid.header)
            grid.put(grid.sheet.header_row, len(grid.header), self._columns[column][0])
        grid.put(key.number, grid.positions[column], value if self._workbook else escape(value))

    def append(self, values: Mapping[str, str], sheet: int = 0) -> RowKey:
        """Values for columns that the sheet lacks are left out."""
        grid = self._grids[sheet]
        grid.new_rows += 1
        key = RowKey(sheet, grid.last_row + grid.new_rows)
        grid.rows[key.number] = [""] * len(grid.header)
        for column in grid.positions.keys() & values.keys():
            self.set(key, column, values[column])
        return key

    def remove(self, key: RowKey) -> None:
        """In a workbook no row moves, since links and formulas name rows by number: it is emptied instead.

        Where a formula could still refer to it, it stays as it is.
        """
        grid = self._grids[key.sheet]
        grid.removed.add(key.number)
        if self._workbook and not self._workbook.has_formulas():
            for position in range(len(grid.rows[key.number])):
                grid.put(key.number, position, "")

    def save(self) -> None:
        """Write the changes, if there are any."""
        if not any(grid.changed or grid.removed for grid in self._grids):
            return
        content = self._as_workbook(self._workbook) if self._workbook else _as_text(self._data, self._grids[0])
        write_file(self._path, content)

    def _formulas(self, grid: _Grid) -> "frozenset[tuple[int, int]]":
        if not (self._workbook and grid.sheet.worksheet):
            return frozenset()
        return self._workbook.sheet(grid.sheet.worksheet.member).formulas

    def _as_workbook(self, workbook: "WorkbookFile") -> bytes:
        changes = {}
        for index, grid in enumerate(self._grids):
            texts = {
                (number, position + 1): grid.cells(number)[position]
                for number, positions in grid.changed.items()
                for position in positions
            }
            if clashes := texts.keys() & self._formulas(grid):
                place = self.place(RowKey(index, min(clashes)[0]))
                raise FormulaInTheWayError(f"{place}: a formula would be overwritten, so the file is left as it is.")
            assert grid.sheet.worksheet
            changes[grid.sheet.worksheet.member] = texts
        return workbook.with_changes(changes)


def _as_text(data: bytes, grid: _Grid) -> bytes:
    """The file again, in its own encoding, line ends and manner of quoting."""
    separator = grid.sheet.separator or ","
    text, encoding = decode(data)
    first_line_end = re.search(r"\r\n?|\n", text)
    line_end = first_line_end[0] if first_line_end else "\n"
    rows = _row_texts(text, separator)
    if grid.new_rows and not rows[grid.last_row - 1].endswith(("\r", "\n")):
        rows[grid.last_row - 1] += line_end
    rows[grid.last_row : grid.last_row] = [line_end] * grid.new_rows
    all_quoted = rows[grid.sheet.header_row - 1].startswith('"')
    for number in grid.changed:
        written = io.StringIO()
        writer = csv.writer(written, delimiter=separator, quoting=csv.QUOTE_ALL if all_quoted else csv.QUOTE_MINIMAL)
        writer.writerow(grid.cells(number))
        original = rows[number - 1]
        own_line_end = original[len(original.rstrip("\r\n")) :]
        rows[number - 1] = written.getvalue().removesuffix("\r\n") + own_line_end
    text = "".join(row for number, row in enumerate(rows, 1) if number not in grid.removed)
    mark = next((mark for mark in (codecs.BOM_UTF8, *UTF16_MARKS) if data.startswith(mark)), b"")
    try:
        return mark + text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode("utf-8-sig")


def _row_texts(text: str, separator: str) -> list[str]:
    lines = io.StringIO(text, newline="").readlines()
    remaining = iter(lines)
    return ["".join(islice(remaining, line_count)) for _, line_count in split_records(lines, separator)]


def append_to_log(path: Path, columns: Columns, required: Sequence[str], rows: Iterable[dict[str, str]]) -> None:
    """Add rows to a CSV file. One that is not there yet starts with these columns."""
    create_file(path, f"\ufeff{','.join(columns)}\n".encode())
    with editing(path, columns, required) as editor:
        for row in rows:
            editor.append(row)
