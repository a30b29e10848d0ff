"""The records of comma- and tab-separated text."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",;\t|"
MAX_CELL = 1 << 26
_TOO_LONG = f"a row is over {MAX_CELL >> 20} MB"
_QUOTED_CELL = re.compile(r'"((?:[^"]+|"")*+)"(?=[\t\r\n]|\Z)')
_UNCLOSED_CELL = re.compile(r'(?:[^"]+|"")*+\Z')
_PLAIN_CELL = re.compile(r"[^\t\r\n]*")

Record = tuple[list[str], int]
"""The cells, and the number of lines that they take."""


def limited_lines(file: io.TextIOWrapper) -> Iterator[str]:
    """The file's lines. One past the limit raises csv.Error before it is read whole."""

    def stretches() -> Iterator[list[str]]:
        while start := file.read(io.DEFAULT_BUFFER_SIZE):
            rest_of_line = file.readline(MAX_CELL + 1)
            lines = io.StringIO(start + rest_of_line, newline="").readlines()
            yield lines[:-1]
            if len(lines[-1]) > MAX_CELL:
                raise csv.Error(_TOO_LONG)
            yield lines[-1:]

    return chain.from_iterable(stretches())


def split_cells(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[list[str]]:
    """Each record's cells. Raises csv.Error where quotes do not match, if `strict`."""
    if separator == "\t":
        return map(itemgetter(0), _TabReader(lines))
    return _csv_reader(lines, separator, strict)


def split_records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """As `split_cells`, with the number of lines."""
    if separator == "\t":
        yield from _TabReader(lines)
        return
    reader = _csv_reader(lines, separator, strict=True)
    lines_read = 0
    for cells in reader:
        yield cells, reader.line_num - lines_read
        lines_read = reader.line_num


def _csv_reader(lines: Iterable[str], separator: str, strict: bool) -> "Reader":
    csv.field_size_limit(MAX_CELL)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class _TabReader:
    """Spreadsheets quote the cells of a tab-separated file and most programs do not, so a quote may be text.

    It opens a cell only if another closes that cell. The csv module would read on to the next quote in the file.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._ahead: deque[str] = deque()
        self._width = 1

    def __iter__(self) -> Iterator[Record]:
        while line := (self._ahead.popleft() if self._ahead else next(self._lines, "")):
            if '"' in line:
                cells, line_count = self._with_quotes(line)
            else:
                cells = line.rstrip("\r\n").split("\t")
                line_count = 1
            self._width = max(self._width, len(cells))
            yield cells, line_count

    def _with_quotes(self, text: str) -> Record:
        cells = []
        position = 0
        line_count = 1
        while True:
            if text.startswith('"', position) and _UNCLOSED_CELL.match(text, position + 1):
                more = self._rest_of_cell(text, position)
                text += "".join(more)
                line_count += len(more)
            quoted = _QUOTED_CELL.match(text, position)
            cell = quoted or _PLAIN_CELL.match(text, position)
            assert cell
            cells.append(cell[1].replace('""', '"') if quoted else cell[0])
            if not text.startswith("\t", cell.end()):
                return cells, line_count
            position = cell.end() + 1

    def _rest_of_cell(self, text: str, opening: int) -> list[str]:
        """The following lines, if they close the cell that opens here and are no rows of their own."""
        could_be_a_row = self._is_full_row(text)
        following: list[str] = []
        size = 0
        while line := (self._ahead.popleft() if self._ahead else next(self._lines, "")):
            following.append(line)
            size += len(line)
            if size > MAX_CELL:
                raise csv.Error(_TOO_LONG)
            if could_be_a_row and self._is_full_row(line):
                break
            if not _UNCLOSED_CELL.match(line):
                if _QUOTED_CELL.match(text + "".join(following), opening):
                    return following
                break
        self._ahead.extendleft(reversed(following))
        return []

    def _is_full_row(self, line: str) -> bool:
        return self._width > 1 and line.count("\t") + 1 >= self._width
