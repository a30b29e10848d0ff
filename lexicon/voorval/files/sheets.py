"""Tables as people save them: any separator or letter case, a title above the header, empty rows, several sheets."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, starmap
from operator import itemgetter
from typing import NamedTuple

from voorval.errors import ContentError, VoorvalError, at_place
from voorval.files.blocks import in_blocks
from voorval.files.frames import Frame, Table, frame_rows, is_frame, table_name
from voorval.files.separated import SEPARATORS, limited_lines, split_cells
from voorval.files.text import ENCODING_REMEDY, is_binary, peekable, text_lines
from voorval.files.workbooks import WORKBOOK_START, Worksheet, visible_sheets

HEADER_ROWS = 30
# What makes a spreadsheet read a cell as a formula. Written cells get an apostrophe before it.
FORMULA_START = r"'*(?:[=+@\t\r]|-[\s\S])"
_ESCAPED = re.compile(f"'{FORMULA_START}")
_ANY_ESCAPED = re.compile(f"\0'{FORMULA_START}")
_LONGEST_HEADING = 200

Columns = Mapping[str, Sequence[str]]
"""The wanted columns, each with the headings it may have."""
Rows = Iterator[tuple[int, list[str]]]
Blocks = Iterator[tuple[Sequence[int], Sequence[list[str]]]]
"""The numbers of some rows, and their cells."""


class MissingColumnsError(ContentError):
    """The file is a table, but not of the kind that was expected."""


@dataclass(frozen=True)
class Sheet:
    """A CSV or TSV file, or one sheet of a workbook."""

    header: list[str]
    header_row: int
    positions: dict[str, int]
    blocks: Blocks
    """The same as `rows`. Either can be read, once."""
    separator: str | None = None
    worksheet: Worksheet | None = None
    title: str = ""
    """The sheet's name, if the workbook has several that fit."""

    @property
    def rows(self) -> Rows:
        """Numbered as a spreadsheet shows them, with at least a cell for each heading. Empty rows are left out."""
        return chain.from_iterable(starmap(zip, self.blocks))

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number, and its cells in the wanted columns."""
        positions = self.positions.items()
        for number, cells in self.rows:
            record = {}
            for name, position in positions:
                cell = cells[position].strip()
                record[name] = unescape(cell) if "'" in cell else cell
            yield number, record


def row_place(title: str, number: int) -> str:
    """Such as `row 3`, with the sheet's name if there is one."""
    return f"sheet '{title}', row {number}" if title else f"row {number}"


def escape(cell: str) -> str:
    """The cell with an apostrophe before it, if a spreadsheet would run it as a formula."""
    return f"'{cell}" if re.match(FORMULA_START, cell) else cell


def unescape(cell: str) -> str:
    """The reverse of `escape`."""
    return cell[1:] if cell[:1] == "'" and _ESCAPED.match(cell) else cell


def unescape_all(cells: list[str]) -> list[str]:
    """`unescape` for a column."""
    return list(map(unescape, cells)) if _ANY_ESCAPED.search("\0" + "\0".join(cells)) else cells


