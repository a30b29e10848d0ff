"""The visible sheets of an .xlsx workbook, as rows of text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from voorval.errors import ContentError

MAX_WORKBOOK = 1 << 30
WORKBOOK_START = b"PK\x03\x04"
# A program that writes formulas and cannot compute them leaves this. A text formula may really be empty.
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class Worksheet:
    """One sheet of a workbook, open for reading."""

    def __init__(self, sheet: Any, archive: zipfile.ZipFile) -> None:
        self.title: str = sheet.title
        self.member: str = sheet._worksheet_path
        """Its file inside the workbook."""
        self._sheet = sheet
        self._archive = archive

    def rows(self) -> Iterator[list[str]]:
        """Every row from the first, with each cell as text."""
        with _reading_workbook():
            # Some programs state a size that is too small.
            self._sheet.reset_dimensions()
            for row in self._sheet.iter_rows(values_only=True):
                yield [cell_text(value) for value in row]

    def uncomputed_cells(self) -> list[str]:
        """Such as B7: formulas for which the file holds no value, and that would read as empty."""
        with _reading_workbook():
            return [name.decode() for name in _UNCOMPUTED.findall(self._archive.read(self.member))]


def visible_sheets(data: bytes) -> list[Worksheet]:
    """The sheets of an .xlsx file that are not hidden."""
    import openpyxl

    with _reading_workbook():
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK:
            raise ContentError("the workbook unpacks to over 1 GB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        return [Worksheet(sheet, archive) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def was_saved_again(data: bytes) -> bool:
    """Whether a workbook was opened and saved after it was made, so that it may hold colours or comments."""
    import openpyxl

    with _reading_workbook(), warnings.catch_warnings(action="ignore"):
        properties = openpyxl.load_workbook(io.BytesIO(data), read_only=True).properties
    return bool(properties.created != properties.modified)


@contextmanager
def _reading_workbook() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise ContentError(f"this is not a whole .xlsx workbook ({error}). Save it again.") from error


def cell_text(value: object) -> str:
    """A cell's value as text. A date has no time of day, and a list has `;` between its items."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return "" if value is None else str(value)