@lru_cache(maxsize=1024)
def loose(name: str) -> str:
    """A heading or keyword without what people vary: case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_columns(header: Sequence[str], columns: Columns) -> dict[str, int]:
    """The position of each wanted column that the header has, under the earliest of its accepted headings."""
    headings = [loose(cell) if len(cell) < _LONGEST_HEADING else "" for cell in header]
    found = {}
    for name, accepted in columns.items():
        present = [heading for heading in map(loose, accepted) if heading in headings]
        if present:
            found[name] = headings.index(present[0])
    return found


@contextmanager
def open_sheets(table: Table, columns: Columns, required: Sequence[str]) -> Iterator[list[Sheet]]:
    """Open a CSV, TSV or .xlsx file, or a frame. A ContentError raised in the block gets its name."""
    try:
        if is_frame(table):
            yield [frame_sheet(table, columns, required)]
        elif isinstance(table, str | os.PathLike):
            with open(table, "rb", buffering=0) as file:
                yield read_sheets(peekable(file), columns, required)
        else:
            raise VoorvalError(f"a {type(table).__name__} is no table. Give a file's path, or a frame.")
    except OSError as error:
        raise VoorvalError(f"{table}: cannot be read ({error.strerror}). Check the path.") from error
    except ContentError as error:
        raise VoorvalError(at_place(table_name(table), error)) from error


def frame_sheet(frame: Frame, columns: Columns, required: Sequence[str]) -> Sheet:
    """A frame as a sheet, whose rows count from 0."""
    rows = frame_rows(frame)
    header = next(rows)
    positions = find_columns(header, columns)
    for name in required:
        if name not in positions:
            raise MissingColumnsError(f"no column '{columns[name][0]}' among {', '.join(header[:12])}. Rename one.")
    return Sheet(header, 0, positions, _blocks(rows, 0, len(header), "", None))


def read_sheets(
    stream: io.BufferedReader, columns: Columns, required: Sequence[str], encoding: str | None = None
) -> list[Sheet]:
    """The table in a text file, or every visible sheet of a workbook that has the required columns."""
    head = stream.peek(1024)
    if head.startswith(WORKBOOK_START):
        sheets = _of_workbook(stream.read(), columns, required)
    elif is_binary(head) and not encoding:
        raise ContentError("this is not a table. Save it as CSV or .xlsx.")
    else:
        sheets = _of_text(text_lines(stream, encoding), columns, required)
    if sheets:
        return sheets
    wanted = " and ".join(f"'{columns[name][0]}'" for name in required)
    if not head.strip():
        raise MissingColumnsError(f"the file is empty. It needs a header row with {wanted}.")
    where = " on a visible sheet" if head.startswith(WORKBOOK_START) else ""
    raise MissingColumnsError(f"no header row with {wanted}{where}. Add one, or rename the columns.")


class _Header(NamedTuple):
    number: int
    cells: list[str]
    positions: dict[str, int]

    def fit(self) -> int:
        return len(self.positions)


def _best_header(top: Iterable[list[str]], columns: Columns, required: Sequence[str]) -> _Header | None:
    """The row with the most known headings, since a title may happen to be one."""
    candidates = []
    for number, cells in enumerate(top, 1):
        positions = find_columns(cells, columns)
        if any(cells) and all(name in positions for name in required):
            candidates.append(_Header(number, [cell.strip() for cell in cells], positions))
    return max(candidates, key=_Header.fit, default=None)


def _of_text(file: io.TextIOWrapper, columns: Columns, required: Sequence[str]) -> list[Sheet]:
    lines = limited_lines(file)
    top: list[str] = []
    with _naming_the_row("", lambda: len(top) + 1):
        for line in islice(lines, HEADER_ROWS):
            top.append(line.removeprefix("\ufeff"))
    beginnings = [line[:65536] for line in top]
    headers = {}
    for separator in SEPARATORS:
        rows = split_cells(beginnings, separator, strict=False)
        if header := _best_header(rows, columns, required):
            headers[separator] = header
    if not headers:
        return []
    separator = max(headers, key=lambda separator: headers[separator].fit())
    header = headers[separator]
    body = _body(split_cells(chain(top, lines), separator), header, "", separator)
    return [Sheet(header.cells, header.number, header.positions, body, separator)]


def _of_workbook(data: bytes, columns: Columns, required: Sequence[str]) -> list[Sheet]:
    fitting = []
    for worksheet in visible_sheets(data):
        if header := _best_header(islice(worksheet.rows(), HEADER_ROWS), columns, required):
            _check_formulas(worksheet, header)
            fitting.append((worksheet, header))
    sheets = []
    for worksheet, header in fitting:
        title = worksheet.title if len(fitting) > 1 else ""
        body = _body(worksheet.rows(), header, title, None)
        sheets.append(Sheet(header.cells, header.number, header.positions, body, None, worksheet, title))
    return sheets


def _check_formulas(worksheet: Worksheet, header: _Header) -> None:
    from openpyxl.utils.cell import coordinate_to_tuple

    for cell in worksheet.uncomputed_cells():
        row, column = coordinate_to_tuple(cell)
        if row > header.number and column - 1 in header.positions.values():
            raise ContentError(
                f"sheet '{worksheet.title}', cell {cell}: the file holds a formula but not its value. "
                "Open the workbook in a spreadsheet, and save it."
            )


def _body(rows: Iterable[list[str]], header: _Header, title: str, separator: str | None) -> Blocks:
    _check_repeated_headings(header, title)
    yield from _blocks(islice(rows, header.number, None), header.number + 1, len(header.cells), title, separator)


def _blocks(rows: Iterable[list[str]], first: int, width: int, title: str, separator: str | None) -> Blocks:
    with _naming_the_row(title, lambda: first):
        for block in in_blocks(rows, _characters):
            numbers = range(first, first + len(block))
            first = numbers.stop
            if set(map(len, block)) == {width} and all(map(str.strip, map(itemgetter(0), block))):
                yield numbers, block
                continue
            for kept in in_blocks(_evened(zip(numbers, block, strict=True), width, separator), len):
                yield [number for number, _ in kept], [cells for _, cells in kept]


def _characters(cells: list[str]) -> int:
    return sum(map(len, cells))


def _evened(rows: Rows, width: int, separator: str | None) -> Rows:
    for number, cells in rows:
        if not "".join(cells).strip():
            continue
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif separator and len(cells) > width and "".join(cells[width:]).strip():
            raise ContentError(
                f"row {number}: {len(cells)} cells under {width} headings. "
                f"Put double quotes around a cell that holds {separator!r}."
            )
        yield number, cells


def _check_repeated_headings(header: _Header, title: str) -> None:
    headings = [loose(cell) for cell in header.cells]
    for position in header.positions.values():
        if headings.count(headings[position]) > 1:
            raise ContentError(
                f"{row_place(title, header.number)}: two columns are headed '{header.cells[position]}'. Rename one."
            )


@contextmanager
def _naming_the_row(title: str, number: Callable[[], int]) -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise ContentError(f"{row_place(title, number())}: {error}. Check its double quotes.") from error
    except UnicodeError as error:
        raise ContentError(
            f"{row_place(title, number())}: the encoding changes near here. {ENCODING_REMEDY}"
        ) from error
